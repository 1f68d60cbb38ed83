#!/usr/bin/env bats
# An exporter's per-job metrics, in a real Prometheus.

load ../helpers
load ../lustre
load prometheus

# counter METRIC LABELS VALUE...: one value for each minute from noon; a dash is no sample.
counter() {
    local series="$1{$2}" at=$NOON value
    for value in "${@:3}"; do
        [[ $value == - ]] || echo "$series $value $at"
        at=$((at + 60))
    done
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local ost='component="ost",target="fs-OST0000"' mdt='component="mdt",target="fs-MDT0000"'
    local target totals i
    {
        # The scrape at 12:03 failed, the one at 12:02 lacks job 70, and dd.0 starts again at 12:05.
        counter lustre_inodes_free "$ost" 9 9 9 - 9 9 9
        counter lustre_job_write_bytes_total "$ost,jobid=\"70\"" - 100 - - 300 350 -
        counter lustre_job_write_bytes_total "$ost,jobid=\"dd.0\"" 0 10 20 - 40 5 15
        counter lustre_job_stats_total "$mdt,jobid=\"70\",operation=\"open\"" 0 2 2 - 3 3 3
        NOON=$((NOON + 3 * 86400)) counter lustre_job_write_bytes_total "$ost,jobid=\"dd.0\"" 22 27

        # An entry that is idle, expires and comes back with more.
        counter lustre_inodes_free 'component="ost",target="idle-OST0000"' {1..16}
        counter lustre_job_write_bytes_total 'component="ost",target="idle-OST0000",jobid="a.0"' \
            0 10 10 10 10 10 10 10 10 10 10 10 - - 30 30

        # A plain scrape goes on while OST0001's scrape of jobs is down from 12:10 to 14:10.
        for target in 0 1; do
            ost="component=\"ost\",target=\"two-OST000$target\",instance=\"oss$target\""
            read -ra totals <<<"$(seq -s ' ' 5000 5180)"
            for ((i = 11; target == 1 && i < 130; i++)); do totals[i]=-; done
            NOON=$((NOON + 20)) counter lustre_inodes_free "$ost,job=\"plain\"" {0..180}
            counter lustre_inodes_free "$ost,job=\"jobs\"" "${totals[@]}"
            counter lustre_job_write_bytes_total "$ost,job=\"jobs\",jobid=\"a.$target\"" "${totals[@]}"
        done

        mdt='component="mdt",target="small-MDT0000",jobid="a.0"'
        counter lustre_job_stats_total "$mdt,operation=\"open\"" 0 4
        counter lustre_job_stats_total "$mdt,operation=\"read_bytes\"" 0 7
        counter lustre_job_stats_total "$mdt,operation=\"write_bytes\"" 0 9
        echo '# EOF'
    } >metrics
    prometheus_backfill metrics
    prometheus_start
    cat >sacct.txt <<END
JobID|User|State|Start|End|NodeList
70|user01|COMPLETED|2024-03-05T12:00:30|2024-03-05T12:04:30|n1
END
    local server='{"url": "'"$PROMETHEUS_URL"'"}'
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"],
        "prometheus_servers": '"{\"fs\": $server, \"idle\": $server, \"two\": $server, \"small\": $server}"
    mount_site -c tokiofs.conf
}

teardown_file() {
    prometheus_stop
    unmount_all
}

@test "an entry that a scrape lacks goes on, and one that expired starts from zero" {
    same "$(rows "$MNT/fs/fs/2024-03-05/top_jobs.csv" 1,2,4,5)" "70,user01,350,3 dd.0,root,55,0"
    same "$(rows "$MNT/fs/fs/2024-03-05T12:02..2024-03-05T12:04/top_jobs.csv" 1,4)" "70,200 dd.0,20"
    same "$(rows "$MNT/fs/idle/2024-03-05/top_jobs.csv" 4)" 40
    same "$(rows "$MNT/fs/idle/2024-03-05T12:13..2024-03-05T12:15/top_jobs.csv" 4,12)" 30,
}

@test "a job has a row for each scrape" {
    same "$(rows "$MNT/jobs/70/lustre_jobstats.csv" 4,10,12)" \
        "100,60,10 0,60,10 200,120,20 50,60,5"
}

@test "totals from before a long outage are not taken for the window's" {
    same "$(rows "$MNT/fs/fs/2024-03-08/top_jobs.csv" 1,4)" dd.0,12
    same "$(rows "$MNT/fs/fs/2024-03-05..2024-03-09/top_jobs.csv" 1,4)" "70,350 dd.0,67"
}

@test "a plain scrape neither restarts the entries nor hides that the scrape of jobs is down" {
    local gap="no samples of OST0001 between 2024-03-05T12:10:00Z and 2024-03-05T14:10:00Z"
    local end="no samples of OST0001 after 2024-03-05T12:10:00Z"
    cd "$MNT/fs/two"
    same "$(rows 2024-03-05T12:00..2024-03-05T12:10/top_jobs.csv 1,4,12)" "a.0,10, a.1,10,"
    same "$(rows 2024-03-05T13:50..2024-03-05T14:00/top_jobs.csv 1,4,12)" "a.0,10,$end"
    same "$(rows 2024-03-05T14:05..2024-03-05T15:00/top_jobs.csv 1,4,12)" "a.1,170,$gap a.0,55,$gap"
    same "$(rows 2024-03-05T12:00..2024-03-05T15:00/top_jobs.csv 1,4,12)" "a.0,180,$gap a.1,180,$gap"
    contains "$(cat 2024-03-05T13:50..2024-03-05T14:00/health.txt)" "For job_stats: no samples of OST0001"
}

@test "an MDT's requests are not taken for bytes" {
    same "$(rows "$MNT/fs/small/2024-03-05/top_jobs.csv" 1,3-5,7,8)" a.0,,,4,7,9
}

@test "a window between two scrapes has the interval around it" {
    same "$(rows "$MNT/fs/two/2024-03-05T12:01:10..2024-03-05T12:01:30/top_jobs.csv" 1,4)" "a.0,1 a.1,1"
}

@test "a snapshot gives the same answers" {
    local when path wanted
    for when in two/2024-03-05T14:05..2024-03-05T15:00 idle/2024-03-05T12:13..2024-03-05T12:15 \
        small/2024-03-05 fs/2024-03-08; do
        path=fs/$when/top_jobs.csv
        wanted=$(cat "$MNT/$path")

        # Its health may differ, since these file systems have no other metrics.
        run "$TOKIOFS" snapshot -c "$BATS_FILE_TMPDIR/tokiofs.conf" --fs "${when%/*}" --when "${when#*/}" \
            "$BATS_TEST_TMPDIR/${when%/*}"
        same "$("$TOKIOFS" cat -c "$BATS_TEST_TMPDIR/${when%/*}/tokiofs.conf" "$path")" "$wanted"
    done
}
