#!/usr/bin/env bats
# mount-scripts/tokiofs-collect, with the real df, and scripts standing in for the other commands.
# shellcheck disable=SC2016 # the stand-ins expand their own arguments

load ../helpers
load ../lustre

COLLECT=$ROOT/mount-scripts/tokiofs-collect

# mounted ['TYPE SOURCE TARGET'...]: the mount table that findmnt reads.
mounted() {
    printf '%s\n' "$@" | awk 'NF { print $2, $3, $1, "rw 0 0" }' >mtab
    fake_command findmnt <<<"exec $(PATH=/usr/bin:/bin command -v findmnt) --tab-file $PWD/mtab \"\$@\""
}

# A client of GPFS, Ceph and Lustre 2.16, where ada is over her quotas.
other_storage() {
    mounted 'gpfs /dev/home /dev/shm' 'gpfs proj /dev' 'ext4 /dev/sda /' \
        'lustre 192.0.2.1@tcp:/snx1 /scratch' 'lustre /dev/sdb /mnt/ost0'
    fake_command mmdf <<'END'
[[ $2 == -Y ]] || exit 1
echo mmdf:poolTotal:HEADER:version:reserved:reserved:poolName:poolSize:freeBlocks:freeBlocksPct:freeFragments:freeFragmentsPct:maxDiskSize:
echo mmdf:fsTotal:HEADER:version:reserved:reserved:fsSize:freeBlocks:freeBlocksPct:freeFragments:freeFragmentsPct:
echo mmdf:inode:HEADER:version:reserved:reserved:usedInodes:freeInodes:allocatedInodes:maxInodes:
printf 'mmdf:%s:\n' poolTotal:0:1:::flash:1000:250:25:0:0:9000 fsTotal:0:1:::1000:250:25:0:0 inode:0:1:::10:10:20:100
END
    fake_command mmrepquota <<'END'
echo mmrepquota::HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:blockUsage:blockQuota:blockLimit:blockInDoubt:blockGrace:filesUsage:filesQuota:filesLimit:filesInDoubt:filesGrace:remarks:quota:defQuota:fid:filesetname:
echo "mmrepquota::0:1:::$2:USR:1001:ada:30:10:40:0:expired:5:0:0:0:none:e:on:off:::"
END
    fake_command ceph <<'END'
[[ $* == "df -f json" ]] || exit 22
printf '\n{"stats":{"total_bytes":4000,"total_avail_bytes":3000,"total_used_raw_bytes":1000},"pools":[{"name":"data%s","id":1,"stats":{"stored":300,"max_avail":900}}]}' "${CEPH_ARGS// /}"
END
    mv bin/lfs bin/lfs-df
    fake_command lfs <<'END'
case $* in
"quota -a -u /scratch") printf '%s\n' 'Disk usr quotas' \
    'Filesystem quota_id kbytes quota limit grace files quota limit grace' '/scratch ada 20* 10 20 - 7 0 0 -' ;;
quota*) exit 95 ;;
*) exec lfs-df "$@" ;;
esac
END
    fake_command getent <<<'exit 2'
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$PWD/bin:$PATH TMPDIR=$PWD TZ=UTC
    lustre_site
    mounted
    fake_command id <<<'echo 0'
    fake_command lfs <<'END'
case $* in
"df --lazy -v") df_table snx1 250 | sed "/OST0000/a OST0001             : inactive device" ;;
"df --lazy -v -i") df_table snx1 7 | sed 's/1K-blocks *Used/Inodes IUsed/' ;;
esac
END
    fake_command lctl <<'END'
case $* in
"dl -t") dl_table snx1 2 3 4 4 ;;
"get_param obdfilter.*.job_stats mdt.*.job_stats")
    ost_stats snx1-OST0000 dd.0 0 640
    echo "error: get_param: param_path 'mdt/*/job_stats': No such file or directory" >&2
    exit 2 ;;
esac
END
}

@test "what it writes reads through a mount" {
    prints_nothing "$COLLECT" daily df map jobstats
    mount_site -c tokiofs.conf
    cd "$MNT/fs/snx1/last-6h"
    eventually test -e ost_fullness.csv
    same "$(rows ost_fullness.csv 2,6,7)" "OST0000,25.00,ok OST0001,,inactive"
    same "$(rows ost_inodes.csv 2,4)" OST0000,7
    same "$(rows failovers.csv 2,3)" overloaded,192.0.2.4
    same "$(rows top_jobs.csv 1-4)" dd.0,root,0,640
}

