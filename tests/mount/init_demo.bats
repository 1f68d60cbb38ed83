# `tokiofs init` on the demo site, without its config, gives the answers that the config does.
load ../helpers

DAY=2024-03-05

# surveyed OPTIONS...: sets SITE, and CONFIG to what init makes of a copy that has only the data.
surveyed() {
    demo_site --end 2024-03-06 --days 1 --jobs-per-day 12 --step 300 "$@"
    local copy
    copy=$(mktemp -d "$BATS_TEST_TMPDIR/site.XXX")
    cp -a "$SITE/." "$copy"
    rm "$copy"/*.conf "$copy/story.json"
    CONFIG=$copy.conf
    TZ=UTC "$TOKIOFS" init "$copy" >"$CONFIG" 2>"$CONFIG.said"
    run -1 grep -E 'not recognised|^  failed' "$CONFIG.said"
}

# agrees PATH...: both configs give the same files.
agrees() {
    same_bytes <("$TOKIOFS" cat -c "$CONFIG" "$@") <("$TOKIOFS" cat -c "$SITE/tokiofs.conf" "$@")
}

has_setting() {
    contains "$(grep -v '^ *//' "$CONFIG")" "$1"
}

@test "the whole site has the same jobs, health and top, under the same names" {
    surveyed --with lmt,h5lmt
    same_bytes <("$TOKIOFS" ls -c "$CONFIG" fs) <("$TOKIOFS" ls -c "$SITE/tokiofs.conf" fs)
    agrees days/$DAY/{jobs,events}.csv fs/{scratch,work}/$DAY/top.txt \
        fs/{scratch,work,project,home}/$DAY/health.txt fs/project/$DAY/{io,pools,quotas}.csv
    job=$(jq -r '[.jobs[] | select(.role != "ordinary")][0].jobid' "$SITE/story.json")
    agrees "jobs/$job/"{diagnosis.txt,nodes.txt}

    contains "$(<"$CONFIG")" '// "lmt_databases": {'
    contains "$(<"$CONFIG")" '// "globus_elasticsearch_files"'
    has_setting '"lmt_timestep": 300'
    has_setting '"^meta\\d+$": "mdtarget"'
    contains "$(<"$CONFIG.said")" 'No further source would add much'
}

@test "so has each other scheduler's site, in another zone" {
    for pair in pbs:Asia/Tokyo flux:America/New_York lsf:Asia/Kolkata; do
        surveyed --scheduler "${pair%:*}" --timezone "${pair#*:}" --only darshan,sacct,lfs,jobstats
        has_setting "\"timezone\": \"${pair#*:}\""
        agrees fs/scratch/$DAY/{top,health}.txt
        # Nothing in these files names the system.
        same_bytes <(jobs_without_system "$CONFIG") <(jobs_without_system "$SITE/tokiofs.conf")
    done
}

jobs_without_system() {
    "$TOKIOFS" cat -c "$1" days/$DAY/jobs.csv | /usr/bin/python3 -c '
import csv, sys
for row in csv.DictReader(sys.stdin):
    print({key: value for key, value in row.items() if key != "system"})'
}

@test "without lfs df, the OSTs that jobs used show which backend is mounted where" {
    surveyed --only darshan,lmt
    has_setting '"scratch": "lfs01"'
    has_setting '"work": "lfs02"'
    contains "$(<"$CONFIG")" 'A guess: no other lustre mount is left'
    agrees fs/{scratch,work}/$DAY/io.csv
    contains "$(<"$CONFIG.said")" 'The source that would add most is slurm'
}

@test "without any mount point, file systems keep their backends' names" {
    surveyed --only h5lmt,jobstats --timezone Europe/Berlin
    has_setting '"timezone": "Europe/Berlin"'
    same "$("$TOKIOFS" ls -c "$CONFIG" fs | grep -v "[.]" | xargs)" 'lfs01 lfs02'
    same_bytes <("$TOKIOFS" cat -c "$CONFIG" fs/lfs01/$DAY/io.csv) \
        <("$TOKIOFS" cat -c "$SITE/tokiofs.conf" fs/scratch/$DAY/io.csv)
}
