# Slurm, the jobs database and xtdb2proc, against real dumps and pytokio's answers.
load ../helpers

setup() {
    need_shared
    RECORDS=$SHARED/data/records
    EXPECTED=$RECORDS/expected
    cd "$BATS_TEST_TMPDIR" || return
}

# use DUMP [ZONE]
use() {
    echo "{\"timezone\": \"${2:-UTC}\", \"sacct_files\": \"$SHARED/data/$1\"}" >conf
}

show() {
    "$TOKIOFS" cat -c conf "$@" 2>>complaints
}

# facts 'JQ LIST' ID...: a line for each job.
facts() {
    local filter=$1 id paths=()
    shift
    for id; do paths+=("jobs/$id/info.json"); done
    show "${paths[@]}" | jq -r "[$filter] | map(tostring) | join(\" \")"
}

listed() {
    "$TOKIOFS" ls -c conf jobs 2>>complaints | tr -d / | sort -n | xargs
}

@test "pytokio's JSON cache, plain or indented, and its dump give its times and nodes" {
    jq . "$RECORDS/slurm/sample.slurm" >indented.json
    local dump
    for dump in "$RECORDS"/{slurm/sample.slurm,synthetic/4478544.sacct} "$PWD/indented.json"; do
        echo "{\"timezone\": \"America/Los_Angeles\", \"sacct_files\": \"$dump\"}" >conf
        wanted=$(jq -er '.job_ids[]' "$EXPECTED/slurm/sample.json")
        same "$(listed)" "$wanted"
        same_bytes <(show jobs/4478544/nodes.txt) <(jq -r '.nodes[]' "$EXPECTED/slurm/sample.json")
        same "$(facts '.start, .end, .runtime_s, .node_count' 4478544)" \
            "2017-03-20T01:59:02-07:00 2017-03-20T02:11:39-07:00 757 128"
        same_bytes <(show jobs/4478544/steps.epoch.csv | awk -F , 'NR > 1 { print $1 "." $2, $5, $6 }' | sort) \
            <(jq -r '.steps | to_entries[] | select(.key | contains(".")) |
                "\(.key) \(.value.start) \(.value.end)"' "$EXPECTED/slurm/sample.json" | sort)
        fails_with "no source knows of" "$TOKIOFS" cat -c conf jobs/4478545/info.json
    done
}

@test "field: steps" {
    use field/sacct-steps.txt
    same "$(facts '.start, .end, .node_count' 3100)" "2024-03-05T09:00:04Z 2024-03-05T09:41:12Z 6"
    same "$(show jobs/3100/nodes.txt | xargs)" "cn008 cn009 cn010 cn014 gpu-a1 gpu-a2"
    same "$(show jobs/3100/steps.csv | wc -l)" 4
    contains "$(show jobs/3100/tasks.csv)" "2024-03-05T09:00:04Z,2024-03-05T09:41:10Z"
}

@test "field: unfinished jobs" {
    use field/sacct-unfinished.txt
    same "$(listed)" "3201 3202 3203 3204"
    same "$(facts '.state, .start, .end, .runtime_s, .node_count' 320{1..4})" \
        "RUNNING 2024-03-05T11:15:00Z null null 1
PENDING null null null 0
CANCELLED by 50001 null 2024-03-05T11:20:09Z null 0
COMPLETED 2024-03-05T10:00:00Z 2024-03-05T10:05:00Z 300 1"
}

@test "field: an array" {
    use field/sacct-array.txt
    same "$(facts '.jobid, .raw_ids[0], .runtime_s, .state' 4100_0 4102 4100_9)" \
        "4100_0 4101 600 COMPLETED
4100_1 4102 180 FAILED
4100_9 null null PENDING"
    contains "$(show jobs/4100/tasks.csv)" "4100_[2-9%2],4100,,PENDING,,,,,0,0,,"
    fails_with 'no source knows of' "$TOKIOFS" cat -c conf jobs/4100_10/info.json
}

@test "field: a bar in a name" {
    use field/sacct-bar-in-name.txt
    same "$(facts '.name, .runtime_s' 3301 3302)" 'mesh|refine 1800
fit "b", größe 60'
    contains "$(show jobs/3302/tasks.csv)" ',cn031,"fit ""b"", größe"'
    same "$(show jobs/3301/nodes.txt)" cn030
}

@test "a dump without a header is refused with the flags to use" {
    use slurm/epoch-delim-noheader.txt
    fails_with "sacct -a -P -D" "$TOKIOFS" cat -c conf jobs/7/info.json
}

@test "every parsable dump of the test cluster has its jobs" {
    local dump
    for dump in iso-P iso-P-los-angeles epoch-P long-P all-fields-X-P default-p; do
        use "slurm/$dump.txt"
        same "$dump $(listed)" "$dump 1 2 5 7 8 9 10 11 12 13 14 15 16 17 18 19 20 23"
        same "$(facts '.jobid, .state, .exit_code' 1 2_1 5+1 7 8 9 10 13 14_21 15 16 17_2 18 20 20_0)" \
            "1 COMPLETED 0:0
2_1 COMPLETED 0:0
5+1 COMPLETED 0:0
7 FAILED 3:0
8 CANCELLED by 0 0:0
9 RUNNING null
10 COMPLETED 0:0
13 PENDING null
14_21 PENDING null
15 CANCELLED by 0 0:0
16 FAILED 0:9
17_2 CANCELLED by 0 0:0
18 TIMEOUT 0:0
20 FAILED 1:0
20_0 COMPLETED 0:0"
        same "$(facts .name 11 16 19)" $'pipe|in name\na_rather_long_job_name_é\nunit\x1fsep'
        # A newline in the last column cannot be told from a stray message.
        if [[ $dump == @(iso|epoch)* ]]; then
            contains "$(cat complaints; show jobs/12/errors.log)" "sacct -p --delimiter"
        else
            same "$(facts .name 12)" $'line\nbreak'
        fi
    done
}

@test "ISO times in either zone and epoch times agree" {
    local paths=(jobs/{1,2,5,8,9,10,18}/tasks.epoch.csv jobs/{1,10}/steps.epoch.csv)
    use slurm/epoch-P.txt
    show "${paths[@]}" >all
    grep -v RUNNING all >epoch
    use slurm/iso-P.txt
    same_bytes epoch <(show "${paths[@]}" | grep -v RUNNING)
    use slurm/iso-P-los-angeles.txt America/Los_Angeles
    same_bytes epoch <(show "${paths[@]}" | grep -v RUNNING)
    same "$(facts '.raw_ids, .runtime_s, .node_count' 2 5 10)" '["3","4","2"] 1 1
["5"] 1 2
["10"] 4 1'
}

@test "raw ids alone, and jobs cancelled before they started" {
    use slurm/jobidraw-start-end-p.txt
    wanted=$(seq -s ' ' 23)
    same "$(listed)" "$wanted"
    same "$(facts '.runtime_s, .node_count' 18)" "84 null"
    use slurm/cancelled-epoch-P.txt
    same "$(facts '.start, .node_count, .end' 1 2)" "null 0 2026-12-25T08:52:45Z
null 0 2026-12-25T08:52:40Z"
}

@test "the jobs database gives pytokio's rows, and an unknown job is not found" {
    echo "{\"timezone\": \"UTC\", \"nersc_host\": \"edison\",
           \"jobsdb\": {\"sqlite\": \"$RECORDS/jobsdb/sample_nersc_jobsdb.sqlite3\"}}" >conf
    wanted=$(jq -er '.[:3][].start_end | "\(.[0]) \(.[1])"' "$EXPECTED/jobsdb/startend.json")
    same "$(facts '(.start, .end | fromdate)' 4478544 4472230 4478410)" "$wanted"
    fails_with "no source knows of" "$TOKIOFS" cat -c conf jobs/1/info.json
    same_bytes <(show days/2017-03/jobs.epoch.csv | awk -F , 'NR > 1 { print $1 ".edison,edison," $5 "," $6 "," $7 }' | sort) \
        <(tail -n +2 "$EXPECTED/jobsdb/summary.csv" | tr -d '\r' | sort)
}

@test "concurrent jobs equal pytokio's in each of its windows" {
    # Each window is made the times of a job, which the database knows more jobs around.
    jq -r '"JobID|Cluster|Start|End|NNodes", (to_entries[] |
        "\(.key + 1)|\(.value.host)|\(.value.start)|\(.value.end)|0")' \
        "$EXPECTED/jobsdb/concurrent.json" >windows
    echo "{\"sacct_files\": \"windows\",
           \"jobsdb\": {\"sqlite\": \"$RECORDS/jobsdb/sample_nersc_jobsdb.sqlite3\"}}" >conf
    show jobs/{1..7}/concurrent.json | jq -se --slurpfile want "$EXPECTED/jobsdb/concurrent.json" '
        (.[6] | .provider == "sacct_files" and .numnodes == 0) and
        ([.[:6], $want[0][:6]] | transpose | all(.[0].numjobs == .[1].numjobs and
            .[0].numnodes == .[1].numnodes and (.[0].nodehrs / .[1].nodehrs - 1 | fabs) < 1e-9))'
}

