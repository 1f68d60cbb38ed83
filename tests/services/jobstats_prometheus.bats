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
    local target totals i now
    now=$(date +%s)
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

        # Job 71 makes 99.6% of the metadata operations, from 12:02 on. Two others share the bytes.
        mdt='component="mdt",target="storm-MDT0000",operation="open"'
        counter lustre_job_stats_total "$mdt,jobid=\"71\"" 0 1 2 14942 29882
        counter lustre_job_stats_total "$mdt,jobid=\"72\"" 0 60 120 180 240
        counter lustre_job_write_bytes_total 'component="ost",target="storm-OST0000",jobid="72"' 0 360 720 1080 1440
        counter lustre_job_write_bytes_total 'component="ost",target="storm-OST0001",jobid="dd.0"' 0 240 480 720 960

        # Subjobs, as exporters pass on their ids: with Lustre's quotes and escapes, or with fewer.
        ost='component="ost",target="pbs-OST0000"'
        for i in '\"9\\x5B4\\x5D.srv\"' '9\\x5B5\\x5D.srv' '9[6].srv'; do
            counter lustre_job_write_bytes_total "$ost,jobid=\"$i\"" 0 10
        done

        for i in 10 9 8; do
            NOON=$((now - i * 60)) counter lustre_job_write_bytes_total \
                'component="ost",target="live-OST0000",jobid="dd.0"' $((6000 - i * 600))
        done
        echo '# EOF'
    } >metrics
    prometheus_backfill metrics
    prometheus_start
    cat >sacct.txt <<END
JobID|User|Account|State|Start|End|NNodes|NodeList
70|user01|physics|COMPLETED|2024-03-05T12:00:30|2024-03-05T12:04:30|1|n1
71|user02|biology|COMPLETED|2024-03-05T12:00:00|2024-03-05T12:04:30|2|n[2-3]
72|user01|physics|COMPLETED|2024-03-05T12:00:00|2024-03-05T12:04:30|1|n4
END
    local server='{"url": "'"$PROMETHEUS_URL"'"}'
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"],
        "prometheus_servers": '"{\"fs\": $server, \"idle\": $server, \"two\": $server, \"small\": $server,
        \"storm\": $server, \"live\": $server}"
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

@test "an id is read with or without Lustre's escapes" {
    cd "$BATS_TEST_TMPDIR"
    echo "03/05/2024 13:00:00;E;9[4].srv;user=ann start=$NOON end=$((NOON + 60)) Exit_status=0" >pbs
    lustre_site "\"pbs_accounting_files\": \"pbs\", \"prometheus_servers\": {\"pbs\": {\"url\": \"$PROMETHEUS_URL\"}}"
    same "$("$TOKIOFS" cat -c tokiofs.conf fs/pbs/2024-03-05/top_jobs.csv | rows - 1,2,4)" "9_4,ann,10 9_5,,10 9_6,,10"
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

@test "the job with 99.6% of the metadata operations comes first in top.txt" {
    cd "$MNT/fs/storm/2024-03-05T12:03..2024-03-05T12:04"
    diff - <(tail -n +5 top.txt | tr -s ' ') <<END
71 user02 biology 2 99.6 0 0 0 249 MDT0000 12:02
72 user01 physics 1 60.0 0 6.00 0 1.00 OST0000 12:00
dd.0 root - - 40.0 0 4.00 0 0 OST0001 12:00
END
    same "$(rows top_accounts.csv 1,3,4,10)" "physics,360,60,60.00 ,240,0,40.00 biology,0,14940,99.60"
    same "$(rows targets/OST0001/top_jobs.csv 1,4,14)" dd.0,240,100.00
    same "$(rows targets/MDT0000/top_jobs.csv 1,5,14)" "71,14940,99.60 72,60,0.40"
}

@test "top.txt has the newest scrape, and says that scrapes have stopped" {
    run -0 cat "$MNT/fs/live/top.txt"
    contains "${lines[1]}" "SAMPLES HAVE STOPPED"
    same "$(awk '$1 == "dd.0" { print $5, $7 }' <<<"$output")" "100.0 10.0"
    contains "$(cat "$MNT/fs/storm/top.txt")" "NO SAMPLES"
}

@test "io.csv and metadata.csv come from the jobs' metrics where there are no others" {
    cd "$MNT/fs/storm/2024-03-05T12:00..2024-03-05T12:04"
    same "$(rows io.csv 3,4)" "10,2 10,2 10,2 10,2"
    same "$(rows series-2m/metadata.csv 2 | cut -d ' ' -f 2)" 250
    same "$(jq -c '[.providers, .fs_tot_bytes_written, .fs_tot_open_ops]' summary.json)" \
        '[["job_stats"],2400,30122]'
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
