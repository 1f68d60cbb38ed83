# A real Prometheus on a free loopback port: `load prometheus` after `load ../helpers`.
#
# Backfill first, then prometheus_start, which sets PROMETHEUS_URL. Call prometheus_stop in
# teardown_file.

prometheus_prepare() {
    need_program prometheus promtool
    [[ ${PROMETHEUS_DIR:-} ]] && return
    PROMETHEUS_DIR=$(mktemp -d "$(scope_dir)/prometheus.XXX")
    PROMETHEUS_URL=http://127.0.0.1:$(free_port)
    export PROMETHEUS_DIR PROMETHEUS_URL
    echo 'scrape_configs: []' >"$PROMETHEUS_DIR/config.yml"
}

# prometheus_backfill FILE: loads OpenMetrics text, whose samples have times in seconds.
prometheus_backfill() {
    prometheus_prepare
    promtool tsdb create-blocks-from openmetrics --quiet --max-block-duration=200h "$1" \
        "$PROMETHEUS_DIR/data" 3>&-
}

prometheus_pid() {
    cat "$PROMETHEUS_DIR/pid"
}

prometheus_has_settled() {
    grep -q 'Server is ready' "$PROMETHEUS_DIR/log" || has_ended "$(prometheus_pid)"
}

# prometheus_start [OPTIONS]: after prometheus_stop, it comes back with the same data and port.
prometheus_start() {
    prometheus_prepare
    : >"$PROMETHEUS_DIR/log"
    prometheus --config.file="$PROMETHEUS_DIR/config.yml" \
        --storage.tsdb.path="$PROMETHEUS_DIR/data" --storage.tsdb.retention.time=100y \
        --web.listen-address="${PROMETHEUS_URL#*//}" "$@" \
        </dev/null >>"$PROMETHEUS_DIR/log" 2>&1 3>&- &
    echo $! >"$PROMETHEUS_DIR/pid"
    disown
    eventually prometheus_has_settled
    ! has_ended "$(prometheus_pid)" || { cat "$PROMETHEUS_DIR/log" >&2 && false; }
}

# The server keeps its port and says nothing, until prometheus_thaw.
prometheus_freeze() {
    kill -STOP "$(prometheus_pid)"
}

prometheus_thaw() {
    kill -CONT "$(prometheus_pid)"
}

# Does nothing if the server is not running.
prometheus_stop() {
    [[ -f ${PROMETHEUS_DIR:-}/pid ]] || return 0
    local pid
    pid=$(prometheus_pid)
    has_ended "$pid" || { kill -CONT "$pid" && kill -TERM "$pid"; }
    eventually has_ended "$pid" || kill -KILL "$pid"
    rm "$PROMETHEUS_DIR/pid"
}
