# A real MariaDB on a free loopback port: `load mariadb` after `load ../helpers`.
#
# mariadb_start sets MARIADB_PORT, MARIADB_SOCKET and MARIADB_DIR. The account MARIADB_USER, with
# MARIADB_PASSWORD, may SELECT from every database. Call mariadb_stop in teardown_file.

export MARIADB_USER=reader MARIADB_PASSWORD='open-sesame-4711'

# mariadb_sql [CLIENT OPTIONS] [DATABASE]: the client, with all rights. SQL comes from -e or stdin.
mariadb_sql() {
    mariadb --no-defaults --socket="$MARIADB_SOCKET" --user=root --batch --skip-column-names \
        --default-character-set=utf8mb4 "$@"
}

mariadb_pid() {
    cat "$MARIADB_DIR/pid"
}

mariadb_has_settled() {
    mariadb_sql -e 'SELECT 1' &>/dev/null || has_ended "$(mariadb_pid)"
}

mariadb_install() {
    # A socket's path must be short, so this is not under the test's own folder.
    MARIADB_DIR=$(mktemp -d "$BATS_RUN_TMPDIR/db.XXX")
    MARIADB_SOCKET=$MARIADB_DIR/sock
    MARIADB_PORT=$(free_port)
    export MARIADB_DIR MARIADB_SOCKET MARIADB_PORT
    mariadb-install-db --no-defaults --datadir="$MARIADB_DIR/data" --tmpdir="$MARIADB_DIR" \
        --user="$(id -un)" --skip-test-db --skip-name-resolve \
        --auth-root-authentication-method=normal --innodb-log-file-size=8M \
        --innodb-flush-method=nosync >"$MARIADB_DIR/log" 2>&1 3>&- ||
        { cat "$MARIADB_DIR/log" >&2 && false; }
    cat >"$MARIADB_DIR/init.sql" <<END
DROP USER IF EXISTS root@'127.0.0.1', root@'::1';
CREATE USER IF NOT EXISTS $MARIADB_USER@'127.0.0.1' IDENTIFIED BY '$MARIADB_PASSWORD';
CREATE USER IF NOT EXISTS $MARIADB_USER@localhost IDENTIFIED BY '$MARIADB_PASSWORD';
GRANT SELECT ON *.* TO $MARIADB_USER@'127.0.0.1', $MARIADB_USER@localhost;
END
}

# mariadb_start [SERVER OPTIONS]: after mariadb_stop, it comes back with the same data and port.
mariadb_start() {
    PATH=$PATH:/usr/sbin
    need_program mariadbd mariadb mariadb-install-db
    [[ ${MARIADB_DIR:-} ]] || mariadb_install
    mariadbd --no-defaults --user="$(id -un)" --datadir="$MARIADB_DIR/data" \
        --tmpdir="$MARIADB_DIR" --socket="$MARIADB_SOCKET" --pid-file="$MARIADB_DIR/own.pid" \
        --bind-address=127.0.0.1 --port="$MARIADB_PORT" --skip-name-resolve \
        --init-file="$MARIADB_DIR/init.sql" --innodb-log-file-size=8M \
        --innodb-flush-method=nosync --log-error="$MARIADB_DIR/log" "$@" \
        </dev/null >/dev/null 2>&1 3>&- &
    echo $! >"$MARIADB_DIR/pid"
    disown
    eventually mariadb_has_settled
    ! has_ended "$(mariadb_pid)" || { cat "$MARIADB_DIR/log" >&2 && false; }
}

# The server keeps its port and says nothing, until mariadb_thaw.
mariadb_freeze() {
    kill -STOP "$(mariadb_pid)"
}

mariadb_thaw() {
    kill -CONT "$(mariadb_pid)"
}

# Does nothing if the server is not running.
mariadb_stop() {
    [[ -f ${MARIADB_DIR:-}/pid ]] || return 0
    local pid
    pid=$(mariadb_pid)
    has_ended "$pid" || { kill -CONT "$pid" && kill -TERM "$pid"; }
    eventually has_ended "$pid" || kill -KILL "$pid"
    rm "$MARIADB_DIR/pid"
}

# mariadb_config DATABASE: the JSON object by which a tokiofs.conf names that database.
mariadb_config() {
    printf '{"host": "127.0.0.1", "port": %s, "user": "%s", "password": "%s", "database": "%s"}' \
        "$MARIADB_PORT" "$MARIADB_USER" "$MARIADB_PASSWORD" "$1"
}
