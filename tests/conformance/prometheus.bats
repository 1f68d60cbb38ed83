#!/usr/bin/env bats
# The scrapes of a real exporter, backfilled into a real Prometheus.

load ../helpers
load ../services/prometheus

# Each scrape is stored three times, a minute apart from 2024-03-05T12:00Z: at zero, and then twice
# as it is. So the first row of a counter is the figure in the file, and the second row is zero.
setup_file() {
    need_shared
    cd "$BATS_FILE_TMPDIR" || return
    local file
    for file in "$SHARED"/data/lustre/*.prom; do
        awk '/^[a-z]/ && !seen[$1]++ { print $1, 0, 1709640000; print $0, 1709640060; print $0, 1709640120 }
             END { print "# EOF" }' "$file" >scrapes.txt
        prometheus_backfill scrapes.txt
    done
    prometheus_start
    cat >conf <<END
{ "timezone": "UTC", "prometheus_servers": {
    "ai400x2": {"url": "$PROMETHEUS_URL", "exporter": "whamcloud"}, "es01a": "$PROMETHEUS_URL" } }
END
    mount_site -c conf
    export DAY=$MNT/fs/ai400x2/2024-03-05
}

teardown_file() {
    prometheus_stop
    unmount_all
}

# scraped PATTERN [SCALE]: the figures of the matching lines, joined by commas.
scraped() {
    grep -E "^lustre_$1" "$SHARED/data/lustre/lustrefs-exporter-stats.prom" | grep ai400x2 |
        awk -v scale="${2:-1}" '{ printf "%.0f\n", $2 * scale }' | paste -sd,
}

# row DATASET LINE
row() {
    sed -n "$2p" "$DAY/series/$1.csv" | cut -d, -f2-
}

@test "bytes and operations of each OST" {
    same "$(row datatargets/readbytes 1)" ai400x2-OST0000,ai400x2-OST0001
    same "$(row datatargets/readbytes 2)" 10614117224448,10599265554432
    same "$(row datatargets/readbytes 3)" 0,0
    wanted=$(scraped write_bytes_total)
    same "$(row datatargets/writebytes 2)" "$wanted"
    wanted=$(scraped read_samples_total)
    same "$(row datatargets/readops 2)" "$wanted"
    wanted=$(scraped write_samples_total)
    same "$(row datatargets/writeops 2)" "$wanted"
}

@test "metadata operations, of which those that were never counted are absent" {
    local op
    for op in open close mknod unlink mkdir rmdir getxattr statfs setattr getattr; do
        wanted=$(scraped "stats_total.*\"$op\"")
        same "$(row "mdtargets/${op}s" 2)" "$wanted"
    done
    absent "$DAY/series/mdtargets/links.csv"
}

@test "space and inodes of the OSTs, without those of the MDT and MGS" {
    wanted=$(scraped 'capacity_kilobytes.*"ost"' 1024)
    same "$(row fullness/bytestotal 3)" "$wanted"
    wanted=$(scraped 'inodes_maximum.*"ost"')
    same "$(row fullness/inodestotal 3)" "$wanted"
    same "$(row fullness/inodes 3 | cut -d, -f1)" \
        $(($(scraped 'inodes_maximum.*OST0000') - $(scraped 'inodes_free.*OST0000')))
}

@test "every job's bytes reach top_jobs.csv" {
    local scrape=$SHARED/data/lustre/lustrefs-exporter-jobstats.prom
    wanted=$(awk '/^lustre_job_read_bytes/ { r += $2 } /^lustre_job_write_bytes/ { w += $2 }
        END { printf "%.0f %.0f", r, w }' "$scrape")
    same "$(awk -F, 'NR > 1 { r += $3; w += $4 } END { printf "%.0f %.0f", r, w }' \
        "$MNT/fs/es01a/2024-03-05/top_jobs.csv")" "$wanted"
}

@test "the latency of an MDT is its time over its operations, and an OST's comes from its histogram" {
    local scrape=$SHARED/data/lustre/lustrefs-exporter-stats.prom
    wanted=$(awk '/^lustre_stats_time_total.*ai400x2-MDT0000/ { us += $2 }
        /^lustre_stats_total.*ai400x2-MDT0000/ { ops += $2 } END { printf "%.3f", us / ops / 1000 }' "$scrape")
    same "$(grep ^MDT0000 "$DAY/targets.csv" | cut -d, -f12)" "$wanted"
    wanted=$(awk -F '[" ]' '/^lustre_io_time_milliseconds_total.*"write".*ai400x2-OST0000/ {
        ms += $NF * ($6 > 1 ? $6 * 0.75 : 0.5); ios += $NF } END { printf "%.3f", ms / ios }' "$scrape")
    same "$(grep ^OST0000 "$DAY/targets.csv" | cut -d, -f11)" "$wanted"
}
