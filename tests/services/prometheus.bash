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

# samples SERIES FIRST_S STEP_S VALUE...: from 2024-03-05T12:00Z plus FIRST_S; a dash is no sample.
samples() {
    printf '%s\n' "${@:4}" | SERIES=$1 awk -v at="$2" -v step="$3" \
        '$1 != "-" { printf "%s %s %.3f\n", ENVIRON["SERIES"], $1, 1709640000 + at + (NR - 1) * step }'
}

# ost METRIC TARGET [LABELS]
ost() {
    echo "lustre_$1{component=\"ost\",target=\"$2\"${3:+,$3}}"
}

# victoria_start FILE [OPTIONS]: a real VictoriaMetrics that holds the same text as
# prometheus_backfill takes. Sets VICTORIA_URL. Call victoria_stop in teardown_file.
victoria_start() {
    need_program victoria-metrics curl
    VICTORIA_DIR=$(mktemp -d "$(scope_dir)/victoria.XXX")
    VICTORIA_URL=http://127.0.0.1:$(free_port)
    export VICTORIA_DIR VICTORIA_URL
    victoria-metrics -httpListenAddr="${VICTORIA_URL#*//}" -storageDataPath="$VICTORIA_DIR/data" \
        -retentionPeriod=100y -memory.allowedBytes=256MiB "${@:2}" \
        </dev/null >"$VICTORIA_DIR/log" 2>&1 3>&- &
    echo $! >"$VICTORIA_DIR/pid"
    disown
    eventually victoria_ask health -o /dev/null

    # It wants milliseconds, and shows new series only after a flush. The last line tells when.
    awk '!/^#/ { $NF = sprintf("%.0f", $NF * 1000); print } END { print "loaded 1 1709640000000" }' "$1" |
        victoria_ask api/v1/import/prometheus --data-binary @-
    eventually victoria_has_loaded "$(grep -vc '^#' "$1")"
}

victoria_ask() {
    curl -sf --noproxy '*' "$VICTORIA_URL/$1" "${@:2}"
}

# victoria_has_loaded SAMPLES
victoria_has_loaded() {
    local added
    added=$(victoria_ask metrics | sed -n 's/^vm_rows_added_to_storage_total //p')
    ((added > $1)) &&
        victoria_ask internal/force_flush &&
        victoria_ask 'api/v1/export?match=loaded' | grep -q loaded
}

victoria_stop() {
    [[ -f ${VICTORIA_DIR:-}/pid ]] || return 0
    local pid
    pid=$(<"$VICTORIA_DIR/pid")
    has_ended "$pid" || kill -KILL "$pid"
    eventually has_ended "$pid"
    rm "$VICTORIA_DIR/pid"
}
