#!/usr/bin/env bats
# events.csv and what shows it, on seeded sites with random incidents and on the demo site.

load ../helpers
load ../lustre
load ../shared_mount

SCHEDULER='"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"]'
DAY=2024-03-06

seeded() {
    python3 "$BATS_TEST_DIRNAME/events_site.py" "$@"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    lustre_site "$GROUPS_SET $SCHEDULER"
    seeded write 1
    mount_site -c tokiofs.conf
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    local status=0
    if [[ -f daemon.log ]]; then
        unshare_mount || status=1
        stop_machine
    fi
    unmount_all && return "$status"
}

# only_days DAY...: a copy of the seeded site that has no other days.
only_days() {
    lustre_site "$SCHEDULER"
    cp -a "$BATS_FILE_TMPDIR/sacct.txt" .
    for day; do cp -a "$BATS_FILE_TMPDIR/daily/$day" daily/; done
}

# events_of FILE CODE [FIELDS]
events_of() {
    grep ",$2," "$1" | cut -d , -f "${3:-1-}"
}

@test "each incident is found within two samples, with its culprit and its victims" {
    seeded check 1 "$MNT/days/2024-03-01..$DAY/events.epoch.csv"
    lustre_site "$SCHEDULER"
    seeded write 2
    mount_site -c tokiofs.conf
    seeded check 2 "$MNT/days/$DAY/events.epoch.csv"
}

@test "days with only the nightly checkpoint have no rows, even the first" {
    for day in 01 02 03 04; do
        same "$(cat "$MNT/fs/fs/2024-03-$day/events.csv")" \
            start,end,code,status,subjects,peak,unit,peak_time,usual,ongoing,notes
    done
}

@test "an episode that spans midnight is the same row in every window" {
    for folder in fs/fs days; do
        row=$(events_of "$MNT/$folder/2024-03-05/events.csv" metadata_storm)
        contains "$row" ",${DAY}T0"
        for window in $DAY 2024-03-05T23:58..2024-03-05T23:59 ${DAY}T00:01..${DAY}T00:02; do
            same "$(events_of "$MNT/$folder/$window/events.csv" metadata_storm)" "$row"
        done
    done
    same "$(rows "$MNT/fs/fs/${DAY}T10:00..${DAY}T13:59/events.csv" 3-5,7)" \
        slow_target,CRIT,OST0002,ratio
}

@test "a standing problem is followed back for a month, and then has no start" {
    lustre_site '"health": {"max_age": "25h", "ost_imbalance_pct": "off"}'
    for day in $(seq 0 40); do
        TZ=UTC printf -v folder 'daily/%(%F)T' $((MIDNIGHT + day * 86400))
        mkdir "$folder"
        df_sample $((MIDNIGHT + day * 86400)) fs $((day < 2 ? 890 : 910)) 100 >"$folder/osts.txt"
    done
    mount_site -c tokiofs.conf
    for day in 2024-03-20 2024-04-01; do
        same "$(events_of "$MNT/fs/fs/$day/events.csv" ost_full 1,2,5,6)" \
            2024-03-08T00:00:00Z,2024-04-15T00:00:00Z,OST0000,91
    done
    same "$(events_of "$MNT/fs/fs/2024-04-14/events.csv" ost_full 1,11)" \
        ",it was followed for only a month beyond this window"
    fails_with "File too large" cat "$MNT/fs/fs/2020-01-01..2024-01-01/events.csv"
}

@test "with little or damaged history, the rows say so" {
    only_days $DAY
    mount_site -c tokiofs.conf
    contains "$(events_of "$MNT/fs/fs/$DAY/events.csv" traffic_surge)" "there is no history"

    only_days 2024-03-0{2,3,4,5}
    echo damaged >daily/2024-03-03/job_stats.txt
    mount_site -c tokiofs.conf
    contains "$(rows "$MNT/fs/fs/2024-03-03/events.csv" 3,4)" source_failed,UNKNOWN
    contains "$(events_of "$MNT/fs/fs/$DAY/events.csv" traffic_surge)" ",judged "
}

