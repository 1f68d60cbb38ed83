#!/usr/bin/env bats
# The space of storage other than Lustre: df, statvfs, mmdf and ceph df.

load ../helpers
load ../tiny_site
load ../space

DAY=2024-03-05

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    space_site
}

teardown() {
    stop_hanging
    unmount_all
}

# sample NAME [SECONDS]: appends standard input to the day's log, as a sample that long after noon.
sample() {
    { echo "BEGIN $((NOON + ${2:-0}))" && cat; } | log "$DAY" "$1"
}

every_kind() {
    for step in 0 1; do
        {
            df_bytes / 50 5 /home 1000 $((100 + step)) /snx1 7 7 /gpfs 8 8 /ceph 9 9
            df_inodes / 50 5 /home 200 20 /snx1 7 7 /gpfs 8 8 /ceph 90 9
        } | sample df.txt $((step * 600))
        mmdf_of $((500 - step * 100)) | sample mmdf.txt $((step * 600))
        ceph_of $((1000 + step)) | sample ceph.txt $((step * 600))
    done
    df_sample "$NOON" snx1 100 200 | log "$DAY" osts.txt
}

@test "each kind of storage has its own files, and none is named for OSTs" {
    every_kind
    mount_site -c tokiofs.conf
    cd "$MNT/fs"
    same "$(echo */)" "ceph/ data/ gpfs/ home/ snx1/"
    same "$(echo {ceph,gpfs,home}/2*)" "ceph/$DAY gpfs/$DAY home/$DAY"
    absent {ceph,gpfs,home}/"$DAY"/{ost,mdt}_{fullness,inodes}.csv {home,snx1}/"$DAY"/pools.csv \
        {ceph,home,snx1}/"$DAY"/target_fullness.csv "snx1/$DAY/inodes.csv"

    same "$(rows "home/$DAY/fullness.csv" 2-)" "1024000,102400,921600,10.00,,,,,, 1024000,103424,920576,10.10,,,,,,"
    same "$(jq -c '[.provider, .growth_bytes, .total_inodes, .used_inodes]' "home/$DAY/fullness.json")" '["df",1024,200,20]'

    same "$(rows "gpfs/$DAY/fullness.csv" 2-4)" 1126400,552960,573440\ 1126400,655360,471040
    same "$(rows "gpfs/$DAY/inodes.csv" 3-6)" "2000,300,1700,15.00 2000,300,1700,15.00"
    diff - <(head -n 3 "gpfs/$DAY/pools.local.csv") <<END
timestamp,pool,total_bytes,used_bytes,avail_bytes,used_pct
$DAY 12:00:00,flash,1024000,512000,512000,50.00
$DAY 12:00:00,system,102400,40960,61440,40.00
END
    same "$(rows "gpfs/${DAY}T12:05..${DAY}T13:00/target_fullness.csv" 2-)" \
        "meta1,102400,40960,61440,40.00,ok,metadata,system ssd:1,1024000,614400,409600,60.00,ok,data,flash"

    same "$(rows "ceph/$DAY/fullness.csv" 2-4)" "9000,3000,6000 9000,3003,5997"
    same "$(rows "ceph/${DAY}T12:00..${DAY}T12:05/pools.csv" 2-5)" "data {1,2500,1000,1500 meta,1500,0,1500"
    same "$(rows "ceph/$DAY/inodes.csv" 3,4)" "90,9 90,9" # from df
}

@test "df changes nothing for Lustre or for Ceph's bytes, and fills the days that mmdf lacks" {
    every_kind
    for later in 30000 86400; do
        { df_bytes /snx1 7 7 /gpfs 1000 8 /ceph 9 9 && df_inodes /snx1 7 7; } | sample df.txt "$later"
    done
    same "$("$TOKIOFS" ls -c tokiofs.conf fs/snx1 | grep ^2)" "$DAY"
    same "$(table snx1/2024-03/fullness.csv 3,6)" 307200,2
    same "$(table "snx1/$DAY/targets.csv" 1)" "OST0000 OST0001 MDT0000"
    same "$("$TOKIOFS" cat -c tokiofs.conf "fs/snx1/$DAY/fullness.json" | jq -c '[.ost_total_inodes]')" '[null]'
    same "$(table ceph/2024-03/fullness.csv 2)" "9000 9000"
    same "$(table gpfs/2024-03/fullness.csv 2)" "1126400 1126400 1024000"
    same "$("$TOKIOFS" cat -c tokiofs.conf fs/gpfs/2024-03/fullness.json | jq -c '[.growth_bytes]')" '[null]'
}

@test "a damaged log costs only the file systems that it describes" {
    every_kind
    echo 'snx1-OST0000_UUID 1000 x 5 5% /snx1[OST:0]' | sample osts.txt 60
    fails_with osts.txt table "snx1/$DAY/fullness.csv"
    same "$(table "home/$DAY/fullness.csv" 5) $(table "gpfs/$DAY/fullness.csv" 5)" "10.00 10.10 49.09 58.18"
    mmdf_of 1 | sed "s,flash:1000:2,flash:1T:2," | sample mmdf.txt 900
    fails_with "mmdf.txt:30: expected a record of \`mmdf -Y\`" table "gpfs/$DAY/pools.csv"
    same "$(table "ceph/$DAY/fullness.csv" 2)" "9000 9000"
}

