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
    wanted=$(jq -ec '.logs[]' logs/*/perf.json | sort)
    same "$(jq -c '.logs[]' perf.json | sort)" "$wanted"
    same "$(sed -n 2p filesystems.csv | cut -d , -f 1)" scratch2
}

@test "24 processes that ran side by side count as their slowest" {
    mount_site --darshan "$SHARED/data/darshan/dlio_logs"
    jq -e '(.logs | length) == 24 and
        .modules.posix.agg_time_by_slowest == ([.logs[].modules.posix.agg_time_by_slowest] | max)
        ' "$MNT"/jobs/*/darshan/perf.json
}

# grid_of FOLDER ROWS COLUMNS: the POSIX grid of the one job there, with its heatmap.csv in $TABLE.
grid_of() {
    local logs=$SHARED/data/darshan/$1 job
    job=$("$TOKIOFS" ls --darshan "$logs" jobs | tr -d /)
    "$TOKIOFS" cat --darshan "$logs" "jobs/$job/darshan/heatmap.csv" >"$TABLE"
    "$TOOLS/darshan_grid" "$logs" "$job" POSIX "$2" "$3"
}

@test "the heatmap's grid has every byte, and one log's bins where there is room" {
    TABLE=$BATS_TEST_TMPDIR/heatmap.csv
    fine=$(grid_of e3sm_io_heatmaps_and_dxt 1000 1000 |
        awk '$3 || $4' | sort)
    same "$fine" "$(awk -F , '$2 == "POSIX" && ($6 || $7) { print $3, $4, $6, $7 }' "$TABLE" | sort)"

    coarse=$(grid_of dlio_logs 5 7 | awk '{ bytes += $3 + $4 } END { printf "%d %.0f", NR, bytes }')
    same "$coarse" "35 $(awk -F , '$2 == "POSIX" { n += $6 + $7 } END { printf "%.0f", n }' "$TABLE")"
}
