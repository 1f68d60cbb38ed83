#!/usr/bin/env bats
# tokiofs snapshot, of sites that are all files. Those with servers are in services/snapshot*.bats.

load ../helpers
load ../lustre

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# same_files CONFIG SNAPSHOT PATH...: the site and a mount of the snapshot give the same bytes.
same_files() {
    "$TOKIOFS" cat -c "$1" "${@:3}" >from-site
    mount_site -c "$2/tokiofs.conf"
    (cd "$MNT" && cat "${@:3}") | same_bytes from-site -
}

role() {
    jq -r ".roles.$1" "$SITE/story.json"
}

# small_site [MEMBERS]: job 41 and its log, and a day of fullness.
small_site() {
    lustre_site '"darshan_log_dirs": "logs", "mount_to_fsname": {"^/scratch": "fs"},'"${1:-}"
    df_sample $((NOON - 60)) fs 250 500 | log 2024-03-05 osts.txt
    mkdir logs
    LOG=$(TZ=UTC "$TOOLS/darshan_log" jobid=41 uid=61001 logs/)
}

@test "a job's snapshot shows the same files elsewhere, and has nobody else's logs or names" {
    demo_site --end 2024-03-06
    local job user
    job=$(role contention)
    user=$(jq -r ".jobs[] | select(.jobid | tostring == \"$job\") | .user" "$SITE/story.json")
    run -0 "$TOKIOFS" snapshot -c "$SITE/tokiofs.conf" --job "$job" made
    contains "$output" 'files are the same in the snapshot as at the site'
    contains "$output" "lustre_jobstats_files/: every job's id"
    contains "$output" 'sacct.txt: the ids, times and nodes of other jobs, without their users'
    contains "$(<made/README.txt)" "lustre_jobstats_files/: every job's id"

    same "$(find made -name '*.darshan' -printf '%f\n' | cut -d - -f 1 | sed 's/_.*_/ /')" \
        "$user id$job"
    same "$(grep -rhao 'user[0-9][0-9]' made | sort -u)" "$user"
    prints_nothing find made -perm /077
    wanted=$(stat -c %y "$SITE/daily/2024-03-05/lfs01.hdf5")
    same "$(stat -c %y made/hdf5_files/2024-03-05/lfs01.hdf5)" "$wanted"
    run -1 grep -F -e "$SITE" -e "$PWD" made/tokiofs.conf

    mv made 'moved %d [away]'
    TZ=Asia/Tokyo same_files "$SITE/tokiofs.conf" 'moved %d [away]' \
        jobs/"$job"/{summary.json,diagnosis.txt,umami.csv,steps.csv,darshan/counters.csv} \
        jobs/"$job"/fs/scratch/{io.csv,series/datatargets/writebytes.csv}
    (($(wc -l <"$MNT/jobs/$job/umami.csv") > 5))
}

@test "jobs of every odd kind check out, several to a snapshot" {
    demo_site --end 2024-03-06 --days 2 --jobs-per-day 4 --osts 8 --step 300
    local name jobs=()
    for name in no_log many_logs array odd_names; do
        jobs+=(--job "$(role $name)")
    done
    "$TOKIOFS" snapshot -c "$SITE/tokiofs.conf" "${jobs[@]}" out
    same_files "$SITE/tokiofs.conf" out "jobs/$(role odd_names)/info.json" \
        "jobs/$(role array)/tasks.csv" "jobs/$(role many_logs)/darshan/perf.json"
}

@test "a window of one file system has that alone" {
    demo_site --end 2024-03-06 --days 2 --jobs-per-day 4 --osts 8 --step 300
    local when=2024-03-04T22:00..2024-03-05T02:00
    "$TOKIOFS" snapshot -c "$SITE/tokiofs.conf" --fs lfs01 --when $when out
    same_files "$SITE/tokiofs.conf" out \
        fs/scratch/$when/{io.csv,top_jobs.csv,ost_fullness.csv,health.txt,series/timeseries.hdf5}
    prints_nothing find out -name '*.darshan' -o -name 'lfs02*' -o -name 'gridftp*' -o -name 'hsi*'
}

@test "a day of everything checks out, and says whom it names" {
    demo_site --end 2024-03-06 --days 2 --jobs-per-day 4 --osts 8 --step 300
    run -0 "$TOKIOFS" snapshot -c "$SITE/tokiofs.conf" --when 2024-03-05 \
        --with={days,globus,hpss,network,ssd} out
    contains "$output" "everyone's Darshan logs"
    contains "$output" "globus_log_files/: everyone's transfers"
    contains "$output" "hpss_hsi_files/: everyone's transfers"
    same_files "$SITE/tokiofs.conf" out fs/{work,project,burst}/2024-03-05/io.csv \
        {days/2024-03-05/top_users,globus/2024-03-05/transfers,hpss/2024-03-05/hsi}.csv \
        network/example/2024-03-05/in.csv ssd/2024-03-05/devices.json
}

