#!/usr/bin/env bats
# The presets for other storage than Lustre, and the traps in their exporters' metrics. One mount
# reads invented series from a Prometheus, and a second from a VictoriaMetrics.

load ../helpers
load prometheus

WHEN=2024-03-05T12:00..2024-03-05T12:04
NOON=1709640000

# steady SERIES VALUE: a gauge from 12:00 to 12:04.
steady() {
    samples "$1" 0 60 "$2" "$2" "$2" "$2" "$2"
}

# grows SERIES AMOUNT: a counter that grows by that much in each of those minutes.
grows() {
    samples "$1" 0 60 0 "$2" $((2 * $2)) $((3 * $2)) $((4 * $2))
}

# mmdf FS INSTANCE SIZE FREE LAST_EXECUTION ERROR...
mmdf() {
    steady "gpfs_fs_size_bytes{fs=\"$1\",instance=\"$2\"}" "$3"
    steady "gpfs_fs_free_bytes{fs=\"$1\",instance=\"$2\"}" "$4"
    steady "gpfs_exporter_last_execution{collector=\"mmdf-$1\",instance=\"$2\"}" "$5"
    samples "gpfs_exporter_collect_error{collector=\"mmdf-$1\",instance=\"$2\"}" 0 60 "${@:6}"
    samples "gpfs_exporter_collect_timeout{collector=\"mmdf-$1\",instance=\"$2\"}" 0 60 0 "$7" 0 0 0
}

write_gpfs_exporter() {
    local read=gpfs_perf_read_bytes_total write=gpfs_perf_write_bytes_total
    grows "$read{fs=\"g.1\",instance=\"a\"}" 100
    grows "$read{fs=\"g.1\",instance=\"a\",job=\"again\"}" 100
    samples "$read{fs=\"g.1\",instance=\"b\"}" 0 60 5000 5010 5020
    samples "$read{fs=\"g.1\",instance=\"c\"}" 180 60 900000 900001
    grows "$read{fs=\"gx1\",instance=\"a\"}" 7777
    grows "$write{fs=\"g.1\",instance=\"a\"}" 1000
    samples "$write{fs=\"g.1\",instance=\"b\"}" 0 60 50 60 2 12 22
    grows 'gpfs_perf_operations_total{fs="g.1",instance="a",operation="opens"}' 3
    grows 'gpfs_perf_operations_total{fs="g.1",instance="a",operation="reads"}' 4
    mmdf g.1 a 1000 400 $NOON 0 0 0 0 0
    mmdf g.1 b 1000 400 $NOON 0 0 0 0 0
    steady 'gpfs_fs_pool_total_bytes{fs="g.1",instance="a",pool="flash"}' 100
    steady 'gpfs_fs_pool_free_bytes{fs="g.1",instance="a",pool="flash"}' 2
    steady 'gpfs_pool_total_bytes{fs="g.1",instance="a",pool="flash"}' 999
    steady 'gpfs_fs_inodes{fs="g.1",instance="a"}' 1000
    steady 'gpfs_fs_used_inodes{fs="g.1",instance="a"}' 90
    steady 'gpfs_fs_free_inodes{fs="g.1",instance="a"}' 10

    mmdf old c 1000 400 $((NOON - 7200 + 150)) 0 0 0 0 0
    mmdf failing d 1000 400 $NOON 0 1 1 0 0
    mmdf beside d 1000 400 $NOON 0 0 0 0 0
    mmdf failing2 e 1000 400 $NOON 0 1 1 0 0
    mmdf textfile e 1000 400 $NOON 0 0 0 0 0
    steady 'node_textfile_mtime_seconds{file="mmdf.prom",instance="e"}' $NOON
    local pool
    for pool in a:100:10 b:200:20 system:0:0; do
        IFS=: read -ra pool <<<"$pool"
        steady "gpfs_pool_total_bytes{fs=\"pooled\",pool=\"${pool[0]}\"}" "${pool[1]}"
        steady "gpfs_pool_free_bytes{fs=\"pooled\",pool=\"${pool[0]}\"}" "${pool[2]}"
    done
}

