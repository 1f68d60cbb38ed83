#!/usr/bin/env bats
# How often the archives of time series are read for a file, by the count of bytes.

load ../helpers
load ../cost

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir series
    /usr/bin/python3 "$BATS_TEST_DIRNAME/series_cost.py" site | "$TOOLS/write_logs" logs >/dev/null
    touch -d '1 hour ago' series/* series sacct.txt
    echo '{"timezone": "UTC", "darshan_log_dirs": "logs", "sacct_files": "sacct.txt",
        "mount_to_fsname": {"^/scratch$": "scratch"}, "live_ttl": "1h",
        "hdf5_files": {"scratch": "series/%Y-%m-%d.hdf5"}}' >site.conf
    mount_site -c site.conf
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    ARCHIVE=$PWD/series/2024-03-05.hdf5
    SIZE=$(stat -c %s "$ARCHIVE")
}

@test "a day's summaries.csv reads its series once" {
    measure "$ARCHIVE" cp "$MNT/days/2024-03-05/summaries.csv" .
    same "$(wc -l <summaries.csv)" 41
    at_most "$BYTES" $((SIZE * 5 / 4))
    at_most $((SIZE / 2)) "$BYTES"
}

@test "each row of summaries.csv has the digits of its summary.json, also where the series changes" {
    for day in 2024-03-05 2024-03-06 2024-03-07; do
        /usr/bin/python3 "$BATS_TEST_DIRNAME/series_cost.py" compare "$MNT" "$day"
    done
}

@test "a day's events read its series at most three times, and are then kept for any window" {
    measure "$ARCHIVE" cp "$MNT/fs/scratch/2024-03-05/events.csv" .
    at_most "$BYTES" $((SIZE * 3))
    measure "$ARCHIVE" cp "$MNT/fs/scratch/2024-03-05T01:00..2024-03-05T02:00/events.csv" .
    at_most "$BYTES" 0
}

@test "a file system's report.html reads its series once, and their fullness twice" {
    cp "$MNT/fs/scratch/2024-03-05/events.csv" .
    measure "$ARCHIVE" cp "$MNT/fs/scratch/2024-03-05T00:00..2024-03-05T02:00/report.html" .
    contains "$(<report.html)" 'The busiest (8 of 64)'
    at_most "$BYTES" $((SIZE * 7 / 4))
}

@test "one OST's io.csv reads only the chunks of its column" {
    measure "$ARCHIVE" cp "$MNT/fs/scratch/2024-03-05/targets/OST000e/io.csv" .
    at_most "$BYTES" $((SIZE / 3))
    expected=$(tail -n +2 "$MNT/fs/scratch/2024-03-05/series/datatargets/writerates.csv" |
        cut -d , -f 1,16)
    same "$(wc -l <io.csv)" 1441
    same "$(tail -n +2 io.csv | cut -d , -f 1,3)" "$expected"
}

@test "an OST that one day's archive lacks has empty rows on that day" {
    local window=$MNT/fs/scratch/2024-03-06..2024-03-07
    expected=$(tail -n +2 "$window/series/datatargets/readrates.csv" | cut -d , -f 1,6)
    same "$(wc -l <<<"$expected")" 240
    same "$(tail -n +2 "$window/targets/OST0004/io.csv" | cut -d , -f 1,2)" "$expected"
}
