#!/usr/bin/env bats
# Sources that hang, and workers that die.

load ../helpers
load ../tiny_site

teardown() {
    stop_hanging
    unmount_all
}

# A background job of a script ignores SIGINT, unlike one at a terminal.
read_in_background() {
    env --default-signal=INT cat "$MNT/$1" >"$2" 2>"$2.err" 3>&- &
}

@test "a source that hangs gives ETIMEDOUT, is named in the log, and reads again once it is back" {
    hanging_site '"source_timeout": "500ms"'
    mount_site -c tokiofs.conf
    kill -STOP "$HANGING_FS"
    fails_with "Connection timed out" cat "$MNT/$FULLNESS"
    grep -q "ETIMEDOUT: .*lfs_df: $PWD/hanging.*source_timeout" "$MNT/status/errors.log"
    fails_with "gave no answer within" "$TOKIOFS" cat -c tokiofs.conf "$FULLNESS"
    run -1 "$TOKIOFS" check -c tokiofs.conf
    grep -q '^failed  *lfs_df.*gave no answer' <<<"$output"
    grep -q '^warning  *darshan.* log.*(old; see below)$' <<<"$output"
    stop_hanging
    same_bytes "$MNT/$FULLNESS" <(expected "$FULLNESS")
}

@test "each of two waiters can be interrupted, and other paths are not delayed" {
    hanging_site '"source_timeout": "1h"'
    mount_site -c tokiofs.conf
    kill -STOP "$HANGING_FS"
    read_in_background "$FULLNESS" first && first=$!
    read_in_background "$FULLNESS" second && second=$!
    eventually is_waiting "$first"
    eventually is_waiting "$second"
    same "$(jq -r .jobid "$MNT/$PERF")" 7

    kill -INT "$second"
    eventually has_ended "$second"
    run -1 has_ended "$first"
    kill -INT "$first"
    eventually has_ended "$first"
    prints_nothing cat first second
}

@test "Ctrl-C cancels listings and lookups" {
    hanging_site '"source_timeout": "1h"'
    mount_site -c tokiofs.conf
    [[ -d $MNT/fs/heron/2024-03-05 ]]
    kill -STOP "$HANGING_FS"
    for path in fs/heron fs/nothing; do
        env --default-signal=INT ls "$MNT/$path" 3>&- &
        eventually stat_is requests_in_flight -eq 2
        kill -INT $!
        eventually has_ended $!
        stat_is requests_in_flight -eq 1 # the one that made the answer
    done
    read_in_background "$FULLNESS" got
    eventually stat_is requests_in_flight -eq 2
    sleep 1.2 # so that its lookup is answered provisionally
    kill -INT $!
    eventually has_ended $!
    stat_is requests_in_flight -eq 1
}

@test "a reader that handles Ctrl-C itself gets EINTR" {
    hanging_site '"source_timeout": "1h"'
    mount_site -c tokiofs.conf
    kill -STOP "$HANGING_FS"
    # shellcheck disable=SC2016 # perl's own variables
    perl -e '$SIG{INT} = sub {}; stat $ARGV[0] or print $!' "$MNT/$FULLNESS" >said 3>&- &
    eventually is_waiting $!
    kill -INT $!
    eventually has_ended $!
    same "$(<said)" "Interrupted system call"
}

@test "one hanging source never takes every worker, and all who waited are served when it is back" {
    hanging_site '"source_timeout": "1h", "workers": 4'
    mount_site -c tokiofs.conf
    [[ -d $MNT/fs/heron ]]
    kill -STOP "$HANGING_FS"
    readers=()
    for day in {10..21}; do
        read_in_background "fs/heron/2024-03-05..2024-03-$day/ost_fullness.csv" "got-$day"
        readers+=($!)
    done
    eventually stat_is requests_in_flight -gt 12
    same "$(jq -r .jobid "$MNT/$PERF")" 7
    stat_is workers -le 4

    stop_hanging
    for reader in "${readers[@]}"; do wait "$reader"; done
    expected "$FULLNESS" >want
    for day in {10..21}; do cmp want "got-$day"; done
}