# 600 clients read 60 bytes a minute each. One restarts, and one misses two scrapes. They are scraped
# at different seconds, and the scrapes end at 12:04:30.
write_many_clients() {
    awk -v noon=$NOON 'BEGIN {
        for (node = 0; node < 600; node++)
            for (s = node % 60 - 60; s <= 270; s += 60)
                if (node != 1 || s < 60 || s > 180)
                    printf "gpfs_perf_read_bytes_total{fs=\"many\",instance=\"n%d\"} %d %d\n", node,
                        (node == 0 && s > 60 ? s - 60 : 5000 + s), noon + s
    }'
}

write_bridge() {
    local fs='gpfs_cluster_name="east",gpfs_fs_name="bridged"' pool
    samples "gpfs_fs_bytes_read{$fs,node=\"a\"}" 0 10 $(seq 0 10 240)
    samples "gpfs_fs_bytes_read{$fs,node=\"b\"}" 0 10 $(seq 0 100 2400)
    grows "gpfs_fis_bytes_read{$fs,node=\"a\"}" 5555
    grows "gpfs_fis_open_calls{$fs,node=\"a\"}" 5
    grows "gpfs_fs_tot_disk_wait_rd{$fs,node=\"a\"}" 5
    samples "gpfs_fs_bytes_written{$fs,node=\"a\"}" 0 30 1 2 3 4 5 6 7 8
    for pool in data more; do
        samples "gpfs_pool_total_dataKB{$fs,gpfs_diskpool_name=\"$pool\"}" -1140 1200 100 100
        samples "gpfs_pool_free_dataKB{$fs,gpfs_diskpool_name=\"$pool\"}" -1140 1200 50 25
        samples "gpfs_fset_maxInodes{$fs,gpfs_fset_name=\"$pool\"}" 60 300 1000
        samples "gpfs_fset_allocInodes{$fs,gpfs_fset_name=\"$pool\"}" 60 300 100
        samples "gpfs_fset_freeInodes{$fs,gpfs_fset_name=\"$pool\"}" 60 300 10
    done
}

write_ceph() {
    local pool
    steady 'ceph_fs_metadata{data_pools="3,4",fs_id="1",metadata_pool="2",name="cephfs"}' 1
    steady 'ceph_fs_metadata{data_pools="30",fs_id="2",metadata_pool="20",name="other"}' 1
    for pool in 2 3 4 30; do
        steady "ceph_pool_metadata{name=\"pool$pool\",pool_id=\"$pool\"}" 1
        steady "ceph_pool_stored{pool_id=\"$pool\"}" $pool
        steady "ceph_pool_max_avail{pool_id=\"$pool\"}" 100
        samples "ceph_pool_rd_bytes{instance=\"mgr1\",pool_id=\"$pool\"}" 0 60 0 $pool $((2 * pool))
        samples "ceph_pool_rd_bytes{instance=\"mgr2\",pool_id=\"$pool\"}" 60 60 $(seq $pool $pool $((4 * pool)))
        samples "ceph_pool_wr_bytes{instance=\"mgr1\",pool_id=\"$pool\"}" 0 60 0 $pool
        samples "ceph_pool_wr_bytes{instance=\"mgr2\",pool_id=\"$pool\"}" 120 60 900 $((900 + pool)) $((900 + 2 * pool))
    done
    samples 'ceph_cluster_total_bytes{instance="mgr1"}' 0 60 900 900 900
    samples 'ceph_cluster_total_bytes{instance="mgr2"}' 120 60 900 900
    steady 'ceph_cluster_total_used_raw_bytes{instance="mgr2"}' 300
    steady 'ceph_mds_metadata{ceph_daemon="mds.a",fs_id="1"}' 1
    steady 'ceph_mds_metadata{ceph_daemon="mds.b",fs_id="2"}' 1
    grows 'ceph_mds_server_handle_client_request{ceph_daemon="mds.a",instance="host1"}' 600
    grows 'ceph_mds_server_handle_client_request{ceph_daemon="mds.b",instance="host2"}' 60
    grows 'ceph_mds_server_req_open_latency_count{ceph_daemon="mds.a",instance="host1"}' 5
    grows 'ceph_mds_server_req_create_latency_count{ceph_daemon="mds.a",instance="host1"}' 2
    samples 'ceph_osd_op_r_latency_sum{ceph_daemon="osd.10"}' 0 60 1 1.5 2 2.5 3
    grows 'ceph_osd_op_r_latency_count{ceph_daemon="osd.10"}' 100
    steady 'ceph_osd_op_r_latency_sum{ceph_daemon="osd.9"}' 7
    steady 'ceph_osd_op_r_latency_count{ceph_daemon="osd.9"}' 7
}

