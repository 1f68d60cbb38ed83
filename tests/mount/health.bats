#!/usr/bin/env bats
# Each threshold and state of the health files, on small logs. Every case is a file system of its
# own, in one site.

load ../helpers
load ../lustre
load ../health

# record STAMP NAME: makes standard input a sample in that log.
record() {
    { echo "BEGIN $1" && cat; } | log "$(date -u -d "@$1" +%F)" "$2"
}

# with_flag FS LETTERS: OST0001 has those letters of `lfs df -v`.
with_flag() {
    df_table "$1" 500 500 | sed "/OST0001/s/\$/ $2/"
}

# with_row FS TEXT: OST0001 has that text for its figures.
with_row() {
    df_table "$1" 500 500 | sed "/OST0001/s|.*|$1-OST0001_UUID : $2|"
}

# inode_table FS MDT_USED OST_USED
inode_table() {
    df_table "$1" "$3" | sed "s/1K-blocks.*Use%/Inodes IUsed IFree IUse%/
        s/MDT0000_UUID 100 10 80/MDT0000_UUID 100 $2 $((100 - $2))/"
}

present_tables() {
    local fs
    df_table fine 849 849
    df_table fswarn 850 850
    df_table fscrit 950 950
    df_table ostfine 899 700
    df_table ostwarn 900 700
    df_table ostcrit 950 910 700 700
    df_table even 499 100
    df_table uneven 500 100
    df_table mdtwarn 1 | sed 's/100 10 80/100 85 15/'
    df_table mdtcrit 1 | sed 's/100 10 80/100 95 5/'
    df_table brimful 500 | sed 's/1000 500 500/1000 500 0/'
    for fs in iwarn icrit; do df_table "$fs" 1; done
    inode_table iwarn 85 849
    inode_table icrit 84 950
    for fs in D R N S I; do with_flag "flag$fs" "$fs"; done
    with_row inactive "inactive device"
    with_row retired "inactive device"
    with_row mute "Input/output error"
    df_table gone 500
    df_table many 910 911 912 913 914 915 916 917 500 500 500
    df_table oldmap 950 700
    df_table strict 500
    df_table lax 960 700
    df_table slow 500 && df_table quick 500 && df_table burst 500 && df_table rush 500
    df_table hasty 500 && df_table purged 500 && df_table grown 500 500
}

write_present() {
    { df_table slow 400 && df_table quick 200 && df_table burst 400 && df_table rush 400 &&
        df_table hasty 400 && df_table purged 600 && df_table grown 500; } |
        record $((THEN - 7 * 86400)) osts.txt
    { df_table burst 400 && df_table hasty 400 && df_table rush 300 &&
        df_table gone 500 500 && df_table stale 990 1; } | record $((THEN - 86400)) osts.txt
    df_table daily 1 | record $((THEN - 80000)) osts.txt
    present_tables | record "$THEN" osts.txt
    df_table ahead 1 | record $((THEN + 4 * 3600)) osts.txt

    { dl_table pair 2 3 && dl_table oldmap 2 3; } | record $((THEN - 86400)) ost-map.txt
    { dl_table fine 2 3 && dl_table over 2 3 4 4 && dl_table pair 2 2 &&
        dl_table down 2 3 | sed '/OST0001/s/UP/IN/' &&
        dl_table bare 2 3 | sed 's/ 192.*//'; } | record "$THEN" ost-map.txt
}

# Hourly samples of 5 March. OST0001 of `spell` is full from 10:00 to 12:00.
write_past() {
    local hour
    for hour in {0..23}; do
        echo "BEGIN $((NOON + (hour - 12) * 3600))"
        df_table spell 700 $((hour == 11 ? 960 : hour == 10 || hour == 12 ? 900 : 700))
        ((hour > 5 && hour < 9)) || df_table holed 1
        ((hour > 20)) || df_table ended 1
    done | log 2024-03-05 osts.txt
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    export THEN=$((EPOCHSECONDS - 60))
    lustre_site '"fsname_to_backend_name": {"nothing": "nothing", "loose": "lax", "stale": "stale"},
        "health": {"filesystems": {
            "strict": {"ost_full_pct": {"warn": 40}, "fs_full_pct": {"warn": "off", "crit": 50}},
            "lax": {"ost_full_pct": "off"},
            "retired": {"ignore_targets": ["OST0001"]},
            "daily": {"max_age": {"space": "26h"}},
            "hasty": {"trend_span": "1d"}},
          "target_no_create_targets": {"crit": 1}}'
    write_present
    write_past
    mount_site -c tokiofs.conf
}

