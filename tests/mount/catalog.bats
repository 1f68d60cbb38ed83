#!/usr/bin/env bats
# From a job id to its Darshan logs, in folders that change and that anyone may write to.

load ../helpers
load catalog

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    site_conf
}

bytes_are() {
    [[ $(jq .modules.posix.total_bytes "$MNT/jobs/$1/darshan/perf.json") == "$2" ]]
}

is_gone() {
    absent "$1"
}

# How many logs the index has ever read, and how many it has summarised.
work_done() {
    sqlite3 "$TOKIOFS_CACHE_DIR"/indexes/darshan-*.sqlite3 \
        "SELECT max(id), (SELECT count(*) FROM summaries) FROM logs"
}

@test "logs are found by their header, whatever they are called and wherever they are" {
    write_logs <<-EOF
	id=1 posix=/scratch/a:0:1
	id=2 name=flat.darshan start=2024-03-06T08:00 posix=/scratch/a:0:2
	id=3 name=deep/er/x_id99_notes start=2024-03-07T08:00 posix=/scratch/a:0:3
	id=4 name=2019/1/1/misfiled.darshan start=2024-03-08T08:00 posix=/scratch/a:0:4
	EOF
    echo "not a log" >logs/README
    same "$(show days/2024-03/darshan_logs.csv | columns 1,9)" "1,1 2,2 3,3 4,4"
    same "$(names jobs | tr ' ' '\n' | sort | paste -sd ' ')" "1 2 3 4"
    same "$("$TOKIOFS" cat --darshan logs jobs/3/info.json | jq -r .provider)" darshan
    fails_with 'no source knows of' show jobs/99/info.json
}

@test "a log that arrives, is replaced or is removed is noticed" {
    local log
    mkdir logs
    site_conf '"live_ttl": "100ms",'
    mount_site -c site.conf
    absent "$MNT/jobs/1"
    log=$(write_logs <<<"id=1 posix=/scratch/a:0:10")
    eventually bytes_are 1 10
    write_logs <<<"id=1 start=2024-03-06T00:10 name=second posix=/scratch/a:0:5"
    eventually bytes_are 1 15

    cat "$(write_logs new <<<"id=1 posix=/scratch/a:0:20")" >"$log"
    eventually bytes_are 1 25
    eventually grep -q ^0,20,1, "$MNT/days/2024-03-05/usage.csv"
    cat "$(write_logs new <<<"id=2 posix=/scratch/a:0:30")" >"$log"
    eventually bytes_are 2 30

    rm -r logs/2024
    eventually is_gone "$MNT/jobs/2"
    eventually is_gone "$MNT/days/2024-03-05"
    eventually bytes_are 1 5
}

@test "a new log costs that log, and a job's logs are found without summarising any" {
    seq -f 'id=%g posix=/scratch/a:0:1' 1100 | write_logs >/dev/null
    same "$(job_bytes 7)" 1
    same "$(work_done)" "1100|0"
    same "$(show days/2024-03-05/usage.csv | columns 3)" 1100
    write_logs <<<"id=2000 posix=/scratch/a:0:1"
    same "$(show days/2024/usage.csv | columns 3)" 1101
    same "$(work_done)" "1101|1101"
}

@test "a recent job or day does not wait for the logs of earlier years" {
    seq -f 'id=%g start=2021-01-01 posix=/scratch/a:0:1' 1100 | write_logs >/dev/null
    write_logs <<<"id=2000 posix=/scratch/a:0:3"
    same "$(job_bytes 2000)" 3
    same "$(show days/latest/usage.csv | columns 2)" 3
    contains "$(names days)" "2021-01-01 2024-03-05"
    same "$(work_done)" "1|1"
    same "$(job_bytes 7)" 1
}

@test "of jobs that share an id the newest wins, and a system or a date chooses" {
    write_logs logs/old <<<"id=7 start=2023-01-10T08:00 posix=/scratch/a:0:1"
    write_logs logs <<-EOF
	id=7 start=2023-06-01T08:00 posix=/scratch/a:0:2
	id=7 start=2024-03-05T23:00 posix=/scratch/a:0:4
	id=7 start=2024-03-06T01:00 posix=/scratch/a:0:8
	EOF
    site_conf '"darshan_log_dirs": {"east": "logs/", "west": "logs/old"},'
    same "$(job_bytes 7) $(job_bytes 7@west) $(job_bytes 7@2023-06-01) $(job_bytes 7@2024-03-05)" \
        "12 1 2 12"
    fails_with 'no source knows of' show jobs/7@east@2023-01-10/info.json
    fails_with 'no source knows of' show jobs/7@north/info.json
}

