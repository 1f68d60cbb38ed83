#!/usr/bin/env bats
# What the cache keeps when the config changes, and how much disk it holds.

load ../helpers
load ../tiny_site
load ../cost

teardown() {
    stop_hanging
    unmount_all
}

has_reloaded() {
    grep -q 'reloaded the config' "$DAEMON_LOG"
}

# reconfigure MEMBERS [SED_SCRIPT]
reconfigure() {
    configure "$1"
    sed -i "${2:-}" tokiofs.conf
    : >"$DAEMON_LOG"
    kill -HUP "$DAEMON"
    eventually has_reloaded
}

read_site() {
    ls "$MNT/fs/heron" && cat "$MNT/$FULLNESS" "$MNT/$PERF"
}

@test "no log is read again after an edit of keys that do not concern it" {
    tiny_site '"live_ttl": 0'
    mount_site -c tokiofs.conf
    read_site >before
    reconfigure '"live_ttl": "1ms", "workers": 5, "cache_size": "1G", "admin_group": "7",
        "_comment": "new", "hdf5_files": "nowhere/%Y.h5", "isdct_files": "nowhere/%Y.tgz"'
    measure "$PWD/daily" read_site >after
    same "$BYTES" 0
    cmp before after
    stat_is renders -eq 2
}

@test "an edit of the zone, a name or a source's own key takes effect" {
    tiny_site '"live_ttl": 0'
    mount_site -c tokiofs.conf
    read_site
    reconfigure '"live_ttl": 0' 's|"UTC"|"Asia/Kolkata"|'
    contains "$(<"$MNT/$FULLNESS")" 17:30:00+05:30
    reconfigure '"live_ttl": 0' 's|"heron":|"egret":|'
    same "$(find "$MNT/fs" -mindepth 1 -maxdepth 1 -type d -printf %f)" egret

    df_sample "$NOON" heron01 300 400 | log 2024-03-06 other.txt
    mv daily/2024-03-06/other.txt daily/2024-03-05/
    age_sources
    reconfigure '"live_ttl": 0'
    same "$(rows "$MNT/$FULLNESS" 4)" "102400 204800"
    reconfigure '"live_ttl": 0' 's|osts.txt|other.txt|'
    same "$(rows "$MNT/$FULLNESS" 4)" "307200 409600"
}

@test "a source that is added shows in files that did without it" {
    tiny_site
    printf '%s\n' 'JobID|Start|End|JobName' '7|2024-03-05T12:00:00|2024-03-05T12:10:00|named' >sacct
    touch -d '1 hour ago' sacct
    lacks "$("$TOKIOFS" cat -c tokiofs.conf jobs/7/info.json)" named
    configure '"sacct_files": "sacct"'
    contains "$("$TOKIOFS" cat -c tokiofs.conf jobs/7/info.json)" named
}

@test "a shorter live_ttl and a lower max_file_size apply to what is kept" {
    tiny_site '"live_ttl": "1h", "lfs_df_command": "bin/lfs"'
    fake_command lfs <<<"echo called >>$PWD/calls; cat $PWD/table"
    df_table heron01 100 >table
    "$TOKIOFS" cat -c tokiofs.conf fs/heron/health.txt "$FULLNESS" >/dev/null
    rm calls
    "$TOKIOFS" cat -c tokiofs.conf fs/heron/health.txt >/dev/null
    absent calls
    configure '"live_ttl": "59m", "lfs_df_command": "bin/lfs", "max_file_size": 10'
    fails_with max_file_size "$TOKIOFS" cat -c tokiofs.conf "$FULLNESS"
    configure '"live_ttl": "59m", "lfs_df_command": "bin/lfs"'
    "$TOKIOFS" cat -c tokiofs.conf fs/heron/health.txt >/dev/null
    grep -q called calls
}

indexes() {
    find "$TOKIOFS_CACHE_DIR/indexes" -name '*.sqlite3' -printf '%f\n' | sort
}