setup() {
    cd "$MNT/fs" || return
}

@test "fullness is a fault from each threshold on, and not before" {
    same "$(verdict fine)" OK
    same "$(verdict fswarn)" "WARN fs_full:WARN"
    same "$(verdict fscrit)" "CRIT fs_full:CRIT ost_full:CRIT"
    same "$(verdict ostfine)" OK
    same "$(verdict ostwarn)" "WARN ost_full:WARN"
    same "$(verdict ostcrit)" "CRIT ost_full:CRIT"
    same "$(verdict even)" OK
    same "$(verdict uneven)" "WARN ost_imbalance:WARN"
    same "$(verdict mdtwarn)" "WARN mdt_full:WARN"
    same "$(verdict mdtcrit)" "CRIT mdt_full:CRIT"
    same "$(verdict iwarn)" "WARN mdt_inodes:WARN"
    same "$(verdict icrit)" "CRIT ost_inodes:CRIT"
}

@test "a finding has the numbers, all who are at fault, and a remedy" {
    same "$(finding ostcrit ost_full '[.value, .unit, .warn, .crit, .subjects[]] | join(" ")')" \
        "95 pct 90 95 OST0000 OST0001"
    grep -qF 'The fullest OST, OST0000, is 95.0% full, with 50.0 KiB left.' ostcrit/health.txt
    grep -qF '(limit 95%)' ostcrit/health.txt
    grep -qF lfs_migrate ostcrit/health.txt
    contains "$(finding many ost_full .evidence)" "8 are past the limit: OST0000,"
    contains "$(finding many ost_full .evidence)" "OST0005 and 2 more."
    same "$(finding many ost_full '.subjects | length')" 8
    same "$(grep ^ostcrit, health.csv | cut -d , -f 2-5,13)" CRIT,81.50,95.00,13.50,ost_full
}

@test "each state of a target has its code" {
    same "$(verdict flagD)" "WARN target_degraded:WARN"
    same "$(verdict flagR)" "CRIT target_read_only:CRIT"
    same "$(verdict flagS)" "CRIT target_no_space:CRIT"
    same "$(verdict flagI)" "CRIT target_no_space:CRIT"
    same "$(verdict brimful)" "CRIT target_no_space:CRIT"
    same "$(verdict inactive)" "CRIT target_inactive:CRIT"
    same "$(verdict mute)" "CRIT target_unavailable:CRIT"
    same "$(verdict down)" "CRIT target_inactive:CRIT"
    same "$(verdict gone)" "WARN target_absent:WARN"
    same "$(finding gone target_absent .evidence)" "OST0001 is no longer listed."
}

@test "a failover shows against the other servers or, if there are none, against the day before" {
    same "$(verdict over)" "WARN failover:WARN"
    same "$(finding over failover .evidence)" "Server 192.0.2.4 is holding 2 OSTs, where 1 is usual."
    same "$(verdict pair)" "WARN failover:WARN"
    same "$(verdict bare)" OK
    contains "$(unchecked bare failover)" "without -t"
}

@test "days until full go by the week, and by the last day only when that is critical" {
    same "$(verdict slow) $(finding slow time_until_full '.value | round')" "OK 35"
    same "$(verdict quick) $(finding quick time_until_full '.value | round')" \
        "WARN time_until_full:WARN 12"
    same "$(verdict burst) $(finding burst time_until_full '.value | round')" "OK 35"
    same "$(verdict rush) $(finding rush time_until_full .value)" "CRIT time_until_full:CRIT 2.5"
    same "$(finding purged time_until_full .evidence)" "Use did not grow over 7 days."
    same "$(metric health.prom 'time_until_full_seconds{filesystem="purged"}')" +Inf
    contains "$(unchecked fine time_until_full)" "no sample from a day or more earlier"
}