write_daos() {
    local rank target at
    for rank in 0 1; do
        for target in 0 1; do
            at="rank=\"$rank\",target=\"$target\""
            grows "engine_pool_xferred_fetch{pool=\"p-1\",$at}" $((rank + 1))
            grows "engine_pool_xferred_fetch{pool=\"p-2\",$at}" 100
            grows "engine_io_latency_fetch_sum{$at,size=\"1MB\"}" 250000
            grows "engine_io_latency_fetch_sum{$at,size=\"GT4MB\"}" 250000
            steady "engine_io_latency_fetch{$at,size=\"1MB\"}" 12345
            steady "engine_pool_vos_space_nvme_total{pool=\"p-1\",$at}" 1000
            steady "engine_pool_vos_space_nvme_used{pool=\"p-1\",$at}" 100
            steady "engine_pool_vos_space_nvme_total{pool=\"p-2\",$at}" 0
            steady "engine_pool_vos_space_nvme_used{pool=\"p-2\",$at}" 0
            steady "engine_pool_vos_space_scm_total{pool=\"p-1\",$at}" 10
            samples "engine_pool_vos_space_scm_used{pool=\"p-1\",$at}" 0 60 9 9 "$( ((rank)) && echo - || echo 9)" 9
        done
    done
}

write_beegfs() {
    local target='node_type="storage",target_id'
    samples 'beegfs_server_read_bytes{alias="stor1",node_type="storage"}' 0 30 10 30 5 5 0 0 1 1
    steady 'beegfs_server_read_bytes{alias="meta1",node_type="meta"}' 999
    steady 'beegfs_server_requests{alias="meta1",node_type="meta"}' 8
    steady 'beegfs_server_requests{alias="stor1",node_type="storage"}' 999
    samples "beegfs_target_space_total_bytes{$target=\"1\"}" 0 60 100 0 100 100
    samples "beegfs_target_space_free_bytes{$target=\"1\"}" 0 60 40 0 40 40
    samples "beegfs_target_reachable{$target=\"1\"}" 0 60 1 1 0 1
    steady 'beegfs_target_inodes_total{node_type="meta",target_id="1"}' 50
    steady 'beegfs_target_inodes_free{node_type="meta",target_id="1"}' 45
    grows 'beegfs__writen_bytes{instance="a"}' 2
    grows 'beegfs__writen_bytes{instance="b"}' 2
}

