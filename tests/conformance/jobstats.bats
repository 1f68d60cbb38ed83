#!/usr/bin/env bats
# job_stats in which a sample lacks an entry, or whose ids follow other patterns.

load ../helpers
load ../lustre
load ../services/prometheus

INPUTS=$SHARED/data/mismatches

setup() {
    need_shared
    cd "$BATS_TEST_TMPDIR" || return
}

# mount_log NAME [MEMBERS]
mount_log() {
    lustre_site "${2:-}"
    log 2024-03-05 job_stats.txt <"$INPUTS/job_stats-$1.txt"
    mount_site -c tokiofs.conf
}

# top FS FROM TO FIELDS
top() {
    rows "$MNT/fs/$1/2024-03-05T$2..2024-03-05T$3/top_jobs.csv" "$4"
}

# owner_of PATTERN ID: the job and user that the id is listed under.
owner_of() {
    lustre_site "\"lustre_jobid_name\": \"$1\""
    "$TOKIOFS" cat -c tokiofs.conf fs/tern/2024-03-05/top_jobs.csv |
        awk -F , -v id="$2" '$11 == id { print $1 "," $2 }'
}

@test "an entry that one sample lacks is counted once" {
    mount_log skipped
    same "$(top tern 12:00 12:15 1,4,12)" "501,12000, 502,3000,"
    same "$(top tern 12:10 12:15 1,4)" "501,7000 502,1000"
}

@test "ids are read by the site's pattern" {
    mount_log ids '"lustre_jobid_name": "S.%j.%e.%u.%H.E"'
    contains " $(top tern 12:00 12:05 1,2,11) " " 705,5000,S.705.dd.5000.c17.E "
    same "$(owner_of %j.%e.%u 704.python3.5000)" 704,5000
    same "$(owner_of %j.%p 703.4242)" 703,
    same "$(owner_of %e.%u 7.5000)" 7.5000,5000
}

@test "a scrape without a job, a plain scrape and an MDT's requests are read rightly" {
    prometheus_backfill "$INPUTS/exporters.om"
    prometheus_start
    echo "{\"timezone\": \"UTC\", \"prometheus_servers\":
        {\"gap\": \"$PROMETHEUS_URL\", \"two\": \"$PROMETHEUS_URL\", \"dom\": \"$PROMETHEUS_URL\"}}" >conf
    mount_site -c conf
    local gap two dom
    gap=$(top gap 12:00 12:06 1,4,12) two=$(top two 12:00 12:06 1,4,12) dom=$(top dom 12:00 12:06 1,3-5,7,8)
    prometheus_stop
    same "$gap $two $dom" "801,60000000, 802,60000000, 803,,,12,300,180"
}
