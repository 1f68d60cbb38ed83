# A scriptable HTTP server on loopback: `load ../services/http_mock`, after the helpers.
# Call mock_stop from the teardown or teardown_file that matches each mock_start.

# mock_start [https]: sets MOCK (its folder), MOCK_URL and, for https, MOCK_CA. The other functions
# act on $MOCK, so keep a copy of it to run two servers.
mock_start() {
    local tls=()
    MOCK=$(mktemp -d "$(scope_dir)/mock.XXX")
    mock_reset
    if [[ ${1:-} == https ]]; then
        need_program openssl
        export MOCK_CA=$MOCK/certificate.pem
        tls=("$MOCK_CA" "$MOCK/key.pem")
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
            -subj /CN=mock -addext subjectAltName=IP:127.0.0.1 \
            -out "$MOCK_CA" -keyout "$MOCK/key.pem" 2>/dev/null
    fi
    /usr/bin/python3 "$ROOT/tests/services/http_mock.py" "$MOCK" "${tls[@]}" \
        </dev/null >"$MOCK/log" 2>&1 3>&- &
    echo $! >>"$(scope_dir)/mocks"
    eventually test -s "$MOCK/port"
    MOCK_URL=${1:-http}://127.0.0.1:$(<"$MOCK/port")
    export MOCK MOCK_URL
}

# Stops every mock of this test or file.
mock_stop() {
    local list pid
    list=$(scope_dir)/mocks
    [[ -f $list ]] || return 0
    while read -r pid; do
        has_ended "$pid" || kill "$pid"
        eventually has_ended "$pid"
    done <"$list"
    rm "$list"
}

# Forgets all rules and requests.
mock_reset() {
    : >"$MOCK/rules"
    : >"$MOCK/requests"
}

# mock_reply REGEX [OPTION=VALUE...] <BODY: answers requests whose "METHOD PATH BODY" matches. The
# first rule that applies wins, and with none the answer is 404. The options:
#   status=429  times=2  header='Retry-After: 1'  gzip=yes
#   fault=hang (never answer)  fault=drop (close at once)  fault=cut (close in mid-body)
mock_reply() {
    local file option arguments=(--arg match "$1")
    file=$(mktemp "$MOCK/body.XXXXXX")
    cat >"$file"
    for option in "${@:2}"; do
        arguments+=(--arg "${option%%=*}" "${option#*=}")
    done
    jq -nc --arg file "$file" "${arguments[@]}" '$ARGS.named' >>"$MOCK/rules"
}

# mock_requests FILTER: runs `jq -r` over the requests so far, each an object of method, path (with
# its query), headers (named in lower case), body and client_port.
mock_requests() {
    jq -r "$1" "$MOCK/requests"
}
