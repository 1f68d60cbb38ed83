# Edge cases of every site's files: logs just created, monthly logs, copies, and links to nothing.

load ../helpers
load ../lustre

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# site MEMBERS: mounts a site in UTC with those config members.
site() {
    echo "{\"timezone\": \"UTC\", $1}" >site.conf
    mount_site -c site.conf
}

names() {
    find "$MNT/$1" -mindepth 1 -maxdepth 1 -name '2*' -printf '%f\n' | sort | xargs
}

# transfer YYYYMMDD
transfer() {
    echo "DATE=${1}120010.000000 HOST=dtn PROG=globus-gridftp-server NL.EVNT=FTP_INFO" \
        "START=${1}120000.000000 USER=user01 FILE=/a BUFFER=0 BLOCK=1 NBYTES=4096 VOLUME=/" \
        "STREAMS=1 STRIPES=1 DEST=[192.0.2.9] TYPE=RETR CODE=226"
}

running_job() {
    printf 'JobID|State|Start|End\n7|RUNNING|2024-03-15T10:00:00|Unknown\n'
}

@test "today's log, created but not yet written, fails nothing" {
    local at=$((EPOCHSECONDS - 86400)) today
    today=$(date -u +%F)
    df_sample "$at" pika 250 >"$(date -ud "@$at" +%F).df"
    touch "$today.df"
    site '"lfsstatus_fullness_files": "%F.df", "live_ttl": "100ms"'
    same "$(tail -n +2 "$MNT/fs/pika/last-7d/ost_fullness.csv" | cut -d , -f 6)" 25.00
    "$TOKIOFS" check -c site.conf

    df_sample $((at + 86400 - 1)) pika 500 >>"$today.df"
    eventually grep -q ,50.00, "$MNT/fs/pika/last-7d/ost_fullness.csv"
}

@test "an empty log of a day long past is an error" {
    transfer 20240305 >2024-03-05.log
    touch 2024-03-06.log
    site '"globus_log_files": "%F.log"'
    fails_with 'Input/output error' cat "$MNT/globus/2024-03/transfers.csv"
}

@test "the empty log that rotation leaves does not hide the rotated ones" {
    transfer 20240305 >gridftp.log.1
    touch gridftp.log
    site '"globus_log_files": "gridftp.log*"'
    same "$(jq .total_bytes "$MNT/globus/2024-03-05/summary.json")" 4096
}

@test "a month's file is listed under the days that it has data on" {
    { transfer 20240305 && transfer 20240320; } >2024-03.log
    demo_site --end 2024-03-06
    cp "$SITE/daily/2024-03-05/lfs01.hdf5" 2024-03.hdf5
    cp "$SITE/daily/2024-03-05/daily_rpt_20240305" 2024-03.rpt
    site '"globus_log_files": "%Y-%m.log", "hdf5_files": {"a": "%Y-%m.hdf5"},
          "hpss_report_files": "%Y-%m.rpt"'
    same "$(names globus)" '2024-03-05 2024-03-20'
    same "$(readlink "$MNT/globus/latest")" 2024-03-20
    same "$(names fs/a)" '2024-03-05 2024-03-06' # the demo's days are Pacific ones
    same "$(names hpss)" 2024-03-05
}

@test "a month's file that is damaged fails every day of the month" {
    df_sample "$NOON" pika 250 >2024-03.df
    local kind
    for kind in df log sacct rpt; do
        seq 1000 | gzip | head -c 100 >"2024-04.$kind"
    done
    site '"globus_log_files": "%Y-%m.log", "sacct_files": "%Y-%m.sacct",
          "lfsstatus_fullness_files": "%Y-%m.df", "hpss_report_files": "%Y-%m.rpt"'
    local path
    for path in globus/DAY/transfers.csv days/DAY/jobs.csv fs/pika/DAY/ost_fullness.csv \
        hpss/DAY/report.json; do
        fails_with 'Input/output error' cat "$MNT/${path/DAY/2024-04-15}"
    done
    same "$(names days)" 2024-04-01
}

@test "a running job lasts until its month's dump was made" {
    running_job >2024-03.sacct
    touch -d 2024-03-17T12:00Z 2024-03.sacct
    site '"sacct_files": "%Y-%m.sacct"'
    same "$(names days)" '2024-03-15 2024-03-16 2024-03-17'
    same "$(tail -n +2 "$MNT/days/2024-03-17/jobs.csv" | cut -d , -f 1,4)" 7,RUNNING
}

@test "a running job does not last until its dump was copied" {
    running_job >sacct.txt
    site '"sacct_files": "sacct.txt"'
    same "$(names days)" 2024-03-15
    fails_with 'No such file' cat "$MNT/days/2024-06-01/jobs.csv"
}

@test "a link to nothing is named in errors.log" {
    transfer 20240305 >2024-03-05.log
    ln -s offline/log 2024-03-06.log
    site '"globus_log_files": "%F.log"'
    same "$(jq .transfers "$MNT/globus/2024-03/summary.json")" 1
    grep -F '2024-03-06.log: is a link to nothing' "$MNT/status/errors.log"
}

@test "an archive that is empty or gzipped says so, and spares the day before" {
    demo_site --end 2024-03-06
    cp "$SITE/daily/2024-03-03/lfs01.hdf5" 2024-03-03.hdf5
    gzip <2024-03-03.hdf5 >2024-03-05.hdf5
    echo '{"timezone": "America/Los_Angeles", "hdf5_files": {"a": "%F.hdf5"}}' >site.conf
    "$TOKIOFS" cat -c site.conf fs/a/2024-03-03/targets.csv >expected
    touch 2024-03-04.hdf5
    mount_site -c site.conf
    cmp expected "$MNT/fs/a/2024-03-03/targets.csv"
    fails_with 'it is empty' "$TOKIOFS" cat -c site.conf fs/a/2024-03-04/io.csv
    fails_with 'compressed with gzip' "$TOKIOFS" cat -c site.conf fs/a/2024-03-05/io.csv
}

@test "a day without job_stats is named in the notes" {
    demo_site --end 2024-03-06
    echo "{\"timezone\": \"America/Los_Angeles\",
           \"lustre_jobstats_files\": \"$SITE/daily/%Y-%m-%d/job_stats*\"}" >whole.conf
    mkdir daily
    cp -r "$SITE"/daily/2024-03-0[24] daily
    sed "s|$SITE/||" whole.conf >site.conf
    local path=fs/lfs01/2024-03-03..2024-03-04/top_jobs.csv
    "$TOKIOFS" cat -c whole.conf "$path" >/dev/null 2>complaints
    prints_nothing cat complaints
    contains "$("$TOKIOFS" cat -c site.conf "$path")" ' between 2024-03-02T23:55:00-08:00 and 2024-03-04'
}
