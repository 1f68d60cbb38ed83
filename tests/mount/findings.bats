#!/usr/bin/env bats
# findings.csv and top_waste.csv: the diagnoses of many jobs, the dearest first.

load ../helpers
load catalog

setup_file() {
    demo_site --end 2024-03-06 --days 2 --jobs-per-day 4 --osts 8 --step 300
    mount_site -c "$SITE/tokiofs.conf"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

id_of() {
    jq -r ".roles.$1" "$SITE/story.json"
}

# as_json CSV: its rows as an array of objects, whose values are all text.
as_json() {
    python3 -c 'import csv, json, sys; json.dump(list(csv.DictReader(sys.stdin)), sys.stdout)' <"$1"
}

# diagnosed FOLDER: the id, code and cost of each finding in the diagnoses of its jobs, sorted.
diagnosed() {
    local files
    mapfile -t files < <(as_json "$1/jobs.csv" |
        jq -r --arg mnt "$MNT" '.[] | select(.has_darshan == "true") | "\($mnt)/jobs/\(.jobid)/diagnosis.json"')
    jq -r '.jobid as $id | .findings[] | "\($id),\(.code),\(.cost_s // "")"' "${files[@]}" | sort
}

@test "the rows are the findings of each job's own diagnosis, those of the system too" {
    day=2024-03-04
    same_bytes <(tail -n +2 "$MNT/days/$day/findings.csv" | cut -d , -f 1,3,4 | sort) <(diagnosed "$MNT/days/$day")
    same "$(head -1 "$MNT/days/$day/findings.csv" | cut -d , -f 1-5)" jobid,user,code,cost_s,node_hours_lost
    grep -q "^$(id_of failover),user03,failover," "$MNT/days/$day/findings.csv"
}

@test "node hours are the cost on each of the job's nodes, and the most come first" {
    as_json "$MNT/days/2024-03-04/findings.csv" >rows
    same "$(jq 'map(.node_hours_lost | tonumber? // -1) | length >= 5 and . == (sort | reverse)' rows)" true
    nodes=$(jq .node_count "$MNT/jobs/$(id_of small_requests)/info.json")
    same "$(jq --arg id "$(id_of small_requests)" --argjson nodes "$nodes" 'first(.[] | select(.jobid == $id)) |
        "\(.app) \((.cost_s | tonumber) * $nodes / 3600 - (.node_hours_lost | tonumber) | fabs < 1e-6)"' rows)" \
        '"particle_dump true"'
}

@test "a user's table has their rows of the day's" {
    user=$(jq -r .user "$MNT/jobs/$(id_of small_requests)/info.json")
    same_bytes <(tail -n +2 "$MNT/users/$user/2024-03-04/findings.csv" | cut -d , -f 1-13) \
        <(grep "^[^,]*,$user," "$MNT/days/2024-03-04/findings.csv" | cut -d , -f 1-13)
}

@test "top_waste.csv adds the rows up, and both say which checks and jobs they leave out" {
    folder=$MNT/days/2024-03
    same_bytes <(as_json "$folder/top_waste.csv" | jq -c 'map([.app, .code, (.jobs | tonumber), ((.node_hours_lost | tonumber? // 0) * 100 | round)]) | sort[]') \
        <(as_json "$folder/findings.csv" | jq -c 'group_by([.app, .code]) |
            map([.[0].app, .[0].code, (map(.jobid) | unique | length), (map(.node_hours_lost | tonumber? // 0) | add * 100 | round)]) |
            sort[]')
    same "$(as_json "$folder/top_waste.csv" | jq 'map(.node_hours_lost | tonumber? // -1) | . == (sort | reverse)')" true
    without_logs=$(as_json "$folder/jobs.csv" | jq 'map(select(.has_darshan == "false")) | length')
    for file in findings top_waste; do
        [[ $(tail -1 "$folder/$file.csv") =~ ,without\ the\ checks\ of\ the\ servers\'\ state\ for\ [0-9]+\ jobs\;\ without\ $without_logs\ jobs\ that\ left\ no\ log$ ]]
    done
}

@test "without a scheduler the seconds set the order, and an unreadable log is counted" {
    mkdir logs
    for role in small_requests random stdio; do
        cp "$SITE"/darshan/*/*/*/*"_id$(id_of "$role")-"* logs
    done
    truncate -s -20 logs/*"_id$(id_of stdio)-"*
    echo '{ "darshan_log_dirs": "logs" }' >site.conf
    show days/2024/findings.csv >findings.csv 2>warnings
    same "$(as_json findings.csv | jq -c '[(map(.jobid) | unique | length), (map(.node_hours_lost, .coverage) | unique),
        (map(.cost_s | tonumber) | . == (sort | reverse))]')" '[2,["","without 1 unreadable log"],true]'
    same_bytes <(tail -n +2 findings.csv | cut -d , -f 1,3,4 | sort) \
        <(diagnosed "$MNT/days/2024-03-04" | grep -E "^($(id_of small_requests)|$(id_of random)),")
    grep -q "_id$(id_of stdio)-" warnings
    same "$(show days/2024/top_waste.csv | tail -1 | cut -d , -f 4-)" ",1,1,1,without 1 unreadable log"
}

@test "a day with nothing to find has no rows, unless it must say what it left out" {
    write_logs <<<"id=1" >/dev/null
    truncate -s -20 "$(write_logs <<<"id=2 start=2024-03-06T08:00 posix=/scratch/in:9:0")"
    site_conf
    same "$(show days/2024-03-05/findings.csv | wc -l)" 1
    same "$(show days/2024-03-06/findings.csv | tail -n +2)" ",,,,,,,,,,,,,,without 1 unreadable log"
}
