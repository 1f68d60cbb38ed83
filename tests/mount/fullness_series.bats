#!/usr/bin/env bats
# Fullness falls back between `lfs df` logs and the time series.

load ../helpers
load ../space

setup_file() {
    demo_site --end 2024-03-07
}

# The series have 4 to 6 March, and the logs only the 5th.
site_with() {
    cd "$BATS_TEST_TMPDIR" || return
    lustre_site '"hdf5_files": {"lfs01": "'"$SITE"'/daily/%Y-%m-%d/lfs01.hdf5"},
        "lfsstatus_fullness_providers": '"$1"
    df_sample "$NOON" lfs01 250 | log 2024-03-05 osts.txt
}

# The number of samples on each day.
samples() {
    "$TOKIOFS" cat -c tokiofs.conf fs/lfs01/2024-03-04T23:00..2024-03-06T02:00/fullness.csv |
        tail -n +2 | cut -c 1-10 | uniq -c | awk '{ print $1 }' | xargs
}

provider_at() {
    "$TOOLS/lustre_at" tokiofs.conf lfs01 "$1" | cut -d ' ' -f 1,2
}

@test "the series fill the days that the logs lack, at one sample in five minutes" {
    site_with '["nersc_lfsstate", "hdf5"]'
    same "$(samples)" "12 1 24"
    mount_site -c tokiofs.conf
    [[ $(sed -n 2p "$MNT/fs/lfs01/2024-03-06/ost_fullness.csv") =~ \
        ^2024-03-06T00:00:00Z,OST0000,[0-9]+,[0-9]+,,[0-9.]+,ok$ ]]
}

@test "the order of providers decides, and one that is left out is not asked" {
    site_with '["hdf5", "nersc_lfsstate"]'
    same "$(samples)" "12 288 24"
    site_with '["lfs_df"]'
    same "$(samples)" 1
}

@test "the logs fill the days that the series lack" {
    site_with '["series", "lfs_df"]'
    df_sample $((NOON - 365 * 86400)) lfs01 100 | log 2023-03-06 osts.txt
    same "$("$TOKIOFS" cat -c tokiofs.conf fs/lfs01/2023/fullness.json | jq -r .provider)" lfs_df
}

@test "a look-up leaves a stale sample for a later provider's fresh one" {
    site_with '["lfs_df", "series"]'
    same "$(provider_at $((NOON + 3600)))" "lfs_df $NOON"
    same "$(provider_at $((NOON + 4 * 3600 + 1)))" "series $((NOON + 4 * 3600))"
    same "$(provider_at $((NOON - 3600)))" "series $((NOON - 3600))"
    contains "$(provider_at latest)" series
}

@test "df is not used for a file system whose series have OSTs" {
    site_with '["hdf5"], "mount_to_fsname": {"^/lfs01": "lfs01"}, "df_files": "df.txt"'
    { echo "BEGIN $((NOON + 9 * 86400))" && df_bytes /lfs01 7 7; } >df.txt
    same "$("$TOKIOFS" ls -c tokiofs.conf fs/lfs01 | grep ^2 | tail -n 1)" 2024-03-06
    fails_with "No such file" table lfs01/2024-03-14/fullness.csv
    sed -i 's/\["hdf5"\]/[]/' tokiofs.conf
    same "$(table lfs01/2024-03-14/fullness.csv 2)" 7168
}
