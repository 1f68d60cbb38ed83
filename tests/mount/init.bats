# `tokiofs init` on folders of a few lines of logs.
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export TZ=UTC
}

# put PATH: writes standard input there.
put() {
    mkdir -p -- "${1%/*}"
    cat >"$1"
}

# sacct_dump JOB DAY
sacct_dump() {
    printf 'JobID|User|State|Start|End\n%s|ada|COMPLETED|%sT10:00:00|%sT11:00:00\n' "$1" "$2" "$2"
}

# lfs_df TIME [BACKEND MOUNT]
lfs_df() {
    echo "BEGIN $(date -d "$1" +%s)"
    echo 'UUID 1K-blocks Used Available Use% Mounted on'
    echo "${2:-lfs01}-OST0000_UUID 1000 400 600 40% ${3:-/scratch}[OST:0]"
    echo "filesystem_summary: 1000 400 600 40% ${3:-/scratch}"
}

# job_stats TIME TARGET
job_stats() {
    printf 'BEGIN %s\nobdfilter.lfs01-%s.job_stats=\njob_stats:\n' "$(date -d "$1" +%s)" "$2"
}

# Leaves the config in ./conf, and standard error in ./said.
init() {
    "$TOKIOFS" init "$@" >conf 2>said || { cat said >&2 && false; }
}

# setting KEY: its value on one line, with paths from the test's folder.
setting() {
    grep -v '^ *//' conf | tr -d '\n' | sed -E 's/, *([]}])/\1/g' | jq -c ".$1" | sed "s#$PWD/##g"
}

@test "dates are found in folders and names, with or without padding" {
    for layout in %Y-%m-%d/a %Y/%m/%d/a %Y/%-m/%-d/a %Y%m%d %Y/%m/a_%Y%m%d.txt %Y%m/%d.log \
        %Y-%m/a-%d a_%m-%d-%Y %-d.%-m.%Y/a a%d%b%Y a.%y%m%d; do
        rm -rf logs
        for day in 2024-03-05 2024-03-25 2024-12-31; do
            sacct_dump 7 $day | put "logs/$(date -d $day "+$layout")"
        done
        init logs
        same "$(setting sacct_files)" "\"logs/$layout*\""
        same "$("$TOKIOFS" ls -c conf days | xargs)" '2024-03-05 2024-03-25 2024-12-31'
    done
}

@test "a number is no date or hour if the data is of another time" {
    sacct_dump 20110312 2024-03-05 | put jobs/20110312.txt
    sacct_dump 20110313 2024-03-05 | put jobs/20110313.txt
    { lfs_df '2024-03-05 01:00' && lfs_df '2024-03-05 20:00'; } | put parts/2024-03-05-01.txt
    for hour in 00 13; do job_stats "2024-03-05 $hour:00" OST0000 | put "hours/2024-03-05-$hour"; done
    init jobs parts hours
    same "$(setting sacct_files)" '"jobs/*.txt*"'
    same "$(setting lfsstatus_fullness_files)" '"parts/%Y-%m-%d-01.txt*"'
    same "$(setting lustre_jobstats_files)" '"hours/%Y-%m-%d-%H*"'
}

@test "hosts and rotation become wildcards, also past a damaged log" {
    job_stats 2024-03-05 OST0000 | put logs/2024-03-05/stats.oss1.txt
    job_stats 2024-03-05 OST0001 | gzip | put logs/2024-03-05/stats.oss2.txt.gz
    job_stats 2024-03-05 MDT0000 | put logs/2024-03-05/stats.mds.txt
    echo 'lctl: not found' | put logs/2024-03-05/stats.oss3.txt
    sacct_dump 1 2024-03-05 | put logs/acct
    sacct_dump 2 2024-03-04 | put logs/acct.1
    sacct_dump 3 2024-03-03 | xz | put logs/acct.2.xz
    init logs
    same "$(setting lustre_jobstats_files)" '"logs/%Y-%m-%d/stats.*.txt*"'
    same "$(setting sacct_files)" '"logs/acct*"'
    contains "$(<said)" "not recognised: $PWD/logs/2024-03-05/stats.oss3.txt"
}

