#!/usr/bin/env bats
# `tokiofs check` on the demo with one mistake planted at a time. Each test pastes the line that the
# finding gives, and sees that nothing is left to report.
# shellcheck disable=SC2016 # the fields are awk's, and the $ a pattern's

load ../helpers
load ../tiny_site

teardown() {
    stop_hanging
    unmount_all
}

# copy_site OPTIONS...: the test's own demo site, in the working folder.
copy_site() {
    demo_site --days 3 --osts 16 --step 300 "$@"
    cd "$BATS_TEST_TMPDIR" || return
    rm -rf site
    cp -r "$SITE" site
    cd site || return
}

names_site() {
    copy_site --only darshan,lfs,lctl,jobstats,df,mmdf,quotas,hdf5
}

jobs_site() {
    copy_site --only darshan,sacct,jobstats "$@"
}

# set_key LINE: puts the line in the config, in place of its key.
set_key() {
    /usr/bin/python3 -IS - "$1" <<'END'
import json, re, sys
config = json.loads(re.sub(r"(?m)^\s*//.*", "", open("tokiofs.conf").read()))
config.pop(sys.argv[1].split('"')[1], None)
open("tokiofs.conf", "w").write("{" + sys.argv[1] + json.dumps(config)[1:])
END
}

findings() {
    "$TOKIOFS" check -c tokiofs.conf >../report || return
    grep -q '^ok  *cache ' ../report || return
    sed -E '/^ok |^warning +mount |see below\)$/d' ../report
}

is_silent() {
    prints_nothing findings
    lacks "$(<../report)" 'see below'
}

# is_cured TEXT...: there is one finding, it has each text, and its line cures it.
is_cured() {
    local found text
    found=$(findings)
    echo "$found"
    same "$(grep -c '^warning ' <<<"$found")" 1
    for text; do
        contains "$found" "$text"
    done
    set_key "${found##* the config: }"
    is_silent
}

# rewrite NAME COMMAND...: filters each day's log of that name, and leaves it uncompressed.
rewrite() {
    local file
    find daily -name "$1.gz" -exec gunzip {} +
    for file in daily/*/"$1"; do
        "${@:2}" <"$file" >../rewritten
        mv ../rewritten "$file"
    done
}

@test "a sound site has no finding, under each scheduler and in zones on both sides of UTC" {
    copy_site
    is_silent
    jobs_site --scheduler pbs --timezone Asia/Kolkata
    is_silent
    jobs_site --scheduler flux
    is_silent
    jobs_site --scheduler lsf --healthy --seed 7 --timezone Pacific/Auckland
    is_silent
}

@test "a site that stopped two years ago is one warning, until it is called an archive" {
    copy_site --end "$(date -d '2 years ago' +%F)"
    findings
    same "$(awk '$1 == "ok" && $2 != "mount" { print $2 }' ../report | xargs)" 'config cache xtdb2proc'
    is_cured 'old data' darshan hdf5 hpss_hsi_files isdct jobsdb mmperfmon quota sacct_files \
        '"archived": ["all"],'
    "$TOKIOFS" cat -c tokiofs.conf status/sources.csv >../sources.csv
    same "$(head -1 ../sources.csv)" source,instance,state,detail

    sed -i 's/"archived": \["all"\],//' tokiofs.conf
    "$TOKIOFS" snapshot -c tokiofs.conf -j "$(jq -r .roles.slow_ost story.json)" ../saved >/dev/null
    cd ../saved
    is_silent
}

@test "one source or file system that stopped is found by the data's times" {
    names_site
    local days=(daily/*) file
    for file in "${days[@]: -3}"; do # new files with old contents
        cp "${days[0]}/lfs02.hdf5" "$file"
    done
    findings
    same "$(awk '$2 == "hdf5" && /TOKIO/ { print $1, $3 }' ../report | xargs)" 'ok scratch warning work'
    is_cured 'warning  hdf5 work ' "${days[0]#*/}" '"archived": ["hdf5 work"],'

    rewrite osts.txt awk -v end=$((EPOCHSECONDS - 6 * 3600)) '/^BEGIN/ { at = $2 } at < end || !/lfs02/'
    is_cured 'warning  lfs_df work ' '"archived": ["hdf5 work", "lfs_df work"],'

    rewrite job_stats.txt awk -v end=$((EPOCHSECONDS - 50 * 3600)) \
        '/^BEGIN/ { at = $2; skips = 0 } /job_stats=/ { skips = /lfs02/ && at > end } !skips'
    is_cured 'warning  job_stats work '
}

