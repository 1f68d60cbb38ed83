#!/usr/bin/env bats
# InfluxDB as a provider of series, against a real server. Its max-row-limit is 3 throughout.

load ../helpers
load influxdb

NOON=2024-03-05T12:00..2024-03-05T12:05
ODD=$'it\'s "a/b\\'

# Telegraf's points for lfs01, one a minute.
telegraf_points() {
    local ost=lustre2,host=oss1,name=lfs01-OST000
    points "${ost}0" 0 60 read_bytes=9007199254740993i,write_bytes=910i \
        read_bytes=9007199254740996i read_bytes=9007199254741001i,write_bytes=950i - \
        read_bytes=9007199254741010i,write_bytes=950i read_bytes=9007199254741011i,write_bytes=951i
    points "${ost}0,client=192.0.2.7@o2ib" 0 60 read_bytes={0,1,2,3,4,5}000i
    points "${ost}0,jobid=7" 0 60 read_bytes={0,1,2,3,4,5}000i
    points "${ost}0,brw_section=io_time,bucket=1K" 0 60 read_bytes={0,1,2,3,4,5}000i

    # A restart, after which the first write comes late.
    points "${ost}1" 0 60 read_bytes=800i,write_bytes=910i read_bytes=900i,write_bytes=920i \
        read_bytes=5i read_bytes=6i read_bytes=8i,write_bytes=400i read_bytes=8i,write_bytes=500i

    # A failover, to a server that nobody writes to.
    points "${ost}a" 0 60 read_bytes={100,110,130}i,write_bytes=1i
    points lustre2,host=oss2,name=lfs01-OST000a 180 60 read_bytes={7000,7001,7003}i

    points lustre2,host=oss9,name=lfs011-OST0000 0 60 read_bytes={1,2,3}i
    points lustre2,host=mds1,name=lfs01-MDT0000 0 60 open={10,70,190}i,close=5i
    points lustre2,host=mds1,name=lfs01-MDT0000 $((3 * 86400)) 60 open={500,501}i
    points lustre2,host=mds1,name=lfs01-MDT0000 $((3 * 86400 + 7200)) 60 close={7,9}i
    points lustre2,host=oss3,name=slow-OST0007 0 300 read_bytes={1..12}i
    points 'my\ cpu,host=oss1,room='"${ODD// /\\ }x" 0 60 'id\"le=70,all=100' 'id\"le=40,all=100'
    points 'my\ cpu,host=oss2,room=other' 0 60 'id\"le=1,all=100,state="up"'
}

# beegfs-mon's points, in milliseconds. stor02 lacks one second of 12:01, and stor03's clock drifts.
beegfs_points() {
    awk 'BEGIN { for (i = 0; i < 150; i++) {
        at = 1709640000000 + i * 1000
        printf "highResStorage,nodeID=stor01,nodeNumID=1 diskReadBytes=%d,diskWriteBytes=0 %.0f\n", i, at + 400
        if (i != 70) printf "highResStorage,nodeID=stor02,nodeNumID=2 diskReadBytes=2,diskWriteBytes=1e3 %.0f\n", at
        printf "highResStorage,nodeID=stor03,nodeNumID=3 diskReadBytes=1,diskWriteBytes=0 %.0f\n", at + 900 + 2 * i
        printf "highResMeta,nodeID=meta01,nodeNumID=1 workRequests=3 %.0f\n", at } }'
    local target=storageTargets,nodeID=stor01,nodeNumID=1,storageTargetID
    {
        points "$target=101" 0 30 diskSpaceTotal=1e12,diskSpaceFree={25,24,20}e10,inodesTotal=1000,inodesFree=900
        points "$target=102" 0 60 diskSpaceTotal=1e12,diskSpaceFree=75e10,inodesTotal=1000,inodesFree=700 \
            diskSpaceTotal=0,diskSpaceFree=0,inodesTotal=0,inodesFree=0
        points metaClientOpsByNode,node=192.0.2.1 0 30 sum=9,open=4,openLI=5 sum=1,open=1 sum=2,mkdir=2 - - - sum=1,open=1
        points metaClientOpsByNode,node=192.0.2.2 0 30 sum=7,openLI=7
        points storageClientOpsByNode,node=192.0.2.2 0 30 sum=3,ops-rd=3,B-rd=300

        # From 14:00 it polls every five seconds, but not from 14:01:30 to 14:02:20.
        local at
        for at in {7195..7290..5} {7340..7440..5}; do
            points meta,nodeID=meta01,nodeNumID=1 "$at" 0 isResponding=true
            points metaClientOpsByNode,node=192.0.2.1 "$at" 0 sum=1,open=1
        done
    } | sed 's/$/000/'
}

