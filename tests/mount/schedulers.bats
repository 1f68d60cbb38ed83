#!/usr/bin/env bats
# What holds under every scheduler: spellings, whose each log and each load is, and snapshots.

load ../helpers
load ../tiny_site

DAY=days/2024-03-05
WHEN=2024-03-05T12:00..2024-03-05T12:10
FLUX_ID=6731191091817518 # ƒuZZybuNNy

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export TZ=UTC
    mkdir -p logs
}

# pbs_job ID USER FROM TO: a finished job, with its times in seconds after noon.
pbs_job() {
    echo "03/05/2024 13:00:00;E;$1;user=$2 jobname=job queue=q ctime=$NOON start=$((NOON + $3))" \
        "exec_host=n1/0 end=$((NOON + $4)) Exit_status=0" >>records
}

# lsf_job NUMBER INDEX FROM TO
lsf_job() {
    echo "\"JOB_FINISH\" \"10.1\" $((NOON + $4)) $1 55001 0 1 $NOON 0 0 $((NOON + $3)) \"ann\" \"q\"" \
        '"" "" "" "login" "" "" "" "" "" 0 1 "n1" 64 60.0 "job" "./job" 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0' \
        "0 0 \"\" \"default\" 0 1 \"\" \"\" $2 0 0 \"\" \"\" \"\" \"\" 0 \"\" 0 \"\" -1 \"\" \"\"" >>records
}

# flux_job ID UID FROM TO: as `flux job list-inactive` has it, without a user's name.
flux_job() {
    echo "{\"id\": $1, \"userid\": $2, \"t_submit\": $NOON, \"t_run\": $((NOON + $3)), \"name\": \"job\"," \
        "\"t_cleanup\": $((NOON + $4)), \"state\": 64, \"result\": 1, \"nodelist\": \"n1\"}" >>records
}

# stats AT ID...: a sample in which each id has written AT bytes, AT seconds after noon.
stats() {
    local id entries=()
    for id in "${@:2}"; do entries+=("$id" 0 "$1"); done
    { echo "BEGIN $((NOON + $1))" && ost_stats fs-OST0000 "${entries[@]}"; } | log 2024-03-05 job_stats.txt
}

site() {
    lustre_site "\"darshan_log_dirs\": \"logs\", \"$1\": \"records\", ${2:-}"
}

show() {
    "$TOKIOFS" cat -c "${CONF:-tokiofs.conf}" "$1"
}

ids_are() {
    local name
    for name in "${@:2}"; do
        same "$(jq -r .jobid "$MNT/jobs/$name/info.json")" "$1"
    done
}

random_site_holds() {
    TOOLS=$TOOLS /usr/bin/python3 "$BATS_TEST_DIRNAME/schedulers_site.py" make "$1" "${SEED:-$2}"
    mount_site -c tokiofs.conf
    /usr/bin/python3 "$BATS_TEST_DIRNAME/schedulers_site.py" check "$1" "${SEED:-$2}" "$MNT"
}

@test "on a random PBS site, every file gives each log to the subjob that alone fits it" {
    random_site_holds pbs 1
}

@test "on a random LSF site likewise" {
    random_site_holds lsf 2
}

@test "on a random Flux site likewise, whatever number the log has" {
    random_site_holds flux 3
}

@test "each of PBS's spellings is the one job, and another server's id is not" {
    pbs_job 1234.srv.example ann 0 100
    pbs_job '123[4].srv.example' ann 0 100
    add_log 900 user=ann
    site pbs_accounting_files
    mount_site -c tokiofs.conf
    ids_are 1234 1234 1234.srv 1234.SRV.example 1234.srv@2024-03-05 1234@srv.example 1234@srv
    ids_are 123_4 123_4 123_4.srv '123[4]' '123[4].srv' '123[4].srv.example@2024-03'
    ids_are 123 '123[]' '123[].srv'
    ids_are 900 900 900.srv
    absent "$MNT"/jobs/{1234.other,1234.sr,1234.srv.elsewhere,900.other,'123[5].srv',1234.srv@2023,1234@sr}
    same "$(jq -r '[.. | .jobid? // empty] | join(" ")' "$MNT/compare/1234.srv/123[4].srv.json")" "1234 123_4"
    contains "$("$TOKIOFS" compare -c tokiofs.conf 1234.srv '123[4]')" "job 123_4"
}

