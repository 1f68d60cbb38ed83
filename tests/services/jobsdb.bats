# The jobs database on a real MariaDB, against its SQLite copy.
load ../helpers
load mariadb

export BATS_NO_PARALLELIZE_WITHIN_FILE=true

setup_file() {
    need_fuse
    mariadb_start
    cd "$BATS_FILE_TMPDIR" || return
    cat >jobs.sql <<END
CREATE TABLE summary (stepid VARCHAR(64) PRIMARY KEY, hostname VARCHAR(32), start BIGINT,
                      completion BIGINT, numnodes INT);
INSERT INTO summary VALUES
    ('70.old', 'elm', 1600000000, 1600000600, 1),
    ('70.elm', 'elm', 1709629200, 1709632800, 4),
    ('701.elm', 'elm', 1709631000, 1709690000, 10),
    ('71.elm', 'elm', 1709625600, 1709629200, 100),
    ('70.oak', 'oak', 1709629200, 1709640000, 1000);
END
    mariadb_sql -e 'CREATE DATABASE jobs'
    mariadb_sql jobs <jobs.sql
    sqlite3 jobs.sqlite3 <jobs.sql
}

teardown_file() {
    mariadb_stop
}

# mount_jobsdb DATABASE [MORE KEYS]
mount_jobsdb() {
    echo "{\"timezone\": \"UTC\", \"nersc_host\": \"elm\", \"jobsdb\": $1, ${2:-}}" >"$BATS_TEST_TMPDIR/conf"
    mount_site -c "$BATS_TEST_TMPDIR/conf"
}

@test "the server and its copy give the same, right answers" {
    mount_jobsdb "{\"sqlite\": \"$BATS_FILE_TMPDIR/jobs.sqlite3\"}"
    local copy=$MNT
    mount_jobsdb "$(mariadb_config jobs)"
    cd "$MNT"
    same "$(echo jobs/*)" "jobs/70 jobs/701 jobs/71"
    same "$(echo days/2*)" "days/2020-09-13 days/2024-03-05 days/2024-03-06"
    same "$(jq -c '[.start, .runtime_s, .node_count, .provider]' jobs/70/info.json)" \
        '["2024-03-05T09:00:00Z",3600,4,"nersc_jobsdb"]'
    same "$(jq .node_count jobs/70@{oak,2020}/info.json | xargs)" "1000 1"
    same "$(jq -c '[.numjobs, .numnodes, .nodehrs, .mean_busy_nodes]' jobs/70/concurrent.json)" \
        '[2,14,9,9]'
    absent jobs/7 jobs/70/nodes.txt
    local file
    for file in jobs/{70,70@oak,701}/{info.json,concurrent.json,tasks.csv} days/2024-03/jobs.csv; do
        diff "$file" "$copy/$file"
    done
}

@test "pytokio's environment variables name the server and the system" {
    cd "$BATS_TEST_TMPDIR"
    echo "{\"jobsdb\": {\"host\": \"127.0.0.1\", \"port\": $MARIADB_PORT}}" >conf
    export NERSC_JOBSDB_USER=$MARIADB_USER NERSC_JOBSDB_PASSWORD=$MARIADB_PASSWORD
    export NERSC_JOBSDB_DB=jobs NERSC_HOST=oak
    same "$("$TOKIOFS" cat -c conf jobs/70/info.json | jq .node_count)" 1000
    contains "$("$TOKIOFS" check -c conf)" "the newest job ended at"
}

@test "a server that is frozen or stopped hides no job" {
    mount_jobsdb "$(mariadb_config jobs)" '"source_timeout": "2s", "live_ttl": "100ms"'
    cd "$MNT"
    eventually cat jobs/70/info.json
    ls jobs
    mariadb_freeze
    run cat jobs/71/info.json
    mariadb_thaw
    contains "$output" "timed out"

    mariadb_stop
    fails_with "No route to host" cat jobs/701/info.json
    same "$(jq .node_count jobs/70/info.json)" 4
    same "$(echo jobs/*)" "jobs/70 jobs/701 jobs/71"
    run -1 grep -F "$MARIADB_PASSWORD" status/errors.log "$DAEMON_LOG"
    mariadb_start
    eventually cat jobs/701/info.json
}
