#!/usr/bin/env bats
# globus/ against NERSC's samples and the field files. The reference query is put to a real server
# in services/opensearch.bats.

load ../helpers

setup_file() {
    need_shared
    cat >"$BATS_FILE_TMPDIR/site.conf" <<EOF
{
    "timezone": "America/Los_Angeles",
    "globus_log_files": ["$SHARED/data/records/globus/*.txt.gz", "$SHARED/data/field/gridftp-*.txt"],
    "globus_elasticsearch_files": "$SHARED/data/records/globus/globuslogs.json.gz"
}
EOF
    mount_site -c "$BATS_FILE_TMPDIR/site.conf"
}

compare() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/globus.py" "$MNT/globus/$1/transfers.epoch.csv" \
        "$SHARED/data/records/expected/globus/$2"
}

# cells WINDOW COLUMNS
cells() {
    tail -n +2 "$MNT/globus/$1/transfers.epoch.csv" | cut -d, -f "$2"
}

@test "the text log matches the reference, with times in UTC and whole keys and paths" {
    compare 2019-07-31 text.corrected.json
}

@test "the saved hits match their table, and are filtered like the server's" {
    compare 2019-01-29 es.csv
    same "$(cut -d, -f 4,13 "$MNT/globus/2019-01-29T00:00..2019-01-29T00:10/users/fusera/transfers-RETR.csv")" \
        $'type,user\nRETR,fusera'
    same "$(cells 2019-01-29T00:04:50..2019-01-29T00:04:52 7)" 3610670
}

@test "gridftp-odd-paths.txt" {
    diff - <(cells 2024-03-05T12:00Z..2024-03-05T12:30Z 1,3,5,7,16,20) <<EOF
1709640000.250000,10.5,out,5368709120,globus-gridftp-server,/data/run 7/final map.h5
1709640060.000000,2,in,4096,globus-gridftp-server,/data/case T=300 P=1.dat
EOF
}

@test "gridftp-newer-fields.txt" {
    local window=2024-03-05T13:00Z..2024-03-05T14:00Z
    same "$(cells $window 8 | head -n 2 | paste -sd ,)" 100000000,
    [[ $(cells $window 15 | head -n 1) == *d985 ]]
    same "$(jq -c '[.records, .transfers, .total_bytes]' "$MNT/globus/$window/summary.json")" \
        '[3,2,400000000]'
}
