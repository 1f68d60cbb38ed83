#!/usr/bin/env bats
# tokiofs warm, on one machine. services/snapshot.bats runs it on a cluster.

load ../helpers
load ../lustre

WEEK=2024-03-01..2024-03-09

# add_log DAY_OF_MARCH JOBID
add_log() {
    TZ=UTC "$TOOLS/darshan_log" jobid="$2" start=$((NOON + ($1 - 5) * 86400)) write="$2" logs/
}

# Two logs a day from the 1st to the 9th, but for the 7th.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    lustre_site '"darshan_log_dirs": "logs"'
    mkdir logs
    local day
    for day in 1 2 3 4 5 6 8 9; do
        add_log "$day" "${day}1" && add_log "$day" "${day}2"
    done >/dev/null
}

warm() {
    "$TOKIOFS" warm -c tokiofs.conf "$@"
}

fresh_cache() {
    TOKIOFS_CACHE_DIR=$(mktemp -d "$PWD/cache.XXX")
}

@test "what it made a mount finds in the cache, and a second run makes nothing" {
    demo_site --end 2024-03-06 --days 1 --jobs-per-day 4 --osts 4 --step 300 --healthy
    sed "s|\"timezone\"|\"live_ttl\": \"1h\", &|" "$SITE/tokiofs.conf" >long.conf
    ln -s "$SITE"/{daily,darshan,db} -t "$(mkdir site && echo site)"
    mv long.conf site/tokiofs.conf
    makes_nothing() {
        "$TOKIOFS" warm -c site/tokiofs.conf --when 2024-03-05 | grep -E '^2024-03-05: 0 made, [1-9]'
    }
    run -0 "$TOKIOFS" warm -c site/tokiofs.conf --when 2024-03-05
    [[ ${lines[0]} =~ ^2024-03-05:\ [1-9][0-9]\ made,\ 0\ current,\ 0\ failed$ ]]
    eventually makes_nothing # a source of the last two seconds is not trusted

    mount_site -c site/tokiofs.conf
    cat "$MNT"/{fs/scratch/2024-03-05/{io.csv,summary.json},days/2024-03-05/scoreboard.txt} >/dev/null
    same "$(mount_stat renders)" 0
}

@test "a bad day is named and fails the run, and the days around it are done" {
    local day
    for day in 2 5 8; do
        df_sample $((NOON + (day - 5) * 86400)) fs 1 2 | log "2024-03-0$day" osts.txt
    done
    gzip <daily/2024-03-05/osts.txt | head -c 40 >daily/2024-03-05/osts.txt.gz
    run -1 warm --when $WEEK
    contains "$output" 'tokiofs: fs/fs/2024-03-05/ost_fullness.csv: '
    contains "$output" '1 of 9 days failed'
    same "$(grep -c '^2024-03-0[28]: [1-9].* 0 failed' <<<"$output")" 2
    lacks "$output" $'\r'

    rm daily/2024-03-05/osts.txt.gz
    warm --when $WEEK
}

@test "a terminal gets a bar in place of a line a day" {
    need_program script
    TERM=xterm run -0 script -qec "'$TOKIOFS' warm -c tokiofs.conf --when $WEEK" /dev/null </dev/null
    contains "$output" $'\r[..............................]   0%  2024-03-09'
    contains "$output" '9 days in '
    lacks "$output" 2024-03-09:
}

@test "any number of shards write the files of a single run, which are the tree's" {
    warm --when $WEEK --output single
    same "$(find single -type f | wc -l)" 8
    "$TOKIOFS" cat -c tokiofs.conf days/2024-03-05/darshan_index.sqlite3 |
        same_bytes - single/2024-03-05/darshan_index.sqlite3
    prints_nothing find single -type f -perm /007

    local count shard
    for count in 2 11; do
        for ((shard = 0; shard < count; shard++)); do
            fresh_cache
            warm --when $WEEK --shard "$shard/$count" --output "of$count"
        done >"log$count"
        diff -r single "of$count"
        same "$(grep -c '^2024' "log$count")" 9
    done
}

@test "a shard reads the records of its own days, and headers only a day beyond them" {
    warm --when $WEEK --shard 1/3 --output out
    same "$(cd out && echo *)" '2024-03-04 2024-03-05 2024-03-06'
    seen() {
        sqlite3 "$(find "$TOKIOFS_CACHE_DIR" -name 'darshan-*' -type f -size +0 ! -name '*-shm' \
            ! -name '*-wal')" "SELECT DISTINCT jobid / 10 FROM logs $1 ORDER BY 1" | xargs
    }
    same "$(seen 'WHERE jobid')" '3 4 5 6'
    same "$(seen 'JOIN summaries ON log = id')" '4 5 6'
}

@test "a current file is left alone, and one that lacks a log is replaced" {
    warm --when $WEEK --output 'out/%Y/%m-%d.db'
    local before
    before=$(stat -c '%i %y' out/2024/03-0[25].db)
    add_log 3 33
    touch out/2024/.03-02.db.partial-abcdef
    run -0 warm --when $WEEK --output 'out/%Y/%m-%d.db'
    contains "$output" '2024-03-03: 1 written'
    contains "$output" ': 1 written, 7 current, 0 failed'
    same "$(stat -c '%i %y' out/2024/03-0[25].db)" "$before"
    same "$(sqlite3 out/2024/03-03.db 'SELECT jobid FROM headers' | xargs)" '31 32 33'
    prints_nothing find out -name '.*'
}

@test "the files outlive the logs, through a rerun and in a mount" {
    "$TOKIOFS" cat -c tokiofs.conf days/2024-03/usage.csv >expected
    warm --when $WEEK --output out
    rm -r logs/2024/3/[12] logs/2024/3/3/*id31*
    fresh_cache
    run -0 warm --when $WEEK --output out
    contains "$output" ': 0 written, 8 current'

    echo '{"timezone": "UTC", "darshan_index_files": "out/%Y-%m-%d/darshan_index.sqlite3"}' >index.conf
    mount_site -c index.conf
    diff expected "$MNT/days/2024-03/usage.csv"
}

@test "a day that cannot be written fails alone, and one that is not over is not written" {
    mkdir out && touch out/2024-03-04
    run -1 warm --when $WEEK --output out
    contains "$output" 'cannot write'
    contains "$output" ': 7 written, 0 current, 1 failed'

    TZ=UTC "$TOOLS/darshan_log" start=$(($(date +%s) + 120)) logs/
    warm --when last-1d --output recent
    absent recent
}

@test "misuse is refused" {
    refused() {
        run -2 warm "${@:2}"
        contains "$output" "$1"
    }
    refused 'needs --output' --when 2024 --shard 0/2
    refused 'I from 0 to N-1' --when 2024 --shard 2/2 -o out
    refused 'I from 0 to N-1' --when 2024 --shard 0/0 -o out
    refused 'fixed dates' --shard 0/2 -o out
    refused 'one file for each day' -o 'out/%Y-%m.db'
    refused 'one file for each day' -o 'out/%m-%d.db'
    refused 'from 1 to' --parallel 0
    echo '{}' >tokiofs.conf
    fails_with 'set darshan_log_dirs' warm -o out
}
