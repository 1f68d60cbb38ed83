#!/usr/bin/env bats
# Health, events and a job's diagnosis on other storage than Lustre, through a real Prometheus.

load ../helpers
load ../health
load prometheus

MIDNIGHT=1709596800
WHEN=2024-03-05T08:00..2024-03-05T16:00

# From 08:00 to 16:00, all file systems move 10 MiB/s. From 12:00 to 12:30 `ceph`, `gpfs` and `daos`
# have 4 GiB/s more, and `ceph` a storm of metadata and a slow OSD. `gpfs` has no samples from 09:00 to
# 11:00, and `home` has only space. One target of `daos` is full, and so is one of `own`.
write_metrics() {
    awk -v midnight=$MIDNIGHT 'function put(series, value) { printf "%s %.3f %d\n", series, value, midnight + 60 * m }
    BEGIN {
        for (m = 480; m <= 960; m++) {
            busy = m < 720 ? 0 : m > 750 ? 30 : m - 720
            bytes = 60 * (m * 10 * 2^20 + busy * 4 * 2^30)

            put("ceph_fs_metadata{data_pools=\"2\",fs_id=\"1\",metadata_pool=\"1\",name=\"ceph\"}", 1)
            put("ceph_mds_metadata{ceph_daemon=\"mds.a\",fs_id=\"1\"}", 1)
            put("ceph_mds_server_handle_client_request{ceph_daemon=\"mds.a\"}", 60 * (m * 100 + busy * 20000))
            put("ceph_mds_server_req_open_latency_count{ceph_daemon=\"mds.a\"}", 60 * m)
            put("ceph_cluster_total_bytes", 1000)
            put("ceph_cluster_total_used_raw_bytes", 920)
            for (p = 1; p <= 2; p++) {
                put("ceph_pool_metadata{name=\"" (p == 1 ? "meta" : "data") "\",pool_id=\"" p "\"}", 1)
                put("ceph_pool_stored{pool_id=\"" p "\"}", p == 1 ? 1 : 291)
                put("ceph_pool_max_avail{pool_id=\"" p "\"}", 9)
            }
            put("ceph_pool_rd_bytes{pool_id=\"2\"}", m)
            put("ceph_pool_wr_bytes{pool_id=\"2\"}", bytes)
            for (o = 0; o < 3; o++) {
                put("ceph_osd_op_w_latency_count{ceph_daemon=\"osd." o "\"}", 1000 * m)
                put("ceph_osd_op_w_latency_sum{ceph_daemon=\"osd." o "\"}", 2 * m + (o == 1) * 398 * busy)
            }

            for (n = 0; n < 2 && (m <= 540 || m >= 660); n++) {
                put("gpfs_perf_read_bytes_total{fs=\"gpfs\",instance=\"node" n "\"}", m)
                put("gpfs_perf_write_bytes_total{fs=\"gpfs\",instance=\"node" n "\"}", bytes / 2)
            }
            put("gpfs_fs_size_bytes{fs=\"gpfs\"}", 1000)
            put("gpfs_fs_free_bytes{fs=\"gpfs\"}", 500)
            put("gpfs_fs_pool_total_bytes{fs=\"gpfs\",pool=\"flash\"}", 100)
            put("gpfs_fs_pool_free_bytes{fs=\"gpfs\",pool=\"flash\"}", 2)

            for (r = 0; r < 3; r++) {
                target = "{pool=\"p\",rank=\"" r "\",target=\"0\"}"
                put("engine_pool_xferred_fetch" target, m)
                put("engine_pool_xferred_update" target, bytes / 3)
                put("engine_pool_vos_space_nvme_total" target, 100)
                put("engine_pool_vos_space_nvme_used" target, r == 1 ? 96 : 30)
                put("engine_pool_vos_space_scm_total" target, 100)
                put("engine_pool_vos_space_scm_used" target, r == 2 ? 88 : 10)
                put("disk_size{disk=\"d" r "\"}", 100)
                put("disk_used{disk=\"d" r "\"}", r == 1 ? 96 : 30)
            }

            mount = "{device=\"nfs:/home\",mountpoint=\"/home\"}"
            put("node_filesystem_device_error" mount, 0)
            put("node_filesystem_size_bytes" mount, 1000)
            put("node_filesystem_free_bytes" mount, 500)
            put("node_filesystem_avail_bytes" mount, 500)
        }
    }' | sort -s -k 1,1
    echo '# EOF'
}

