#!/usr/bin/env bats
# days/ and users/, on a mount.

load ../helpers
load catalog

GIB=1073741824

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    write_logs >paths <<-EOF
	id=1 start=2024-03-05T08:00 posix=/scratch/a:0:$((4 * GIB)) stdio=<STDOUT>:0:100
	id=1 start=2024-03-05T08:00:30 exe=/opt/post posix=/scratch/a:$GIB:0
	id=1 start=2024-03-05T08:10 posix=/scratch/b:0:$GIB posix=/scratch10/c:7:0
	id=2 user=j_doe uid=54002 exe=/opt/my_app start=2024-03-05T23:30 run=7200 stdio=/home/x:5:0
	id=3 user=user03 uid=54003 exe==cmd(),"x'; start=2024-03-05T10:00 partial posix=/scratch/p:0:9
	id=4 start=2024-03-05T11:00 posix=/scratch/cut:1:1
	id=5 uid=54005 start=2024-03-07T09:00 name=renamed.log posix=/scratch/r:0:11
	id=1 start=2024-06-01T09:00 posix=/scratch/again:0:13
	EOF
    truncate -s -10 "$(grep _id4- paths)"
    mkdir logs/copies
    cp "$(head -n 1 paths)" logs/copies/first.darshan
    cp "$(head -n 1 paths)" logs/2024/3/5/user01_sim_id9_3-5-1-1.darshan_partial
    cat >sacct.txt <<-EOF
	JobID|User|Account|State|Start|End|NNodes|JobName
	2|j_doe|physics|COMPLETED|2024-03-05T23:29:00|2024-03-06T01:31:00|8|night
	6|user06|physics|FAILED|2024-03-05T12:00:00|2024-03-05T12:01:00|1|no logs
	EOF
    site_conf '"sacct_files": "sacct.txt", "live_ttl": "1h",'
    mount_site -c site.conf
}

setup() {
    cd "$MNT" || return
}

@test "days with data are listed, and other windows resolve by name" {
    same "$(echo days/2*)" "days/2024-03-05 days/2024-03-06 days/2024-03-07 days/2024-06-01"
    same "$(readlink days/latest)" 2024-06-01
    same "$(columns 1 <days/2024-03/darshan_logs.csv)" "1 1 1 3 4 2 5"
    same "$(columns 1 <days/2024-03-05T08:00:10..2024-03-05T10:00/darshan_logs.csv)" "1 1"
    absent days/2024-03-08
}

@test "a day on which jobs ran but no log started has only jobs.csv" {
    same "$(columns 1,2 <days/2024-03-06/jobs.csv)" "2,j_doe"
    absent days/2024-03-06/scoreboard.txt days/2024-03-06/darshan_logs.csv
}

@test "usage.csv sums POSIX and STDIO, and counts a copied log once" {
    diff - <(sed 's/,[^,]*$//' days/2024-03-05/usage.csv) <<-EOF
	read_bytes,write_bytes,logs,user,filesystem,app,notes
	0,$((5 * GIB)),2,user01,scratch,sim,
	$GIB,0,1,user01,scratch,post,
	0,100,1,user01,UNKNOWN,sim,
	0,9,1,user03,scratch,"'=cmd(),""x';",1 partial log
	7,0,1,user01,/scratch10,sim,
	5,0,1,j_doe,/home,my_app,
	EOF
}

@test "the top files count a log once however many file systems it used" {
    same "$(columns 1-4 <days/2024-03/top_users.csv)" \
        "$((GIB + 7)),$((5 * GIB + 100)),3,user01 0,11,1,54005 0,9,1,user03 5,0,1,j_doe"
    same "$(columns 3,4 <days/2024-03-05/top_filesystems.csv)" \
        "4,scratch 1,UNKNOWN 1,/scratch10 1,/home"
    same "$(head -n 3 days/2024-03-05/top_apps.csv | columns 3,4)" "2,sim 1,post"
}

@test "a bad log is listed with its cause and counted in the footer, and the day still reads" {
    run -0 grep '^4,user01,' days/2024-03-05/darshan_logs.csv
    contains "$output" ",unreadable,"
    contains "$output" "cut short"
    run -0 cat days/2024-03-05/scoreboard.txt
    same "${lines[2]}" " 1.                                   user01        1.0        5.0        3"
    same "${lines[3]}" " 2.                                   user03        0.0        0.0        1 *"
    contains "$output" "6 logs, 1 unreadable"
    contains "$output" "in 1 partial log"
}

@test "jobs.csv joins the scheduler's jobs with those that only logs tell of" {
    wanted=$(paste -sd ' ' <<-EOF
	1,user01,,,,$((GIB + 7)),$((5 * GIB + 100)),true
	3,user03,,,,0,9,true
	4,user01,,,,,,true
	6,user06,physics,FAILED,1,,,false
	2,j_doe,physics,COMPLETED,8,5,0,true
	EOF
    )
    same "$(columns 1-4,7-9,11 <days/2024-03-05/jobs.csv)" "$wanted"
    contains "$(grep '^4,' days/2024-03-05/jobs.csv)" ",1 unreadable log"
}

