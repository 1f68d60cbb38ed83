# Saved sacct output as sites have it: other columns, padded, cut with -T, and JSON.
load ../helpers

D=2024-03-05T

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo '{"timezone": "UTC", "sacct_files": "%Y-%m-%d.txt"}' >conf
}

# dump [DAY]: saves standard input as the dump of that day of March 2024.
dump() {
    cat >"2024-03-${1:-05}.txt"
}

# facts 'JQ LIST' ID...: a line for each job, with times as day and hour.
facts() {
    local filter=$1 id
    for id in "${@:2}"; do
        jq -r "[$filter] | map(tostring) | join(\" \")" "$MNT/jobs/$id/info.json"
    done | sed -E 's/2024-03-(..T..:..):00Z/\1/g'
}

# cells COLUMNS FILE: those cells of each row, likewise.
cells() {
    tail -n +2 "$MNT/$2" | cut -d , -f "$1" | sed -E 's/2024-03-(..T..:..):00Z/\1/g' | xargs
}

@test "any two of Start, End and Elapsed give the third, and suspended time is told apart" {
    dump <<END
JobID|State|End|Elapsed
1|COMPLETED|${D}10:30:00|00:30:00
2|CANCELLED by 5001|${D}10:30:00|00:00:00
JobID|State|Start|ElapsedRaw|Suspended
3|TIMEOUT|${D}10:00:00|1800|01:00:00
4|RUNNING|${D}10:00:00|1800|00:00:00
JobID|State|Start|End|Elapsed
5|completed|${D}10:00:00|${D}14:00:00|01:00:00
END
    mount_site -c conf
    same "$(facts '.start, .end, .runtime_s, .suspended_s' 1 2 3 4 5)" "05T10:00 05T10:30 1800 null
null 05T10:30 null null
05T10:00 05T11:30 5400 3600
05T10:00 null 1800 0
05T10:00 05T14:00 14400 10800"
    same "$(facts .state 5)" COMPLETED
    same "$(cells 1 "days/${D}21:00..${D}22:00/jobs.csv")" 4
}

@test "a job without times still ran, and its day is not said to be empty" {
    printf '%s\n' 'JobID|State|Elapsed' '1|COMPLETED|00:30:00' | dump
    printf '%s\n' 'JobID|State|Start' '2|FAILED|2024-03-07T10:00:00' | dump 07
    mount_site -c conf
    same "$(facts '.state, .start, .runtime_s, .notes != null' 1)" "COMPLETED null 1800 true"
    fails_with "Input/output error" cat "$MNT/days/2024-03-05/jobs.csv"
    contains "$(cat "$MNT/status/errors.log")" "lacks the Start or End of 1 job"
    same "$(facts '.start, .end, .runtime_s' 2)" "07T10:00 null null"
    same "$(cells 1 days/2024-03-07/jobs.csv)" 2
    absent "$MNT/days/2024-03-07T11:00..2024-03-07T12:00"
}

@test "counts are read from K and M where those are exact, and from AllocTRES" {
    dump <<END
JobID|AllocNodes|NCPUS|AllocTRES
1|2K|1.50M|
2|1.50K|9.47K|
3|2.00K||
4|||billing=9,cpu=256,gres/gpu=16,mem=900G,node=4
END
    mount_site -c conf
    same "$(facts '.node_count, .cpu_count' 1 2 3 4 | xargs)" "2048 1572864 1536 null null null 4 256"
}

@test "a header without JobID is named, and its rows do not fall under the header before" {
    printf '%s\n' 'User|State' 'user01|COMPLETED' | dump
    fails_with "no column JobID" "$TOKIOFS" cat -c conf days/2024-03-05/jobs.csv
    printf '%s\n' 'JobID|User' '1|user01' 'UID|User' '5002|user02' | dump
    same "$("$TOKIOFS" ls -c conf jobs 2>/dev/null)" 1
}

# Jobs 1 and 2 span two midnights, and 2 had ended when the dumps were made. 3 is requeued, 4 is
# still running, and 5 waits.
cut_dumps() {
    local header='JobID|State|Start|End|Submit' s=${D}08:00:00 m6=2024-03-06T00:00:00 m7=2024-03-07T00:00:00
    printf '%s\n' "$header" "1|RUNNING|${D}20:00:00|$m6|$s" "1.0|RUNNING|${D}20:01:00|$m6|${D}20:01:00" \
        "2|FAILED|${D}21:00:00|$m6|$s" "3|REQUEUED|${D}22:00:00|$m6|$s" | cut -d '|' -f "$1" | dump 05
    printf '%s\n' "$header" "1|RUNNING|$m6|$m7|$s" "1.0|COMPLETED|$m6|2024-03-06T01:00:00|$m6" \
        "2|FAILED|$m6|$m7|$s" "3|COMPLETED|$m6|2024-03-06T02:00:00|$m6" "4|RUNNING|2024-03-06T23:00:00|$m7|$s" |
        cut -d '|' -f "$1" | dump 06
    printf '%s\n' "$header" "1|COMPLETED|$m7|2024-03-07T03:00:00|$s" "1.0|COMPLETED|Unknown|Unknown|Unknown" \
        "2|FAILED|$m7|2024-03-07T04:00:00|$s" "4|RUNNING|$m7|2024-03-08T00:00:00|$s" \
        "5|PENDING|2024-03-08T00:00:00|2024-03-08T00:00:00|$s" | cut -d '|' -f "$1" | dump 07
}

