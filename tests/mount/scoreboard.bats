#!/usr/bin/env bats
# What the scoreboard says of the traffic that Darshan's logs do not show.

load ../helpers

NOON=1709640000 # of 2024-03-05, in UTC
MIB=1048576
HOUR=days/2024-03-05T12:00..2024-03-05T13:00

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir logs
    log write=$((180 * MIB))
}

log() {
    TZ=UTC "$TOOLS/darshan_log" "uid=$UID" "$@" logs/ >/dev/null
}

# serve MEMBERS
serve() {
    echo "{$1 \"timezone\": \"UTC\", \"darshan_log_dirs\": \"logs\", \"live_ttl\": \"1s\",
        \"mount_to_fsname\": {\"^/scratch$\": \"scratch\"}}" >site.conf
    mount_site -c site.conf
}

# series MINUTES MIB: from noon, one OST takes in that much each minute.
series() {
    /usr/bin/python3 -c "
import h5py, numpy
with h5py.File('new.hdf5', 'w') as f:
    f.attrs['version'] = '1'
    f['datatargets/timestamps'] = $NOON + 60 * numpy.arange($1)
    for name, value in ('readbytes', 0.0), ('writebytes', $2 * 2.0**20):
        d = f.create_dataset('datatargets/' + name, data=numpy.full(($1, 1), value))
        d.attrs['columns'] = numpy.array([b'OST0000'])"
    touch -d '1 hour ago' new.hdf5
    mv new.hdf5 series.hdf5
}

SERIES='"hdf5_files": {"scratch": "series.hdf5"},'

says() {
    grep -qF "$1" "$MNT/$HOUR/scoreboard.txt"
}

@test "without the servers' totals, it still says that it counts logs only" {
    serve ''
    says "only the Darshan logs"
    says "totals are not known"
    contains "$(tail -n 1 "$MNT/$HOUR/top_users.csv")" ",,Darshan logs only"
}

@test "it gives the logs' share, and follows the servers' data" {
    series 60 12
    serve "$SERIES"
    says "scratch: 25% (180 MiB of 720 MiB in its time series)"
    same "$(tail -n 1 "$MNT/$HOUR/top_filesystems.csv")" \
        "0,$((180 * MIB)),1,scratch,,Darshan logs only; 25% of the traffic on scratch,25"
    series 60 6
    eventually says "scratch: 50%"
    series 60 1
    eventually says "the logs count more than its servers"
    series 30 12
    eventually says "50% of the samples of its time series are missing"
    echo damaged >series.hdf5
    eventually says "its time series cannot be read"
}

@test "bytes that a log moved after the window are not in the share" {
    log jobid=2 start=$((NOON + 3599)) write=$((360 * MIB)) # it writes from its third second
    series 60 12
    serve "$SERIES"
    says "scratch: 25%"
    contains "$(tail -n 1 "$MNT/$HOUR/top_filesystems.csv")" "0,$((540 * MIB)),2,"
}

# job_stats LAST: both OSTs count 6 MiB a minute for job 99, but OST0001 is silent after minute LAST.
job_stats() {
    for minute in $(seq -5 5 70); do
        echo "BEGIN $((NOON + 60 * minute))"
        for ost in 0 1; do
            ((ost == 0 || minute <= $1)) || continue
            echo "obdfilter.scratch-OST000$ost.job_stats=
job_stats:
- job_id: 99
  snapshot_time: $((NOON + 60 * minute))
  read_bytes: { samples: 0, unit: bytes, min: 0, max: 0, sum: 0 }
  write_bytes: { samples: $((6 * (minute + 10))), unit: bytes, min: $MIB, max: $MIB, sum: $((6 * MIB * (minute + 10))) }"
        done
    done >2024-03-05.txt
}

@test "job_stats that lack a server give no share, and a job's own files say so" {
    printf '%s\n' 'JobID|User|State|Start|End' \
        '99|user02|COMPLETED|2024-03-05T12:00:00|2024-03-05T13:00:00' >sacct.txt
    job_stats 70
    serve '"lustre_jobstats_files": "%Y-%m-%d.txt", "sacct_files": "sacct.txt",'
    says "scratch: 25% (180 MiB of 720 MiB in its job_stats)"
    job_stats 20
    eventually says "its job_stats have gaps"
    contains "$(jq .notes "$MNT/jobs/99/summary.json")" OST0001
    same "$(jq -r '.caveats[].code' "$MNT/jobs/99/diagnosis.json")" job_stats_gaps
}

@test "job_stats stand in for a time series" {
    demo_site
    echo "{\"timezone\": \"UTC\", \"darshan_log_dirs\": \"$SITE/darshan\",
        \"mount_to_fsname\": {\"^/scratch\": \"scratch\"}, \"fsname_to_backend_name\": {\"scratch\": \"lfs01\"},
        \"lustre_jobstats_files\": [\"$SITE/daily/%Y-%m-%d/job_stats.txt\",
            \"$SITE/daily/%Y-%m-%d/job_stats.txt.gz\"]}" >site.conf
    mount_site -c site.conf
    day=$(basename "$(find "$SITE/daily" -mindepth 1 -maxdepth 1 | sort | tail -n 2 | head -n 1)")
    all=$(awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
        { sum += $at["read_bytes"] + $at["write_bytes"] } END { printf "%.0f", sum }' \
        "$MNT/fs/scratch/$day/top_jobs.csv")
    awk -F , -v all="$all" '$4 == "scratch" { error = 100 * ($1 + $2) / all - $7; seen = 1 }
        END { exit !(seen && error > -1 && error < 1) }' "$MNT/days/$day/top_filesystems.csv"
    run -0 cat "$MNT/days/$day/scoreboard.txt"
    contains "$output" "in its job_stats"
    contains "$output" "UNKNOWN is not a file system"
}