@test "the sample site joins all of them for job 4478544" {
    mount_site -c "$SHARED/site/tokiofs.conf"
    cd "$MNT/jobs/4478544"
    same "$(jq -c '[.uid, .system, .provider, .node_count]' info.json)" '[69615,"edison","sacct_files",128]'
    same "$(jq -c '[.numjobs, .numnodes, .provider]' concurrent.json)" '[485,5565,"nersc_jobsdb"]'
    jq -e --slurpfile want "$EXPECTED/xtdb2proc/radius-4478544.json" \
        '. as $got | $want[0] | to_entries | all(.value / $got[.key] - 1 | fabs < 1e-9)' topology.json
    same "$(jq -r .provider ../{4472230,6265799}/info.json | xargs)" "nersc_jobsdb darshan"

    /usr/bin/python3 - "$MNT/nodes/topology.csv" "$EXPECTED/xtdb2proc/nodes.json.xz" <<'END'
import csv, json, lzma, sys
got = {row["processor_id"]: row for row in csv.DictReader(open(sys.argv[1]))}
want = json.load(lzma.open(sys.argv[2]))
assert got.keys() == want.keys()
for number, node in want.items():
    for key, value in node.items():
        assert got[number][key] == ("" if value is None else str(value)), (number, key)
END
}
