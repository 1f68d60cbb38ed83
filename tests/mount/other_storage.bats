#!/usr/bin/env bats
# Health, events, pictures and diagnoses of storage other than Lustre, from logs of its space.

load ../helpers
load ../health

DAY=2024-03-05
MIDNIGHT=1709596800

# df_sample HOUR: `home` is well. `tight` is short of inodes, `filling` gains 3% a day, `brim` has
# only reserved blocks left, and `dead` does not answer from 06:00 to 08:00. `vast` counts no inodes.
df_sample() {
    local filling=$((8000 + 300 * ($1 + 24) / 24))
    echo "Filesystem 1024-blocks Used Available Capacity Mounted on"
    echo "nfs:/home 10000 5000 5000 50% /home"
    echo "nfs:/tight 10000 5000 5000 50% /tight"
    echo "nfs:/filling 10000 $filling $((10000 - filling)) 80% /filling"
    echo "/dev/sdb 10000 9400 0 100% /brim"
    echo "nfs:/vast 10000 5000 5000 50% /vast"
    if (($1 >= 6 && $1 <= 8)); then
        echo "df: /dead: Stale file handle"
    else
        echo "nfs:/dead 10000 5000 5000 50% /dead"
    fi
    echo "Filesystem Inodes IUsed IFree IUse% Mounted on"
    echo "nfs:/home 1000 100 900 10% /home"
    echo "nfs:/tight 1000 960 40 96% /tight"
    echo "nfs:/vast 0 0 0 - /vast"
}

# mmdf_sample SYSTEM_FREE FLASH_FREE: of 100 each, beside a large and half-empty pool and one of size 0.
mmdf_sample() {
    local free=freeBlocks:freeBlocksPct:freeFragments:freeFragmentsPct
    cat <<END
mmdf:poolTotal:HEADER:version:reserved:reserved:poolName:poolSize:$free:maxDiskSize:
mmdf:fsTotal:HEADER:version:reserved:reserved:fsSize:$free:
mmdf:inode:HEADER:version:reserved:reserved:usedInodes:freeInodes:allocatedInodes:maxInodes:
mmdf:nsd:HEADER:version:reserved:reserved:nsdName:storagePool:diskSize:failureGroup:metadata:data:$free:
mmdf:nsd:0:1:::ssd1:flash:100:1:No:Yes:$2:$2:0:0:
mmdf:poolTotal:0:1:::system:100:$1:$1:0:0:100:
mmdf:poolTotal:0:1:::flash:100:$2:$2:0:0:100:
mmdf:poolTotal:0:1:::disk:1800:1000:56:0:0:1800:
mmdf:poolTotal:0:1:::retired:0:0:0:0:0:0:
mmdf:fsTotal:0:1:::2000:$((1000 + $1 + $2)):50:0:0:
mmdf:inode:0:1:::90:10:100:1000:
END
}

# The three pools share what is free.
ceph_sample() {
    jq -cn '{stats: {total_bytes: 6000, total_avail_bytes: 3000, total_used_bytes: 3000, total_used_raw_bytes: 3000},
        pools: [["data", 920], ["meta", 5], ["empty", 0]] | to_entries | map({id: .key, name: .value[0],
            stats: {stored: .value[1], bytes_used: (3 * .value[1]), max_avail: 80}})}'
}

# samples HOUR SECONDS
samples() {
    { echo "BEGIN $2" && df_sample "$1"; } >>df.txt
    { echo "BEGIN $2" && mmdf_sample 60 $(($1 < 10 || $1 > 14 && $1 < 24 ? 50 : 2)); } >>project.txt
    { echo "BEGIN $2" && mmdf_sample 3 50; } >>nometa.txt
    printf 'BEGIN %d\n%s\n' "$2" "$CEPH" >>ceph.txt
}

