# Jobs from the accounting log of PBS and Torque, whose records lie in many daily files.
# shellcheck disable=SC2034 # the functions of pbs.bash read JOB
load ../helpers
load ../pbs
load ../cost

export TZ=America/Denver

setup_file() {
    cd "$BATS_FILE_TMPDIR" && mkdir acct || return
    submit '2023-01-10 09:00' 10.srv old
    start '2023-01-10 09:01' z9/0 && finish '2023-01-10 09:02' 0
    submit '2024-01-02 09:00' 11.srv bob
    submit '2024-03-01 09:00' 10.srv.example.org ann
    start '2024-03-02 09:00' 'a/0*64+a/1*64+b/0*0' 200:00:00 && finish '2024-03-09 09:00' 0
    record '2024-03-05 09:00' D 11.srv requestor=root@srv

    submit '2024-03-05 10:00' 12.srv ann
    start '2024-03-05 10:01' a/0 && finish '2024-03-05 10:11' -3 R
    start '2024-03-05 10:20' b/0 && finish '2024-03-05 10:30' -11 R
    start '2024-03-06 10:00' c/0 && finish '2024-03-06 10:05' 0 e
    finish '2024-03-06 10:10' -29
    submit '2024-03-06 11:00' 13.srv bob
    start '2024-03-06 11:01' d/0
    record '2024-03-06 12:00' B R14.srv 'owner=ann@srv start=1709751600 end=1709755200'
    record '2024-03-06 12:00' L license 'floating license hour:0'
    submit '2024-03-06 23:00' 15.srv bob
    start '2024-03-06 23:01' d/0
    record '2024-03-06 23:59:59' D 15.srv requestor=bob@login
    finish '2024-03-07 00:00:05' 271

    record '2024-03-07 08:00' Q 16.srv queue=batch
    local torque
    torque="user=cy group=lab account=two words jobname=t queue=batch ctime=$(epoch '2024-03-07 08:00')"
    record '2024-03-07 09:00' S 16.srv "$torque start=$(epoch '2024-03-07 09:00') owner=cy@h exec_host=n1/0-3,7+n2/0-7"
    record '2024-03-08 01:00' R 16.srv
    torque+=" start=$(epoch '2024-03-08 02:00') owner=cy@h exec_host=n3/0+n3/1"
    record '2024-03-08 02:00' S 16.srv "$torque"
    record '2024-03-08 03:00' E 16.srv "$torque end=$(epoch '2024-03-08 03:00') Exit_status=-11"

    submit '2024-03-09 10:00' '17[].srv' ann array_indices=0-12:2
    record '2024-03-09 10:01' S '17[].srv' "$KEYS start=$(epoch '2024-03-09 10:01') array_indices=0-12:2"
    JOB='17[0].srv' && start '2024-03-09 10:01' a/0 && finish '2024-03-09 10:02' 0
    JOB='17[4].srv' && start '2024-03-09 10:03' b/0
    record '2024-03-09 10:04' D '17[6].srv' requestor=ann@login
    echo '{"timezone": "America/Denver", "pbs_accounting_files": "acct/%Y%m%d"}' >conf
    mount_site -c "$PWD/conf"
}

setup() {
    cd "$BATS_TEST_TMPDIR" && mkdir acct || return
    echo '{"timezone": "America/Denver", "pbs_accounting_files": "acct/%Y%m%d", "live_ttl": "0s"}' >conf
}

pick() {
    jq -r "[$1] | map(tostring | sub(\":00-0.:00$\"; \"\")) | join(\" \")"
}

info() {
    pick "$2" <"$MNT/jobs/$1/info.json"
}

show() {
    "$TOKIOFS" cat -c conf "$@" 2>>complaints
}

ids_of() {
    tail -n +2 "$MNT/days/$1/jobs.csv" | cut -d, -f1 | xargs
}

