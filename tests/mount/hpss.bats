#!/usr/bin/env bats
# hpss/, from daily reports and the logs of HSI, HTAR and FTP.

load ../helpers

LOSS='incomplete: some records could not be read; see errors.log'

# hsi TIME FIELDS, with | for each tab.
hsi() {
    echo "Tue $1 2024 dtn01 hsi 61001 7|$2" | tr '|' '\t'
}

# report DATE
report() {
    cat <<EOF
HPSS Report for Date $1

Archive : IO Totals by Client Host
Host     Users   Write_GB    Read_GB    Copy_GB
=======  =====  =========  =========  =========
Dtn 01       2        0.1        3.0        0.0
Cut          1        0.2
Stars        1  *********        0.0        0.0
Averylongname     1        0.2        0.0        0.0
Total        4        0.3        3.0        0.0
HPSS ACCOUNTING:      3.3

Archive: Tape Drive Report
DriveTyp       AvailTime   MountTime  Mnt%
========  ==============  ========== =====
    LTO9      4-00:00:01       never  54.7

Backup: Robots
Name  Moves
====  =====
  R1     12

Volume: A1
Moved: 2
EOF
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    {
        hsi 'Mar  5 10:00:02' 'HL|0|35.10|9007199254740993|12356.7|4|=sum(A1)|/a b,c|5'
        hsi 'Mar  5 10:00:01' 'LH|-1|0.00|0|inf|0|a|/a|5'
        printf '\nTue Mar\n'
        hsi 'Mar  5 10:00:03' 'LH|0|0.02|1x|1.0|4|a|/a|5'
        hsi 'Feb 30 10:00:03' 'LH|0|0.02|1|1.0|4|a|/a|5'
        hsi 'Mar  5 11:00:00' 'FU|0|0.00|500|0.0|0|/gone|'
        hsi 'Mar  6 00:00:01' 'HH|0|0.01|70|0.1|4|/a|/b|5'
        hsi 'Mar  5 12:00:00' 'LH|0|0.02|1|1.0|4|a|/unfinished|5' | head -c -1
    } >hsi.2024-03-05.dtn01
    {
        hsi 'Mar  5 10:30:00' 'create|LH|0|4000|2.00|2.0|/t.tar||5|6'
        hsi 'Mar  5 10:31:00' 'extract|HL|0|30|0.50|0.1|/t.tar|5|6'
    } | sed 's/ hsi / htar /' >hsi.2024-03-05.dtn02
    echo 'no record here' >hsi.2024-03-20.dtn01
    hsi 'Mar 25 10:00:00' 'FU|0|0.00|1|0.0|0|/a|' | gzip | head -c -6 >hsi.2024-03-25.dtn01.gz
    for time in 01:10:00 01:50:02 01:50:01 01:05:00 01:55:00; do
        hsi "Nov  3 $time" 'FU|0|0.00|1|0.0|0|/a|'
    done >hsi.2024-11-03.dtn01

    cat >ftp.log <<EOF
Tue Mar  5 09:00:00 2024 dtn01 /a b b POPN_Cmd r r ftp user01 fd 0
Tue Mar  5 09:00:00 2024 0.250 dtn01 1000 /a  b o 1.tar b i PSTO_Cmd r ftp user01 fd 0
Tue Mar  5 09:00:01 2024 0.000 dtn01 33 /same... b o RETR_Cmd r ftp user02
Tue Mar  5 09:00:01 2024 0.000 dtn01 33 /same... b o RETR_Cmd r ftp user02
Thu Mar  7 09:00:00 2024 1.000 dtn01 5 /more b i APPE_Cmd r ftp user02
EOF
    gzip -k ftp.log
    report 2024-03-05 >report.20240306
    report 2024-03-08 >report.20240308
    report 2024-03-15 | tail -n +2 >report.20240315
    cat >site.conf <<EOF
{"timezone": "America/Los_Angeles", "hpss_hsi_files": "hsi.%Y-%m-%d.*",
 "hpss_ftp_files": "ftp.log*", "hpss_report_files": "report.%Y%m%d"}
EOF
    mount_site -c site.conf
}

# cells PATH COLUMNS
cells() {
    tail -n +2 "$MNT/hpss/$1" | cut -d, -f "$2" | paste -sd ' '
}

