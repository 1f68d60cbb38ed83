#!/usr/bin/env bats
# collectd's samples, from saved pages of hits.

load ../helpers
load ../web_samples

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    sample_collectd >documents
    echo "[$(head -n 6 documents | as_hits), $(tail -n +7 documents | as_hits)]" |
        gzip >2024-03-05.json
    {
        head -n 2 documents
        collectd_document 12:00:12.000 BB-2 disk nvme0n1 disk_octets '"read":"n/a","write":7'
    } | sed s/03-05/03-10/ | as_hits >2024-03-10.json
    as_hits <documents | head -c -20 >2024-03-11.json
    echo '{"timezone": "UTC", "collectd_files": {"flash": "%Y-%m-%d.json"}}' >site.conf
    mount_site -c site.conf
    export SERIES=$MNT/fs/flash/2024-03-05/series
}

@test "disks are columns in natural order, and a half-empty document is missing" {
    diff - "$SERIES/datatargets/readrates.csv" <<EOF
timestamp,BB-2:nvme0n1,BB-10:nvme0n1
2024-03-05T12:00:00Z,100,0.30000000000000004
2024-03-05T12:00:10Z,,
2024-03-05T12:00:20Z,300,
EOF
    same "$(tail -n +2 "$SERIES/datatargets/writebytes.epoch.csv" | cut -d, -f2 | paste -sd,)" 0,,90
    same "$(tail -n 1 "$SERIES/datatargets/writeoprates.csv")" 2024-03-05T12:00:00Z,2.5
}

@test "a CPU cell is the mean of its cores, over however many pages" {
    same "$(tail -n +2 "$SERIES/dataservers/cpuload.csv")" 2024-03-05T12:00:00Z,30
    same "$(tail -n +2 "$SERIES/dataservers/cpuuser.csv")" 2024-03-05T12:00:00Z,8
    same "$(tail -n +2 "$SERIES/dataservers/memused.csv")" 2024-03-05T12:00:00Z,4096
}

@test "only what a file holds is listed" {
    same "$(cd "$SERIES/dataservers" && echo *)" 'cpuload.csv cpuuser.csv memused.csv'
    absent "$MNT/fs/flash/2024-03-10/series/dataservers"
}

@test "a bad document is counted, and a cut file fails only its own day" {
    same "$(wc -l <"$MNT/fs/flash/2024-03-10/series/datatargets/readrates.csv")" 2
    grep -q '2024-03-10.json: skipped 1 of 3 documents' "$MNT/status/errors.log"
    fails_with 'Input/output error' cat "$MNT/fs/flash/2024-03-11/io.csv"
    grep -q '2024-03-11.json.*cut short' "$MNT/status/errors.log"
}

@test "a template needs the name of its file system" {
    cd "$BATS_TEST_TMPDIR"
    echo '{"collectd_files": "collectd.json"}' >site.conf
    fails_with 'expected templates by name' "$TOKIOFS" ls -c site.conf
}
