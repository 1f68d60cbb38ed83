# Jobs from saved sacct output and from Darshan's headers, and the Cray node table.
load ../helpers

HEADER='JobID|JobIDRaw|User|UID|State|Submit|Start|End|NodeList|JobName'

# dump SYSTEM DAY: saves the rows on standard input as a dump that was finished long ago.
dump() {
    mkdir -p "dumps/$1/${2%%-*}"
    { echo "$HEADER" && cat; } >"dumps/$1/${2%%-*}/$2.txt"
    touch -d "$2 23:59 UTC" "dumps/$1/${2%%-*}/$2.txt"
}

write_conf() {
    cat >conf <<END
{"timezone": "UTC", "darshan_log_dirs": "logs", "xtdb2proc_file": "sdb", ${1:-}
 "sacct_files": {"elm": "dumps/elm/%Y/%Y-%m-%d.txt", "oak": "dumps/oak/%Y/%Y-%m-%d.txt"}}
END
}

log() {
    "$TOOLS/darshan_log" uid=5001 user=user01 runtime=60 "$@" logs/ >/dev/null
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir logs
    dump elm 2023-01-10 <<END
10|10|user02|5002|COMPLETED|2023-01-10T08:00:00|2023-01-10T08:00:00|2023-01-10T08:01:00|nid00001|old
10.0|10.0|||COMPLETED|2023-01-10T08:00:00|2023-01-10T08:00:00|2023-01-10T08:01:00|nid00001|old-step
END
    dump oak 2023-06-01 <<END
10|10|user03|5003|COMPLETED|2023-06-01T08:00:00|2023-06-01T08:00:00|2023-06-01T08:01:00|gpu1|other
END
    dump elm 2024-03-05 <<END
10|10|user01|5001|COMPLETED|2024-03-05T08:00:00|2024-03-05T09:00:00|2024-03-05T10:00:00|nid0000[1-2]|=1+1
10.0|10.0|||COMPLETED|2024-03-05T09:00:00|2024-03-05T09:00:00|2024-03-05T09:30:00|nid00001|step
11|11|user01|5001|RUNNING|2024-03-05T08:00:00|2024-03-05T09:30:00|Unknown|nid0000[3-6]|overnight
12|12|user01|5001|REQUEUED|2024-03-05T11:00:00|2024-03-05T11:00:00|2024-03-05T11:10:00|nid00001|again
12|12|user01|5001|PENDING|2024-03-05T11:10:00|Unknown|Unknown|None assigned|again
20_[1-2]|20|user01|5001|PENDING|2024-03-05T12:00:00|Unknown|Unknown|None assigned|array
20_0|21|user01|5001|COMPLETED|2024-03-05T12:00:00|2024-03-05T12:00:00|2024-03-05T12:05:00|nid00001|array
sacct: error: a stray message
13|13|user01|5001|COMPLETED|2024-03-05T13:00:00|2024-03-05T13:00:00|2024-03-05T13:01:00|n[1-9999][1-9999]|vast
END
    dump elm 2024-03-06 <<END
11|11|user01|5001|TIMEOUT|2024-03-05T08:00:00|2024-03-05T09:30:00|2024-03-06T01:00:00|nid0000[3-6]|overnight
12|12|user01|5001|COMPLETED|2024-03-05T11:10:00|2024-03-06T02:00:00|2024-03-06T02:20:00|nid00002|again
20_1|22|user01|5001|FAILED|2024-03-05T12:00:00|2024-03-06T03:00:00|2024-03-06T03:05:00|nid00002|array
20_2|20|user01|5001|COMPLETED|2024-03-05T12:00:00|2024-03-06T03:00:00|2024-03-06T03:06:00|nid00002|array
END
    log jobid=10 start=1709629260 exe=/bin/ours
    log jobid=10 start=1673337600 exe=/bin/earlier uid=5002 user=user02
    log jobid=21 start=1709640000 exe=/bin/task0
    log jobid=20 start=1709694000 exe=/bin/task2
    log jobid=99 start=1709629200 exe=/bin/unscheduled
    cat >sdb <<END
# a comment
processor_id=1,x_coord=0,y_coord=0,z_coord=0,processor_status='up',processor_spec='a,b=c'
processor_id=2,x_coord=9,y_coord=9,z_coord=9,processor_status='down'
processor_id=2,x_coord=6,y_coord=8,z_coord=0,processor_status='up',cabinet=null
processor_id=3,x_coord=1,y_coord=1,z_coord=1
processor_id=4,x_coord=one
END
    write_conf
    mount_site -c conf
    export JOBS=$MNT/jobs
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

facts() {
    jq -c "[$2]" "$JOBS/$1/info.json"
}

show() {
    "$TOKIOFS" cat -c conf "$@"
}

has_state() {
    [[ $(jq -r .state "$MNT/jobs/$1/info.json" 2>/dev/null) == "$2" ]]
}

@test "info.json starts with the promised keys" {
    same "$(jq -c 'to_entries[:10] | from_entries' "$JOBS/10/info.json")" \
        '{"jobid":"10","name":"=1+1","user":"user01","uid":5001,"state":"COMPLETED","start":"2024-03-05T09:00:00Z","end":"2024-03-05T10:00:00Z","runtime_s":3600,"node_count":2,"provider":"sacct_files"}'
    contains "$(cat "$JOBS/10/tasks.csv")" ",'=1+1"
}

@test "the newest job of an id wins, and @system and @date choose" {
    same "$(jq -r .name "$JOBS"/10{@oak,@elm,@2023,@2023-01-10,@elm@2023}/info.json | xargs)" \
        "other =1+1 other old old"
    same "$(cut -d , -f 11 "$JOBS"/10{,@2023-01}/steps.csv | xargs)" "name step name old-step"
    same "$(jq -r '.logs[].exe' "$JOBS"/10{,@2023-01}/darshan/perf.json | cut -d ' ' -f 1 | xargs)" \
        "/bin/ours /bin/earlier"
    local id
    for id in 10@ash 10@2022 10@ 010 10.0 10_1 10+0 20_3 98; do
        fails_with "No such file" cat "$JOBS/$id/info.json"
    done
}

@test "another spelling of an id leads to the same job" {
    same "$(jq -r .jobid "$JOBS"/{SLURM_JOB10,slurm_job_21,SLURM_JOB99@2024}/info.json | xargs)" "10 20_0 99"
    absent "$JOBS/SLURM_JOB" "$JOBS/SLURM_JOB98"
}

@test "a later dump completes what an earlier one began" {
    same "$(facts 11 '.state, .end')" '["TIMEOUT","2024-03-06T01:00:00Z"]'
    same "$(facts 12 '.state, .start, .runtime_s, .node_count')" '["COMPLETED","2024-03-05T11:00:00Z",1800,2]'
    same "$(cut -d , -f 4 "$JOBS/12/tasks.csv" | xargs)" "state REQUEUED COMPLETED"
    same "$(cut -d , -f 1 "$MNT/days/2024-03-06T01:30..2024-03-06T04:00/jobs.csv" | xargs)" "jobid 12 20_1 20_2"
}

@test "an array is its tasks, and each finds its logs by raw id" {
    same "$(facts 20 '.state, .runtime_s, .raw_ids')" '["FAILED",660,["21","22","20"]]'
    same "$(facts 21 .jobid)" '["20_0"]'
    same "$(jq -r '.logs[].exe' "$JOBS"/20{,_0,_2}/darshan/perf.json | cut -d ' ' -f 1 | xargs)" \
        "/bin/task0 /bin/task2 /bin/task0 /bin/task2"
}

@test "the listing has each job once, with those that only Darshan knows" {
    cd "$JOBS"
    same "$(echo *)" "10 11 12 13 20 99"
    same "$(facts 99 '.provider, .name, .uid, .runtime_s, .state')" '["darshan","unscheduled",5001,60,null]'
    absent 99/nodes.txt 99/steps.csv 99/concurrent.json 11/steps.csv
}

@test "concurrent jobs come from the dumps of the same system" {
    same "$(jq -c '[.numjobs, .numnodes, .nodehrs, .provider]' "$JOBS/10/concurrent.json")" \
        '[2,6,4,"sacct_files"]'
}

@test "a skipped line is counted, and a vast host list is refused" {
    fails_with "File too large" cat "$JOBS/13/nodes.txt"
    contains "$(cat "$MNT/status/errors.log")" "2024-03-05.txt:9"
}

@test "the node table honours quotes and repeats, and a node that it lacks is named" {
    same "$(sed -n '2,3s/,[^,]*$//p' "$MNT/nodes/topology.csv")" 'nid00001,1,0,0,0,,,,,,,,,,,up,,,"a,b=c"
nid00002,2,6,8,0,,,,,,,,,,,up,,,'
    same "$(jq -c '[.job_min_radius, .job_avg_radius, .job_max_radius]' "$JOBS/10/topology.json")" '[5,5,5]'
    fails_with "Input/output error" cat "$JOBS/11/topology.json"
    contains "$(cat "$MNT/status/errors.log")" "no node nid00004"
    absent "$JOBS/10@oak/topology.json"
}

@test "the node table may come from a command" {
    echo "{\"xtdb2proc_command\": [\"cat\", \"$BATS_FILE_TMPDIR/sdb\"]}" >conf
    same_bytes <(show nodes/topology.csv) "$MNT/nodes/topology.csv"
    echo '{"xtdb2proc_command": "false"}' >conf
    fails_with "false exited with status 1" show nodes/topology.csv
}

@test "new, grown, rewritten and removed dumps are noticed" {
    local times='2024-03-05T08:00:00|2024-03-05T08:00:00'
    mkdir logs
    dump elm 2024-03-05 <<<"1|1|user01|5001|RUNNING|$times|Unknown|n1|x"
    dump elm 2022-01-01 </dev/null
    write_conf '"live_ttl": "200ms",'
    mount_site -c conf
    has_state 1 RUNNING
    dump elm 2024-03-06 <<<"1|1|user01|5001|FAILED|$times|2024-03-06T08:00:00|n1|x"
    eventually has_state 1 FAILED
    sed -i s/FAILED/TIMEOUT/ dumps/elm/2024/2024-03-06.txt
    eventually has_state 1 TIMEOUT
    echo "2|2|user01|5001|FAILED|$times|2024-03-05T09:00:00|n1|x" >>dumps/elm/2022/2022-01-01.txt
    eventually has_state 2 FAILED
    rm dumps/elm/2024/2024-03-06.txt
    eventually has_state 1 RUNNING

    # An id that comes round again replaces a finished job.
    dump elm "$(date -u +%F)" <<<"2|2|user02|5002|COMPLETED|$(date -u +'%FT%T|%FT%T|%FT%T')|n1|x"
    eventually has_state 2 COMPLETED
}

@test "only the newest thousand are listed" {
    { echo 'JobID|Start|End' && seq 1200 | awk '{ print $1 "|" 1700000000 + $1 "|1700009000" }'; } >all
    echo '{"sacct_files": "all"}' >conf
    same_bytes <("$TOKIOFS" ls -c conf jobs | tr -d / | sort -n) <(seq 201 1200)
    same "$(show jobs/1/info.json | jq .runtime_s)" 8999
}

@test "a damaged dump hides no job, and spares its neighbours" {
    cp -a "$BATS_FILE_TMPDIR"/{dumps,logs,conf} .
    gzip <dumps/oak/2023/2023-06-01.txt | head -c 60 >dumps/oak/2023/2023-06-02.txt
    mount_site -c conf
    has_state 11 TIMEOUT
    same "$(jq -r .provider "$MNT/jobs/99/info.json")" darshan
    fails_with "Input/output error" cat "$MNT/jobs/98/info.json"
    fails_with "Input/output error" cat "$MNT/days/2023-06/jobs.csv"
    contains "$(cat "$MNT/status/errors.log")" 2023-06-02.txt
    same "$(cd "$MNT/jobs" && echo *)" "10 11 12 13 20 99"
}

@test "providers fall through in order, and sacct runs only where a list names it" {
    cat >sacct <<END
#!/bin/sh
touch "$PWD/ran"
echo 'sacct: error: Problem talking to the database: Connection refused' >&2
exit 1
END
    chmod +x sacct
    cp -a "$BATS_FILE_TMPDIR"/{dumps,logs} .
    write_conf "\"sacct_command\": [\"$PWD/sacct\"],"
    fails_with "no source knows of" show jobs/98/info.json
    absent ran

    write_conf "\"sacct_command\": [\"$PWD/sacct\"], \"jobinfo_jobid_providers\": [\"slurm\", \"nersc_jobsdb\", \"sacct_files\"],"
    same "$(show jobs/{10,99}/info.json | jq -r .provider | xargs)" "sacct_files darshan"
    same "$(show jobs/10/nodes.txt | xargs)" "nid00001 nid00002"
    fails_with "Connection refused" show jobs/98/info.json
    contains "$("$TOKIOFS" check -c conf 2>&1)" "not configured and is passed over"
}

@test "a jobs database at a mistyped path is an error, and is not created" {
    echo '{"jobsdb": {"sqlite": "typo.db"}}' >conf
    fails_with typo.db show jobs/1/info.json
    absent typo.db
}

@test "a user's jobs in the jobs database are those that their logs claim" {
    mkdir logs
    log jobid=1 start=1709593200 # on the day before, while the job ran on past midnight
    log jobid=2 start=1709629200 uid=5002 user=user02
    sqlite3 jobs.db "CREATE TABLE summary (stepid, hostname, start, completion, numnodes);
        INSERT INTO summary VALUES ('1.elm', 'elm', 1709593200, 1709600000, 8),
            ('2.elm', 'elm', 1709629200, 1709629300, 4), ('3.elm', 'elm', 1709629200, 1709629300, 2)"
    echo '{"timezone": "UTC", "jobsdb": {"sqlite": "jobs.db"}, "darshan_log_dirs": "logs"}' >conf
    same "$(show users/user01/2024-03-05/jobs.csv | cut -d , -f 1,2,7 | xargs)" \
        "jobid,user,node_count 1,user01,8"
    same "$(show days/2024-02..2024-04/jobs.csv | cut -d , -f 1,2,7 | xargs)" \
        "jobid,user,node_count 1,user01,8 2,user02,4 3,,2"
}

@test "a job whose own row is damaged is not made up from its steps" {
    printf '%s\n' 'JobID|Start' '1|garbled' '1.0|1700000000' '2|1700000000' >all
    printf '3|17000' >>all
    echo '{"sacct_files": "all"}' >conf
    fails_with "job 1 has steps, but no row" show jobs/1/info.json
    contains "$(show jobs/2/info.json 2>&1)" "skipped 2 lines"
}

@test "every job of the demo site is listed, with its owner" {
    demo_site --end 2024-03-06
    cp "$SITE/story.json" .
    mount_site -c "$SITE/tokiofs.conf"
    jq -r '.jobs[] | "\(.jobid) \(.user)"' story.json | sort -u >expected
    cd "$MNT/jobs"
    # shellcheck disable=SC2046 # one word a job
    same_bytes <(jq -r '"\(.jobid) \(.user)"' $(sed 's| .*|/info.json|' "$OLDPWD/expected")) "$OLDPWD/expected"
    same_bytes <(printf '%s\n' * | sort) <(sed 's/[ _+].*//' "$OLDPWD/expected" | sort -u)
}

@test "both passes through the autumn hour are told apart" {
    cat >autumn <<END
JobID|Submit|Start|End|Elapsed
1|2024-11-03T01:00:00|2024-11-03T01:50:00|2024-11-03T01:10:00|00:20:00
2|2024-11-03T01:00:00|2024-11-03T01:10:00|2024-11-03T01:30:00|01:20:00
3|2024-11-03T01:00:00|2024-11-03T01:40:00|2024-11-03T02:10:00|00:30:00
END
    echo '{"timezone": "America/Los_Angeles", "sacct_files": "autumn"}' >conf
    same "$(show jobs/{1,2,3}/info.json | jq .runtime_s | xargs)" "1200 4800 1800"
}