@test "a command that hangs leaves no half sample, and does not hold up the others" {
    fake_command lfs <<<'df_table snx1 1 | head -n 2; trap "" TERM; exec sleep 600'
    run -1 "$COLLECT" -t 1 daily
    contains "$output" "df: 'lfs df --lazy -v' did not finish in time"
    same "$(cat daily/*/* | grep -c -e OST -e BEGIN)" 5
    same "$(basename -a daily/*/*)" ost-map.txt
}

@test "a folder that hangs does not hang it" {
    for day in today tomorrow; do
        mkdir "daily/$(date -d $day +%F)"
        mkfifo "daily/$(date -d $day +%F)/ost-map.txt"
    done
    run -1 "$COLLECT" -t 1 daily map
    contains "$output" "map: stuck"
}

@test "runs do not overlap" {
    fake_command lctl <<<'touch started; until [[ -e go ]]; do sleep 0.05; done; dl_table snx1 2'
    "$COLLECT" daily map 3>&- &
    eventually test -e started
    run "$COLLECT" daily map
    touch go
    wait $!
    same "$status $output" "1 tokiofs-collect: map: an earlier run has not finished"
    same "$(cat daily/*/ost-map.txt | grep -c BEGIN)" 1
}

@test "a command that fails is reported, and writes nothing" {
    fake_command lfs <<<'echo "no Lustre here" >&2; exit 19'
    run -1 "$COLLECT" daily df
    contains "$output" "df: no Lustre here"
    prints_nothing ls daily
    run -2 "$COLLECT" daily everything
    run -2 "$COLLECT" -t soon daily
}

@test "it finds what the machine has, and samples the slow kinds less often" {
    other_storage
    prints_nothing "$COLLECT" -s 9999999 daily
    same "$(names daily/*)" "ceph-df-ceph.txt df.txt mmdf-home.txt mmdf-proj.txt ost-map.txt osts.txt quotas.txt"
    prints_nothing "$COLLECT" -s 9999999 daily auto ceph=cold
    same "$(cat daily/*/df.txt | grep -c ^BEGIN) $(cat daily/*/ceph-df-ceph.txt | grep -c ^BEGIN)" "2 2"
    same "$(cat daily/*/{mmdf-*,quotas.txt} | grep -c ^BEGIN)" 3
    grep -q data--clustercold daily/*/ceph-df-cold.txt
    prints_nothing "$COLLECT" -s 0 daily mmdf=home
    same "$(cat daily/*/mmdf-home.txt | grep -c ^BEGIN)" 2
}

@test "the logs of other storage read through a mount, and show which mounts are dead" {
    other_storage
    fake_command df <<<'[[ $2 == /dev* ]] && exec /bin/df "$@"'
    run -1 "$COLLECT" daily auto space=/dead
    run -1 "$COLLECT" other space=/gone
    lustre_site '"df_files": "*/%Y-%m-%d/df.txt*",
        "quota_files": "daily/%Y-%m-%d/quotas.txt*",
        "mmdf_files": {"proj": "daily/%Y-%m-%d/mmdf-proj.txt*"},
        "ceph_df_files": {"cephfs": "daily/%Y-%m-%d/ceph-df-ceph.txt*"},
        "mount_to_fsname": {"^/dev/shm$": "shm", "^/dead$": "dead", "^/gone$": "gone", "^/scratch": "snx1"}'
    mount_site -c tokiofs.conf
    cd "$MNT/fs"
    eventually test -e gone/last-6h/fullness.json # the later sample, which may be of this second
    eventually test -e shm/last-6h/fullness.csv
    size=$(($(stat -f -c '%b * %S' /dev/shm)))
    same "$(rows shm/last-6h/fullness.csv 2)" "$size"
    same "$(rows proj/last-6h/fullness.csv 2-4) $(rows proj/last-6h/pools.csv 2,3)" '1024000,768000,256000 flash,1024000'
    same "$(rows cephfs/last-6h/fullness.csv 2-4) $(rows cephfs/last-6h/pools.csv 2-4)" '4000,1000,3000 data,1200,300'
    same "$(rows snx1/last-6h/quotas.csv 1-4) $(rows proj/last-6h/quotas.csv 1-4)" \
        'user,20480,10240,20480 user,30720,10240,40960'
    contains "$(<"$MNT/users/ada/quota.txt")" snx1
    same "$(jq -r .faulty_targets.all {dead,gone}/last-6h/fullness.json | paste -sd ' ')" 'unavailable unavailable'
}