@test "log folders may be named by a template" {
    write_logs logs/a-2024 <<<"id=1 posix=/scratch/a:0:1"
    write_logs logs/b-2024 <<<"id=2 posix=/scratch/a:0:2"
    site_conf '"darshan_log_dirs": "logs/*-%Y",'
    same "$(show days/2024-03-05/usage.csv | columns 2,3)" 3,2
    rm -r logs/b-2024
    same "$(show days/2024-03-05/usage.csv | columns 2,3)" 1,1
}

@test "a log cut anywhere makes its job EIO, unless a whole copy is there" {
    write_logs >paths <<-EOF
	id=1 posix=/scratch/a:0:1
	id=1 start=2024-03-05T09:00 posix=/scratch/a:0:1
	id=2 posix=/scratch/a:0:2
	id=3 name=any.darshan posix=/scratch/a:0:3
	id=4 posix=/scratch/a:0:4
	EOF
    cp "$(grep _id4- paths)" logs/
    truncate -s 100 "$(head -n 1 paths)" "$(grep _id4- paths)"
    truncate -s 0 "$(grep _id2- paths)"
    truncate -s -5 logs/any.darshan
    mount_site -c site.conf
    for id in 1 2 3; do
        fails_with "Input/output error" cat "$MNT/jobs/$id/darshan/perf.json"
    done
    bytes_are 4 4
    grep -F "$(grep _id2- paths | xargs basename)" "$MNT/status/errors.log"
    contains "$(cat "$MNT/days/2024-03-05/scoreboard.txt")" "5 logs, 3 unreadable"
}

@test "FIFOs and links to folders are not followed, but the root may be a symlink" {
    write_logs real <<<"id=1 posix=/scratch/a:0:1"
    ln -s real logs
    write_logs private <<<"id=2 posix=/scratch/a:0:2"
    ln -s "$PWD/private" logs/2024/3/5/folder
    mkfifo logs/2024/3/5/user01_sim_id1_3-5-1-1_1.darshan
    same "$(show days/2024-03-05/darshan_logs.csv | columns 1,12)" 1,ok
    same "$(job_bytes 1)" 1
}

@test "a folder swapped for a symlink after it was indexed is not entered" {
    write_logs <<<"id=1 posix=/scratch/a:0:1"
    site_conf '"live_ttl": "1h",'
    show jobs/1/info.json
    mv logs/2024/3 elsewhere
    ln -s "$PWD/elsewhere" logs/2024/3
    fails_with 'Not a directory' show jobs/1/darshan/perf.json
}

@test "a header is believed only of its file's owner, or of a trusted owner of the logs" {
    need_root
    write_logs <<-EOF
	id=1 name=own.darshan posix=/scratch/a:0:1
	id=1 name=kept.darshan start=2024-03-05T08:10 posix=/scratch/a:0:2
	id=1 name=forged.darshan start=2024-03-05T08:20 posix=/scratch/a:0:4
	id=1 name=user01_sim_id1_3-5-1-1_1.darshan
	EOF
    truncate -s 50 logs/user01_sim_id1_3-5-1-1_1.darshan
    chown 54001 logs/own.darshan
    chown 54009 logs logs/kept.darshan
    chown 54002 logs/forged.darshan logs/user01_sim_id1_3-5-1-1_1.darshan
    same "$(job_bytes 1)" 3
    contains "$(show days/2024..now/darshan_logs.csv)" "not believed, since it belongs to uid 54002"
}