@test "a day of a long history takes no file that was only listed" {
    demo_site --end 2024-03-06
    "$TOKIOFS" snapshot -c "$SITE/tokiofs.conf" --fs project --when 2024-02-26 out
    cd out/mmperfmon_output_files
    [[ -d 2024-02-26 ]]
    absent 2024-02-21 2024-03-01
}

@test "user names outlive the accounts, and another machine's accounts are not taken for them" {
    small_site '"user_names": {"61001": "user07", "61002": "user08"}'
    mv "$LOG" logs/renamed.darshan
    "$TOKIOFS" snapshot -c tokiofs.conf -j 41 out
    same "$("$TOKIOFS" cat -c out/tokiofs.conf jobs/41/info.json | jq -r .user)" user07
    run -1 grep -r user08 out

    "$TOOLS/darshan_log" jobid=42 uid="$EUID" logs/mine.darshan
    "$TOKIOFS" snapshot --darshan logs -j 42 own
    grep -F "\"$EUID\": \"$(id -un)\"" own/tokiofs.conf
    sed -i "s/\"$EUID\": \"$(id -un)\"//" own/tokiofs.conf
    same "$("$TOKIOFS" cat -c own/tokiofs.conf jobs/42/info.json | jq -r .user)" "$EUID"
}

@test "the machine's zone is spelt out, and one without a name is refused" {
    small_site
    TZ=:Europe/Oslo "$TOKIOFS" snapshot --darshan logs -j 41 out
    same "$(TZ=UTC "$TOKIOFS" cat -c out/tokiofs.conf jobs/41/info.json | jq -r .start)" \
        2024-03-05T13:00:00+01:00
    TZ=XYZ+3 fails_with 'set timezone' "$TOKIOFS" snapshot --darshan logs -j 41 other
}

@test "the machine's settings and the site's comments stay behind, and thresholds go along" {
    small_site '"_note": "ask on db1.example.org", "admin_group": "storage-admins",
        "cache_dir": "/var/cache/elsewhere", "umami_runs": 7, "health": {"_why": "db1 is slow"}'
    "$TOKIOFS" snapshot -c tokiofs.conf -j 41 out
    run -1 grep -rE 'db1|storage-admins|elsewhere' out
    grep -F '"umami_runs": 7' out/tokiofs.conf
}

@test "a snapshot of a snapshot is the same" {
    small_site
    "$TOKIOFS" snapshot -c tokiofs.conf -j 41 first
    "$TOKIOFS" snapshot -c first/tokiofs.conf -j 41 second
    same_files tokiofs.conf second jobs/41/summary.json
}

@test "a damaged source fails it and leaves nothing, unless --partial is given" {
    small_site
    mkdir parent
    df_sample $((NOON - 60)) fs 1 2 | gzip | head -c 40 >daily/2024-03-05/osts.txt.gz
    run -1 "$TOKIOFS" snapshot -c tokiofs.conf -j 41 parent/out
    contains "$output" osts.txt.gz
    contains "$output" 'no snapshot was made'
    prints_nothing ls -A parent

    run -1 "$TOKIOFS" snapshot -c tokiofs.conf -j 41 --partial parent/out
    contains "$(<parent/out/README.txt)" 'WITHOUT what could not be read'
    same "$("$TOKIOFS" cat -c parent/out/tokiofs.conf jobs/41/info.json | jq .uid)" 61001
}

@test "with --partial a command that fails is done without" {
    small_site '"xtdb2proc_command": "false"'
    run -1 "$TOKIOFS" snapshot -c tokiofs.conf -j 41 out
    run -1 "$TOKIOFS" snapshot -c tokiofs.conf -j 41 --partial out
    contains "$output" 'WITHOUT what could not be read'
    run -1 grep xtdb2proc_ out/tokiofs.conf
}

@test "with --partial a job's damaged log stays damaged, so that its others are not the whole" {
    small_site
    truncate -s -20 "$(TZ=UTC "$TOOLS/darshan_log" jobid=41 uid=61001 pid=2 logs/)"
    run -1 "$TOKIOFS" snapshot -c tokiofs.conf -j 41 --partial out
    fails_with 'Input/output error' "$TOKIOFS" cat -c out/tokiofs.conf jobs/41/darshan/perf.json
}

