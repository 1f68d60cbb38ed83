# Jobs from qstat's replies: saved ones, and those of a stand-in for the command.
load ../helpers
load ../pbs

export TZ=America/Denver

setup() {
    cd "$BATS_TEST_TMPDIR" && mkdir acct || return
    use '"qstat_files": "qstat.json"'
}

use() {
    echo "{\"timezone\": \"America/Denver\", \"live_ttl\": \"0s\", \"cache_dir\": \"cache\", $1}" >conf
}

show() {
    "$TOKIOFS" cat -c conf "$@" 2>>complaints
}

# info 'JQ LIST' ID...
info() {
    local id
    for id in "${@:2}"; do
        show "jobs/$id/info.json" | jq -r "[$1] | map(tostring | sub(\":00-07:00$\"; \"\")) | join(\" \")"
    done | paste -sd,
}

ended() {
    qstat_job "$1" "$2" F '2024-03-05 10:00 MST' '2024-03-05 11:00 MST' "${3-}"
}

@test "a reply gives the same compact, indented again, and in another zone" {
    local fields='.user, .name, .state, .start, .end, .node_count, .cpu_count, .account' form
    local expected='ann 7 COMPLETED 2024-03-05T10:00 2024-03-05T11:00 2 4 ocean'
    qstat_reply '2024-03-05 12:00' "$(ended 1.srv ann)" | sed s/:007/:7/ >valid
    for form in cat 'jq -c .' 'jq -S .' 'jq --tab .' 'sed s/^/login1:\x20/' 'sed s/$/\r/' 'sed s/^\x20*//'; do
        $form <valid >qstat.json
        same "$(info "$fields" 1)" "$expected"
    done
    TZ=Asia/Kolkata qstat_reply '2024-03-05 12:00 MST' "$(TZ=Asia/Kolkata ended 1.srv ann)" >qstat.json
    same "$(info .start 1)" 2024-03-05T10:00
    qstat_reply '2024-03-05 12:00' "$(TZ=UTC qstat_job 1.srv ann R '2024-03-05 10:00 MST' '')" >qstat.json
    same "$(info '.state, .start' 1)" 'RUNNING 2024-03-05T10:00'
}

@test "of appended replies the last counts, past one without jobs and one that is cut short" {
    {
        qstat_reply '2024-03-05 09:00'
        qstat_reply '2024-03-05 10:30' "$(qstat_job 1.srv ann R '2024-03-05 10:00' '')" "$(ended 2.srv bob)" |
            head -c -200
        qstat_reply '2024-03-05 12:00' "$(ended 1.srv ann)" "$(ended 2.srv bob)"
    } >qstat.json
    same "$(info '.user, .state' 1 2)" 'ann COMPLETED,bob COMPLETED'
    contains "$(cat complaints)" 'cut short'
    qstat_reply '2024-03-05 09:00' >qstat.json
    fails_with 'No such file' "$TOKIOFS" cat -c conf jobs/1/info.json
    echo 'qstat: cannot connect to server srv (errno=111)' >qstat.json
    fails_with 'holds no whole reply' "$TOKIOFS" cat -c conf jobs/1/info.json
}

@test "the accounting log and qstat give one job, and its end outvotes a reply from before it" {
    local providers
    submit '2024-03-05 10:00' 1.srv ann
    start '2024-03-05 10:00' n1/0 && finish '2024-03-05 11:00' 0
    submit '2024-03-05 10:00' 2.srv bob
    start '2024-03-05 10:00' n1/0
    qstat_reply '2024-03-05 11:30' "$(qstat_job 1.srv ann R '2024-03-05 10:00' '')" "$(ended 2.srv bob)" >qstat.json
    for providers in '"qstat_files", "pbs_accounting_files"' '"pbs_accounting_files", "qstat_files"'; do
        use "\"qstat_files\": \"qstat.json\", \"pbs_accounting_files\": \"acct/%Y%m%d\", \"jobinfo_jobid_providers\": [$providers]"
        same "$(info '.state, .end' 1 2)" 'COMPLETED 2024-03-05T11:00,COMPLETED 2024-03-05T11:00'
        same "$(show days/2024-03-05/jobs.csv | tail -n +2 | cut -d, -f1,4 | xargs)" '1,COMPLETED 2,COMPLETED'
        fails_with 'No such file' "$TOKIOFS" cat -c conf days/2024-03-05T11:15..2024-03-05T11:20/jobs.csv
    done
}