@test "another user's log never joins a job, with or without a scheduler" {
    need_root
    chown 54001 "$(write_logs <<<"id=1 posix=/scratch/a:0:1")"
    chown 54002 "$(write_logs <<<"id=2 uid=54002 user=user02 posix=/scratch/a:0:4")"
    show jobs/1/info.json
    chown 54002 "$(write_logs <<<"id=1 uid=54002 user=user02 start=2024-03-05T08:01 posix=/scratch/a:0:2")"
    chown 54001 "$(write_logs <<<"id=2 posix=/scratch/a:0:8")"
    same "$(job_bytes 1) $(job_bytes 2)" "1 4"

    cat >sacct.txt <<-EOF
	JobID|UID|Start|End
	1|54002|2024-03-05T08:00:00|2024-03-05T09:00:00
	2|54001|2024-03-05T08:00:00|2024-03-05T09:00:00
	EOF
    site_conf '"sacct_files": "sacct.txt",'
    same "$(job_bytes 1) $(job_bytes 2)" "2 8"
    same "$(show days/2024-03-05/jobs.csv | columns 1,2,9)" "1,user02,2 2,user01,8"
}

@test "a log's name cannot put it in the folder of another account" {
    need_root
    chown 54002 "$(write_logs <<<"id=1 uid=54002 user=root posix=/scratch/a:0:1")"
    same "$(names users)" 54002
}

@test "each run of a requeued job has its own logs in jobs.csv" {
    write_logs <<-EOF
	id=1 start=2024-03-05T08:00:05 posix=/scratch/a:0:1
	id=1 start=2024-03-05T08:03:05 posix=/scratch/a:0:2
	EOF
    cat >sacct.txt <<-EOF
	JobID|State|Start|End
	1|REQUEUED|2024-03-05T08:00:00|2024-03-05T08:02:00
	1|COMPLETED|2024-03-05T08:03:00|2024-03-05T08:05:00
	EOF
    site_conf '"sacct_files": "sacct.txt",'
    same "$(show days/2024-03-05/jobs.csv | columns 4,9)" "REQUEUED,1 COMPLETED,2"
}

# As root, but with no right to read what the mode bits do not allow.
unprivileged() {
    if ((EUID == 0)); then
        setpriv --bounding-set -dac_override,-dac_read_search "$TOKIOFS" "$1" -c site.conf "${@:2}"
    else
        "$TOKIOFS" "$1" -c site.conf "${@:2}"
    fi
}

@test "check says which permission is lacking" {
    need_root
    local log
    log=$(write_logs <<<"id=1 posix=/scratch/a:0:1")
    chown 54001:54001 "$log"
    chmod 0400 "$log"
    run -1 unprivileged check
    contains "$output" "mode 0400 and owner 54001, so make it readable by a group of ours"
    contains "$output" CAP_DAC_READ_SEARCH
    chmod 0440 "$log"
    run -1 unprivileged check
    contains "$output" "run tokiofs in group 54001"
    fails_with "permission denied" unprivileged cat jobs/1/darshan/perf.json
    run -0 "$TOKIOFS" check -c site.conf
    contains "$output" "1 log, the newest of 2024-03-05"
}

@test "an unreadable day folder fails its day, but a stray one fails nothing" {
    write_logs <<-EOF
	id=1 posix=/scratch/a:0:1
	id=2 start=2024-04-01 posix=/scratch/a:0:2
	EOF
    mkdir -m 0 logs/2024/3/5/stray
    chmod 0 logs/2024/4/1
    run -0 unprivileged cat days/2024-03-05/usage.csv jobs/1/info.json
    fails_with "2024/4/1: permission denied" unprivileged cat days/2024-04-01/usage.csv
    fails_with "2024/4/1: permission denied" unprivileged cat jobs/2/info.json
    chmod 0755 logs/2024/4/1 logs/2024/3/5/stray
    unprivileged cat jobs/2/info.json
}

@test "the index outlasts a root that is not mounted for a while" {
    write_logs <<<"id=1 posix=/scratch/a:0:1"
    show days/2024-03-05/usage.csv
    mv logs away
    fails_with 'No such file' show jobs/1/info.json
    run -1 "$TOKIOFS" check -c site.conf
    contains "$output" "logs: not found"
    mv away logs
    same "$(job_bytes 1) $(work_done)" "1 1|1"
}

@test "a search of the folder that holds the mount and the cache stays out of both" {
    write_logs <<<"id=1 posix=/scratch/a:0:1"
    mount_site --darshan "$BATS_TEST_TMPDIR"
    bytes_are 1 1
    TOKIOFS_CACHE_DIR=$PWD/other "$TOKIOFS" cat --darshan . jobs/1/info.json
    same "$(sqlite3 other/indexes/darshan-*.sqlite3 \
        "SELECT count(*) FROM folders WHERE path LIKE '$MNT%' OR path LIKE '%/other%'")" 0
}

