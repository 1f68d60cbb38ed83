#!/usr/bin/env bats
# Tables of logs and tables of jobs join, whatever number Darshan was given.

load ../helpers

D=2024-03-05T
NOON=1709640000

log() {
    TZ=UTC "$TOOLS/darshan_log" "$@" logs/ >/dev/null
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cat >sacct.txt <<END
JobID|JobIDRaw|User|UID|State|Start|End
12_3|15|ann|5001|COMPLETED|${D}12:00:00|${D}12:30:00
20+0|20|ann|5001|COMPLETED|${D}12:00:00|${D}12:30:00
20+1|21|ann|5001|COMPLETED|${D}12:00:00|${D}12:30:00
30|30|ann|5001|COMPLETED|${D}02:00:00|${D}03:00:00
31|31|ann|5001|COMPLETED|${D}02:00:00|${D}03:00:00
32|32|ann|5001|COMPLETED|${D}12:00:00|${D}12:30:00
40|40|ann|5001|COMPLETED|${D}12:00:00|${D}12:30:00
50_1|51|ann|5001|COMPLETED|2024-03-04T23:00:00|2024-03-04T23:30:00
60|60|ann|5001|COMPLETED|${D}12:00:00|
END
    log jobid=15 uid=5001 user=ann start=$((NOON + 1)) write=15
    log jobid=20 uid=5001 user=ann start=$((NOON + 2)) write=20
    log jobid=30 pid=30 uid=5002 user=bob start=$((NOON + 3)) write=30 # another user's pid
    log jobid=31 pid=31 uid=5001 user=ann start=$((NOON + 4)) write=31 # the owner's, hours later
    log jobid=32 pid=32 uid=5001 user=ann start=$((NOON + 5)) write=32 # the job's own, by chance
    log jobid=40 uid=5002 user=bob start=$((NOON + 6)) write=40        # claims another's job
    log jobid=51 uid=5001 user=ann start=$((NOON + 7)) write=51        # by a clock that is off
    log jobid=70 uid=5001 user=ann start=$((NOON + 8)) write=70        # of no job of the scheduler
    log jobid=70 uid=5001 user=ann start=$((NOON + 9)) first_write=-5 pid=2
    cat >conf <<'END'
{"timezone": "UTC", "sacct_files": "sacct.txt", "darshan_log_dirs": "logs",
 "mount_to_fsname": {"^/scratch": "scratch"}}
END
    mount_site -c conf
}

# cells FILE COLUMN...: those cells of each row, with ":" between cells and blanks between rows.
cells() {
    python3 - "$MNT/$1" "${@:2}" <<'END'
import csv, sys
rows = csv.DictReader(open(sys.argv[1], newline=""))
print(*(":".join(row[name] for name in sys.argv[2:]) for row in rows))
END
}

@test "each table of logs has the id that the scheduler gives the job" {
    local expected='15:12_3 20:20 30:30 31:31 32:32 40: 51:50_1 70:70 70:70'
    same "$(cells days/2024-03-05/darshan_logs.csv jobid scheduler_jobid)" "$expected"
    same "$(cells days/2024-03-05/summaries.csv _jobid scheduler_jobid)" "$expected"
    same "$(cells fs/scratch/2024-03-05/targets/OST0000/jobs.csv jobid scheduler_jobid)" "$expected"
    same "$(cells users/bob/2024-03-05/darshan_logs.csv jobid scheduler_jobid)" '30:30 40:'
    same "$(cells jobs/12_3/umami.csv jobid scheduler_jobid)" 15:12_3
}

@test "the components of a heterogeneous job share the leader's logs, which count once" {
    contains "$(cells days/2024-03-05/jobs.csv jobid darshan_jobid write_bytes)" \
        '12_3:15:15 20+0:20:20 20+1:20: '
    contains "$(grep -F 20+1, "$MNT/days/2024-03-05/jobs.csv")" \
        'any logs are counted in the row of component 0'
    for id in 20 20+0 20+1; do
        same "$(jq .modules.posix.write_bytes "$MNT/jobs/$id/darshan/perf.json")" 20
    done
}

@test "a log whose id is its pid is a run of its own, unless it fits the job of that id" {
    same "$(cells days/2024-03-05/jobs.csv jobid user write_bytes | xargs -n 1 | grep ^3 | xargs)" \
        '30:ann: 31:ann: 32:ann:32 30:bob:30 31:ann:31'
    absent "$MNT/jobs/30/darshan" "$MNT/jobs/31/darshan"
    same "$(jq .modules.posix.write_bytes "$MNT/users/bob/2024-03-05/jobs/30/darshan/perf.json")" 30
    contains "$(cat "$MNT/status/errors.log")" 'claims job 40'
    lacks "$(cat "$MNT/status/errors.log")" 'claims job 3'
}

@test "a job has no total of bytes if one of its logs has none" {
    contains "$(cells days/2024-03-05/jobs.csv jobid read_bytes write_bytes) " ' 70:0: '
}

@test "a finished job without an end does not run until now" {
    same "$(jq -c '[.start, .end]' "$MNT/jobs/60/info.json")" '["2024-03-05T12:00:00Z",null]'
    lacks "$(ls "$MNT/jobs/60")" concurrent.json
    absent "$MNT/jobs/60/fs"
}

@test "a scheduler that fails leaves the id empty, and a late dump fills it in" {
    cd "$BATS_TEST_TMPDIR"
    log jobid=15 uid=5001 user=ann start=$NOON
    echo 'this is no dump' >sacct.txt
    echo '{"timezone": "UTC", "sacct_files": "sacct.txt", "darshan_log_dirs": "logs",
           "live_ttl": "1s"}' >conf
    mount_site -c conf
    same "$(cells days/2024-03-05/darshan_logs.csv jobid scheduler_jobid)" 15:
    cp "$BATS_FILE_TMPDIR/sacct.txt" sacct.txt
    is_filled_in() { [[ $(cells days/2024-03-05/darshan_logs.csv scheduler_jobid) == 12_3 ]]; }
    eventually is_filled_in
}