@test "a log never goes to the job of a user whom only a name tells apart" {
    pbs_job 7.srv ann 0 600
    pbs_job 8.srv ann 0 600
    add_log 7 user=bob uid=55002
    add_log 8 user=bob uid=55002 pid=8
    site pbs_accounting_files
    mount_site -c tokiofs.conf
    absent "$MNT"/jobs/{7,8}/darshan
    same "$(rows "$MNT/$DAY/jobs.csv" 1,2,11)" "7,ann,false 8,ann,false 8,bob,true"
}

@test "at a copied site a log's name tells its user, though its uid is another account's here" {
    pbs_job 7.srv ann 0 600
    add_log 7 user=ann uid=55002
    site pbs_accounting_files '"user_names": {"55002": "local"}'
    same "$(show $DAY/jobs.csv | rows - 1,2,11)" 7,ann,true
}

@test "a user whom the records know only by uid has a folder" {
    flux_job $FLUX_ID 55001 0 600
    site flux_jobs_files '"user_names": {"55001": "ann", "55002": "bob"}'
    same "$(show users/ann/2024-03-05/jobs.csv | rows - 1,2)" $FLUX_ID,ann
    fails_with "No such file" "$TOKIOFS" ls -c tokiofs.conf users/bob
}

@test "a Flux job takes no log that ran outside it, or whose pid is its number" {
    flux_job $FLUX_ID 55001 0 600
    flux_job 4242 55001 1000 1600
    add_log 4242 user=ann uid=55001 pid=4242
    add_log 51 user=ann uid=55001 pid=51 start=$((NOON + 630))
    add_log 52 user=ann uid=55001 pid=52 start=$((NOON + 500)) runtime=300
    add_log 53 user=bob uid=55002 pid=53
    site flux_jobs_files
    mount_site -c tokiofs.conf
    ids_are $FLUX_ID $FLUX_ID ƒuZZybuNNy fuZZybuNNy@2024-03-05 0x17e9fb8df16c2e 0017.e9fb.8df1.6c2e
    same "$(rows "$MNT/$DAY/darshan_logs.csv" 1,18)" "4242,$FLUX_ID 53,53 52,52 51,51"
    same "$(rows "$MNT/$DAY/jobs.csv" 1,2,11)" \
        "53,bob,true $FLUX_ID,ann,true 52,ann,true 51,ann,true 4242,,false"
    absent "$MNT/jobs/4242/darshan"
}

@test "a Flux job that runs a program on two days is one run of it" {
    flux_job $FLUX_ID 55001 0 86400
    add_log 51 user=ann uid=55001 pid=51 write=10
    add_log 52 user=ann uid=55001 pid=52 write=20 start=$((NOON + 80000))
    site flux_jobs_files
    show apps/app/2024-03/runs.csv >runs.csv
    same "$(rows runs.csv 1)" $FLUX_ID
    contains "$(cat runs.csv)" ,30,
}

@test "a job's history has each earlier subjob once, and none of its own logs" {
    pbs_job '9[1].srv' ann 0 100
    pbs_job '9[2].srv' ann 200 300
    pbs_job '9[3].srv' ann 400 600
    for at in 0 30 200 400; do add_log 9 user=ann start=$((NOON + at)); done
    add_log 9 user=ann start=$((NOON + 500)) write=9999999
    site pbs_accounting_files
    same "$(show jobs/9_3/umami.json | jq -r '[.. | .scheduler_jobid? // empty] | join(" ")')" "9_1 9_2 9_3"
}

