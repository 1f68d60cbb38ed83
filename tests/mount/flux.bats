# Flux's jobs: saved replies, and the live command, for which a script stands in.
load ../helpers
load ../cost

T=1709632800 # 2024-03-05T10:00:00Z

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >flux <<END
#!/bin/sh
cd "$PWD" && echo "\$*" >>calls && . ./behaviour
END
    chmod +x flux
    echo 'cat reply.json' >behaviour
}

# job ID USER START_OFFSET [END_OFFSET]
job() {
    local ending='"state": "RUN"'
    [[ ! ${4-} ]] || ending='"state": "INACTIVE", "result": "COMPLETED", "t_cleanup": '$((T + $4)).5
    printf '{"id": %s, "username": "%s", "t_submit": %s.5, "t_run": %s.5, "nodelist": "n[1-2]", %s,
        "cwd": "/secret", "annotations": {"user": {"token": "secret"}}}' \
        "$1" "$2" $((T - 60)) $((T + $3)) "$ending" | tr -d '\n'
}

reply() {
    local IFS=,
    echo "{\"jobs\": [$*]}"
}

# live [KEYS]: a config with the stand-in, and a cache that each command of the test shares.
live() {
    echo "{\"timezone\": \"UTC\", \"flux_command\": \"./flux\", \"cache_dir\": \"$PWD/cache\"${1:+, $1}}" >conf
}

show() {
    "$TOKIOFS" cat -c conf "$@"
}

calls() {
    wc -l <calls
}

@test "one call answers every question of a mount, and only records are kept" {
    reply "$(job 23689428992 ann 0 60)" "$(job 72057594037927935 bob 86400 86460)" \
        "$(job 5 bob 90000)" >reply.json
    echo 'sleep 0.2; cat reply.json' >behaviour
    live '"live_ttl": "1h"'
    mount_site -c conf
    same "$(printf '%s\n' ƒd6MWuu fAhg1opVcGW 0x5 0000.0005.8400.0000 |
        xargs -P 4 -I {} jq -r .user "$MNT/jobs/{}/info.json" | sort | xargs)" "ann ann bob bob"
    same "$(jq -r .provider "$MNT/jobs/5/info.json")" flux_command
    absent "$MNT"/jobs/{6,7,--help,'1;id'}
    same "$(ls "$MNT/jobs/running")" 5
    same "$(cd "$MNT/users" && echo *)" "ann bob"
    same "$(tail -n +2 "$MNT/days/2024-03-06/jobs.csv" | cut -d , -f 1 | xargs)" "72057594037927935 5"
    lacks "$(cat "$MNT/days/2024-03-06/jobs.csv")" incomplete
    same "$(cat calls)" "jobs -A -a -c 0 --json"
    run -1 grep -ra secret "$(jq -r .cache_dir conf)" "$MNT/jobs/5/info.json"
}

@test "time that Flux may have forgotten does not pass for idle, unless it was saved" {
    reply "$(job 2 ann 0 60)" >reply.json
    live
    contains "$(show days/2024-03-05/jobs.csv 2>&1)" incomplete
    fails_with "forgotten jobs that ended before 2024-03-05T10:01:00Z" show days/2024-03-04/jobs.csv

    reply "$(job 1 bob -86400 -86000)" "$(job 2 ann 0)" >saved.json
    live '"flux_jobs_files": "saved.json"'
    lacks "$(show days/2024-03-0{4,5}/jobs.csv 2>&1)" incomplete
    same "$(show jobs/{1,2}/info.json | jq -r .provider,.state | xargs)" \
        "flux_jobs_files COMPLETED flux_command COMPLETED"
}

@test "a scheduler without jobs is well, and has none running" {
    reply >reply.json
    live
    prints_nothing "$TOKIOFS" ls -c conf jobs/running
    contains "$("$TOKIOFS" check -c conf)" "0 jobs"
    fails_with "No such file" show jobs/1/info.json
}

@test "a reply that is cut, empty or followed by a failure is not used" {
    reply "$(job 1 ann 0 60)" "$(job 2 ann 0 60)" >reply.json
    live '"live_ttl": "0s"'
    echo 'head -c 350 reply.json' >behaviour
    fails_with "cut short" show jobs/1/info.json
    echo 'true' >behaviour
    fails_with "holds no JSON of jobs" show jobs/1/info.json
    echo 'cat reply.json; exit 3' >behaviour
    fails_with "exited with status 3" show jobs/1/info.json
    echo 'cat reply.json; kill -9 $$' >behaviour
    fails_with "died of signal 9" show jobs/1/info.json
}

