#!/usr/bin/env bats
# Every published Darshan log, against what darshan-parser and darshan-dxt-parser print for it.

load ../helpers

setup_file() {
    need_shared
    /usr/bin/python3 "$BATS_TEST_DIRNAME/darshan.py" site "$SHARED" "$BATS_FILE_TMPDIR/site"
    mount_site -c "$BATS_FILE_TMPDIR/site/tokiofs.conf"
}

compare() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/darshan.py" "$1" "$SHARED" "$MNT"
}

@test "header.json and mounts.csv equal the parser's header" {
    compare header
}

@test "perf.json equals --perf and perf.tsv" {
    compare perf
}

@test "totals.json equals --total and --file" {
    compare totals
}

@test "counters.csv equals --base, row for row" {
    compare counters
}

@test "each module's own table says what counters.csv says" {
    compare tables
}

@test "files.csv and filesystems.csv account for every byte once" {
    compare files
}

@test "dxt.csv equals darshan-dxt-parser, segment for segment" {
    compare dxt
}

@test "every field of every version is read from its offset, in both byte orders" {
    compare layouts
}

@test "job 4478544 shows both its logs, whose bytes and times add up" {
    mount_site -c "$SHARED/site/tokiofs.conf"
    cd "$MNT/jobs/4478544/darshan"
    same "$(echo logs/*)" "logs/glock_dbscan_read_id4478544_3-20-7800-15217972833987807816_1.darshan \
logs/glock_vpicio_uni_id4478544_3-20-7667-18385393005962577517_1.darshan"
    jq -e '(.logs | length) == 2 and .jobid == "4478544" and
        .modules.posix.total_bytes == ([.logs[].modules.posix.total_bytes] | add) and
        .modules.posix.agg_time_by_slowest == ([.logs[].modules.posix.agg_time_by_slowest] | add)
        ' perf.json
    same "$(jq -c '.logs[]' perf.json | sort)" "$(jq -c '.logs[]' logs/*/perf.json | sort)"
    same "$(sed -n 2p filesystems.csv | cut -d , -f 1)" scratch2
}

@test "24 processes that ran side by side count as their slowest" {
    mount_site --darshan "$SHARED/data/darshan/dlio_logs"
    jq -e '(.logs | length) == 24 and
        .modules.posix.agg_time_by_slowest == ([.logs[].modules.posix.agg_time_by_slowest] | max)
        ' "$MNT"/jobs/*/darshan/perf.json
}