@test "a job's I/O time is that of its perf.json, and its total that of its diagnosis" {
    local listed
    listed=$(awk -F, '$1 == 1 { print $10 }' days/2024-03-05/jobs.csv)
    jq -e ".modules.posix.agg_time_by_slowest == $listed" jobs/1@2024-03-05/darshan/perf.json
    listed=$(awk -F, '$1 == 1 { print $15 }' days/2024-03-05/jobs.csv)
    jq -e ".io_s - $listed | fabs < 0.01" jobs/1@2024-03-05/diagnosis.json
}

@test "sqlite3 opens the index straight from the mount" {
    run -0 sqlite3 days/2024-03-05/darshan_index.sqlite3 "
        PRAGMA integrity_check;
        SELECT username, sum(bytes_written), count(DISTINCT log_id)
        FROM summaries JOIN headers USING (log_id) JOIN mounts USING (fs_id)
        WHERE fsname = 'scratch' GROUP BY 1;
        SELECT jobid FROM unreadable_logs;
        SELECT f_read_start_timestamp IS NULL, flushes IS NULL FROM summaries LIMIT 1"
    same "$output" "$(printf '%s\n' ok "user01|$((5 * GIB))|3" 'user03|9|1' 4 '1|1')"
}

@test "copies of the index stand in for the logs, and lose nothing" {
    cd "$BATS_TEST_TMPDIR"
    cp "$MNT/days/2024-03-05/darshan_index.sqlite3" 2024-03-05.db
    cp "$MNT/days/2024-03-07/darshan_index.sqlite3" 2024-03-07.db
    cp "$MNT/days/2024-03/darshan_index.sqlite3" month.db
    local file indexes='"darshan_index_files": ["%Y-%m-%d.db", "month.db"],'
    for members in "$indexes" "$indexes \"darshan_log_dirs\": \"$BATS_FILE_TMPDIR/logs\","; do
        site_conf "$members"
        for file in darshan_logs.csv scoreboard.txt usage.csv darshan_index.sqlite3; do
            show "days/2024-03/$file" | same_bytes - "$MNT/days/2024-03/$file"
        done
        same "$(show jobs/5/info.json | jq .uid)" 54005
    done
}

@test "a damaged index file fails its days, and says why" {
    cd "$BATS_TEST_TMPDIR"
    cp "$MNT/days/2024-03-05/darshan_index.sqlite3" 2024-03-05.db
    head -c 5000 2024-03-05.db >2024-04-01.db
    sqlite3 2024-05-01.db 'CREATE TABLE other (a)'
    site_conf '"darshan_index_files": "%Y-%m-%d.db",'
    fails_with 2024-04-01.db show days/2024-04-01/usage.csv
    fails_with "not an index of Darshan logs" show days/2024-05-01/usage.csv
    show days/2024-03-05/usage.csv | same_bytes - "$MNT/days/2024-03-05/usage.csv"
}

@test "users/ has each user's days, jobs and logs" {
    # 54001 is the renamed copy, whose uid has no account.
    same "$(cd users && echo *)" "54001 54005 j_doe user01 user03 user06"
    same "$(echo users/user01/2*)" "users/user01/2024-03-05 users/user01/2024-06-01"
    same "$(columns 1 <users/user01/2024/darshan_logs.csv)" "1 1 1 4 1"
    same "$(columns 1 <users/user01/2024/jobs.csv)" "1 4 1"
    same "$(echo users/user06/2*/jobs.csv)" users/user06/2024-03-05/jobs.csv
    absent users/user06/2024-03-05/darshan_logs.csv
    absent users/nobody users/user03/2024-03-07
}

@test "a user's jobs are links, which hold after an id has wrapped" {
    same "$(echo users/user01/2024-03-05/jobs/*)" \
        "users/user01/2024-03-05/jobs/1 users/user01/2024-03-05/jobs/4"
    same "$(readlink users/user01/2024-06-01/jobs/1)" ../../../../jobs/1
    same "$(jq -r .start users/user01/2024-03-05/jobs/1/info.json)" 2024-03-05T08:00:00Z
    absent users/user01/2024-03-05/jobs/3
}

@test "each log of the demo site is listed, and usage.csv has all their bytes" {
    cd "$BATS_TEST_TMPDIR"
    demo_site
    local days whole parts
    mapfile -t days < <("$TOKIOFS" ls -c "$SITE/tokiofs.conf" days | grep '^2')
    whole=$("$TOKIOFS" cat -c "$SITE/tokiofs.conf" "days/${days[0]}..${days[-1]}/darshan_logs.csv")
    parts=$("$TOKIOFS" cat -c "$SITE/tokiofs.conf" "days/${days[0]}..${days[-1]}/usage.csv")
    contains "$whole" .darshan,
    wanted=$(find "$SITE" -name '*.darshan' | wc -l)
    same "$(grep -c '\.darshan,' <<<"$whole")" "$wanted"
    wanted=$(awk -F, '{ n += $1 + $2 } END { printf "%.0f", n }' <<<"$parts")
    same "$(awk -F, '{ n += $8 + $9 } END { printf "%.0f", n }' <<<"$whole")" "$wanted"
}
