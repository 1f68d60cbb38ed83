#!/usr/bin/env bats
# The health files on the demo site: each planted trouble is named, and nothing else is.

load ../helpers
load ../health

story() {
    jq -r "$1" "$SITE/story.json"
}

# is_dated_within TROUBLE CODE: the finding's first and last observation lie within the planted trouble.
is_dated_within() {
    local first last
    read -r first last < <(finding "$MNT/fs/scratch/$(story ".troubles.$1.day")" "$2" \
        '"\(.first_seen) \(.last_seen)"')
    (($(date -d "$first" +%s) >= $(story ".troubles.$1.start_s")))
    (($(date -d "$last" +%s) <= $(story ".troubles.$1.end_s")))
}

matches_story() {
    mount_site -c "$SITE/tokiofs.conf"
    cd "$MNT/fs" || return
    local healthy
    mapfile -t healthy < <(story '.filesystems | to_entries[] |
        "\(.key)/\(.value.healthy_days[])/health.json"')
    ((${#healthy[@]} > 10))
    same "$(jq -r '.status + (.findings | tostring)' "${healthy[@]}" | sort -u)" "OK[]"

    local day
    day=scratch/$(story .troubles.gap.day)
    same "$(verdict "$day")" "UNKNOWN data_gap:UNKNOWN missing_samples:WARN"
    contains "$(finding "$day" data_gap .evidence)" \
        "no sample for $(story '.troubles.gap | (.end_s - .start_s) / 3600')h 00m"

    day=scratch/$(story .troubles.failover.day)
    same "$(verdict "$day")" "WARN failover:WARN"
    wanted=$(story .troubles.failover.partner_address)
    same "$(finding "$day" failover '.subjects[]')" "$wanted"
    is_dated_within failover failover

    day=scratch/$(story .troubles.busy_mds.day)
    same "$(verdict "$day")" "CRIT mds_busy:CRIT ost_imbalance:WARN"
    is_dated_within busy_mds mds_busy

    day=scratch/$(story .last_whole_day)
    same "$(verdict "$day")" "CRIT ost_time_until_full:CRIT ost_full:WARN ost_imbalance:WARN"
    wanted=$(story .troubles.full_ost.target)
    same "$(finding "$day" ost_full '.subjects[]')" "$wanted"

    same "$(verdict "scratch/$(story '.first_day + ".." + .last_whole_day')")" \
        "CRIT ost_time_until_full:CRIT mds_busy:CRIT data_gap:UNKNOWN failover:WARN mdt_failover:WARN slow_target:WARN ost_full:WARN ost_imbalance:WARN"
    # These files are public.
    run -1 grep -E "user[0-9]{2}|$(story .roles.filler)|$(story .roles.mds_storm)" \
        health.* scratch/health.* scratch/*/health.*
}

@test "each trouble is named on its day, and healthy days and file systems raise nothing" {
    demo_site --end 2024-03-06
    matches_story
}

@test "the same holds for another seed, across a change of the clocks" {
    demo_site --seed 7 --end 2024-11-08 --days 7 --jobs-per-day 5 --only lfs,lctl,hdf5,mmperfmon,jobstats
    matches_story
}

@test "a site that ends now has its latest state in every form" {
    need_program promtool
    demo_site --days 5 --jobs-per-day 2 --only lfs,lctl,hdf5,mmperfmon,collectd
    # Whether the full OST is still filling depends on the time of day.
    cp -a "$SITE" "$BATS_TEST_TMPDIR/site"
    sed -i '0,/^{/s//{ "health": {"ost_time_until_full_days": "off"},/' "$BATS_TEST_TMPDIR/site/tokiofs.conf"
    mount_site -c "$BATS_TEST_TMPDIR/site/tokiofs.conf"
    cd "$MNT/fs"
    same "$(cut -d , -f 1,2 health.csv | xargs)" \
        "filesystem,status burst,OK project,OK scratch,WARN work,OK"
    same "$(verdict scratch)" "WARN ost_full:WARN ost_imbalance:WARN"
    same "$(head -n 1 health.txt)" "All file systems: WARN"
    same "$(awk 'NR > 4 && NR < 9 { print $1 }' health.txt | xargs)" "scratch burst project work"
    grep -q '^WARN  *ost_full  *The fullest OST, OST0007, is 9[0-4]\.[0-9]% full' scratch/health.txt

    same "$(unchecked project failover)" "the check is for Lustre, and no data show that it is one"
    lacks "$(<project/health.txt)" failover

    promtool check metrics <health.prom
    same "$(metric health.prom 'status{filesystem="scratch"}')" 1
    same "$(metric health.prom 'check_status{filesystem="work",check="ost_full"}')" 0
    wanted=$(finding scratch ost_full '.value / 100')
    same "$(metric health.prom 'ost_full_ratio{filesystem="scratch"}')" "$wanted"
    prints_nothing metric health.prom 'ost_full_ratio{filesystem="project"}'
}

@test "a story that ended long ago is UNKNOWN, and tells what was last seen" {
    demo_site --end 2024-03-06
    mount_site -c "$SITE/tokiofs.conf"
    cd "$MNT/fs"
    same "$(tail -n +2 health.csv | cut -d , -f 2-10 | sort -u)" UNKNOWN,,,,,,,,
    same "$(verdict scratch)" \
        "UNKNOWN stale_data:UNKNOWN ost_full:UNKNOWN ost_imbalance:UNKNOWN ost_time_until_full:UNKNOWN"
    contains "$(finding scratch ost_full .evidence)" "When last seen: The fullest OST, OST0007, was"
    same "$(jq -c .passed work/health.json)" '[]'
    run -1 grep _ratio health.prom
}

@test "HDF5, H5LMT and LMT give one verdict on the busy metadata server" {
    demo_site --end 2024-03-06 --days 1 --osts 4 --step 300 --jobs-per-day 1 --only hdf5,h5lmt,lmt
    local conf
    for conf in tokiofs h5lmt lmt; do
        mount_site -c "$SITE/$conf.conf"
        same "$(finding "$MNT/fs/scratch/2024-03-05" mds_busy .status)" CRIT
        same "$(verdict "$MNT/fs/work/2024-03-05")" OK
    done
    same "$(finding "$MNT/fs/scratch/2024-03-05" ost_full .status)" WARN
    contains "$(unchecked "$MNT/fs/work/2024-03-05" target_degraded)" "lfs df"
}
