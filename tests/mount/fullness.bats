#!/usr/bin/env bats
# `lfs df` logs, and the folders of fs/.

load ../helpers
load ../lustre

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    lustre_site '"fsname_to_backend_name": {"scratch": "snx1"}'
}

# Three days, of which the first runs past midnight and the second is compressed.
three_days() {
    { df_sample "$NOON" snx1 100 200 && df_table home 5 &&
        df_sample $((MIDNIGHT + 60)) snx1 110 210; } | log 2024-03-05 osts.txt
    df_sample $((MIDNIGHT + 900)) snx1 120 220 | gzip | log 2024-03-06 osts.txt.gz
    df_sample $((NOON + 3 * 86400)) snx1 130 999 | log 2024-03-08 osts.txt
}

@test "a row for each sample and target, chosen by the time of the sample" {
    three_days
    mount_site -c tokiofs.conf
    cd "$MNT/fs/scratch"
    diff - 2024-03-05/ost_fullness.csv <<END
timestamp,target,total_bytes,used_bytes,avail_bytes,used_pct,state
2024-03-05T12:00:00Z,OST0000,1024000,102400,921600,10.00,ok
2024-03-05T12:00:00Z,OST0001,1024000,204800,819200,20.00,ok
END
    same "$(rows 2024-03-05/mdt_fullness.csv 2-)" MDT0000,102400,10240,81920,10.00,ok
    same "$(rows 2024-03-06/ost_fullness.csv 6)" "11.00 21.00 12.00 22.00"
    for when in 2024 2024-03 2024-03-05..2024-03-08 2024-03-05T12:00..now; do
        same "$(rows "$when/fullness.csv" 5)" "15.00 16.00 17.00 56.45"
    done
    same "$(rows 2024-03-06T00:01..2024-03-06T00:15/fullness.epoch.csv 1)" $((MIDNIGHT + 60))
    same "$(rows latest/fullness.csv 8,10)" 99.90,OST0001
}

@test "only what has data is listed, yet any window resolves" {
    three_days
    df_table home 6 | log 2024-03-08 osts.txt
    mount_site -c tokiofs.conf
    cd "$MNT/fs"
    same "$(echo */)" "home/ scratch/"
    same "$(readlink snx1)" scratch
    same "$(echo scratch/2*)" "scratch/2024-03-05 scratch/2024-03-06 scratch/2024-03-08"
    same "$(echo home/2*)" "home/2024-03-05 home/2024-03-08"
    same "$(echo scratch/2024-03-07/*.csv)" scratch/2024-03-07/events.csv
    grep -E ',(no_data|data_gap),UNKNOWN,' scratch/2024-03-07/events.csv
    absent scratch/2024-03-05/ost_inodes.csv scratch/2024-03-05/ost_map.csv
    absent scratch/2024-13-01 nonesuch .git
    run -1 grep -r nonesuch .
}

@test "a file system that only old logs mention resolves by name" {
    df_sample "$NOON" retired 1 | log 2024-03-05 osts.txt
    df_sample $((NOON + 86400)) snx1 1 | log 2024-03-06 osts.txt
    mount_site -c tokiofs.conf
    same "$(cd "$MNT/fs" && echo */)" scratch/
    same "$(rows "$MNT/fs/retired/2024/ost_fullness.csv" 4)" 1024
}

@test "the summary ranks by fraction, and survives empty targets" {
    log 2024-03-05 osts.txt <<END
BEGIN $NOON
snx1-OST0000_UUID 9000 900 8100 10% /s[OST:0]
snx1-OST0001_UUID 1000 500 500 50% /s[OST:1]
snx1-OST0002_UUID 0 0 0 - /s[OST:2]
BEGIN $((NOON + 60))
snx1-OST0000_UUID 9000 1000 8000 11% /s[OST:0]
snx1-OST0001_UUID 1000 500 500 50% /s[OST:1] DN
snx1-OST0002_UUID 0 0 0 - /s[OST:2]
OST0003             : inactive device
END
    mount_site -c tokiofs.conf
    jq -e '.ost_most_full_name == "OST0001" and .ost_most_full_kib == 500 and
        .ost_least_full_id == 0 and .ost_count == 3 and .ost_avg_full_kib == 500 and
        .ost_avg_full_pct == 15 and .ost_growth_bytes == 102400 and .samples == 2 and
        .mdt_count == null and .mdt_used_bytes == null and
        .faulty_targets == {OST0001: "degraded+no-create", OST0003: "inactive"}' \
        "$MNT/fs/scratch/2024-03-05/fullness.json"
    same "$(tail -n 2 "$MNT/fs/scratch/2024-03-05/ost_fullness.csv" | cut -d , -f 2- | xargs)" \
        "OST0002,0,0,0,,ok OST0003,,,,,inactive"
}

