#!/usr/bin/env bats
# A shared mount of a tiny site, as things change and users put what they like among the logs.

load ../helpers
load ../shared_mount
load ../tiny_site

ONE=54001 TWO=54002
LOGS=days/2024-03-05/darshan_logs.csv
RAN='2024-03-05T12:00:00|2024-03-05T12:10:00'

setup_file() {
    start_shared_machine
}

teardown_file() {
    stop_machine
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    umask 022
    mkdir -p daily logs/2024/3/5
    chmod 1777 logs/2024/3/5
    df_sample "$NOON" heron01 100 200 | log 2024-03-05 osts.txt
    echo 'JobID|User|UID|Start|End|JobName' >daily/sacct.txt
    schedule "7|user01|$ONE|$RAN|first"
    FIRST_LOG=$(log_of "$ONE" 7 user=user01 exe=/bin/secret)
    settings "$GROUPS_SET"
}

teardown() {
    stop_hanging
    [[ ! -e closed_database ]] || restore_user_database
    unshare_mount
    [[ ! ${HANGING_FS:-} ]] || inside umount -l hanging
}

settings() {
    configure "\"sacct_files\": \"${SACCT:-daily}/sacct.txt\", \"live_ttl\": 0, $1"
}

schedule() {
    printf '%s\n' "$@" >>daily/sacct.txt
}

# log_of UID JOB [FIELD=VALUE...]: a log that belongs to UID, as Darshan leaves it.
log_of() {
    local path
    path=$(TZ=UTC add_log "$2" "uid=$1" "${@:3}")
    chown "$1:54800" "$path" && chmod 440 "$path" && echo "$path"
}

reuse_id() {
    schedule "7|user02|$TWO|2024-06-05T12:00:00|2024-06-05T12:10:00|second"
}

# Puts the scheduler's records behind a file system that hangs while daily/hang exists.
make_scheduler_hang() {
    SACCT=hanging settings "$GROUPS_SET"
    mkdir hanging
    inside "$TOOLS/sick_fs" "$PWD/daily" "$PWD/hanging" </dev/null >hanging.log 2>&1 3>&- &
    HANGING_FS=$!
    eventually is_mounted_inside "$PWD/hanging"
}

# Prints the `user` column of a table, sorted, on one line.
csv_users() {
    awk -F , 'NR == 1 { while ($++at != "user" && at < NF); next } { print $at }' | sort | paste -sd ' '
}

# Has every lookup in /etc/$1 fail with EACCES, for everyone but root.
break_user_database() {
    printf '%s: files\n' passwd group >nsswitch.conf
    install -m 600 /dev/null unreadable
    inside mount --bind "$PWD/nsswitch.conf" /etc/nsswitch.conf
    inside mount --bind "$PWD/unreadable" "/etc/$1"
    echo "/etc/$1" >closed_database
}

restore_user_database() {
    inside umount "$(<closed_database)" /etc/nsswitch.conf
    rm closed_database
}

@test "a user database that is down is reported, and what was made meanwhile is not kept" {
    add_account user03 54003
    log_of 54003 8 user=user03
    log_of "$TWO" 9 user=user03
    log_of 54004 10 user=departed
    age_sources
    share tokiofs.conf

    break_user_database passwd
    same "$(as "$SERVICE" cat "mnt/$LOGS" | csv_users)" "54001 54002 54003 54004"
    as "$ADMIN" grep -q 'the user database failed: Permission denied' mnt/status/errors.log
    fails_with 'Input/output error' as "$SUPPORT" ls mnt/users/user03/2024-03-05

    restore_user_database
    eventually as "$SUPPORT" ls mnt/users/departed
    same "$(as "$SERVICE" cat "mnt/$LOGS" | csv_users)" "54002 departed user01 user03"
}

@test "an account whose entry is very long is found" {
    inside tee -a /etc/passwd <<<"user05:x:54005:54005:$(printf '%040000d' 0):/:/bin/false" >/dev/null
    log_of 54005 8 user=other
    share tokiofs.conf
    run as "$SERVICE" cat "mnt/$LOGS"
    inside sed -i /^user05:/d /etc/passwd
    same "$(csv_users <<<"$output")" "user01 user05"
}

@test "a group that cannot be looked up is not said to be unknown" {
    settings '"admin_group": "root",'
    open_folder_to_users
    install -d -o "${SERVICE%:*}" cache
    break_user_database group
    fails_with "admin_group: cannot look up the group 'root': Permission denied" as "$SERVICE" \
        env TOKIOFS_CACHE_DIR="$PWD/cache" tokiofs mount -c tokiofs.conf -o allow_other daily
}

