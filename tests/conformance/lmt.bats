#!/usr/bin/env bats
# NERSC's LMT databases against pytokio's answers, as SQLite and from a real MariaDB.

load ../helpers
load ../services/mariadb
load ../services/lmt

setup_file() {
    need_shared
    export SAMPLES=$SHARED/data/timeseries
    mariadb_start
    lmt_load "$SAMPLES/snx11025_2018-01-28.sqlite3" snx11025
    lmt_load "$SAMPLES/lmtdb-reset.sqlite3" snx11168
    cat >"$BATS_FILE_TMPDIR/conf" <<END
{ "timezone": "America/Los_Angeles",
  "lmt_databases": { "plain": {"sqlite": "$SAMPLES/snx11025_2018-01-28.sqlite3"},
                     "reset": {"sqlite": "$SAMPLES/lmtdb-reset.sqlite3"},
                     "plain-live": $(mariadb_config snx11025),
                     "reset-live": $(mariadb_config snx11168) } }
END
    mount_site -c "$BATS_FILE_TMPDIR/conf"
}

teardown_file() {
    mariadb_stop
    unmount_all
}

# The references name an MDT for its host.
compare() {
    "$BATS_TEST_DIRNAME/series_compare.py" --by-position 'mdtargets.*' "$@"
}

@test "five minutes of scratch1 give every dataset exactly, and pytokio's sums" {
    run -0 compare --sums "$SAMPLES/expected/snx11025_2018-01-28.sqlite3" \
        "$MNT/fs/plain/2018-01-28T00:00..2018-01-28T00:05"
    same "$output" '36 compared, 0 differ'
    same "$(head -1 "$MNT/fs/plain/2018-01-28/series/mdtargets/opens.csv")" \
        timestamp,snx11025-MDT0000
}

@test "after a gap and a reset, a counter of zero is a value" {
    compare "$SAMPLES/expected/lmtdb-reset.sqlite3" \
        "$MNT/fs/reset/2018-04-18T07:35:15..2018-04-18T07:40:35"
}

@test "MariaDB gives the same bytes as SQLite" {
    local fs
    for fs in plain reset; do
        cd "$MNT/fs/$fs/latest"
        cat ./{io,metadata,targets}.csv series/*/*.csv >"$BATS_TEST_TMPDIR/all"
        cd "$MNT/fs/$fs-live/latest"
        cat ./{io,metadata,targets}.csv series/*/*.csv | same_bytes - "$BATS_TEST_TMPDIR/all"
    done
}

@test "a copy from MariaDB has the tables, columns and rows of pytokio's own cache" {
    cd "$BATS_TEST_TMPDIR"
    "$TOOLS/lmt_snapshot" "$BATS_FILE_TMPDIR/conf" plain-live 2018-01-28 copy.sqlite3
    local theirs=$SAMPLES/snx11025_2018-01-28.sqlite3 table
    same_bytes <(sqlite3 -readonly "$theirs" .schema | tr -d ' ' | sort) \
        <(sqlite3 copy.sqlite3 .schema | tr -d ' ' | sort)
    tables=$(lmt_schema | awk '/^CREATE TABLE/ { print $3 }' | grep .)
    for table in $tables; do
        same_bytes <(sqlite3 -readonly "$theirs" "SELECT * FROM $table" | sort) \
            <(sqlite3 copy.sqlite3 "SELECT * FROM $table" | sort)
    done
}