@test "equal requests in flight share one render" {
    hanging_site
    mount_site -c tokiofs.conf
    touch daily/hang-reads
    readers=()
    for n in 1 2 3 4; do
        read_in_background "$FULLNESS" "got-$n"
        readers+=($!)
    done
    eventually test -e daily/waiting
    stop_hanging
    for reader in "${readers[@]}"; do wait "$reader"; done
    same "$(cat got-? | wc -l)" 12
    stat_is renders -eq 1
    stat_is cache_hits -eq 0
}

@test "a source whose worker cannot be killed fails without costing another, until that one exits" {
    hanging_site '"source_timeout": "500ms"'
    mount_site -c tokiofs.conf
    touch daily/hang
    fails_with "Connection timed out" cat "$MNT/$FULLNESS"
    eventually fails_without_a_new_timeout
    same "$(jq -r .jobid "$MNT/$PERF")" 7
    stop_hanging
    expected "$FULLNESS" >want
    eventually cmp -s "$MNT/$FULLNESS" want
}

fails_without_a_new_timeout() {
    local before
    before=$(mount_stat timeouts)
    fails_with "Connection timed out" cat "$MNT/$FULLNESS" && stat_is timeouts -eq "$before"
}

@test "a killed worker is replaced unnoticed, idle or in mid-render" {
    hanging_site
    mount_site -c tokiofs.conf
    [[ -d $MNT/fs/heron ]]
    workers | xargs kill -KILL
    same "$(jq -r .jobid "$MNT/$PERF")" 7

    touch daily/hang-reads
    read_in_background "$FULLNESS" got
    eventually test -e daily/waiting
    workers | xargs kill -SEGV
    stop_hanging
    wait $!
    same_bytes got <(expected "$FULLNESS")
    stat_is workers_lost -ge 2
    stat_is errors -eq 0
    : >"$DAEMON_LOG" # a sanitizer has its say about SIGSEGV
}

@test "a source that kills every worker sent to it is EIO, and costs nothing else" {
    tiny_site '"xtdb2proc_command": "bin/fatal"'
    # shellcheck disable=SC2016 # for the stand-in to expand
    fake_command fatal <<<'kill -KILL $PPID'
    mount_site -c tokiofs.conf
    fails_with "Input/output error" cat "$MNT/nodes/topology.csv"
    grep -q 'topology.csv: EIO: .*fatal.*worker died.*killed from outside' "$MNT/status/errors.log"
    # shellcheck disable=SC2016 # for the stand-in to expand
    fake_command fatal <<<'kill -USR1 $PPID; exec sleep 600'
    fails_with "Input/output error" cat "$MNT/nodes/topology.csv"
    grep -q 'topology.csv: EIO: .*fatal.*worker died.*probably damaged' "$MNT/status/errors.log"
    same "$(jq -r .jobid "$MNT/$PERF")" 7
}

@test "a request that outlasts render_timeout is ended" {
    tiny_site '"xtdb2proc_command": "bin/slow", "render_timeout": "1s"'
    # shellcheck disable=SC2016 # for the stand-in to expand
    fake_command slow <<<'echo $$ >"${0%/*}/pid"; exec sleep 600'
    mount_site -c tokiofs.conf
    fails_with "Connection timed out" cat "$MNT/nodes/topology.csv"
    grep -q render_timeout "$MNT/status/errors.log"
    eventually has_ended "$(<bin/pid)"
}

@test "a worker that reaches its memory cap answers EFBIG, and is replaced" {
    tiny_site '"worker_memory": "32M"'
    add_log 8 files=200000
    # ASan cannot run under the kernel's cap, and has one of its own.
    ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=6 mount_site -c tokiofs.conf
    fails_with "File too large" cat "$MNT/jobs/8/darshan/files.csv"
    grep -q 'EFBIG: .*worker_memory' "$MNT/status/errors.log"
    same "$(jq -r .jobid "$MNT/$PERF")" 7
    sed -i '/failed to allocate/d' "$DAEMON_LOG"
}
