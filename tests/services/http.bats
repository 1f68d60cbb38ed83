#!/usr/bin/env bats
# What every HTTP source shares: logins, TLS, redirects, limits and secrets. Tested with ESnet.

load ../helpers
load http_mock

RATES='{"agg": 30, "data": [[1709640000, 42]]}'

setup_file() {
    mock_start https
    export TLS_MOCK=$MOCK TLS_URL=$MOCK_URL
    mock_start
}

teardown_file() {
    mock_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mock_reset
    MOCK=$TLS_MOCK mock_reset
}

# ask URL [MEMBERS]: reads a file from that server, with an empty cache.
ask() {
    cat >site.conf <<EOF
{"timezone": "UTC", "esnet_snmp_interfaces": {"lab": {"r": ["i"]}},
 "esnet_snmp_url": {"url": "$1"${2:+, $2}}}
EOF
    rm -rf "$TOKIOFS_CACHE_DIR"
    "$TOKIOFS" cat -c site.conf network/lab/2024-03-05/in.csv
}

last_login() {
    mock_requests .headers.authorization | tail -n 1
}

@test "each kind of login is sent, from the config, a file or the URL" {
    mock_reply '' gzip=yes <<<"$RATES"
    printf 'pa:ss/1\r\nsecond line\n' >secret
    contains "$(ask "$MOCK_URL")" ,42
    same "$(last_login)" null
    same "$(mock_requests '.headers."accept-encoding"' | uniq)" gzip

    ask "$MOCK_URL" '"user": "tokio", "password_file": "secret"'
    same "$(last_login)" "Basic $(printf tokio:pa:ss/1 | base64)"
    ask "$MOCK_URL" '"user": "tokio", "password": "ab"'
    same "$(last_login)" "Basic $(printf tokio:ab | base64)"
    ask "${MOCK_URL/\/\////tokio:a%40b@}"
    same "$(last_login)" "Basic $(printf tokio:a@b | base64)"
    ask "$MOCK_URL" '"token_file": "secret"'
    same "$(last_login)" 'Bearer pa:ss/1'
    ask "$MOCK_URL" '"api_key": "a2V5"'
    same "$(last_login)" 'ApiKey a2V5'
    fails_with 'cannot read the secret in' ask "$MOCK_URL" '"api_key_file": "absent"'
}

@test "the config refuses other schemes and muddled logins, without quoting the URL" {
    for url in file:///dev/null ftp://u:hunter2@127.0.0.1 u:hunter2@127.0.0.1 http://u:hunter2/@127.0.0.1; do
        run -1 ask "$url"
        contains "$output" 'expected a URL like'
        lacks "$output" hunter2
    done
    fails_with 'give one login' ask "$MOCK_URL" '"user": "u", "token": "t"'
    fails_with 'not both' ask "$MOCK_URL" '"token": "t", "token_file": "f"'
    fails_with 'a password needs a user' ask "$MOCK_URL" '"password": "p"'
    fails_with 'holds a line break' ask "$MOCK_URL" '"token": "t\r\nX: y"'
    prints_nothing mock_requests .path
}

@test "no secret reaches a file or log, even if the server repeats it" {
    local encoded url="${MOCK_URL/\/\////tokio:hunter2@}/?key=hunter3"
    encoded=$(printf tokio:hunter2 | base64)
    mock_reply '' status=401 <<<"hunter2 is wrong for /?key=hunter3 with Basic $encoded"
    run -1 ask "$url"
    contains "$output" "$MOCK_URL: HTTP 401 (login refused"
    contains "$output" '*** is wrong for /?key=*** with Basic ***'
    contains "$(mock_requests .path)" '/r/interface/i/in?key=hunter3&begin='

    mount_site -c site.conf
    fails_with 'Input/output error' cat "$MNT/network/lab/2024-03-05/in.csv"
    grep -q 'HTTP 401' "$MNT/status/sources.csv"
    run -1 grep -rE "hunter|$encoded" "$MNT/status" "$DAEMON_LOG" "$TOKIOFS_CACHE_DIR"
}

@test "headers are sent from the config or a file, and their values are secrets" {
    local headers='"headers": {"X-Scope-OrgID": "hunter4"}, "header_files": {"Authorization": "secret"}'
    echo 'Splunk hunter5' >secret
    mock_reply '' <<<"$RATES"
    ask "$MOCK_URL" "$headers"
    same "$(mock_requests '.headers | ."x-scope-orgid" + "," + .authorization' | uniq)" 'hunter4,Splunk hunter5'

    mock_reset
    mock_reply '' status=403 <<<'hunter4 may not use hunter5'
    fails_with '*** may not use ***' ask "$MOCK_URL" "$headers"
    mount_site -c site.conf
    fails_with 'Input/output error' cat "$MNT/network/lab/2024-03-05/in.csv"
    run -1 grep -r hunter "$MNT/status" "$DAEMON_LOG" "$TOKIOFS_CACHE_DIR"

    mock_reset
    mock_reply '' status=302 header="Location: $TLS_URL/" </dev/null
    fails_with 'is not followed' ask "$MOCK_URL" "$headers, \"ca_file\": \"$MOCK_CA\""
    MOCK=$TLS_MOCK prints_nothing mock_requests .path
}