# job ID FS MINUTE GIB: it spends half of its ten minutes on writing that much.
job() {
    TZ=UTC "$TOOLS/darshan_log" "jobid=$1" "mount=/$2" "type=$2" "start=$((MIDNIGHT + $3 * 60))" runtime=595 \
        "exe=/bin/app$1" osts=0 "write=$(($4 << 30))" first_write_s=300 logs/ >/dev/null
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    write_metrics >metrics.txt
    prometheus_backfill metrics.txt
    prometheus_start
    mkdir logs
    job 1 ceph 730 100
    job 2 gpfs 730 400
    job 3 gpfs 840 1
    job 4 daos 730 800
    jq -n --arg url "$PROMETHEUS_URL" '{timezone: "UTC", darshan_log_dirs: "logs",
        mount_to_fsname: (["ceph", "gpfs", "daos", "home"] | map({("^/" + .): .}) | add),
        prometheus_servers: {ceph: {$url, exporter: "ceph"}, gpfs: {$url, exporter: "gpfs_exporter"},
            daos: {$url, exporter: "daos"}, home: {$url, exporter: "node_exporter"},
            own: {$url, metrics: {"fullness/bytes": {metric: "disk_used", column: "disk"},
                                   "fullness/bytestotal": {metric: "disk_size", column: "disk"}}}}}' >site.conf
    mount_site -c site.conf
}

teardown_file() {
    unmount_all
    prometheus_stop
}

setup() {
    cd "$MNT/fs" || return
}

# event FS CODE: its start, end, subjects and peak.
event() {
    awk -F, -v code="$2" '$3 == code { print substr($1, 12, 5), substr($2, 12, 5), $5, $6 }' "$1/$WHEN/events.local.csv"
}

# causes JOB: the codes of its findings about the system.
causes() {
    jq -r '[.findings[] | select(.area == "system") | .code] | sort | join(" ")' "$MNT/jobs/$1/diagnosis.json"
}

@test "Ceph has its pools, its slow OSD, its surge and its storm" {
    same "$(verdict ceph/$WHEN)" "CRIT slow_target:CRIT pool_full:CRIT fs_full:WARN"
    same "$(event ceph slow_target)" "12:00 12:30 osd.1 200"
    same "$(event ceph traffic_surge)" "12:00 12:30  4305453056"
    same "$(event ceph metadata_storm)" "12:00 12:30  20100"
    same "$(grep T12:10 ceph/$WHEN/metadata.csv | cut -d, -f 2,14-)" "1,20100,1,"
    contains "$(<ceph/$WHEN/io.svg)" "Metadata operations"
    same "$(unchecked ceph/$WHEN target_silent)" "its traffic is one figure"
}

@test "GPFS has its pool, its gap and its surge" {
    same "$(verdict gpfs/$WHEN)" "CRIT pool_full:CRIT data_gap:UNKNOWN missing_samples:WARN"
    same "$(passed gpfs/$WHEN)" "target_no_space fs_full"
    contains "$(event gpfs data_gap)" "09:00 11:00 series"
    same "$(event gpfs traffic_surge)" "12:00 12:30  4305453056"
}

@test "targets of any name are judged, and keep Lustre's codes only under a mapping of the site's own" {
    same "$(verdict daos/$WHEN)" "CRIT target_full:CRIT target_imbalance:WARN metadata_full:WARN"
    contains "$(<daos/$WHEN/fullness.svg)" "Each target at"
    same "$(verdict own/$WHEN)" "CRIT ost_full:CRIT ost_imbalance:WARN"
    contains "$(finding own/$WHEN ost_full .evidence)" "The fullest target, d1, was 96.0% full"
}

@test "an exporter that gives only space is not expected to give traffic" {
    same "$(verdict home/$WHEN)" OK
    same "$(finding home stale_data '.subjects | join(" ")')" space
    same "$(verdict home)" "UNKNOWN stale_data:UNKNOWN"
}

@test "a job finds others' traffic, a full file system and a slow target" {
    same "$(causes 1)" "contention full_filesystem slow_target"
    same "$(jq -r '[.events[].code] | sort | join(" ")' "$MNT/jobs/1/diagnosis.json")" \
        "fs_full slow_target traffic_surge"
    same "$(causes 2)" contention
    contains "$(jq -r '.findings[].evidence' "$MNT/jobs/2/diagnosis.json")" "83% of the traffic on gpfs"
    contains "$(jq -r '.findings[].evidence' "$MNT/jobs/2/diagnosis.json")" "it may be only 75%"
    contains "$(jq -c .passed "$MNT/jobs/3/diagnosis.json")" contention
}

@test "a job's own replicas are not taken for others' traffic" {
    prints_nothing jq -r '.findings[] | select(.code == "contention")' "$MNT/jobs/4/diagnosis.json"
    contains "$(jq -r '.unchecked[] | select(.code == "contention") | .text' "$MNT/jobs/4/diagnosis.json")" replicas
}

@test "nothing about them has Lustre's words" {
    has_no_lustre_words {ceph,gpfs,daos,home}/$WHEN "$MNT"/jobs/{1,2,4}
}
