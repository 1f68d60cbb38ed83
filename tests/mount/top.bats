#!/usr/bin/env bats
# Who is loading a file system, and its traffic, at a site with only job_stats and a scheduler.

load ../helpers
load ../lustre
load ../cost

NOTE='from job_stats: only I/O that carries a job id'

# at MINUTES_AFTER_NOON
at() {
    echo "BEGIN $((NOON + $1 * 60))"
}

# Samples from 12:00 to 12:30. Job 70 writes steadily. Task 80_1 reads from 12:10 on, under both of
# its ids. Job 90 opens a few files, and from 12:20 on very many.
storm_log() {
    local i reads opens
    for i in {0..6}; do
        reads=$((i > 2 ? i - 2 : 0)) opens=$((i * 3 + (i > 4 ? (i - 4) * 74697 : 0)))
        at $((i * 5))
        ost_stats fs-OST0000 70 0 $((i * 6000)) 81 $((reads * 3000)) 0
        ost_stats fs-OST0001 70 0 $((i * 12000)) 81 $((reads * 1500)) 0 80_1 $((reads * 3000)) 0 \
            dd.0 0 $((i * 4500))
        mdt_stats fs-MDT0000 90 "$opens" 0 70 $((i * 150)) $((i * 150))
    done
}

# OST0001 is not sampled between 12:10 and 12:40, and samples come 20 s after the minute.
gap_log() {
    local i
    for i in {0..9}; do
        echo "BEGIN $((NOON + i * 300 + 20))"
        ost_stats gap-OST0000 a.0 0 $((i * 3000))
        ((i > 2 && i < 8)) || ost_stats gap-OST0001 b.0 0 $((i * 600))
    done
}