@test "of the mounts that share a name, the outermost counts, and two file systems are an error" {
    df_bytes /home/ada 10 1 /home2 50 5 /home 1000 100 /mnt/home 1000 100 | sample df.txt
    df_bytes /home 0 0 /home/ada 1000 200 /home/bo 1000 200 | sample df.txt 60
    { echo "df: /home/ada/.gvfs: Permission denied" && df_bytes /home 1000 300; } | sample df.txt 120
    same "$(table "home/$DAY/fullness.csv" 5)" "10.00 20.00 30.00"
    df_bytes /home1 1000 100 /home2 1000 900 | sample df.txt 180
    fails_with "/home1 and /home2 are different file systems" table "home/$DAY/fullness.csv"
    run -1 "$TOKIOFS" check -c tokiofs.conf
    grep '^failed  *df home .*give each its own name' <<<"$output"
}

@test "a mount that df cannot reach is unavailable, and never zero" {
    { echo "df: /home: Stale file handle" && df_bytes /home2 5 1 && df_inodes /home2 5 1; } | sample df.txt
    echo "/usr/bin/df: cannot access ‘/srv/my data’: Input/output error" | sample df.txt 60
    df_bytes / 5 1 | sample df.txt 120
    same "$(table "home/$DAY/fullness.csv" 1-5)" "${DAY}T12:00:00Z,,,,"
    same "$(table "home/$DAY/inodes.csv")" all,,,,,unavailable,data
    same "$("$TOKIOFS" cat -c tokiofs.conf "fs/data/$DAY/fullness.json" | jq -c .faulty_targets)" '{"all":"unavailable"}'
}

@test "a sample that is still being written is left out" {
    every_kind
    df_bytes /home 1000 999 /home2 5 5 | head -c -2 | sample df.txt 900
    mmdf_of 1 | head -n 6 | sample mmdf.txt 900
    ceph_of 9 | jq . | head -n 7 | sample ceph.txt 900
    for fs in home gpfs ceph; do
        same "$(table "$fs/$DAY/fullness.epoch.csv" 1)" "$NOON $((NOON + 600))"
    done
    same "$(table "gpfs/$DAY/pools.csv" 2)" "flash system flash system"
}

@test "a whole row counts without its newline, at the end of a log or before the next BEGIN" {
    for step in 0 60; do
        df_bytes /home2 5 5 /home 1000 $((100 + step)) | head -c -1 | sample df.txt "$step"
        mmdf_of $((500 - step)) | head -c -1 | sample mmdf.txt "$step"
        ceph_of $((1000 + step)) | head -c -1 | sample ceph.txt "$step"
        ceph_of $((1000 + step)) | jq . | head -c -1 | sample ceph.txt $((step + 86400))
    done
    same "$(table "home/$DAY/fullness.csv" 5)" "10.00 16.00"
    same "$(table "gpfs/$DAY/inodes.csv" 4)" "300 300"
    same "$(table ceph/2024-03/fullness.csv 3)" "3000 3180 3000 3180"
}

@test "check warns of a mount that would stand in for its neighbour" {
    df_bytes /home 1000 100 /home/ada 10 1 /home2 50 5 | sample df.txt
    run "$TOKIOFS" check -c tokiofs.conf
    grep '^warning  *df home  */home2 has this name too, and would be taken for /home in' <<<"$output"
    df_bytes /home 1000 100 /home/ada 10 1 | sample df.txt 60
    run "$TOKIOFS" check -c tokiofs.conf
    lacks "$output" "has this name too"
}

@test "a damaged log of Lustre's leaves the health of other storage alone" {
    every_kind
    space_site '"lustre_jobstats_files": "daily/%Y-%m-%d/job_stats.txt"'
    for name in ost-map.txt job_stats.txt; do
        echo 'neither this nor that' | sample "$name"
    done
    for fs in home gpfs ceph snx1; do
        "$TOKIOFS" cat -c tokiofs.conf "fs/$fs/$DAY/"{health.json,events.csv} 2>/dev/null |
            grep -q source_failed && echo "$fs"
    done >failed
    same "$(<failed)" snx1
}

@test "this machine's df is read in each of its units" {
    local options count=0
    echo '{"mount_to_fsname": {"^'"$(df --output=target . | tail -n 1)"'$": "here"}, "df_files": "df.txt"}' >tokiofs.conf
    for options in -P -k -PT -PB1 -PB512 -BK -m -BM -BMB -Ph -hT "-Pa" "-P --total"; do
        # shellcheck disable=SC2086 # several options
        { echo "BEGIN $((NOON + ++count))" && LC_ALL=C df $options . && LC_ALL=C df -Pi .; } >>df.txt
    done
    table here/2024-03/fullness.csv 2 | tr ' ' '\n' |
        awk -v size="$(df -B1 --output=size . | tail -n 1)" '$1 >= size && $1 < size * 1.11 { n++ } END { exit n != 13 }'
}

