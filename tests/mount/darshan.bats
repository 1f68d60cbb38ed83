#!/usr/bin/env bats
# The files under jobs/ID/darshan/, from logs that the demo's writer makes.

load ../helpers

START=1709640000 # 2024-03-05T12:00:00Z
MIB=1048576

# log NAME KEY=VALUE...: see tests/tools/darshan_log.c.
log() {
    "$TOOLS/darshan_log" "${@:2}" "$LOGS/$1.darshan" >/dev/null
}

# patch_bytes FILE OFFSET BYTES
patch_bytes() {
    printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# cells FILE COLUMN...: those columns of each row, for tables without quoted cells.
cells() {
    awk -F , -v wanted="${*:2}" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; count = split(wanted, names, " "); next }
        { for (i = 1; i <= count; i++) printf "%s%s", $at[names[i]], i < count ? "," : "\n" }' "$1"
}

make_logs() {
    log plain jobid=1 files=3 read=$MIB write=$((3 * MIB)) nprocs=2

    # The first two overlap, and the third follows them.
    log first jobid=2 start=$START runtime=60 files=8 nprocs=4
    log beside jobid=2 start=$((START + 30)) runtime=60 files=3 nprocs=1 compression=bzip2
    log after jobid=2 start=$((START + 100)) files=1 mount=/home compression=none

    log partial jobid=3 partial=1 segments=4
    log cut_id4-1_3-5-43200-1_1 jobid=4 files=50
    log whole jobid=4 start=$((START + 100))
    truncate -s -20 "$LOGS"/cut_*

    log future jobid=5
    patch_bytes "$LOGS/future.darshan" $((1072 + 4 * 8)) '\x09' # LUSTRE's version

    log damaged jobid=6 files=50
    patch_bytes "$LOGS/damaged.darshan" $(($(stat -c %s "$LOGS/damaged.darshan") - 3)) 'xyz'

    log odd jobid=7 'user=a,"b' 'exe==cmd "x"' 'mount=/my disk'
    log empty jobid=8 files=0
    log large jobid=10 files=20000 segments=200000
}

setup_file() {
    export LOGS=$BATS_FILE_TMPDIR/logs
    mkdir "$LOGS"
    make_logs
    cat >"$BATS_FILE_TMPDIR/tokiofs.conf" <<END
{"timezone": "UTC", "darshan_log_dirs": "logs", "mount_to_fsname": {"^/scratch": "fast"}}
END
    mount_site -c "$BATS_FILE_TMPDIR/tokiofs.conf"
}

@test "only files that some log has data for are listed" {
    cd "$MNT/jobs"
    for name in perf.json header.json totals.json {mounts,files,filesystems,counters,posix,lustre}.csv; do
        contains "$(ls 1/darshan)" "$name"
        cmp "1/darshan/$name" "1/darshan/logs/plain.darshan/$name"
    done
    for name in {stdio,mpiio,heatmap,dxt}.csv logs/other.darshan; do
        absent "1/darshan/$name"
    done
    absent 8/darshan/files.csv 8/darshan/counters.csv
    same "$(jq -c .modules 8/darshan/perf.json)" '{}'
}

@test "one log: performance, totals and files" {
    cd "$MNT/jobs/1/darshan"
    same "$(jq -c '.modules.posix | [.total_bytes, .agg_time_by_slowest, .agg_perf_by_slowest]' \
        perf.json)" "[$((12 * MIB)),4,3]"
    same "$(jq -c '.modules.posix | [.counters.POSIX_WRITES, .files.read_write.count]' totals.json)" \
        '[9,3]'
    same "$(cells files.csv read_bytes write_bytes writes io_time_s ranks stripe_count stripe_size \
        osts filesystem file | tail -n 1)" "$MIB,$((3 * MIB)),3,2,1,1,$MIB,2,fast,/scratch/user01/file.2"
    same "$(cells mounts.csv filesystem fs_type mount)" fast,lustre,/scratch
}

@test "logs that overlap count as their slowest, and those that follow add" {
    cd "$MNT/jobs/2/darshan"
    same "$(jq -c '[.logs[] | [.name, .modules.posix.agg_time_by_slowest]]' perf.json)" \
        '[["first.darshan",2],["beside.darshan",3],["after.darshan",1]]'
    same "$(jq -c '.modules.posix | [.total_bytes, .agg_time_by_slowest]' perf.json)" \
        "[$((12 * MIB)),4]"
    same "$(cells filesystems.csv filesystem write_bytes io_time_s files)" \
        "fast,$((11 * MIB)),3,8"$'\n'"/home,$MIB,1,1"
    same "$(cells files.csv write_bytes io_time_s ranks last_access file | head -n 1)" \
        "$((2 * MIB)),1,2,2024-03-05T12:00:33Z,/scratch/user01/file.0"
    same "$(jq -c '.modules.posix | [.counters.POSIX_F_WRITE_END_TIMESTAMP, .files.total.count]' \
        totals.json)" '[103,9]'
    same "$(cells posix.csv log | uniq | xargs)" 'first.darshan beside.darshan after.darshan'
}