@test "samples come in order of time, and a repeated stamp replaces the earlier one" {
    { df_sample $((NOON + 600)) snx1 3 && df_sample "$NOON" snx1 9 &&
        df_sample $((NOON + 300)) snx1 2 && df_sample "$NOON" snx1 1 &&
        df_sample $((MIDNIGHT + 600)) snx1 5; } | log 2024-03-05 osts.txt
    { df_sample "$MIDNIGHT" snx1 4 && df_sample $((MIDNIGHT + 900)) snx1 9 && df_table snx1 6; } |
        log 2024-03-06 osts.txt
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/scratch/2024-03/ost_fullness.csv" 6)" "0.10 0.20 0.30 0.40 0.50 0.60"
}

@test "CRLF, a byte-order mark, blank lines and stray messages change nothing, and are counted" {
    { df_sample "$NOON" snx1 1 2 && df_sample $((NOON + 60)) snx1 3 4; } >clean
    { printf '\xef\xbb\xbf' && sed -e '/OST0000/a lfs: Connection reset by peer\n' clean |
        sed 's/$/\r/'; } | log 2024-03-05 osts.txt
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/scratch/2024-03-05/ost_fullness.csv" 6,7)" \
        "0.10,ok 0.20,ok 0.30,ok 0.40,ok"
    contains "$(cat "$MNT/status/errors.log")" "lfs: Connection reset by peer"
}

@test "rows without a sound stamp are not given to another sample" {
    { df_table snx1 7 && df_sample "$NOON" snx1 1 && df_sample soon snx1 8 &&
        df_sample "${NOON}000" snx1 9 && printf 'snx1-OST0000_UUID 1000 4' &&
        df_sample $((NOON + 60)) snx1 2 && printf 'snx1-OST0001_UUID 1000 4'; } |
        log 2024-03-05 osts.txt
    mount_site -c tokiofs.conf
    fails_with "Input/output error" cat "$MNT/fs/scratch/2024-03-05/ost_fullness.csv"
    contains "$(cat "$MNT/status/errors.log")" "BEGIN <epoch seconds>"
    same "$(rows "$MNT/fs/scratch/2024-03-05T12:01..2024-03-05T13:00/ost_fullness.csv" 6)" 0.20
}

@test "a bare output is dated by its mtime, if that is on the day in its path" {
    df_table snx1 1 | log 2024-03-05 osts.txt
    df_table snx1 2 | log 2024-03-07 osts.txt
    touch -d "@$NOON" daily/2024-03-05/osts.txt
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/scratch/2024-03/ost_fullness.csv" 1)" \
        "2024-03-05T12:00:00Z 2024-03-07T00:00:00Z"
}

@test "inodes and rounded figures are told from KiB by their heading" {
    log 2024-03-05 osts.txt <<END
BEGIN $NOON
UUID Inodes IUsed IFree IUse% Mounted on
snx1-MDT0000_UUID 400 100 300 25% /s[MDT:0]
UUID bytes Used Available Use% Mounted on
snx1-MDT0000_UUID 2.0G 1.5K 0 100% /s[MDT:0]
END
    mount_site -c tokiofs.conf
    cd "$MNT/fs/scratch/2024-03-05"
    same "$(rows mdt_inodes.csv 3-)" 400,100,300,25.00,ok
    same "$(rows mdt_fullness.csv 3-)" 2147483648,1536,0,0.00,approximate
    absent ost_fullness.csv
}

@test "a damaged log fails its own windows and leaves its neighbours readable" {
    three_days
    truncate -s -9 daily/2024-03-06/osts.txt.gz
    echo "nothing of use" | log 2024-03-09 osts.txt
    mount_site -c tokiofs.conf
    cd "$MNT/fs/scratch"
    for when in 2024-03-06 2024-03-09 2024-03; do
        fails_with "Input/output error" cat "$when/ost_fullness.csv"
    done
    contains "$(cat "$MNT/status/errors.log")" 2024-03-06/osts.txt.gz
    contains "$(cat "$MNT/status/errors.log")" "holds no output of"
    same "$(rows 2024-03-05/fullness.csv 5) $(rows 2024-03-08/fullness.csv 5)" "15.00 56.45"
    same "$(echo 2*)" "2024-03-05 2024-03-06 2024-03-08 2024-03-09"
}