@test "a victim's diagnosis has the slow OST and points to the episodes, without a Darshan log" {
    cd "$MNT/jobs"
    same "$(jq -r '.findings[] | select(.code == "slow_ost").figures.osts' 1/diagnosis.json)" OST0002
    wanted=$(rows "../fs/fs/$DAY/events.csv" 1-3)
    same "$(jq -r '.events[] | "\(.start),\(.end),\(.code)"' 1/diagnosis.json | xargs)" "$wanted"
    same "$(jq -r '[.events[].code] | join(" ")' 2/diagnosis.json)" "metadata_storm traffic_surge"
    same "$(jq '.passed | index("slow_ost") != null' 2/diagnosis.json)" true
    contains "$(xargs -0 <2/diagnosis.txt | tr -s '\n ' ' ')" \
        "[metadata_storm]. See fs/fs/2024-03-05/events.csv."
}

@test "a slow MDT that has not recovered is ongoing, and is in its users' diagnoses" {
    lustre_site '"sacct_files": "sacct.txt", "lustre_jobstats_files": "job_stats.txt"'
    sed -i '/daily/d' tokiofs.conf
    start=$(($(date +%s) - 1260))
    printf 'JobID|User|State|Start|End\n7|user01|RUNNING|%s|Unknown\n' \
        "$(date -u -d "@$start" +%FT%T)" >sacct.txt
    for sample in 0 1 2 3 4; do
        echo "BEGIN $((start + sample * 300))"
        for mdt in 0 1 2; do
            printf 'mdt.fs-MDT000%d.job_stats=\njob_stats:\n- job_id: 7\n  snapshot_time: %d\n' "$mdt" "$start"
            printf '  open: { samples: %d, unit: usecs, min: 1, max: 900000, sum: %d }\n' \
                $((sample * 1000)) $((sample * 1000 * (mdt == 1 ? 900000 : 100)))
        done
        ost_stats fs-OST0000
    done >job_stats.txt
    mount_site -c tokiofs.conf
    same "$(events_of "$MNT/fs/fs/last-1h/events.csv" slow_target 5,10)" MDT0001,true
    same "$(jq -c '[.findings[].title, .events[].code]' "$MNT/jobs/7/diagnosis.json")" \
        '["MDT0001 was slow","slow_target"]'
}

@test "the picture and the report mark the events" {
    for file in io.svg report.html; do
        same "$(grep -oE '>(traffic_surge|metadata_storm|failover)<' "$MNT/fs/fs/$DAY/$file" |
            sort -u | xargs)" ">failover< >metadata_storm< >traffic_surge<"
    done
    lacks "$(cat "$MNT/fs/fs/2024-03-04/io.svg")" Events
}

@test "on a shared mount a victim sees the episode, and only admins see the culprit" {
    start_shared_machine
    only_days 2024-03-0{5,6}
    lustre_site "$GROUPS_SET $SCHEDULER"
    chmod -R a+rX .
    share tokiofs.conf
    seen=$(as 54002 cat mnt/fs/fs/$DAY/{events.csv,io.svg,report.html} mnt/jobs/2/diagnosis.{txt,json})
    contains "$seen" metadata_storm
    run -1 grep -E 'user0[^2]|5400[^2]\b' <<<"$seen"
    denied 54002 cat mnt/days/$DAY/events.csv
    contains "$(as "$ADMIN" cat mnt/days/$DAY/events.csv)" ,3,user03,
}

@test "the demo's problems are events with their culprits, and its healthy days have none" {
    demo_site --end 2024-03-06
    mount_site -c "$SITE/tokiofs.conf"
    for quiet in $(jq -r '.filesystems.scratch.healthy_days[-3:][]' "$SITE/story.json"); do
        same "$quiet $(wc -l <"$MNT/fs/scratch/$quiet/events.csv")" "$quiet 1"
    done
    while read -r trouble code role; do
        day=$(jq -r ".troubles.$trouble.day" "$SITE/story.json")
        culprit=$(jq -r ".roles.$role // \"\"" "$SITE/story.json")
        contains "$(events_of "$MNT/days/$day/events.csv" "$code" 11,12 | sed 's/$/;/')" "scratch,$culprit;"
    done <<END
gap data_gap nobody
failover failover nobody
mdt_failover mdt_failover nobody
slow_ost slow_target nobody
busy_mds metadata_storm mds_storm
busy_mds mds_busy mds_storm
contention traffic_surge aggressor
END
    same "$(events_of "$MNT/days/2024-03-05/events.csv" ost_imbalance 12,13)" ,user24
    victim=$(jq -r .roles.contention "$SITE/story.json")
    same "$(jq -r '.events[].code' "$MNT/jobs/$victim/diagnosis.json")" traffic_surge
}
