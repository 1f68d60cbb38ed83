#!/usr/bin/env bats
# LMT from a real MariaDB and from SQLite. `file` and `live` hold the same rows.

load ../helpers
load mariadb
load lmt

# Six samples with every kind of fault on 1 March, and then the hours around both clock changes
# in Los Angeles, in which each OST's counter grows by the number of the sample.
write_rows() {
    cat <<'END'
INSERT INTO FILESYSTEM_INFO VALUES (1, 'fs', '', 1.1);
INSERT INTO OST_INFO VALUES (3, 1, 'fs-OST0000', 'oss1', 0, ''), (9, 1, 'fs-OST0001', 'oss1', 0, ''),
    (12, 1, 'fs-OST0002', 'oss1', 0, '');
INSERT INTO OSS_INFO VALUES (1, 1, 'oss1', NULL);
INSERT INTO MDS_INFO VALUES (1, 1, 'fs-MDT0000', 'mds1', ''), (2, 1, 'fs-MDT0001', 'mds1', '');
INSERT INTO OPERATION_INFO VALUES (1, 'open', 'reqs'), (7, 'ping', 'reqs'), (8, 'close', 'reqs');
INSERT INTO TIMESTAMP_INFO VALUES (1, '2023-03-01 00:59:45'), (2, '2023-03-01 00:59:50'),
    (3, '2023-03-01 00:59:55'), (5, '2023-03-01 01:00:00'), (6, '2023-03-01 01:00:10'),
    (7, '2023-03-01 01:00:15');
INSERT INTO OST_DATA VALUES
    (3, 1, 9007199254740993, 0, NULL, 90, 10, 7, 3), (3, 2, 9007199254740994, 0, NULL, 89, 11, 7, 3),
    (3, 3, 9007199254740997, 8, NULL, NULL, 12, 7, 3), (3, 5, 9007199254741002, 2, NULL, 87, 13, 7, 3),
    (3, 6, 9007199254749000, 4, NULL, 86, 14, 7, 3), (3, 7, 9007199254749007, 5, NULL, 85, 15, 7, 3),
    (9, 1, 10, 1, NULL, 1, 0, 1, 1), (9, 2, 20, NULL, NULL, 1, 0, 1, 1), (9, 5, 50, 3, NULL, 1, 0, 1, 1),
    (77, 1, 1, 1, NULL, 1, 1, 1, 1);
INSERT INTO OSS_DATA VALUES (1, 1, 0.612653, 98.1213), (1, 2, 0, NULL);
INSERT INTO MDS_DATA VALUES (1, 1, 5.5, 3, 1, 30, 10), (2, 1, 5.5, 6, 2, 60, 20);
INSERT INTO MDS_OPS_DATA VALUES (1, 1, 1, 100, 0, 0), (1, 2, 1, 130, 0, 0), (1, 2, 1, 120, 0, 0),
    (2, 1, 1, 0, 0, 0), (2, 2, 1, 4, 0, 0), (1, 1, 7, 0, 0, 0), (1, 2, 7, 999, 0, 0);

CREATE TEMP TABLE n AS SELECT value AS i FROM generate_series(0, 2880);
INSERT INTO TIMESTAMP_INFO SELECT 10000 + i, datetime(1678608000 + 5 * i, 'unixepoch', 'localtime') FROM n;
INSERT INTO TIMESTAMP_INFO SELECT 20000 + i, datetime(1699167600 + 5 * i, 'unixepoch', 'localtime') FROM n;
INSERT INTO OST_DATA SELECT OST_ID, base + i, i * (i - 1) / 2, i, NULL, 1, 1, 1, 1
    FROM OST_INFO, n, (SELECT 10000 AS base UNION SELECT 20000);
END
}

# site [KEY: VALUE,...] <DATABASES: writes tokiofs.conf here.
site() {
    echo "{\"timezone\": \"America/Los_Angeles\", ${1:-} \"lmt_databases\": {$(cat)}}" >tokiofs.conf
}

# live_with FILTER: a site whose one database is the live one, as changed by jq.
live_with() {
    site "${2:-}" <<<"\"live\": $(mariadb_config filesystem_fs | jq "$1")"
}

show() {
    "$TOKIOFS" cat -c tokiofs.conf "$@"
}

