#!/usr/bin/env bats
# Replies that a real InfluxDB gives only through a proxy, under load or in a later release.

load ../helpers
load http_mock

FILE=fs/lfs01/2024-03-05T12:00..2024-03-05T12:02/series/datatargets/readbytes.csv

# chunk VALUES [SERIES_END [RESULT_END]]
chunk() {
    echo '{"results":[{"statement_id":0,"series":[{"name":"lustre2","tags":{"name":"lfs01-OST0000"},'"\"values\":[$1]${2:-}}]${3:-}}]}"
}

MORE=',"partial":true'
FIRST='[1709640000000,18446744073709551000,0,0,0]'
REST='[1709640060000,18446744073709551001,0,0,0],[1709640120000,18446744073709551615,0,0,0]'

setup_file() {
    mock_start
}

teardown_file() {
    mock_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo '{"timezone": "UTC", "influxdb_servers": {"lfs01": {"url": "'"$MOCK_URL"'", "token": "s3cr3t-t0ken"}}}' >site.conf
}

# answers <BODY: forgets what was read, and has the server give this for the points.
answers() {
    rm -rf "$TOKIOFS_CACHE_DIR"
    mock_reset
    (($# == 0)) || mock_reply 'GROUP' times=1 <<<"$1"
    mock_reply 'GROUP'
    mock_reply 'FIELD' <<<'{"results":[{"series":[{"values":[["read_bytes","unsigned"]]}]}]}'
    mock_reply 'MDT' <<<'{"results":[{"statement_id":0}]}'
    chunk "$FIRST" | mock_reply 'LIMIT'
}

growth() {
    "$TOKIOFS" cat -c site.conf "$FILE" | tail -n +2 | cut -d , -f 2 | paste -sd ' '
}

refuses() {
    answers
    fails_with "$1" "$TOKIOFS" cat -c site.conf "$FILE"
}

@test "a series is joined over its chunks, with a token as 2.x and 3 take it" {
    { chunk "$FIRST" "$MORE" "$MORE" && chunk "$REST"; } | answers
    same "$(growth)" '1 614'
    same "$(mock_requests '[.method, .headers.authorization] | join(" ")' | sort -u)" 'GET Token s3cr3t-t0ken'
    { chunk "$FIRST" && chunk "$REST"; } | answers
    same "$(growth)" '1 614'
}

@test "errors and cut replies with status 200 never pass for data" {
    { chunk "$FIRST,$REST" '' "$MORE" && echo '{"results":[{"error":"engine closed for s3cr3t-t0ken"}]}'; } |
        refuses 'engine closed for ***'
    { chunk "$FIRST,$REST" && echo '{"error":"shard lost"}'; } | refuses 'shard lost'
    chunk "$FIRST,$REST" '' "$MORE" | refuses 'ends before its last chunk'
    chunk "$FIRST,$REST" "$MORE" | refuses max-row-limit
    chunk "$FIRST,$REST" | head -c -9 | refuses 'its answer: '
    refuses 'its answer is empty' </dev/null
    refuses 'does not answer like InfluxDB' <<<'{"results":[]}'
    refuses 'does not answer like InfluxDB' <<<'<html>Please log in</html>'
    chunk "$REST,$FIRST" | refuses 'in time order'
    chunk '[1709640000000,1]' | refuses 'lacks the fields'
    refuses 'Connection timed out' <<<'{"results":[{"error":"query-timeout limit exceeded"}]}'
}

@test "a query that is too large for the server is asked again in halves" {
    chunk "$FIRST,$REST" | answers '{"results":[{"error":"max-select-point limit exceeed: (9/5)"}]}'
    same "$(growth)" '1 614'
    same "$(mock_requests .path | grep -c GROUP)" 3
}
