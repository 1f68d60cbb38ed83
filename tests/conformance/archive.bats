#!/usr/bin/env bats
# hpss/ and ssd/ against NERSC's samples.
# Odd serial numbers, bad lines and paths with blanks need made-up input, and are tested in mount/.

load ../helpers

RECORDS=$SHARED/data/records

setup_file() {
    need_shared
    cat >"$BATS_FILE_TMPDIR/site.conf" <<EOF
{
    "timezone": "America/Los_Angeles",
    "hpss_report_files": "$RECORDS/hpss/hpss_daily.txt",
    "hpss_hsi_files": "$RECORDS/hpss/hsilog.txt.gz",
    "hpss_ftp_files": "$RECORDS/hpss/hpssftplog.txt.gz",
    "isdct_files": "$RECORDS/isdct/*.json.gz"
}
EOF
    mount_site -c "$BATS_FILE_TMPDIR/site.conf"
}

compare() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/archive.py" "$@"
}

# mount_dump PATH
mount_dump() {
    echo "{\"timezone\": \"America/Los_Angeles\", \"isdct_files\": \"$1\"}" >"$BATS_TEST_TMPDIR/conf"
    mount_site -c "$BATS_TEST_TMPDIR/conf"
}

@test "undated files list the days that they hold" {
    wanted=$(echo 2018-08-09 2018-12-31 2019-02-04 2019-07-{12,29} 2019-08-{09..12})
    same "$(cd "$MNT/hpss" && echo 2*)" "$wanted"
    same "$(cd "$MNT/ssd" && echo 2*)" '2017-09-21 2017-09-22'
}

@test "the daily report, whole and as tables, with a named total" {
    compare report "$MNT/hpss/2018-08-09" "$RECORDS/expected/hpss"
    same "$(tail -n 1 "$MNT/hpss/2018-08-09/daily.csv")" 2018-08-09,,,,,,,,,,,,,,39541.2,156900.2,0,
}

@test "the HSI and HTAR log, with HTAR's rate in bytes" {
    compare hsi "$MNT/hpss/2019-08" "$RECORDS/expected/hpss"
}

@test "the FTP log, with each transfer's rate" {
    compare ftp "$MNT/hpss/2018..2019" "$RECORDS/expected/hpss"
}

@test "dumps as JSON, with numbers apart from their units" {
    compare devices "$MNT/ssd/2017-09-21" "$RECORDS/expected/isdct/sample_nersc_isdct-1-json.parsed.json.xz"
    compare devices "$MNT/ssd/2017-09-22" "$RECORDS/expected/isdct/sample_nersc_isdct-json.parsed.json.xz"
}

@test "dumps as tarballs and folders, dated by mtime and by stamp" {
    local name dump
    for name in sample_nersc_isdct{,_timestamped}; do
        mkdir "$BATS_TEST_TMPDIR/$name"
        tar -xf "$RECORDS/isdct/$name.tgz" -C "$BATS_TEST_TMPDIR/$name"
        for dump in "$RECORDS/isdct/$name.tgz" "$BATS_TEST_TMPDIR/$name"; do
            mount_dump "$dump"
            compare devices "$MNT/ssd/2017-08-25" "$RECORDS/expected/isdct/$name-tgz.parsed.json.xz" \
                "$RECORDS/isdct/$name.tgz"
        done
    done
}

@test "the diff with and without zeros, reduced, and its errors" {
    compare changes "$MNT/ssd/2017-09-22" "$RECORDS/expected/isdct"
}

@test "the summary names the same errors and devices" {
    same_bytes <(grep ^nid "$RECORDS/expected/isdct/diff-summary.txt") \
        <(sed -n 's/^  //p' "$MNT/ssd/2017-09-22/errors.txt")
    diff - <(sed -n '1p; /^Read/,$p' "$MNT/ssd/2017-09-22/errors.txt") <<EOF
SSDs from 2017-09-21T09:00:04-07:00 to 2017-09-22T09:00:01-07:00
Read: 24.4 GiB in 540,694 commands
Written: 406 GiB in 3,490,293 commands
Write amplification: 5.53
EOF
}

@test "nothing in the samples is skipped" {
    cat "$MNT"/{hpss,ssd}/2*/* >/dev/null
    run -1 grep -E 'expected|skipped' "$MNT/status/errors.log"
}
