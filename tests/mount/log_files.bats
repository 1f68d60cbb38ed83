#!/usr/bin/env bats
# Darshan logs that are compressed, linked, unfinished, too old, or named one by one.

load ../helpers
load catalog

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    site_conf
}

# large_log MEMBERS: a log of more than 64 KiB, whose 1,000 files have a byte each.
large_log() {
    awk -v members="$1" 'BEGIN {
        srand(1); printf "%s", members
        for (file = 0; file < 1000; file++) {
            printf " posix=/scratch/"
            for (part = 0; part < 16; part++) printf "%x", int(rand() * 2^31)
            printf ":0:1"
        }
        print ""
    }' | write_logs
}

mounted_bytes() {
    jq .modules.posix.total_bytes "$MNT/jobs/$1/darshan/perf.json"
}

# With their names, and without the path of the log's own file.
files_of_logs() {
    grep -v '"path"' "$MNT"/jobs/[1-4]/darshan/logs/*/{perf,header}.json "$MNT/days/2024-03-05/usage.csv"
}

@test "a log compressed in place keeps its name, its job and its figures" {
    local small large packer id=0
    for packer in gzip bzip2 xz 'zstd -q --rm'; do
        need_program "${packer%% *}"
        id=$((id + 1))
        small=$(write_logs <<<"id=$id posix=/scratch/a:0:7")
        large=$(large_log "id=$id name=large$id")
        (($(stat -c %s "$large") > 65536))
        echo "$packer $small $large" >>commands
    done
    mount_site -c site.conf
    files_of_logs >before
    bash -e commands
    same "$(show days/2024-03-05/darshan_logs.csv | grep -cE '\.(gz|bz2|xz|zst),')" 8
    files_of_logs | same_bytes - before
    same "$(mounted_bytes 4)" 1007
}

@test "a job lacks no log in the time between its compression and the next search" {
    write_logs <<<"id=1 posix=/scratch/a:0:1"
    write_logs <<<"id=1 name=second posix=/scratch/a:0:2"
    site_conf '"live_ttl": "1h",'
    show jobs/1/info.json
    gzip logs/second
    same "$(job_bytes 1)" 3
}

@test "a log and its compressed copies count once, under any names" {
    local small large
    small=$(write_logs <<<"id=1 posix=/scratch/a:0:7")
    large=$(large_log "id=1 name=large")
    gzip -k "$small" "$large"
    gzip -1 <"$large" >logs/other-name
    gzip <"$small" >logs/another.gz
    gzip <"$small" | head -c 60 >"$small.bz2"
    same "$(job_bytes 1) $(show days/2024-03-05/darshan_logs.csv | columns 12)" "1007 ok ok"
    rm "$small" "$large"
    same "$(job_bytes 1) $(show days/2024-03-05/darshan_logs.csv | columns 12)" "1007 ok ok"
}

@test "a damaged compressed log fails its job, wherever the damage is" {
    gzip "$(write_logs <<<"id=1 name=small posix=/scratch/a:0:1")" "$(large_log "id=2 name=large")"
    truncate -s -3 logs/small.gz logs/large.gz
    echo packed >logs/user01_sim_id3_3-5-1-1_1.darshan.lz4
    fails_with "small.gz: damaged gzip stream" show jobs/1/darshan/perf.json
    fails_with "large.gz: damaged gzip stream" show jobs/2/darshan/perf.json
    fails_with "darshan.lz4: is too short" show jobs/3/darshan/perf.json
}

@test "a compressed log that is cut anywhere is listed as unreadable" {
    local log packer size
    log=$(write_logs plain <<<"id=1 posix=/scratch/a:0:1")
    mkdir -p logs/2024/3/5
    for packer in gzip bzip2 xz zstd; do
        need_program "$packer"
        "$packer" <"$log" >packed
        for ((size = $(stat -c %s packed) - 1; size >= 0; size -= 37)); do
            head -c "$size" packed >"logs/2024/3/5/$packer$size.darshan.gz"
        done
    done
    local files=(logs/2024/3/5/*)
    same "$(show days/2024-03-05/darshan_logs.csv | grep -c ,unreadable,)" "${#files[@]}"
}

@test "a compressed log is held to a limit, and indexed by its start alone" {
    head -c 10M /dev/zero | gzip -1 >zeros.gz
    gzip "$(write_logs <<<"id=1 name=long posix=/scratch/a:0:1")"
    for _ in {1..8}; do cat zeros.gz; done >>logs/long.gz
    gzip "$(write_logs <<<"id=2 name=id2.darshan posix=/scratch/a:0:1")"
    truncate -s 1T logs/id2.darshan.gz
    same "$(show jobs/1/info.json | jq -r .provider)" darshan
    fails_with "long.gz: unpacks past the limit of 6" show jobs/1/darshan/perf.json
    fails_with "damaged or padded within its first" show jobs/2/darshan/perf.json
}

@test "an unfinished log fails its job beside a good one, unless it is whole" {
    write_logs >paths <<-EOF
	id=1 posix=/scratch/a:0:1
	id=1 name=2024/3/5/user01_sim_id1-9_3-5-28800-9.darshan_partial posix=/scratch/a:0:2
	EOF
    same "$(job_bytes 1)" 3
    dd if=/dev/zero of="$(tail -n 1 paths)" bs=360 count=1 conv=notrunc status=none
    : >logs/2024/3/5/user01_sim_id2-9_3-5-28800-9.darshan_partial
    mount_site -c site.conf
    for id in 1 2; do
        fails_with "Input/output error" cat "$MNT/jobs/$id/darshan/perf.json"
        grep "id$id-9_3-5-28800-9.darshan_partial: is an unfinished log" "$MNT/status/errors.log"
    done
    same "$(jq -r .user "$MNT/jobs/2/info.json")" user01
}

@test "check names each kind of file that is not read, beside good logs" {
    write_logs <<<"id=1 posix=/scratch/a:0:1"
    tar -czf logs/old.tgz logs/2024
    printf '2.05\0\0\0\0\x37\x35\x64\0\0\0\0\0' | gzip >logs/user01_sim_id2_3-5-1-1_1.darshan.gz
    touch logs/x.darshan_partial logs/._x.darshan
    mkfifo logs/pipe.darshan
    mkdir elsewhere
    ln -s ../elsewhere logs/folder
    ln -s 2024/3/5 logs/latest
    ln -s gone logs/user01_sim_id3_3-5-1-1_1.darshan
    echo notes | gzip >logs/README.gz
    "$TOKIOFS" check -c site.conf >report
    for text in "old.tgz: is a tar archive" "darshan.gz: is a Darshan 2 log" \
        "x.darshan_partial: is an unfinished log" "pipe.darshan: is not a regular file" \
        "folder: is a symlink to a folder" "1.darshan: cannot follow the symlink"; do
        contains "$(<report)" "$text"
    done
    same "$(grep -c darshan report) $(grep -v "old data" report | grep -c ^warning)" "7 6"
    fails_with "is a Darshan 2 log" show jobs/2/darshan/perf.json
    fails_with "cannot follow the symlink: No such file" show jobs/3/darshan/perf.json
    same "$(job_bytes 1)" 1
    run "$TOKIOFS" ls --darshan logs/x.darshan_partial jobs
    contains "$output" "x.darshan_partial: is an unfinished log"
}

@test "a symlink is read as its target, through other links, and as the target changes" {
    write_logs store <<-EOF
	id=1 name=one posix=/scratch/a:0:1
	id=1 name=two posix=/scratch/a:0:2
	id=1 name=four posix=/scratch/a:0:4
	EOF
    gzip store/two
    mkdir logs
    ln -s store shelf
    ln -s one store/current
    ln -s ../shelf/current logs/a.darshan
    ln -s "$PWD/store/two.gz" logs/b
    ln -s b logs/again
    mount_site -c site.conf
    same "$(mounted_bytes 1)" 3
    ln -sf four store/current
    same "$(job_bytes 1)" 6
    ln -sf current store/current
    contains "$("$TOKIOFS" check -c site.conf)" "Too many levels of symbolic links"
}

@test "--darshan takes single logs, of any name, for every command" {
    write_logs <<-EOF
	id=1 name=100%d[1] posix=/scratch/a:0:1
	id=1 name=.hidden posix=/scratch/a:0:2
	id=1 name=packed posix=/scratch/a:0:4
	id=1 name=unasked posix=/scratch/a:0:8
	EOF
    gzip logs/packed
    ln -s logs/packed.gz link
    local flags=(--darshan 'logs/100%d[1]' --darshan logs/.hidden --darshan link --darshan link)
    mount_site "${flags[@]}"
    same "$(mounted_bytes 1)" 7
    same "$("$TOKIOFS" ls "${flags[@]}" jobs)" 1
    run -0 "$TOKIOFS" check "${flags[@]}"
    contains "$output" "packed.gz: 1 log, the newest of"
    TZ=UTC "$TOKIOFS" snapshot "${flags[@]}" -j 1 saved
    same "$("$TOKIOFS" cat -c saved/tokiofs.conf jobs/1/darshan/perf.json | jq .modules.posix.total_bytes)" 7

    echo notes >notes.txt
    fails_with "notes.txt: is neither a folder nor a Darshan log" "$TOKIOFS" ls --darshan notes.txt /
}

@test "darshan_log_dirs takes single logs too, and no other file of their folder is opened" {
    write_logs <<-EOF
	id=1 name=a.darshan posix=/scratch/a:0:1
	id=2 name=b1 posix=/scratch/a:0:2
	id=3 name=b2 posix=/scratch/a:0:4
	id=4 name=unasked.darshan posix=/scratch/a:0:8
	EOF
    ln -s logs/a.darshan link
    site_conf '"darshan_log_dirs": ["link", "logs/b*"],'
    same "$(show days/2024-03-05/usage.csv | columns 2,3)" 7,3
    same "$(sqlite3 "$TOKIOFS_CACHE_DIR"/indexes/darshan-*.sqlite3 "SELECT count(*) FROM logs")" 3
    mv "$(write_logs new <<<"id=5 posix=/scratch/a:0:16")" logs/a.darshan
    same "$(job_bytes 5)" 16

    site_conf '"darshan_log_dirs": "site.conf",'
    run -1 "$TOKIOFS" check -c site.conf
    contains "$output" "neither a folder nor a Darshan log"
}

@test "snapshots and index files keep compressed, linked and unfinished logs" {
    gzip "$(large_log "id=1 name=large")"
    ln -s "$PWD/$(write_logs store <<<"id=1 posix=/scratch/a:0:7")" logs/
    write_logs <<<"id=2 posix=/scratch/a:0:1"
    : >logs/2024/3/5/user01_sim_id2-9_3-5-28800-9.darshan_partial
    show days/2024-03-05/darshan_index.sqlite3 >index.sqlite3
    show days/2024-03-05/usage.csv >before
    "$TOKIOFS" snapshot -c site.conf -j 1 whole
    fails_with "is an unfinished log" "$TOKIOFS" snapshot -c site.conf -j 2 saved
    run "$TOKIOFS" snapshot -c site.conf -j 1 -j 2 --partial saved

    gunzip logs/large.gz
    site_conf '"darshan_log_dirs": "logs", "darshan_index_files": "index.sqlite3",'
    show days/2024-03-05/usage.csv | same_bytes - before
    rm -r logs/* store
    show days/2024-03-05/usage.csv | same_bytes - before
    cd saved
    mv tokiofs.conf site.conf
    same "$(job_bytes 1)" 1007
    fails_with "is an unfinished log" show jobs/2/darshan/perf.json
}