# A cached file names each lookup that it depends on.
@test "the summaries of an array's logs look up the array once, and no subjob" {
    for i in {0..69}; do
        pbs_job "7[$i].srv" ann $((i * 60)) $((i * 60 + 50))
        printf 'id=7 user=ann start=2024-03-05T%d:%02d run=40 posix=/scratch/out:0:9\n' $((12 + i / 60)) $((i % 60))
    done | "$TOOLS/write_logs" logs >/dev/null
    site pbs_accounting_files
    show "$DAY/summaries.csv" >summaries.csv
    subjobs=(7_{0..69})
    same "$(awk -F , 'NR > 1 { print $NF }' summaries.csv | xargs)" "${subjobs[*]}"
    same "$(python3 -c 'import csv, sys; print(*{row["jobsdb_concurrent_jobs"] for row in csv.DictReader(sys.stdin)})' \
        <summaries.csv)" 1
    same "$(grep -rahoE '7(_[0-9]+)?@2024-03-05' "$TOKIOFS_CACHE_DIR" | xargs)" 7@2024-03-05
}

@test "job_stats find PBS's jobs, escaped or cut, but not from another server" {
    pbs_job 6826897.a-rather-long-name-of-a-server.example ann 0 600
    pbs_job '123[4].srv' bob 0 600
    pbs_job '123[5].srv' bob 0 600
    pbs_job 77.srv ann 0 600
    stats 0
    stats 300 6826897.a-rather-long-name-of-a '"123\x5B4\x5D.srv"' '123[5].srv.55002' 77.srv 77.other
    site pbs_accounting_files
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/$WHEN/top_jobs.csv" 1,2,4)" \
        "123_4,bob,300 123_5,bob,300 6826897,ann,300 77,ann,300 77.other,,300"
    for job in 6826897:300 123_4:300 123:600 77:300; do
        same "$(rows "$MNT/jobs/${job%:*}/lustre_jobstats.csv" 4)" "${job#*:}"
    done
}

@test "job_stats find Flux's jobs, and a program is not taken for one" {
    flux_job $FLUX_ID 55001 0 600
    stats 0
    stats 300 '"\xC6\x92uZZybuNNy"' $'"\xc6\\x92uZZybuNNy:55001:n1"' fuZZybuNNy fuZZybuNNy.55001 find.1001 fio
    for pattern in '' '"lustre_jobid_name": "%e.%u"' '"lustre_jobid_name": "%j.%u"' '"lustre_jobid_name": "%j?%H:%u:%H"'; do
        site flux_jobs_files "$pattern"
        local own=1200 program=
        [[ $pattern != *%e* ]] || own=900 program=" fuZZybuNNy.55001,300"
        same "$(show "fs/fs/$WHEN/top_jobs.csv" | rows - 1,4)" "$FLUX_ID,$own find.1001,300 fio,300$program"
        same "$(show "jobs/$FLUX_ID/lustre_jobstats.csv" | rows - 4)" $own
    done
}

@test "LSF's shared number is the one element that ran, and otherwise the array" {
    lsf_job 77 1 10 500
    lsf_job 77 2 400 590
    stats 0
    stats 300 77
    stats 600 77
    site lsf_accounting_files
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/2024-03-05T12:00..2024-03-05T12:05/top_jobs.csv" 1,2,4)" 77_1,ann,300
    same "$(rows "$MNT/fs/fs/$WHEN/top_jobs.csv" 1,2,4)" 77,ann,600
    same "$(rows "$MNT/jobs/77/lustre_jobstats.csv" 4)" "300 300"
    same "$(rows "$MNT/jobs/77_1/lustre_jobstats.csv" 4,6)" "300,100.00 ,"
    contains "$(cat "$MNT/jobs/77_1/lustre_jobstats.csv")" "ambiguous"
}

@test "a snapshot keeps the provider, the spellings and what is ambiguous, and no other user's name" {
    flux_job $FLUX_ID 55001 0 600
    flux_job 23689428992 55001 300 900
    flux_job 137589948416 55002 0 600
    add_log 51 user=ann uid=55001 pid=51
    add_log 52 user=ann uid=55001 pid=52 start=$((NOON + 400))
    add_log 53 user=bob uid=55002 pid=53
    site flux_jobs_files
    run -0 "$TOKIOFS" snapshot -c tokiofs.conf --job ƒuZZybuNNy saved
    contains "$output" 'files are the same in the snapshot as at the site'
    CONF=saved/tokiofs.conf
    same "$(show jobs/0x17e9fb8df16c2e/info.json | jq -r .provider)" flux_jobs_files
    same "$(show jobs/$FLUX_ID/ambiguous_logs.csv | rows - 6)" 52@2024-03-05
    for file in summary.json diagnosis.json darshan/perf.json; do
        contains "$(show "jobs/$FLUX_ID/$file")" "1 Darshan log is ambiguous"
    done
    lacks "$(find saved && cat saved/*.txt saved/tokiofs.conf)" 55002
    lacks "$(find saved)" bob
}