write_weka_and_vast() {
    local stats='weka_fs_stats{cluster="west",fs_name="wk",stat' proto=vast_cluster_metrics_ProtoMetrics
    steady "$stats=\"READ_BYTES\"}" 2500
    samples "$stats=\"READS\"}" 0 30 1 9 10 10 0 0 5 5
    samples "$stats=\"READ_LATENCY\"}" 0 30 500000 500000 100000 300000 - - 0 0
    steady "$stats=\"WRITES\"}" 0
    samples "$stats=\"WRITES\",job=\"x\"}" 0 30 1 3
    samples "$stats=\"WRITE_LATENCY\",job=\"x\"}" 0 30 1000000 0
    steady 'weka_fs{cluster="west",name="wk",stat="available_total"}' 500
    samples 'weka_fs{cluster="west",name="wk",stat="used_total"}' 0 60 125 125 500 501
    steady 'weka_fs{cluster="west",name="default",stat="used_total"}' 1
    steady 'weka_fs{cluster="east",name="default",stat="used_total"}' 2

    grows "${proto}_read_size_sum{cluster=\"north\",proto_name=\"ProtoAll\"}" 66
    grows "${proto}_read_size_sum{cluster=\"north\",proto_name=\"NFSCommon\"}" 60
    grows "${proto}_read_latency_sum{cluster=\"north\",proto_name=\"ProtoAll\"}" 2000000
    steady "${proto}_rd_md_iops{cluster=\"north\",proto_name=\"ProtoAll\"}" 30
    steady "${proto}_wr_md_iops{cluster=\"north\",proto_name=\"ProtoAll\"}" 12
    steady 'vast_cluster_logical_space{cluster="north"}' 2400
    steady 'vast_cluster_logical_space_in_use{cluster="north"}' 900
}

# mounted INSTANCE DEVICE MOUNT_POINT SIZE FILES FILES_FREE
mounted() {
    local labels="{device=\"$2\",instance=\"$1\",mountpoint=\"$3\"}"
    steady "node_filesystem_device_error$labels" 0
    steady "node_filesystem_size_bytes$labels" "$4"
    steady "node_filesystem_free_bytes$labels" $(($4 / 2))
    steady "node_filesystem_avail_bytes$labels" $(($4 / 4))
    steady "node_filesystem_files$labels" "$5"
    steady "node_filesystem_files_free$labels" "$6"
}

write_node_and_telegraf() {
    local node nfs=node_mountstats_nfs at
    for node in a b; do
        mounted $node 'nas:/h(1)' /home 1000 50 20
        at="export=\"nas:/h(1)\",instance=\"$node\""
        grows "${nfs}_total_read_bytes_total{$at}" 10
        grows "${nfs}_read_bytes_total{$at}" 999
        grows "${nfs}_operations_requests_total{$at,operation=\"READ\"}" 1
        grows "${nfs}_operations_requests_total{$at,operation=\"GETATTR\"}" 2
        grows "${nfs}_operations_requests_total{$at,operation=\"LOOKUP\"}" 3
        grows "${nfs}_operations_response_time_seconds_total{$at,operation=\"READ\"}" 4
    done
    mounted a nas:/big /home/u/mnt 888000 50 20
    grows "${nfs}_total_read_bytes_total{export=\"nas:/big\",instance=\"a\"}" 999
    for node in u1 u2; do
        mounted a nas:/auto/$node /auto/$node 400 50 20
        grows "${nfs}_total_read_bytes_total{export=\"nas:/auto/$node\",instance=\"a\"}" 7
    done
    # A third export of that file system comes late, and one of another is mounted beside them.
    mounted a nas:/auto/u3 /auto/u3 400 50 20
    samples "${nfs}_total_read_bytes_total{export=\"nas:/auto/u3\",instance=\"a\"}" 120 60 14 22 29
    mounted a nas:/more /auto/more 400 50 20
    samples "${nfs}_total_read_bytes_total{export=\"nas:/more\",instance=\"a\"}" 0 60 5000 5100 5200
    mounted a mon:/ /ceph 800 50 18446744073709551615
    mounted a gx1 /gpfs/x 2000 0 0

    grows 'lustre2_read_bytes{host="oss1",name="tg-OST000a"}' 100
    grows 'lustre2_read_bytes{client="10.0.0.1@tcp",host="oss0",name="tg-OST000a"}' 40
    grows 'lustre2_open{host="mds1",name="tg-MDT0000"}' 6
    grows 'lustre2_jobstats_read_bytes{jobid="1",name="tg-OST000a"}' 5
    grows 'lustre2_read_ios{brw_section="io_time",bucket="4",name="tg-OST000a"}' 1000
    grows 'lustre2_read_ios{brw_section="disk_io_size",bucket="1M",name="tg-OST000a"}' 9
}

