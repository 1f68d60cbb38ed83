#!/usr/bin/env bats
# Who may read a job on a shared mount, where the scheduler gives only a name or only a uid.

load ../helpers
load ../shared_mount
load ../tiny_site

ANN=54001 BOB=54002

setup_file() {
    start_shared_machine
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