logged() {
    eventually grep -qE "$1" "$MNT/status/errors.log"
}

@test "days are listed by their records and reports, and hold only what has a source" {
    wanted=$(echo 2024-03-{05,07,08,15,20,25} 2024-11-03)
    same "$(cd "$MNT/hpss" && echo 2*)" "$wanted"
    same "$(cd "$MNT/hpss/2024-03-07" && echo *)" 'daily.csv ftp.csv'
    fails_with 'No such file' ls "$MNT/hpss/2024-02-01"
}

@test "HSI's operations come by time, exact, with bad lines counted and an unfinished one withheld" {
    diff - "$MNT/hpss/2024-03-05/hsi.csv" <<EOF
end,opname,direction,bytes,access_latency_s,access_latency_resolution_s,bytes_per_s,resolution_bytes_per_s,return_code,cos_id,hpss_uid,account_id,client_pid,remote_host,source_path,dest_path,notes
2024-03-05T10:00:01-08:00,LH,write,0,0,0.01,,,-1,0,61001,5,7,dtn01,a,/a,$LOSS
2024-03-05T10:00:02-08:00,HL,read,9007199254740993,35.1,0.01,12356700,100,0,4,61001,5,7,dtn01,'=sum(A1),"/a b,c",$LOSS
2024-03-05T11:00:00-08:00,FU,,500,0,0.01,0,100,0,0,61001,,7,dtn01,/gone,,$LOSS
EOF
    logged 'hsi.2024-03-05.dtn01:4: expected a time.*skipped 4 lines'
}

@test "HTAR's rate is in bytes, with or without the FTP host's field" {
    same "$(cells 2024-03-05/htar.local.csv 5,8,9,11,13,16,18)" \
        '2024-03-05 10:29:58.000000,2000,100,5,6,create,/t.tar 2024-03-05 10:30:59.500000,100,100,5,6,extract,/t.tar'
}

@test "FTP keeps blanks in paths and equal lines in a log, but not a copy of the log" {
    diff - "$MNT/hpss/2024-03/ftp.epoch.csv" <<EOF
end,opname,direction,bytes,start,duration_s,duration_resolution_s,bytes_per_s,client,command,user,remote_host,hpss_path,notes
1709658000,LH,write,1000,1709657999.750000,0.25,0.001,4000,pftp,PSTO_Cmd,user01,dtn01,/a  b o 1.tar,
1709658001,HL,read,33,1709658001.000000,0,0.001,,ftp,RETR_Cmd,user02,dtn01,/same...,
1709658001,HL,read,33,1709658001.000000,0,0.001,,ftp,RETR_Cmd,user02,dtn01,/same...,
1709830800,,,5,1709830799.000000,1,0.001,5,ftp,APPE_Cmd,user02,dtn01,/more,
EOF
    run -1 grep ftp.log "$MNT/status/errors.log"
}

@test "a window selects by each record's time" {
    same "$(cells 2024-03-05T10:00:02..2024-03-05T11:00/hsi.csv 2)" HL
    same "$(cells 2024-03-06/hsi.csv 2,4)" HH,70
    same "$(cells 2024-03-05..2024-03-06/hsi.csv 2)" 'LH HL FU HH'
}

@test "the autumn hour is passed twice, and a little disorder is not taken for that" {
    wanted=$(echo 2024-11-03T01:{{10:00,50:01,50:02}-07,{05:00,55:00}-08}:00)
    same "$(cells 2024-11-03/hsi.csv 1)" "$wanted"
}

@test "daily.csv counts no unlink as traffic, and leaves empty what it does not know" {
    diff - <(tail -n +2 "$MNT/hpss/2024-02-20..2024-03-10/daily.csv") <<EOF
2024-03-05,9007199254741089,5000,0,4,3,0,1,9007199254740993,0,30,4000,66,1000,3,0.3,0,$LOSS
2024-03-06,0,0,70,0,0,1,0,0,0,0,0,,,,,,$LOSS
2024-03-07,0,0,0,0,0,0,,,,,,0,0,,,,$LOSS
2024-03-08,,,,,,,,,,,,,,3,0.3,0,$LOSS
EOF
}