# Three hours later, a second cluster of each kind is scraped, and no label says so.
write_second_clusters() {
    local job at=10800
    for job in 1 2; do
        samples "ceph_cluster_total_bytes{job=\"$job\"}" $at 60 "$job"{,,,,,,,,,,,}
        samples "ceph_pool_rd_bytes{job=\"$job\",pool_id=\"3\"}" $at 60 $(seq 0 $job 24)
        samples "beegfs_server_read_bytes{alias=\"s$job\",node_id=\"1\",node_type=\"storage\"}" $at 60 {1..12}
        samples "engine_pool_vos_space_scm_total{instance=\"e$job\",pool=\"q$job\",rank=\"0\",target=\"0\"}" $at 60 {1..12}
    done
}

# write_config URL
write_config() {
    jq -n --arg url "$1" '{
        timezone: "UTC",
        fsname_to_backend_name: {gpfs: "g.1", onepool: "p-1", gone: "nowhere", odd: "\"} or {a=\""},
        mount_to_fsname: {"^/home": "home", "^/auto": "auto", "^/ceph": "kernel", "^/gpfs/x": "gx1"},
        prometheus_servers: ({
            gpfs_exporter: ["gpfs", "many", "old", "failing", "beside", "textfile", "pooled", "odd"],
            gpfs_bridge: ["bridged"], ceph: ["cephfs", "rados", "gone"], daos: ["daos", "onepool"],
            beegfs_mon_prom: ["bee8"], beegfs_exporter: ["bee7"], weka: ["wk", "default"],
            vast: ["vast"], node_exporter: ["home", "auto", "kernel"], telegraf: ["tg"]
        } | [to_entries[] | {key: .value[], value: {$url, exporter: .key}}] | from_entries
          | .gx1 = {$url, exporter: ["gpfs_exporter", "node_exporter"]})}'
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    {
        write_gpfs_exporter
        write_many_clients
        write_bridge
        write_ceph
        write_daos
        write_beegfs
        write_weka_and_vast
        write_node_and_telegraf
        write_second_clusters
        echo '# EOF'
    } >metrics.txt
    prometheus_backfill metrics.txt
    prometheus_start
    victoria_start metrics.txt
    write_config "$VICTORIA_URL" >victoria.conf
    mount_site -c victoria.conf
    export VICTORIA_MNT=$MNT
    write_config "$PROMETHEUS_URL" >site.conf
    mount_site -c site.conf
}

teardown_file() {
    unmount_all
    prometheus_stop
    victoria_stop
}

# gives FS DATASET COLUMN...: from both servers. A column is its name and its cells: all=1,,3
gives() {
    local mount
    for mount in "$MNT" "$VICTORIA_MNT"; do
        same "$(awk -F, '{ for (i = 2; i <= NF; i++) cells[i] = cells[i] (NR == 1 ? "" : NR == 2 ? "=" : ",") $i }
            END { for (i = 2; i in cells; i++) printf "%s%s", (i > 2 ? " " : ""), cells[i] }' \
            "$mount/fs/$1/$WHEN/series/$2.csv")" "${*:3}"
    done
}

# has_no FS DATASET
has_no() {
    absent "$MNT/fs/$1/$WHEN/series/$2.csv"
}

@test "gpfs_exporter: nodes are added once each, while they come and go" {
    gives gpfs datatargets/readbytes all=110,110,100,101
    gives gpfs datatargets/readops all=4,4,4,4
    gives gpfs mdtargets/opens all=3,3,3,3
}