@test "a day is 23 or 25 hours long when the clocks change" {
    ZONE=America/Los_Angeles lustre_site
    local hour start=1710057600 # 2024-03-10T00:00-08:00
    for hour in {0..24}; do
        df_sample $((start + hour * 3600)) snx1 1 | log 2024-03-10 osts.txt
        df_sample $((start + (238 * 24 - 1 + hour) * 3600)) snx1 1 | log 2024-11-03 osts.txt
    done
    mount_site -c tokiofs.conf
    same "$(jq .samples "$MNT"/fs/snx1/{2024-03-10,2024-03-11,2024-11-03}/fullness.json | xargs)" \
        "23 2 25"
}

@test "check names what the newest log has, or what is wrong with it" {
    three_days
    run -0 "$TOKIOFS" check -c tokiofs.conf
    contains "$output" "2024-03-08/osts.txt has scratch"
    echo junk | log 2024-03-09 osts.txt
    run -1 "$TOKIOFS" check -c tokiofs.conf
    contains "$output" "2024-03-09/osts.txt: holds no output"
}

@test "a look-up takes the last sample at or before its time, and knows the next" {
    three_days
    at() { "$TOOLS/lustre_at" tokiofs.conf "$@" | cut -d ' ' -f 2,3; }
    same "$(at scratch $((NOON - 1)))" "- -"
    same "$(at scratch "$NOON")" "$NOON $((MIDNIGHT + 60))"
    same "$(at scratch $((MIDNIGHT + 899)))" "$((MIDNIGHT + 60)) $((MIDNIGHT + 900))"
    same "$(at scratch $((NOON + 4 * 86400)))" "$((NOON + 3 * 86400)) -"
    same "$(at scratch $((NOON + 6 * 86400)))" "- -"
    same "$(at scratch latest)" "$((NOON + 3 * 86400)) -"
    same "$(at home latest)" "$NOON -"
    echo junk | log 2024-03-09 osts.txt
    fails_with "holds no output" "$TOOLS/lustre_at" tokiofs.conf scratch latest
}

@test "any window holds just its samples, however they are scattered over the files" {
    local i stamp from to paths=()
    RANDOM=7
    mkdir daily/2024-03-0{5,6,7,8}
    for i in {1..150}; do
        stamp=$((MIDNIGHT + RANDOM % 288 * 600))
        df_sample "$stamp" snx1 1 >>"daily/2024-03-0$((5 + (stamp - MIDNIGHT) / 86400 + RANDOM % 3))/osts.txt"
        echo "$stamp"
    done >stamps
    for i in {1..20}; do
        from=$((MIDNIGHT + RANDOM % 240 * 600))
        to=$((from + 6 * 3600 + RANDOM % 100 * 600))
        TZ=UTC printf -v "paths[$i]" 'fs/scratch/%(%FT%R)T..%(%FT%R)T/fullness.epoch.csv' "$from" "$to"
        echo timestamp
        sort -nu stamps | awk -v from="$from" -v to="$to" '$1 >= from && $1 < to'
    done >expected
    "$TOKIOFS" cat -c tokiofs.conf "${paths[@]}" | cut -d , -f 1 | same_bytes expected -
}

@test "a log past a limit is too large, not slow or cut short" {
    yes 'snx1-OST0000_UUID 1 1 1 1%' | head -n 500001 | log 2024-03-05 osts.txt
    seq -f $'BEGIN %.0f\nsnx1-OST0000_UUID 1 1 1 1%%' $((NOON + 9 * 86400 + 2002)) -1 \
        $((NOON + 9 * 86400)) | gzip | log 2024-03-14 osts.txt
    fails_with "more than 500000 targets" \
        "$TOKIOFS" cat -c tokiofs.conf fs/scratch/2024-03-05/ost_fullness.csv
    fails_with "time runs backwards" \
        "$TOKIOFS" cat -c tokiofs.conf fs/scratch/2024-03-14/ost_fullness.csv
}