@test "a snapshot and a job's summary have these file systems too" {
    every_kind
    mkdir logs && add_log 7 "start=$((NOON + 700))" mount=/home >/dev/null
    space_site '"darshan_log_dirs": "logs"'
    "$TOKIOFS" snapshot -c tokiofs.conf --when "$DAY" out
    for path in home/$DAY/{fullness,inodes}.csv gpfs/$DAY/{pools,target_fullness}.csv ceph/$DAY/pools.csv; do
        same_bytes <("$TOKIOFS" cat -c out/tokiofs.conf "fs/$path") <("$TOKIOFS" cat -c tokiofs.conf "fs/$path")
    done
    same "$("$TOKIOFS" cat -c tokiofs.conf jobs/7/summary.json | jq '.. | .fshealth_ost_avg_full_kib? // empty')" 101
}

@test "statvfs gives the present, and a dead mount costs only its own row" {
    hanging_site
    mkdir sound "no name"
    echo '{"mount_to_fsname": {"/hanging": "dead", "/sound": "sound", "/gone": "gone"}, "source_timeout": "2s",
        "statvfs_paths": ["hanging", "sound", "gone", "no name"]}' >tokiofs.conf
    kill -STOP "$HANGING_FS"
    mount_site -c tokiofs.conf
    size=$(df -B1 --output=size . | tail -n 1 | tr -d ' ')
    same "$(rows "$MNT/fs/sound/today/fullness.csv" 2)" "$size"
    grep -E '^sound +[A-Z]+ +[0-9.]+%' "$MNT/fs/health.txt"
    grep -E '^dead +CRIT +- ' "$MNT/fs/health.txt"
    grep -E '^gone +CRIT +- ' "$MNT/fs/health.txt"
    same "$(rows "$MNT/fs/dead/today/fullness.csv" 2-5)" ,,,
    grep "statvfs of $PWD/hanging: .*no answer" "$MNT/status/errors.log"
    stat_is workers_lost -eq 0

    run -1 "$TOKIOFS" check -c tokiofs.conf
    grep '^ok  *df sound ' <<<"$output"
    grep '^failed  *df dead .*no answer' <<<"$output"
    grep '^ok  *df no_name ' <<<"$output"

    "$TOKIOFS" snapshot -c tokiofs.conf --when last-15m out
    run -1 grep statvfs_paths out/tokiofs.conf
    same "$("$TOKIOFS" cat -c out/tokiofs.conf fs/{sound,no_name}/latest/fullness.json | jq .total_bytes | xargs)" \
        "$size $size"
}

@test "statvfs_paths alone is a config, and names each path after its folder" {
    echo '{"statvfs_paths": ["/", "/dev/"]}' >tokiofs.conf
    same "$("$TOKIOFS" ls -c tokiofs.conf fs | grep -v '[.]' | xargs)" "dev root"
    size=$(df -B1 --output=size / | tail -n 1 | tr -d ' ')
    same "$(table root/today/fullness.csv 2)" "$size"
}

@test "a mount that fstab wants and that is not there does not pass for the disk beneath" {
    need_root
    unshare -m true || missing "mount namespaces"
    [[ -f /etc/fstab ]] || missing /etc/fstab
    mkdir -p lost/sub lost2 there
    ln -s there link
    printf 'nas:/x %s nfs defaults 0 0\n' "$PWD"/{lost,link/} >fstab
    echo '{"statvfs_paths": ["lost/sub", "lost2", "link"]}' >tokiofs.conf
    # shellcheck disable=SC2016 # for the inner shell
    run -1 unshare -m sh -c 'mount --bind fstab /etc/fstab && mount -t tmpfs none there && "$0" check -c tokiofs.conf' "$TOKIOFS"
    same "$(awk '$2 == "df" { print $1, $3 }' <<<"$output" | xargs)" "failed sub ok lost2 ok link"
    contains "$output" "$PWD/lost is in /etc/fstab, but is not mounted"
}

@test "while a call of statvfs is stuck, no second one is started" {
    # What it leaves behind stands for a process that SIGKILL cannot end.
    fake_command stat <<<'sleep 60 & echo $! >>stuck; wait'
    echo '{"mount_to_fsname": {"^/dead": "dead"}, "source_timeout": "500ms", "statvfs_paths": "/dead"}' >tokiofs.conf
    PATH=$PWD/bin:$PATH run -1 "$TOKIOFS" check -c tokiofs.conf
    PATH=$PWD/bin:$PATH run -1 "$TOKIOFS" check -c tokiofs.conf
    xargs kill <stuck
    contains "$output" "an earlier attempt still has no answer"
    same "$(wc -l <stuck)" 1
}
