#!/usr/bin/env bats
# A site's own choice of UMAMI's metrics.

load ../helpers

CHOICE='[{"key": "darshan_tot_opens_posix", "label": "Files <opened>", "unit": "calls", "big_is_good": false},
    "fs_max_mds_cpu", {"key": "coverage_factor", "label": "Share", "big_is_good": false},
    {"key": "jobsdb_concurrent_jobs", "big_is_good": false}]'

# choose METRICS: the demo's config with that choice, as chosen.conf.
choose() {
    [[ -e tokiofs.conf ]] || ln -s "$SITE"/* .
    sed "0,/^{/s//{ \"umami_metrics\": ${1//$'\n'/},/" tokiofs.conf >chosen.conf
}

setup_file() {
    demo_site --end 2024-03-06
    cd "$BATS_FILE_TMPDIR" || return
    choose "$CHOICE"
    mount_site -c chosen.conf
    JOB=jobs/$(jq -r .roles.contention "$SITE/story.json")
    export JOB
}

plain() {
    "$TOKIOFS" cat -c "$SITE/tokiofs.conf" "$@"
}

@test "chosen figures follow the usual columns, and are those of the summary" {
    same_bytes <(cut -d , -f 1-12 "$MNT/$JOB/umami.csv") <(plain "$JOB/umami.csv")
    same "$(head -1 "$MNT/$JOB/umami.csv" | cut -d , -f 13-)" \
        darshan_tot_opens_posix,fs_max_mds_cpu,jobsdb_concurrent_jobs
    local row job figures
    for row in 2 \$; do
        IFS=, read -r job figures < <(sed -n "${row}p" "$MNT/$JOB/umami.csv" | cut -d , -f 2,13-)
        jq -e "[.darshan_tot_opens_posix, .fs_max_mds_cpu, .jobsdb_concurrent_jobs] == [$figures]" \
            "$MNT/jobs/$job/summary.json"
    done
}

@test "the picture has the choice in its order, and grades follow big_is_good" {
    same "$(grep -oE '>(Files &lt;opened&gt; \(calls\)|fs_max_mds_cpu|Share|I/O rate[^<]*)<' \
        "$MNT/$JOB/umami.svg" | xargs)" '>Files &lt;opened&gt; (calls)< >fs_max_mds_cpu< >Share<'
    same "$(jq -c '[.shown[1], (.metrics | .coverage_factor.grade, .fs_max_mds_cpu.grade,
        .fs_max_mds_cpu.big_is_good)]' "$MNT/$JOB/umami.json")" '["fs_max_mds_cpu","best",null,null]'
    same_bytes "$MNT/$JOB/diagnosis.json" <(plain "$JOB/diagnosis.json")
}

@test "a snapshot keeps the choice" {
    cd "$BATS_TEST_TMPDIR"
    choose '["fs_max_mds_cpu", "jobsdb_concurrent_jobs"]'
    "$TOKIOFS" snapshot -c chosen.conf --job "${JOB#*/}" saved
    same_bytes <(cut -d , -f 13 --complement "$MNT/$JOB/umami.csv") \
        <("$TOKIOFS" cat -c saved/tokiofs.conf "$JOB/umami.csv")
}

@test "a name that is no metric is refused" {
    cd "$BATS_TEST_TMPDIR"
    refused() {
        choose "$1"
        fails_with "$2" "$TOKIOFS" ls -c chosen.conf
    }
    refused '["fs_max_cpu"]' "'fs_max_cpu' is no metric; expected a metric of umami.csv"
    refused '["darshan_app"]' "'darshan_app' is not a number"
    refused '["max_radius", {"key": "max_radius"}]' "'max_radius' is chosen twice"
    refused '[{"label": "Speed"}]' "has no 'key'"
    refused '[]' 'expected 1 to 64 metrics'
}
