#!/usr/bin/env bats
# What ordinary programs may count on: a test for each rule of docs/semantics.md.

load ../helpers
load ../tiny_site

teardown() {
    stop_hanging
    unmount_all
}

start() {
    tiny_site "$@"
    mount_site -c tokiofs.conf
}

# Each spelling of the window is a file that nobody has read.
unread() {
    echo "$MNT/fs/heron/2024-03-05..2024-03-$1/ost_fullness.csv"
}

@test "listers render nothing, and see the true size once a file has been made" {
    need_program tree
    start
    ls -lR --color=always "$MNT" >listing
    tree -s "$MNT" >/dev/null
    du -a "$MNT" >/dev/null
    find "$MNT" -name '*.csv' >found
    grep -q ost_fullness.csv listing
    grep -q ost_fullness.csv found
    stat_is renders -eq 0

    same "$(du -b "$MNT/$FULLNESS" | cut -f 1)" 0
    size=$(wc -c <"$MNT/$FULLNESS")
    same "$(du -b "$MNT/$FULLNESS" | cut -f 1)" "$size"
    stat_is renders -eq 1
}

@test "every way of reading a never-read file gets every byte" {
    need_program rsync python3
    start
    enlarge_day
    expected "$FULLNESS" >want

    same_bytes want <(cat "$(unread 10)")
    same_bytes <(tail -n 3 want) <(tail -n 3 "$(unread 11)")
    cp "$(unread 12)" copied
    cmp want copied
    tar -C "$(dirname "$(unread 13)")" -cf - ost_fullness.csv | tar -xOf - | same_bytes - want
    rsync "$(unread 14)" synced
    cmp want synced
    test -s "$(unread 15)"
    wanted=$(stat -c %s want)
    same "$(stat -c %s "$(unread 16)")" "$wanted"
    python3 -c 'import mmap, sys
with open(sys.argv[1], "rb") as f:
    sys.stdout.buffer.write(mmap.mmap(f.fileno(), 0, prot=mmap.PROT_READ)[:])' "$(unread 17)" | same_bytes - want
    python3 -c 'import os, sys
source = os.open(sys.argv[1], os.O_RDONLY)
while os.sendfile(1, source, None, 1 << 30): pass' "$(unread 18)" >sent
    cmp want sent
    stat_is renders -eq 9
}

@test "tar and rsync copy a whole job as it is" {
    need_program rsync
    start
    mkdir tarred
    tar -C "$MNT/jobs" -cf - 7 | tar -C tarred -xf -
    rsync -a "$MNT/jobs/7" synced
    same_bytes "tarred/7/darshan/perf.json" <(expected "$PERF")
    diff -r --no-dereference tarred/7/darshan synced/7/darshan
    chmod -R u+w tarred synced
}

@test "who counts as a lister is the config's to say, and even a lister reads every byte" {
    start '"listers": ["a-lister-with-a-long-name"]'
    same "$(as_program a-lister-with-a-long-name stat -c %s "$(unread 10)")" 0
    as_program a-lister-with-a-long-name cat "$(unread 10)" | same_bytes - <(expected "$FULLNESS")
    (($(du -b "$(unread 11)" | cut -f 1) > 0))
}

@test "a render that fails also fails stat, so that tar cannot take it for empty" {
    start
    truncate -s -20 "$(add_log 8)"
    eventually test -d "$MNT/jobs/8"
    fails_with "Input/output error" stat "$MNT/jobs/8/darshan/counters.csv"
    fails_with "Input/output error" tar -cf /dev/stdout "$MNT/jobs/8/darshan/counters.csv"
    ls -l "$MNT/jobs/8/darshan" >/dev/null
    grep -q '/jobs/8/darshan/counters.csv: EIO: .*\.darshan' "$MNT/status/errors.log"
    grep -q 'counters.csv: EIO' "$MNT/jobs/8/errors.log" "$DAEMON_LOG"
    prints_nothing cat "$MNT/jobs/7/errors.log"
    same_bytes "$MNT/$PERF" <(expected "$PERF")
}

@test "the mount is read-only, and checks permissions whatever the options say" {
    tiny_site
    mount_site -c tokiofs.conf -o rw
    grep -F " $MNT " /proc/self/mounts | grep -q 'fuse.tokiofs ro,.*default_permissions'
    fails_with "Read-only file system" touch "$MNT/new"
    fails_with "Read-only file system" rm "$MNT/$PERF"
    fails_with "Read-only file system" mkdir "$MNT/jobs/9"
    fails_with "Read-only file system" truncate -s 0 "$MNT/$PERF"
}

has_rows() {
    (($(wc -l <"$1") == $2 + 1))
}

@test "an appended log shows up, while a reader that has the file open keeps the old bytes" {
    start '"live_ttl": "200ms"'
    enlarge_day
    expected "$FULLNESS" >old
    exec 7<"$MNT/$FULLNESS"
    dd bs=100 count=1 <&7 >seen status=none

    df_sample $((NOON - 60)) heron01 1 2 3 | log 2024-03-05 osts.txt
    eventually has_rows "$MNT/$FULLNESS" 16005
    same_bytes "$MNT/$FULLNESS" <(expected "$FULLNESS")
    wanted=$(stat -c %s old)
    same "$(stat -L -c %s /dev/fd/7)" "$wanted"
    cat <&7 >>seen
    exec 7<&-
    cmp old seen
}

