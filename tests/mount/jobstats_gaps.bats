#!/usr/bin/env bats
# job_stats with entries, samples or servers missing, and windows that hold no sample.

load ../helpers
load ../lustre

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"]'
    cat >sacct.txt <<END
JobID|JobIDRaw|User|State|Start|End|NodeList
71|71|user01|COMPLETED|2024-03-05T12:30:00|2024-03-05T13:30:00|n1
72|72|user02|COMPLETED|2024-03-05T12:30:00|2024-03-05T13:30:00|n2
END
}

# server NAME JOB 'TARGET...' MINUTE...: logs samples at those minutes after $START or noon. The job
# writes 10 bytes a minute to each target.
server() {
    local minute target day
    for minute in "${@:4}"; do
        TZ=UTC printf -v day '%(%F)T' $((${START:-$NOON} + minute * 60))
        [[ -d daily/$day ]] || mkdir "daily/$day"
        {
            echo "BEGIN $((${START:-$NOON} + minute * 60))"
            for target in $3; do ost_stats "fs-$target" "$2" 0 $((9000 + minute * 10)); done
        } >>"daily/$day/job_stats.$1"
    done
}

# top FROM TO [FIELDS]: top_jobs.csv between two times of 5 March.
top() {
    rows "$MNT/fs/fs/2024-03-05T$1..2024-03-05T$2/top_jobs.csv" "${3:-1,4,12}"
}

# gap_in FOLDER: the evidence of its data_gap.
gap_in() {
    jq -r '.findings[] | select(.code == "data_gap") | .evidence' "$MNT/fs/fs/$1/health.json"
}

@test "an entry that a sample lacks is not counted again, in any window" {
    {
        echo "BEGIN $NOON" && ost_stats fs-OST0000 a.0 0 70000 b.0 0 10
        echo "BEGIN $((NOON + 300))" && ost_stats fs-OST0000 b.0 0 20
        echo "BEGIN $((NOON + 600))" && ost_stats fs-OST0000 a.0 0 70050 b.0 0 30
    } | log 2024-03-05 job_stats.txt
    mount_site -c tokiofs.conf
    same "$(top 12:00 12:10)" "a.0,50, b.0,20,"
    same "$(top 12:05 12:10)" "a.0,50, b.0,10,"
}

@test "a server that stops for two hours is named in every window that it affects" {
    local gap="no samples of OST0001-OST0003 between 2024-03-05T12:00:00Z and 2024-03-05T14:00:00Z"
    local end="no samples of OST0001-OST0003 after 2024-03-05T12:00:00Z" when
    server oss1 71 OST0000 {-60..180..5}
    server oss2 72 'OST0001 OST0002 OST0003' {-60..0..5} {120..180..5}
    mount_site -c tokiofs.conf
    same "$(top 11:30 12:00)" "72,900, 71,300,"
    same "$(top 11:50 12:30)" "71,400,$end 72,300,$end"
    same "$(top 12:30 13:00)" "71,300,$end"
    same "$(top 13:55 14:30)" "72,4500,$gap 71,350,$gap"
    same "$(top 11:30 15:00)" "72,6300,$gap 71,2100,$gap"
    same "$(top 14:00 15:00)" "72,1800, 71,600,"
    same "$(tail -n +2 "$MNT/jobs/71/lustre_jobstats.csv" | cut -d , -f 14- | uniq)" "\"on fs, $gap\""

    for when in 11:50..12:30 12:30..13:00 13:55..14:30; do
        contains "$(gap_in "2024-03-05T${when/../..2024-03-05T}")" "For job_stats: no samples of OST0001-OST0003"
    done
    prints_nothing gap_in 2024-03-05T11:30..2024-03-05T12:00
    prints_nothing gap_in 2024-03-05T14:00..2024-03-05T14:30
}

