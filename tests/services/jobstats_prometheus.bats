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
    {
        # The scrape at 12:03 failed. Job 70 expires at 12:02, and dd.0 starts again at 12:05.
        counter lustre_inodes_free "$ost" 9 9 9 - 9 9 9
        counter lustre_job_write_bytes_total "$ost,jobid=\"70\"" - 100 - - 300 350 -
        counter lustre_job_write_bytes_total "$ost,jobid=\"dd.0\"" 0 10 20 - 40 5 15
        counter lustre_job_stats_total "$mdt,jobid=\"70\",operation=\"open\"" 0 2 2 - 3 3 3
        NOON=$((NOON + 86400)) counter lustre_job_read_bytes_total "$ost,jobid=\"cp.0\"" 7000 7005
        echo '# EOF'
    } >metrics
    prometheus_backfill metrics
    prometheus_start
    cat >sacct.txt <<END
JobID|User|State|Start|End|NodeList
70|user01|COMPLETED|2024-03-05T12:00:30|2024-03-05T12:04:30|n1
END
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"],
        "prometheus_servers": {"fs": {"url": "'"$PROMETHEUS_URL"'"}}'
    mount_site -c tokiofs.conf
}

teardown_file() {
    prometheus_stop
    unmount_all
}

@test "an entry that expired starts from zero, and one that missed a scrape goes on" {
    same "$(rows "$MNT/fs/fs/2024-03-05/top_jobs.csv" 1,2,4,5)" "70,user01,450,3 dd.0,root,55,0"
    same "$(rows "$MNT/fs/fs/2024-03-05T12:02..2024-03-05T12:04/top_jobs.csv" 1,4)" "70,300 dd.0,20"
}

@test "a job has a row for each scrape" {
    same "$(rows "$MNT/jobs/70/lustre_jobstats.csv" 4,10,12)" \
        "100,60,10 0,60,10 300,120,20 50,60,5"
}

@test "totals from before a long outage are not taken for the window's" {
    same "$(rows "$MNT/fs/fs/2024-03-06/top_jobs.csv" 1,3)" cp.0,5
}