setup_file() {
    need_program sqlite3 openssl
    cd "$BATS_FILE_TMPDIR" || return
    export DB=$PWD/lmt.sqlite3
    { lmt_schema && write_rows; } | TZ=America/Los_Angeles sqlite3 -bail "$DB"
    touch -d '1 hour ago' "$DB"
    mariadb_start
    lmt_load "$DB" filesystem_fs
    site <<<"\"file\": {\"sqlite\": \"$DB\"}, \"live\": $(mariadb_config filesystem_fs)"
    mount_site -c tokiofs.conf
    export FS=$MNT/fs READS=2023-11-05/series/datatargets/readbytes.epoch.csv
    /usr/bin/python3 "$ROOT/tests/services/relay.py" . "$MARIADB_PORT" &>relay.log 3>&- &
    export RELAY=$!
    eventually test -s port
}

teardown_file() {
    [[ -z ${RELAY:-} ]] || kill "$RELAY"
    mariadb_stop
    unmount_all
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# both PATH: what the file holds, which must be the same from either form.
both() {
    cmp "$FS/file/$1" "$FS/live/$1" >&2 && cat "$FS/live/$1"
}

@test "counters are subtracted in 64 bits; gaps, resets and NULLs are missing" {
    same "$(both 2023-03-01/series/datatargets/readbytes.local.csv)" "\
timestamp,fs-OST0000,fs-OST0001,fs-OST0002
2023-03-01 00:59:45,1,10,
2023-03-01 00:59:50,3,,
2023-03-01 00:59:55,5,,
2023-03-01 01:00:00,,,
2023-03-01 01:00:05,,,
2023-03-01 01:00:10,7,,"
    same "$(both 2023-03-01/series/datatargets/writebytes.csv | cut -d, -f2,3 | xargs)" \
        'fs-OST0000,fs-OST0001 0, 8, , , , 1,'
}

@test "levels are in bytes, and a total needs both its parts" {
    local series=2023-03-01/series
    same "$(both $series/fullness/bytes.csv | cut -d, -f2,3 | xargs)" \
        'fs-OST0000,fs-OST0001 10240,0 11264,0 12288, 13312,0 , 14336, 15360,'
    same "$(both $series/fullness/bytestotal.csv | cut -d, -f2 | head -5 | paste -sd,)" \
        'fs-OST0000,102400,102400,,102400'
    same "$(both $series/dataservers/cpuload.csv | cut -d, -f2 | xargs)" 'oss1 0.612653 0'
}

@test "two MDTs on one host have a column each, and a repeated row counts once" {
    same "$(both 2023-03-01/series/mdtargets/opens.csv | cut -d, -f2- | xargs)" \
        'fs-MDT0000,fs-MDT0001 30,4'
    same "$(both 2023-03-01/series/mdservers/cpuload.csv | cut -d, -f2- | xargs)" 'mds1 5.5'
}

# growing FROM_S FIRST LAST: the rows that write_rows gives around a clock change.
growing() {
    seq "$2" "$3" | awk -v from="$1" '{ printf "%d,%d,%d,%d\n", from + 5 * $1, $1, $1, $1 }'
}

@test "no row is lost or repeated when the clocks change" {
    same_bytes <(growing 1699167600 0 2879) <(both "$READS" | tail -n +2)
    same_bytes <(growing 1678608000 0 2879) <(both "2023-03-12/${READS#*/}" | tail -n +2)
    same_bytes <(growing 1699167600 1800 1811) \
        <(both "2023-11-05T09:30Z..2023-11-05T09:31Z/${READS#*/}" | tail -n +2)
}

@test "a database may keep another zone's time than the site" {
    live_with '.timezone = "Asia/Tokyo"'
    same "$(show fs/live/2023-02-28/series/datatargets/readbytes.csv | sed -n 2p)" \
        '2023-02-28T07:59:45-08:00,1,10,'
}

@test "only days with samples are listed" {
    local fs
    for fs in file live; do
        same "$(cd "$FS/$fs" && echo 2*)" '2023-03-01 2023-03-12 2023-11-05'
        absent "$FS/$fs/2023-03-02/io.csv"
    done
}

@test "one query of a table serves all its datasets" {
    live_with .
    mariadb_sql -e "SET GLOBAL log_output = 'TABLE', general_log = 1"
    show fs/live/2023-03-01T00:00..2023-03-01T01:00/{io,series/fullness/{bytes,inodestotal}}.csv
    same "$(mariadb_sql -e "SET GLOBAL general_log = 0; SELECT COUNT(*) FROM mysql.general_log
        WHERE argument LIKE '% FROM OST_DATA %'")" 1
}

@test "the 72 hourly pieces of three days share a connection" {
    local count='SELECT VARIABLE_VALUE FROM information_schema.GLOBAL_STATUS
        WHERE VARIABLE_NAME = "CONNECTIONS"' before
    live_with .
    before=$(mariadb_sql -e "$count")
    show fs/live/2023-03-01..2023-03-03/io.csv >io.csv
    after=$(mariadb_sql -e "$count")
    ((after - before < 6)) # looking the path up, and this count, take some
}

@test "the demo site's day gives the same bytes from both, and the traffic of its HDF5 form" {
    demo_site --end 2024-03-06 --days 1 --osts 8 --only hdf5,lmt
    lmt_load "$SITE/db/lfs01.sqlite3" demo
    site "\"lmt_timestep\": 60, \"hdf5_files\": {\"hdf5\": \"$SITE/daily/%Y-%m-%d/lfs01.hdf5\"}," \
        <<<"\"file\": {\"sqlite\": \"$SITE/db/lfs01.sqlite3\"}, \"live\": $(mariadb_config demo)"
    mount_site -c tokiofs.conf
    cd "$MNT/fs/file/2024-03-05"
    same_bytes <(cat {io,metadata}.csv series/*/*.csv) \
        <(cd ../../live/2024-03-05 && cat {io,metadata}.csv series/*/*.csv)
    cmp io.csv ../../hdf5/2024-03-05/io.csv
    same "$(wc -l <io.csv)" 1441
}

@test "a copied window reads as the original does, in the second autumn hour too" {
    local when=2023-11-05T09:30Z..2023-11-05T09:31Z file
    live_with .
    "$TOOLS/lmt_snapshot" tokiofs.conf live "$when" autumn.sqlite3
    "$TOOLS/lmt_snapshot" tokiofs.conf live 2023-03-01 march.sqlite3
    fails_with 'no samples' "$TOOLS/lmt_snapshot" tokiofs.conf live 2023-03-02 none.sqlite3
    same "$(echo ./*.sqlite3*)" './autumn.sqlite3 ./march.sqlite3'
    same "$(sqlite3 autumn.sqlite3 'SELECT COUNT(*) FROM OST_DATA' .tables | wc -w)" 13
    same "$(sqlite3 autumn.sqlite3 'SELECT COUNT(*) FROM OST_DATA')" 39

    site <<<'"autumn": {"sqlite": "autumn.sqlite3"}, "march": {"sqlite": "march.sqlite3"}'
    show "fs/autumn/$when/io.csv" | same_bytes - "$FS/live/$when/io.csv"
    for file in datatargets/readbytes fullness/bytestotal dataservers/memused mdtargets/opens; do
        show "fs/march/2023-03-01/series/$file.csv" | same_bytes - "$FS/live/2023-03-01/series/$file.csv"
    done
}

# The first hour's timestamps take some 25 kB, and its rows of OST_DATA 70 kB more.
@test "a result that is cut off or stalls is an error, and nothing of it is kept" {
    local io=2023-03-12/io.csv size
    live_with ".port = $(<"$BATS_FILE_TMPDIR/port")" '"source_timeout": "2s",'
    for size in 20 10000 60000; do
        echo "cut $size" >"$BATS_FILE_TMPDIR/fault"
        fails_with 'MySQL error 2013' show "fs/live/$io"
    done
    echo 'stall 60000' >"$BATS_FILE_TMPDIR/fault"
    fails_with 'no answer in time' show "fs/live/$io"
    : >"$BATS_FILE_TMPDIR/fault"
    eventually show "fs/live/$io" >io.csv
    cmp io.csv "$FS/file/$io"
}

@test "a server that is frozen or down is an error, until it is back" {
    live_with . '"source_timeout": "2s",'
    mount_site -c tokiofs.conf
    mariadb_freeze
    run cat "$MNT/fs/live/$READS"
    mariadb_thaw
    contains "$output" 'timed out'
    eventually cmp "$MNT/fs/live/$READS" "$FS/file/$READS"

    mariadb_stop
    run cat "$MNT/fs/live/2023-03-12/io.csv"
    mariadb_start
    contains "$output" 'No route to host'
    eventually cmp "$MNT/fs/live/2023-03-12/io.csv" "$FS/file/2023-03-12/io.csv"
    contains "$(<"$MNT/status/errors.log")" "reader@127.0.0.1:$MARIADB_PORT/filesystem_fs"
    run -1 grep -r "$MARIADB_PASSWORD" "$MNT/status" "$DAEMON_LOG" "$TOKIOFS_CACHE_DIR"
}

write_option_file() {
    printf '[client]\nhost=127.0.0.1\nport=%s\nuser=%s\npassword="%s"\n' \
        "$MARIADB_PORT" "$MARIADB_USER" "$MARIADB_PASSWORD" >my.cnf
    chmod 600 my.cnf
}

@test "the login may come from an option file" {
    live_with '{database, option_file: "my.cnf"}'
    fails_with 'my.cnf: no such file' show "fs/live/$READS"
    write_option_file
    show "fs/live/$READS" | same_bytes - "$FS/file/$READS"
    chmod 666 my.cnf
    fails_with 'chmod 600' "$TOKIOFS" cat -c tokiofs.conf fs/live/2023-03-01/io.csv
}

# pytokio has no variable for the port; the client library has.
@test "pytokio's variables complete a database, or stand in for the config" {
    export PYTOKIO_LMT_USER=$MARIADB_USER PYTOKIO_LMT_PASSWORD=$MARIADB_PASSWORD
    live_with '{socket: env.MARIADB_SOCKET, database}'
    show "fs/live/$READS" | same_bytes - "$FS/file/$READS"

    live_with '{host, port, database}'
    PYTOKIO_LMT_HOST=another fails_with 'using password: NO' show "fs/live/$READS"

    site '"fsname_to_backend_name": {"scratch": "fs"},' </dev/null
    PYTOKIO_LMT_HOST=127.0.0.1 PYTOKIO_LMT_DB=filesystem_fs MYSQL_TCP_PORT=$MARIADB_PORT \
        show "fs/scratch/$READS" | same_bytes - "$FS/file/$READS"
}

@test "check says what is there, or what to fix" {
    echo 'not a database, but long enough to have the header of one' >text.sqlite3
    site <<END
"file": {"sqlite": "$DB"}, "gone": {"sqlite": "gone.sqlite3"}, "text": {"sqlite": "text.sqlite3"},
"live": $(mariadb_config filesystem_fs), "empty": $(mariadb_config mysql),
"denied": $(mariadb_config filesystem_fs | jq '.password = "wrong-secret"')
END
    run -1 "$TOKIOFS" check -c tokiofs.conf
    contains "$output" 'samples from 2023-03-01T00:59:45-08:00 to 2023-11-05T03:00:00-08:00'
    contains "$output" 'gone.sqlite3: no such file'
    contains "$output" 'file is not a database'
    contains "$output" 'is LMT collecting'
    contains "$output" "TIMESTAMP_INFO' doesn't exist"
    contains "$output" 'Access denied'
    lacks "$output" wrong-secret
}

@test "text that is bound stays a value, and the server is given no file" {
    write_option_file
    local text="x' OR '1'='1 \\' ? é"
    same "$("$TOOLS/sql_rows" my.cnf 'SELECT ?, NULL, ?' "$text" '' <<<'')" "$text|NULL||"
    mariadb_sql -e "SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES'"
    run "$TOOLS/sql_rows" my.cnf 'SELECT ?' "$text" <<<''
    mariadb_sql -e 'SET GLOBAL sql_mode = DEFAULT'
    same "$output" "$text|"

    printf '[client]\nsocket=%s\nuser=root\nlocal-infile=1\n' "$MARIADB_SOCKET" >root.cnf
    fails_with 'local infile capability' "$TOOLS/sql_rows" root.cnf \
        "LOAD DATA LOCAL INFILE '$PWD/root.cnf' INTO TABLE filesystem_fs.OSS_INFO" <<<''
}

@test "a connection that was closed while idle is made again" {
    write_option_file
    # shellcheck disable=SC2094 # the first answer is read while the second is awaited
    {
        echo
        eventually test -s ids
        mariadb_sql -e "KILL $(tr -d '|' <ids)"
        echo
    } | "$TOOLS/sql_rows" my.cnf 'SELECT CONNECTION_ID()' >ids
    same "$(sort -u ids | wc -l)" 2
}

# certificate NAME ADDRESS
certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
        -subj "/CN=$1" -addext "subjectAltName=$2" -out "$1.pem" -keyout "$1.key" 2>/dev/null
}

@test "TLS is verified, and never falls back to clear text" {
    certificate server IP:127.0.0.1
    certificate stranger IP:127.0.0.1
    live_with '.tls = true'
    fails_with 'SSL is required' show "fs/live/$READS"

    mariadb_stop
    mariadb_start --ssl-cert="$PWD/server.pem" --ssl-key="$PWD/server.key" --require-secure-transport
    live_with '.ca_file = "stranger.pem"'
    fails_with 'MySQL error 2026' show "fs/live/$READS"
    live_with '.ca_file = "server.pem" | .host = "localhost"'
    fails_with 'MySQL error 2026' show "fs/live/$READS"
    live_with '.ca_file = "server.pem"'
    show "fs/live/$READS" | same_bytes - "$FS/file/$READS"
    mariadb_stop
    mariadb_start
}
