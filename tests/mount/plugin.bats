#!/usr/bin/env bats
# `tokiofs health`, as a monitoring system runs it.

load ../helpers
load ../tiny_site

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    lustre_site '"fsname_to_backend_name": {"fine": "fine01", "no|data='\''": "none"}'
    local now
    now=$(date +%s)
    df_sample $((now - 600)) fine01 960 960 | log "$(date -u -d "@$((now - 600))" +%F)" osts.txt
    { df_sample "$now" fine01 500 500 && df_table warm 700 900 && df_table hot 960 960; } |
        log "$(date -u -d "@$now" +%F)" osts.txt
    df_sample "$NOON" old 500 500 | log 2024-03-05 osts.txt
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

teardown() {
    stop_hanging
    unmount_all
}

# check STATUS ARGUMENTS...: it exits so, and all that it prints is one line of the standard form.
check() {
    local words=(OK WARNING CRITICAL UNKNOWN) number='-?[0-9]+(\.[0-9]+)?'
    local figure="'[^'=|]+'=${number}[%B]?;(${number}:?)?;(${number}:?)?(;0;[0-9]+)?"
    run "-$1" --separate-stderr "$TOKIOFS" health -c tokiofs.conf "${@:2}"
    # shellcheck disable=SC2154 # set by run
    same "${#lines[@]}$stderr" 1
    grep -qxE "TOKIOFS ${words[$1]} - [^|]+( \|( $figure)+)?" <<<"$output"
}

@test "the exit status is the worst file system's, which comes first" {
    check 0 fine01 fine
    contains "$output" "- fine OK | 'fine_status'=0;;;0;3 'fine_used'=1024000B;;;0;2048000 "
    check 1 fine warm
    contains "$output" "- warm WARN: The fullest OST, OST0001, is 90.0% full, with 100 KiB left (ost_full); fine OK |"
    contains "$output" " 'warm_ost_full'=90%;90;95"
    contains "$output" " 'warm_target_unavailable'=0;"
    check 2
    contains "$output" "- hot CRIT: "
    contains "$output" "; no/data=' UNKNOWN: "
    contains "$output" " 'no_data___status'=3;"
}

@test "--when judges the worst of a window" {
    check 2 --when last-15m fine
    contains "$output" "'fine_fs_full'=96%;85;95"
    check 3 --when 2024-03-01 fine
}

@test "without fresh data it is UNKNOWN" {
    check 3 fine old
    contains "$output" "- old UNKNOWN: "
    lacks "$output" old_fs_full
    cd "$BATS_TEST_TMPDIR" && echo '{}' >tokiofs.conf
    check 3
    contains "$output" "no file system is known"
}

@test "misuse, an unknown file system and a bad config are UNKNOWN, and never CRITICAL" {
    for name in nowhere . .. '' fine/today health.txt $'a\nb|c'; do
        check 3 hot "$name"
        contains "$output" "no source knows of a file system"
    done
    for words in --nope --when '--when never' '--when 2999' '--when ../hot' '-t 0' '-t soon' '-c absent'; do
        # shellcheck disable=SC2086 # several words
        check 3 $words
    done
    cd "$BATS_TEST_TMPDIR" && echo '{"timezone": 5' >tokiofs.conf
    check 3
    contains "$output" tokiofs.conf:
}

@test "a source that hangs is UNKNOWN when the time is up" {
    hanging_site '"source_timeout": "1h"'
    touch daily/hang
    check 3 -t 1 heron
    contains "$output" "timed out"
}
