#!/usr/bin/env bats
# The finding over_quota.

load ../helpers
load ../quotas

PEOPLE='"darshan_log_dirs": "logs", "user_names": {"1001": "ada", "1002": "bob"}'

setup() {
    quota_site "$PEOPLE"', "user_groups": {"ada": ["staff", "optics"]}'
}

# job ID MINUTES [FIELD=VALUE...]: ten minutes of ada's, that long after noon. It writes 1 KiB.
job() {
    TZ=UTC "$TOOLS/darshan_log" "jobid=$1" uid=1001 user=ada "start=$((NOON + $2 * 60))" runtime=600 \
        write=1024 "${@:3}" logs/ >/dev/null
}

# ada MINUTES ROW: a sample of her quota on scratch, beside bob's, which is always full.
ada() {
    lfs_all usr "ada $2" 'bob 2000' | sample $((NOON + $1 * 60))
}

# outcomes ID...: for each job the quotas in its findings, or else what became of the check.
outcomes() {
    local id files=()
    for id; do files+=("jobs/$id/diagnosis.json"); done
    show "${files[@]}" | jq -r '[(.findings[] | select(.code == "over_quota") | .figures | "\(.kind):\(.name)"),
        (.unchecked[] | select(.code == "over_quota") | "unchecked"),
        (.caveats[] | select(.code == "soft_quota") | "soft")] | if . == [] then "no" else join("+") end' | xargs
}

@test "a job that wrote at a limit has the finding everywhere, however little it wrote" {
    job 1 0 runtime=6000
    job 2 0 write=0 read=1024 runtime=60
    job 3 0 mount=/gpfs runtime=60
    job 4 0 uid=1003 user=cy runtime=6000
    ada 5 2000
    lfs_all usr '1003 2000' | sample $((NOON + 300))
    mount_site -c tokiofs.conf
    same "$(outcomes 1 2 3 4)" "user:ada no unchecked user:cy"
    same "$(jq -c '[.verdict, (.findings[0] | .severity, .cost_s, .at_most_s, .filesystem, .figures.used_bytes)]' \
        "$MNT/jobs/1/diagnosis.json")" '["causes_found","possible",null,null,"scratch",2048000]'
    contains "$(words jobs/1/diagnosis.txt)" \
        "At 2024-03-05 12:05, during the run, user ada on scratch was at the hard limit of 1.95 MiB"
    grep -q 'A quota was at its limit' "$MNT/jobs/1/report.html"
    same "$(tail -n +2 "$MNT/days/2024-03-05/findings.csv" | cut -d , -f 1-5 | xargs)" \
        "1,ada,over_quota,, 4,cy,over_quota,,"
    same "$(grep -c over_quota "$MNT/users/ada/2024-03-05/findings.csv")" 1
}

@test "only a hard limit or a grace that has run out blocks, for bytes or for files" {
    for id in 1 2 3 4 5; do job "$id" $((id * 100)) runtime=60; done
    ada 100 '1500* 1000 2000 2d'
    ada 200 '1500* 1000 2000 expired'
    ada 300 '1 0 0 - 20* 10 20 -'
    ada 400 '[1999]'
    ada 500 '999 1000 2000 - 5* 10 20 -'
    same "$(outcomes 1 2 3 4 5)" "soft user:ada user:ada unchecked no"
    contains "$(words jobs/1/diagnosis.txt)" "That blocks nothing until the grace runs out."
}

@test "a sample outside the run counts only if it can speak for it" {
    ada 0 2000 && ada 60 10 && ada 120 10 && ada 180 2000
    job 1 10 runtime=60                # just after a full sample
    job 2 45 runtime=60                # nearer to the one after the clean-up
    job 3 125 runtime=60               # too small to have filled it
    job 4 125 runtime=60 write=3000000 # large enough
    job 5 170 runtime=60               # just before a full sample
    job 6 300 runtime=60               # two hours after the last
    ada 1440 2000 && ada 2880 2000
    job 7 2000 runtime=60 # between two daily samples
    same "$(outcomes 1 2 3 4 5 7)" "user:ada no no user:ada user:ada user:ada"
    rm daily/2024-03-0[67]/quotas.txt
    same "$(outcomes 6)" unchecked
}

