# Summaries, slow OSTs and UMAMI, on the demo site.
load ../helpers

setup_file() {
    demo_site --end 2024-03-06
    mount_site -c "$SITE/tokiofs.conf"
}

check() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/summaries.py" "$1" "$SITE" "$MNT"
}

story() {
    jq -r "$@" "$SITE/story.json"
}

role() {
    story ".roles.$1"
}

slow_osts() {
    awk -F , 'NR > 1 && $6 != "ok" { print $1, $2, $6 }' "$@"
}

@test "a job's fs_ keys and coverage factor are what the archive holds" {
    check servers_agree
}

@test "a job that had the file system to itself has a coverage factor near 1" {
    jq -e '.coverage_factor > 0.9 and .coverage_factor <= 1' \
        "$MNT/jobs/$(story '.healthy_jobs[0]')/summary.json"
}

@test "each row of summaries.csv is its log's summary.json, and a user's are theirs alone" {
    check rows_are_summaries
    wanted=$(head -n 1 "$MNT/days/2024-03-05/summaries.csv")
    same "$(head -n 1 "$MNT/users/user05/2024-03-05/summaries.csv")" "$wanted"
    wanted=$(tail -n +2 "$MNT/users/user05/2024-03-05/summaries.csv" | wc -l)
    ((wanted > 0))
    same "$(grep -c ,user05,user05_ "$MNT/days/2024-03-05/summaries.csv")" "$wanted"
}

@test "every job has a summary, and links that resolve to the file systems it used" {
    check links_resolve
    same "$(ls "$MNT/jobs/$(role contention)/fs")" scratch
    absent "$MNT/jobs/$(role contention)/fs/work"
}

@test "a job without a log gets its figures from job_stats" {
    local id
    id=$(role no_log)
    wanted=$(story -c ".jobs[] | select(.jobid == \"$id\") | [.filesystem, .read_bytes, .write_bytes]")
    same "$(jq -c '[._file_system, .jobstats_read_bytes, .jobstats_write_bytes]' \
        "$MNT/jobs/$id/summary.json")" "$wanted"
    jq -e '.coverage_factor > 0.9 and .fs_tot_bytes_read > 0 and (has("darshan_nprocs") | not) and
        .notes[0] == "no darshan_ keys: the job has no Darshan log"' "$MNT/jobs/$id/summary.json"
}

@test "a job's twelve logs add up" {
    cd "$MNT/jobs/$(role many_logs)"
    wanted=$(jq -es 'map(.darshan_tot_bytes_written_posix) | add' darshan/logs/*/summary.json)
    same "$(jq .darshan_tot_bytes_written_posix summary.json)" "$wanted"
    wanted=$(jq -e .modules.posix.agg_perf_by_slowest darshan/perf.json)
    same "$(jq .darshan_agg_perf_by_slowest_posix summary.json)" "$wanted"
}

@test "a running job says so" {
    grep -q 'has not ended' "$MNT/jobs/$(role running)/summary.json"
}

@test "the planted slow OST is named by its job and its day, and nothing else ever is" {
    local day
    day=$(story .troubles.slow_ost.day)
    same "$(slow_osts "$MNT/jobs/$(role slow_ost)/darshan/osts.csv")" 'scratch OST000e slow'
    same "$(slow_osts "$MNT/days/$day/bad_osts.csv")" 'scratch OST000e slow'
    same "$(slow_osts "$MNT/days/2024/bad_osts.csv")" 'scratch OST000e slow'
    contains "$(sed -n 2p "$MNT/days/$day/bad_osts.csv")" "_id$(role slow_ost)-"
    prints_nothing slow_osts "$MNT/days/2024-02-20..2024-03-03/bad_osts.csv"
}

@test "an OST's jobs.csv has the job that it slowed, and only OSTs have one" {
    cd "$MNT/fs/scratch/$(story '.troubles.slow_ost | "\(.start)..\(.end)"')/targets"
    grep -q "^$(role slow_ost),user02," OST000e/jobs.csv
    [[ -d MDT0000 ]]
    absent MDT0000/jobs.csv OST0fff
}

@test "UMAMI puts the contended run in the worst quartile of its own history" {
    check umami_bands
}

@test "a job without a log has no UMAMI, and one without a history has no grades" {
    absent "$MNT/jobs/$(role no_log)/umami.json"
    jq -e '(.runs | length) == 1 and ([.metrics[].grade] | unique) == [null] and
        (.notes[0] | contains("3 earlier runs"))' "$MNT/jobs/$(role straggler)/umami.json"
}
