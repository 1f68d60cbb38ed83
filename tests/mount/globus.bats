#!/usr/bin/env bats
# globus/, from GridFTP logs and saved pages of hits.

load ../helpers
load ../web_samples

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir logs
    sample_transfers transfer_line | head -n 5 | gzip >logs/2024-03-05.dtn01.gz
    sample_transfers transfer_line | tail -n 1 >logs/2024-03-06.dtn01
    {
        echo 'the server was restarted'
        transfer_line 20240310120000.5 20240310120001.5 user01 RETR 7 /old-server
        transfer_line 20240310120000.0 20240310120001.0 user01 RETR 7x /bad-count
        transfer_line 20240310120000.0 20240310120001.0 user01 retr 7 /bad-verb
        transfer_line 20240310120000.0 20240230120001.0 user01 RETR 7 /bad-date
        transfer_line 20240310120000.0 20240310120001.0 user01 RETR 7 /cut | head -c 135
        transfer_line 20240310120000.0 20240310120001.0 user01 RETR 7 /glued-to-it
        transfer_line 20240311002000.0 20240311002001.0 user01 RETR 8 /after-midnight
        transfer_line 20240310120000.0 20240310120001.0 user01 RETR 7 /unfinished | head -c -14
    } >logs/2024-03-10.dtn01
    echo 'no transfer here' >logs/2024-03-20.dtn01
    transfer_line 20240321120000.0 20240321120001.0 user01 RETR 7 /sound >logs/2024-03-21.dtn01
    sample_transfers transfer_line | gzip | head -c -10 >logs/2024-03-25.dtn01.gz
    echo '{"timezone": "UTC", "globus_log_files": "logs/%Y-%m-%d.*"}' >site.conf
    mount_site -c site.conf
}

# show CONFIG PATH
show() {
    echo "$1" >"$BATS_TEST_TMPDIR/other.conf"
    "$TOKIOFS" cat -c "$BATS_TEST_TMPDIR/other.conf" "$2"
}

show_pages() {
    show '{"timezone": "UTC", "globus_elasticsearch_files": "pages.json"}' "globus/2024-03-05/$1"
}

@test "the days with logs are listed, and others do not exist" {
    wanted=$(echo 2024-03-{05,06,10,20,21,25})
    same "$(cd "$MNT/globus" && echo 2*)" "$wanted"
    same "$(ls "$MNT/globus/2024-03-05")" $'summary.json\ntransfers.csv'
    fails_with 'No such file' cat "$MNT/globus/2024-02-01/transfers.csv"
}

@test "transfers come by their end, with exact sizes, whole paths and no invented rate" {
    local both=4,1,87040,262144 logged=,globus-gridftp-server,FTP_INFO,192.0.2.7,/
    diff - "$MNT/globus/2024-03-05/transfers.csv" <<EOF
start,end,duration_s,type,direction,code,bytes,bytes_per_s,streams,stripes,buffer_bytes,block_bytes,user,host,task_id,program,event,peer,volume,file,notes
2024-03-05T12:00:00.250000Z,2024-03-05T12:00:10.750000Z,10.5,RETR,out,226,1050,100,$both,user01,dtn01,$logged,"/data/T=300 BUFFER=1 a,b.h5",
2024-03-05T13:00:00.000000Z,2024-03-05T13:00:04.000000Z,4,STOR,in,226,9007199254740993,2251799813685248,$both,user02,dtn01,$logged,/data/big.tar,
2024-03-05T14:00:00.000000Z,2024-03-05T14:00:00.000000Z,0,STOR,in,226,0,,$both,user01,dtn02,$logged,'=empty,
2024-03-05T15:00:00.000000Z,2024-03-05T15:00:00.020000Z,0.02,MLSD,,226,812,40600,$both,user01,dtn01,$logged,/data/,
2024-03-05T16:00:00.000000Z,2024-03-05T16:00:02.000000Z,2,RETR,out,426,100,50,$both,Guest-3,dtn01,$logged,/data/cut,
2024-03-05T23:59:00.000000Z,2024-03-06T00:01:00.000000Z,120,RETR,out,226,120000,1000,$both,user02,dtn01,$logged,/data/late,
EOF
}

@test "the summary counts files but not listings, and its days add up" {
    local summary=$MNT/globus/2024-03-05/summary.json
    same "$(jq -c '[.records, .transfers, .failed, .in_transfers, .out_bytes]' "$summary")" \
        '[6,5,1,2,121150]'
    grep -qx '  "in_bytes": 9007199254740993,' "$summary"
    same "$(jq -c '[.users[].user, .hosts[].host]' "$summary")" \
        '["user02","user01","Guest-3","dtn01","dtn02"]'
    wanted=$(jq -e .out_bytes "$MNT/globus/2024-03-05..2024-03-06/summary.json")
    same "$(jq -s 'map(.ended_in_window.out_bytes) | add' "$MNT"/globus/2024-03-0[56]/summary.json)" "$wanted"
}