@test "one lost sample is named only where it moves traffic to another window" {
    server oss1 71 OST0000 {0..40..5}
    server oss2 72 OST0001 {0..15..5} {25..40..5}
    mount_site -c tokiofs.conf
    same "$(top 12:00 12:40)" "71,400, 72,400,"
    same "$(top 12:15 12:20)" "71,50,no samples of OST0001 after 2024-03-05T12:15:00Z"
    contains "$(top 12:20 12:40)" "72,250,no samples of OST0001 between"
    prints_nothing gap_in 2024-03-05T12:15..2024-03-05T12:20
}

@test "a server that is back after days counts only its growth" {
    server oss1 71 OST0000 {0..10080..720}
    server oss2 72 OST0001 0 10080
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/2024-03-12/top_jobs.csv" 1,4)" "72,100800 71,7200"
    contains "$(rows "$MNT/fs/fs/2024-03-07/top_jobs.csv" 12)" "OST0001 after 2024-03-05T12:00:00Z"
}

@test "a server that never comes back is a data_gap now, unless its targets are retired" {
    local newest=$(($(date +%s) - 120))
    START=$newest server oss1 71 OST0000 {-180..0..5}
    START=$newest server oss2 72 OST0001 {-180..-120..5}
    mount_site -c tokiofs.conf
    contains "$(gap_in .)" "For job_stats: no samples of OST0001 after"
    contains "$(rows "$MNT/fs/fs/last-15m/top_jobs.csv" 12)" "no samples of OST0001 after"
    lustre_site '"health": {"ignore_targets": ["OST0001"]}'
    run -0 "$TOKIOFS" cat -c tokiofs.conf fs/fs/health.txt
    lacks "$output" data_gap
}

@test "hundreds of missing targets take few words" {
    server oss1 71 OST0001 0 5 10 15 20
    server oss2 72 "$(printf 'OST%04x ' {2..99} {102..400..2})" 0 5
    mount_site -c tokiofs.conf
    same "$(top 12:10 12:20 12)" "no samples of OST0002-OST0063 OST0066 OST0068 OST006a OST006c OST006e \
OST0070 OST0072 and 143 more after 2024-03-05T12:05:00Z"
}

@test "a table without jobs still says what it lacks" {
    printf 'BEGIN %d\nobdfilter.fs-OST0000.job_stats=job_stats:\n' $((NOON - 43500)) | log 2024-03-04 job_stats
    printf 'BEGIN %d\nobdfilter.fs-OST0000.job_stats=job_stats:\n' "$MIDNIGHT" $((MIDNIGHT + 300)) |
        log 2024-03-06 job_stats
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/2024-03-05/top_jobs.csv")" \
        ",,,,,,,,,,,no samples of OST0000 between 2024-03-04T23:55:00Z and 2024-03-06T00:00:00Z,,,,,"
    prints_nothing tail -n +2 "$MNT/fs/fs/2024-03-06T00:00..2024-03-06T00:05/top_jobs.csv"
}

@test "a window without a sample has the interval around it, or the newest" {
    server oss1 71 OST0000 0 5 10
    START=$((NOON + 2)) server oss2 72 OST0001 0 5 10
    mount_site -c tokiofs.conf
    same "$(top 12:06 12:07 1,4)" "71,50 72,50"
    contains "$(top 12:06 12:07 12-)" "interval around it, from 2024-03-05T12:05:02Z to 2024-03-05T12:10:02Z"
    same "$(top 12:12 12:13 1,4)" "71,50 72,50"
    contains "$(top 12:12 12:13 12-)" "newest interval before it, from 2024-03-05T12:05:02Z to"
    absent "$MNT/fs/fs/2024-03-05T15:00..2024-03-05T15:01/top_jobs.csv"
}

@test "last-1m reads between samples" {
    START=$(($(date +%s) - 200)) server oss1 71 OST0000 -10 -5 0
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/last-1m/top_jobs.csv" 1,4)" 71,50
    contains "$(cat "$MNT/fs/fs/last-1m/top_jobs.csv")" "newest interval"
}