@test "workers that meet a cold index share the work" {
    seq -f 'id=%g posix=/scratch/a:0:1' 200 | write_logs >/dev/null
    seq 8 | xargs -P 8 -I {} "$TOKIOFS" cat -c site.conf jobs/{}/info.json >/dev/null
    same "$(work_done)" "200|0"
}

@test "earlier runs are those of the same user, program and scale" {
    write_logs <<-EOF
	id=1 start=2024-01-01 posix=/scratch/a:0:1
	id=2 start=2024-01-02 exe=./sim posix=/home/a:0:2
	id=3 start=2024-01-03 posix=/scratch/a:0:3
	id=4 start=2024-01-04 nprocs=8 posix=/scratch/a:0:4
	id=5 start=2024-01-05 exe=/bin/oldsim posix=/scratch/a:0:5
	id=6 start=2024-01-06 uid=54002 posix=/scratch/a:0:6
	id=7 start=2024-01-07 posix=/scratch/a:0:7
	EOF
    same "$("$TOOLS/catalog_ask" site.conf similar 7 2)" $'2 2 /home\n3 3 scratch'
}

@test "the logs on an OST are those with files on it, on that file system, at the time" {
    write_logs <<-EOF
	id=1 start=2024-03-04T23:59:30 posix=/scratch/a:40:80:3+7 posix=/scratch/b:0:1:3 posix=/scratch/c:9:9:4
	id=2 posix=/scratch10/a:0:2:3 posix=/scratch/a:0:2:4
	id=3 start=2024-03-04T08:00 posix=/scratch/a:0:3:3
	EOF
    same "$("$TOOLS/catalog_ask" site.conf ost scratch 3 2024-03-05)" "1 2 20 41"
}

@test "a log that is overwritten after its day was summed is summed again" {
    local log
    log=$(write_logs <<<"id=1 posix=/scratch/a:0:1")
    site_conf '"live_ttl": "1h",'
    show days/2024-03-05/usage.csv
    cat "$(write_logs new <<<"id=1 posix=/scratch/a:0:2")" >"$log"
    same "$(show days/2024-03-05/usage.csv | columns 2)" 2
}

@test "damage within a log's records leaves the rest of its day" {
    write_logs >paths <<-EOF
	id=1 posix=/scratch/a:0:1
	id=2 posix=/scratch/a:0:2
	EOF
    local log
    log=$(head -n 1 paths)
    printf 'damage' | dd of="$log" bs=1 seek=$(($(stat -c %s "$log") - 20)) conv=notrunc status=none
    same "$(show days/2024-03-05/darshan_logs.csv | columns 1,9,12)" "1,,unreadable 2,2,ok"
}

@test "a damaged index is made again" {
    seq -f 'id=%g posix=/scratch/a:0:1' 50 | write_logs >/dev/null
    show days/2024-03-05/usage.csv >before
    local index
    index=$(echo "$TOKIOFS_CACHE_DIR"/indexes/darshan-*.sqlite3)
    head -c 30000 /dev/zero | tr '\0' x | dd of="$index" bs=4096 seek=2 conv=notrunc status=none
    show days/2024-03-05/usage.csv | same_bytes - before
}

@test "the index's schema, whose hash names its file, lists the packed numbers in their order" {
    write_logs <<<'id=1 posix=/scratch/a:65:66'
    "$TOKIOFS" cat -c site.conf jobs/1/summary.json >/dev/null
    index=$(echo "$TOKIOFS_CACHE_DIR"/indexes/darshan-*.sqlite3)
    sqlite3 "$index" '.schema summaries' | grep -oP '/\* \K.*(?= \*/)' | tr ' ' '\n' >names
    sqlite3 "$index" "SELECT writefile('packed', packed) FROM summaries"
    od -An -v -w8 -td8 packed | tr -d ' ' | paste -d = names - >fields
    for field in read_bytes=65 write_bytes=66 posix_bytes=131 bytes_read=65 bytes_written=66 posix_files=1; do
        grep -qx "$field" fields
    done
}
