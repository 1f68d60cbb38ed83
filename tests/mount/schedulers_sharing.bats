#!/usr/bin/env bats
# Who may read a job on a shared mount, where the scheduler gives only a name or only a uid.

load ../helpers
load ../shared_mount
load ../tiny_site

ANN=54001 BOB=54002 CY=54003

setup_file() {
    start_shared_machine
    add_account cy $CY
}

teardown_file() {
    stop_machine
}

teardown() {
    unshare_mount
}

# log_of UID JOB [FIELD=VALUE...]: a log that belongs to UID, as Darshan leaves it.
log_of() {
    local path
    path=$(TZ=UTC add_log "$2" "uid=$1" "${@:3}")
    chown "$1:54800" "$path" && chmod 440 "$path"
}

@test "a job and its ambiguous logs are its owner's alone" {
    cd "$BATS_TEST_TMPDIR"
    umask 022
    mkdir -p logs
    for id in '7[1]' '7[2]'; do
        echo "03/05/2024 13:00:00;E;$id.srv;user=ann jobname=job ctime=$NOON start=$NOON" \
            "exec_host=n1/0 end=$((NOON + 600)) Exit_status=0"
    done >pbs
    echo "{\"id\": 23689428992, \"userid\": $ANN, \"t_submit\": $NOON, \"t_run\": $((NOON + 1000))," \
        "\"t_cleanup\": $((NOON + 2000)), \"state\": 64, \"result\": 1, \"nodelist\": \"n1\"}" >flux
    log_of $ANN 7 user=ann
    log_of $BOB 7 user=bob
    log_of $ANN 61 user=ann pid=61 start=$((NOON + 1100))
    log_of $BOB 62 user=ann pid=62 start=$((NOON + 1100))
    configure "$GROUPS_SET \"pbs_accounting_files\": \"pbs\", \"flux_jobs_files\": \"flux\""
    share tokiofs.conf

    for path in 7.srv/darshan/perf.json '7[1].srv/ambiguous_logs.csv' fd6MWuu/darshan/perf.json; do
        same "$(as $ANN cat "mnt/jobs/$path" | grep -o '[a-z]*_app_id[0-9]*' | sort -u | wc -l)" 1
        denied $BOB cat "mnt/jobs/$path"
    done
    contains "$(as $ANN ls mnt/jobs/23689428992/darshan/logs)" ann_app_id61
    denied $ANN cat mnt/jobs/62/info.json
}

# job_7_for KEY USER UID: job 7 of that user, in the form that the key wants.
job_7_for() {
    local start end=$((NOON + 600))
    start=$(date -u -d "@$NOON" '+%a %b %e %T %Y')
    case $1 in
    pbs*) echo "03/05/2024 12:10:00;E;7.srv;user=$2 jobname=j ctime=$NOON start=$NOON end=$end Exit_status=0" ;;
    qstat*) echo "{\"timestamp\":$end,\"Jobs\":{\"7.srv\":{\"Job_Owner\":\"$2@login\",\"job_state\":\"F\"," \
        "\"ctime\":\"$start\",\"stime\":\"$start\",\"history_timestamp\":$end}}}" ;;
    flux*) echo "{\"id\": 7, \"userid\": $3, \"t_run\": $NOON, \"t_cleanup\": $end, \"result\": 1}" ;;
    lsf*) echo "\"JOB_FINISH\" \"10.1\" $end 7 $3 0 1 $NOON 0 0 $NOON \"$2\" \"q\" 0 1 \"n1\" 64 1 \"j\" \"a\"" ;;
    esac
}

@test "under each provider, a job is for its owner and for support, with or without an account" {
    umask 022
    for key in pbs_accounting_files qstat_files qstat_command flux_jobs_files flux_command \
        lsf_accounting_files; do
        for owner in ann:$ANN cy:$CY; do
            cd "$(mktemp -d "$BATS_TEST_TMPDIR/XXX")" && mkdir logs
            job_7_for $key "${owner%:*}" "${owner#*:}" >records
            printf '#!/bin/sh\ncat "%s"\n' "$PWD/records" >records_command && chmod +x records_command
            log_of "${owner#*:}" 7 "user=${owner%:*}" pid=61
            log_of $BOB 7 user=bob pid=62
            configure "$GROUPS_SET \"$key\": \"$PWD/records$([[ $key == *files ]] || echo _command)\""
            share tokiofs.conf
            for reader in "${owner#*:}" "$SUPPORT"; do
                same "$(as "$reader" jq -r .uid mnt/jobs/7/info.json)" "${owner#*:}"
                same "$(as "$reader" ls mnt/jobs/7/darshan/logs | cut -d _ -f 1)" "${owner%:*}"
            done
            denied $BOB cat mnt/jobs/7/info.json
            denied "$STRANGER" cat "mnt/users/${owner%:*}/2024-03-05/jobs.csv"
            unshare_mount
        done
    done
}
