#!/usr/bin/env bats
# The forms in which sites log Lustre's commands: through pdsh, with other options, or without BEGIN.

load ../helpers
load ../lustre

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    lustre_site
}

# table NAME FIELDS [WHEN]: the rows of a table of the mounted site.
table() {
    rows "$MNT/fs/fs/${3:-2024-03-05}/$1.csv" "$2"
}

# refused TEXT NAME: reading the table fails, and so does check, with that text.
refused() {
    fails_with "$1" "$TOKIOFS" cat -c tokiofs.conf "fs/fs/2024-03-05/$2.csv"
    run -1 "$TOKIOFS" check -c tokiofs.conf
    contains "$output" "$1"
}

keyed_site() {
    echo '{"timezone": "UTC", "lustre_jobstats_files": {"fs": "daily/%Y-%m-%d/*"}}' >tokiofs.conf
}

# gather STYLE SEED: the files h1, h2 and h3 as a parallel shell prints them.
gather() {
    local host
    if [[ $1 == headings ]]; then
        for host in h2 h1 h3; do
            printf -- '---------------\n%s\n---------------\n' "$host" && cat "$host"
        done
        return
    fi
    awk -v seed="$2" 'BEGIN { srand(seed) } FNR == 1 { at = 0 }
        { at += rand(); print at, FILENAME ": " $0 }' h1 h2 h3 | sort -s -g -k 1,1 | cut -d ' ' -f 2-
    echo 'pdsh@admin: h4: ssh exited with exit code 255'
}

# parallel_log STYLE WHO_STAMPS COMMAND: three samples of `COMMAND HOST ROUND` on three hosts.
parallel_log() {
    local round host
    for round in 1 2 3; do
        [[ $2 == hosts ]] || echo "BEGIN $((NOON + round * 300))"
        for host in 1 2 3; do
            { [[ $2 != hosts ]] || echo "BEGIN $((NOON + round * 300 + host % 2))"; } >"h$host"
            "$3" "$host" "$round" >>"h$host"
        done
        gather "$1" "$round"
    done
}

host_stats() {
    ost_stats "fs-OST000$1" a.0 0 $(($1 * $2 * 100)) "h$1.0" $(($2 * 10)) 0
    ost_stats "fs-OST001$1" a.0 0 $(($2 * 1000))
}

host_df() {
    if (($1 == 2)); then
        df_table fs $(($2 * 100)) | sed '1a MDT0001             : inactive device'
    else
        df_table "other$1" 7 | sed 's/1K-blocks *Used/Inodes IUsed/'
    fi
}

host_dl() {
    if (($1 == 2)); then dl_table fs 2 $((2 + $2)); else dl_table "other$1" 9; fi
}

@test "what pdsh, clush and dshbak gather reads like each host's own log" {
    local style who
    for style in mixed headings; do
        for who in admin hosts; do
            mkdir "$BATS_TEST_TMPDIR/$style-$who" && cd "$BATS_TEST_TMPDIR/$style-$who"
            lustre_site
            parallel_log "$style" "$who" host_stats | log 2024-03-05 job_stats.txt
            parallel_log "$style" "$who" host_df | log 2024-03-05 osts.txt
            parallel_log "$style" "$who" host_dl | log 2024-03-05 ost-map.txt
            mount_site -c tokiofs.conf
            same "$(table top_jobs 1,3,4)" "a.0,0,10800 h1.0,30,0 h2.0,30,0 h3.0,30,0"
            same "$(table top_jobs 4 2024-03-05T12:07..2024-03-05T12:12)" "3600 0 0 0"
            same "$(table ost_fullness.epoch 1,6)" \
                "$((NOON + 300)),10.00 $((NOON + 600)),20.00 $((NOON + 900)),30.00"
            same "$(table mdt_fullness 7)" "ok inactive ok inactive ok inactive"
            same "$(table failover_counts 2)" "2 2 2"
        done
    done
}

@test "a host that is still printing when another begins again keeps its own time" {
    { echo "a: BEGIN $NOON" && echo "b: BEGIN $((NOON + 200))" &&
        ost_stats fs-OST0000 a.0 0 10 | sed 's/^/a: /' &&
        ost_stats fs-OST0001 b.0 0 500 | sed -e 's/^/b: /' -e "3a a: BEGIN $((NOON + 300))" &&
        ost_stats fs-OST0000 a.0 0 30 | sed 's/^/a: /'; } | log 2024-03-05 job_stats.txt
    mount_site -c tokiofs.conf
    same "$(table top_jobs 1,4 2024-03-05T11:00..2024-03-05T12:04)" "b.0,500 a.0,10"
    same "$(table top_jobs 1,4)" "b.0,500 a.0,30"
}