@test "a grace that ran out only after the run is no finding" {
    job 1 40 runtime=60
    job 2 55 runtime=60
    ada 0 '1500* 1000 2000 50m' && ada 60 '1500* 1000 2000 expired'
    same "$(outcomes 1 2)" "soft user:ada"
}

@test "groups, projects and filesets count where a name ties the job to them" {
    {
        lfs_all usr 'ada 1'
        lfs_all grp 'staff 2000' 'optics 2000' 'acoustics 2000'
        lfs_all prj 'lens 2000' '77 2000'
        mm_report 'USR 1001 ada 2000 work' 'USR 1001 ada 1 home' 'FILESET 3 lens 1990 - 10'
    } | sample "$NOON"
    id=0
    for mount in /scratch{,/optics,/acoustics,/lens,/77} /gpfs{/work,/home,/home/lens,/other}; do
        job $((++id)) 0 runtime=60 "mount=$mount"
    done
    same "$(outcomes {1..5})" "group:staff group:optics group:staff group:staff+project:lens group:staff"
    same "$(outcomes {6..9})" "user:ada no fileset:lens unchecked"
    same "$(show days/2024-03-05/findings.csv | grep over_quota | cut -d , -f 1 | sort | xargs)" "1 2 3 4 4 5 6 8"
}

@test "a broken log leaves the check unmade, and a site without quotas never hears of it" {
    job 1 0 runtime=60
    echo 'no quotas at all' | log 2024-03-05 quotas.txt
    contains "$(words jobs/1/diagnosis.txt)" "over_quota: a log of quotas could not be read"
    contains "$(show days/2024-03-05/findings.csv)" "without some quotas, which could not be read"
    sed -i /quota_files/d tokiofs.conf
    lacks "$(show jobs/1/diagnosis.json days/2024-03-05/findings.csv)" quota
    fails_with "No such file" show users/ada/quota.txt
}

@test "a job's snapshot has only the rows that its diagnosis used, and gives the same one" {
    job 1 10 runtime=60
    job 2 2000 runtime=60 mount=/gpfs
    for minutes in 0 60; do
        { lfs_all usr '1001 1.5M* 1M 2M none' 'bob 1' && lfs_all grp 'staff [1]' 'optics 1' 'acoustics 1'; } |
            sample $((NOON + minutes * 60))
    done
    "$TOKIOFS" snapshot -c tokiofs.conf --job 1 one
    same "$(grep ::0: one/quota_files/quotas.txt | cut -d : -f 10 | sort -u | xargs)" "ada staff"
    run -1 grep -r bob one
    same "$(CONFIG=one/tokiofs.conf outcomes 1)" user:ada
    same_bytes <(CONFIG=one/tokiofs.conf show jobs/1/diagnosis.txt) <(show jobs/1/diagnosis.txt)
    "$TOKIOFS" snapshot -c tokiofs.conf --job 2 two
    same "$(CONFIG=two/tokiofs.conf outcomes 2)" unchecked
}

@test "job_stats show the writes of a job without a log" {
    quota_site '"sacct_files": "sacct.txt", "lustre_jobstats_files": "daily/%Y-%m-%d/job_stats"'
    printf '%s\n' 'JobID|User|Account|State|Start|End' \
        {1,2}'|ada|lens|FAILED|2024-03-05T12:00:00|2024-03-05T12:10:00' >sacct.txt
    for step in 0 1 2; do
        printf 'BEGIN %d\nobdfilter.scratch-OST0000.job_stats=\njob_stats:\n' $((NOON + step * 300))
        for entry in 1:write 2:read; do
            printf -- '- job_id: %d\n  snapshot_time: %d\n' "${entry%:*}" $((NOON + step * 300))
            for kind in read write; do
                count=$([[ $kind == "${entry#*:}" ]] && echo $((step + 1)) || echo 0)
                echo "  ${kind}_bytes: { samples: $count, unit: bytes, min: 0, max: 4096, sum: $((count * 4096)) }"
            done
        done
    done | log 2024-03-05 job_stats
    { lfs_all usr 'ada 2000' && lfs_all prj 'lens 2000'; } | sample $((NOON + 60))
    same "$(outcomes 1 2)" "user:ada+project:lens no"
}