@test "a change shows once live_ttl has passed, and not only eventually" {
    start '"live_ttl": "300ms"'
    has_rows "$MNT/$FULLNESS" 2
    same "$(jq '.logs | length' "$MNT/$PERF")" 1
    absent "$MNT/jobs/8"

    df_sample $((NOON + 60)) heron01 1 2 | log 2024-03-05 osts.txt
    add_log 7 "start=$((NOON + 100))" && add_log 8
    sleep 0.35
    has_rows "$MNT/$FULLNESS" 4
    same "$(jq '.logs | length' "$MNT/$PERF")" 2
    same "$(jq -r .jobid "$MNT/jobs/8/darshan/perf.json")" 8
}

@test "a source rewritten with the same size and mtime is noticed" {
    start '"live_ttl": 0'
    same "$(rows "$MNT/$FULLNESS" 4)" "102400 204800"
    df_sample "$NOON" heron01 300 400 >other
    touch -r daily/2024-03-05/osts.txt other
    cp -p other daily/2024-03-05/osts.txt
    same "$(rows "$MNT/$FULLNESS" 4)" "307200 409600"
}

@test "an unchanged file is made once, also across mounts, and has its source's mtime" {
    start '"live_ttl": 0'
    touch -d @1709650000 daily/2024-03-05/osts.txt
    for _ in 1 2 3; do cat "$MNT/$FULLNESS" >/dev/null; done
    same "$(stat -c %Y "$MNT/$FULLNESS")" 1709650000
    stat_is renders -eq 1

    mount_site -c tokiofs.conf
    same_bytes "$MNT/$FULLNESS" <(expected "$FULLNESS")
    stat_is renders -eq 0
    stat_is cache_hits -eq 1
}