@test "archives that are still written, but with every cell missing, are old" {
    names_site
    /usr/bin/python3 - daily/*/lfs02.hdf5 <<'END'
import sys, h5py
for path in sys.argv[1:]:
    with h5py.File(path, "r+") as archive:
        for name, dataset in archive["datatargets"].items():
            if name != "timestamps":
                dataset[...] = -0.0
END
    is_cured 'warning  hdf5 work ' 'every cell'
}

@test "of undated files, the one with the newest data counts" {
    jobs_site --scheduler pbs --timezone Asia/Kolkata
    sed -i 's|accounting/%Y%m%d|accounting/*|' tokiofs.conf
    echo '03/05/2020 10:00:00;Q;1.server;queue=workq' >pbs/server_priv/accounting/20200305
    is_silent
}

@test "a mount point, a Lustre name or a GPFS device without a name is one finding" {
    names_site
    set_key '"mount_to_fsname": {"^/work": "work", "^/project": "project", "^/burst": "burst", "^/home": "home"},'
    is_cured 'no name for /scratch' Quotas '{"^/scratch(/|$)": "scratch", "^/work": "work",'
    set_key '"fsname_to_backend_name": {"work": "lfs02", "project": "gpfs01"},'
    is_cured 'two names scratch and lfs01' '"scratch": "lfs01"'
    set_key '"fsname_to_backend_name": {"scratch": "lfs01", "work": "lfs02"},'
    is_cured 'quota has gpfs01' '"project": "gpfs01"'
    sed -i 's|, "^/home": "home"||' tokiofs.conf
    is_cured 'no name for /home' 'logs of df'
}

@test "a slip, swapped names and a pattern that is too wide are each one finding" {
    names_site
    sed -i 's|"^/scratch": "scratch"|"^/scratch": "Scratch"|' tokiofs.conf
    is_cured 'Scratch should be scratch'
    sed -i 's|"work": "daily|"wrok": "daily|' tokiofs.conf
    is_cured 'In hdf5_files, wrok should be work'
    sed -i 's|"work": "daily|"lustre2": "daily|' tokiofs.conf
    is_cured 'lustre2 should be work'
    sed -i 's|"lfs02"|"lsf02"|' tokiofs.conf
    is_cured '"work": "lfs02"'
    set_key '"fsname_to_backend_name": {"scratch": "lfs02", "work": "lfs01", "project": "gpfs01"},'
    is_cured '{"scratch": "lfs01", "work": "lfs02", "project": "gpfs01"}'
    set_key '"mount_to_fsname": {"^/(scratch|work)": "scratch", "^/project": "project", "^/burst": "burst", "^/home": "home"},'
    is_cured '/work is lfs02' '"^/work(/|$)": "work"'
}

@test "a reversed map, swapped archives and another file system's name are each one finding" {
    names_site
    set_key '"fsname_to_backend_name": {"lfs01": "scratch", "lfs02": "work", "gpfs01": "project"},'
    is_cured 'wrong way round' '{"scratch": "lfs01", "work": "lfs02", "project": "gpfs01"}'
    sed -i 's/lfs01.hdf5/X/; s/lfs02.hdf5/lfs01.hdf5/; s/X/lfs02.hdf5/' tokiofs.conf
    is_cured 'scratch should be work, as its files have the OSTs of lfs02; work should be scratch'
    sed -i 's|"project": \["daily|"proj": ["daily|' tokiofs.conf
    is_cured 'In mmdf_files, proj should be project'
    sed -i 's|"^/project": "project"|"^/project": "scratch"|' tokiofs.conf
    is_cured 'both /scratch (lustre) and /project (gpfs)' '"^/project": "project"'
    sed -i 's|"^/scratch": "scratch"|"^/scratch": "project"|' tokiofs.conf
    is_cured '"^/scratch": "scratch"'
}

@test "a burst buffer needs a name once it has series, and a terminal gets the finding wrapped" {
    copy_site --only darshan,collectd
    sed -i 's|"^/burst"|"^/bb"|' tokiofs.conf
    script -qec "'$TOKIOFS' check -c tokiofs.conf" /dev/null </dev/null | tr -d '\r' >../screen
    grep -x 'warning  config' ../screen
    grep -x ' *"mount_to_fsname": {"^/burst.*},' ../screen
    prints_nothing awk '/^ / && !/{/ && length > 79' ../screen
    is_cured 'no name for /burst'
}

@test "without lfs df, the jobs show which servers are a mount point's" {
    jobs_site
    set_key '"fsname_to_backend_name": {"scratch": "lfs02", "work": "lfs01"},'
    is_cured 'Darshan and job_stats' '{"scratch": "lfs01", "work": "lfs02"}'
}

@test "Darshan alone needs no names, and is told how to give them" {
    jobs_site
    run -0 "$TOKIOFS" check --darshan darshan
    lacks "$(grep -v '^warning  mount ' <<<"$output")" warning
    contains "$output" '"^/scratch(/|$)": "scratch"'
}

@test "a YAML config gets a line of YAML" {
    jobs_site
    printf '%s\n' 'timezone: America/Los_Angeles' 'darshan_log_dirs: darshan' \
        'mount_to_fsname: {"^/w\\w+": work}' >tokiofs.conf
    local found
    found=$(findings)
    contains "$found" 'the config: mount_to_fsname: {'
    contains "$found" '"^/w\\w+": "work"}'
    sed -i '$d' tokiofs.conf
    echo "${found##* the config: }" >>tokiofs.conf
    is_silent
}

@test "a key that may hold a secret is not printed" {
    names_site
    set_key '"lmt_databases": {"Work": {"sqlite": "none.sqlite3", "password": "hunter2"}},'
    run -1 "$TOKIOFS" check -c tokiofs.conf
    contains "$output" 'In lmt_databases, Work should be work'
    lacks "$output" hunter2
}

@test "a wrong zone is found, whether it is off by hours, by a part of one, or by most of a day" {
    jobs_site
    local zone
    for zone in America/Denver Asia/Kathmandu Pacific/Kiritimati; do
        set_key "\"timezone\": \"$zone\","
        is_cured 'time zone is surely off' '"timezone": "America/Los_Angeles",'
    done
}

@test "a zone that is wrong only after the clocks change is found" {
    jobs_site --end 2024-03-12
    set_key '"archived": "all",'
    is_silent
    set_key '"timezone": "Etc/GMT+8",'
    is_cured '(UTC-08:00)' '"timezone": "America/Los_Angeles",'
}

@test "PBS's stamps, and else the names of Darshan's logs, show the zone" {
    jobs_site --scheduler pbs --timezone Asia/Kolkata
    set_key '"timezone": "UTC",'
    is_cured 'records of PBS' '"timezone": "Asia/Kolkata",'
    jobs_site --scheduler flux
    set_key '"timezone": "Europe/Berlin",'
    is_cured 'probably off' '"timezone": "America/Los_Angeles",'
}

@test "without Darshan, job_stats show the zone, and that records are of other times" {
    copy_site --only sacct,jobstats
    set_key '"timezone": "America/Denver",'
    is_cured 'those of job_stats' '"timezone": "America/Los_Angeles",'
    # Another cluster has the same numbers.
    rewrite job_stats.txt awk '$2 == "job_id:" && $3 ~ /^4[0-9]+$/ { $3 += 20 } 1'
    is_cured 'another cluster'
}

@test "the pattern of Lustre's ids is worked out" {
    jobs_site
    rewrite job_stats.txt awk '$2 == "job_id:" && $3 ~ /^[0-9]+$/ { $3 = "app" $3 % 3 "x:" $3 ":nid" $3 % 97 } 1'
    is_cured 'without lustre_jobid_name' '"lustre_jobid_name": "%e:%j:%H",'
    set_key '"lustre_jobid_name": "%j:%e:%H",'
    is_cured '"lustre_jobid_name": "%e:%j:%H",'
}

@test "job_stats that name no job, or other jobs than Darshan's, are reported" {
    jobs_site
    rewrite job_stats.txt sed -E 's/(job_id: +)4/\17/'
    is_cured 'although Darshan' '"check_ignore": ["job_stats_ids"],'
    set_key '"check_ignore": [],'
    rewrite job_stats.txt sed -E 's/(job_id: +)7....(..)/\1dd.50\2/'
    is_cured jobid_var
}

@test "records of another cluster, of some users or without JobIDRaw are each one finding" {
    jobs_site
    rewrite sacct.txt sed -E 's/^4([^|]*)\|4/7\1|7/'
    is_cured 'another cluster' '"check_ignore": ["job_records osprey"],'
    jobs_site
    rewrite sacct.txt grep -E '^JobID|\|user0[1-4]\|'
    is_cured 'sacct -a'
    jobs_site
    rewrite sacct.txt cut -d '|' -f 1,3-
    is_cured 'no JobIDRaw'
}

@test "logs with process ids are a fault, except under Flux" {
    jobs_site --scheduler flux
    cp -r darshan ../pids
    jobs_site
    rm -r darshan
    mv ../pids darshan
    is_cured 'a process id' DARSHAN_JOBID
}

@test "when every source hangs, their file system is blamed and not the cache" {
    hanging_site
    local key keys=
    for key in lfsstatus_{fullness,map} lustre_jobstats df quota sacct globus_log hpss_hsi isdct; do
        keys+="\"${key}_files\": \"hanging/%Y-%m-%d/log\", "
    done
    echo "{$keys \"source_timeout\": \"200ms\"}" >tokiofs.conf
    kill -STOP "$HANGING_FS"
    fails_with 'file system that they share' "$TOKIOFS" check -c tokiofs.conf
}
