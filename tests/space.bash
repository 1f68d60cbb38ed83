# Writes the output of df, mmdf and ceph df for the tests: `load ../space`.

# shellcheck source=tests/lustre.bash
source "${BASH_SOURCE[0]%/*}/lustre.bash"

# space_site [MEMBERS]: a Lustre site that also has df's logs, the GPFS gpfs and the Ceph ceph.
space_site() {
    lustre_site '"mount_to_fsname": {"^/home": "home", "^/mnt/home": "home", "^/srv/my data": "data",
            "^/snx1": "snx1", "^/gpfs": "gpfs", "^/ceph": "ceph"},
        "lfsstatus_fullness_providers": ["nersc_lfsstate", "hdf5"],
        "df_files": "daily/%Y-%m-%d/df*.txt",
        "mmdf_files": {"gpfs": "daily/%Y-%m-%d/mmdf.txt"},
        "ceph_df_files": {"ceph": "daily/%Y-%m-%d/ceph.txt"},'"${1:-}"
}

# df_of HEADING [MOUNT TOTAL USED]...: each mount has a device of its own.
df_of() {
    echo "$1"
    shift
    while (($#)); do
        echo "nas:/export$1 $2 $3 $(($2 - $3)) 50% $1"
        shift 3
    done
}

df_bytes() {
    df_of 'Filesystem 1024-blocks Used Available Capacity Mounted on' "$@"
}

df_inodes() {
    df_of 'Filesystem Inodes IUsed IFree IUse% Mounted on' "$@"
}

# mmdf_of FREE: a file system of 1100 KiB, whose pool flash has FREE of its 1000 KiB left.
mmdf_of() {
    local free=freeBlocks:freeBlocksPct:freeFragments:freeFragmentsPct head=HEADER:version:reserved:reserved
    cat <<END
mmdf:nsd:$head:nsdName:storagePool:diskSize:failureGroup:metadata:data:$free:diskAvailableForAlloc:
mmdf:poolTotal:$head:poolName:poolSize:$free:maxDiskSize:
mmdf:fsTotal:$head:fsSize:$free:
mmdf:inode:$head:usedInodes:freeInodes:allocatedInodes:maxInodes:
mmdf:nsd:0:1:::meta1:system:100:1:Yes:No:60:60:2:2::
mmdf:poolTotal:0:1:::system:100:60:60:2:2:9000:
mmdf:nsd:0:1:::ssd%3A1:flash:1000:2:No:Yes:$1:1:7:1::
mmdf:poolTotal:0:1:::flash:1000:$1:1:7:1:9000:
mmdf:fsTotal:0:1:::1100:$(($1 + 60)):1:9:1:
mmdf:inode:0:1:::300:100:400:2000:
END
}

# ceph_of STORED: a cluster of 9000 raw bytes with three replicas, and two pools.
ceph_of() {
    local avail=$((2500 - $1))
    printf '\n{"stats":{"total_bytes":9000,"total_avail_bytes":%d,"total_used_bytes":1,"total_used_raw_bytes":%d},' \
        $((9000 - 3 * $1)) $((3 * $1))
    printf '"pools":[{"name":"meta","stats":{"stored":0,"bytes_used":0,"max_avail":%d}},' "$avail"
    printf '{"name":"data {1","stats":{"stored":%d,"bytes_used":%d,"max_avail":%d}}]}\n' "$1" $((3 * $1)) "$avail"
}

# table PATH [FIELDS]: rows() of a file under fs/, without a mount.
table() {
    "$TOKIOFS" cat -c tokiofs.conf "fs/$1" >table.csv && rows table.csv "${2:-2-}"
}