@test "a daemon that is root keeps jobs apart too, and with no groups set gives them to no group" {
    settings ""
    share tokiofs.conf 0
    as "$ONE" grep -q secret "mnt/$PERF"
    denied "$TWO:0" cat "mnt/$PERF"
    denied "$TWO:0" ls mnt/days
    as "$TWO" cat "mnt/$FULLNESS"
}

@test "publish_everything opens all, and a reload closes it again" {
    settings '"publish_everything": true,'
    share tokiofs.conf
    as "$TWO" cat "mnt/$PERF" mnt/days/2024/jobs.csv mnt/users/user01/2024/jobs.csv mnt/status/errors.log
    settings "$GROUPS_SET"
    kill -HUP "$(daemon_stat pid)"
    eventually grep -q reloaded daemon.log
    for path in "$PERF" days/2024/jobs.csv users/user01/2024/jobs.csv status/errors.log; do
        eventually denied "$TWO" cat "mnt/$path"
    done
}

@test "an id that passes to another user shows neither of them the other's job" {
    truncate -s 300 "$FIRST_LOG"
    share tokiofs.conf
    fails_with "Input/output error" as "$ONE" cat "mnt/$PERF"
    as "$ONE" grep "perf.json: EIO: .*${FIRST_LOG##*/}" mnt/jobs/7/errors.log
    reuse_id
    eventually as "$TWO" grep -q second mnt/jobs/7/info.json
    denied "$ONE" cat mnt/jobs/7/info.json
    prints_nothing as "$TWO" cat mnt/jobs/7/errors.log
    as "$ONE" grep -q first mnt/jobs/7@2024-03-05/info.json
    denied "$TWO" cat mnt/jobs/7@2024-03-05/info.json
}

@test "a shell left standing in the old job sees nothing of the new one" {
    df_sample "$((NOON + 92 * 86400))" heron01 100 200 | log 2024-06-05 osts.txt
    share tokiofs.conf
    mkfifo -m 666 ready go
    for look in "readlink fs/heron" "cat info.json" "cat tasks.csv" "ls"; do
        sed -i /second/d daily/sacct.txt
        eventually as "$ONE" grep -q first mnt/jobs/7/info.json
        as "$ONE" bash -c "cd mnt/jobs/7 && $look >/dev/null && ls fs >/dev/null
            echo >$PWD/ready; read -r <$PWD/go; $look" >seen 3>&- &
        read -r <ready
        reuse_id
        echo >go
        wait $! || true
        run -1 grep -E 'second|2024-06-05|info.json' seen
    done
}

@test "a lookup that is answered provisionally opens nothing" {
    make_scheduler_hang
    share tokiofs.conf 0
    touch daily/hang
    as "$TWO" cat mnt/jobs/7/info.json >stranger 2>&1 3>&- &
    asking=$!
    eventually test -e daily/waiting
    # Opening with O_PATH asks for the name alone, and so returns with the provisional answer.
    as "$TWO" /usr/bin/python3 -c 'import os; os.open("mnt/jobs/7", os.O_PATH)'
    as "$ONE" cat mnt/jobs/7/info.json >owner 3>&- &
    stop_hanging
    wait $!
    wait "$asking" || true
    contains "$(<owner)" first
    same "$(<stranger)" "cat: mnt/jobs/7/info.json: Permission denied"
}

@test "a job whose owner is unknown is closed to users, and no log of theirs claims it" {
    schedule "8|||$RAN|nameless" "9|departed||$RAN|orphan"
    log_of "$TWO" 8 user=user02
    log_of "$TWO" 9 user=user02
    share tokiofs.conf
    for job in 8 9; do
        denied "$TWO" cat "mnt/jobs/$job/info.json"
        as "$SUPPORT" cat "mnt/jobs/$job/info.json"
    done
}

@test "a log cannot claim a scheduled job's id by an earlier date, or while the scheduler fails" {
    log_of "$TWO" 7 user=user02 "start=$((NOON - 10 * 86400))" "runtime=$((11 * 86400))"
    log_of "$TWO" 7 user=user02 "start=$((NOON - 100 * 86400))"
    log_of "$TWO" 8 user=user02
    chmod -R a+X logs
    share tokiofs.conf
    denied "$TWO" ls mnt/jobs/7@2024-02-24
    as "$TWO" ls mnt/jobs/7@2023-11-26 mnt/jobs/8
    chmod 0 daily/sacct.txt
    eventually denied "$TWO" ls mnt/jobs/8
    as "$SUPPORT" ls mnt/jobs/8
}

