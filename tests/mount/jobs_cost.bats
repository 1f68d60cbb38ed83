#!/usr/bin/env bats
# What questions about jobs cost, at a site with many dumps.

load ../helpers
load ../cost

HEADER='JobID|JobIDRaw|User|State|Submit|Start|End'
DUMPS=120

day() {
    date -u -d "@$((TODAY - $1 * 86400))" +%F
}

# The dump of N days ago has the jobs N001 to N200, of 20 users. "gone" ran only in the oldest.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    export TODAY=$(($(date +%s) / 86400 * 86400))
    mkdir dumps
    python3 - "$TODAY" "$DUMPS" "$HEADER" <<'END'
import os, sys, time
today, dumps, header = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
for age in range(1, dumps + 1):
    midnight = today - age * 86400
    path = time.strftime("dumps/%F.txt", time.gmtime(midnight))
    with open(path, "w") as dump:
        print(header, file=dump)
        for n in range(1, 201):
            job, start = age * 1000 + n, midnight + 7201 + n * 300
            user = "gone" if (age, n) == (dumps, 1) else f"u{n % 20}"
            print(job, job, user, "COMPLETED", start, start, start + 60, sep="|", file=dump)
    os.utime(path, (midnight + 86400 - 60,) * 2)
END
    touch -d '1 hour ago' dumps
    export DUMP_BYTES
    DUMP_BYTES=$(stat -c %s "dumps/$(day $DUMPS).txt")
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# mount_dumps FOLDER [LIVE_TTL]
mount_dumps() {
    FOLDER=$1
    echo "{\"timezone\": \"UTC\", \"live_ttl\": \"${2:-1h}\", \"sacct_files\": \"$1/%Y-%m-%d.txt\"}" >conf
    mount_site -c conf
}

# reads_dumps LIMIT COMMAND...: the command reads no more bytes than that many dumps have.
reads_dumps() {
    measure "$FOLDER" "${@:2}" >output
    at_most "$BYTES" $(($1 * DUMP_BYTES))
}

@test "on an empty cache, each question reads only the dumps that it needs" {
    mount_dumps "$BATS_FILE_TMPDIR/dumps"
    reads_dumps 2 cat "$MNT/jobs/1007/info.json"
    at_most "$CALLS" 100
    same "$(jq -r .user output)" u7
    reads_dumps 2 cat "$MNT/jobs/1007/concurrent.json"
    same "$(jq .numjobs output)" 1
    reads_dumps 0 stat "$MNT/users/u7"
    reads_dumps 10 ls "$MNT/jobs"
    same "$(sort -n output | sed -n '1p;$p' | xargs)" "1001 5200"
    reads_dumps 50 ls "$MNT/users/u7"
    same "$(grep -c '^2' output)" 31
}

@test "old and absent jobs are looked for once, and then cost what a new one does" {
    mount_dumps "$BATS_FILE_TMPDIR/dumps"
    absent "$MNT/jobs/999999"
    at_most "$(sqlite3 "$TOKIOFS_CACHE_DIR"/indexes/sacct_files*.sqlite3 'SELECT count(*) FROM runs')" 1000
    reads_dumps 0 absent "$MNT/jobs/999998" "$MNT/users/nobody"
    at_most "$CALLS" 40
    reads_dumps 0 stat "$MNT/users/gone"
    reads_dumps 2 cat "$MNT/jobs/100007/info.json"
    at_most "$CALLS" 60
    reads_dumps 0 ls -l "$MNT/users"
    same "$(grep -c ^d output)" 21
    at_most "$CALLS" 200
}

has_state() {
    [[ $(jq -r .state "$MNT/jobs/$1/info.json" 2>/dev/null) == "$2" ]]
}

@test "a growing dump is read from where it was left, unless it was written anew" {
    local dump times="$TODAY|$TODAY|$((TODAY + 1))"
    dump=dumps/$(day 0).txt
    mkdir dumps
    { echo "$HEADER" && seq 4000 | sed "s/.*/&|&|u1|FAILED|$times/"; } >"$dump"
    touch -d '1 hour ago' "$dump" dumps
    mount_dumps "$PWD/dumps"
    has_state 1 FAILED
    printf '%s' "5000|5000|u1|FAILED|$times"$'\n500' >>"$dump"
    measure "$PWD/dumps" has_state 5000 FAILED
    at_most "$BYTES" $(($(stat -c %s "$dump") / 3))
    echo "1|5001|u1|FAILED|$times" >>"$dump"
    same "$(jq -c '[.state, .notes]' "$MNT/jobs/5001/info.json")" '["FAILED",null]'

    sed 's/^2000|2000|u1|FAILED/2000|2000|u1|TIMEOUT/' "$dump" >changed
    cat changed >"$dump"
    has_state 2000 TIMEOUT
}

@test "a late dump adds to a finished job, and a dump may be compressed before it is read" {
    local first=$((TODAY - 60 * 86400))
    mkdir dumps
    printf '%s\n' "$HEADER" "7|7|u1|COMPLETED|$((first + 60))|$((TODAY - 9000))|$((TODAY - 8000))" >"dumps/$(day 1).txt"
    printf '%s\n' "$HEADER" "9000|9000|u1|FAILED|$first|$first|$first" >"dumps/$(day 70).txt"
    touch -d '80 days ago' "dumps/$(day 70).txt" dumps
    echo '{"timezone": "UTC", "live_ttl": "1s", "sacct_files": "dumps/%Y-%m-%d.txt*"}' >conf
    mount_site -c conf
    has_state 7 COMPLETED
    gzip "dumps/$(day 70).txt"
    touch -d '80 days ago' dumps
    has_state 9000 FAILED

    printf '%s\n' "$HEADER" "7|7|u1|REQUEUED|$first|$first|$((first + 60))" >"dumps/$(day 60).txt"
    has_both_runs() { grep -q REQUEUED "$MNT/jobs/7/tasks.csv"; }
    eventually has_both_runs
}

@test "a long window's jobs, and a user's, are listed in little memory" {
    awk -v header="$HEADER|JobName" 'BEGIN {
        print header
        name = sprintf("%0900d", 0)
        for (job = 1; job <= 60000; job++) {
            start = 1709251200 + (60000 - job) * 40
            print job "|" job "|u" job % 100 "|COMPLETED|" start "|" start "|" start + 30 "|" name
        }
    }' >sacct.txt
    touch -d '1 hour ago' sacct.txt .
    echo '{"timezone": "UTC", "sacct_files": "sacct.txt", "worker_memory": "56M"}' >conf
    mount_site -c conf
    same "$(cut -d , -f 1 "$MNT/users/u7/2024-03/jobs.csv" | sed -n '2p;$p;$=' | xargs)" "59907 7 601"
    same "$(cut -d , -f 1 "$MNT/days/2024-03/jobs.csv" | sed -n '2p;$p;$=' | xargs)" "60000 1 60001"
}