# configure FS=OBJECT...: writes site.conf, with the server's URL in each object.
configure() {
    local entry
    for entry; do
        jq -n --arg fs "${entry%%=*}" --arg url "$INFLUXDB_URL" "{(\$fs): ({url: \$url} + ${entry#*=})}"
    done | jq -s '{timezone: "UTC", source_timeout: "'"${TIMEOUT:-30s}"'", live_ttl: "1s",
                   fsname_to_backend_name: {scratch: "lfs01"}, influxdb_servers: add}' >site.conf
}

# cells FILE [FIELDS]: its rows on one line, without their times.
cells() {
    local text
    text=$(cat "$1") || return
    tail -n +2 <<<"$text" | cut -d , -f "${2:-2-}" | paste -sd ' '
}

checked() {
    "$TOKIOFS" check -c site.conf | grep influxdb | tr -s ' '
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    influxdb_start INFLUXDB_HTTP_MAX_ROW_LIMIT=3
    influxdb_run 'CREATE DATABASE telegraf; CREATE DATABASE beegfs_mon; CREATE DATABASE live WITH DURATION 1d;
                  CREATE RETENTION POLICY long ON telegraf DURATION INF REPLICATION 1'
    telegraf_points | influxdb_write telegraf
    points lustre2,name=old-OST0000 0 60 read_bytes={1,43}i | influxdb_write 'telegraf&rp=long'
    beegfs_points | influxdb_write beegfs_mon ms
    configure 'scratch={}' 'bee={exporter: "beegfs_mon"}' 'old={retention_policy: "long"}' 'slow={}'
    mount_site -c site.conf
    export SERIES=$MNT/fs/scratch/$NOON/series BEE=$MNT/fs/bee/$NOON
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown_file() {
    unmount_all
    influxdb_stop
}

@test "each of Telegraf's targets counts once, exactly, through gaps, restarts and failovers" {
    diff - "$SERIES/datatargets/readbytes.epoch.csv" <<END
timestamp,lfs01-OST0000,lfs01-OST0001,lfs01-OST000a
1709640000,3,100,10
1709640060,5,,20
1709640120,,1,
1709640180,,2,1
1709640240,1,0,2
END
    same "$(cells "$SERIES/mdtargets/opens.csv")" '60 120'
    same "$(cells "$MNT/fs/old/$NOON/series/datatargets/readbytes.csv")" 42
}

@test "a counter that is left out is zero only where it must have been" {
    same "$(cells "$SERIES/datatargets/writebytes.csv")" ',10,0 ,,0 ,0, ,400,0 1,100,0'
    absent "$SERIES/datatargets/readops.csv" "$SERIES/mdtargets/mkdirs.csv"
}

@test "a field that no target has any longer is not zero" {
    local later=$MNT/fs/scratch/2024-03-08T14:00..2024-03-08T14:01
    same "$(cells "$later/metadata.csv" 2,3,14)" ,0.03333333333333333,0.03333333333333333
    contains "$(<"$later/metadata.csv")" 'the total lacks open '
}

@test "beegfs-mon's amounts are summed, and a row that lacks a second is missing" {
    same "$(head -n 1 "$BEE/series/datatargets/readbytes.csv")" timestamp,stor01,stor02,stor03
    same "$(cells "$BEE/series/datatargets/readbytes.csv")" '1770,120,59 5370,,60'
    same "$(cells "$BEE/series/datatargets/writerates.csv")" '0,1000,0 0,,0'
    same "$(cells "$BEE/series/mdtargets/allops.csv")" '180 180'
}

@test "beegfs-mon's operations are summed over clients, which write no zeros" {
    same "$(cells "$BEE/series/mdtargets/opens.csv")" '17 0  1'
    same "$(cells "$BEE/series/mdtargets/mkdirs.csv")" '0 2  0'
    same "$(cells "$BEE/series/datatargets/readops.csv") $(cells "$BEE/series/datatargets/writeops.csv")" '3 0'
}

@test "a row in which beegfs-mon stopped or started has no operations" {
    same "$(cells "$MNT/fs/bee/2024-03-05T14:00..2024-03-05T14:04/series/mdtargets/opens.csv")" '12   12'
}

@test "beegfs-mon gives space, and a target of size zero is missing" {
    same "$(cells "$BEE/series/fullness/bytes.csv")" '750000000000,250000000000 800000000000,'
    same "$(cells "$BEE/series/fullness/inodes.csv")" '100,300 100,'
    contains "$(<"$BEE/fullness.csv")" 2024-03-05T12:00:00Z,2000000000000,1000000000000,1000000000000,
}

@test "the file systems and the days with points are listed" {
    same "$(cd "$MNT/fs" && echo */)" 'bee/ old/ scratch/ slow/'
    same "$(cd "$MNT/fs/scratch" && echo 2*)" '2024-03-05 2024-03-08'
    same "$(cd "$MNT/fs/slow" && echo 2*)" 2024-03-05
    absent "$MNT/fs/scratch/2024-03-06/io.csv"
}

@test "a step that is too short is explained" {
    fails_with 'Input/output error' cat "$MNT/fs/slow/$NOON/io.csv"
    grep -q 'influxdb_servers.slow: samples are 300 s apart' "$MNT/status/errors.log"
    configure 'slow={}'
    contains "$(checked)" 'lustre2 is written every 300 s; set "step" to that'
}

@test "a site's own measurement is read, and its names stay text" {
    local load='{measurement: "my cpu", field: "all", minus: "id\"le"}' path=fs/own/$NOON/series/dataservers/cpuload.csv
    export ROOM=${ODD}x
    for choice in '{tags: {room: env.ROOM}}' '{patterns: {room: "it.s \"a/b\\\\x|\\/\n"}}'; do
        configure "own={exporter: \"none\", metrics: {\"dataservers/cpuload\": ($load + $choice)}}"
        same "$(cells <("$TOKIOFS" cat -c site.conf "$path"))" '30 60'
    done

    # Any of these would match every room if it were taken for part of the statement.
    for ROOM in "x' OR room != '" "x\\' OR room != '" $'x\n' 'x)$/ OR room =~ /(?:'; do
        configure "own={exporter: \"none\", tags: {room: env.ROOM}, metrics: {\"dataservers/cpuload\": $load}}"
        fails_with 'No such file' "$TOKIOFS" cat -c site.conf "$path"
    done
    configure "own={exporter: \"none\", metrics: {\"dataservers/cpuload\": ($load + {patterns: {room: env.ROOM}})}}"
    run -1 "$TOKIOFS" cat -c site.conf "$path"
    configure 'own={exporter: "none", metrics: {"dataservers/cpuload": {measurement: "my cpu", field: "state"}}}'
    fails_with "holds 'up', which is not a number" "$TOKIOFS" cat -c site.conf "$path"
}

@test "check explains an empty result by the names that exist" {
    own() {
        echo "$1={exporter: \"none\", metrics: {\"dataservers/cpuload\": ({measurement: \"my cpu\", field: \"all\"} + $2)}}"
    }
    configure 'a={database: "telegraph"}' 'b={retention_policy: "short"}' 'c={exporter: "telegraf", database: "beegfs_mon"}' \
        'd={}' 'scratch={tags: {host: "oss7"}}' "$(own e '{field: "busy"}')" "$(own f '{column: "node"}')" \
        "$(own g '{patterns: {host: "mds.*"}}')" "$(own h '{}') + {retention_policy: \"long\"}" "$(own i '{}')"
    diff - <(checked | sed "s|$INFLUXDB_URL|URL|") <<'END'
failed influxdb a URL: database not found: telegraph; there are: beegfs_mon, live, telegraf
failed influxdb b URL: retention policy not found: short; there are: autogen, long
failed influxdb c the database beegfs_mon has no measurement lustre2; there are: highResMeta, highResStorage, meta, metaClientOpsByNode, storageClientOpsByNode, storageTargets
failed influxdb d no target starts with d-OST (see fsname_to_backend_name); there are: lfs01-MDT, lfs01-OST, lfs011-OST, old-OST, slow-OST
failed influxdb d no target starts with d-MDT (see fsname_to_backend_name); there are: lfs01-MDT, lfs01-OST, lfs011-OST, old-OST, slow-OST
failed influxdb scratch lustre2 has no host 'oss7'; there are: mds1, oss1, oss2, oss3, oss9
failed influxdb e my cpu has no field busy; there are: all, id"le, state
failed influxdb f my cpu has no tag node; there are: host, room
failed influxdb g no point of my cpu has the field and all the tags; host has the values oss1, oss2
failed influxdb h my cpu is under another "retention_policy"; there are: autogen, long
warning influxdb i the newest point of my cpu is from 2024-03-05T12:01:00Z. Answers about the present lack this source. If it is no longer written, add to the config: "archived": ["influxdb i"],
END
    fails_with 'database not found: telegraph' "$TOKIOFS" cat -c site.conf "fs/a/$NOON/io.csv"
}

@test "a database that keeps one day says so, and has nothing for the days before" {
    echo "storageTargets,storageTargetID=1 diskSpaceTotal=8,diskSpaceFree=2 $(date +%s)" | influxdb_write live
    configure 'now={exporter: "beegfs-mon", database: "live"}'
    contains "$(checked)" 'ok influxdb now recent points in storageTargets; the server keeps only the last 24h'
    contains "$(checked)" 'warning influxdb now the database live has no measurement highResStorage'
    contains "$("$TOKIOFS" cat -c site.conf fs/now/last-1h/fullness.csv)" ,8,6,2,
    fails_with 'No such file' "$TOKIOFS" cat -c site.conf "fs/now/$(date -ud '3 days ago' +%F)/fullness.csv"
}

@test "a snapshot gives the same files without the server" {
    configure 'scratch={password: "hunter22", user: "ada"}' 'bee={database: "beegfs_mon"}'
    "$TOKIOFS" snapshot -c site.conf --fs scratch --fs bee --when "$NOON" saved
    run -1 grep -r -e hunter22 -e "$INFLUXDB_URL" saved
    for file in {scratch,bee}/"$NOON"/{io,metadata}.csv bee/"$NOON"/fullness.csv; do
        same_bytes "$MNT/fs/$file" <("$TOKIOFS" cat -c saved/tokiofs.conf "fs/$file")
    done
}

@test "a server that hangs or is down fails only its own files" {
    TIMEOUT=1500ms configure 'scratch={}'
    kill -STOP "$(influxdb_pid)"
    run "$TOKIOFS" cat -c site.conf "fs/scratch/$NOON/io.csv"
    kill -CONT "$(influxdb_pid)"
    contains "$output" 'Connection timed out'
    influxdb_run "CREATE USER root WITH PASSWORD 'rootroot' WITH ALL PRIVILEGES;
        CREATE USER ada WITH PASSWORD 'hunter22'; GRANT READ ON telegraf TO ada"
    influxdb_stop
    fails_with 'No route to host' cat "$MNT/fs/scratch/2024-03-09/io.csv"
    same "$(cd "$MNT/fs/scratch" && echo 2*)" '2024-03-05 2024-03-08'
    same "$(cells "$SERIES/mdtargets/opens.csv")" '60 120'
}

@test "the server's limit on series is an error, though it comes with status 200" {
    influxdb_stop
    influxdb_start INFLUXDB_COORDINATOR_MAX_SELECT_SERIES=2
    configure 'scratch={}'
    fails_with 'max-select-series limit exceeded' "$TOKIOFS" cat -c site.conf "fs/scratch/$NOON/io.csv"
}

@test "a login is sent and never shown" {
    influxdb_stop
    influxdb_start INFLUXDB_HTTP_AUTH_ENABLED=true
    echo hunter22 >secret
    configure 'scratch={user: "ada", password_file: "secret"}' 'none={}' 'wrong={user: "ada", password: "hunter23"}' \
        'bee={user: "ada", password: "hunter22", exporter: "beegfs-mon"}'
    same "$(cells <("$TOKIOFS" cat -c site.conf "fs/scratch/$NOON/series/mdtargets/opens.csv"))" '60 120'
    run checked
    contains "$output" "failed influxdb none $INFLUXDB_URL: HTTP 401"
    contains "$output" "failed influxdb wrong $INFLUXDB_URL: HTTP 401"
    contains "$output" "failed influxdb bee $INFLUXDB_URL: HTTP 403"
    lacks "$output" hunter2
}