@test "a symlink, FIFO or forged header among the logs reveals nothing and joins no job" {
    day=logs/2024/3/5
    install -m 400 -o "${SERVICE%:*}" "$(TZ=UTC "$TOOLS/darshan_log" jobid=8 "uid=$TWO" exe=/bin/hidden kept)" private
    schedule "8|user02|$TWO|$RAN|own"
    log_of "$TWO" 8 user=user02 exe=/bin/honest
    forged=$(log_of "$ONE" 7 user=user01 pid=2 exe=/bin/forged)
    chown "$TWO" "$forged"
    log_of "$TWO" 7 user=user01 pid=3 exe=/bin/forged
    share tokiofs.conf
    as "$TWO" ln -s "$PWD/$FIRST_LOG" "$day/user02_a_id9-1_3-5-43200-1_1.darshan"
    as "$TWO" ln -s "$PWD/private" "$day/user02_b_id9-1_3-5-43200-1_1.darshan"
    as "$TWO" ln -s "$PWD" "$day/folder"
    as "$TWO" mkfifo "$day/user01_c_id7-1_3-5-43200-1_1.darshan"
    as "$TWO" cp /etc/passwd "$day/user01_d_id7-1_3-5-43200-1_1.darshan"

    same "$(as "$ONE" jq -c '[.logs[].exe]' "mnt/$PERF")" '["/bin/secret"]'
    same "$(as "$TWO" jq -c '[.logs[].exe]' mnt/jobs/8/darshan/perf.json)" '["/bin/honest"]'
    denied "$TWO" ls mnt/jobs/7
    run -1 as "$TWO" grep -rE 'secret|hidden' mnt/jobs/8 mnt/users/user02
    run -1 as "$ONE" grep -rE 'forged|user02' mnt/jobs/7
}

@test "a job's errors.log gives the cause, but not other people's paths or lines" {
    install -d -m 700 -o "$TWO" "logs/2024/3/5/user02 private"
    schedule "8|user02|$TWO|user02 private|2024-03-05T12:10:00|own"
    truncate -s 300 "$FIRST_LOG"
    share tokiofs.conf
    fails_with 'Input/output error' as "$ONE" cat mnt/jobs/7/{info.json,concurrent.json,darshan/perf.json}
    run -0 as "$ONE" cat mnt/jobs/7/errors.log
    contains "$output" "${FIRST_LOG##*/}: "
    contains "$output" "logs/2024/3/5/...: "
    contains "$output" "Start is '...'"
    lacks "$output" user02
    as "$ADMIN" grep -q "5/user02 private" mnt/status/errors.log
    as "$ADMIN" grep -q "'user02 private'" mnt/status/errors.log
}

@test "no punctuation or control byte in another user's name for a log or folder reveals the rest" {
    day=logs/2024/3/5
    for start in 'bob_a; ' 'bob_b: ' "bob_c' " $'bob_d\x1e' $'bob_e\x1e\x1c'; do
        install -d -m 700 -o "$TWO" "$day/${start}hush"
        echo damaged >"$day/${start}hush_id7-2.darshan"
        chown "$TWO" "$day/${start}hush_id7-2.darshan"
    done
    share tokiofs.conf
    for _ in made cached; do
        as "$ONE" cat mnt/jobs/7/{darshan/perf.json,summary.json,diagnosis.json,report.html,errors.log} >seen
        grep -q "$day/\.\.\.: permission denied" seen
        run -1 grep -E $'bob|hush|[\x1c-\x1e]' seen
    done
    as "$ADMIN" grep -q "5/bob_a; hush: permission denied" mnt/status/errors.log

    # A damaged log of root's is taken for the job's, and so fails its files.
    echo damaged >"$day/bob_a; hush_id7-1.darshan"
    eventually fails_with 'Input/output error' as "$ONE" cat "mnt/$PERF"
    run -0 as "$ONE" cat mnt/jobs/7/errors.log
    contains "$output" "$day/...: is too short to be a Darshan log"
    lacks "$output" hush
}