# job ID MOUNT TYPE HOUR: it spends half of its minute on writing.
job() {
    TZ=UTC "$TOOLS/darshan_log" "jobid=$1" "mount=$2" "type=$3" "start=$((MIDNIGHT + $4 * 3600 + 60))" \
        "exe=/bin/app$1" osts=0 write=1073741824 first_write_s=30 logs/ >/dev/null
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local hour
    CEPH=$(ceph_sample)
    for hour in {-24..23}; do
        samples "$hour" $((MIDNIGHT + hour * 3600))
    done
    samples 24 $((EPOCHSECONDS - 60))
    mkdir logs
    job 1 /brim nfs 12
    job 2 /project gpfs 12
    job 3 /home nfs 12
    touch -d '1 hour ago' ./*.txt
    jq -n '{timezone: "UTC", darshan_log_dirs: "logs", df_files: "df.txt", ceph_df_files: {ceph: "ceph.txt"},
        mmdf_files: {project: "project.txt", cache: "project.txt", lax: "project.txt", nometa: "nometa.txt"},
        mount_to_fsname: (["home", "tight", "filling", "brim", "dead", "vast", "project"] | map({("^/" + .): .}) | add),
        health: {filesystems: {cache: {ignore_targets: ["flash"]}, lax: {pool_full_pct: {crit: "off"}}}}}' >site.conf
    mount_site -c site.conf
}

setup() {
    cd "$MNT/fs" || return
}

@test "a file system with only space is OK, and passes only the checks that are for it" {
    same "$(verdict home)" OK
    same "$(verdict home/$DAY)" OK
    same "$(passed home/$DAY)" "target_unavailable target_no_space fs_full time_until_full inodes_full"
    same "$(passed vast/$DAY)" "target_unavailable target_no_space fs_full time_until_full"
    same "$(jq -r '.unchecked[] | select(.code == "ost_full") | .applies' home/health.json)" false
    same "$(tail -n +2 home/$DAY/targets.csv | cut -d, -f 1,4,5)" all,50.00,10.00
    same "$(wc -l <home/$DAY/events.csv)" 1
    lacks "$(<home/$DAY/health.txt)" "Not checked"
    same "$(grep '^Not checked' vast/$DAY/health.txt)" "Not checked, as no source counts its inodes: inodes_full."
    same "$(verdict home/2024-03-07)" "UNKNOWN no_data:UNKNOWN"
}

@test "one figure is judged for its space, its growth and its inodes" {
    same "$(verdict tight/$DAY)" "CRIT inodes_full:CRIT"
    same "$(finding tight inodes_full .evidence)" "tight has used 96.0% of its inodes, with 40 left."
    same "$(grep ^tight health.csv | cut -d, -f 3,4,6)" "50.00,,96.00"
    same "$(verdict filling/$DAY)" "WARN fs_full:WARN time_until_full:WARN"
    same "$(finding filling/$DAY time_until_full '.value * 10 | round')" 47
    same "$(verdict brim)" "CRIT target_no_space:CRIT fs_full:WARN"
    same "$(finding project inodes_full .value)" 9
}

@test "a mount that does not answer is a finding, and nothing else passes for that time" {
    same "$(verdict dead/$DAY)" "CRIT target_unavailable:CRIT"
    same "$(finding dead/$DAY target_unavailable .evidence)" "dead was not answering."
    same "$(tail -n +2 dead/$DAY/events.local.csv | cut -d, -f 1-5)" \
        "$DAY 06:00:00,$DAY 08:00:00,target_unavailable,CRIT,dead"
    prints_nothing jq -r '.passed[]' "dead/${DAY}T06:00..${DAY}T08:00/health.json"
}

@test "a full pool in a half-empty file system is found in every form" {
    same "$(verdict project)" "CRIT pool_full:CRIT"
    grep -q '^CRIT  *pool_full  *The fullest pool, flash, is 98.0% full, with 2.00 KiB left. (limit 95%)$' project/health.txt
    same "$(metric health.prom 'pool_full_ratio{filesystem="project"}')" 0.98
    same "$(metric health.prom 'check_status{filesystem="project",check="pool_full"}')" 2
    grep -q '^project,CRIT,46.90,.*,98.00$' health.csv
    same "$(tail -n +2 project/$DAY/events.local.csv | cut -d, -f 1-7)" \
        "$DAY 10:00:00,$DAY 14:00:00,pool_full,CRIT,flash,98,pct"
    same "$(verdict "project/${DAY}T12:10..${DAY}T12:20")" "CRIT pool_full:CRIT"
    run -2 "$TOKIOFS" health -c "$BATS_FILE_TMPDIR/site.conf" project
    contains "$output" "'project_pool_full'=98%;90;95"
    grep -q '^| .pool_full. | .pool_full_pct. | 90 | 95 |' "$ROOT/docs/health.md"
}

@test "each pool is judged alone, by limits that can be changed" {
    same "$(finding nometa pool_full '.subjects | join(" ")')" system
    same "$(finding ceph pool_full '[.status, .value, .subjects[]] | join(" ")')" "WARN 92 data"
    same "$(verdict lax)" "WARN pool_full:WARN"
    same "$(verdict cache)" OK
    same "$(unchecked home pool_full)" "no source gives its pools"
}

@test "the picture and the report have the pools, and its NSDs" {
    local picture
    picture=$(<project/$DAY/fullness.svg)
    contains "$picture" "Each pool at $DAY 23:00:00"
    contains "$picture" ">flash<"
    contains "$picture" "no figures from 1 of the 4 pools"
    contains "$picture" "Each NSD at"
    lacks "$picture" target
    lacks "$(<home/$DAY/fullness.svg)" pool
    contains "$(<project/$DAY/report.html)" "The fullest pools at the end (4 of 4)"
}

@test "a job is told of a full file system, and that a full pool may not be its own" {
    cd "$MNT/jobs"
    same "$(jq -r '.findings[] | select(.area == "system") | "\(.code) \(.figures.used_pct)"' 1/diagnosis.json)" \
        "full_filesystem 94"
    same "$(jq -r '.events[].code' 1/diagnosis.json)" fs_full
    contains "$(jq -r '.unchecked[] | select(.code == "full_filesystem") | .text' 2/diagnosis.json)" \
        "the pool flash was 98% full"
    contains "$(jq -c .passed 3/diagnosis.json)" full_filesystem
    contains "$(<3/report.html)" "It was 50.0% full at"
}

@test "nothing about them has Lustre's words" {
    has_no_lustre_words health.{txt,csv,prom} index.html {home,dead,project,ceph}/{health.txt,health.json,$DAY} \
        "$MNT"/jobs/{1,2,3} "$MNT/days/$DAY/"{report.html,events.csv}
    run -2 "$TOKIOFS" health -c "$BATS_FILE_TMPDIR/site.conf"
    echo "$output" >"$BATS_TEST_TMPDIR/plugin.txt"
    has_no_lustre_words "$BATS_TEST_TMPDIR/plugin.txt"

    demo_site --end 2024-03-06 --days 1 --jobs-per-day 2 --only mmperfmon,collectd
    mount_site -c "$SITE/tokiofs.conf"
    has_no_lustre_words "$MNT"/fs/{project,burst}
}