@test "a report is of the day that it states, and keeps its sound rows" {
    same "$(jq -r .notes "$MNT/hpss/2024-03-05/report.json")" "$LOSS"
    same "$(jq -c 'del(.notes)' "$MNT/hpss/2024-03-05/report.json" | tr -d '"')" \
        '{date:2024-03-05,archive:{io totals by client host:{dtn 01:{users:2,write_gb:0.1,read_gb:3,copy_gb:0},averylongname:{users:1,write_gb:0.2,read_gb:0,copy_gb:0},total:{users:4,write_gb:0.3,read_gb:3,copy_gb:0}},tape drive report:[{drivetyp:lto9,availtime:4-00:00:01,availtimesecs:345601,mounttime:never,mounttimesecs:null,mnt%:54.7}]},backup:{robots:[{name:r1,moves:12}]}}'
    logged 'report.20240306:7: expected a row.*skipped 2 lines'
    logged "report.20240306:16: expected a duration.*'never'"
    fails_with 'No such file' cat "$MNT/hpss/2024-03-06/report.json"
}

@test "a window has each day's rows without their totals, and its last report" {
    same "$(cells 2024-03-01..2024-03-10/io_totals_by_client_host.csv 1,3,5,7)" \
        '2024-03-05,dtn 01,,0.1 2024-03-05,averylongname,,0.2 2024-03-08,dtn 01,,0.1 2024-03-08,averylongname,,0.2'
    same "$(jq -r .date "$MNT/hpss/2024-03-01..2024-03-10/report.json")" 2024-03-08
}

@test "a file that yields nothing, or is cut short, is an error" {
    for path in 15/report.json 15/daily.csv 20/hsi.csv 25/htar.csv; do
        fails_with 'Input/output error' cat "$MNT/hpss/2024-03-$path"
    done
    logged 'report.20240315: holds no HPSS report.*HPSS Report for Date'
    logged 'hsi.2024-03-20.dtn01: holds no HSI or HTAR record'
}

@test "check tries the newest file of each kind" {
    run -1 "$TOKIOFS" check -c "$BATS_FILE_TMPDIR/site.conf"
    contains "$output" 'report.20240315: holds no HPSS report'
    contains "$output" 'hsi.2024-11-03.dtn01: records of 2024-11-03'
    contains "$output" 'records of 2024-03-05 to 2024-03-07'
}

# transfer TIME BYTES
transfer() {
    echo "$(LC_ALL=C date -ud "$1" '+%a %b %e %T %Y') 1.0 dtn01 $2 /a b i STOR_Cmd r ftp user01"
}

has_grown() {
    [[ $(cells last-1h/ftp.csv 4) == '2 3' && $(cells latest/ftp.csv 4) == *3 ]]
}

@test "a growing log shows its new records, under latest and last-1h" {
    cd "$BATS_TEST_TMPDIR"
    { transfer '3 hours ago' 1 && transfer '20 minutes ago' 2; } >ftp.log
    echo '{"timezone": "UTC", "hpss_ftp_files": "ftp.log"}' >site.conf
    mount_site -c site.conf
    same "$(cells last-1h/ftp.csv 4)" 2
    transfer '10 minutes ago' 3 >>ftp.log
    eventually has_grown
}

@test "the demo site's logs add up to its reports" {
    demo_site
    mount_site -c "$SITE/tokiofs.conf"
    local days
    days=$(cd "$MNT/hpss" && printf '%s\n' 2* | sed -n '1p; $p' | paste -sd ' ')
    awk -F, 'NR > 1 && $15 != "" {
        days++
        if (($2 / 1e9 - $15) ^ 2 > 0.0026 || ($3 / 1e9 - $16) ^ 2 > 0.0026 || $5 + $6 != 96) wrong++
    } END { exit wrong || days < 2 }' "$MNT/hpss/${days/ /..}/daily.csv"
    cat "$MNT"/hpss/2*/* >/dev/null
    run -1 grep hpss "$MNT/status/errors.log"
}

@test "a damaged report of the next day is skipped with a warning" {
    cd "$BATS_TEST_TMPDIR"
    report 2024-03-08 >report.20240308
    echo 'no report here' >report.20240309
    echo '{"timezone": "UTC", "hpss_report_files": "report.%Y%m%d"}' >site.conf
    mount_site -c site.conf
    grep -q 'io totals by client host' "$MNT/hpss/2024-03-08/report.json"
    eventually grep -q report.20240309 "$MNT/status/errors.log"
}