@test "no environment is served, cached, logged or put in a snapshot" {
    qstat_reply '2024-03-05 12:00' "$(ended 1.srv ann $'"A":"hunter2"\n        "9.srv":{\n"hunter2",')" \
        "$(ended 2.srv bob '"B":"a "hunter2" \, c",')" >qstat.json
    echo 'hunter2;E;hunter2' >>qstat.json
    submit '2024-03-05 10:00' 3.srv ann
    start '2024-03-05 10:00' n3/0
    record '2024-03-05 10:01' a 3.srv $'Variable_List=KEY=hunter2\nhunter2;x;'
    use '"qstat_files": "qstat.json", "pbs_accounting_files": "acct/%Y%m%d"'
    mount_site -c "$PWD/conf"
    cp -rL "$MNT"/jobs/{1,2,3} "$MNT/days/2024-03-05/jobs.csv" "$MNT/status/errors.log" .
    contains "$(cat errors.log)" imitates
    "$TOKIOFS" snapshot -c conf --job 2 snapshot 2>>complaints
    "$TOKIOFS" check -c conf >checked 2>&1
    grep -rqa bob cache
    grep -rqa bob snapshot
    run -1 grep -rla hunter2 1 2 3 jobs.csv errors.log snapshot cache checked complaints "$DAEMON_LOG"
}

# A qstat that prints the files `reply` and `complaint`, and exits with `status`.
stand_in() {
    cat >./qstat <<END
#!/bin/sh
cd "$PWD"
echo "\$TZ \$*" >>calls
case \$1 in -x) test -e no-history && exec sh no-history ;; esac
cat reply
cat complaint >&2
exit "\$(cat status)"
END
    chmod +x qstat
    : >complaint
    echo 0 >status
    use "\"qstat_command\": \"$PWD/qstat\""
    qstat_reply now "$(TZ=UTC ended 1.srv ann '"N":-00.1,')" "$(TZ=UTC ended '2[].srv' bob)" \
        "$(TZ=UTC ended '2[7].srv' bob)" "$(TZ=UTC qstat_job '3[].srv' cy Q '1 hour ago' '' |
            sed 's/"queue"/"array_indices_submitted":"1-4",\n            &/')" >reply
}

@test "the command runs in UTC, and gets nothing from a path" {
    stand_in
    same "$(info '.jobid, .state, .start, .provider' 1.srv '2[7]' 3_2)" \
        '1 COMPLETED 2024-03-05T10:00 qstat_command,2_7 COMPLETED 2024-03-05T10:00 qstat_command,3_2 PENDING null qstat_command'
    fails_with 'No such file' "$TOKIOFS" cat -c conf jobs/4/info.json
    fails_with 'No such file' "$TOKIOFS" cat -c conf 'jobs/-Q/info.json' 'jobs/1;id/info.json'
    same "$(sort -u calls)" 'UTC -x -f -t -F json'
    run -1 grep -rla hunter2 cache complaints
}

@test "a server that is down, or a reply that is cut short, is not a missing job" {
    stand_in
    truncate -s -9 reply
    fails_with 'cut short' "$TOKIOFS" cat -c conf jobs/4/info.json
    qstat_reply now >reply
    printf 'Connection refused\nqstat: cannot connect to server srv (errno=15010)\n' >complaint
    echo 255 >status
    fails_with 'No route to host' "$TOKIOFS" cat -c conf jobs/4/info.json
}

@test "a server that keeps no history is asked for the jobs that it has" {
    stand_in
    qstat_reply now >empty
    echo 'cat empty; echo "qstat: PBS is not configured to maintain job history" >&2' >no-history
    same "$(info .state 3_2)" PENDING
}

@test "where the list is too slow, a job is asked for as a plain job and as an array" {
    stand_in
    qstat_reply now "$(TZ=UTC ended 1.srv ann)" >one
    cat >no-history <<'END'
case $(tail -1 calls) in
*json) exec sleep 30 ;;
*' 1 1[]') cat one ;;
esac
echo 'qstat: Unknown Job Id' >&2
exit 153
END
    use "\"qstat_command\": \"$PWD/qstat\", \"source_timeout\": \"2s\""
    fails_with 'gave no answer' "$TOKIOFS" cat -c conf jobs/1/info.json
    same "$(info .user 1.srv)" ann
    fails_with 'No such file' "$TOKIOFS" cat -c conf jobs/4/info.json
    same "$(tail -n +2 calls | cut -d ' ' -f 7- | uniq | xargs)" '1 1[] 4 4[]'
}