@test "a window, a user and a verb each select" {
    files() { awk -F, 'NR > 1 { print $20 }' "$MNT/globus/$1" | paste -sd ' '; }
    same "$(files 2024-03-05T13:00:02..2024-03-05T15:00/transfers.csv)" "/data/big.tar '=empty"
    prints_nothing files 2024-03-05T01:00..2024-03-05T02:00/transfers.csv
    same "$(files 2024-03-05/users/user02/transfers.csv)" '/data/big.tar /data/late'
    same "$(files 2024-03-05/users/user02/transfers-RETR.csv)" /data/late
    same "$(files 2024-03-11/transfers.csv)" /after-midnight
}

@test "the log is in UTC whatever the site's zone" {
    local conf="{\"timezone\": \"Asia/Kolkata\", \"globus_log_files\": \"$BATS_FILE_TMPDIR/logs/*-06.*\"}"
    contains "$(show "$conf" globus/2024-03-06/transfers.csv)" '2024-03-06T05:29:00.000000+05:30,'
    contains "$(show "$conf" globus/2024-03-06/transfers.local.csv)" '2024-03-06 05:29:00.000000,'
    contains "$(show "$conf" globus/2024-03-06/transfers.epoch.csv)" $'\n1709683140.000000,'
}

@test "bad lines are counted, an unfinished one is withheld, and short microseconds are a count" {
    same "$(tail -n +2 "$MNT/globus/2024-03-10/transfers.csv" | cut -d, -f1,20)" \
        2024-03-10T12:00:00.000005Z,/old-server
    grep 2024-03-10.dtn01 "$MNT/status/errors.log" | grep -w 6 | grep -q 'server was restarted'
}

@test "a log without transfers or cut short is an error, and its neighbours still read" {
    fails_with 'Input/output error' cat "$MNT/globus/2024-03-20/transfers.csv"
    fails_with 'Input/output error' cat "$MNT/globus/2024-03-25/summary.json"
    grep -q '2024-03-20.dtn01.*holds no GridFTP transfer' "$MNT/status/errors.log"
    grep -q /sound "$MNT/globus/2024-03-21/transfers.csv"
}

@test "saved pages give the same files as the log, and both together count nothing twice" {
    cd "$BATS_TEST_TMPDIR"
    sample_transfers transfer_document >documents
    echo "[$(head -n 2 documents | as_hits), [], $(tail -n +3 documents | as_hits)]" >pages.json
    show_pages transfers.csv | same_bytes - "$MNT/globus/2024-03-05/transfers.csv"
    show "{\"timezone\": \"UTC\", \"globus_elasticsearch_files\": \"pages.json\",
           \"globus_log_files\": \"$BATS_FILE_TMPDIR/logs/%Y-%m-%d.*\"}" globus/2024-03-05/summary.json |
        same_bytes - "$MNT/globus/2024-03-05/summary.json"
}

@test "a bad document is counted, and damaged pages are an error" {
    cd "$BATS_TEST_TMPDIR"
    sample_transfers transfer_document | sed '2s/"NBYTES":1050/"NBYTES":-1/' | as_hits >pages.json
    run -0 show_pages summary.json
    contains "$output" 'skipped 1 of 6 documents'
    contains "$output" "expected a count in NBYTES, got '-1'"
    contains "$output" '"records": 5'

    truncate -s -2 pages.json
    fails_with 'cut short' show_pages summary.json
    echo '{"plugin": "cpu"}' | as_hits >pages.json
    fails_with 'holds no usable document' show_pages summary.json
}

@test "totals past 64 bits are refused, not wrapped" {
    cd "$BATS_TEST_TMPDIR"
    for name in a b c; do
        transfer_document 20240305120000.000 20240305120001.000 u RETR 9223372036854775807 $name
    done | as_hits >pages.json
    fails_with 'more than 2^64 bytes' show_pages summary.json
    same "$(show_pages transfers.csv | grep -c ,9223372036854775807,)" 3
}

@test "check says what the newest log holds" {
    cd "$BATS_TEST_TMPDIR"
    sample_transfers transfer_line >gridftp.log
    echo '{"timezone": "UTC", "globus_log_files": "gridftp.log"}' >site.conf
    contains "$("$TOKIOFS" check -c site.conf)" 'records of 2024-03-05 to 2024-03-06'
}

@test "the demo site's logs and saved pages agree" {
    demo_site --end 2024-03-06
    local window=globus/2024-02-28..2024-03-05
    "$TOKIOFS" cat -c "$SITE/tokiofs.conf" $window/summary.json >"$BATS_TEST_TMPDIR/from-logs"
    (($(jq .transfers "$BATS_TEST_TMPDIR/from-logs") > 100))
    show "{\"timezone\": \"America/Los_Angeles\",
           \"globus_elasticsearch_files\": \"$SITE/daily/%Y-%m-%d/globus.json.gz\"}" $window/summary.json |
        same_bytes - "$BATS_TEST_TMPDIR/from-logs"
}