@test "a job is joined from the files of its Q, S and E, under every spelling of its id" {
    local id
    for id in 10 10.srv.example.org 10.SRV.example; do
        same "$(info $id '.jobid, .user, .state, .submit, .start, .end, .node_count, .account, .exit_code')" \
            '10 ann COMPLETED 2024-03-01T09:00 2024-03-02T09:00 2024-03-09T09:00 2 lab one 0:0'
    done
    same "$(info 10@2023 '.user, .system')" 'old srv'
    same "$(info 10@2024-03-04 .user)" ann
    for id in '17[4].srv' '17[4]' 17-4.srv 17_4; do same "$(info "$id" .jobid)" 17_4; done
    same "$(info '17[]' .jobid) $(info '17[].srv' .jobid)" '17 17'
    absent "$MNT"/jobs/{10.other,10.5000,14,R14.srv,'17[4','17[2-4]',-10}
}

@test "a day has the jobs that ran on it, whichever files have their records" {
    same "$(ids_of 2024-03-04)" 10
    same "$(ids_of 2024-03-06)" '10 12 13 15'
    same "$(ids_of 2024-03-08)" '10 16 16'
    same "$(ids_of 2024-03-09)" '10 17_0 17_4'
    cp "$BATS_FILE_TMPDIR"/acct/* acct
    show days/2024-03-08/jobs.csv >cold
    same_bytes cold "$MNT/days/2024-03-08/jobs.csv"
}

@test "a deletion has the owner of a Q two months before it, and cancels a running job" {
    same "$(info 11 '.user, .state, .start, .end, .node_count')" 'bob CANCELLED null 2024-03-05T09:00 0'
    same "$(info 15 '.state, .exit_code')" 'CANCELLED 0:15'
}

@test "reruns are one job, also where Torque's R has no text" {
    same "$(info 12 '.state, .start, .end, .runtime_s, .node_count')" \
        'TIMEOUT 2024-03-05T10:01 2024-03-06T10:10 1800 3'
    same "$(grep -c REQUEUED "$MNT/jobs/12/tasks.csv")" 2
    same "$(info 16 '.user, .account, .state, .runtime_s')" 'cy two words TIMEOUT 61200'
    same "$(xargs <"$MNT/jobs/16/nodes.txt")" 'n1 n2 n3'
}

@test "a job whose E was lost does not run for ever" {
    same "$(info 13 '.state, .start, .end')" 'UNKNOWN 2024-03-06T11:01 null'
    same "$(ids_of 2024-03-07)" '10 15 16'
}

@test "a job that is still running is on each day since its start" {
    submit '2024-03-01 09:00' 1.srv ann
    start '2024-03-01 09:01' a/0 90:00:00
    submit '2024-03-03 09:00' 2.srv bob
    same "$("$TOKIOFS" ls -c conf days | tr -d / | xargs)" '2024-03-01 2024-03-02 2024-03-03'
    same "$(show days/{2024-03-02,latest}/jobs.csv | grep ann | cut -d, -f1,4 | xargs)" '1,RUNNING 1,RUNNING'
}

@test "an array is its subjobs, and those that still wait" {
    same "$(info 17 '.state, .end, .user')" 'RUNNING null ann'
    same "$(info 17_6 '.state, .user') $(info 17_10 .state)" 'CANCELLED ann PENDING'
    contains "$(cat "$MNT/jobs/17/tasks.csv")" '"17_[2,8-12:2]"'
    absent "$MNT/jobs/17_3"
}

@test "a stamp in the hour that repeats is placed by the records before it" {
    submit '2023-11-05 01:10 MDT' 1.srv ann
    record '2023-11-05 01:20 MDT' D 1.srv requestor=ann@h
    submit '2023-11-05 01:10 MST' 2.srv ann
    record '2023-11-05 01:20 MST' D 2.srv requestor=ann@h
    TZ=Asia/Kolkata submit '2023-11-07 01:10 UTC' 3.srv ann
    TZ=Asia/Kolkata record '2023-11-07 01:20 UTC' D 3.srv requestor=ann@h
    same "$(show jobs/{1,2,3}/info.json | jq -r .end | xargs)" \
        '2023-11-05T01:20:00-06:00 2023-11-05T01:20:00-07:00 2023-11-06T18:20:00-07:00'
}

@test "a record in an account takes no job from its owner, even a day later" {
    submit '2024-03-01 09:00' 1.srv ann
    start '2024-03-01 09:01' a/0 90:00:00
    local at fake
    at=$(epoch '2024-03-03 09:00')
    fake="group=g jobname=j queue=q ctime=$at start=$at exec_host=a/0 end=$at Exit_status=0"
    ACCOUNT=$'x\n'"03/03/2024 09:00:00;E;3.srv;user=root $fake"$'\n' submit '2024-03-03 09:00' 2.srv eve
    record '2024-03-03 09:00' E 1.srv "user=eve $fake"
    same "$(show jobs/1/info.json | pick '.user, .state')" 'ann RUNNING'
    same "$(show jobs/2/info.json | pick '.user, .state')" 'eve PENDING'
    fails_with 'No such file' "$TOKIOFS" cat -c conf jobs/3/info.json
    contains "$(cat complaints)" 'gives it another owner'
    contains "$(cat complaints)" 'looks like another record'
}

@test "wildcards, gzip and 10,000 nodes" {
    local hosts
    hosts=$(seq -f 'x4%05gc0s0b0n0/0*208' 10000 | paste -sd+)
    submit '2024-03-01 23:00' 8234998.aurora-pbs-0001.hostmgmt.example.org ann
    start '2024-03-01 23:01' "$hosts" && finish '2024-03-02 00:30' 0
    gzip acct/20240301
    echo '{"timezone": "America/Denver", "pbs_accounting_files": "acct/*"}' >conf
    same "$(show jobs/8234998.aurora-pbs-0001.hostmgm/info.json | pick '.node_count, .state')" '10000 COMPLETED'
    same "$(show jobs/8234998/nodes.txt | wc -l)" 10000
    contains "$("$TOKIOFS" check -c conf)" ': 1 job'
}

@test "files are read once, and a growing one from where it was left" {
    local day line
    submit '2024-03-01 09:00' 1.srv ann
    start '2024-03-01 09:01' a/0 && finish '2024-03-01 09:02' 0
    line=$(tail -1 acct/20240301)
    for day in 1 2 3; do
        seq ${day}000 ${day}999 | awk -v line="${line#*;1.srv}" '{ print "03/01/2024 09:02:00;E;" $1 ".srv" line }' \
            >>acct/2024030$day
    done
    submit '2024-03-03 10:00' 5000.srv bob
    start '2024-03-03 10:01' a/0 && finish '2024-03-03 10:02' 0
    tail -c 30 acct/20240303 >rest
    truncate -s -30 acct/20240303
    touch -d '2024-03-03 10:02' acct/*
    mount_site -c "$PWD/conf"
    same "$(info 1000 .user) $(info 5000 .state)" 'ann RUNNING'
    contains "$(info 5000 .notes)" incomplete

    measure "$PWD/acct" cat "$MNT/jobs/2500/info.json" >/dev/null
    measure "$PWD/acct" cat "$MNT/jobs/1500/info.json" "$MNT/days/2024-03-01/jobs.csv" >/dev/null
    same "$BYTES" 0
    cat rest >>acct/20240303
    touch -d '2024-03-03 10:03' acct/20240303
    measure "$PWD/acct" info 5000 '.state, .notes' >answer
    same "$(cat answer)" 'COMPLETED null'
    at_most "$BYTES" 20000
}

@test "files that are renamed in a chain are not read again" {
    local n
    for n in 1 2; do
        submit "2024-03-0$n 09:00" "${n}000.srv" ann
        start "2024-03-0$n 09:01" a/0 && finish "2024-03-0$n 09:02" 0
        mv "acct/2024030$n" "acct/log.$n"
    done
    touch -d 2024-03-03 acct/*
    sed -i 's/%Y%m%d/log.*/' conf
    mount_site -c "$PWD/conf"
    same "$(ids_of 2024-03)" '1000 2000'
    mv acct/log.2 acct/log.3 && mv acct/log.1 acct/log.2
    measure "$PWD/acct" ids_of 2024 >answer
    same "$(cat answer) $BYTES" '1000 2000 0'
}