@test "indexes that other builds and configs have left are removed, and stats.json gives the size" {
    tiny_site
    "$TOKIOFS" cat -c tokiofs.conf "$PERF" >/dev/null
    own=$(indexes)
    (
        cd "$TOKIOFS_CACHE_DIR/indexes"
        touch -d '2 hours ago' "${own%%.*}".0.sqlite3{,-wal} site-a.0.sqlite3
        touch -d '31 days ago' site-b.0.sqlite3
        touch "${own%%.*}.x.sqlite3"
    )
    mount_site -c tokiofs.conf
    same "$(ls "$MNT/jobs")" 7
    same "$(indexes | xargs)" "$own ${own%%.*}.x.sqlite3 site-a.0.sqlite3"
    absent "$TOKIOFS_CACHE_DIR/indexes/${own%%.*}.0.sqlite3-wal"
    wanted=$(du -cB 1 "$TOKIOFS_CACHE_DIR"/indexes/* | tail -n 1 | cut -f 1)
    same "$(mount_stat index_bytes)" "$wanted"
}

# deleted_files PID...: the files on disk that they hold open and that have no name.
deleted_files() {
    local pid
    for pid; do
        find "/proc/$pid/fd" -lname '* (deleted)' ! -lname '/memfd:*' -printf '%l\n'
    done
}

holds_no_deleted_file() {
    local pids
    mapfile -t pids < <(workers)
    prints_nothing deleted_files "$DAEMON" "${pids[@]}"
}

@test "indexes keep to index_size, the least recently used going first, and answers stay right" {
    tiny_site '"index_size": "3M", "live_ttl": 0'
    mkdir -m 700 "$TOKIOFS_CACHE_DIR"{,/indexes}
    for age in 2 3; do
        head -c 2M /dev/zero >"$TOKIOFS_CACHE_DIR/indexes/site-$age.0.sqlite3"
        touch -d "$age hours ago" "$TOKIOFS_CACHE_DIR/indexes/site-$age.0.sqlite3"
    done
    mount_site -c tokiofs.conf
    same "$(ls "$MNT/jobs")" 7
    same "$(indexes | sed 's/^darshan.*/darshan/' | xargs)" 'darshan site-2.0.sqlite3'
    stat_is warnings -eq 0

    reconfigure '"index_size": 1, "live_ttl": 0'
    for job in 8 9 10 11; do add_log "$job"; done
    same "$(printf "$MNT/jobs/%s/darshan/perf.json\n" 8 9 10 11 | xargs -P 4 -n 1 jq -r .jobid |
        sort -n | xargs)" '8 9 10 11'
    grep -q 'warning: the indexes passed .*index_size' "$MNT/status/errors.log"
    same "$(names "$MNT/jobs")" '10 11 7 8 9'
    stat_is index_bytes -eq 0
    stat_is errors -eq 0
    eventually holds_no_deleted_file
}

# holds_at_most BYTES: in the cache's entries, and in the larger files that only the daemon has.
holds_at_most() {
    local held
    held=$({
        find "$TOKIOFS_CACHE_DIR/files" -type f -printf '%s\n'
        find "/proc/$DAEMON/fd" -lname '* (deleted)' ! -lname '/memfd:*' -exec stat -L -c %s {} +
    } | awk '$1 > 16384 { sum += $1 } END { print sum + 0 }')
    at_most "$held" "$1"
}

@test "the disk held is cache_size and what readers have open, whether or not files fit in the cache" {
    tiny_site
    enlarge_day
    size=$(expected "$FULLNESS" | wc -c)
    for limit in $((size * 5 / 2)) $((size / 2)); do
        rm -rf "$TOKIOFS_CACHE_DIR"
        configure "\"cache_size\": $limit"
        mount_site -c tokiofs.conf
        exec 7<"$MNT/$FULLNESS"
        for day in {10..14}; do
            same "$(wc -c <"$MNT/fs/heron/2024-03-05..2024-03-$day/ost_fullness.csv")" "$size"
            stat_is errors -eq 0 # the daemon has now seen the reader close the file
            holds_at_most $((limit + size + 4096))
        done
        stat_is renders -eq 6
        same "$(wc -c <&7)" "$size"
        exec 7<&-
        [[ -s $MNT/fs/heron/2024/ost_fullness.csv ]] # made, and never opened
        eventually holds_at_most "$limit"
    done
}

has_drafts() {
    [[ $(ls "$TOKIOFS_CACHE_DIR/drafts") ]]
}

@test "the draft of a cancelled read is removed, and so is that of a killed daemon" {
    hanging_site
    enlarge_day
    mount_site -c tokiofs.conf
    [[ -s $MNT/fs/heron/2024-03-05/mdt_fullness.csv ]]
    for victim in reader daemon; do
        touch daily/hang-reads
        cat "$MNT/$FULLNESS" >/dev/null 2>&1 3>&- &
        eventually has_drafts
        worker_pids=$(workers)
        if [[ $victim == reader ]]; then kill $!; else kill -KILL "$DAEMON"; fi
        wait $! && false
        stop_hanging
        if [[ $victim == daemon ]]; then
            for worker in $worker_pids; do eventually has_ended "$worker"; done
            has_drafts
            mount_site -c tokiofs.conf
        fi
        eventually prints_nothing ls "$TOKIOFS_CACHE_DIR/drafts"
    done
}
