# A real OpenSearch on loopback: `load opensearch`, after the helpers. It is heavy, so start it once
# in setup_file and call opensearch_stop from teardown_file.

OPENSEARCH_PREFIX=${TOKIOFS_OPENSEARCH:-/opt/tokiofs-opensearch}

# The installed tree cannot be written to, so the server gets a home of its own, with no module but
# the HTTP transport.
opensearch_make_home() {
    local installed=$OPENSEARCH_PREFIX/libexec/opensearch home=$OPENSEARCH_HOME_DIR port=$1 transport
    until transport=$(free_port) && ((transport != port)); do :; done
    mkdir "$home"/{config,data,logs,tmp,plugins,modules}
    cp -r "$installed"/{bin,lib,agent} "$home"
    cp -r "$installed/modules/transport-netty4" "$home/modules"
    cp "$installed/config/log4j2.properties" "$home/config"
    grep -vE '^-Xm[sx]|logs/|HeapDump' "$installed/config/jvm.options" >"$home/config/jvm.options"
    cat >"$home/config/opensearch.yml" <<EOF
network.host: 127.0.0.1
http.port: $port
transport.port: $transport
discovery.type: single-node
cluster.routing.allocation.disk.threshold_enabled: false
EOF
}

opensearch_has_settled() {
    has_ended "$OPENSEARCH_PID" ||
        opensearch_call GET '/_cluster/health?wait_for_status=yellow' </dev/null >/dev/null 2>&1
}

# Sets OPENSEARCH_URL and OPENSEARCH_PID.
opensearch_start() {
    local port as_user=()
    [[ -x $OPENSEARCH_PREFIX/libexec/opensearch/bin/opensearch ]] ||
        missing "OpenSearch from conda-forge in $OPENSEARCH_PREFIX (or \$TOKIOFS_OPENSEARCH)"
    need_program curl

    # It refuses to run as root, and nobody else may enter the tests' own folders.
    OPENSEARCH_HOME_DIR=$(mktemp -d /tmp/tokiofs-opensearch.XXXXXX)
    port=$(free_port)
    OPENSEARCH_URL=http://127.0.0.1:$port
    export OPENSEARCH_HOME_DIR OPENSEARCH_URL
    opensearch_make_home "$port"
    if ((EUID == 0)); then
        chown -R nobody "$OPENSEARCH_HOME_DIR"
        as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    fi

    OPENSEARCH_JAVA_HOME=$OPENSEARCH_PREFIX/lib/jvm OPENSEARCH_TMPDIR=$OPENSEARCH_HOME_DIR/tmp \
        OPENSEARCH_PATH_CONF=$OPENSEARCH_HOME_DIR/config \
        OPENSEARCH_JAVA_OPTS='-Xms256m -Xmx256m -XX:TieredStopAtLevel=1' \
        "${as_user[@]}" env -C "$OPENSEARCH_HOME_DIR" "$OPENSEARCH_HOME_DIR/bin/opensearch" \
        </dev/null >"$OPENSEARCH_HOME_DIR/out" 2>&1 3>&- &
    export OPENSEARCH_PID=$!
    disown "$OPENSEARCH_PID" # or the shell reports its end

    # A Java server on a busy machine can outlast one wait.
    eventually opensearch_has_settled || eventually opensearch_has_settled ||
        eventually opensearch_has_settled
    ! has_ended "$OPENSEARCH_PID" || { cat "$OPENSEARCH_HOME_DIR/out" >&2 && false; }
}

# Ends the server, frozen or not, and removes its data. It may be called again.
opensearch_stop() {
    if [[ ${OPENSEARCH_PID:-} && -d $OPENSEARCH_HOME_DIR ]]; then
        has_ended "$OPENSEARCH_PID" || kill -KILL "$OPENSEARCH_PID"
        eventually has_ended "$OPENSEARCH_PID"
    fi
    [[ -z ${OPENSEARCH_HOME_DIR:-} ]] || rm -rf "$OPENSEARCH_HOME_DIR"
}

# opensearch_call METHOD PATH <BODY
opensearch_call() {
    curl --noproxy '*' -sS --fail-with-body -X "$1" -H 'Content-Type: application/json' \
        --data-binary @- "$OPENSEARCH_URL$2"
}

# opensearch_index NAME [keyword]: an index of two shards, whose strings are mapped automatically,
# as text, or else as keywords. Two shards that guess a number's type can disagree, and reject it.
opensearch_index() {
    jq -n --arg kind "${2:-}" '{
        settings: {number_of_shards: 2, number_of_replicas: 0},
        mappings: {
            properties: {"@timestamp": {type: "date"}, start_date: {type: "date"},
                         end_date: {type: "date"}, value: {type: "double"},
                         read: {type: "double"}, write: {type: "double"}},
            dynamic_templates: [select($kind != "") |
                {strings: {match_mapping_type: "string", mapping: {type: $kind}}}]
        }}' | opensearch_call PUT "/$1" >/dev/null
}

# opensearch_load INDEX <DOCUMENTS: one a line. They pass through no tool that would round a number.
opensearch_load() {
    sed 's/^/{"index":{}}\n/' | opensearch_call POST "/$1/_bulk?refresh=true" |
        jq -e '(.items[].index.error // empty | error(.reason)), true' >/dev/null
}

# opensearch_set SETTING JSON: changes a cluster setting, or with null puts it back.
opensearch_set() {
    opensearch_call PUT /_cluster/settings <<<"{\"transient\": {\"$1\": $2}}" >/dev/null
}

# opensearch_scrolls current|total: how many are open, or have been opened and closed.
opensearch_scrolls() {
    opensearch_call GET /_nodes/stats/indices/search </dev/null |
        jq "[.nodes[].indices.search.scroll_$1] | add"
}