@test "a counter's reset does not hide in the sum" {
    gives gpfs datatargets/writebytes all=1010,,1010,1010
}

@test "among many clients, a restart and a lost scrape cost no row, but half of them do" {
    WHEN=2024-03-05T12:00..2024-03-05T12:05 gives many datatargets/readbytes all=36000,36000,36000,
}

@test "a sum says how many clients it has, and whether some are estimated" {
    gives gpfs clients/reads estimated=0,0,0,0 exact=2,2,1,2
    local file over='the sum over'
    same "$(cut -d, -f5 "$MNT/fs/gpfs/$WHEN/io.csv" | paste -sd '|')" \
        "notes|$over 2 client mounts|$over 2 client mounts|$over 1 to 2 client mounts|$over 2 client mounts"
    for file in {,series-2m/}io.csv hourly.csv daily.csv summary.json; do
        contains "$(<"$MNT/fs/many/$WHEN/$file")" "$over 600 client mounts; some are estimated"
    done
    contains "$(<"$MNT/fs/home/$WHEN/metadata.csv")" ",1,$over 2 client mounts"
    contains "$(<"$MNT/fs/gpfs/$WHEN/metadata.csv")" "getattr; $over 2 client mounts"
    lacks "$(<"$MNT/fs/cephfs/$WHEN/io.csv")" "$over"
}

@test "the report has the source's own total of metadata operations" {
    contains "$(grep -A 1 'Metadata operations' "$MNT/fs/cephfs/$WHEN/report.html")" 2,400
    lacks "$(<"$MNT/fs/cephfs/$WHEN/report.html")" mknod
}

@test "gpfs_exporter: repeated capacity is taken once, and inodes are of the maximum" {
    gives gpfs fullness/bytes all=600,600,600,600
    gives gpfs fullness/bytestotal all=1000,1000,1000,1000
    gives gpfs fullness/inodes all=90,90,90,90
    gives gpfs fullness/inodestotal all=1000,1000,1000,1000
    gives gpfs pools/bytes flash=98,98,98,98
    gives gpfs pools/bytestotal flash=100,100,100,100
}

@test "gpfs_exporter: the figures of an old or failed mmdf are missing" {
    gives old fullness/bytes all=600,600
    gives failing fullness/bytes all=600,,,600
    gives beside fullness/bytes all=600,600,600,600
    gives textfile fullness/bytes all=600,,,600
}

@test "gpfs_exporter: without mmdf, space is that of mmlspool's pools for data" {
    gives pooled fullness/bytes all=270,270,270,270
    gives pooled pools/bytesavail a=10,10,10,10 b=20,20,20,20
}

@test "the bridge: disk I/O is added by node, and slow sensors are never repeated" {
    gives bridged datatargets/readbytes all=660,660,660,660
    gives bridged mdtargets/opens all=5,5,5,5
    gives bridged fullness/bytes all=153600
    gives bridged pools/bytesavail data=25600 more=25600
    gives bridged fullness/inodes all=180
    gives bridged fullness/inodestotal all=2000
    has_no bridged latency/readseconds
}

@test "the bridge: without raw counters, its differences are added" {
    jq '.prometheus_servers.bridged.raw_counters = false' "$BATS_FILE_TMPDIR/site.conf" >"$BATS_TEST_TMPDIR/conf"
    same "$("$TOKIOFS" cat -c "$BATS_TEST_TMPDIR/conf" "fs/bridged/$WHEN/series/datatargets/writebytes.csv" |
        cut -d, -f2 | xargs)" 'all 3 7 11 15'
}