@test "a job that cannot be read fails alone, and the reply is not quoted" {
    reply "$(job 1 ann 0 60)" '{"id": 2, "t_submit": 5, "state": "secret"}' >reply.json
    live
    same "$(show jobs/1/info.json | jq -r .user)" ann
    run -1 show jobs/2/info.json
    contains "$output" "job 2 has no record that can be read"
    lacks "$output" secret
}

@test "an outage is not a missing job, is asked about once, and spares finished jobs" {
    reply "$(job 1 ann 0 60)" "$(job 2 ann 0)" >reply.json
    live '"live_ttl": "0s"'
    show jobs/1/info.json >before
    echo 'echo "flux-jobs: ERROR: Unable to connect to Flux" >&2; exit 1' >behaviour
    fails_with "Unable to connect" show jobs/2/info.json
    : >calls
    live '"live_ttl": "1h"'
    fails_with "No route to host" show jobs/3/info.json
    same_bytes <(show jobs/1/info.json 2>/dev/null) before
    same "$("$TOKIOFS" ls -c conf jobs 2>/dev/null | sort | tr -d / | xargs)" "1 2"
    same "$(calls)" 0
}

@test "where the list is too slow, a limited number of jobs are asked for singly" {
    job 23689428992 ann 0 60 >reply.json
    cat >behaviour <<'END'
case $* in
*-A*) exec sleep 30 ;;
*23689428992) cat reply.json ;;
*) echo "JobID $3 unknown" >&2; exit 1 ;;
esac
END
    live '"source_timeout": "2s", "live_ttl": "1h"'
    fails_with "gave no answer" show jobs/1/info.json
    same "$(show jobs/{ƒd6MWuu,0x584000000}/info.json | jq -r .user | xargs)" "ann ann"
    fails_with "No such file" show jobs/2/info.json
    same "$(tail -n +2 calls | xargs)" "jobs --json 23689428992 jobs --json 2"
    fails_with "gave no answer" show jobs/{3..30}/info.json
    same "$(calls)" 21

    reply "$(job 31 bob 0 60)" >reply.json
    echo 'cat reply.json' >behaviour
    live '"live_ttl": "0s"'
    same "$("$TOKIOFS" ls -c conf users)" bob
    show jobs/31/info.json
    same "$(tail -1 calls)" "jobs -A -a -c 0 --json"
}

@test "a growing file is read from where it was left, even in the middle of a reply" {
    local pad
    pad=$(job 1 ann 0)
    for _ in {1..600}; do reply "$pad"; done >saved.json
    echo '{"timezone": "UTC", "flux_jobs_files": "saved.json", "live_ttl": "0s"}' >conf
    mount_site -c conf
    same "$(jq -r .state "$MNT/jobs/1/info.json")" RUNNING

    reply "$(job 1 ann 0 60)" "$(job 2 bob 0 60)" >next
    head -c 350 next >>saved.json
    contains "$(cat "$MNT/days/2024-03-05/jobs.csv")" incomplete
    tail -c +351 next >>saved.json
    measure "$PWD" cat "$MNT/jobs/2/info.json"
    at_most "$BYTES" 70000
    same "$(tail -n +2 "$MNT/days/2024-03-05T10:00..2024-03-05T11:00/jobs.csv" | cut -d , -f 1,4 | xargs)" \
        "1,COMPLETED 2,COMPLETED"
    lacks "$(cat "$MNT/days/2024-03-05T10:00..2024-03-05T11:00/jobs.csv")" incomplete
}

@test "jobs that have only a uid are listed under the user's name" {
    local uid me
    me=$(id -un)
    for uid in "$(id -u)" 3999999999; do
        echo "{\"id\": $((uid + 1)), \"userid\": $uid, \"state\": 64, \"result\": 1, \"t_run\": $T, \"t_cleanup\": $T}"
    done >saved.json
    echo '{"timezone": "UTC", "flux_jobs_files": "saved.json"}' >conf
    same "$("$TOKIOFS" ls -c conf users)" "$me"
    same "$(show jobs/4000000000/info.json | jq -c '[.user, .uid]')" "[null,3999999999]"
}
