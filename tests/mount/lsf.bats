# LSF's lsb.acct, as it grows and rotates.
load ../helpers
load ../cost

T=1709632800 # 2024-03-05T10:00:00Z

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir logdir
    echo '{"timezone": "UTC", "lsf_accounting_files": "logdir/lsb.acct*", "live_ttl": "0s"}' >conf
}

# finish ID INDEX START_OFFSET END_OFFSET HOST STATUS [EXIT_INFO]: a START_OFFSET of - never ran.
finish() {
    local start=0 hosts=0
    [[ $3 == - ]] || start=$((T + $3)) hosts="1 \"16*$5\""
    printf '"JOB_FINISH" "10.1" %s %s 5001 0 16 %s 0 0 %s "ann" "normal" "" "" "" "login" "run" ' \
        $((T + $4)) "$1" $((T - 60)) "$start"
    printf '"" "" "" "1.7" 0 %s %s 60.0 "scan" "run --token ""secret""" ' "$hosts" "$6"
    printf '0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 "" "geo" 0 16 "" "" %s 0 0 "" "" "" "" 0 "" %s\n' \
        "$2" "${7:-0}"
}

facts() {
    jq -r "[$2] | map(tostring) | join(\" \")" "$MNT/jobs/$1/info.json"
}

ids_of_the_day() {
    tail -n +2 "$MNT/days/2024-03-05/jobs.csv" | cut -d , -f 1 | xargs
}

@test "arrays, requeued runs and jobs that never ran are put together across the parts" {
    { finish 77 1 0 60 n1 64; finish 78 0 0 100 n1 32 10; } | gzip >logdir/lsb.acct.2.gz
    { finish 77 4 30 90 n2 32 5; finish 78 0 200 300 n2 32 10; } >logdir/lsb.acct.1
    { finish 78 0 9000 9100 n3 64; finish 79 0 - 5 - 32 14; } >logdir/lsb.acct
    { finish 80 0 0 100 n1 32 10; finish 80 0 - 500 - 32 14; } >>logdir/lsb.acct
    mount_site -c conf
    same "$(facts '77[4]' '.jobid, .state, .raw_ids[]')" "77_4 TIMEOUT 77"
    same "$(facts 77 '.runtime_s, .node_count, .cpu_count, .account')" "90 2 32 geo"
    same "$(facts 78 '.state, .runtime_s, .node_count, .end')" "COMPLETED 300 3 2024-03-05T12:31:40Z"
    same "$(facts 79 '.state, .start, .node_count')" "CANCELLED null 0"
    same "$(facts 80 '.state, .runtime_s')" "CANCELLED 100"
    same "$(ls "$MNT/users")" ann
    run -1 grep -a secret "$MNT"/jobs/78/{info.json,tasks.csv} "$MNT/status/errors.log"
}

@test "the growing file is read from where it was left, and rotation loses and doubles nothing" {
    local line
    line=$(finish 1 0 0 60 n1 64)
    for _ in {1..600}; do echo "$line"; done >logdir/lsb.acct
    mount_site -c conf
    same "$(ids_of_the_day)" 1

    finish 2 0 10 60 n1 64 >next
    head -c 100 next >>logdir/lsb.acct
    contains "$(cat "$MNT/days/2024-03-05/jobs.csv")" incomplete
    tail -c +101 next >>logdir/lsb.acct
    measure "$PWD/logdir" cat "$MNT/jobs/2/info.json"
    at_most "$BYTES" 70000
    same "$(ids_of_the_day)" "1 2"

    mv logdir/lsb.acct{,.1}
    finish 3 0 20 60 n1 64 >logdir/lsb.acct
    same "$(ids_of_the_day)" "1 2 3"
    mv logdir/lsb.acct.{1,2}
    mv logdir/lsb.acct{,.1}
    : >logdir/lsb.acct
    same "$(ids_of_the_day)" "1 2 3"
    lacks "$(cat "$MNT/days/2024-03-05/jobs.csv")" incomplete
}
