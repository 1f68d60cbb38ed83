#!/usr/bin/env bats
# The reference scrapes of other storage's exporters give the figures of expected.tsv.

load ../helpers
load ../services/prometheus

WHEN=2024-03-05T12:00..2024-03-05T12:01
POOL=0b5e1c52-7a44-4d0e-9c3b-2f6d8e91a7c0

# Each sample as it is at 12:00, and doubled at 12:01, so that a counter grows by its own value.
write_scrapes() {
    grep -hv '^#' "$SAMPLES"/{gpfs_exporter,node_exporter}.prom
    cut -d ' ' -f 1,2 "$SAMPLES/invented-exporters.prom"
    # These lines have no file system in their target's name.
    grep ' .*\b\(read_bytes\|read_ios\)=' "$SAMPLES/telegraf-lustre2.lp" | awk '{
        labels = substr($1, 9); sub(/name=/, "name=fs-", labels)
        gsub(/=/, "=\"", labels); gsub(/,/, "\",", labels)
        for (i = split($2, fields, ","); i > 0; i--) {
            split(fields[i], field, /=|u$/)
            print "lustre2_" field[1] "{" labels "\"} " field[2]
        }
    }'
}

setup_file() {
    need_shared
    cd "$BATS_FILE_TMPDIR" || return
    export SAMPLES=$SHARED/data/storage
    write_scrapes | awk '{ print $0, 1709640000; $NF = sprintf("%.17g", 2 * $NF); print $0, 1709640060 }
        END { print "# EOF" }' >scrapes.om
    prometheus_backfill scrapes.om
    prometheus_start
    jq -n --arg pool $POOL '{
        timezone: "UTC", fsname_to_backend_name: {daos: $pool},
        mount_to_fsname: {"^/mnt/lustre": "lustre", "^/gpfs/home": "gpfs", "^/nfs/my data": "nfs"},
        prometheus_servers: ({project: "gpfs_exporter", scratch: "gpfs_exporter", gpfs0: "gpfs_bridge",
            home: "ceph", daos: "daos", bee: "beegfs_mon_prom", default: "weka", north: "vast",
            lustre: "node_exporter", gpfs: "node_exporter", nfs: "node_exporter", fs: "telegraf"}
            | map_values({url: env.PROMETHEUS_URL, exporter: .}))}' >conf
    mount_site -c conf
}

teardown_file() {
    prometheus_stop
    unmount_all
}

# cell FS DATASET COLUMN
cell() {
    awk -F, -v name="$3" 'NR == 1 { for (i = 2; i <= NF; i++) if ($i == name) at = i }
        NR == 2 && at { print $at }' "$MNT/fs/$1/$WHEN/series/$2.csv"
}

@test "every capacity is as expected" {
    local -A fs_of=([pool/home_data]=home [fs/]=home [target/101]=bee [target/0:3]=daos
        [fs/home]=gpfs [fs/nas:/data]=nfs [fs/192.0.2.1@o2ib:/lfs01]=lustre)
    local kind fs name total used avail group column rows=0
    while IFS='|' read -r _ kind fs name total used avail _; do
        [[ $fs && $fs != /* && $fs != "$POOL" ]] || fs=${fs_of[$kind/$name]}
        group=fullness column=$name
        [[ $kind != pool ]] || group=pools
        [[ $kind != fs ]] || column=all
        same "$fs $name $(for d in bytestotal bytes bytesavail; do cell "$fs" $group/$d "$column"; done | xargs)" \
            "$fs $name $total $used $avail"
        rows=$((rows + 1))
    done < <(grep -P '^[^\t]*\.prom\t' "$SAMPLES/expected.tsv" | tr '\t' '|')
    ((rows >= 13))
}

@test "traffic is in bytes, and counts once" {
    same "$(cell scratch datatargets/readbytes all)" 205607400434
    same "$(cell scratch mdtargets/opens all)" 2377656
    same "$(cell gpfs0 datatargets/readbytes all)" 10995116277760
    same "$(cell home datatargets/readbytes all)" 412316860416
    same "$(cell daos datatargets/readbytes 0)" 7340032000
    same "$(cell bee datatargets/readrates stor01)" 524288000
    same "$(cell default datatargets/readrates all)" 2500000000
    same "$(cell north datatargets/readbytes all)" 66000000000000
    same "$(cell fs datatargets/readbytes fs-OST0001)" 78026117632000
}

@test "latency is in seconds, and inodes are of the maximum" {
    same "$(cell home latency/readseconds osd.12) $(cell home latency/reads osd.12)" '812.5 325000'
    same "$(cell daos latency/readseconds 0) $(cell daos latency/reads 0)" '2.94 7000'
    same "$(cell fs latency/reads fs-OST0001)" $((521780 + 5044958 + 6035560 + 651))
    same "$(cell project fullness/inodes all) $(cell project fullness/inodestotal all)" '430741822 1332164000'
}
