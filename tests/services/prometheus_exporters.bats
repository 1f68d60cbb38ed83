#!/usr/bin/env bats
# What real exporters leave out, and custom metrics, in both a Prometheus and a VictoriaMetrics.

load ../helpers
load prometheus

SIX_MINUTES=2024-03-05T12:00..2024-03-05T12:06

# scraped TARGET [LABELS]: the series that every scrape has, from 12:00 to 12:06.
scraped() {
    samples "$(ost inodes_free "$@")" 0 60 9 9 9 9 9 9 9
}

write_zeros() {
    local target
    for target in 0 1 2 3 4 5 6; do
        scraped "zero-OST000$target"
    done
    samples "$(ost write_bytes_total zero-OST0000)" 0 60 - - - 400 500 600 700
    samples "$(ost write_bytes_total zero-OST0001)" 0 60 900 910 - - 5 6 7
    samples "$(ost write_bytes_total zero-OST0002)" 0 60 900 910 - - 950 951 952
    samples "$(ost write_bytes_total zero-OST0003)" -3600 60 800
    samples "$(ost write_bytes_total zero-OST0003)" 0 60 - - - 830 840 850 860
    samples "$(ost write_bytes_total zero-OST0004)" 0 60 - - - 9000000000000 9000000000001 - -
    scraped zero-OST0006 'job="second"'
    samples "$(ost write_bytes_total zero-OST0006 'job="second"')" 0 60 1 2 3 - 5 6 7
}

write_operations() {
    local operation
    samples 'lustre_inodes_free{component="mdt",target="ops-MDT0000"}' 0 60 9 9
    samples 'lustre_inodes_free{component="mdt",target="ops-MDT0001"}' 0 60 9 9
    for operation in open close unlink getxattr statfs setattr getattr; do
        samples "lustre_stats_total{component=\"mdt\",operation=\"$operation\",target=\"ops-MDT0000\"}" 0 60 0 60
    done
    samples "$(ost read_bytes_total ops-OST0000)" 0 60 0 60
    samples "$(ost read_bytes_total ops-OST0001)" 0 60 0 60
    samples "$(ost write_bytes_total ops-OST0000)" 0 60 0 60
    samples "$(ost write_bytes_total ops-OST0001)" 0 60 0
}

write_custom() {
    local long pool
    long=$(printf 'rack%.0s' {1..20})
    for pool in 'pool a/1' '=pool<2>' "$long-1" "$long-2"; do
        samples "used{name=\"$pool\"}" 0 60 970 970 970 970 970 970 970
        samples "size{name=\"$pool\"}" 0 60 1000 1000 1000 1000 1000 1000 1000
        samples "moved{name=\"$pool\"}" 0 60 0 1 2 3 4 5 6
    done
    samples 'used{lustre="x-MDT0000"}' 0 60 99 99
    samples 'size{lustre="x-MDT0000"}' 0 60 100 100
    samples 'once{name="a"}' 0 60 5
}

write_metrics() {
    write_zeros
    write_operations
    write_custom
    samples "$(ost capacity_kilobytes full-OST0000)" 0 60 1000 1000 1000
    samples "$(ost free_kilobytes full-OST0000)" 0 60 200 200 200
    samples "$(ost available_kilobytes full-OST0000)" 0 60 0 0 0
    samples "$(ost read_bytes_total full-OST0000)" 0 60 0 1 2
    samples "$(ost read_bytes_total late-OST0000)" $((11 * 3600 + 300)) 60 {1..50}
    local target job
    for target in 0 1 2 3; do
        scraped "busy-OST000$target"
        for job in {1..30}; do
            samples "$(ost job_write_bytes_total "busy-OST000$target" "jobid=\"$job\"")" 0 60 \
                $(seq 0 "$job" $((6 * job)))
        done
    done
    echo '# EOF'
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    write_metrics >metrics.txt
    prometheus_backfill metrics.txt
    prometheus_start
    victoria_start metrics.txt -search.maxSeries=100 -search.maxUniqueTimeseries=100 \
        -search.maxExportSeries=100
}

