# Writes Lustre's texts for the tests: `load ../lustre`.

NOON=1709640000 # 2024-03-05T12:00:00Z
MIDNIGHT=$((NOON + 12 * 3600))
export NOON MIDNIGHT

# lustre_site [MEMBERS]: makes an empty site in the current folder, with further config members.
lustre_site() {
    mkdir -p daily
    cat >tokiofs.conf <<END
{
    "timezone": "${ZONE:-UTC}",
    "lfsstatus_fullness_files": ["daily/%Y-%m-%d/osts.txt.gz", "daily/%Y-%m-%d/osts.txt"],
    "lfsstatus_map_files": "daily/%Y-%m-%d/ost-map.txt",
    "lustre_jobstats_files": "daily/%Y-%m-%d/job_stats*",
    ${1:-}
}
END
}

# log DAY NAME: appends standard input to that day's file.
log() {
    mkdir -p "daily/$1" && cat >>"daily/$1/$2"
}

# df_table FS USED...: `lfs df` of one MDT, and of an OST of 1000 KiB for each USED.
df_table() {
    local fs=$1 index=0 used
    shift
    echo 'UUID                   1K-blocks        Used   Available Use% Mounted on'
    echo "$fs-MDT0000_UUID 100 10 80 11% /${fs}[MDT:0]"
    for used; do
        printf '%s-OST%04x_UUID 1000 %d %d 50%% /%s[OST:%d]\n' \
            "$fs" "$index" "$used" $((1000 - used)) "$fs" "$index"
        index=$((index + 1))
    done
    printf '\nfilesystem_summary: 0 0 0 0%% /%s\n\n' "$fs"
}

# df_sample STAMP FS USED...
df_sample() {
    echo "BEGIN $1"
    df_table "${@:2}"
}

# dl_table FS HOST...: `lctl dl -t` with an OST on 192.0.2.HOST for each HOST.
dl_table() {
    local fs=$1 index=0 host
    shift
    echo "  0 UP mgc MGC192.0.2.1@tcp 5d0f-77 4"
    echo "  1 UP mdc $fs-MDT0000-mdc-ffff01 5d0f-41 4 192.0.2.1@tcp"
    for host; do
        printf '%3d UP osc %s-OST%04x-osc-ffff01 5d0f-41 4 192.0.2.%d@tcp\n' \
            $((index + 2)) "$fs" "$index" "$host"
        index=$((index + 1))
    done
}

# ost_stats TARGET [ID READ_BYTES WRITE_BYTES]...: job_stats, with requests of 10 bytes.
ost_stats() {
    printf 'obdfilter.%s.job_stats=\njob_stats:\n' "$1"
    shift
    while (($#)); do
        echo "- job_id:          $1"
        echo "  snapshot_time:   $NOON"
        echo "  read_bytes:      { samples: $(($2 / 10)), unit: bytes, min: 10, max: 10, sum: $2 }"
        echo "  write_bytes:     { samples: $(($3 / 10)), unit: bytes, min: 10, max: 10, sum: $3 }"
        echo "  punch:           { samples: 0, unit:  reqs }"
        shift 3
    done
}

# mdt_stats TARGET [ID OPENS RENAMES]...
mdt_stats() {
    printf 'mdt.%s.job_stats=\njob_stats:\n' "$1"
    shift
    while (($#)); do
        echo "- job_id:          $1"
        echo "  snapshot_time:   $NOON"
        echo "  open:            { samples: $2, unit:  reqs }"
        echo "  rename:          { samples: $3, unit:  reqs }"
        echo "  samedir_rename:  { samples: $3, unit:  reqs }"
        shift 3
    done
}

# rows FILE [FIELDS]: a table without its header, cut to FIELDS, on one line.
rows() {
    local text
    text=$(cat "$1") || return
    tail -n +2 <<<"$text" | cut -d , -f "${2:-1-}" | paste -s -d ' '
}

# names FOLDER: its entries on one line.
names() {
    (cd "$1" && echo *)
}

# fake_command NAME: makes standard input the body of the command bin/NAME, which may use these helpers.
fake_command() {
    mkdir -p bin
    { printf '#!/bin/bash\nsource %q\n' "${BASH_SOURCE[0]}" && cat; } >"bin/$1"
    chmod +x "bin/$1"
}
