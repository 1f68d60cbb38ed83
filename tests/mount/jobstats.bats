#!/usr/bin/env bats
# Logs of Lustre's job_stats. The property test of the arithmetic is among the unit tests.

load ../helpers
load ../lustre

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"]'
    cat >sacct.txt <<END
JobID|JobIDRaw|User|State|Start|End|NodeList
70|70|user01|COMPLETED|2024-03-05T12:01:00|2024-03-05T12:07:00|n1
80_1|81|user02|COMPLETED|2024-03-05T11:00:00|2024-03-05T12:30:00|n2
90|90|user03|COMPLETED|2024-03-01T11:00:00|2024-03-01T12:30:00|n2
END
}

# sample MINUTES_AFTER_NOON COMMAND...
sample() {
    echo "BEGIN $((NOON + $1 * 60))"
    "${@:2}"
}

busy_noon() {
    {
        sample 0 ost_stats fs-OST0000 81 0 1000 && mdt_stats fs-MDT0000
        sample 5 ost_stats fs-OST0000 81 0 1100 70:0:n1 200 0 70:0:n2 100 0
        mdt_stats fs-MDT0000 70 4 1 ls.0 15 0 && ost_stats other-OST0000 70 0 50
        sample 10 ost_stats fs-OST0000 81 0 1400 70:0:n1 300 0 70:0:n2 100 0
        mdt_stats fs-MDT0000 70 4 1 ls.0 15 0
        sample 15 ost_stats fs-OST0000 81 0 9000 && mdt_stats fs-MDT0000
    } | log 2024-03-05 job_stats.txt
}

@test "top_jobs ranks jobs under the scheduler's names, and other ids under their own" {
    busy_noon
    mount_site -c tokiofs.conf
    diff - "$MNT/fs/fs/2024-03-05T12:00..2024-03-05T12:05/top_jobs.csv" <<END
jobid,user,read_bytes,write_bytes,metadata_ops,share_pct,read_ops,write_ops,other_ops,metadata_share_pct,lustre_ids,notes,account,load_pct,busiest_target,first_seen,last_seen
70,user01,300,0,5,75.00,30,0,0,25.00,70 70:0:n1 70:0:n2,,,75.00,OST0000,2024-03-05T12:05:00Z,2024-03-05T12:05:00Z
80_1,user02,0,100,0,25.00,0,10,0,0.00,81,,,25.00,OST0000,2024-03-05T12:05:00Z,2024-03-05T12:05:00Z
ls.0,root,0,0,15,0.00,0,0,0,75.00,ls.0,,,75.00,MDT0000,2024-03-05T12:05:00Z,2024-03-05T12:05:00Z
END
    same "$(rows "$MNT/fs/fs/2024-03-05/top_jobs.csv" 1,3,4)" "80_1,0,9000 70,400,0 ls.0,0,0"
    same "$(rows "$MNT/fs/other/2024-03-05/top_jobs.csv" 1-6)" 70,user01,0,50,,100.00
}

@test "a job's own file has its steps up to the first after its end, with the others' load" {
    busy_noon
    mount_site -c tokiofs.conf
    diff - <(tail -n +2 "$MNT/jobs/70/lustre_jobstats.csv" | cut -d , -f 1-13) <<END
2024-03-05T12:05:00Z,fs,300,0,5,75.00,30,0,0,300,0,100,15
2024-03-05T12:10:00Z,fs,100,0,0,25.00,10,0,0,300,0,300,0
2024-03-05T12:05:00Z,other,0,50,,100.00,0,5,0,,0,0,
END
    same "$(rows "$MNT/jobs/80/lustre_jobstats.csv" 4)" "1000 100 300 7600"
    absent "$MNT/jobs/90/lustre_jobstats.csv"
}

@test "entries that expire or start again are neither lost nor counted twice" {
    {
        sample 0 ost_stats fs-OST0000 gone.0 0 100 fell.0 0 500 steady.0 0 100
        sample 5 ost_stats fs-OST0000 fell.0 0 30 steady.0 0 100
        sample 10 ost_stats fs-OST0000 fell.0 0 30 steady.0 0 100
        sample 15 ost_stats fs-OST0000 gone.0 0 200 fell.0 0 40 steady.0 0 100
    } | log 2024-03-05 job_stats.txt
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/2024-03-05/top_jobs.csv" 1,4)" "fell.0,540 gone.0,300 steady.0,100"
}