@test "the config allows for the days, servers and rotations that are still to come" {
    job_stats 2024-03-05 OST0000 | put logs/2024-03-05/job_stats.nid7.txt
    sacct_dump 1 2024-03-03 | put logs/jobs-03-03-2024
    lfs_df '2024-03-05 12:00' | put logs/df.log
    lfs_df '2024-02-27 12:00' | gzip | put logs/df.log-20240304.gz
    init logs
    same "$(setting lustre_jobstats_files)" '"logs/%Y-%m-%d/job_stats.*.txt*"'
    same "$(setting sacct_files)" '"logs/jobs-*"'
    same "$(setting lfsstatus_fullness_files)" '"logs/df.log*"'
    contains "$("$TOKIOFS" ls -c conf fs/scratch)" 2024-02-27
}

@test "a day's folder or file stands for the other days too" {
    for day in 2024-03-05 2024-03-06; do sacct_dump 1 $day | put logs/$day/jobs; done
    lfs_df 2024-03-05 | put ./osts.20240305
    init logs/2024-* osts.20240305
    same "$(setting sacct_files)" '"logs/%Y-%m-%d/jobs*"'
    same "$(setting lfsstatus_fullness_files)" '"osts.%Y%m%d*"'
}

@test "a week's samples under the day on which they were saved are all read" {
    { lfs_df '2024-03-01 12:00' && lfs_df '2024-03-07 12:00'; } | put logs/2024-03-07/df
    init logs
    same "$(setting lfsstatus_fullness_files)" '"logs/*-*-*/df*"'
    contains "$("$TOKIOFS" ls -c conf fs/scratch)" 2024-03-01
    init logs/2024-03-07
    same "$(setting lfsstatus_fullness_files)" '"logs/2024-03-07/df*"'
}

@test "the collector's logs of Ceph are filed under their names, and old data is pointed out" {
    for name in data tape; do
        printf 'BEGIN 1709640000\n{"stats":{"total_bytes":9,"total_used_bytes":4,"total_avail_bytes":5},"pools":[]}\n' |
            put logs/2024-03-05/ceph-df-$name.txt
    done
    init logs
    same "$(setting 'ceph_df_files | keys')" '["data","tape"]'
    contains "$(<said)" '"archived"'
}

@test "a wildcard catches neither another source's files nor unknown ones" {
    sacct_dump 1 2024-03-05 | put logs/a.txt
    sacct_dump 2 2024-03-05 | put logs/b.txt
    lfs_df 2024-03-05 | put logs/c.txt
    sacct_dump 3 2024-03-05 | put more/a.txt
    sacct_dump 4 2024-03-05 | put more/b.txt
    echo hello | put more/notes.txt
    init logs more
    same "$(setting sacct_files)" '["logs/a.txt*","logs/b.txt*","more/a.txt*","more/b.txt*"]'
}

@test "files as people save them are recognised, whatever they are called" {
    { printf '\xef\xbb\xbf' && sacct_dump 1 2024-03-05 | tr '|' , | sed 's/$/\r/'; } | put logs/osts.txt
    lfs_df 2024-03-05 | sed '2,$s/^/login1: /' | bzip2 | put logs/x.darshan
    init logs
    same "$(setting sacct_files)" '"logs/osts.txt*"'
    same "$(setting lfsstatus_fullness_files)" '"logs/x.darshan*"'
    same "$(setting fsname_to_backend_name)" '{"scratch":"lfs01"}'
}

@test "the scheduler's times against a log's give the zone, unless the machine's fits" {
    sacct_dump 7 2024-07-05 | put logs/sacct
    TZ=UTC "$TOOLS/darshan_log" jobid=7 "start=$(date -d '2024-07-05 15:01' +%s)" runtime=3500 logs/a.darshan
    init logs
    same "$(setting timezone)" '"America/Chicago"'
    contains "$(<conf)" "A guess: it fits the scheduler's times"
    TZ=America/Lima init logs
    same "$(setting timezone)" '"America/Lima"'
}

