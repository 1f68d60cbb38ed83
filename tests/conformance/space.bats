#!/usr/bin/env bats
# The samples of df, mmdf and ceph df, against the figures that a separate parser gave for them.

load ../helpers

SAMPLES=$SHARED/data/storage

setup() {
    need_shared
    cd "$BATS_TEST_TMPDIR" || return
}

# place KEY FILE: makes a site whose only log is FILE, with a stamp.
place() {
    local value='{"one": "log.txt"}'
    [[ $1 != df_files ]] || value='"log.txt"'
    { echo BEGIN 1709640000 && cat "$SAMPLES/$2"; } >log.txt
    echo '{"'"$1"'": '"$value"', "mount_to_fsname":
        {"^/srv/my data": "data", "^/srv/plain": "plain", "^/srv/unlimited": "unlimited"}}' >tokiofs.conf
}

# table FS NAME FIELDS
table() {
    "$TOKIOFS" cat -c tokiofs.conf "fs/$1/2024-03/$2.csv" | tail -n +2 | cut -d , -f "$3"
}

# expected FILE KIND FIELDS
expected() {
    awk -F '\t' -v file="$1" -v kind="$2" '$1 == file && $2 == kind' "$SAMPLES/expected.tsv" |
        cut -f "$3" | tr '\t' ,
}

@test "df gives every expected row" {
    for file in df-kib.txt df-type-bytes.txt; do
        place df_files "$file"
        same "$(for fs in data plain unlimited; do table "$fs" fullness 2-4; done)" "$(expected "$file" fs 5-7)"
    done
    place df_files df-inodes.txt
    same "$(table data inodes 3-5) $(table plain inodes 3-5)" "100,2,98 5242880,1,5242879"
    fails_with "No such file" "$TOKIOFS" cat -c tokiofs.conf fs/unlimited/2024-03/inodes.csv
}

@test "mmdf gives every expected row" {
    for file in mmdf-pools.txt mmdf-no-metadata-row.txt; do
        place mmdf_files "$file"
        same "$(table one fullness 2-4)" "$(expected "$file" fs 5-7)"
        same "$(table one pools 2-5 | sort)" "$(expected "$file" pool 4-7 | sort)"
        same "$(table one target_fullness 2-5)" "$(expected "$file" target 4-7)"
        same "$(table one inodes 3,4)" 1332164000,430741822
    done
}

@test "ceph df gives every expected row" {
    for file in cephdf-old.json cephdf-pretty.json; do
        place ceph_df_files "$file"
        same "$(table one fullness 2-4)" "$(expected "$file" fs 5-7)"
        same "$(table one pools 2-5 | sort)" "$(expected "$file" pool 4-7 | sort)"
    done
}