teardown_file() {
    prometheus_stop
    victoria_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# on_both FUNCTION: runs it with each server as $URL.
on_both() {
    URL=$PROMETHEUS_URL "$1"
    URL=$VICTORIA_URL "$1"
}

# mount_fs NAME [KEYS]: sets FS to its folder.
mount_fs() {
    echo "{\"timezone\": \"UTC\", \"prometheus_servers\": {\"$1\": {\"url\": \"$URL\"${2:+, $2}}}}" >site.conf
    mount_site -c site.conf
    FS=$MNT/fs/$1
}

# column N FILE: its cells, joined by commas.
column() {
    tail -n +2 "$2" | cut -d, -f"$1" | paste -sd,
}

check_zeros() {
    mount_fs zero
    local file=$FS/$SIX_MINUTES/series/datatargets/writebytes.csv
    same "$(column 2 "$file")" 0,0,400,100,100,100 # it appears
    same "$(column 3 "$file")" 10,,0,5,1,1         # a restart
    same "$(column 4 "$file")" 10,,,,1,1           # two scrapes lost it
    same "$(column 5 "$file")" ,,,10,10,10         # lost since before the window
    same "$(column 6 "$file")" ,,,1,,              # too much for a minute
    same "$(column 7 "$file")" 0,0,0,0,0,0         # never written to
    same "$(column 8 "$file")" 1,1,,,1,1           # only a second scraper has it
    absent "$FS/$SIX_MINUTES/series/datatargets/readbytes.csv"
}

@test "a counter that Lustre leaves out is zero, and one that a scrape lost is missing" {
    on_both check_zeros
}

check_operations() {
    mount_fs ops
    local five='mknod link mkdir rmdir rename'
    same "$(sed -n 2p "$FS/2024-03-05/metadata.csv")" \
        "2024-03-05T12:00:00Z,1,1,,,1,,,,1,1,1,1,7,2,the total lacks $five"
    same "$(jq .fs_tot_mkdir_ops "$FS/2024-03-05/summary.json")" null
    contains "$(<"$FS/2024-03-05/io.svg")" "these operations: $five."
    same "$(grep -o "these operations: $five\." "$FS/2024-03-05/report.html" | wc -l)" 2
}

@test "operations that an exporter lacks are never zero, and each sum says that it lacks them" {
    on_both check_operations
}

@test "a target that gave reads but no writes counts as missing" {
    URL=$PROMETHEUS_URL mount_fs ops
    local minute=$FS/2024-03-05T12:00..2024-03-05T12:01
    same "$(sed -n 2p "$minute/io.csv")" 2024-03-05T12:00:00Z,2,1,1,
    same "$(column 4 "$minute/hourly.csv")" 50.00
    same "$(grep ^OST "$minute/targets.csv" | cut -d, -f8 | paste -sd,)" 0.00,100.00
}

# has_no_space FOLDER
has_no_space() {
    same "$(column 5 "$1/ost_fullness.csv")" 0
    same "$(jq -c '.findings[0] | [.code, .status, .subjects]' "$1/health.json")" \
        '["target_no_space","CRIT",["OST0000"]]'
    contains "$(<"$1/health.txt")" '0 B left'
}

check_available() {
    mount_fs full
    has_no_space "$FS/$SIX_MINUTES"
}

@test "a target with free blocks but none available has no space, also once archived" {
    on_both check_available
    cp "$FS/2024-03-05/series/timeseries.hdf5" 2024-03-05.hdf5
    echo '{"timezone": "UTC", "hdf5_files": {"full": "%Y-%m-%d.hdf5"}}' >archive.conf
    mount_site -c archive.conf
    has_no_space "$MNT/fs/full/$SIX_MINUTES"
}

# mapped DATASET=METRIC...: the keys of a server with only those, in columns named by $LABEL.
mapped() {
    jq -nr --arg column "${LABEL:-name}" '"\"exporter\": \"none\", \"metrics\": " + ($ARGS.positional |
        map(split("=") | {(.[0]): {metric: .[1], $column, patterns: {($column): ".+"}}}) | add | tojson)' \
        --args "$@"
}

