#!/usr/bin/env bats
# The report and the pictures of every real Darshan log.

load ../helpers

check() {
    TOKIOFS=$TOKIOFS PYTHONPATH=$BATS_TEST_DIRNAME/../mount \
        /usr/bin/python3 -B "$BATS_TEST_DIRNAME/reports.py" "$@"
}

setup_file() {
    need_shared
    check site "$SHARED" "$BATS_FILE_TMPDIR/site"
    mount_site -c "$BATS_FILE_TMPDIR/site/tokiofs.conf"
}

@test "the report's tables equal the sums of darshan-parser's counters" {
    check layers "$SHARED" "$MNT"
}

@test "dxt.svg and heatmap.svg have the requests and bytes of darshan-dxt-parser" {
    check traces "$SHARED" "$MNT"
}

@test "every real log gives a diagnosis and a report that agree" {
    check diagnoses "$SHARED" "$MNT"
}