@test "named kinds give only their own logs, and only root is asked for quotas" {
    other_storage
    prints_nothing "$COLLECT" named df map
    same "$(names named/*)" "ost-map.txt osts.txt"
    fake_command id <<<'echo 1001'
    prints_nothing "$COLLECT" daily
    same "$(names daily/*)" "ceph-df-ceph.txt df.txt ost-map.txt osts.txt"
    mounted
    fails_with 'mmdf: found nothing to sample' "$COLLECT" daily mmdf
    run -2 "$COLLECT" daily mmdf=../x
    run -2 "$COLLECT" daily space=relative
}

@test "a dead mount costs only its own row, and is not asked again while its df is stuck" {
    mkdir 'a b'
    mounted 'nfs4 nas:/dead /dead' "nfs nas:/home $PWD/a\\040b" 'beegfs beegfs_nodev /dev/shm'
    # What survives the timeout stands for a process that cannot be killed.
    fake_command df <<'END'
[[ $2 == /dead ]] || exec /bin/df "$@"
setsid sleep 60 3>&- &
echo $! >>stuck
wait
END
    run -1 "$COLLECT" -t 6 daily space
    local first=$output
    run -1 "$COLLECT" -t 6 daily space
    kill "$(<stuck)"
    same "$first" "tokiofs-collect: space: 'df -P /dead' did not finish in time"
    same "$output" "tokiofs-collect: space: /dead: an earlier run has not finished"
    same "$(cat daily/*/df.txt | grep -c '% /') $(cat daily/*/df.txt | grep -c '^df: /dead: ')" "8 4"
}

@test "before Lustre 2.16 it asks for each user and group" {
    mkdir -p scratch/top
    fake_command getent <<<'case $* in passwd) echo "ada:x:1001" && echo "-h:x:2" ;; group) echo "domain users:x:9" ;; esac'
    fake_command lfs <<<'[[ $2 != -a ]] || { echo "usage: quota"; exit 4; }; echo "$2 $3"'
    prints_nothing "$COLLECT" daily "quotas=$PWD/scratch"
    same_bytes <(grep '^-[ug]' daily/*/quotas.txt | sort) \
        <(stat --printf '-u ada\n-g domain users\n-u %U\n-g %G\n' scratch/top | sort)
}

@test "a file system whose quotas are cut short is left out whole" {
    other_storage
    fake_command mmrepquota <<<'echo "half of $2"; [[ $2 == proj ]]'
    fails_with "'mmrepquota -Y home' gave no sample (status 1)" "$COLLECT" daily quotas
    same "$(grep -e half -e ada daily/*/quotas.txt | cut -c 1-12 | paste -sd ,)" '/scratch ada,half of proj'
}

@test "quotas are for the owner and one group, whatever the umask" {
    other_storage
    umask 0
    prints_nothing "$COLLECT" daily quotas=home ceph
    same "$(stat -c %a daily/*/{quotas,ceph-df-ceph}.txt | paste -sd ' ')" '600 666'
    chmod 644 daily/*/quotas.txt
    prints_nothing "$COLLECT" -s 0 -g "$(stat -c %g daily)" daily quotas=home
    same "$(stat -c %a daily/*/quotas.txt | tail -n 1)" 640
}

@test "a sample that does not fit is taken back" {
    mkdir "daily/$(date +%F)"
    head -c 1000 /dev/zero | tee before >"daily/$(date +%F)/ost-map.txt"
    run -1 bash -c 'ulimit -f 1; trap "" XFSZ; exec "$0" daily map' "$COLLECT"
    contains "$output" "File too large"
    cmp before daily/*/ost-map.txt
}
