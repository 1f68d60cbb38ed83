#!/usr/bin/env bats
# A real node_exporter, on an invented mount table, that a real Prometheus scrapes every second. And
# what `check` says of the exporters that such a server has.

load ../helpers
load prometheus

# write_mountstats BYTES: an NFS mount has read that much, in requests of 1000 bytes and 2 ms.
write_mountstats() {
    local reads=$(($1 / 1000))
    cat >proc/1/mountstats.new <<END
device nas:/home mounted on /nfs/home with fstype nfs statvers=1.1
	opts:	rw,vers=3,proto=tcp,mountaddr=192.0.2.7
	age:	100
	events:	$(printf '0 %.0s' {1..27})
	bytes:	1 0 0 0 $1 0 0 0
	xprt:	tcp 0 0 0 0 0 0 0 0 0 0 0 0 0
	per-op statistics
	        READ: $reads $reads 0 0 0 0 $((2 * reads)) $((3 * reads))

END
    mv proc/1/mountstats.new proc/1/mountstats
}

# write_mmdf FS AGE_S
write_mmdf() {
    echo "gpfs_fs_size_bytes{fs=\"$1\"} 1000"
    echo "gpfs_fs_free_bytes{fs=\"$1\"} 300"
    echo "gpfs_exporter_last_execution{collector=\"mmdf-$1\"} $((EPOCHSECONDS - $2))"
}

start_node_exporter() {
    mkdir -p text proc/1 root/nfs/home root/gpfs/my\ data
    ln -s 1 proc/self
    printf '%s\n' 'nas:/home /nfs/home nfs rw 0 0' 'data /gpfs/my\040data gpfs rw 0 0' \
        'gone /gpfs/gone gpfs rw 0 0' >proc/1/mounts
    echo '40 1 0:50 / /nfs/home rw - nfs nas:/home rw,addr=192.0.2.7' >proc/1/mountinfo
    write_mountstats 5000
    { write_mmdf fresh 60 && write_mmdf stale 86400; } | sort >text/mmdf.prom
    NODE_ADDRESS=127.0.0.1:$(free_port)
    prometheus-node-exporter --web.listen-address="$NODE_ADDRESS" --collector.disable-defaults \
        --web.disable-exporter-metrics --collector.{filesystem,mountstats,textfile} \
        --collector.textfile.directory=text --path.procfs="$PWD/proc" --path.rootfs="$PWD/root" \
        </dev/null >node.log 2>&1 3>&- &
    export NODE_PID=$!
    disown
}

# recently SERIES: five samples a minute apart, up to two minutes ago.
recently() {
    samples "$1" $((EPOCHSECONDS - 1709640000 - 360)) 60 1 2 3 4 5
}

# has_scrapes COUNT
has_scrapes() {
    curl -sf --noproxy '*' "$PROMETHEUS_URL/api/v1/query" \
        --data-urlencode "query=count_over_time(node_filesystem_size_bytes[1m]) >= $1" | grep -q value
}

setup_file() {
    need_program prometheus-node-exporter curl
    cd "$BATS_FILE_TMPDIR" || return
    {
        recently 'ceph_fs_metadata{name="cephfs",data_pools="1"}'
        recently 'ceph_pool_rd_bytes{pool_id="1"}'
        recently 'weka_fs{cluster="east",name="default"}'
        recently 'weka_fs{cluster="west",name="default"}'
        recently 'lustre_inodes_free{component="ost",target="lfs01-OST0000"}'
        echo '# EOF'
    } >metrics.txt
    prometheus_backfill metrics.txt
    start_node_exporter
    echo "scrape_configs: [{job_name: node, scrape_interval: 1s,
        static_configs: [{targets: ['$NODE_ADDRESS']}]}]" >"$PROMETHEUS_DIR/config.yml"
    prometheus_start
    eventually has_scrapes 1
    local first_s=$EPOCHSECONDS
    eventually has_scrapes 3
    write_mountstats 12000
    eventually has_scrapes 7
    export WHEN
    WHEN=$(date -ud @$((first_s - 10)) +%FT%T)..$(date -ud @$((EPOCHSECONDS + 1)) +%FT%T)
    kill "$NODE_PID"

    jq -n '{timezone: "UTC", mount_to_fsname: {"^/nfs/home": "home", "my data": "data", "gone": "gone"},
        prometheus_servers: ({home: "node_exporter", data: "node_exporter", gone: "node_exporter",
                              fresh: "gpfs_exporter", stale: "gpfs_exporter"}
            | map_values({url: env.PROMETHEUS_URL, step: "2s", exporter: .}))}' >site.conf
    mount_site -c site.conf
}

teardown_file() {
    unmount_all
    prometheus_stop
    [[ ! ${NODE_PID:-} ]] || has_ended "$NODE_PID" || kill "$NODE_PID"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# cells FS DATASET: those that are not missing.
cells() {
    tail -n +2 "$MNT/fs/$1/$WHEN/series/$2.csv" | cut -d, -f2 | grep .
}

# total FS DATASET
total() {
    cells "$@" | awk '{ sum += $1 } END { print sum }'
}

# check_says NAME KEYS TEXT
check_says() {
    echo "{\"prometheus_servers\": {\"$1\": {\"url\": \"$PROMETHEUS_URL\", $2}}}" >conf
    contains "$("$TOKIOFS" check -c conf || true)" "$3"
}

@test "a mount's size is that of statvfs, and a mount that fails has none" {
    same "$(cells data fullness/bytestotal | sort -u)" $(($(stat -f -c '%b * %S' "$BATS_FILE_TMPDIR")))
    absent "$MNT/fs/gone/$WHEN/series/fullness/bytestotal.csv"
}

@test "NFS's traffic and latency are found by the mount point" {
    same "$(total home datatargets/readbytes) $(total home latency/reads)" '7000 7'
    same "$(total home latency/readseconds)" 0.014
    absent "$MNT/fs/data/$WHEN/series/datatargets/readbytes.csv"
}

@test "a textfile of mmdf counts only while it is fresh" {
    same "$(cells fresh fullness/bytes | sort -u)" 700
    absent "$MNT/fs/stale/$WHEN/series/fullness/bytes.csv"
}

@test "check names the exporters that the server has" {
    check_says x '"exporter": "vast"' \
        'no recent series of the exporter "vast"; exporters that the server has: any, gpfs_exporter, ceph, weka, node_exporter'
}

@test "check names the file systems that an exporter has" {
    check_says x '"exporter": "gpfs_exporter"' 'has no file system x; in fsname_to_backend_name, choose among: fresh, stale'
    check_says x '"exporter": "any"' 'choose among: lfs01. If it is lfs01, add to the config: "fsname_to_backend_name": {"x": "lfs01"},'
    check_says x '"exporter": "node_exporter"' 'none of the mount points of node_exporter: /gpfs/gone, /gpfs/my data, /nfs/home'
    check_says x '"exporter": "ceph"' "the figures are the whole cluster's; fsname_to_backend_name can choose among: cephfs"
    check_says default '"exporter": "weka"' 'add "labels": {"cluster": NAME} with one of: east, west'
}

@test "check finds nothing wrong with a sound config" {
    echo "{\"prometheus_servers\": {\"cephfs\": {\"url\": \"$PROMETHEUS_URL\", \"exporter\": \"ceph\"}}}" >conf
    run -0 "$TOKIOFS" check -c conf
    same "$(grep -c cephfs <<<"$output")" 1
    contains "$output" 'scraped every 60 s'
}