@test "days add up, across each server's own file and a server that misses samples" {
    { sample 700 ost_stats fs-OST0000 a.0 0 100 && sample 715 ost_stats fs-OST0000 a.0 0 110; } |
        log 2024-03-05 job_stats.oss1.txt
    sample 600 ost_stats fs-OST0001 a.0 0 5000 | log 2024-03-05 job_stats.oss2.txt
    { sample 720 ost_stats fs-OST0000 a.0 0 120 && sample 725 ost_stats fs-OST0000 a.0 0 150; } |
        log 2024-03-06 job_stats.oss1.txt
    sample 725 ost_stats fs-OST0001 a.0 0 5400 | gzip | log 2024-03-06 job_stats.oss2.txt.gz
    sample 9000 ost_stats fs-OST0001 a.0 0 5410 | log 2024-03-11 job_stats.oss2.txt
    mount_site -c tokiofs.conf
    cd "$MNT/fs/fs"
    same "$(rows 2024-03-05/top_jobs.csv 4)" 5120
    same "$(rows 2024-03-06/top_jobs.csv 4)" 430
    same "$(rows 2024-03-11/top_jobs.csv 4)" 10
    same "$(rows 2024-03/top_jobs.csv 4)" 5560
}

@test "a sample that was cut short does not make its entries count again" {
    {
        sample 0 ost_stats fs-OST0000 a.0 100 100 b.0 0 700
        sample 5 ost_stats fs-OST0000 a.0 100 100 b.0 0 700 | head -n 5
        sample 10 ost_stats fs-OST0000 a.0 100 110 b.0 0 710
    } | log 2024-03-05 job_stats.txt
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/2024-03-05/top_jobs.csv" 1,3,4)" "b.0,0,710 a.0,100,110"
}

@test "the day after a damaged one reads, without the damaged day's traffic" {
    sample 0 ost_stats fs-OST0000 a.0 0 100 | log 2024-03-05 job_stats.txt
    sample 1440 ost_stats fs-OST0000 a.0 0 500 | gzip | head -c 60 | log 2024-03-06 job_stats.gz
    { sample 2880 ost_stats fs-OST0000 a.0 0 900 && sample 2885 ost_stats fs-OST0000 a.0 0 920; } |
        log 2024-03-07 job_stats.txt
    mount_site -c tokiofs.conf
    cd "$MNT/fs/fs"
    fails_with "Input/output error" cat 2024-03-06/top_jobs.csv
    same "$(rows 2024-03-05/top_jobs.csv 4) $(rows 2024-03-07/top_jobs.csv 4)" "100 20"
    contains "$(rows 2024-03-07/top_jobs.csv 12)" \
        "the traffic of OST0000 up to 2024-03-07T12:00:00Z is left out after a damaged log"
}

@test "ids stay text, whatever they hold" {
    sample 0 ost_stats fs-OST0000 '"=cmd\x2c\x22x.4000000000"' 0 20 '' 0 10 |
        log 2024-03-05 job_stats.txt
    mount_site -c tokiofs.conf
    run -0 tail -n +2 "$MNT/fs/fs/2024-03-05/top_jobs.csv"
    [[ ${lines[0]} == "\"'=cmd,\"\"x.4000000000\",4000000000,0,20,"* ]]
    [[ ${lines[1]} == ,,0,10,* ]]
}

@test "targets without names belong to their template's key, one file at a time" {
    echo '{"timezone": "UTC", "lustre_jobstats_files": {"work": "daily/%Y-%m-%d/*"}}' >tokiofs.conf
    { sample 0 ost_stats x a.0 0 10 && mdt_stats x a.0 3 0 &&
        sample 5 ost_stats x a.0 0 30 && mdt_stats x a.0 4 0; } | grep -v = | log 2024-03-05 one
    same "$("$TOKIOFS" cat -c tokiofs.conf fs/work/2024-03-05/top_jobs.csv | rows - 1,4,5)" a.0,30,4
    cp daily/2024-03-05/{one,two}
    fails_with "without -n" "$TOKIOFS" cat -c tokiofs.conf fs/work/2024-03-05/top_jobs.csv
}

@test "the demo site's jobs account for no more than its servers moved, and for most of it" {
    local jobs servers
    demo_site --end 2024-03-07
    mount_site -c "$SITE/tokiofs.conf"
    jobs=$(awk -F , '{ sum += $4 } END { print sum }' "$MNT/fs/scratch/2024-03/top_jobs.csv")
    servers=$(awk -F , '{ sum += $3 } END { print sum }' "$MNT/fs/scratch/2024-03/daily.csv")
    awk -v jobs="$jobs" -v servers="$servers" \
        'BEGIN { print jobs, servers; exit !(jobs > 0.8 * servers && jobs < 1.01 * servers) }'
}
