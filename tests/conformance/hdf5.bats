#!/usr/bin/env bats
# TOKIO Time Series and H5LMT files against pytokio's answers for them.

load ../helpers

setup_file() {
    need_shared
    local samples=$SHARED/data/timeseries
    cat >"$BATS_FILE_TMPDIR/conf" <<EOF
{ "timezone": "America/Los_Angeles",
  "hdf5_files": { "tts": "$samples/snx11025_2018-01-28.hdf5",
                  "h5lmt": "$samples/snx11025_2018-01-28.h5lmt",
                  "rates": "$samples/sample_tokiots.hdf5",
                  "versions": "$samples/versions_test.hdf5" } }
EOF
    mount_site -c "$BATS_FILE_TMPDIR/conf"
    export EXPECTED=$samples/expected
    export TTS=$EXPECTED/snx11025_2018-01-28.hdf5
}

compare() {
    "$BATS_TEST_DIRNAME/series_compare.py" "$@"
}

# agrees REFERENCE FILE: each number of the one JSON object is in the other, to 1e-12.
agrees() {
    same "$(jq -c --slurpfile got "$2" '
        [to_entries[] | . as {$key, $value}
         | select($got[0][$key] == null or ($got[0][$key] - $value | fabs) > 1e-12 * ($value | fabs))
         | {$key, $value, got: $got[0][$key]}]' "$1")" '[]'
}

# bins_agree SAMPLE WINDOW STEP: summarize_h5lmt's sums for each bin are the rows of series-STEP.
bins_agree() {
    local way
    for way in read write; do
        awk -F, 'NR > 1 { s = 0; for (i = 2; i <= NF; i++) s += $i; printf "\"%s\": %.17g\n", $1, s }' \
            "$2/series-$3/datatargets/${way}bytes.epoch.csv" | paste -sd, | sed 's/.*/{&}/' \
            >"$BATS_TEST_TMPDIR/got"
        jq ".bins | map_values(.sum_ost_$way)" "$1/summarize_h5lmt.json" >"$BATS_TEST_TMPDIR/bins"
        agrees "$BATS_TEST_TMPDIR/bins" "$BATS_TEST_TMPDIR/got"
    done
}

@test "a file of counts gives every dataset exactly, and pytokio's sums" {
    run -0 compare --sums "$TTS" "$MNT/fs/tts/2018-01-28"
    same "$output" "36 compared, 0 differ"
}

@test "a file of rates with gaps gives every dataset exactly, and pytokio's sums" {
    compare --sums "$EXPECTED/sample_tokiots.hdf5" "$MNT/fs/rates/2017-12-13"
    jq '{frac_missing_read: (.total.missing_pct / 100)}' \
        "$EXPECTED/sample_tokiots.hdf5/summarize_tts.json" >"$BATS_TEST_TMPDIR/missing"
    agrees "$BATS_TEST_TMPDIR/missing" "$MNT/fs/rates/2017-12-13/summary.json"
}

@test "H5LMT, moved back one step, equals the archive of the same data" {
    compare --sums --tolerance 1e-12 --by-position 'md*' --skip 'fullness.*' --skip '*.memused' \
        "$TTS" "$MNT/fs/h5lmt/2018-01-28"
}

@test "H5LMT's CPU loads need no shift, and equal pytokio's but for its extra row" {
    local dataset
    for dataset in dataservers/cpuload mdservers/cpuload; do
        same_bytes <(xzcat "$EXPECTED/snx11025_2018-01-28.h5lmt/${dataset/\//.}.csv.xz" |
            sed '1d; $d; s/\r//; s/\.0\(,\|$\)/\1/g') \
            <(sed 1d "$MNT/fs/h5lmt/2018-01-28/series/$dataset.epoch.csv")
    done
}

@test "summary.json has the 71 keys of summarize_job, from either format" {
    same "$(jq length "$TTS/summarize_job_fs.json")" 71
    agrees "$TTS/summarize_job_fs.json" "$MNT/fs/tts/2018-01-28T00:01..2018-01-28T00:04/summary.json"
    agrees "$TTS/summarize_job_fs.json" "$MNT/fs/h5lmt/2018-01-28T00:01..2018-01-28T00:04/summary.json"
}

@test "longer steps give summarize_h5lmt's bins" {
    bins_agree "$TTS" "$MNT/fs/tts/2018-01-28" 1m
    bins_agree "$TTS" "$MNT/fs/h5lmt/2018-01-28" 1m
    bins_agree "$EXPECTED/sample_tokiots.hdf5" "$MNT/fs/rates/2017-12-13" 10m
}

@test "summary.json gives summarize_h5lmt's summary" {
    jq '.summary | { fs_tot_bytes_read: .sum_bytes_read, fs_tot_gibs_written: .sum_gibs_write,
                     fs_ave_oss_cpu: .oss_ave, fs_max_oss_cpu: .oss_max,
                     fs_ave_mds_cpu: .mds_ave, fs_max_mds_cpu: .mds_max }' \
        "$TTS/summarize_h5lmt.json" >"$BATS_TEST_TMPDIR/summary"
    agrees "$BATS_TEST_TMPDIR/summary" "$MNT/fs/tts/2018-01-28/summary.json"
    agrees "$BATS_TEST_TMPDIR/summary" "$MNT/fs/h5lmt/2018-01-28/summary.json"
}

@test "timeseries.hdf5 holds the same bits, names and times as pytokio's own archive" {
    /usr/bin/python3 - "$SHARED/data/timeseries/snx11025_2018-01-28.hdf5" \
        "$MNT/fs/tts/2018-01-28/series/timeseries.hdf5" <<'EOF'
import sys, h5py
theirs, ours = (h5py.File(path) for path in sys.argv[1:])
assert dict(theirs.attrs) == dict(ours.attrs)
assert list(theirs) == list(ours)
for name, group in theirs.items():
    assert list(group) == list(ours[name]) and dict(group.attrs) == dict(ours[name].attrs), name
    for dataset in group.values():
        mine = ours[dataset.name]
        assert dataset[:].tobytes() == mine[:].tobytes(), dataset.name
        assert list(dataset.attrs.get("columns", [])) == list(mine.attrs.get("columns", []))
EOF
}

@test "a file of an unknown version is refused by name" {
    fails_with "version 'global'" \
        "$TOKIOFS" cat -c "$BATS_FILE_TMPDIR/conf" fs/versions/2018-01-28/io.csv
}

@test "the sample site's three formats agree on the datasets they share" {
    local window=2018-01-28T00:00..2018-01-28T00:05
    mount_site -c "$SHARED/site/tokiofs.conf"
    compare "$TTS" "$MNT/fs/scratch1/$window"
    compare --tolerance 1e-12 --by-position 'md*' "$TTS" "$MNT/fs/scratch1-lmt/$window"
    compare --tolerance 1e-12 --by-position 'md*' --skip 'fullness.*' --skip '*.memused' \
        "$TTS" "$MNT/fs/scratch1-h5lmt/$window"
}