@test "ceph: a CephFS has its own pools and MDSs, whichever manager is active" {
    gives cephfs datatargets/readbytes all=7,7,7,7
    gives cephfs datatargets/writebytes all=7,,7,7
    gives cephfs mdtargets/allops mds.a=600,600,600,600
    gives cephfs mdtargets/opens mds.a=7,7,7,7
    gives cephfs pools/bytestotal pool2=102,102,102,102 pool3=103,103,103,103 pool4=104,104,104,104
    gives cephfs fullness/bytesavail all=600,600,600,600
}

@test "ceph: another name is the whole cluster, unless it is a backend name" {
    gives rados datatargets/readbytes all=39,39,39,39
    gives rados mdtargets/allops mds.a=600,600,600,600 mds.b=60,60,60,60
    has_no gone datatargets/readbytes
}

@test "ceph: latency is by OSD" {
    gives cephfs latency/readseconds osd.9=0,0,0,0 osd.10=0.5,0.5,0.5,0.5
    gives cephfs latency/reads osd.9=0,0,0,0 osd.10=100,100,100,100
}

@test "daos: targets are added by rank, for one pool or for all" {
    gives onepool datatargets/readbytes 0=2,2,2,2 1=4,4,4,4
    gives daos datatargets/readbytes 0=202,202,202,202 1=204,204,204,204
    gives onepool latency/readseconds 0=1,1,1,1 1=1,1,1,1
}

@test "daos: each tier is a pool, which is missing while one of its ranks is" {
    gives daos pools/bytes p-1:nvme=400,400,400,400 p-1:scm=36,36,,36
    gives daos fullness/bytesavail {0,1}:{0,1}=900,900,900,900
    gives daos mdfullness/bytes 0:{0,1}=9,9,9,9 1:{0,1}=9,9,,9
}

@test "beegfs: rates stay rates, and a target that is not reached has no figures" {
    gives bee8 datatargets/readrates stor1=20,5,0,1
    gives bee8 datatargets/readbytes stor1=1200,300,0,60
    gives bee8 mdtargets/alloprates meta1=8,8,8,8
    gives bee8 fullness/bytesavail 1=40,,,40
    gives bee8 mdfullness/inodes 1=5,5,5,5
    gives bee7 datatargets/writebytes all=2048,2048,2048,2048
}

@test "weka: available_total is the size, and latency is weighted by requests" {
    gives wk datatargets/readrates all=2500,2500,2500,2500
    gives wk fullness/bytestotal all=500,500,500,500
    gives wk fullness/bytesavail all=375,375,0,0
    gives wk latency/reads all=300,600,0,300
    gives wk latency/readseconds all=150,120,,0
    gives wk latency/writeseconds all=30
}

@test "one name in two clusters is an error" {
    run -1 "$TOKIOFS" cat -c "$BATS_FILE_TMPDIR/site.conf" "fs/default/$WHEN/series/fullness/bytes.csv"
    contains "$output" 'two clusters, east and west; choose one with "labels": {"cluster": NAME}'
}

@test "two clusters that no label names are an error, until one is chosen" {
    cd "$BATS_TEST_TMPDIR"
    local conf file when=2024-03-05T15:00..2024-03-05T15:02
    for conf in "$BATS_FILE_TMPDIR"/{site,victoria}.conf; do
        for file in rados/$when/io.csv bee8/$when/io.csv daos/$when/series/mdfullness/bytestotal.csv; do
            fails_with 'has series of several clusters' "$TOKIOFS" cat -c "$conf" "fs/$file"
        done
    done
    jq '.prometheus_servers.rados.labels = {job: "2"}' "$BATS_FILE_TMPDIR/site.conf" >conf
    same "$("$TOKIOFS" cat -c conf "fs/rados/$when/series/datatargets/readbytes.csv" | cut -d, -f2 | xargs)" 'all 2 2'
}