@test "a snapshot of a subjob, and of a day, checks out" {
    pbs_job '9[1].srv' ann 0 100
    pbs_job '9[2].srv' ann 200 300
    for at in 0 200; do add_log 9 user=ann start=$((NOON + at)); done
    stats 0
    stats 300 '9[2].srv'
    site pbs_accounting_files
    run -0 "$TOKIOFS" snapshot -c tokiofs.conf --job '9[2].srv' --when 2024-03-05 saved
    contains "$output" 'files are the same in the snapshot as at the site'
    CONF=saved/tokiofs.conf
    same "$(show 'jobs/9[2].srv/info.json' | jq -r '.jobid + .provider')" 9_2pbs_accounting_files
    sed -i '$s/id=/\n/' saved/jobs-pbs_accounting_files.txt
    fails_with "expected a job record" show jobs/9_2/info.json
}

@test "a snapshot of incomplete records says that they are" {
    pbs_job 5.srv ann 0 100
    echo '03/05/2024 13:00:00;E;6.srv' >>records
    site pbs_accounting_files
    contains "$(show jobs/5/concurrent.json)" incomplete
    "$TOKIOFS" snapshot -c tokiofs.conf --job 5 saved
    contains "$(CONF=saved/tokiofs.conf show jobs/5/concurrent.json)" incomplete
}

@test "a snapshot of a live scheduler says that it may have forgotten jobs" {
    flux_job $FLUX_ID 55001 0 600
    printf '#!/bin/sh\ncat "%s"\n' "$PWD/records" >flux && chmod +x flux
    lustre_site "\"flux_command\": \"$PWD/flux\""
    "$TOKIOFS" snapshot -c tokiofs.conf --job ƒuZZybuNNy snapshot
    contains "$(CONF=snapshot/tokiofs.conf show jobs/$FLUX_ID/concurrent.json | jq .notes)" incomplete
}

@test "a key that is set is enough, unless a list names its provider for the other question" {
    printf '%s\n' 'JobID|User|Start|End' '5|ann|2024-03-05T12:00:00|2024-03-05T12:10:00' >sacct.txt
    pbs_job 5.srv bob 0 100
    pbs_job 6.srv bob 0 100
    site pbs_accounting_files '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"]'
    same "$(show jobs/5/info.json | jq -r .user) $(show jobs/6/info.json | jq -r .user)" "ann bob"
    site other_key '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["nersc_jobsdb"]'
    same "$(show jobs/5/info.json | jq -r .provider)" sacct_files
    sed -i 's/"jobinfo_/"jobinfo_jobnodes_providers": ["sacct_files"], &/' tokiofs.conf
    fails_with "No such file" show jobs/5/info.json
}

@test "a run that one provider has as running yields to its end in another" {
    echo "03/05/2024 12:00:00;S;5.srv;user=ann jobname=job queue=q ctime=$NOON start=$NOON exec_host=n1/0" >records
    pbs_job 6.srv bob 3000 3600
    echo '{"Jobs": {"5.srv": {"Job_Owner": "ann@login", "job_state": "F", "Exit_status": 0,
        "ctime": "Tue Mar  5 12:00:00 2024", "stime": "Tue Mar  5 12:00:00 2024",
        "obittime": "Tue Mar  5 12:10:00 2024", "exec_host": "n1/0"}}}' >qstat.json
    site pbs_accounting_files '"qstat_files": "qstat.json"'
    same "$(show jobs/5/info.json | jq -r .state)" COMPLETED
    same "$(show $DAY/jobs.csv | rows - 1,4)" "5,COMPLETED 6,COMPLETED"
    same "$(show days/2024-03-05T12:30..2024-03-05T13:00/jobs.csv | rows - 1)" 6
}