many_log() {
    local i job jobs
    for i in 0 1; do
        jobs=()
        for job in {1..40}; do jobs+=("$job" 0 $((i * job * 10))); done
        at $((50 + i * 5))
        ost_stats many-OST0000 "${jobs[@]}" '"\x1b[2J\x0a.0"' 0 $((i * 9000)) 60 0 $((i * 8000)) \
            a-program-with-a-long-name.0 0 $((i * 7000))
    done
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"], "live_ttl": "1ms"'
    local times='2024-03-05T11:00:00|2024-03-06T13:00:00'
    cat >sacct.txt <<END
JobID|JobIDRaw|User|Account|State|Start|End|NNodes
70|70|user01|physics|COMPLETED|$times|4
80_1|81|user02|physics|COMPLETED|$times|1
90|90|user01|biology|COMPLETED|$times|128
60+0|60|user03|$(printf '\033')[31m|COMPLETED|$times|2
60+1|61|user03|$(printf '\033')[31m|COMPLETED|$times|5
END
    storm_log | log 2024-03-05 job_stats.txt
    gap_log | log 2024-03-05 job_stats.gap.txt
    { at 0 && ost_stats moved-OST0000 && at 5 && ost_stats moved-OST0000 a.0 0 300 &&
        ost_stats moved-OST0000 b.0 0 70; } | log 2024-03-05 job_stats.moved.txt
    many_log | log 2024-03-05 job_stats.many.txt
    { at 1440 && ost_stats fs-OST0000 70 0 36100; } | log 2024-03-06 job_stats.txt
    mount_site -c tokiofs.conf
}

@test "top.txt puts the job with 99.6% of the metadata operations first, since its storm began" {
    diff - "$MNT/fs/fs/2024-03-05T12:25..2024-03-05T12:30/top.txt" <<END
fs: 2024-03-05 12:25:00 to 2024-03-05 12:30:00
Each second: 25.0 bytes read, 75.0 bytes written, 10.0 requests, 250 metadata operations

JOBID            USER       ACCOUNT    NODES LOAD% READ/s WRITE/s  REQ/s META/s BUSIEST SINCE
90               user01     biology      128  99.6      0       0      0    249 MDT0000 12:20
70               user01     physics        4  60.0      0    60.0   6.00   1.00 OST0001 12:00
80_1             user02     physics        1  25.0   25.0       0   2.50      0 OST0001 12:10
dd.0             root       -              -  15.0      0    15.0   1.50      0 OST0001 12:00
END
    same "$(awk '/^[0-9]/ { print $1, $9, $11 }' "$MNT/fs/fs/2024-03-05/top.txt" | xargs)" \
        "90 83.0 12:20 70 1.00 12:00 80_1 0 12:10"
}

@test "top.txt fits a screen, and sends no control code to it" {
    local file=$MNT/fs/many/2024-03-05/top.txt
    (($(wc -l <"$file") <= 24 && $(wc -L <"$file") <= 100))
    run -1 grep -P '[\x00-\x09\x0b-\x1f]' "$file"
    same "$(sed -n 5,7p "$file" | awk '{ print $1, $3, $4 }' | paste -sd ' ')" \
        '\x1b[2J\x0a.0 - - 60 \x1b[31m 7 a-progra~-name.0 - -'
    grep -qx '... and 28 more, which are in top_jobs.csv' "$file"
}

@test "the newest top.txt says how old it is, and follows the log" {
    run -0 cat "$MNT/fs/many/top.txt"
    [[ ${lines[0]} == "many: 2024-03-05 12:50:00 to 2024-03-05 12:55:00, sampled "*" days ago" ]]
    contains "${lines[1]}" "SAMPLES HAVE STOPPED"

    # The job has been writing for longer than is looked back.
    cd "$BATS_FILE_TMPDIR"
    local now i
    now=$(date +%s)
    for i in {0..14}; do
        { echo "BEGIN $((now - (14 - i) * 900 - 200))" && ost_stats live-OST0000 a.0 0 $((i * 9000)); } |
            log "$(date -ud "@$((now - (14 - i) * 900 - 200))" +%F)" job_stats.txt
    done
    eventually test -e "$MNT/fs/live/top.txt"
    run -0 cat "$MNT/fs/live/top.txt"
    [[ ${lines[0]} == *", sampled 3 min ago" ]]
    lacks "$output" STOPPED
    [[ ${lines[3]} == a.0*" 10.0 "*"OST0000 <"*"$(date -ud "@$((now - 13 * 900 - 200))" +%H:%M)" ]]
    { echo "BEGIN $((now - 1))" && ost_stats live-OST0000 b.0 0 500; } |
        log "$(date -ud "@$((now - 1))" +%F)" job_stats.txt
    eventually grep -q '^b.0 ' "$MNT/fs/live/top.txt"
}

@test "top_jobs.csv keeps its order, and has each job's account, load, busiest target and times" {
    diff - <(cut -d , -f 1,13- "$MNT/fs/fs/2024-03-05/top_jobs.csv") <<END
jobid,account,load_pct,busiest_target,first_seen,last_seen
70,physics,65.45,OST0001,2024-03-05T12:05:00Z,2024-03-05T12:30:00Z
80_1,physics,18.18,OST0001,2024-03-05T12:15:00Z,2024-03-05T12:30:00Z
dd.0,,16.36,OST0001,2024-03-05T12:05:00Z,2024-03-05T12:30:00Z
90,biology,98.81,MDT0000,2024-03-05T12:05:00Z,2024-03-05T12:30:00Z
END
}

@test "users and accounts add up to the whole, over a day and over a month" {
    cd "$MNT/fs/fs"
    diff - 2024-03-05T12:00..2024-03-05T12:30/top_users.csv <<END
user,read_bytes,write_bytes,metadata_ops,share_pct,read_ops,write_ops,other_ops,metadata_share_pct,load_pct,notes
user01,0,108000,151212,65.45,0,10800,0,100.00,100.00,
user02,30000,0,0,18.18,3000,0,0,0.00,18.18,
root,0,27000,0,16.36,0,2700,0,0.00,16.36,
END
    same "$(rows 2024-03/top_accounts.csv 1-4)" "physics,30000,108100,1800 ,0,27000,0 biology,0,0,149412"
    contains "$(rows 2024-03/top_accounts.csv 11)" \
        "no samples between 2024-03-01T00:00:00Z and 2024-03-05T00:00:00Z"
    contains "$(rows 2024-03-05T12:26..2024-03-05T12:27/top_users.csv 1,3,11)" \
        'user01,18000,"no sample falls in this window'
}

@test "a target's top_jobs.csv has its own jobs, shares and gaps" {
    cd "$MNT/fs/fs/2024-03-05T12:00..2024-03-05T12:30/targets"
    same "$(rows OST0000/top_jobs.csv 1,3-6,15)" "70,0,36000,,75.00,OST0000 80_1,12000,0,,25.00,OST0000"
    same "$(rows MDT0000/top_jobs.csv 1,3,5,14)" "90,,149412,98.81 70,,1800,1.19"

    local gap="no samples of OST0001 between 2024-03-05T12:10:20Z and 2024-03-05T12:40:20Z"
    cd "$MNT/fs/gap/2024-03-05T12:01..2024-03-05T12:46"
    same "$(rows targets/OST0000/top_jobs.csv 1,4,12)" "a.0,27000,"
    same "$(rows targets/OST0001/top_jobs.csv 1,4,12)" "b.0,5400,$gap"
    same "$(rows top_users.csv 1,3,11) $(rows top_accounts.csv 1,11)" "root,32400,$gap ,$gap"
    contains "$(xargs <top.txt)" "Note: $gap"
}

@test "without a series, io.csv, metadata.csv, totals and pictures come from job_stats, and say so" {
    cd "$MNT/fs/fs/2024-03-05T12:00..2024-03-05T12:30"
    same "$(sed 1d io.csv | cut -d , -f 2- | uniq -c | xargs)" "10 0,75,2,$NOTE 20 25,75,2,$NOTE"
    same "$(sed 1d metadata.csv | cut -d , -f 2,3,9,14-16 | uniq -c | xargs)" \
        "20 0.51,0,0.5,1.01,1,$NOTE 10 249.5,0,0.5,250,1,$NOTE"
    same "$(rows series-10m/io.csv 2)" "0 25 25"
    same "$(rows daily.csv)" "2024-03-05,30000,135000,0.00,25,75,$NOTE,,,100.00,,,100.00"
    same "$(jq -c '[.providers, .fs_tot_bytes_written, .fs_tot_open_ops, .notes]' summary.json)" \
        "[[\"job_stats\"],135000,150312,\"$NOTE\"]"
    for file in io.svg heatmap.svg report.html; do
        grep -q 'count only I/O that carries a job id' "$file"
    done
    same "$(rows ../2024-03-05T12:21..2024-03-05T12:23/io.csv 2)" "25 25"
    absent series ../2024-03-05T14:00..2024-03-05T15:00/io.csv "$MNT/fs/gap/2024-03-05/metadata.csv"
}

@test "a target's gap, and a minute that samples cover in part, are missing from io.csv" {
    same "$(sed 1d "$MNT/fs/gap/2024-03-05/io.csv" | cut -d , -f 3,4 | uniq -c | xargs)" \
        "2 ,0 9 12,2 31 10,1 4 12,2"
}

@test "a target that two servers list at once has the traffic of both" {
    same "$(rows "$MNT/fs/moved/2024-03-05/daily.csv" 3)" 370
}

@test "a snapshot has the same answers" {
    cd "$BATS_TEST_TMPDIR"
    local when=2024-03-05T12:20..2024-03-05T12:30 file
    "$TOKIOFS" snapshot -c "$BATS_FILE_TMPDIR/tokiofs.conf" --fs fs --when "$when" saved
    for file in top.txt top_{jobs,users,accounts}.csv io.csv metadata.csv summary.json; do
        "$TOKIOFS" cat -c saved/tokiofs.conf "fs/fs/$when/$file" | same_bytes "$MNT/fs/fs/$when/$file" -
    done
}

@test "a file system's own series are neither replaced nor added to" {
    cd "$BATS_TEST_TMPDIR"
    local paths=(io.csv metadata.csv daily.csv summary.json heatmap.svg series/datasets.csv)
    demo_site --end 2024-03-06 --days 2 --jobs-per-day 4 --osts 8 --step 300
    grep -v lustre_jobstats_files "$SITE/tokiofs.conf" >"$SITE/without.conf"
    paths=("${paths[@]/#/fs/scratch/2024-03-02..2024-03-07/}")
    "$TOKIOFS" cat -c "$SITE/without.conf" "${paths[@]}" >without
    "$TOKIOFS" cat -c "$SITE/tokiofs.conf" "${paths[@]}" | same_bytes without -
}

# total CONFIG FILE COLUMN
total() {
    "$TOKIOFS" cat -c "$1" "fs/lfs01/2024-03-04..2024-03-06/$2" |
        awk -F , -v column="$3" '{ sum += $column } END { printf "%.0f\n", sum }'
}

@test "on the demo site, jobs, users, accounts and days add up to the same" {
    cd "$BATS_TEST_TMPDIR"
    demo_site --end 2024-03-06 --days 2 --jobs-per-day 4 --osts 8 --step 300
    jq -n --arg site "$SITE" '{timezone: "America/Los_Angeles", sacct_files: "\($site)/daily/%Y-%m-%d/sacct.txt",
        lustre_jobstats_files: "\($site)/daily/%Y-%m-%d/job_stats*"}' >jobs.conf
    local written
    written=$(total jobs.conf top_jobs.csv 4)
    ((written > 0))
    same "$(total jobs.conf top_users.csv 3) $(total jobs.conf top_accounts.csv 3)" "$written $written"
    same "$(total jobs.conf daily.csv 3)" "$written"
}

@test "the scheduler's index is read only for the jobs that the servers saw" {
    cd "$BATS_TEST_TMPDIR"
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"]'
    awk 'BEGIN {
        print "JobID|User|State|Start|End"
        for (job = 1; job <= 20000; job++) print job "|user01|COMPLETED|2024-03-05T11:01:00|2024-03-05T13:01:00"
    }' >sacct.txt
    touch -d '1 hour ago' sacct.txt
    storm_log | log 2024-03-05 job_stats.txt
    export TOKIOFS_CACHE_DIR=$PWD/cache
    "$TOKIOFS" cat -c tokiofs.conf fs/fs/2024-03-05/top_jobs.csv >/dev/null
    mount_site -c tokiofs.conf
    measure "$PWD/cache/indexes" cp "$MNT"/fs/fs/2024-03-05T12:00..2024-03-05T12:05/top{.txt,_jobs.csv} .
    same "$(rows top_jobs.csv 1,2)" "70,user01 dd.0,root 90,user01"
    ((BYTES > 0))
    at_most "$BYTES" 400000
}
