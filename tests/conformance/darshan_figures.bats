#!/usr/bin/env bats
# Logs from the field with negative bytes, without an end, and from a build before a release.

load ../helpers

setup_file() {
    need_shared
    cd "$BATS_FILE_TMPDIR" || return
    mkdir logs
    cp "$SHARED"/data/field2/darshan-{negative-bytes,end-zero,pre1}/* logs
    mount_site --darshan logs
}

setup() {
    cd "$MNT/jobs" || return
}

@test "MPI-IO's negative bytes are unknown, and POSIX keeps its own" {
    same "$(jq -c '.modules | [.mpiio.write_bytes, .mpiio.caveats, .posix.write_bytes]' \
        7101/darshan/perf.json)" '[null,["impossible_counts"],67108864]'
    same "$(jq .darshan_biggest_write_api_bytes 7101/summary.json)" 67108864
    same "$(jq .write_bytes 7101/diagnosis.json)" 67108864
}

@test "a log with an end of 0 ran until its last I/O" {
    same "$(jq '._datetime_end - ._datetime_start' 7102/summary.json)" 6
    same "$(jq -c '[.write_bytes, [.caveats[].code]]' 7102/diagnosis.json)" '[67108864,["no_end"]]'
}

@test "3.2.0-pre1 in format 3.10 has sound access counters" {
    same "$(grep POSIX_ACCESS1_ACCESS 7103/darshan/counters.csv | cut -d , -f 5,10)" 16777216,
}
