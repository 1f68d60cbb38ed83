# Summaries, OST correlations and UMAMI's bands, against pytokio's answers for real logs.
load ../helpers

setup_file() {
    need_shared
    mount_site -c "$SHARED/site/tokiofs.conf"
}

check() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/summaries.py" "$1" "$SHARED/data/records/expected" "${@:2}"
}

# mount_part KEY...: the sample site, with only those of its sources.
mount_part() {
    local site=$BATS_TEST_TMPDIR/site
    mkdir "$site" && ln -s "$SHARED"/site/{daily,darshan,db} "$site"
    grep -v '^ *//' "$SHARED/site/tokiofs.conf" |
        jq "{timezone, lmt_timestep, mount_to_fsname, fsname_to_backend_name, darshan_log_dirs $*}" \
            >"$site/conf"
    mount_site -c "$site/conf"
}

@test "each log alone has pytokio's summary, with its byte counts and times corrected" {
    mount_part
    cd "$MNT/jobs"
    check summary sample.darshan-only 4478544/darshan/logs/*vpicio*/summary.json
    check summary sample-2.darshan-only 4478544/darshan/logs/*dbscan*/summary.json
    check summary sample-badost.darshan-only 6265799/summary.json
    check summary sample-goodost.darshan-only 6909118/summary.json
    check summary noposix.darshan-only 83017637/summary.json
    check summary noposixopens.darshan-only 2568372269/summary.json
}

@test "joined with every source, a log has all of pytokio's keys, and fullness has its own times" {
    cd "$MNT/jobs/4478544/darshan/logs"
    check summary sample.joined-synthetic-series ./*vpicio*/summary.json
    check summary sample-2.joined-synthetic-series ./*dbscan*/summary.json
    check columns "$MNT/days/2017-03-20/summaries.csv"
}

@test "without the series, only their keys go" {
    mount_part , sacct_files, jobsdb, nersc_host, jobinfo_jobid_providers, xtdb2proc_file, \
        lfsstatus_fullness_files, lfsstatus_map_files
    cd "$MNT/jobs/4478544/darshan/logs"
    check summary sample.joined ./*vpicio*/summary.json
    check summary sample-2.joined ./*dbscan*/summary.json
}

@test "a job's two logs add up, and a coverage factor past 1.2 is withheld with its reason" {
    cd "$MNT/jobs/4478544"
    same "$(jq -c '[._datetime_start, ._datetime_end, .darshan_tot_bytes_read_posix,
        .darshan_tot_bytes_written_posix, (.darshan_io_time * 1000 | round), .coverage_factor]' \
        summary.json)" '[1490000867,1490001089,1649291067392,2199023259968,161770,null]'
    contains "$(jq -r '.notes[]' summary.json)" 'above 1.2'
    same "$(readlink fs/*)" ../../../fs/scratch2/2017-03-20T01:59:02..2017-03-20T02:11:39
    grep -q OST000e fs/scratch2/targets.csv
}

@test "the correlations and p-values are pytokio's, down to 2.5e-305" {
    check osts sample-badost "$MNT/jobs/6265799/darshan/osts.csv"
    check osts sample-goodost "$MNT/jobs/6909118/darshan/osts.csv"
    check osts sample_and_sample-2 "$MNT/jobs/4478544/darshan/osts.csv"
    check osts sample-badost "$MNT/days/2017-06-20/bad_osts.csv"
}

verdicts() {
    awk -F , 'NR > 1 && $6 != "ok" { printf "%s %s %.2f %s\n", $1, $2, $3, $6 }' "$MNT/$1"
}

@test "OST000e alone is slow for 6265799, and none is for 6909118" {
    same "$(verdicts jobs/6265799/darshan/osts.csv)" 'scratch1 OST000e -0.70 slow'
    prints_nothing verdicts jobs/6909118/darshan/osts.csv
    same "$(cut -d , -f 1,6 "$MNT/fs/scratch1/2017-06-20/targets/OST000e/jobs.csv" | xargs)" \
        'jobid,files 6265799,85'
}

@test "a small, fast run does not hide the slow OST" {
    same "$(verdicts days/2017/bad_osts.csv)" 'scratch1 OST000e -0.70 slow'
}

# The logs of those fourteen runs were never published, so no file can show this.
@test "UMAMI's percentiles and colours are those of pytokio's example" {
    check umami "$TOOLS/quartiles"
}