# reads_all FOLDER...: every file that they list can be read.
reads_all() {
    find "$@" -type f -exec cat {} + >all.txt
    test -s all.txt
}

@test "a file system with other names than Lustre's is judged, and all its files can be read" {
    URL=$PROMETHEUS_URL mount_fs other "$(mapped fullness/bytes=used fullness/bytestotal=size \
        datatargets/writebytes=moved)"
    local window=$FS/$SIX_MINUTES
    reads_all "$FS/" "$window"
    same "$(jq -c '[.status, (.findings[:2][] | [.code, .value, (.subjects | length)])]' "$window/health.json")" \
        '["CRIT",["fs_full",97,0],["ost_full",97,4]]'
    same "$(jq -c '[.ost_count, .ost_most_full_name, .ost_most_full_id]' "$window/fullness.json")" \
        '[4,"=pool<2>",null]'
    contains "$(<"$window/targets.csv")" 'pool a/1,,ok,97.00,,,6,0.00'
}

@test "health says so if it has a target's use but not its size" {
    URL=$PROMETHEUS_URL mount_fs other "$(mapped fullness/bytes=used datatargets/readbytes=moved)"
    same "$(jq -r .status "$FS/$SIX_MINUTES/health.json")" UNKNOWN
    contains "$(<"$FS/$SIX_MINUTES/health.txt")" bytestotal
}

@test "an MDT among the OSTs' figures is judged as an MDT" {
    URL=$PROMETHEUS_URL mount_fs other "$(LABEL=lustre mapped fullness/bytes=used fullness/bytestotal=size)"
    reads_all "$FS/"
    same "$(jq -r '.findings[0].code' "$FS/$SIX_MINUTES/health.json")" mdt_full
}

check_subsets() {
    local datasets=(datatargets/readbytes datatargets/writerates mdtargets/mkdirs mdservers/cpuload
        fullness/bytes fullness/bytestotal fullness/bytesavail mdfullness/inodes fullness/inodestotal)
    local metrics=(used size moved once nothing) round dataset chosen
    for round in 1 2 3 4; do
        chosen=("${datasets[RANDOM % ${#datasets[@]}]}=moved")
        for dataset in "${datasets[@]}"; do
            [[ ${chosen[0]} == "$dataset="* ]] || ((RANDOM % 2)) || chosen+=("$dataset=${metrics[RANDOM % 5]}")
        done
        echo "round $round: ${chosen[*]}"
        mount_fs other "$(mapped "${chosen[@]}")"
        reads_all "$FS/" "$FS"/2024-03-05T{12:03..2024-03-05T12:04,12:30..2024-03-05T12:40,02:00..2024-03-05T03:00}
    done
}

@test "whichever datasets are mapped, every listed file can be read, with or without samples" {
    RANDOM=13
    on_both check_subsets
}

check_days() {
    mount_fs late
    same "$(cd "$FS" && echo 2*)" 2024-03-05
}

@test "the last hour of a day counts for that day" {
    on_both check_days
}

check_jobs() {
    mount_fs busy
    same "$(wc -l <"$FS/$SIX_MINUTES/top_jobs.csv")" 31
    same "$(sed -n 2p "$FS/$SIX_MINUTES/top_jobs.csv" | cut -d, -f1,4)" 30,720
}

@test "more series than VictoriaMetrics allows are asked for in parts" {
    contains "$(curl -sg --noproxy '*' "$VICTORIA_URL/api/v1/series?start=1709640000&match[]=lustre_job_write_bytes_total")" \
        'exceeds 100'
    on_both check_jobs
}