@test "an exporter's name may have any letter case and dashes, and a wrong one gets the list" {
    cd "$BATS_TEST_TMPDIR"
    jq '.prometheus_servers.gpfs.exporter = "GPFS-Exporter"' "$BATS_FILE_TMPDIR/site.conf" >conf
    "$TOKIOFS" cat -c conf "fs/gpfs/$WHEN/io.csv" | same_bytes "$MNT/fs/gpfs/$WHEN/io.csv" -
    jq '.prometheus_servers.gpfs.exporter = ["ceph", "gpfs"]' "$BATS_FILE_TMPDIR/site.conf" >conf
    fails_with 'telegraf, gpfs_exporter, gpfs_bridge, ceph' "$TOKIOFS" ls -c conf fs
}

@test "vast: only ProtoAll counts" {
    gives vast datatargets/readbytes all=66,66,66,66
    gives vast latency/readseconds all=2,2,2,2
    gives vast mdtargets/alloprates all=42,42,42,42
    gives vast fullness/bytesavail all=1500,1500,1500,1500
}

@test "node_exporter: a mount's space is taken once, and its export's traffic is added" {
    gives home fullness/bytes all=500,500,500,500
    gives home fullness/bytesavail all=250,250,250,250
    gives home fullness/inodes all=30,30,30,30
    gives home datatargets/readbytes all=20,20,20,20
    gives home mdtargets/allops all=10,10,10,10
    gives home latency/readseconds all=8,8,8,8
    gives home latency/reads all=2,2,2,2
}

@test "node_exporter: exports with the same counters count once, others are added, and unknown inodes are missing" {
    gives auto datatargets/readbytes all=107,107,7,7
    gives kernel fullness/bytestotal all=800,800,800,800
    has_no kernel fullness/inodes
    has_no gx1 fullness/inodestotal
    has_no kernel datatargets/readbytes
}

@test "with a list of exporters, each dataset is from the first that has it" {
    gives gx1 datatargets/readbytes all=7777,7777,7777,7777
    gives gx1 fullness/bytestotal all=2000,2000,2000,2000
}

@test "telegraf: the series of clients and jobs are left out" {
    gives tg datatargets/readbytes tg-OST000a=100,100,100,100
    gives tg mdtargets/opens tg-MDT0000=6,6,6,6
    gives tg latency/readseconds tg-OST000a=3,3,3,3
}

@test "days are listed for the file systems that have them, and a name stays text" {
    local fs
    for fs in many bridged cephfs daos bee8 wk vast home tg; do
        contains "$(ls "$MNT/fs/$fs")" 2024-03-05
    done
    has_no odd datatargets/readbytes
    lacks "$(ls "$MNT/fs/odd")" 2024
}

@test "a snapshot gives the same files" {
    cd "$BATS_TEST_TMPDIR"
    local minutes=2024-03-05T11:50..2024-03-05T12:10
    jq '.prometheus_servers |= {bridged, cephfs, wk, daos, bee8}' "$BATS_FILE_TMPDIR/site.conf" >conf
    run -0 "$TOKIOFS" snapshot -c conf --when $minutes out
    lacks "$output" DIFFER
    local files=(fs/{bridged,cephfs,wk,daos,bee8}/"$minutes"/{io,fullness}.csv fs/{bridged,cephfs}/"$minutes"/pools.csv
        fs/{daos,bee8}/"$minutes"/{target_fullness.csv,health.txt})
    "$TOKIOFS" cat -c out/tokiofs.conf "${files[@]}" | same_bytes <(cd "$MNT" && cat "${files[@]}") -

    # The archive has no clients, and the server that might have them refuses.
    jq --arg url "$PROMETHEUS_URL/nowhere" '{timezone, hdf5_files, prometheus_servers: {cephfs: {$url, exporter: "ceph"}}}' \
        <(grep -v '^ *//' out/tokiofs.conf) >out/both.conf
    "$TOKIOFS" cat -c out/both.conf "fs/cephfs/$WHEN/io.csv" | same_bytes "$MNT/fs/cephfs/$WHEN/io.csv" -
}