@test "the marks around private text show in no file, export or log" {
    truncate -s 300 "$FIRST_LOG"
    share tokiofs.conf
    fails_with 'Input/output error' as "$ONE" cat "mnt/$PERF"
    as "$SERVICE" cat mnt/days/2024-03-05/darshan_index.sqlite3 >index.sqlite3
    sqlite3 index.sqlite3 'SELECT problem FROM log_details' >exported
    for file in mnt/jobs/7/{summary.json,errors.log} mnt/days/2024-03-05/{darshan_logs,summaries}.csv \
        mnt/status/{sources.csv,errors.log} exported daemon.log; do
        inside grep -qP "(^|[ ,\"])\Q$PWD/$FIRST_LOG\E: is cut short" "$file"
    done
    run -1 inside grep -aiE $'[\x1c-\x1e]|\\\\(u00|x)1[c-e]' mnt/jobs/7/{diagnosis.json,report.html}
}

@test "a detached daemon logs to syslog" {
    truncate -s 300 "$FIRST_LOG"
    listen_at /dev/log syslog
    inside mkdir mnt
    inside tokiofs mount -c tokiofs.conf mnt >daemon.log 2>&1 3>&-
    fails_with 'Input/output error' inside cat "mnt/$PERF"
    # 27 is the facility daemon at the level err.
    eventually grep -q "^<27>.* tokiofs\[$(daemon_stat pid)\]: /$PERF: EIO: .*${FIRST_LOG##*/}" syslog
    prints_nothing cat daemon.log
}

# warns TEXT [COMMAND...]: the service's `tokiofs check` does, in a namespace that COMMAND changes.
warns() {
    # shellcheck disable=SC2016 # for the inner shell
    inside unshare --mount --pid --fork --mount-proc bash -c "${2:-:}"' && "$@"' - \
        setpriv --reuid=54900 --regid=54900 --groups=54800 env TOKIOFS_CACHE_DIR="$PWD/cache" \
        tokiofs check -c tokiofs.conf >report
    contains "$(grep -E '^[a-z]+ +mount ' report | tr -s ' ')" "$1"
}

@test "check says what the machine lacks for a shared mount" {
    open_folder_to_users
    install -d -o 54900 cache
    touch empty
    install -m 600 empty closed
    warns "ok mount this user can mount, and share"
    warns "warning mount /dev/fuse: Permission denied" "mount --bind closed /dev/fuse"
    warns "uid 54900 has no account" "mount --bind empty /etc/passwd"
    warns "needs the line user_allow_other" "mount --bind empty /etc/fuse.conf"
    warns "run tokiofs in group 54700" "mount -o remount,hidepid=2,gid=54700 /proc"
    warns "gid=GROUP" "mount -o remount,hidepid=1 /proc"
    warns "ok mount" "mount -o remount,hidepid=2,gid=54800 /proc"

    configure '"admin_group": "root", "support_group": "no-such-group",'
    warns "support_group: there is no group 'no-such-group'"
    grep -q "no scheduler says whose each job is" report
    fails_with "no group 'no-such-group'" as "$SERVICE" env TOKIOFS_CACHE_DIR="$PWD/cache" \
        tokiofs mount -c tokiofs.conf -o allow_other daily
}

@test "a job's summary and diagnosis say that a source failed, but do not quote it" {
    printf 'BEGIN %s\nuser02 private\n' "$NOON" >daily/2024-03-05/job_stats.txt
    printf 'JobID|Start\n8|user02 private\n' >daily/2024-03-05/sacct.txt
    mkdir daily/2024-03-04
    mv daily/sacct.txt daily/2024-03-04
    SACCT=daily/%Y-%m-%d settings "$GROUPS_SET"' "lustre_jobstats_files": "daily/%F/job_stats.txt",'
    share tokiofs.conf
    run as "$ONE" cat mnt/jobs/7/{lustre_jobstats.csv,summary.json,diagnosis.json,report.html,errors.log}
    contains "$output" job_stats.txt
    contains "$output" sacct.txt
    run -1 grep user02 <<<"$output"
    as "$ADMIN" grep -q "user02 private" mnt/status/errors.log
}

@test "the public health files do not quote a failed source either" {
    printf 'BEGIN %s\nheron01-OST0000_UUID user02 1 1 1%% /heron[OST:0]\n' "$NOON" >daily/2024-03-05/osts.txt
    share tokiofs.conf
    run -0 as "$ONE" cat mnt/fs/heron/2024-03-05/health.{txt,json}
    contains "$output" osts.txt
    run -1 grep user02 <<<"$output"
    as "$ADMIN" grep -q user02 mnt/status/errors.log
}

