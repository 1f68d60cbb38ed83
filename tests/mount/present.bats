#!/usr/bin/env bats
# Names that follow the present, and jobs that are running or have just ended.

load ../helpers
load ../lustre
load ../cost

# stamp SECONDS_AGO
stamp() {
    date -u -d "@$((NOW - $1))" +%FT%T
}

# add_log JOB [FIELD=VALUE...]
add_log() {
    TZ=UTC "$TOOLS/darshan_log" "jobid=$1" "start=$((NOW - 90))" "${@:2}" logs/ >/dev/null
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    NOW=$(date +%s)
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"],
        "darshan_log_dirs": "logs", "fsname_to_backend_name": {"heron": "heron"}, "live_ttl": "1h"'
    cat >sacct.txt <<END
JobID|JobIDRaw|UID|State|Start|End
1|1|1000|COMPLETED|$(stamp 4000)|$(stamp 3000)
2|2|1000|COMPLETED|$(stamp 100)|$(stamp 20)
3|3|1000|RUNNING|$(stamp 100)|Unknown
4_1|5|1000|RUNNING|$(stamp 100)|Unknown
4_2|6|1000|COMPLETED|$(stamp 100)|$(stamp 1)
7|7|1000|PENDING|Unknown|Unknown
8|8|1000|SUSPENDED|$(stamp 100)|Unknown
END
    mkdir logs
    add_log 6
    find sacct.txt logs -exec touch -d '1 hour ago' {} +
    mount_site -c tokiofs.conf
}

has_logs() {
    [[ $(jq .logs "$MNT/jobs/$1/diagnosis.json") == "$2" ]]
}

@test "jobs/running has a link to each running job and task, and is not taken for a job" {
    same "$(names "$MNT/jobs/running")" "3 4_1"
    same "$(readlink "$MNT/jobs/running/4_1")" ../4_1
    same "$(jq -r .state "$MNT/jobs/running/3/info.json")" RUNNING
    absent "$MNT"/jobs/running/{2,4_2,7,8,9}
    lacks "$(names "$MNT/jobs")" running
}

@test "this-month and last-month stand wherever a window can" {
    this=$(date -u +%Y-%m) last=$(date -u -d "$(date -u +%Y-%m-01) -1 day" +%Y-%m)
    same "$(readlink "$MNT"/{fs/heron,days}/{this,last}-month | xargs)" "$this $last $this $last"
    same "$(jq -r .start "$MNT/fs/heron/last-month/health.json")" "$last-01T00:00:00Z"
    same "$(jq -r .jobid "$MNT/jobs/3@this-month/info.json")" 3
    contains "$(rows "$MNT/days/last-month..now/jobs.csv" 1)" 4_1
    lacks "$(names "$MNT/fs/heron")" month
}

@test "a log that arrives as its job ends is found long before live_ttl" {
    contains "$(cat "$MNT/jobs/2/diagnosis.txt")" "left no Darshan log"
    has_logs 3 0
    add_log 2 && add_log 3
    eventually has_logs 2 1
    eventually has_logs 3 1
}

@test "the last log of a job is found at the first read after its end" {
    has_logs 4_2 1
    add_log 9 && add_log 9 pid=2 write=5
    echo "9|9|1000|COMPLETED|$(stamp 100)|$(date -u +%FT%T)" >>sacct.txt
    has_logs 9 2
}

@test "an old job without a log does not make the folders be looked at again" {
    has_logs 1 0
    sleep 1.1
    measure "$PWD/logs" cat "$MNT/jobs/1/summary.json" >/dev/null
    same "$CALLS" 0
}