@test "files made from Darshan logs outlast live_ttl and other jobs' logs, but no change to their own" {
    start '"live_ttl": 0'
    usage=$MNT/days/2024-03-05/usage.csv
    cat "$MNT/$PERF" "$usage" >before
    add_log 8 "start=$((NOON + 86400))"
    cat "$MNT/$PERF" "$usage" | same_bytes - before
    stat_is renders -eq 2

    cp "$(add_log 7 write=4096 read=0 "start=$((NOON + 5))")" new
    rm logs/2024/3/5/*_id7*-43205-*
    cp new logs/2024/3/5/*_id7*
    cat "$MNT/$PERF" "$usage" >after
    run -1 cmp -s before after
    expected "$PERF" >want
    expected days/2024-03-05/usage.csv >>want
    cmp want after
}

@test "folders keep their place, and a path its inode number, when everything expires" {
    start '"live_ttl": 0'
    inode=$(stat -c %i "$MNT/$FULLNESS")
    cd "$MNT/fs/heron/2024-03-05"
    df_sample $((NOON + 60)) heron01 1 2 >>"$BATS_TEST_TMPDIR/daily/2024-03-05/osts.txt"
    ls "$MNT/fs/heron/2024-03-05" >/dev/null
    same "$(env pwd -P)" "$MNT/fs/heron/2024-03-05"
    same "$(stat -c %i ost_fullness.csv)" "$inode"
    same "$(find . -name ost_fullness.csv -printf %i)" "$inode"
    cp ost_fullness.csv "$MNT/status/stats.json" "$BATS_TEST_TMPDIR"
}

@test "a slow lookup is answered provisionally, and stat does the waiting and the failing" {
    need_program python3
    hanging_site
    mount_site -c tokiofs.conf
    kill -STOP "$HANGING_FS"
    stat "$MNT/fs/nothing" >/dev/null 2>complaint 3>&- &
    waiter=$!
    # O_PATH makes a LOOKUP and nothing more.
    python3 -c 'import os, sys; os.open(sys.argv[1], os.O_PATH)' "$MNT/fs/nothing"
    run -1 has_ended "$waiter"
    stop_hanging
    wait "$waiter" && false
    contains "$(<complaint)" "No such file"
}

@test "ls -l asks no source about the names that it has just listed, while the listing is fresh" {
    hanging_site '"source_timeout": "1h"'
    mount_site -c tokiofs.conf
    cd "$MNT/fs/heron/2024-03-05"
    echo ./* >/dev/null
    kill -STOP "$HANGING_FS"
    ls -l ost_fullness.csv mdt_fullness.csv
    stat_is requests_in_flight -eq 1 # the one that made the answer
}

@test "a listed file goes when its source does" {
    start '"live_ttl": "300ms"'
    ls "$MNT/fs/heron/2024-03-05" >/dev/null
    rm daily/2024-03-05/osts.txt
    sleep 0.35
    fails_with "No such file" ls -l "$MNT/$FULLNESS"
}

@test "lookups in one folder do not queue behind each other" {
    pkg-config --atleast-version 3.14 fuse3 || missing "libfuse 3.14"
    start
    stat "$MNT" >/dev/null
    kill -STOP "$DAEMON"
    stat "$MNT/jobs" >/dev/null 3>&- &
    first=$!
    stat "$MNT/fs" >/dev/null 3>&- &
    eventually is_waiting "$first"
    eventually is_waiting $!
    kill -CONT "$DAEMON"
    wait "$first" $!
}

@test "harmless signals do not break a waiting reader" {
    hanging_site
    mount_site -c tokiofs.conf
    touch daily/hang-reads
    # shellcheck disable=SC2016 # perl's own variables
    perl -e '$SIG{CHLD} = sub {}; print -s $ARGV[0] or die $!' "$MNT/$FULLNESS" >size 3>&- &
    tester=$!
    cat "$MNT/$FULLNESS" >got 3>&- &
    reader=$!
    eventually test -e daily/waiting
    for _ in 1 2 3; do
        kill -STOP "$reader" && kill -CHLD "$tester" && sleep 0.1 && kill -CONT "$reader"
    done
    stop_hanging
    wait "$tester" && wait "$reader"
    same_bytes got <(expected "$FULLNESS")
    wanted=$(wc -c <got)
    same "$(<size)" "$wanted"
}

@test "a file without a source is neither listed nor found, so grep -r is silent" {
    start
    absent "$MNT/fs/heron/2024-03-05/io.csv" "$MNT/jobs/7/darshan/dxt.csv"
    run -0 ls "$MNT/fs/heron/2024-03-05"
    lacks "$output" io.csv
    fails_with "No such file" cat "$MNT/fs/heron/2020-01-01/ost_fullness.csv"
    fails_with "No such file" ls "$MNT/jobs/8"
    grep -rl OST0001 "$MNT" >found 2>complaints
    prints_nothing cat complaints
    grep -q "$FULLNESS" found
    stat_is errors -eq 0
}

@test "grep -r over a whole demo site is silent too" {
    demo_site --end 2024-03-06 --days 1 --jobs-per-day 4 --osts 4 --step 300 --healthy
    mount_site -c "$SITE/tokiofs.conf"
    run grep -r 'no file holds these words' "$MNT"
    same "$status:$output" 1:
    prints_nothing cat "$MNT/status/errors.log"
    prints_nothing find "$MNT" -xtype l
}

@test "a source that is down contributes its last known names, and an error line" {
    hanging_site '"live_ttl": 0'
    df_sample "$NOON" wren 1 | log 2024-03-05 osts.txt
    age_sources
    mount_site -c tokiofs.conf
    [[ -d $MNT/fs/wren ]]
    kill -KILL "$HANGING_FS"
    eventually has_ended "$HANGING_FS"
    contains "$(names "$MNT/fs")" wren
    grep -q 'not connected' "$MNT/status/errors.log"
    fails_with "No route to host" cat "$MNT/fs/wren/2024-03-05/ost_fullness.csv"
}

@test "aliases, ranges and variants resolve by name, are not listed, and links are relative" {
    start
    same "$(find "$MNT/fs" -mindepth 1 -maxdepth 2 ! -type f -printf '%P ')" "heron heron/2024-03-05 "
    same "$(cat "$MNT"/fs/*/*/ost_fullness*.csv | wc -l)" 3
    same "$(readlink "$MNT/fs/heron01")" heron
    same "$(readlink "$MNT/fs/heron/latest")" 2024-03-05
    today=$(readlink "$MNT/fs/heron/today")
    [[ $today == $(date -u +%F) || $today == $(date -u -d '1 minute ago' +%F) ]]
    [[ $(readlink "$MNT/fs/heron/yesterday") < $(readlink "$MNT/fs/heron/today") ]]
    same "$(rows "$MNT/fs/heron01/latest/ost_fullness.epoch.csv" 1)" "$NOON $NOON"
    same "$(rows "$MNT/fs/heron/2024/ost_fullness.local.csv" 1)" "2024-03-05 12:00:00 2024-03-05 12:00:00"
    prints_nothing find "$MNT" -type l -lname '/*'
}

@test "past a stated limit is EFBIG, and the log says which" {
    start '"max_file_size": "100K"'
    enlarge_day
    fails_with "File too large" cat "$MNT/$FULLNESS"
    fails_with "File too large" ls "$MNT/fs/heron/1980..2024"
    grep -q 'EFBIG: .*100 KiB.*max_file_size' "$MNT/status/errors.log"
    grep -q 'EFBIG: .*7320 days' "$MNT/status/errors.log"
    [[ -s $MNT/fs/heron/2024-03-05/mdt_fullness.csv ]]
}

@test "a search for logs does not enter the mount itself" {
    tiny_site
    mount_detached --darshan .
    same "$(names mnt/jobs)" 7
    same "$(jq -r .jobid "mnt/$PERF")" 7
    prints_nothing cat mnt/status/errors.log
    worker_pids=$(workers)
    for worker in $worker_pids; do
        prints_nothing find "/proc/$worker/fd" -lname /dev/fuse
    done
}
