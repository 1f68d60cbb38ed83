#!/usr/bin/env bats
# Figures from logs with impossible values, and from jobs whose times are unknown.

load ../helpers

NOON=1709640000 # of 2024-03-05, in UTC
MIB=1048576

log() {
    TZ=UTC "$TOOLS/darshan_log" "uid=$UID" "$@" logs/ >/dev/null
}

# cells FILE COLUMN...: those columns, with commas between them and blanks between rows.
cells() {
    python3 -c 'import csv, sys
rows = csv.DictReader(open(sys.argv[1]))
print(*(",".join(row[name] for name in sys.argv[2:]) for row in rows))' "$@"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir logs
    log jobid=1 files=3 read=$MIB first_write=-131064
    log jobid=2 files=3 first_write_s=-5
    log jobid=3 files=3 first_write_s=$NOON
    log jobid=4 end=0
    log jobid=4 start=$((NOON + 100))
    log jobid=5 end=$((NOON - 3600))
    log jobid=6 end=-1
    log jobid=7
    log jobid=8 write=0
    log jobid=9 first_write=-1
    cat >sacct.txt <<-EOF
	JobID|User|State|NodeList
	20|user01|COMPLETED|cn01
	21|user01|TIMEOUT|cn01
	22|user01|CANCELLED by 5|None assigned
	23|user01|PENDING|None assigned
	EOF
    cat >started.txt <<-EOF
	JobID|User|State|Start
	24|user01|COMPLETED|2024-03-05T10:00:00
	EOF
    echo '{"timezone": "UTC", "darshan_log_dirs": "logs", "mount_to_fsname": {"^/scratch": "scratch"},
        "sacct_files": "sacct.txt"}' >site.conf
    sed s/sacct.txt/started.txt/ site.conf >started.conf
    mount_site -c started.conf
    export STARTED=$MNT
    mount_site -c site.conf
}

setup() {
    cd "$MNT/jobs" || return
}

@test "one rank's negative bytes make their sums unknown, and leave the other direction" {
    for job in 1 9; do
        same "$(jq -c '.modules.posix | [.write_bytes, .agg_perf_by_slowest, .caveats]' \
            $job/darshan/perf.json)" '[null,null,["impossible_counts"]]'
        same "$(jq .modules.posix.counters.POSIX_BYTES_WRITTEN $job/darshan/totals.json)" null
    done
    same "$(cells 1/darshan/files.csv write_bytes caveats)" ",impossible_counts $MIB, $MIB,"
    same "$(cells 1/darshan/filesystems.csv read_bytes write_bytes)" "$((3 * MIB)),"
    same "$(jq -c '[.darshan_tot_bytes_written_posix, .darshan_biggest_write_fs_bytes,
        .darshan_biggest_write_api_bytes, .darshan_tot_bytes_read_posix, ._file_system]' \
        1/summary.json)" "[null,null,null,$((3 * MIB)),\"scratch\"]"
    contains "$(jq .notes 1/summary.json)" impossible_counts
    same "$(jq -c '[.write_bytes, .caveats[0].code]' 1/diagnosis.json)" '[null,"impossible_counts"]'
}

@test "counters.csv shows the stored value, and the caveat on that record's rows" {
    same "$(grep POSIX_BYTES_WRITTEN 1/darshan/counters.csv | cut -d , -f 5,10 | xargs)" \
        "-131064,impossible_counts $MIB, $MIB,"
}

@test "the day's files do not take negative bytes for none" {
    cd ../days/2024-03-05
    contains "$(cells darshan_logs.csv jobid read_bytes write_bytes) " "1,$((3 * MIB)), "
    same "$(sqlite3 darshan_index.sqlite3 "SELECT bytes_read, bytes_written FROM summaries
        JOIN headers USING (log_id) WHERE jobid = 1")" "$((3 * MIB))|"
    same "$(cells top_filesystems.csv write_bytes notes)" \
        "$((11 * MIB)),2 logs with impossible counts"
    contains "$(cat scoreboard.txt)" "negative byte counts of 2 logs"
}

@test "a timer that is negative, or far longer than the run, gives no time and no rate" {
    for job in 2 3; do
        same "$(jq -c '.modules.posix | [.write_bytes, .agg_time_by_slowest, .agg_perf_by_slowest,
            .caveats]' $job/darshan/perf.json)" "[$((3 * MIB)),null,null,[\"impossible_times\"]]"
        same "$(jq .modules.posix.counters.POSIX_F_WRITE_TIME $job/darshan/totals.json)" null
        same "$(cells $job/darshan/filesystems.csv io_time_s caveats)" ,impossible_times
        same "$(cells $job/darshan/files.csv write_time_s)" " 1 1"
        same "$(jq -c '[.darshan_io_time, .darshan_max_f_write_time_posix]' $job/summary.json)" \
            '[null,null]'
        same "$(jq -c '[.verdict, .caveats[0].code]' $job/diagnosis.json)" '["unknown","bad_timers"]'
    done
}

@test "an end before the start is unknown, and the run counts up to its last I/O" {
    for job in 5 6; do
        same "$(jq -c '.logs[0] | [.end, .run_time_s]' $job/darshan/header.json)" '[null,null]'
        same "$(jq "._datetime_end - $NOON | . > 3 and . < 10" $job/summary.json)" true
        lacks "$(cat $job/summary.json)" "has not ended"
        same "$(jq -c '[.write_bytes, .run_s < 5, [.caveats[].code]]' $job/diagnosis.json)" \
            "[$MIB,true,[\"no_end\"]]"
    done
}

@test "a log without an end does not overlap the logs after it" {
    same "$(jq '.modules.posix.agg_time_by_slowest ==
        ([.logs[].modules.posix.agg_time_by_slowest] | add)' 4/darshan/perf.json)" true
}

@test "a job that read nothing read 0 bytes" {
    same "$(jq -c '[.darshan_biggest_read_api_bytes, .darshan_biggest_read_api_files,
        .darshan_biggest_read_fs_bytes, .darshan_biggest_read_api]' 7/summary.json)" '[0,0,0,null]'
    contains "$(cells ../days/2024-03-05/summaries.csv _jobid darshan_biggest_{read,write}_api_bytes)" \
        "7,0,$MIB"
    same "$(jq -c '[.darshan_biggest_write_api_bytes, .darshan_agg_perf_by_slowest_posix,
        has("darshan_io_time")]' 8/summary.json)" '[0,0,true]'
}

@test "a finished job whose times are unknown has run, and is not running" {
    for job in 20 21 "$STARTED/jobs/24"; do
        same "$(jq -c '[.verdict, .run_s]' "$job/diagnosis.json")" '["unknown",null]'
        same "$(jq ._datetime_end "$job/summary.json")" null
        for file in diagnosis.txt summary.json report.html; do
            run -0 tr -s ' \n' ' ' <"$job/$file"
            contains "$output" "records do not say when it"
            lacks "$output" "has not"
        done
    done
    same "$(jq -r .verdict {22,23}/diagnosis.json | xargs)" "not_started not_started"
}
