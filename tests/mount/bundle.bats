#!/usr/bin/env bats
# Files, folders and tarballs, as GNU tar and gzip write them.

load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p top/sub
    echo one >top/a.txt
    echo two | gzip >top/sub/b.gz
    seq 30000 >top/z
    echo hidden >top/._a.txt
    : >top/empty
    mkfifo top/pipe
    ln -s nowhere top/dangling
    touch -d @1500000000 top/a.txt top/sub/b.gz top/z
    MEMBERS=$'a.txt 1500000000 one\nsub/b.gz 1500000000 two\nz 1500000000 1'
}

pack() {
    tar --sort=name --exclude=pipe -C top "$@" .
}

@test "a folder and every kind of tarball have the same members" {
    same "$("$TOOLS/bundle_list" top)" "$MEMBERS"
    local option
    for option in --format=v7 --format=pax --gzip --bzip2 --xz; do
        pack -cf bundle "$option"
        same "$("$TOOLS/bundle_list" bundle)" "$MEMBERS"
    done
}

@test "a lone file is its own member, and a tarball in a folder is opened" {
    same "$("$TOOLS/bundle_list" top/sub/b.gz)" 'b.gz 1500000000 two'
    mkdir outer
    pack -czf outer/day.tgz
    same "$("$TOOLS/bundle_list" outer)" "$MEMBERS"
}

@test "a tarball that is cut anywhere is an error" {
    pack -cf whole.tar
    local size
    for size in 600 1024 1536 2048 50000; do
        head -c "$size" whole.tar >cut.tar
        fails_with 'Input/output error: cut.tar' "$TOOLS/bundle_list" cut.tar
    done
    gzip whole.tar
    for size in 100 20000 -4; do
        head -c "$size" whole.tar.gz >cut.tgz
        fails_with 'Input/output error: cut.tgz' "$TOOLS/bundle_list" cut.tgz
    done
}

@test "a tarball that inflates to the wrong checksum is an error" {
    pack -czf bad.tgz
    printf 'XXXX' | dd of=bad.tgz bs=1 seek=$(($(stat -c %s bad.tgz) - 8)) conv=notrunc status=none
    fails_with 'Input/output error: bad.tgz' "$TOOLS/bundle_list" bad.tgz
}

@test "a huge member and a circle of links are refused at once" {
    truncate -s 300M top/huge
    pack --sparse -cf huge.tar
    fails_with 'File too large: huge.tar(huge): is larger than 256 MiB' \
        "$TOOLS/bundle_list" huge.tar
    rm top/huge
    ln -s . top/again
    fails_with '16 folders deep' "$TOOLS/bundle_list" top
}