@test "a new OST is not growth" {
    same "$(finding grown time_until_full .evidence)" "Use did not grow over 7 days."
}

@test "limits are the site's unless a file system has its own" {
    same "$(verdict flagN)" "CRIT target_no_create:CRIT"
    same "$(verdict strict)" "CRIT fs_full:CRIT ost_full:WARN"
    same "$(finding strict ost_full .crit) $(finding strict target_no_create .crit)" "95 1"
    same "$(verdict loose)" OK
    same "$(verdict retired)" OK
    same "$(verdict daily)" OK
    same "$(verdict hasty)" "WARN time_until_full:WARN"
}

@test "stale or absent data is UNKNOWN, and hides nothing that is known to be critical" {
    same "$(verdict nothing)" "UNKNOWN no_data:UNKNOWN"
    same "$(verdict stale)" "UNKNOWN stale_data:UNKNOWN ost_full:UNKNOWN ost_imbalance:UNKNOWN"
    run -1 grep -iw ok stale/health.txt nothing/health.txt
    contains "$(finding ahead stale_data .evidence)" "in the future"
    same "$(verdict oldmap)" "CRIT ost_full:CRIT stale_data:UNKNOWN"
    same "$(finding oldmap stale_data '.subjects[]')" ost_map
    same "$(head -n 1 health.txt)" "All file systems: CRIT"
    same "$(metric health.prom 'status{filesystem="stale"}')" 3
    same "$(metric health.prom 'data_timestamp_seconds{filesystem="fine",data="space"}')" "$THEN"
}

@test "a window has the worst of its time, and when that was" {
    same "$(verdict spell/2024-03-05)" "CRIT ost_full:CRIT"
    grep -qF 'from 2024-03-05 10:00 to 2024-03-05 12:00, worst at 2024-03-05 11:00.' \
        spell/2024-03-05/health.txt
    same "$(verdict spell/2024-03-05T12:00..2024-03-05T18:00)" "WARN ost_full:WARN"
    same "$(verdict spell/2024-03-05T13:00..2024-03-05T18:00)" OK
}

@test "a window between two samples has the earlier one's state" {
    same "$(verdict spell/2024-03-05T11:10..2024-03-05T11:20)" "CRIT ost_full:CRIT"
    same "$(verdict holed/2024-03-05T08:10..2024-03-05T08:20)" "UNKNOWN no_data:UNKNOWN"
}

@test "a window with a gap, or without data, is UNKNOWN" {
    same "$(finding holed/2024-03-05 data_gap .evidence)" \
        "For space: no sample for 4h 00m from 2024-03-05 05:00."
    same "$(verdict ended/2024-03-05)" "UNKNOWN data_gap:UNKNOWN"
    same "$(verdict spell/2024-03)" "CRIT ost_full:CRIT data_gap:UNKNOWN"
    same "$(verdict fine/2020-01-01)" "UNKNOWN no_data:UNKNOWN"
    same "$(verdict fine/2100-01-01)" "UNKNOWN no_data:UNKNOWN"
    same "$(verdict fine/last-15m)" OK
}

@test "the manual has every code with its key and defaults" {
    local line count=0
    while read -r line; do
        grep -qF "$line" "$ROOT/docs/health.md" || { echo "lacks $line" && false; }
        count=$((count + 1))
    done < <(demo_site --end 2024-03-06 &&
        "$TOKIOFS" cat -c "$SITE/tokiofs.conf" fs/work/2024-03-05/health.json | jq -r '.passed[] |
            "| `\(.code)` | `\(.code)_\(.unit)` | \(.warn // "off") | \(.crit // "off") |"')
    same "$count" "$(jq '[.unchecked[].code] - ["pool_full", "inodes_full"] | length' nothing/health.json)"
}