# link_as USER TARGET JOBID: a symlink in the log folder, named like a log of that job.
link_as() {
    as "$1" ln -sfn "$2" "logs/2024/3/5/user02_sim_id$3_3-5-43200-1_1.darshan"
}

@test "a user's symlink is followed to their own log, and tells them nothing of any other file" {
    install -d -o "$TWO" home
    install -d -m 700 -o "${SERVICE%:*}" closed closed/guess
    install -m 600 -o "${SERVICE%:*}" <(echo password) closed/secret
    install -m 600 -o "${SERVICE%:*}" "$FIRST_LOG" closed/copy.darshan
    mv "$(log_of "$TWO" 20 user=user02)" home/own.darshan
    ln -s "$PWD/closed/secret" by-root
    as "$TWO" ln -s "$(realpath "$FIRST_LOG")" home/next
    link_as "$TWO" "$PWD/home/own.darshan" 20
    local id=20 target
    for target in "$(realpath "$FIRST_LOG")" "$PWD"/{by-root,home/next,closed} \
        "$PWD"/closed/{secret,copy.darshan,absent,{guess,absent}/../../home/own.darshan}; do
        link_as "$TWO" "$target" $((++id))
        schedule "$id|user02|$TWO|$RAN|link"
    done
    # Root's own link is no better if a user's is further on.
    ln -s "$PWD/home/next" logs/2024/3/5/by-root.darshan
    as "$TWO" ln -s "$PWD/closed" logs/2024/3/5/folder
    share tokiofs.conf

    same "$(as "$TWO" jq -r .jobid mnt/jobs/20/darshan/perf.json)" 20
    for id in {21..29}; do
        fails_with 'Input/output error' as "$TWO" cat "mnt/jobs/$id/darshan/perf.json"
        as "$TWO" cat "mnt/jobs/$id/"{summary.json,errors.log} | sed -E 's/[0-9]+/N/g' | sort -u >"told$id"
        same_bytes "told$id" told21
    done
    contains "$(<told21)" "is followed only to a file of that same user"
    as "$TWO" cat mnt/users/user02/2024-03-05/darshan_logs.csv >own.csv
    same "$(cut -d , -f 11,12 own.csv | grep -c '^,unreadable')" 9
    for text in secret closed user01; do lacks "$(cat told21 own.csv)" "$text"; done
    same "$(as "$ONE" ls mnt/jobs/7/darshan/logs)" "${FIRST_LOG##*/}"
    contains "$(as "$ADMIN" cat "mnt/$LOGS")" "by-root.darshan: is a skipped symlink"
}

@test "a symlink that is turned to another's log after it was indexed gives none of it" {
    install -d -o "$TWO" home
    mv "$(log_of "$TWO" 20 user=user02)" home/own.darshan
    as "$TWO" ln -s own.darshan home/next
    link_as "$TWO" "$PWD/home/next" 20
    age_sources
    sed -i 's/"live_ttl": 0/"live_ttl": "1h"/' tokiofs.conf
    share tokiofs.conf
    as "$TWO" cat mnt/jobs/20/info.json
    as "$TWO" ln -sf "$(realpath "$FIRST_LOG")" home/next
    fails_with 'Input/output error' as "$TWO" cat mnt/jobs/20/darshan/header.json
}

@test "a symlink that keeps changing never gives another's log" {
    install -d -o "$TWO" home
    mv "$(log_of "$TWO" 20 user=user02 exe=/bin/honest)" home/own.darshan
    install -m 600 -o "${SERVICE%:*}" "$(TZ=UTC "$TOOLS/darshan_log" jobid=20 "uid=$TWO" exe=/bin/hidden kept)" private
    link_as "$TWO" "$PWD/home/next" 20
    share tokiofs.conf
    # shellcheck disable=SC2016 # the variables are Perl's
    as "$TWO" timeout 2 perl -e '
        for ($turn = 0; ; $turn++) {
            symlink $turn % 2 ? "../private" : "own.darshan", "home/new";
            rename "home/new", "home/next";
            select undef, undef, undef, rand 0.004;
        }' 3>&- &
    local changer=$!
    until has_ended "$changer"; do
        as "$TWO" cat mnt/jobs/20/{info.json,darshan/header.json} >>seen 2>&1 || true
    done
    as "$TWO" ln -sf own.darshan home/next
    eventually as "$TWO" grep honest mnt/jobs/20/darshan/header.json
    contains "$(<seen)" jobid
    lacks "$(<seen)" hidden
}
