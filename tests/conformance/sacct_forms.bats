# Padded, JSON and other forms of sacct's output, against real dumps and known answers.
load ../helpers

setup() {
    need_shared
    cd "$BATS_TEST_TMPDIR" || return
}

use() {
    echo "{\"timezone\": \"UTC\", \"sacct_files\": \"$SHARED/data/$1\"}" >conf
}

show() {
    "$TOKIOFS" cat -c conf "$@" 2>>complaints
}

# gives DUMP ID 'JQ LIST' EXPECTED
gives() {
    use "$1"
    same "$(show "jobs/$2/info.json" | jq -r "[$3] | map(tostring) | join(\" \")")" "$4"
}

@test "dumps with other columns and forms give their known answers" {
    gives field2/sacct-no-start.txt 6101 '.start, .runtime_s' '2024-03-05T10:00:00Z 1800'
    gives field2/sacct-no-end.txt 6102 .end 2024-03-05T10:30:00Z
    fails_with "No such file" "$TOKIOFS" cat -c conf days/2024-03-05T21:00..2024-03-05T22:00/jobs.csv
    gives field2/sacct-nodes-2K.txt 6103 .node_count 2048
    gives field2/sacct-suspended.txt 6105 '.end, .suspended_s' '2024-03-05T14:00:00Z 10800'
    gives field2/sacct-tres.txt 6106 '.node_count, .cpu_count' '4 256'
    gives field2/sacct-padded.txt 6108 '.name, .runtime_s' 'tide run 1800'
    same "$(show jobs/6108/nodes.txt | xargs)" "cn011 cn012"
    gives field2/sacct-padded.txt 6118 .node_count 5
    fails_with "No such file" "$TOKIOFS" cat -c conf jobs/6118/nodes.txt
    gives field2/sacct-json.txt 6109 '.user, .state, .runtime_s, .node_count' 'user01 COMPLETED 1800 2'
    use field2/sacct-no-jobid.txt
    fails_with "no column JobID" "$TOKIOFS" cat -c conf days/2024-03-05/jobs.csv
    use field2/sacct-truncated/%Y-%m-%d.txt
    same "$(show days/2024-03/jobs.csv | tail -n +2 | cut -d , -f 1,4-6)" \
        6107,COMPLETED,2024-03-05T20:00:00Z,2024-03-06T03:00:00Z
}

@test "real padded output agrees with parsable output of the same jobs" {
    local paths=(jobs/{1,2,2_1,5+1,7,9,11,12,13,15,16,18,19,20}/info.json)
    local filter='[.jobid, .user, .state[:9], .start, .end, .node_count]'
    use slurm/iso-P.txt
    show "${paths[@]}" | jq -c "$filter" >parsable
    use slurm/fixed-times.txt
    same_bytes <(show "${paths[@]}" | jq -c "$filter") parsable
    gives slurm/default.txt 7 '.state, .exit_code, .cpu_count' 'FAILED 3:0 1'
    gives slurm/job7.json 7 '.state, .exit_code' 'FAILED null'
}

@test "real JSON of every release gives the expected jobs" {
    local file id user start end nodes state count=0
    while IFS='|' read -r file id user start end nodes state; do
        # A requeued run is not the end of its job, whose next run this dump lacks.
        [[ $state != REQUEUED ]] || end=
        gives "schedulers/$file" "$id" '.user, (.start, .end | if . then fromdate else "" end), .state' \
            "$user $start $end $state"
        same "[$(show "jobs/$id/nodes.txt" | paste -sd ,)]" "[$nodes]"
        count=$((count + 1))
    done < <(grep ^sacctjson "$SHARED/data/schedulers/expected.tsv" | tr '\t' '|')
    same "$count" 26
}

@test "real JSON has the steps of its parsable twin" {
    local release paths=(jobs/{1,2,3,5,7,8}/steps.csv)
    for release in 22.05 25.11; do
        use "schedulers/twin-$release-cases.txt"
        show "${paths[@]}" | sed 's/ by 0//' | cut -d , -f 1-3,5,6,8,10 >twin
        use "schedulers/sacctjson-$release-cases.json"
        same_bytes <(show "${paths[@]}" | cut -d , -f 1-3,5,6,8,10) twin
    done
}

@test "a real log whose id is its pid is not hidden by the scheduler's job of that number" {
    jq -n --arg data "$SHARED/data" '{timezone: "UTC", darshan_log_dirs: "\($data)/darshan/ior_pnetcdf_hdf5",
        sacct_files: "\($data)/mismatches/sacct-same-id-as-pid.txt"}' >conf
    same "$(show days/2022-11-09/jobs.csv | cut -d , -f 1,4,11 | xargs)" \
        'jobid,state,has_darshan 438090,COMPLETED,false 438090,,true 438100,,true'
    show jobs/438090/summary.json
    prints_nothing cat complaints
}
