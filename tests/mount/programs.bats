#!/usr/bin/env bats
# Programs, also those that leave a log for each process: their names, their runs and their files.

load ../helpers
load catalog

DAY=2024-03-05 NOON=1709640000
WORKER='/venv/bin/python3 -c from multiprocessing.spawn import spawn_main'
LONG=$(printf 'é%.0s' {1..150})
ODD_NAMES=(. .. 50% %41 a.epoch.csv $'<b>\e\xff' "${LONG}a" "${LONG}b")

# process JOB SECONDS_AFTER_NOON RUNTIME COMMAND [FIELD=VALUE...]
process() {
    TZ=UTC "$TOOLS/darshan_log" "jobid=$1" "start=$((NOON + $2))" "runtime=$3" "exe=$4" nprocs=1 \
        uid=54001 "pid=$((++PID))" "${@:5}" logs/ >/dev/null
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir logs
    process 1 0 100 'python3.11 -u -W ignore src/train.py --epochs 2'
    process 1 10 50 "$WORKER"
    process 1 11 50 "$WORKER"
    process 1 200 50 'python3 -m torch.distributed.run --nproc_per_node 1 -m model.score'
    process 1 210 10 "$WORKER"
    process 2 20 10 "$WORKER"
    process 1 20 10 "$WORKER" uid=54002 user=user02
    process 3 0 10 /opt/sim
    write_logs >/dev/null <<END
id=11 start=2024-03-06T08:00 posix=/scratch/in:4194304:0 posix=/v/lib/python3/os.py:900:0
id=11 start=2024-03-06T08:00 run=61 posix=/scratch/in:2097152:0 stdio=<STDOUT>:0:80
id=12 start=2024-03-06T09:00 posix=/scratch/in:1048576:1048576 posix=/scratch/made.py:0:1000
id=13 start=2024-03-06T09:00 user=user02 uid=54002 posix=/scratch/in:1048576:0 posix=/home/=secret:0:5000
id=14 start=2024-03-07T09:00 partial posix=/scratch/in:1:0
id=15 start=2024-03-08T09:00 $(seq 4500 | awk '{ printf "posix=/scratch/f%d:%d:0 ", $1, $1 * 11 % 4501 }')
END
    for day in 07 09; do
        truncate -s -20 "$(write_logs <<<"id=1$day start=2024-03-${day}T10:00 posix=/scratch/in:9:0")"
    done
    for run in {0..7}; do
        process $((20 + run)) $(((10 + run) * 86400)) 60 /opt/slowing files=$((run < 4 ? 1 : 4)) \
            write=$((run < 4 ? 4194304 : 1048576))
    done
    process 27 $((18 * 86400)) 60 /opt/slowing
    for i in "${!ODD_NAMES[@]}"; do
        echo "id=$((31 + i)) start=2024-04-01T08:00 exe=/opt/${ODD_NAMES[i]} name=odd$i.darshan"
    done | write_logs >/dev/null
    site_conf
    mount_site -c site.conf
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "a script names its program, and the workers that it started" {
    same "$(columns 3,4 <"$MNT/days/$DAY/top_apps.csv")" \
        "3,train.py 2,model.score 2,python3 1,sim"
    same "$(jq -r .name "$MNT/jobs/2/info.json" "$MNT/jobs/3/diagnosis.json" | paste -sd ' ')" "python3 sim"
    same "$(tail -n +2 "$MNT/users/user01/$DAY/jobs.csv" | grep '^1,' | cut -d , -f 12)" train.py
}

@test "an index file keeps pytokio's names, and gives the scripts' back when the logs are gone" {
    need_program sqlite3
    cp "$MNT/days/$DAY/darshan_index.sqlite3" "$BATS_TEST_TMPDIR/index.db"
    cd "$BATS_TEST_TMPDIR"
    same "$(sqlite3 index.db 'SELECT DISTINCT exename FROM headers ORDER BY 1' | paste -sd ' ')" \
        "python3 python3.11 sim"
    site_conf '"darshan_index_files": "index.db",'
    same_bytes <(show "days/$DAY/top_apps.csv") "$MNT/days/$DAY/top_apps.csv"
    same "$(show "days/$DAY/top_files.csv" | tail -n +2)" \
        ",,,,,,,,,,,,,,without 8 logs that only an index file has"
}

@test "top_files.csv adds up each file over logs, jobs and users, and tells imports from data" {
    same_bytes "$MNT/days/2024-03-06/top_files.csv" - <<END
file,total_bytes,bytes_read,bytes_written,reads,writes,time_by_slowest,perf_by_slowest,total_jobs,logs,users,filesystem,kind,notes,coverage
/scratch/in,9437184,8388608,1048576,8,1,5,1887437,3,4,2,scratch,data,,
/home/=secret,5000,0,5000,0,1,1,5000,1,1,1,/home,data,,
/scratch/made.py,1000,0,1000,0,1,1,1000,1,1,1,scratch,data,,
/v/lib/python3/os.py,900,900,0,1,0,1,900,1,1,1,UNKNOWN,import,,
<STDOUT>,80,0,80,0,1,1,80,1,1,1,UNKNOWN,stream,,
END
}

@test "a user's top_files.csv has only their own logs" {
    same "$(columns 1,2,11 <"$MNT/users/user02/2024-03-06/top_files.csv")" \
        "/scratch/in,1048576,1 /home/=secret,5000,1"
    lacks "$(<"$MNT/users/user01/2024-03-06/top_files.csv")" secret
}

@test "top_files.csv says which logs and files it leaves out" {
    same "$(columns 1,2,14,15 <"$MNT/days/2024-03-07/top_files.csv")" \
        "/scratch/in,1,1 partial log,without 1 unreadable log; without some files of 1 partial log"
    same "$(columns 1,15 <"$MNT/days/2024-03-09/top_files.csv")" ",without 1 unreadable log"
    same_bytes <(tail -n +2 "$MNT/days/2024-03-08/top_files.csv" | cut -d , -f 2) <(seq 4500 -1 3501)
    contains "$(tail -1 "$MNT/days/2024-03-08/top_files.csv")" '"the first 1,000 of 4,500 files"'
}

@test "a run is all of a job's logs of the program, with the most processes that it had at once" {
    same_bytes "$MNT/apps/train.py/$DAY/runs.csv" - <<END
jobid,user,start,end,processes,logs,read_bytes,write_bytes,io_time_s,mib_per_s,filesystem,darshan_jobid,notes
1,user01,2024-03-05T12:00:00Z,2024-03-05T12:01:40Z,3,3,0,3145728,1,3,scratch,1,
END
    same "$(columns 1,5,6 <"$MNT/apps/model.score/2024/runs.csv")" 1,2,2
    same "$(columns 1,2,6 <"$MNT/apps/python3/2024/runs.csv")" "1,user02,1 2,user01,1"
    same "$(columns 1,7,9,13 <"$MNT/apps/sim/2024-03-07/runs.csv")" "14,1,1,1 partial log 107,,,1 unreadable log"
}

@test "a program lists its days, and a job that ran it on two of them is one run" {
    same_bytes <(ls "$MNT/apps/slowing") <(printf '%s\n' 2024-03-{15..23})
    same "$(readlink "$MNT/apps/slowing/latest")" 2024-03-23
    same "$(columns 1,10 <"$MNT/apps/slowing/2024-03/runs.csv")" "20,4 21,4 22,4 23,4 24,1 25,1 26,1 27,1"
    same "$(columns 1,6 <"$MNT/apps/slowing/2024-03-23/runs.csv")" 27,2
    absent "$MNT/apps/"{python3.11,nothing,slowing/2024-03-14}
}

@test "runs.svg has a dot for each run, and says how the later half compares" {
    svg=$MNT/apps/slowing/2024-03/runs.svg
    same "$(grep -o 'h0' "$svg" | wc -l)" 24
    contains "$(<"$svg")" "median with 1 process: 4.00 MiB/s in the earlier half, 1.00 MiB/s in the later"
    contains "$(<"$MNT/apps/sim/2024-03-07/runs.svg")" "The rate of 1 run is unknown"
}

@test "every program has one folder, however odd its name" {
    for pair in 31:%2E 32:%2E. 33:50%25 34:%2541 35:a.epoch%2Ecsv '36:<b>%1B%FF'; do
        same "$(columns 1 <"$MNT/apps/${pair#*:}/latest/runs.csv")" "${pair%%:*}"
    done
    same "$(tail -qn 1 "$MNT"/apps/éé*%~*/2024/runs.csv | cut -d , -f 1 | sort | paste -sd ' ')" "37 38"
    same "$(find "$MNT/apps" -mindepth 1 -maxdepth 1 | wc -l)" 13
    absent "$MNT/apps/"{50%,%73im,%2e,%00,%~0}
    python3 -c 'import sys, xml.dom.minidom as d; d.parse(sys.argv[1])' "$MNT/apps/<b>%1B%FF/latest/runs.svg"
}