@test "runs that -T cut are whole again, with or without Submit" {
    local columns
    for columns in 1-5 1-4; do
        cut_dumps "$columns"
        mount_site -c conf
        same "$(cells 4,6,7 jobs/1/tasks.csv)" COMPLETED,05T20:00,07T03:00
        same "$(cells 3,5,6 jobs/1/steps.csv)" COMPLETED,05T20:01,06T01:00
        same "$(cells 4 jobs/3/tasks.csv)" "REQUEUED COMPLETED"
        same "$(facts '.state, .start, .end' 4 5 | xargs)" "RUNNING 06T23:00 null PENDING null null"
        same "$(cells 1,5,6 days/2024-03-05/jobs.csv)" "1,05T20:00,07T03:00 2,05T21:00,07T04:00 3,05T22:00,06T00:00"
        same "$(cells 1,5,6 days/2024-03-07/jobs.csv)" "1,05T20:00,07T03:00 2,05T21:00,07T04:00 4,06T23:00,"
    done
}

@test "padded columns are cut by their dashes, and no cut value passes for a whole one" {
    dump <<'END'
JobID           JobName      User    Elapsed      State        NodeList
------------ ---------- --------- ---------- ---------- ---------------
41000001        c++ run    user01 10-00:00:00 OUT_OF_ME+     cn[011-012]
41000001.ba+      batch             00:30:00 CANCELLED+           cn011
41000002     a_long_na+ long_use+   00:05:00    TIMEOUT cn[001,004,007+
41000003_[1+      array    user01   00:00:00    PENDING   None assigned
41000004_10+      array    user01   00:05:00  COMPLETED           cn001
41000005      two
lines    user01   00:05:00  COMPLETED           cn001

    User JobID  NNod            Start                 End
-------- ------ ---- ---------------- -------------------
  user02 6         3 ################ 2024-03-05T10:30:00
  user02 7         3 2024-03-05T10:00 2024-03-05T10:30:00
END
    mount_site -c conf
    same "$(facts '.name, .user, .state, .runtime_s, .node_count' 41000001 41000002)" \
        "c++ run user01 OUT_OF_MEMORY 864000 2
null null TIMEOUT 300 null"
    same "$(cells 2,3 jobs/41000001/steps.csv)" batch,CANCELLED
    same "$(cells 1 jobs/41000003/tasks.csv)" "41000003_[1...]"
    same "$(facts .name 41000005)" $'two\nlines'
    same "$(facts '.user, .node_count, .start, .end' 6 7 | xargs)" "user02 3 null 05T10:30 user02 3 null 05T10:30"
    absent "$MNT/jobs/41000002/nodes.txt"
    fails_with "Input/output error" cat "$MNT/jobs/41000004_10/info.json"
    contains "$(cat "$MNT/status/errors.log")" "JobID '41000004_10+' is cut short"
}

@test "a lost row shows in the files, and a title, an empty row or a host's name does not" {
    printf 'login1: %s\n' 'Jobs of 5 March' 'JobID|Start|End' "1|${D}10:00:00|${D}11:00:00" '||' 'Total|1|' | dump
    printf '%s\n' 'JobID|Start|End' '2|2024-03-07T10:00:00|2024-03-07T11:00:00' '3|soon|later' | dump 07
    mount_site -c conf
    same "$(facts '.runtime_s, .notes != null' 1 2 | xargs)" "3600 false 3600 true"
    fails_with "Input/output error" cat "$MNT/jobs/3/info.json"
    absent "$MNT/jobs/4"
    contains "$(cat "$MNT/days/2024-03-07/jobs.csv")" ',incomplete: some records could not be read'
    lacks "$(cat "$MNT/days/2024-03-05/jobs.csv")" incomplete
    same "$(jq '.notes != null' "$MNT"/jobs/{1,2}/concurrent.json | xargs)" "false true"
    same "$(cd "$MNT/jobs" && echo *)" "1 2"
}

# json_job ID MORE: a job of 10:00 to 10:30.
json_job() {
    echo "{\"job_id\": $1, \"user\": \"user01\", \"cluster\": \"elm\", \"nodes\": \"n[1-2]\", \"name\": \"a \\\"]} b\",
        \"script\": \"SECRET\", \"time\": {\"start\": 1709632800, \"end\": 1709634600, \"elapsed\": 1800},
        \"tres\": {\"allocated\": [{\"type\": \"mem\", \"count\": 9}, {\"type\": \"cpu\", \"count\": 8}]}, $2}"
}

set_to() {
    echo "{\"set\": true, \"infinite\": false, \"number\": $1}"
}

@test "sacct --json is read in the shapes of every release, and nothing else of it is kept" {
    local unset='{"set": false, "infinite": false, "number": 0}'
    dump <<END
{"meta": {"jobs": [1]}, "errors": [], "jobs": [
$(json_job 11 '"array": {"job_id": 10, "task_id": 0, "task": null}, "state": {"current": "FAILED"},
    "exit_code": {"return_code": 0}, "steps": [{"step": {"id": "batch"}}, {"step": {"id": 0}}]'),
$(json_job 21 '"het": {"job_id": 20, "job_offset": '"$(set_to 1)"'}, "state": {"current": "FAILED"},
    "exit_code": {"signal": {"signal_id": 9}}, "steps": [{"step": {"id": {"step_id": 4294967292}}}]')]}
{"jobs": [
$(json_job 30 '"array": {"job_id": 0, "task_id": '"$unset"'}, "state": {"current": ["FAILED"]},
    "exit_code": {"return_code": '"$(set_to 3)"'}, "steps": [{"step": {"id": "30.batch"}}]'),
$(json_job 31 '"state": {"current": ["PENDING", "REQUEUED"]}'),
{"job_id": 40, "array": {"job_id": 40, "task_id": $unset, "task": "0x17A"}, "nodes": "None assigned",
 "state": {"current": ["PENDING"]}, "time": {"start": 4294967294, "end": 0}}], "errors": []}
END
    mount_site -c conf
    same "$(facts '.jobid, .state, .exit_code, .runtime_s, .cpu_count, .raw_ids[]' 11 21 30)" "10_0 FAILED null 1800 8 11
20+1 FAILED 0:9 1800 8 20
30 FAILED 3:0 1800 8 30"
    same "$(facts '.name, .user, .system, .state' 31)" 'a "]} b user01 elm REQUEUED'
    same "$(for id in 10 20 30; do cells 1,2 "jobs/$id/steps.csv"; done | xargs)" "10_0,0 10_0,batch 20+1,extern 30,batch"
    contains "$(cat "$MNT/jobs/40/tasks.csv")" '40_[1,3-6,8]'
    same "$(facts '.state, .start' 40_4)" "PENDING null"
    grep -rqa user01 "$TOKIOFS_CACHE_DIR"
    run -1 grep -rqa SECRET "$TOKIOFS_CACHE_DIR"
}

@test "JSON of a failed query, or that is cut short, is an error" {
    echo '{"errors": [{"error": "Unable to contact database", "error_number": 7000}], "jobs": []}' | dump
    fails_with "Unable to contact database" "$TOKIOFS" cat -c conf days/2024-03-05/jobs.csv
    echo "{\"jobs\": [$(json_job 1 '"steps": []')" | dump
    fails_with "cut short" "$TOKIOFS" cat -c conf jobs/1/info.json
}

@test "JSON may be one line longer than any line of text" {
    { printf '{"jobs":[' && seq 1800 | awk '{ printf "{\"job_id\":%d,\"script\":\"%8000s%2000s\"},", $1, "", "" }' &&
        printf '{"job_id":9999,"user":"user02"}]}'; } | dump
    same "$("$TOKIOFS" cat -c conf jobs/9999/info.json | jq -r .user)" user02
}

@test "a snapshot keeps tasks that have no raw id, and suspended time" {
    printf '%s\n' 'JobID|User|State|Start|End|Suspended|NNodes' "7|user01|COMPLETED|${D}10:00:00|${D}11:00:00|00:10:00|1" \
        "8_4|user02|COMPLETED|${D}10:00:00|${D}11:00:00|00:00:00|2" | dump
    "$TOKIOFS" snapshot -c conf --job 7 saved
    mount_site -c saved/tokiofs.conf
    same "$(jq -c '[.numjobs, .numnodes]' "$MNT/jobs/7/concurrent.json")" '[2,3]'
    same "$(facts .suspended_s 7)" 600

    printf '%s\n' 'JobID|JobIDRaw|NNodes' '8_4|8_4|2' | dump # as release 0.1.0 saved it
    same "$("$TOKIOFS" cat -c conf jobs/8_4/info.json | jq -c '[.node_count, .raw_ids]')" '[2,[]]'
}
