#!/usr/bin/env bats
# Whatever happens to the cache, the daemon or a source: no wrong byte, and no dead mount.

load ../helpers
load ../tiny_site

teardown() {
    stop_hanging
    unmount_all
    ! grep -qF " $BATS_TEST_TMPDIR/disk " /proc/self/mounts || umount -l "$BATS_TEST_TMPDIR/disk"
}

prepare() {
    enlarge_day
    expected "$FULLNESS" >want
    expected "$PERF" >want-perf
}

reads_right() {
    cmp want "$MNT/$FULLNESS" && cmp want-perf "$MNT/$PERF"
}

# small_disk SIZE: puts the cache on a file system of that size.
small_disk() {
    need_root
    mkdir disk
    mount -t tmpfs -o "size=$1" tmpfs disk || missing "the right to mount a tmpfs"
    export TOKIOFS_CACHE_DIR=$PWD/disk/cache
}

overwrite_part_of() {
    local file
    for file; do
        printf 'scribble%.0s' {1..16} | dd of="$file" bs=1 seek=20 conv=notrunc status=none
    done
}

@test "a daemon killed in mid-render leaves no wrong file, and a new one takes over the dead mount" {
    hanging_site
    prepare
    mount_site -c tokiofs.conf
    touch daily/hang-reads
    cat "$MNT/$FULLNESS" >got 2>/dev/null 3>&- &
    eventually test -e daily/waiting
    worker_pids=$(workers)
    kill -KILL "$DAEMON"
    wait $! && false
    prints_nothing cat got
    stop_hanging
    for worker in $worker_pids; do eventually has_ended "$worker"; done
    fails_with "not connected" ls "$MNT"

    "$TOKIOFS" mount -c tokiofs.conf "$MNT/" 3>&-
    echo "$(mount_stat pid) $MNT" >>mounts
    same "$(grep -cF " $MNT " /proc/self/mounts)" 1
    reads_right
    fails_with "mounted already" "$TOKIOFS" mount -c tokiofs.conf "$MNT"
}

@test "a full cache disk only costs time" {
    tiny_site '"live_ttl": 0'
    prepare
    small_disk 600k
    mount_site -c tokiofs.conf
    reads_right
    cat /dev/zero >disk/filler || true
    add_log 8
    same "$(jq -r .jobid "$MNT/jobs/8/darshan/perf.json")" 8
    cmp want "$MNT/fs/heron/2024/ost_fullness.csv"
    same "$(sqlite3 "$MNT/days/2024-03-05/darshan_index.sqlite3" 'select count(*) from headers')" 2
    grep -q '^warning  *cache .*no space left' "$MNT/status/sources.txt"
    grep -q 'perf.json: warning: not kept, as the cache .* is full' "$MNT/status/errors.log"
    eventually prints_nothing find "/proc/$DAEMON/fd" -lname '*/tokiofs.* (deleted)'
}

@test "so does a read-only one" {
    tiny_site '"live_ttl": 0'
    prepare
    small_disk 20m
    "$TOKIOFS" cat -c tokiofs.conf "$PERF" >/dev/null
    mount -o remount,ro disk
    mount_site -c tokiofs.conf
    reads_right
    grep -q '^cache,,warning,.*read-only' "$MNT/status/sources.csv"
}

@test "a cache that is deleted under the mount is made again" {
    tiny_site '"live_ttl": 0'
    prepare
    mount_site -c tokiofs.conf
    reads_right
    rm -r "$TOKIOFS_CACHE_DIR"
    reads_right
    same "$(stat -c %a "$TOKIOFS_CACHE_DIR")" 700
    renders=$(mount_stat renders)
    cmp want "$MNT/$FULLNESS"
    stat_is renders -eq "$renders"
}