@test "a header cannot bring in another, or take the place of one that tokiofs sets" {
    local headers
    for headers in '{"A": "hunter4\r\nB: c"}' '{"A": "hunter4\nB: c"}' '{"A": " "}' '{"A: hunter4\r\nB": "c"}' \
        '{"content-length": "hunter4"}' '{"A": "hunter4", "a": "b"}' '["A: hunter4"]' '"A: hunter4"' \
        '{"Authorization": "hunter4"}, "token": "t"'; do
        run -1 ask "$MOCK_URL" "\"headers\": $headers"
        contains "$output" header
        lacks "$output" hunter4
    done
    prints_nothing mock_requests .path
}

@test "a weak secret is not given away by the gaps that it leaves" {
    mock_reply '' status=401 <<<'the login has failed: ail'
    fails_with 'the login has failed: ***' ask "$MOCK_URL" '"token": "ail"'
    fails_with 'check user and password' ask "$MOCK_URL" '"user": "u", "password": "password"'
}

@test "a certificate must be trusted, and for the host that was named" {
    MOCK=$TLS_MOCK mock_reply '' <<<"$RATES"
    fails_with 'cannot be trusted (see ca_file)' ask "$TLS_URL" '"token": "t"'
    fails_with 'cannot be trusted' ask "${TLS_URL/127.0.0.1/localhost}" "\"ca_file\": \"$MOCK_CA\""
    MOCK=$TLS_MOCK prints_nothing mock_requests .path
    contains "$(ask "$TLS_URL" "\"ca_file\": \"$MOCK_CA\"")" ,42
}

@test "a redirect is followed within the server, and never away from it" {
    mock_reply '^GET /moved' <<<"$RATES"
    mock_reply '^GET /near' status=301 header='Location: /moved' </dev/null
    mock_reply '^GET /loop' status=302 header='Location: /loop' </dev/null
    mock_reply '^GET /far' status=307 header="Location: $TLS_URL/" </dev/null
    mock_reply '^GET /file' status=302 header="Location: file://$PWD/site.conf" </dev/null
    contains "$(ask "$MOCK_URL/near")" ,42
    fails_with 'redirects more than 5 times' ask "$MOCK_URL/loop"
    fails_with "redirects to $TLS_URL, which is not followed" \
        ask "$MOCK_URL/far" "\"token\": \"t\", \"ca_file\": \"$MOCK_CA\""
    fails_with 'something other than HTTP' ask "$MOCK_URL/file"
    MOCK=$TLS_MOCK prints_nothing mock_requests .path
}

@test "a 429 is tried again, unless the server asks for a longer wait than the deadline" {
    mock_reply '^GET /later' status=429 header='Retry-After: 86400' </dev/null
    mock_reply '' status=429 times=2 </dev/null
    mock_reply '' <<<"$RATES"
    contains "$(ask "$MOCK_URL")" ,42
    same "$(mock_requests .path | wc -l)" 4
    fails_with 'HTTP 429 (too busy' ask "$MOCK_URL/later"
    same "$(mock_requests .path | wc -l)" 5
}

@test "a reply that is dropped, cut or too large once unpacked is an error" {
    mock_reply '^GET /drop' fault=drop </dev/null
    mock_reply '^GET /cut' fault=cut <<<"$RATES"
    head -c 68M /dev/zero | mock_reply '^GET /large' gzip=yes
    fails_with 'the connection was lost' ask "$MOCK_URL/drop"
    fails_with 'the connection was lost' ask "$MOCK_URL/cut"
    fails_with 'larger than 67108864 bytes' ask "$MOCK_URL/large"
}

@test "one connection serves a window of many days" {
    mock_reply '' <<<"$RATES"
    ask "$MOCK_URL"
    mock_reset
    mock_reply '' <<<"$RATES"
    "$TOKIOFS" cat -c site.conf network/lab/2024-03/in.csv
    same "$(mock_requests .client_port | uniq -c | awk '{ print $1 }')" 60
}

@test "a server that has once been late is not waited for again within one answer" {
    mock_reply '' fault=hang </dev/null
    demo_site --end 2024-03-06
    cat >site.conf <<END
{"timezone": "America/Los_Angeles", "source_timeout": "1500ms",
 "series_providers": ["prometheus", "hdf5"], "prometheus_servers": {"scratch": "$MOCK_URL"},
 "hdf5_files": {"scratch": "$SITE/daily/%F/lfs01.hdf5"}}
END
    "$TOKIOFS" cat -c site.conf fs/scratch/2024-03-04..2024-03-05/summary.json >summary.json
    jq -e '.fs_tot_bytes_written > 0' summary.json
    same "$(mock_requests .method | wc -l)" 2 # one to look the file up, and one to make it
    contains "$("$TOKIOFS" cat -c site.conf fs/scratch/2024-03-05/metadata.csv)" 2024-03-05T12:00
}
