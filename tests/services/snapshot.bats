#!/usr/bin/env bats
# warm and snapshot on one real Slurm cluster. The tests run in order: the last stops the servers.

load ../helpers
load mariadb
load slurm
load lmt

export BATS_NO_PARALLELIZE_WITHIN_FILE=true

setup_file() {
    need_fuse
    slurm_start
}

teardown_file() {
    slurm_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "a sharded run gives the index of a single one, also when a task is killed and run again" {
    demo_site --end 2024-03-06
    local when=2024-02-21..2024-03-05 first again
    "$TOKIOFS" warm -c "$SITE/tokiofs.conf" --when $when --output single
    shards() {
        SLURM_TMPDIR=$PWD sbatch --parsable --array="$1" "$ROOT/mount-scripts/tokiofs-warm.sbatch" \
            3 "$SITE/tokiofs.conf" $when sharded
    }

    # With its output a full pipe, task 1 stands still as soon as it has written one day.
    cat >stalling <<END
#!/bin/bash
if [[ \$SLURM_ARRAY_TASK_ID == 1 ]]; then
    mkfifo pipe && exec 1<>pipe
    dd if=/dev/zero of=pipe oflag=nonblock bs=4096 count=4096 2>/dev/null
fi
exec "$TOKIOFS" "\$@"
END
    chmod +x stalling
    first=$(TOKIOFS=$PWD/stalling shards 0-2)
    has_days() {
        (($(find sharded -name darshan_index.sqlite3 2>/dev/null | wc -l) == $1))
    }
    eventually has_days 10 # of 4, 5 and 5
    scancel --full --signal=KILL "${first}_1"
    eventually slurm_has_no_jobs
    has_days 10

    again=$(TOKIOFS=$TOKIOFS shards 1)
    eventually slurm_shows "$again" COMPLETED
    contains "$(<"tokiofs-warm-${again}_1.log")" ': 4 written, 1 current, 0 failed'
    has_days 14
    diff -r single sharded
}

# An hour around now of two OSTs that each write 1 MB/s, by the clocks of Tokyo.
load_lmt() {
    lmt_create lmt
    mariadb_sql lmt <<END
INSERT INTO OST_INFO VALUES (1, 1, 'lfs01-OST0000', 'oss1', 0, ''), (2, 1, 'lfs01-OST0001', 'oss1', 0, '');
INSERT INTO OSS_INFO VALUES (1, 1, 'oss1', NULL);
INSERT INTO TIMESTAMP_INFO
    SELECT seq, '1970-01-01 09:00:00' + INTERVAL ($1 DIV 5 * 5 - 1800 + 5 * seq) SECOND FROM seq_1_to_720;
INSERT INTO OST_DATA SELECT OST_ID, seq, 0, 5000000 * seq, 1, 750, 250, 90, 10 FROM seq_1_to_720, OST_INFO;
INSERT INTO OSS_DATA SELECT 1, seq, seq % 50, 30 FROM seq_1_to_720;
END
}

# The job, and two more that ran meanwhile.
load_jobsdb() {
    mariadb_sql <<END
CREATE DATABASE jobs;
CREATE TABLE jobs.summary (stepid VARCHAR(64) PRIMARY KEY, hostname VARCHAR(32), start BIGINT,
                           completion BIGINT, numnodes INT);
INSERT INTO jobs.summary VALUES ('$1.testbed', 'testbed', $2 - 60, $2 + 60, 2),
    ('900.testbed', 'testbed', $2 - 900, $2 + 900, 10), ('901.testbed', 'testbed', $2 - 900, $2 + 900, 100),
    ('902.testbed', 'testbed', $2 - 9000, $2 - 8000, 1000);
END
}

@test "a job from live Slurm and MariaDB gives the same summary after both are stopped" {
    local now job
    now=$(date +%s)
    mkdir logs
    job=$(slurm_submit -J live -N 2 -n 2 --wrap "srun true; $TOOLS/darshan_log jobid=\$SLURM_JOB_ID \
        uid=0 start=$((now - 40)) runtime=30 write=30000000 $PWD/logs/")
    load_lmt "$now"
    load_jobsdb "$job" "$now"
    printf '[client]\npassword=%s\n' "$MARIADB_PASSWORD" | install -m 600 /dev/stdin my.cnf
    cat >live.conf <<END
{
    "timezone": "America/Denver", "nersc_host": "testbed", "darshan_log_dirs": "logs",
    "mount_to_fsname": {"^/scratch": "scratch"}, "fsname_to_backend_name": {"scratch": "lfs01"},
    "jobinfo_jobid_providers": ["slurm", "nersc_jobsdb"], "slurm_conf": "$SLURM_CONF",
    "jobsdb": $(mariadb_config jobs),
    "lmt_databases": {"lfs01": {"host": "127.0.0.1", "port": $MARIADB_PORT, "user": "$MARIADB_USER",
        "option_file": "my.cnf", "database": "lmt", "timezone": "Asia/Tokyo"}}
}
END
    eventually slurm_shows "$job" COMPLETED
    local files=(jobs/"$job"/{summary.json,diagnosis.txt,umami.csv,steps.csv,nodes.txt}
        "fs/scratch/$(date -ud @$((now - 40)) +%FT%TZ)..$(date -ud @$((now - 10)) +%FT%TZ)/io.csv")
    "$TOKIOFS" cat -c live.conf "${files[@]}" >from-servers
    "$TOKIOFS" snapshot -c live.conf --job "$job" out

    slurm_stop
    run -1 "$TOKIOFS" snapshot -c live.conf --job "$job" late
    contains "$output" 'no snapshot was made'
    absent late

    rm -r logs "$TOKIOFS_CACHE_DIR"
    mount_site -c out/tokiofs.conf
    (cd "$MNT" && cat "${files[@]}") | same_bytes from-servers -
    same "$(jq -c '[.fs_tot_bytes_written, .jobsdb_concurrent_nodes]' "$MNT/jobs/$job/summary.json")" \
        '[70000000,112]'
    same "$(sqlite3 out/jobs.sqlite3 'SELECT count(*) FROM summary')" 3
    run -1 grep -ra -F -e "$MARIADB_PASSWORD" -e 127.0.0.1 -e "$MARIADB_USER" -e my.cnf -e slurm.conf out
}
