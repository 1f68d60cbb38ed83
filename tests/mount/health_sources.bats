#!/usr/bin/env bats
# The health files when sources are live, damaged or hung, and when names or limits are odd.

load ../helpers
load ../tiny_site
load ../health

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    TODAY=$(date -u +%F)
}

teardown() {
    stop_hanging
    unmount_all
}

@test "live commands give the present, and nothing is expected of their past" {
    export PATH=$PWD/bin:$PATH
    fake_command lfs <<<'df_table snx1 910 700'
    fake_command lctl <<<'dl_table snx1 2 3 4 4'
    lustre_site '"lfs_df_command": "lfs df", "lctl_dl_command": "lctl dl -t"'
    mount_site -c tokiofs.conf
    same "$(verdict "$MNT/fs/snx1")" "WARN failover:WARN ost_full:WARN"
    same "$(verdict "$MNT/fs/snx1/last-15m")" "WARN failover:WARN ost_full:WARN"
    same "$(verdict "$MNT/fs/snx1/2024-03-05")" "UNKNOWN no_data:UNKNOWN"
}

@test "a source that hangs is named, and the overview still shows what the others know" {
    hanging_site '"source_timeout": "500ms", "lfsstatus_map_files": "maps/%Y-%m-%d.txt"'
    mkdir maps
    { echo "BEGIN $EPOCHSECONDS" && dl_table heron01 2 3 &&
        dl_table wren 2 3 | sed '/OST0001/s/UP/IN/'; } >"maps/$TODAY.txt"
    df_sample "$EPOCHSECONDS" heron01 100 200 | log "$TODAY" osts.txt
    mount_site -c tokiofs.conf
    kill -STOP "$HANGING_FS"
    run -0 cat "$MNT/fs/health.csv"
    contains "$output" $'\nheron,UNKNOWN,'
    contains "$output" "source_failed,\"For space and inodes: lfs_df: $PWD/hanging"
    contains "$output" $'\nwren,CRIT,'
    grep -q "lfs_df: $PWD/hanging" "$MNT/status/errors.log"

    stop_hanging
    has_recovered() {
        grep -q ^heron,OK, "$MNT/fs/health.csv"
    }
    eventually has_recovered
}

@test "a damaged log is UNKNOWN with its cause, and does not hide the days around it" {
    lustre_site '"health": {"max_age": "2d"}'
    df_sample "$NOON" fs 100 100 | log 2024-03-05 osts.txt
    df_sample $((NOON + 86400)) fs 100 100 | gzip | head -c 40 | log 2024-03-06 osts.txt.gz
    df_sample $((NOON + 2 * 86400)) fs 960 700 | log 2024-03-07 osts.txt
    mount_site -c tokiofs.conf
    cd "$MNT/fs/fs"
    same "$(verdict 2024-03-05)" OK
    same "$(verdict 2024-03-06)" "UNKNOWN source_failed:UNKNOWN"
    contains "$(finding 2024-03-06 source_failed .evidence)" 2024-03-06/osts.txt.gz
    contains "$(verdict 2024-03-05..2024-03-07)" "CRIT ost_full:CRIT"
    contains "$(verdict 2024-03-05..2024-03-07)" source_failed:UNKNOWN
    same "$(unchecked 2024-03-05..2024-03-07 mdt_full)" "their source could not be read"
}

@test "a damaged log of last week is no alarm today" {
    lustre_site
    echo garbage | log "$(date -u -d '7 days ago' +%F)" osts.txt
    df_sample "$EPOCHSECONDS" fs 100 | log "$TODAY" osts.txt
    mount_site -c tokiofs.conf
    same "$(verdict "$MNT/fs/fs")" OK
}