with_names() {
    awk '/=$/ { name = $0; next } { print name $0 }'
}

@test "get_param -H, a heading in mid-list and the old names of the bytes read as usual" {
    two_jobs() { echo "BEGIN $NOON" && ost_stats "$1" a.0 30 100 b.0 0 20; }
    two_jobs fs-OST0000 | sed '/b.0/i job_stats:' | log 2024-03-05 job_stats.1
    two_jobs fs-OST0001 | sed '/b.0/i job_stats:' | with_names | log 2024-03-05 job_stats.2
    two_jobs fs-OST0002 | grep -vx job_stats: | with_names | log 2024-03-05 job_stats.3
    two_jobs fs-OST0003 | sed 's/_bytes:/:/' | log 2024-03-05 job_stats.4
    two_jobs fs-OST0004 | sed '/read_bytes/i \  read: { samples: 9, unit: usecs, min: 1, max: 1, sum: 9 }' |
        log 2024-03-05 job_stats.5
    mount_site -c tokiofs.conf
    same "$(table top_jobs 1,3,4)" "a.0,150,500 b.0,0,100"
}

@test "a bare capture of job_stats counts for its own day, and two in one file are refused" {
    ost_stats fs-OST0000 a.0 0 100 | log 2024-03-05 job_stats.txt
    ost_stats fs-OST0000 a.0 0 130 | log 2024-03-07 job_stats.txt
    mount_site -c tokiofs.conf
    same "$(table top_jobs 4 2024-03-05T11:59..2024-03-05T12:00)" 100
    same "$(table top_jobs 4 2024-03-07)" 30
    same "$(cd "$MNT/fs/fs" && echo 2*)" "2024-03-05 2024-03-07"
    rm -r daily/2024-03-07
    ost_stats fs-OST0000 a.0 0 110 | log 2024-03-05 job_stats.txt
    refused "BEGIN <epoch seconds>" top_jobs
}

@test "two bare outputs of lfs df or lctl dl in one file are refused" {
    { df_table fs 1 && df_table fs 2; } | log 2024-03-05 osts.txt
    { dl_table fs 1 && dl_table fs 2; } | log 2024-03-05 ost-map.txt
    refused "osts.txt:8: a second sample has begun" ost_fullness
    refused "ost-map.txt:4: a second sample has begun" ost_map
}

# unnamed MINUTES BYTES...: a sample of `get_param -n`, with an OST for each BYTES.
unnamed() {
    local bytes
    echo "BEGIN $((NOON + $1 * 60))"
    for bytes in "${@:2}"; do
        ost_stats x a.0 0 "$bytes" | grep -v =
    done
}

@test "unnamed targets read while they keep their places, and are refused when they do not" {
    keyed_site
    { unnamed 0 10 500 && unnamed 5 30 510; } | log 2024-03-05 stats
    mount_site -c tokiofs.conf
    same "$(table top_jobs 4)" 540
    { unnamed 0 10 500 && unnamed 5 510 30; } >daily/2024-03-05/stats
    fails_with "without -n" "$TOKIOFS" cat -c tokiofs.conf fs/fs/2024-03-05/top_jobs.csv
    { unnamed 0 10 500 && unnamed 5 510; } >daily/2024-03-05/stats
    fails_with "without -n" "$TOKIOFS" cat -c tokiofs.conf fs/fs/2024-03-05/top_jobs.csv
}

@test "unnamed targets of no known file system are refused, and not left out" {
    { unnamed 0 10 && ost_stats fs-OST0001 a.0 0 20; } | log 2024-03-05 job_stats.txt
    refused "names no file system" top_jobs
}

@test "the output of date stands for BEGIN, unless it can be read in two ways" {
    ZONE=Europe/Berlin lustre_site
    local stamp stamps
    for stamp in 'Tue Mar  5 12:00:00 UTC 2024' 'Tue Mar  5 01:01:00 PM CET 2024' \
        'Tue 05 Mar 2024 12:02:00 PM GMT' 'Tue, 05 Mar 2024 04:03:00 -0800' '2024-03-05 13:04:00' \
        $((NOON + 300)); do
        echo "$stamp" && df_table fs 1
    done | log 2024-03-05 osts.txt
    mount_site -c tokiofs.conf
    stamps=$(seq -s ' ' "$NOON" 60 $((NOON + 300)))
    same "$(table fullness.epoch 1)" "$stamps"
    for stamp in 'Tue Mar  5 12:00:00 CST 2024' '03/05/24 12:00:00' 'Di 5. Mär 12:00:00 CET 2024'; do
        { echo "$stamp" && df_table fs 1; } >daily/2024-03-05/osts.txt
        refused "BEGIN <epoch seconds>" ost_fullness
    done
}

