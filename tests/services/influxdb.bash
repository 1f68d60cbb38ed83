# A real InfluxDB on free loopback ports: `load influxdb` after `load ../helpers`.
#
# influxdb_start sets INFLUXDB_URL. Call influxdb_stop in teardown_file.

influxdb_pid() {
    cat "$INFLUXDB_DIR/pid"
}

influxdb_has_settled() {
    curl -sf --noproxy '*' "$INFLUXDB_URL/ping" || has_ended "$(influxdb_pid)"
}

# influxdb_start [VARIABLE=VALUE...]: after influxdb_stop, it comes back with the same data and
# port. The variables change its config. Debian's build and upstream's name the reporting key
# differently.
influxdb_start() {
    need_program influxd curl
    if [[ ! ${INFLUXDB_DIR:-} ]]; then
        INFLUXDB_DIR=$(mktemp -d "$(scope_dir)/influxdb.XXX")
        INFLUXDB_URL=http://127.0.0.1:$(free_port)
        export INFLUXDB_DIR INFLUXDB_URL
    fi
    cat >"$INFLUXDB_DIR/config" <<END
reporting-enabled = false
reporting-disabled = true
bind-address = "127.0.0.1:0"
[meta]
dir = "$INFLUXDB_DIR/meta"
[data]
dir = "$INFLUXDB_DIR/data"
wal-dir = "$INFLUXDB_DIR/wal"
[monitor]
store-enabled = false
[http]
bind-address = "${INFLUXDB_URL#*//}"
END
    env "$@" influxd run -config "$INFLUXDB_DIR/config" </dev/null >"$INFLUXDB_DIR/log" 2>&1 3>&- &
    echo $! >"$INFLUXDB_DIR/pid"
    disown
    eventually influxdb_has_settled
    ! has_ended "$(influxdb_pid)" || { cat "$INFLUXDB_DIR/log" >&2 && false; }
}

# Does nothing if the server is not running.
influxdb_stop() {
    [[ -f ${INFLUXDB_DIR:-}/pid ]] || return 0
    local pid
    pid=$(influxdb_pid)
    has_ended "$pid" || { kill -CONT "$pid" && kill -TERM "$pid"; }
    eventually has_ended "$pid" || kill -KILL "$pid"
    rm "$INFLUXDB_DIR/pid"
}

# influxdb_run STATEMENTS: fails if one of them does.
influxdb_run() {
    local reply
    reply=$(curl -sS --noproxy '*' "$INFLUXDB_URL/query" --data-urlencode "q=$1") &&
        lacks "$reply" '"error"'
}

# influxdb_write DATABASE [PRECISION] <LINES: the database may go on with &rp=POLICY.
influxdb_write() {
    prints_nothing curl -sS --noproxy '*' "$INFLUXDB_URL/write?db=$1&precision=${2:-s}" --data-binary @-
}

# points SERIES FIRST_S STEP_S FIELDS...: from 2024-03-05T12:00Z plus FIRST_S; a dash is no point.
points() {
    local at=$((1709640000 + $2)) fields
    for fields in "${@:4}"; do
        [[ $fields == - ]] || printf '%s %s %d\n' "$1" "$fields" "$at"
        at=$((at + $3))
    done
}
