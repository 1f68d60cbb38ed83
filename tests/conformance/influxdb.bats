#!/usr/bin/env bats
# InfluxDB's own reply and Telegraf's own points, from ../shared.

load ../helpers
load ../services/http_mock
load ../services/influxdb

DATA=$SHARED/data/storage
WINDOW=2024-03-05T12:00..2024-03-05T12:05

# Prints the rows of a dataset on one line.
dataset() {
    "$TOKIOFS" cat -c site.conf "fs/$1/$WINDOW/series/$2.csv" | tail -n +2 | cut -d , -f 2- | paste -sd ' '
}

setup_file() {
    need_shared
    influxdb_start
    influxdb_run 'CREATE DATABASE telegraf'
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    mock_stop
}

teardown_file() {
    influxdb_stop
}

configure() {
    echo '{"timezone": "UTC", "influxdb_servers": {"'"$1"'": {"url": "'"$2"'", "step": "30s"'"${3:+, $3}"'}}}' >site.conf
}

READS='1000,2000 1000,2000 1000, 1000, 1000,2000'

@test "the sample's points give their growth, through a real server" {
    influxdb_write telegraf <"$DATA/influx-input.lp"
    configure lfs01 "$INFLUXDB_URL"
    same "$(dataset lfs01 datatargets/readbytes)" "$READS"
    same "$(dataset lfs01 datatargets/writebytes)" '4096,4096 4096,4096 4096, 4096, 4096,4096'
    configure bee "$INFLUXDB_URL" '"exporter": "beegfs-mon", "database": "telegraf"'
    same "$(dataset bee fullness/bytestotal)" 96000000000000
    same "$(dataset bee fullness/inodestotal)" 10000000000000000000000
}

@test "the saved reply gives the same, and fails if it ends after any chunk but the last" {
    mock_start
    configure lfs01 "$MOCK_URL" '"metrics": {"datatargets/readops": null, "datatargets/writeops": null}'
    for chunks in 1 2 3 4; do
        mock_reset
        mock_reply MDT <<<'{"results":[{"statement_id":0}]}'
        mock_reply FIELD <<<'{"results":[{"series":[{"values":[["read_bytes"]]}]}]}'
        mock_reply LIMIT <<<'{"results":[{"series":[{"values":[[1709640000000,1,1]]}]}]}'
        # The reply was saved with times in seconds.
        sed -E "s/\[(17096[0-9]{5}),/[\1000,/g; ${chunks}q" "$DATA/influx-chunked.ndjson" | mock_reply GROUP
        ((chunks == 4)) ||
            fails_with 'ends before its last chunk' "$TOKIOFS" cat -c site.conf "fs/lfs01/$WINDOW/io.csv"
    done
    same "$(dataset lfs01 datatargets/readbytes)" "$READS"
}

# Its one target, which lacks a file system's name, has the counters of both an OST and an MDT.
@test "Telegraf's own counters are read as the growth from zero" {
    for name in tg-OST0001 tg-MDT0001; do
        sed -E "s/([0-9])u\b/\1i/g; s/name=OST0001/name=$name/" "$DATA/telegraf-lustre2.lp" >points
        sed -E 's/=[0-9]+i/=0i/g; s/$/ 1709640000/' points | influxdb_write telegraf
        sed 's/$/ 1709640030/' points | influxdb_write telegraf
    done
    configure tg "$INFLUXDB_URL"
    field() {
        grep '^lustre2,name=OST0001 ' "$DATA/telegraf-lustre2.lp" | grep -oP "[ ,]$1=\K\d+"
    }
    for pair in readbytes:read_bytes writebytes:write_bytes readops:read_calls writeops:write_calls; do
        expected=$(field "${pair#*:}")
        same "$(dataset tg "datatargets/${pair%:*}")" "$expected"
    done
    for op in open close mknod link unlink mkdir rmdir rename getxattr statfs setattr getattr; do
        expected=$(field $op)
        same "$(dataset tg "mdtargets/${op}s")" "$expected"
    done
}