@test "a corrupted cache is rebuilt: partly overwritten, cut short or replaced by noise" {
    tiny_site
    prepare
    for damage in overwrite_part_of 'truncate -s 100' 'shred -x -n 1'; do
        mount_site -c tokiofs.conf
        reads_right
        unmount_all
        cd "$BATS_TEST_TMPDIR"
        $damage "$TOKIOFS_CACHE_DIR"/{files,indexes}/*
    done
    mount_site -c tokiofs.conf
    reads_right
    stat_is cache_hits -eq 0
}

@test "a cache file corrupted under an open reader gives EIO, and is right on the next open" {
    tiny_site
    prepare
    mount_site -c tokiofs.conf
    exec 7<"$MNT/$FULLNESS"
    sleep 0.02 # a file's mtime moves in ticks
    overwrite_part_of "$TOKIOFS_CACHE_DIR"/files/*
    fails_with "Input/output error" cat <&7
    exec 7<&-
    reads_right
}

@test "a cache that others could enter, or that is not ours, is refused" {
    tiny_site
    mkdir -p "$TOKIOFS_CACHE_DIR/files"
    chmod 755 "$TOKIOFS_CACHE_DIR"
    fails_with "chmod 700" "$TOKIOFS" cat -c tokiofs.conf "$PERF"
    need_root
    chmod 700 "$TOKIOFS_CACHE_DIR" && chown 64001 "$TOKIOFS_CACHE_DIR"
    fails_with "belongs to another user" "$TOKIOFS" cat -c tokiofs.conf "$PERF"
}

@test "two mounts share one cache, each with its own config" {
    tiny_site
    prepare
    sed 's/"UTC"/"Asia\/Kolkata"/' tokiofs.conf >other.conf
    mount_site -c other.conf
    other=$MNT
    mount_site -c tokiofs.conf
    twin=$MNT
    mount_site -c tokiofs.conf
    for day in {10..15}; do
        path=fs/heron/2024-03-05..2024-03-$day/ost_fullness.csv
        same_bytes "$MNT/$path" <(cat "$twin/$path")
        contains "$(sed -n 2p "$other/$path")" 17:30:00+05:30
    done
    reads_right
}

@test "the cache keeps to its size, and eviction spares open and mapped readers" {
    need_program python3
    tiny_site '"cache_size": "3M", "live_ttl": 0'
    prepare
    mount_site -c tokiofs.conf
    python3 - "$MNT" "$FULLNESS" <<'END'
import mmap, subprocess, sys
mount, path = sys.argv[1:]
want = open("want", "rb").read()
held = open(f"{mount}/{path}", "rb", buffering=0)
mapped = mmap.mmap(held.fileno(), 0, prot=mmap.PROT_READ)
for day in range(10, 20):
    assert open(f"{mount}/fs/heron/2024-03-05..2024-03-{day}/ost_fullness.csv", "rb").read() == want
subprocess.run(["ls", "-l", f"{mount}/{path}"], check=True)
assert mapped[:] == want and held.read() == want
END
    (($(du -sk "$TOKIOFS_CACHE_DIR/files" | cut -f 1) < 3500))
    renders=$(mount_stat renders)
    cmp want "$MNT/fs/heron/2024-03-05..2024-03-19/ost_fullness.csv"
    stat_is renders -eq "$renders"
    cmp want "$MNT/$FULLNESS"
    stat_is renders -gt "$renders"
}

@test "a source replaced while it is being read gives the new one whole" {
    hanging_site
    enlarge_day
    mount_site -c tokiofs.conf
    [[ -s $MNT/fs/heron/2024-03-05/mdt_fullness.csv ]]
    touch daily/hang-reads
    cat "$MNT/$FULLNESS" >got 3>&- &
    eventually test -e daily/waiting
    sed 's/ 100000 / 200000 /' daily/2024-03-05/osts.txt >new
    mv new daily/2024-03-05/osts.txt
    stop_hanging
    wait $!
    same_bytes got <(expected "$FULLNESS")
}

daemon_usage() {
    echo "$(find "/proc/$DAEMON/fd" -mindepth 1 | wc -l) $(awk '/^RssAnon/ { print $2 }' "/proc/$DAEMON/status")"
}

@test "64 readers over a whole site agree with tokiofs cat, and leave the daemon as they found it" {
    demo_site --end 2024-03-06 --days 1 --jobs-per-day 4 --osts 4 --step 300 --healthy
    cd "$BATS_TEST_TMPDIR"
    sed 's/^{/{ "live_ttl": "1s",/' "$SITE/tokiofs.conf" >brisk.conf
    cp -a "$SITE" site && mv brisk.conf site/
    mount_site -c site/brisk.conf
    # Left out: what tells of the present moment.
    (cd "$MNT" && find . -type f ! -path './status/*' ! -name errors.log ! -name 'health.*' \
        ! -name index.html) >paths

    read_all() {
        (cd "$MNT" && xargs -d '\n' -P 64 -n 8 cksum) <paths | sort -k 3
    }
    read_all >first
    read -r files memory_kib < <(daemon_usage)
    read_all | same_bytes - first
    read_all | same_bytes - first
    read -r files_after memory_after_kib < <(daemon_usage)
    ((files_after <= files + 32 && files_after < 200))
    [[ $BUILD == *-san ]] || ((memory_after_kib < memory_kib + 2048)) # ASan hoards what is freed
    stat_is errors -eq 0

    (cd "$MNT" && xargs -d '\n' cat) <paths | cksum >mounted
    TOKIOFS_CACHE_DIR=$PWD/other xargs -d '\n' "$TOKIOFS" cat -c site/brisk.conf <paths | cksum | same_bytes - mounted
}
