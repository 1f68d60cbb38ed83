#!/usr/bin/env bats
# Lustre's texts in the forms of other sites, against the answers that are stated for them.

load ../helpers
load ../lustre

setup() {
    need_shared
    cd "$BATS_TEST_TMPDIR" || return
}

# site FILE [KEY [TEMPLATE]]: mounts a site whose only log is a copy of FILE.
site() {
    cd "$(mktemp -d "$BATS_TEST_TMPDIR/site.XXX")" || return
    cp "$SHARED/data/$1.txt" 2024-03-05.txt
    local dated='"%Y-%m-%d.txt"'
    echo "{\"timezone\": \"UTC\", \"${2:-lustre_jobstats_files}\": ${3:-$dated}}" >site.conf
    mount_site -c site.conf
}

top_jobs() {
    rows "$MNT/fs/${1:-heron/2024-03-05}/top_jobs.csv" 1,3,4
}

@test "a bare capture counts for the day in its name" {
    site field2/jobstats-bare
    same "$(top_jobs)" 6201,0,12582912
    absent "$MNT/fs/heron/2024-03-04/top_jobs.csv"
}

@test "unnamed targets in changing order are refused" {
    site field2/jobstats-unnamed lustre_jobstats_files '{"heron": "%Y-%m-%d.txt"}'
    fails_with "Input/output error" cat "$MNT/fs/heron/2024-03-05/top_jobs.csv"
    contains "$(cat "$MNT/status/errors.log")" "without -n"
}

@test "hosts' prefixes, get_param -H and the old names are read" {
    site field2/jobstats-host-prefix
    same "$(top_jobs)" "6203,0,8388608 6213,4194304,0"
    site field2/jobstats-header-option
    same "$(top_jobs)" 6204,1048576,8388608
    site field2/jobstats-old-names
    same "$(top_jobs)" 6205,3145728,8388608
}

@test "the output of date gives each sample of lfs df its time" {
    site field2/lfsdf-date-lines lfsstatus_fullness_files
    same "$(rows "$MNT/fs/heron/2024-03-05/ost_fullness.csv" 1,4)" \
        "2024-03-05T12:00:00Z,2048000000000 2024-03-05T12:15:00Z,2150400000000"
}

@test "Lustre 2.17's heading in mid-list does not end the target" {
    site mismatches/job_stats-2.17
    same "$(top_jobs tern/2024-03-05T12:00..2024-03-05T12:30)" "601,0,9000 602,0,2000"
}

@test "a job before a command and a uid is found without a key" {
    site mismatches/job_stats-ids
    contains "$(rows "$MNT/fs/tern/2024-03-05/top_jobs.csv" 1,11)" 704,704.python3.5000
}