@test "series that are configured and absent are UNKNOWN, unless they are left out" {
    lustre_site '"hdf5_files": {"a": "a/%Y-%m-%d.hdf5", "b": "b/%Y-%m-%d.hdf5"},
        "health": {"filesystems": {"b": {"ignore_data": "series"}}}'
    { df_sample "$EPOCHSECONDS" a 100 && df_table b 100; } | log "$TODAY" osts.txt
    mount_site -c tokiofs.conf
    same "$(verdict "$MNT/fs/a")" "UNKNOWN no_data:UNKNOWN"
    same "$(verdict "$MNT/fs/b")" OK
    contains "$(unchecked "$MNT/fs/b" mds_busy)" health.ignore_data
}

@test "data go stale while their files stay as they are" {
    lustre_site '"live_ttl": "100ms", "health": {"max_age": "3s"}'
    mount_site -c tokiofs.conf
    df_sample "$EPOCHSECONDS" fs 100 | log "$TODAY" osts.txt
    find daily -exec touch -d '1 hour ago' {} +
    is_stale() {
        grep -q '^fs,UNKNOWN,.*stale_data' "$MNT/fs/health.csv" &&
            grep -q stale_data "$MNT/fs/fs/health.txt"
    }
    eventually is_stale
}

@test "a site without file systems is UNKNOWN" {
    need_program promtool
    lustre_site
    mount_site -c tokiofs.conf
    same "$(head -n 1 "$MNT/fs/health.txt")" "All file systems: UNKNOWN"
    same "$(metric "$MNT/fs/health.prom" filesystems)" 0
    promtool check metrics <"$MNT/fs/health.prom"
}

@test "names full of quotes and escapes stay text" {
    need_program promtool
    lustre_site '"fsname_to_backend_name": {"=a\"b\\c,<script>\u001b[2J\n{x}": "odd"}'
    df_sample "$EPOCHSECONDS" odd 100 | log "$TODAY" osts.txt
    { echo "BEGIN $EPOCHSECONDS" && dl_table odd 2 3 4 4 | sed 's/192.0.2.4@/o"s\x1b[1m\\s@/'; } |
        log "$TODAY" ost-map.txt
    mount_site -c tokiofs.conf
    cd "$MNT/fs"
    cat health.txt health.csv health.prom ./*/health.txt ./*/health.json >"$BATS_TEST_TMPDIR/all"
    run -1 grep $'\e' "$BATS_TEST_TMPDIR/all"
    promtool check metrics <health.prom
    same "$(metric health.prom 'status{filesystem="=a\"b\\c,<script>\\x1b[2J\\x0a{x}"}')" 1
    grep -qF 'Server o"s\x1b[1m\s is holding' health.txt
    /usr/bin/python3 -c '
import csv
row, = csv.DictReader(open("health.csv", newline=""))
assert row["filesystem"].startswith(chr(39) + "=a\"b\\c,<script>"), row
assert row["codes"] == "failover" and row["reason"].startswith("Server o\"s"), row'
}

@test "a bad limit is refused by its name, and an unknown one is warned of" {
    refuses() {
        lustre_site "\"health\": $1"
        fails_with "$2" "$TOKIOFS" ls -c tokiofs.conf
    }
    refuses '5' "health: expected an object"
    refuses '{"ost_full_pct": 90}' 'health.ost_full_pct: expected {"warn": 90'
    refuses '{"ost_full_pct": {"warn": "high"}}' "health.ost_full_pct.warn: expected a number"
    refuses '{"failover_servers": {"warn": 0}}' "above 0"
    refuses '{"load_span": "0s"}' "health.load_span: expected between"
    refuses '{"max_age": ["1h"]}' "health.max_age: expected"
    refuses '{"filesystems": {"a": {"ignore_data": "maps"}}}' "health.filesystems.a.ignore_data"

    lustre_site '"health": {"ost_full": {"warn": 1}}'
    run -0 "$TOKIOFS" ls -c tokiofs.conf
    contains "$output" "health.ost_full: unknown key, ignored; the nearest is 'ost_full_pct'"
}
