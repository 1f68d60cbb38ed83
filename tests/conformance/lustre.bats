#!/usr/bin/env bats
# Lustre's texts: NERSC's logs against pytokio's answers, and the shapes that other sites print.

load ../helpers
load ../lustre

FIELD=$SHARED/data/field

setup_file() {
    need_shared
    mount_site -c "$SHARED/site/tokiofs.conf"
}

agrees() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/lustre.py" "$1" "$MNT" "$SHARED/data/records/expected/lfs"
}

# place FILE NAME: makes a site whose only log is a copy of FILE.
place() {
    cd "$(mktemp -d "$BATS_TEST_TMPDIR/site.XXX")" || return
    lustre_site "${3:-}"
    log 2024-03-05 "$2" <"$1"
    touch -d "@$NOON" "daily/2024-03-05/$2"
}

# table FS NAME FIELDS
table() {
    "$TOKIOFS" cat -c tokiofs.conf "fs/$1/2024-03-05/$2.epoch.csv" >table.csv && rows table.csv "$3"
}

# space FS: each row as MINUTES:TARGET:TOTAL/USED/AVAILABLE in KiB, and its state unless that is ok.
space() {
    "$TOKIOFS" cat -c tokiofs.conf "fs/$1/2024-03-05"/{mdt,ost}_fullness.epoch.csv |
        awk -F , -v noon="$NOON" '$1 != "timestamp" {
            printf "%s%d:%s", n++ ? " " : "", ($1 - noon) / 60, $2
            if ($3 $4 $5 != "") printf ":%.0f/%.0f/%.0f", $3 / 1024, $4 / 1024, $5 / 1024
            if ($7 != "ok") printf ":%s", $7 }'
}

# stated FILE: the "TARGET TOTAL/USED/AVAILABLE" that the data's README gives for FILE.
stated() {
    grep "^| .$1" "$FIELD/README.md" | grep -oE '(OST|MDT)[0-9a-f]{4} [0-9]+/[0-9]+/[0-9]+'
}

@test "every row of NERSC's lfs df log equals pytokio's" {
    agrees fullness
}

@test "the summaries equal pytokio's" {
    agrees summaries
}

@test "every row of NERSC's lctl log equals pytokio's, the last block included" {
    agrees ost_map
}

@test "the failovers equal pytokio's" {
    agrees failovers
}

@test "each lfs df file has the figures stated for it, and no others" {
    local file fs
    for file in "$FIELD"/lfsdf-*; do
        [[ $file == *inodes* ]] && continue
        place "$file" osts.txt
        filesystems=$("$TOKIOFS" ls -c tokiofs.conf fs | grep -vF .)
        for fs in $filesystems; do
            space "${fs%/}" && echo
        done | grep -oE '(OST|MDT)[0-9a-f]{4}:[0-9/]+' | tr : ' ' | sort -u >found
        stated "${file##*/}" | sort -u | same_bytes - found
    done
}

@test "file systems, times and states in the lfs df files" {
    place "$FIELD/lfsdf-names.txt" osts.txt
    same "$(table lab-a ost_fullness 2) $(table lab-b ost_fullness 6) $(table geo_w2 ost_fullness 6)" \
        "OST0000 66.91 7.99"
    place "$FIELD/lfsdf-two-fs.txt" osts.txt
    contains "$(space heron)" 15:OST0000:61427118080/30120538112/28235214848
    same "$(space wren | wc -w)" 6
    place "$FIELD/lfsdf-old-summary.txt" osts.txt
    contains "$(space ibex)" " 0:OST0001:inactive "
    place "$FIELD/lfsdf-verbose-flags.txt" osts.txt
    same "$(table marten mdt_fullness 7) $(table marten ost_fullness 7)" \
        "ok ok degraded degraded+read-only inactive no-create"
    place "$FIELD/lfsdf-unavailable.txt" osts.txt
    contains "$(space stoat)" " 15:OST0001:unavailable 15:OST0002:unavailable"
    place "$FIELD/lfsdf-human.txt" osts.txt
    same "$(table otter ost_fullness 7)" "approximate no-space+approximate"
    place "$FIELD/lfsdf-wide.txt" osts.txt
    same "$(table bigelk01 fullness 2)" $((2473901162496 * 1024))
    place "$FIELD/lfsdf-bare.txt" osts.txt
    same "$(table newt fullness 1)" "$NOON"
    place "$FIELD/lfsdf-pool.txt" osts.txt
    same "$(table lynx ost_fullness 2,7)" "OST000a,ok OST0010,ok OST00ff,ok OST0100,ok"
    place "$FIELD/lfsdf-inodes.txt" osts.txt
    same "$(table vole mdt_inodes 3-5) $(table vole ost_inodes 4)" \
        "419430400,301989888,117440512 21495808 20971520"
    fails_with 'No such file' table vole ost_fullness 1
}

