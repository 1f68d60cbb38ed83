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

# agrees ROWS FILE KIND FIELDS: in any order, they are those fields of the expected rows.
agrees() {
    local expected
    expected=$(awk -F '\t' -v file="$2" -v kind="$3" '$1 == file && $2 == kind' "$SAMPLES/expected.tsv" |
        cut -f "$4" | tr '\t' , | sort)
    same "$(sort <<<"$1")" "$expected"
}

@test "df gives every expected row" {
    for file in df-kib.txt df-type-bytes.txt; do
        place df_files "$file"
        agrees "$(for fs in data plain unlimited; do table "$fs" fullness 2-4; done)" "$file" fs 5-7
    done
    place df_files df-inodes.txt
    same "$(table data inodes 3-5) $(table plain inodes 3-5)" "100,2,98 5242880,1,5242879"
    fails_with "No such file" "$TOKIOFS" cat -c tokiofs.conf fs/unlimited/2024-03/inodes.csv
}

@test "mmdf gives every expected row" {
    for file in mmdf-pools.txt mmdf-no-metadata-row.txt; do
        place mmdf_files "$file"
        agrees "$(table one fullness 2-4)" "$file" fs 5-7
        agrees "$(table one pools 2-5)" "$file" pool 4-7
        agrees "$(table one target_fullness 2-5)" "$file" target 4-7
        same "$(table one inodes 3,4)" 1332164000,430741822
    done
}

@test "ceph df gives every expected row" {
    for file in cephdf-old.json cephdf-pretty.json; do
        place ceph_df_files "$file"
        agrees "$(table one fullness 2-4)" "$file" fs 5-7
        agrees "$(table one pools 2-5)" "$file" pool 4-7
    done
}