@test "a difference is reported with its line, and in the exit status" {
    small_site '"sacct_files": "sacct.txt", "xtdb2proc_command": "./moving"'
    printf '%s\n' 'JobID|UID|State|Start|End|NodeList' \
        '41|61001|COMPLETED|2024-03-05T12:00:00|2024-03-05T12:01:00|nid0000[1-2]' >sacct.txt
    cat >moving <<END
#!/bin/sh
echo >>"$PWD/calls"
echo "processor_id=1,x_coord=0,y_coord=0,z_coord=0"
echo "processor_id=2,x_coord=\$(wc -l <"$PWD/calls"),y_coord=0,z_coord=0"
END
    chmod +x moving
    sed -i 's/"timezone"/"live_ttl": 0, &/' tokiofs.conf
    run -1 "$TOKIOFS" snapshot -c tokiofs.conf -j 41 out
    contains "$output" 'jobs/41/topology.json: line'
    contains "$(<out/README.txt)" 'These files DIFFER'
    run -1 grep -F moving out/tokiofs.conf
}

@test "a window up to now has what lfs df says, and not the command" {
    export PATH=$PWD/bin:$PATH
    fake_command lfs <<<'df_table fs 250 750'
    lustre_site '"lfs_df_command": "lfs df --lazy"'
    "$TOKIOFS" snapshot -c tokiofs.conf --when last-15m out
    rm -r bin
    run -1 grep -F -- --lazy out/tokiofs.conf
    run -0 "$TOKIOFS" cat -c out/tokiofs.conf fs/fs/latest/ost_fullness.csv
    contains "$output" OST0001,1024000,768000
}

@test "stopped half-way, it leaves nothing" {
    small_site '"xtdb2proc_command": "./slow"'
    printf '#!/bin/sh\necho $$ >"%s/started"\nexec sleep 60\n' "$PWD" >slow
    chmod +x slow
    mkdir parent
    "$TOKIOFS" snapshot -c tokiofs.conf -j 41 parent/out 3>&- &
    local pid=$! status=0
    eventually test -s started
    absent parent/out
    [[ $(ls -A parent) ]]
    kill -TERM "$pid"
    wait "$pid" || status=$?
    has_ended "$(<started)" || kill "$(<started)"
    same "$status $(ls -A parent)" '143 '
}

@test "an empty OUTDIR is taken, and anything else is left alone" {
    small_site
    mkdir -m 755 empty full
    touch full/.keep file
    "$TOKIOFS" snapshot -c tokiofs.conf -j 41 empty/
    same "$(stat -c %a empty)" 700
    fails_with 'is not empty' "$TOKIOFS" snapshot -c tokiofs.conf -j 41 full
    fails_with 'Not a directory' "$TOKIOFS" snapshot -c tokiofs.conf -j 41 file
    fails_with 'No such file' "$TOKIOFS" snapshot -c tokiofs.conf -j 41 no/where
    same "$(ls -A full)" .keep
}

@test "what is not there, or makes no sense, is refused" {
    small_site
    refused() {
        run "-$1" "$TOKIOFS" snapshot -c tokiofs.conf "${@:3}" out
        contains "$output" "$2"
    }
    refused 1 'a job 99' -j 41 -j 99
    refused 1 'no file system other' --when 2024-03-05 --fs other
    refused 1 'no source has data of fs in 2020' --when 2020 --fs fs
    refused 1 'no source has data of hpss' --when 2024-03-05 --with hpss
    refused 2 'needs --job or --when'
    refused 2 'need --when' --fs fs
    refused 2 'is not one of' --when 2024 --with tapes
    refused 2 '--when' --when soon
    refused 2 'has not begun' --when 2999
    prints_nothing find . -name '*out*'
}

# Do not change this test: snapshots like it exist.
@test "format 1 opens, and a later one says what it needs" {
    mkdir -p old/lfsstatus_fullness_files/2024-03-05 && cd old
    cat >tokiofs.conf <<'END'
// A snapshot, written by tokiofs 0.1.0; see README.txt. Paths start at this file's folder.
{
    "snapshot_format": 1,
    "timezone": "Europe/Oslo",
    "sacct_files": ["sacct.txt"],
    "lfsstatus_fullness_files": [{"fs": "lfsstatus_fullness_files/%Y-%m-%d/osts.txt"}],
    "user_names": {"61001": "user01"}
}
END
    cat >sacct.txt <<'END'
JobID|JobIDRaw|Cluster|User|UID|Account|Partition|State|ExitCode|Submit|Start|End|ElapsedRaw|NNodes|NCPUS|NodeList|JobName|
41|41|elm||61001|bio|regular|COMPLETED|0:0|1709639990|1709640000|1709640060|60|2|128|n[1-2]|app|
END
    df_sample "$NOON" fs 250 >lfsstatus_fullness_files/2024-03-05/osts.txt
    same "$("$TOKIOFS" cat -c tokiofs.conf jobs/41/info.json | jq -r '"\(.user) \(.start)"')" \
        'user01 2024-03-05T13:00:00+01:00'
    "$TOKIOFS" cat -c tokiofs.conf fs/fs/2024-03-05/ost_fullness.csv | grep OST0000,1024000,256000

    sed -i 's/format": 1/format": 1000/' tokiofs.conf
    fails_with 'use a later release' "$TOKIOFS" ls -c tokiofs.conf
}