@test "each lctl file gives its stated result" {
    place "$FIELD/lctl-failover.txt" ost-map.txt
    same "$(table heron failovers 1-)" \
        "1709640900,overloaded,192.0.2.13,4,2,OST0004 OST0005 OST0006 OST0007"
    same "$(table heron ost_map 2 | wc -w) $(table wren ost_map 2 | wc -w)" "18 6"
    same "$(table wren failover_counts 5)" "0 0"
    place "$FIELD/lctl-kfi-gni.txt" ost-map.txt
    same "$(table elk ost_map 6) $(table mink ost_map 3)" "4098@kfi 4160@kfi 4161@kfi 58 61 62"
    same "$(table elk failover_counts 5) $(table mink failover_counts 5)" "0 0"
    place "$FIELD/lctl-states.txt" ost-map.txt
    same "$(table lab-a failovers 2,6)" "inactive,OST0001 stopping,OST0002"
    place "$FIELD/lctl-no-addresses.txt" ost-map.txt
    same "$(table newt ost_map 2-4)" "MDT0000,,ok OST0000,,ok OST0001,,ok"
    same "$(table newt failovers 2)" unknown
}

@test "every job_stats file parses, and its bytes add up to the sums that it prints" {
    local file fs
    for file in "$SHARED"/data/lustre/job_stats-*; do
        place "$file" job_stats.txt
        echo '{"timezone": "UTC", "lustre_jobstats_files": {"bare": "daily/%Y-%m-%d/*"}}' >tokiofs.conf
        filesystems=$("$TOKIOFS" ls -c tokiofs.conf fs | grep -vF .)
        for fs in $filesystems; do
            "$TOKIOFS" cat -c tokiofs.conf "fs/${fs%/}/2024-03-05/top_jobs.csv"
        done >found 2>complaints
        prints_nothing cat complaints
        grep -q ^jobid found
        wanted=$(sed -n 's/.*_bytes:.*sum: *\([0-9]*\).*/\1/p' "$file" |
            awk '{ sum += $1 } END { printf "%.0f", sum }')
        same "$(awk -F , '{ sum += $3 + $4 } END { printf "%.0f", sum }' found)" "$wanted"
    done
}

@test "look-ups choose the right blocks" {
    local fs time fullness map
    jq -r '.[] | [.fs, .time, .right_fullness_block // "-", .right_failures_block // "-"] | @tsv' \
        "$SHARED/data/records/expected/lfs/lookups.json" >"$BATS_TEST_TMPDIR/cases"
    cd "$BATS_TEST_TMPDIR" && lustre_site
    log 2017-03-20 osts.txt.gz <"$SHARED/data/records/lfs/sample_ost-fullness.txt.gz"
    log 2017-03-20 ost-map.txt <"$SHARED/data/records/lfs/sample_ost-map.txt.gz"
    [[ -s $BATS_TEST_TMPDIR/cases ]]
    while read -r fs time fullness map; do
        same "$("$TOOLS/lustre_at" tokiofs.conf "$fs" "$time" | cut -d ' ' -f 2,5)" "$fullness $map"
    done <"$BATS_TEST_TMPDIR/cases"
}

# pytokio takes the stored KiB for bytes, so its figure is 1024 times too small.
@test "a look-up in the series agrees with pytokio's" {
    local theirs=$SHARED/data/records/expected/lfs/fullness-from-hdf5-2018-01-28.json ours
    read -r -a ours < <("$TOOLS/lustre_at" "$SHARED/site/tokiofs.conf" scratch1 1517126520)
    same "${ours[1]} ${ours[2]} $((ours[3] / 1024))" \
        "$(jq -r '"\(.ost_actual_timestamp) \(.ost_next_timestamp) \(.ost_avg_full_kib)"' "$theirs")"
}