@test "a partial module is flagged wherever its numbers appear" {
    cd "$MNT/jobs/3/darshan"
    jq -e '.partial and .modules.posix.partial and .logs[0].modules.posix.partial' perf.json
    jq -e '.partial and .modules.posix.caveats == ["partial"]' totals.json
    contains "$(jq .logs[0].caveats.partial header.json)" 'lower bounds'
    for table in files filesystems posix; do
        same "$(cells $table.csv caveats)" partial
    done
    prints_nothing cells lustre.csv caveats
    same "$(cells counters.csv module caveats | uniq | xargs)" "POSIX,partial LUSTRE,"
}

@test "a trace names the OSTs of each operation" {
    same "$(cells "$MNT/jobs/3/darshan/dxt.csv" module rank operation offset length end_s osts host |
        tail -n 1)" DXT_POSIX,3,write,12288,4096,30,0,nid00001
}

@test "a cut log fails its job's files, and its neighbour still reads" {
    cd "$MNT/jobs/4/darshan"
    for name in perf.json header.json files.csv logs/cut_id4-1_3-5-43200-1_1.darshan/perf.json; do
        fails_with 'Input/output error' cat "$name"
    done
    grep 'cut_id4.*cut short' "$MNT/status/errors.log"
    same "$(jq .modules.posix.total_bytes logs/whole.darshan/perf.json)" $MIB
}

@test "a module of an unknown version is skipped and named, and the rest is served" {
    cd "$MNT/jobs/5/darshan"
    same "$(jq -c .logs[0].skipped_modules header.json)" \
        '[{"name":"LUSTRE","version":9,"reason":"unknown version"}]'
    same "$(jq -c '.logs[0] | [.skipped_modules, .modules.posix.total_bytes]' perf.json)" \
        "[[\"LUSTRE\"],$MIB]"
    absent lustre.csv
    grep 'future.darshan: skipped LUSTRE, version 9' "$MNT/status/errors.log"
}

@test "a damaged region fails only the files that need it" {
    cd "$MNT/jobs/6/darshan"
    same "$(jq .modules.posix.total_bytes perf.json)" $((50 * MIB))
    fails_with 'Input/output error' cat lustre.csv
    grep 'damaged.darshan: the LUSTRE region is damaged' "$MNT/status/errors.log"
}

@test "odd names stay text" {
    cd "$MNT/jobs/7/darshan"
    same "$(jq -r .logs[0].exe perf.json)" '=cmd "x"'
    contains "$(tail -n 1 files.csv)" ',/my disk,"/my disk/a,""b/file.0"'
    contains "$(tail -n 1 counters.csv)" ',/my disk,lustre,odd.darshan,"/my disk/a,""b/file.0"'
}

@test "a large log loses no file and no segment" {
    cd "$MNT/jobs/10/darshan"
    same "$(cells files.csv file | sort -u | wc -l)" 20000
    same "$(cells dxt.csv offset | sort -un | sed -n '$=;$p' | xargs)" "200000 $((199999 * 4096))"
}

# peak_kib SEGMENTS: the memory it takes to render a trace that long.
peak_kib() {
    local LOGS=$BATS_TEST_TMPDIR/$1
    mkdir "$LOGS"
    log trace segments="$1" nprocs=1 compression=none
    /usr/bin/python3 -c '
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
' "$TOKIOFS" cat --darshan "$LOGS" jobs/1/darshan/dxt.csv
}

@test "memory does not grow with the length of a trace" {
    short=$(peak_kib 200000)
    long=$(peak_kib 1000000) # 25 MB more in the log, and 100 MB more in the table
    ((long < short + 10000))
}

@test "a job may have more logs than a process may have descriptors" {
    local LOGS=$BATS_TEST_TMPDIR/many
    mkdir "$LOGS"
    for ((i = 1; i <= 150; i++)); do
        log "$i" write=$i
    done
    ulimit -Sn 100
    mount_site --darshan "$LOGS"
    cd "$MNT/jobs/1/darshan"
    same "$(jq -c '[(.logs | length), .modules.posix.total_bytes]' perf.json)" '[150,11325]'
    same "$(cells files.csv write_bytes ranks)" 11325,150
}