@test "a date beside a BEGIN line is only a remark" {
    df_sample "$NOON" fs 1 | sed '1a Tue Mar  5 12:09:00 UTC 2024' | log 2024-03-05 osts.txt
    mount_site -c tokiofs.conf
    same "$(table fullness.epoch 1)" "$NOON"
}

@test "a sample that cannot be read fails the windows that hold it, and no others" {
    local edit
    for edit in '/OST0001/s/1000/1,000/' '2,/summary/s/.*/nonsense/' 's/1K-/4K-/'; do
        rm -rf daily
        { df_sample "$NOON" fs 1 2 && df_sample $((NOON + 600)) fs 3 4 | sed "$edit" &&
            df_sample $((NOON + 1200)) fs 5 6; } | log 2024-03-05 osts.txt
        refused "mend or remove" ost_fullness
    done
    mount_site -c tokiofs.conf
    fails_with "Input/output error" cat "$MNT/fs/fs/2024-03-05/ost_fullness.csv"
    same "$(table ost_fullness 6 2024-03-05T12:15..2024-03-05T13:00)" "0.50 0.60"

    { echo "BEGIN $NOON" && dl_table fs 2 3 | sed '$s/ UP / /'; } | log 2024-03-05 ost-map.txt
    refused "ost-map.txt:5: expected a device" ost_map
}

@test "inodes whose heading is garbled or left out are not taken for space" {
    local edit
    for edit in 's/ *Inodes/\xc2\xa0Inodes/' 's/.*Inodes.*/\x1b[1m&\x1b[0m/' '/_UUID/!d'; do
        rm -rf daily
        { df_sample "$NOON" fs 1 2 && df_table fs 7 8 |
            sed -e 's/1K-blocks *Used/Inodes IUsed/; s/_UUID 1/_UUID 9/' -e "$edit"; } |
            log 2024-03-05 osts.txt
        refused "osts.txt:" ost_fullness
    done
}

@test "a last sample of lfs df is withheld until its summary comes, if the site logs those" {
    local now today
    fullness() { "$TOKIOFS" cat -c tokiofs.conf "fs/fs/${1:-2024-03-05}/ost_fullness.csv" | rows - 6; }
    { df_sample "$NOON" fs 1 2 && df_sample $((NOON + 300)) fs 3 4; } >whole
    head -n -4 whole | log 2024-03-05 osts.txt
    run -0 fullness
    contains "$output" "the last sample has no end yet, and is withheld"
    same "$(fullness 2>/dev/null)" "0.10 0.20"
    tail -n 4 whole | log 2024-03-05 osts.txt
    same "$(fullness)" "0.10 0.20 0.30 0.40"
    grep -v summary whole >daily/2024-03-05/osts.txt
    same "$(fullness)" "0.10 0.20 0.30 0.40"

    now=$(date +%s) && today=$(date -u -d "@$now" +%F)
    df_sample "$now" fs 5 6 | head -n -4 | log "$today" osts.txt
    fails_with "No such file" "$TOKIOFS" cat -c tokiofs.conf "fs/fs/$today/ost_fullness.csv"
    same "$("$TOKIOFS" ls -c tokiofs.conf fs 2>/dev/null | grep -c '^fs')" 1
    df_sample "$now" fs 5 6 | tail -n 4 | log "$today" osts.txt
    same "$(fullness "$today")" "0.50 0.60"
}

@test "a target whose job_stats cannot be read fails, though the others can" {
    local edit
    for edit in 's/^ /| /' 's/sum: /total: /' 's/job_id/job/' 's/-OST0001/-ost1/'; do
        rm -rf daily
        { echo "BEGIN $NOON" && ost_stats fs-OST0000 a.0 0 10 &&
            ost_stats fs-OST0001 a.0 0 10 | sed "$edit"; } | log 2024-03-05 job_stats.txt
        refused "mend or remove" top_jobs
    done
}

@test "a last line that lacks only its newline is read" {
    printf %s "$(df_sample "$NOON" fs 1 2 | head -n 5)" | log 2024-03-05 osts.txt
    printf 'BEGIN %s\n%s' "$NOON" "$(dl_table fs 2 3)" | log 2024-03-05 ost-map.txt
    printf 'BEGIN %s\n%s' "$NOON" "$(ost_stats fs-OST0000 a.0 0 10 | head -n 6)" |
        log 2024-03-05 job_stats.txt
    mount_site -c tokiofs.conf
    same "$(table ost_fullness 6)" "0.10 0.20"
    same "$(table ost_map 3)" "192.0.2.1 192.0.2.2 192.0.2.3"
    same "$(table top_jobs 4)" 10
}
