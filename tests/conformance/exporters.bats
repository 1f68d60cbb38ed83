#!/usr/bin/env bats
# The reference scrapes of a counter that appears, and of a target with no available space.

load ../helpers
load ../services/prometheus

WHEN=2024-03-05T12:00..2024-03-05T12:06

setup_file() {
    need_shared
    cd "$BATS_FILE_TMPDIR" || return
    prometheus_backfill "$SHARED/data/mismatches/exporters.om"
    prometheus_start
    jq -n '{timezone: "UTC", prometheus_servers: {zero: env.PROMETHEUS_URL, full: env.PROMETHEUS_URL}}' >conf
    mount_site -c conf
}

teardown_file() {
    prometheus_stop
    unmount_all
}

@test "a counter that appears was zero before" {
    same "$(cut -d, -f2 "$MNT/fs/zero/$WHEN/series/datatargets/writebytes.csv" | xargs)" \
        'zero-OST0000 0 0 40000000 10000000 10000000 10000000'
}

@test "reserved blocks are not space that is left" {
    same "$(jq .ost_avail_bytes "$MNT/fs/full/$WHEN/fullness.json")" 0
    same "$(jq -r '.findings[0].code' "$MNT/fs/full/$WHEN/health.json")" target_no_space
    contains "$(<"$MNT/fs/full/$WHEN/health.txt")" '0 B left'
}
