#!/usr/bin/env bats
# What a job of many logs costs in calls on source files, and that changes to its logs still show.

load ../helpers
load ../cost
load catalog

LOGS=1010 # of job 1: more than the catalog compares whole

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    seq -f 'id=1 posix=/scratch/%g:0:1:3' "$LOGS" | write_logs >paths
    seq -f 'id=2 start=2023-01-%02g posix=/scratch/a:0:1' 28 | write_logs >/dev/null
    mkdir -p logs/2022/{1..6}/{1..28}
    printf '%s\n' 'JobID|UID|State|Start|End|NNodes' \
        '1|54001|COMPLETED|2024-03-05T08:00:00|2024-03-05T09:00:00|1' >sacct.txt
    find logs sacct.txt ! -name '*.darshan' -exec touch -d '1 hour ago' {} +
    site_conf '"live_ttl": "500ms", "sacct_files": "sacct.txt",'
    mount_site -c site.conf
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    JOB=$MNT/jobs/1
}

outlast_live_ttl() {
    sleep 0.6
}

read_files() {
    cat "$@" >/dev/null
}

bytes_in() {
    [[ $(jq .modules.posix.total_bytes "$1/perf.json") == "$2" ]]
}

has_written() {
    [[ $(jq .darshan_biggest_write_fs_bytes "$JOB/summary.json") == "$1" ]]
}

# overwrite NUMBER BYTES: gives that log of job 1 other contents, in place, and prints its name.
overwrite() {
    local log
    log=$(sed -n "$1p" paths)
    cp -p "$(write_logs new <<<"id=1 posix=/scratch/$1:0:$2:3")" "$log"
    basename "$log"
}

@test "no file of a finished job looks at its logs again" {
    local files file
    mapfile -t files < <(find "$JOB/" -name logs -prune -o -type f -print)
    read_files "${files[@]}"
    for file in diagnosis.txt summary.json report.html; do
        outlast_live_ttl
        measure "$PWD/logs" read_files "$JOB/$file"
        at_most "$CALLS" 99
    done
    outlast_live_ttl
    measure "$PWD/logs" read_files "${files[@]}"
    at_most "$CALLS" $((LOGS / 2))
}

@test "a listing of the job, and a file of one log, do not look at the other logs" {
    outlast_live_ttl
    measure "$PWD/logs" ls -l "$JOB/" "$JOB/darshan" >/dev/null
    at_most "$CALLS" 99
    outlast_live_ttl
    measure "$PWD/logs" bytes_in "$JOB/darshan/logs/$(basename "$(tail -1 paths)")" 1
    at_most "$CALLS" 99
}

@test "a day's tables of logs are kept, too" {
    read_files "$MNT"/days/2024-03-05/{bad_osts,darshan_logs,findings,usage}.csv
    outlast_live_ttl
    measure "$PWD/logs" read_files "$MNT"/days/2024-03-05/{bad_osts,darshan_logs,findings,usage}.csv
    at_most "$CALLS" 99
}

@test "a late, a replaced and a removed log show within live_ttl, and so does a later record" {
    local late
    late=$(write_logs <<<"id=1 start=2024-03-05T08:30 posix=/scratch/late:0:5")
    outlast_live_ttl
    has_written $((LOGS + 5))
    contains "$(<"$MNT/days/2024-03-05/usage.csv")" "0,$((LOGS + 5)),"
    mv "$(write_logs new <<<"id=1 start=2024-03-05T08:30 posix=/scratch/late:0:7")" "$late"
    outlast_live_ttl
    has_written $((LOGS + 7))
    rm "$late"
    echo '3|54002|COMPLETED|2024-03-05T08:00:00|2024-03-05T08:01:00|1' >>sacct.txt
    outlast_live_ttl
    has_written "$LOGS"
    same "$(jq .jobsdb_concurrent_jobs "$JOB/summary.json")" 2
}

@test "a log that is overwritten in place shows in its own files, and then in its job's" {
    local name
    bytes_in "$JOB/darshan" "$LOGS"
    bytes_in "$JOB/darshan/logs/$(basename "$(sed -n 5p paths)")" 1
    name=$(overwrite 5 11)
    outlast_live_ttl
    bytes_in "$JOB/darshan/logs/$name" 11
    outlast_live_ttl
    bytes_in "$JOB/darshan" $((LOGS + 10))
    overwrite 5 1
}

@test "a file that is made anew has every log as it is now, although all of them changed" {
    overwrite 6 21
    xargs chmod g-r <paths
    bytes_in "$JOB@2024-03-05/darshan" $((LOGS + 20))
}

@test "a file that is kept has a log that was overwritten in place after darshan_recheck_time" {
    jq '.darshan_recheck_time = "1s"' site.conf >soon.conf
    "$TOKIOFS" cat -c soon.conf jobs/1/darshan/perf.json >before.json
    overwrite 7 31
    sleep 1
    same "$("$TOKIOFS" cat -c soon.conf jobs/1/darshan/perf.json | jq .modules.posix.total_bytes)" \
        $(($(jq .modules.posix.total_bytes before.json) + 30))
}