@test "hostile names stay text, in values and in comments" {
    folder=$'50%d "x" [a]* \\ $HOME\n}, "sacct_command": "evil'
    sacct_dump 7 2024-03-05 | put "logs/$folder/2024-03-05.txt"
    lfs_df 2024-03-05 lfs01 '/mnt/a.b (c)+"' | put "logs/$folder/df"
    printf 'x\n' | put $'logs/\e[2Jodd\nname'
    sqlite3 logs/jobs "CREATE TABLE summary (stepid, hostname, start, completion, numnodes);
        INSERT INTO summary VALUES ('1.a', 'a', 1, 2, 1), ('2.a', 'a', 1, 2, 1),
                                   ('3.b', 'b' || char(10) || '\"slurm_conf\": \"evil\",', 1, 2, 1)"
    init logs
    same "$(setting sacct_command) $(setting slurm_conf)" 'null null'
    contains "$("$TOKIOFS" cat -c conf jobs/7/info.json)" '"ada"'
    same "$("$TOKIOFS" ls -c conf fs | grep -v "[.]")" a-b-c
    contains "$(<said)" 'not recognised: '"$PWD"'/logs/\x1b[2Jodd\x0aname'
}

@test "links, FIFOs, configs, secrets and a mount of tokiofs are left alone, and nothing is written" {
    sacct_dump 7 2024-03-05 | put logs/2024-03-05/sacct.txt
    sacct_dump 8 2024-03-06 | put elsewhere/2024-03-06/sacct.txt
    sacct_dump 9 2024-03-05 | tee logs/tokiofs.conf logs/.hidden >logs/db.secret
    ln -s 2024-03-05 logs/latest
    ln -s ../elsewhere/2024-03-06 logs/
    ln -s .. logs/up
    ln -s loop logs/loop
    ln -s /dev/zero logs/zero
    mkfifo logs/fifo
    echo '{"sacct_files": "logs/%F/sacct.txt"}' >site.conf
    mount_site -c site.conf
    ln -s "$MNT" logs/mount
    find logs -printf '%p %T@\n' >before

    TOKIOFS_CONFIG=logs/fifo init logs "$MNT"
    same "$(setting sacct_files)" '"logs/%Y-%m-%d/sacct.txt*"'
    contains "$(<said)" "$MNT was not entered"
    same "$(mount_stat listings)" 0
    same_bytes before <(find logs -printf '%p %T@\n')
}

@test "of years of days and a crowd of logs, only a sample is read" {
    need_program strace
    sacct_dump 7 2024-03-05 >dump
    "$TOOLS/darshan_log" one.darshan
    /usr/bin/python3 - <<'END'
import datetime, os
for n in range(1000):
    day = datetime.date(2024, 3, 5) - datetime.timedelta(n)
    os.makedirs(f"logs/{day}")
    with open(f"logs/{day}/sacct.txt", "w") as dump:
        dump.write(open("dump").read().replace("2024-03-05", str(day)))
    os.makedirs(f"logs/darshan/2024/{1 + n % 12}/{1 + n % 28}", exist_ok=True)
    os.link("one.darshan", f"logs/darshan/2024/1/1/u{n}_app_id{n}.darshan")
END
    ASAN_OPTIONS=detect_leaks=0 strace -ff -o trace -e trace=openat "$TOKIOFS" init logs >conf 2>said
    same "$(setting darshan_log_dirs)" '"logs/darshan"'
    same "$(setting sacct_files)" '"logs/%Y-%m-%d/sacct.txt*"'
    survey=$(grep -l 'sacct.txt' trace.* | xargs grep -l 'logs/darshan"' | xargs grep -L 'tokiofs-init-')
    (($(grep -c 'sacct.txt\|\.darshan"' "$survey") < 100))
}

@test "a folder with nothing says so, and one that is absent is an error" {
    mkdir empty
    init empty
    same "$(setting timezone)" '"UTC"'
    contains "$(<said)" 'Nothing yet'
    contains "$(<said)" 'The source that would add most is darshan'
    fails_with 'absent: No such file' "$TOKIOFS" init absent
}
