#!/usr/bin/env bats
# Who may compare which jobs on a shared mount, and who may read the tables of many jobs.

load ../helpers
load ../shared_mount

ONE=54001 TWO=54002 DAY=2024-03-05

# log_of UID USER JOB
log_of() {
    local path
    path=$(TZ=UTC "$TOOLS/darshan_log" "uid=$1" "user=$2" "jobid=$3" "exe=/bin/app_of_$2" "mount=/$2" logs/)
    chown "$1:54800" "$path" && chmod 440 "$path" && echo "$path"
}

schedule() {
    echo "$1|$2|$3|${4:-$DAY}T12:00:00|${4:-$DAY}T12:10:00|name_of_$2" >>sacct.txt
}

setup_file() {
    start_shared_machine
    cd "$BATS_FILE_TMPDIR" || return
    umask 022
    mkdir logs
    echo 'JobID|User|UID|Start|End|JobName' >sacct.txt
    for job in 1 2 5; do schedule "$job" user01 "$ONE" && log_of "$ONE" user01 "$job"; done
    schedule 3 user02 "$TWO" && log_of "$TWO" user02 3
    schedule 4 user02 "$TWO" && truncate -s -20 "$(log_of "$TWO" user02 4)"
    echo "{ $GROUPS_SET"' "timezone": "UTC", "darshan_log_dirs": "logs", "sacct_files": "sacct.txt", "live_ttl": 0 }' >site.conf
    share site.conf
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

teardown_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local status=0
    unshare_mount || status=1
    stop_machine
    return "$status"
}

@test "an owner compares their own jobs, in a plain file" {
    same "$(as "$ONE" jq -c '[.a.jobid, .b.jobid]' mnt/jobs/1/compare/2.json)" '["1","2"]'
    same "$(as "$ONE" stat -c '%F %u' mnt/jobs/1/compare/2.txt)" "regular file $ONE"
    denied "$TWO" cat mnt/jobs/1/compare/2.txt
}

@test "jobs of two owners are for the support group alone, even once it has read them" {
    for _ in before after; do
        for reader in "$ONE" "$TWO" "$ADMIN" "$STRANGER"; do
            for path in jobs/1/compare/3.{txt,json} jobs/3/compare/1.txt "jobs/1/compare/3@$DAY.txt" compare/1/3.txt; do
                denied "$reader" cat "mnt/$path"
            done
            denied "$reader" stat -L mnt/jobs/1/compare/3.txt
        done
        contains "$(as "$SUPPORT" cat mnt/jobs/1/compare/3.txt)" "B: job 3, app_of_user02"
    done
    same "$(as "$ONE" readlink mnt/jobs/1/compare/3.txt)" ../../../compare/1/3.txt
}

@test "the other job's failures stay out of the first one's errors.log" {
    same "$(as "$SUPPORT" jq -r .verdict mnt/jobs/1/compare/4.json)" unknown
    as "$ADMIN" grep -q '/compare/1/4.json: .*id4-' mnt/status/errors.log
    denied "$ONE" cat mnt/jobs/1/compare/4.json
    prints_nothing as "$ONE" cat mnt/jobs/1/errors.log
}

@test "when the other id passes to another user, the comparison closes" {
    as "$ONE" grep -q 'B: job 5' mnt/jobs/1/compare/5.txt
    schedule 5 user02 "$TWO" 2024-06-05
    denied "$ONE" cat mnt/jobs/1/compare/5.txt
    as "$ONE" grep -q 'B: job 5' "mnt/jobs/1/compare/5@$DAY.txt"
}

@test "other people's paths and programs are for admins" {
    same "$(as "$ADMIN" ls mnt/apps | paste -sd ' ')" "app_of_user01 app_of_user02"
    denied "$ONE" ls mnt/apps
    denied "$ONE" cat "mnt/apps/app_of_user01/$DAY/runs.csv"
    contains "$(as "$ADMIN" cat "mnt/days/$DAY/top_files.csv")" /user02/
    lacks "$(as "$ONE" cat "mnt/users/user01/$DAY/top_files.csv")" user02
    for path in "days/$DAY"/{top_files,findings,top_waste}.csv "users/user02/$DAY"/{top_files,findings}.csv; do
        denied "$ONE" cat "mnt/$path"
    done
    contains "$(as "$TWO" cat "mnt/users/user02/$DAY/findings.csv")" "without 1 unreadable log"
    lacks "$(as "$ONE" cat "mnt/users/user01/$DAY/findings.csv")" unreadable
}
