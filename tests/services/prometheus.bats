#!/usr/bin/env bats
# Series from a real Prometheus, backfilled.

load ../helpers
load http_mock
load prometheus

write_metrics() {
    samples "$(ost read_bytes_total fs-OST0009)" -60 30 0 0 100 - 400 450 20 NaN 30 35
    samples "$(ost read_bytes_total fs-OST000a 'instance="a"')" -60 30 1 2 3 4
    samples "$(ost read_bytes_total fs-OST000a 'instance="a2"')" -60 30 1 2 3 4
    samples "$(ost read_bytes_total fs-OST000a 'instance="b"')" 90 30 0 7 14
    samples "$(ost read_bytes_total fs-OST0010)" -70 30 0 300 900 900 1200
    samples 'lustre_read_bytes_total{component="client",target="fs-OST0009"}' -60 30 0 999 9999
    samples "$(ost read_bytes_total fs2-OST0000)" -60 30 0 999 9999
    samples "$(ost read_bytes_total a.b-OST0000 'site="x\"y\\z"')" 0 30 0 1
    samples "$(ost read_bytes_total a.b-OST0001 'site="other"')" 0 30 0 2
    samples "$(ost read_bytes_total aXb-OST0002 'site="x\"y\\z"')" 0 30 0 3
    samples "$(ost read_bytes_total slow-OST0000)" 0 120 {1..12}
    samples "$(ost capacity_kibibytes fs-OST0009)" 0 30 1000 1000 - 1000
    samples "$(ost free_kibibytes fs-OST0009)" 0 30 900 800 - 700
    samples 'lustre_stats_total{component="mdt",operation="open",target="fs-MDT0000"}' 0 30 5 11
    samples 'cpu_seconds_total{host="oss1",cpu="0",mode="idle"}' 0 30 0 15 45
    samples 'cpu_seconds_total{host="oss1",cpu="1",mode="idle"}' 0 30 0 30 60
    samples 'cpu_seconds_total{host="oss1",cpu="0",mode="user"}' 0 30 0 1 2
    samples 'received_total{host="oss1",device="ib0"}' 0 30 0 10 20 30 40
    samples 'received_total{host="oss1",device="ib1"}' 0 30 0 1 - 3 4
    samples 'received_total{host="oss1",device="lo"}' 0 30 0 500 1000 1500 2000
    local target
    for target in 0 1 2; do
        samples "$(ost write_bytes_total "long-OST000$target")" 0 30 {0..6000..10}
        samples "$(ost job_write_bytes_total "long-OST000$target" 'jobid="7"')" 0 30 {0..1190..10}
    done
    echo '# EOF'
}

# site NAME [KEYS [URL [MORE]]]: writes tokiofs.conf here.
site() {
    cat >tokiofs.conf <<END
{"timezone": "UTC", ${4:-} "prometheus_servers": {
    "$1": {"url": "${3:-$PROMETHEUS_URL}", ${2:+$2,} "step": "30s"}}}
END
}

show() {
    "$TOKIOFS" cat -c tokiofs.conf "$@"
}

# cells FS DATASET: the day's lines without their times, joined by spaces.
cells() {
    show "fs/$1/2024-03-05/series/$2.csv" >out.csv || return
    cut -d, -f2- out.csv | paste -sd ' '
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    write_metrics >metrics.txt
    prometheus_backfill metrics.txt
    demo_site --end 2024-03-06 --days 1 --osts 8 --only hdf5,openmetrics

    # One server holds the demo's first file system thrice, as each exporter would have named it.
    local exporter
    for exporter in hpe gsi whamcloud; do
        grep -v '^lustre_job' "$SITE/prometheus/$exporter.om" | sed -n "s/\"lfs01-/\"$exporter-/p"
    done >demo.txt
    echo '# EOF' >>demo.txt
    prometheus_backfill demo.txt
    prometheus_start
    cat metrics.txt demo.txt >all.txt
    victoria_start all.txt
}

teardown_file() {
    prometheus_stop
    victoria_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    mock_stop
    unmount_all
}

@test "gaps and resets are missing, unaligned scrapes are shared out, and nothing counts twice" {
    site fs
    same "$(show fs/fs/2024-03-05/series/datatargets/readbytes.csv)" "\
timestamp,fs-OST0009,fs-OST000a,fs-OST0010
2024-03-05T11:59:00Z,0,1,400
2024-03-05T11:59:30Z,100,1,400
2024-03-05T12:00:00Z,,1,100
2024-03-05T12:00:30Z,,,
2024-03-05T12:01:00Z,50,,
2024-03-05T12:01:30Z,,7,
2024-03-05T12:02:00Z,,7,
2024-03-05T12:02:30Z,,,
2024-03-05T12:03:00Z,5,,"
    same "$(cells fs mdtargets/openrates)" 'fs-MDT0000 0.2'
}

@test "fullness comes in bytes, by each exporter's spelling" {
    site fs '"exporter": "gsi"'
    same "$(cells fs fullness/bytes)" 'fs-OST0009 102400 204800  307200'
    same "$(show fs/fs/2024-03-05/ost_fullness.csv | sed -n 2p | cut -d, -f2-4,6)" \
        'OST0009,1024000,102400,10.00'
    site fs '"exporter": "hpe"'
    fails_with 'No such file' cells fs fullness/bytes
}

@test "only the days and datasets that the server has are listed" {
    site fs
    mount_site -c tokiofs.conf
    same "$(cd "$MNT/fs/fs" && echo 2*)" 2024-03-05
    same "$(cd "$MNT/fs/fs/latest/series" && echo */*)" \
        'datatargets/readbytes.csv fullness/bytes.csv fullness/bytestotal.csv latency/mdops.csv mdtargets/opens.csv'
    absent "$MNT/fs/fs/2024-03-04/io.csv"
}

@test "any metric can be mapped to a dataset" {
    site fs '"exporter": "none", "metrics": {
        "dataservers/cpuload": {"metric": "cpu_seconds_total", "labels": {"mode": "idle"},
            "column": "host", "counter": true, "combine": "mean", "scale": -100, "offset": 100},
        "dataservers/netinbytes": {"metric": "received_total", "patterns": {"device": "ib\\d"},
            "column": "host", "combine": "sum"},
        "mdservers/netinbytes": {"metric": "received_total", "column": ["host", "device"]},
        "mdservers/netoutbytes": {"metric": "received_total"}}'
    same "$(cells fs dataservers/cpuload)" 'oss1 25 0'
    same "$(cells fs dataservers/netinbytes)" 'oss1 11   11'
    same "$(cells fs mdservers/netinbytes | cut -d ' ' -f 1-3)" \
        'oss1:ib0,oss1:ib1,oss1:lo 10,1,500 10,,500'
    fails_with "no label 'instance'" cells fs mdservers/netoutbytes
}

@test "names and label values are matched as they are written" {
    site a.b '"labels": {"site": "x\"y\\z"}'
    same "$(cells a.b datatargets/readbytes)" 'a.b-OST0000 1'
    site fs '"labels": {"site\"": "x"}'
    fails_with 'is not the name of a label' cells fs datatargets/readbytes
    site fs '"metrics": {"datatargets/bytes": {"metric": "x"}}'
    fails_with 'is not a dataset' cells fs datatargets/readbytes
}

@test "a step shorter than the scrape interval is an error that gives the remedy" {
    site slow
    fails_with 'samples are 120 s apart, but "step" is 30 s' cells slow datatargets/readbytes
}

@test "the demo site's traffic comes out as it does from HDF5" {
    local exporter file figures='with_entries(select(.key | test("^fs_.*(bytes_(read|written)|open)")))'
    echo "{\"timezone\": \"America/Los_Angeles\",
        \"hdf5_files\": {\"hdf5\": \"$SITE/daily/%Y-%m-%d/lfs01.hdf5\"}, \"prometheus_servers\":
        $(jq -n '["hpe", "gsi", "whamcloud"] | INDEX(.) | map_values({url: env.PROMETHEUS_URL, exporter: .})')}" \
        >tokiofs.conf
    mount_site -c tokiofs.conf
    cd "$MNT/fs/hdf5/2024-03-05"
    for exporter in hpe gsi whamcloud; do
        for file in {io,daily}.csv; do # the exporters lack the CPU load, which is last
            same_bytes <(cut -d, -f1-7 "$file") <(cut -d, -f1-7 "../../$exporter/2024-03-05/$file")
        done
        # The archive lacks the available space.
        same_bytes <(cut -d, -f1-4,6- ost_fullness.csv) \
            <(cut -d, -f1-4,6- "../../$exporter/2024-03-05/ost_fullness.csv")
    done
    wanted=$(grep -E 'traffic_surge|metadata_storm' events.csv | cut -d , -f 1-3)
    contains "$wanted" metadata_storm
    same "$(grep -E 'traffic_surge|metadata_storm' ../../gsi/2024-03-05/events.csv | cut -d , -f 1-3)" "$wanted"
    wanted=$(jq -e "$figures" summary.json)
    same "$(jq "$figures" ../../gsi/2024-03-05/summary.json)" "$wanted"
    wanted=$(jq -e '.filesystems.scratch.days["2024-03-05"].read_bytes' "$SITE/story.json")
    same "$(jq .fs_tot_bytes_read ../../gsi/2024-03-05/summary.json)" "$wanted"
}

@test "VictoriaMetrics gives the same files as Prometheus" {
    local url zone=America/Los_Angeles
    for url in "$PROMETHEUS_URL" "$VICTORIA_URL"; do
        jq -n --arg url "$url" --arg timezone $zone '{$timezone, prometheus_servers:
            {gsi: $url, fs: {$url, step: "30s"}}}' >tokiofs.conf
        mount_site -c tokiofs.conf
        (cd "$MNT/fs" && find ./*/2* -type f -not -name 'health.*' -exec cksum {} +) >"${url##*:}.txt"
    done
    same_bytes "${PROMETHEUS_URL##*:}.txt" "${VICTORIA_URL##*:}.txt"
}

@test "what is too much for one query is asked for in parts" {
    prometheus_stop
    prometheus_start --query.max-samples=200
    site long
    run cells long datatargets/writebytes
    show fs/long/2024-03-05/top_jobs.csv >jobs.csv || true
    prometheus_stop
    prometheus_start
    same "$output" "long-OST0000,long-OST0001,long-OST0002$(printf ' 10,10,10%.0s' {1..600})"
    same "$(sed -n 2p jobs.csv | cut -d, -f1,4)" 7,3570
}

@test "a server that is frozen, stopped or warning is an error, until it recovers" {
    site long '' '' '"source_timeout": "2s",'
    mount_site -c tokiofs.conf
    local hour=$MNT/fs/long/2024-03-05T
    prometheus_freeze
    run cat "${hour}12:00..2024-03-05T13:00/io.csv"
    prometheus_thaw
    contains "$output" 'timed out'
    eventually grep -c ',1,' "${hour}12:00..2024-03-05T13:00/io.csv"

    prometheus_stop
    fails_with 'No route to host' cat "${hour}13:00..2024-03-05T14:00/io.csv"

    mock_start
    mock_reply . status=500 <<<'the long-term store is down'
    echo "remote_read: [{url: '$MOCK_URL/read', read_recent: true}]" >"$PROMETHEUS_DIR/config.yml"
    prometheus_start
    fails_with 'warns that its answer may lack data' \
        show fs/long/2024-03-05T13:00..2024-03-05T14:00/io.csv

    prometheus_stop
    : >"$PROMETHEUS_DIR/config.yml"
    prometheus_start
    eventually cp "${hour}13:00..2024-03-05T14:00/io.csv" io.csv
    same "$(cut -d , -f 1-4 io.csv | grep -c ',1,')" 120
}

@test "bearer and basic logins go over verified TLS" {
    mock_start https
    mock_reply /series <<<'{"status": "success", "data": [{}]}'
    mock_reply /query <<<'{"status": "success", "data": {"result": [
        {"metric": {"target": "fs-OST0000"}, "values": [[1709640000, "1"], [1709640030, "1e3"]]}]}}'
    site fs '"token": "s3cret"' "$MOCK_URL"
    fails_with certificate cells fs datatargets/readbytes
    site fs "\"token\": \"s3cret\", \"ca_file\": \"$MOCK_CA\"" "$MOCK_URL"
    same "$(cells fs datatargets/readbytes)" 'fs-OST0000 999'
    site fs "\"user\": \"u\", \"password\": \"p\", \"ca_file\": \"$MOCK_CA\"" "$MOCK_URL"
    cells fs datatargets/readbytes
    same "$(mock_requests .headers.authorization | uniq | paste -sd,)" 'Bearer s3cret,Basic dTpw'
}

@test "a reply that is not whole and well-formed is an error" {
    mock_start
    site fs '' "$MOCK_URL"
    local reply
    for reply in '<html>' '{"status": "success"}' '{"status": "success", "isPartial": true}' \
        '{"status": "success", "data": {"result": [{"values": [[2, "1"], [1, "1"]]}]}}' \
        '{"status": "success", "data": {"result": [{"values": [[1, "one"]]}]}}'; do
        mock_reset
        mock_reply /series <<<'{"status": "success", "data": [{}]}'
        mock_reply /query <<<"$reply"
        fails_with "$MOCK_URL" cells fs datatargets/readbytes
    done
}

@test "a server's words are kept from health, which everyone may read" {
    mock_start
    site fs '"headers": {"X-Scope-OrgID": "tenant-one"}' "$MOCK_URL"
    local reply day=fs/fs/2024-03-05
    for reply in '500 user02' '400 {"error": "user02"}' '503 {"errorType": "timeout", "error": "user02"}' \
        '422 {"error": "cannot select more than user02"}' '200 {"status": "success", "warnings": ["user02"]}'; do
        mock_reset
        mock_reply /series <<<'{"status": "success", "data": [{}]}'
        mock_reply /query status="${reply%% *}" <<<"${reply#* }"
        fails_with user02 show $day/io.csv
        show $day/health.json >health.json
        contains "$(<health.json)" "$MOCK_URL"
        lacks "$(<health.json)" user02
    done
    same "$(mock_requests '.headers."x-scope-orgid"' | uniq)" tenant-one
}

@test "check tells a quiet server from an absent one" {
    site fs
    contains "$("$TOKIOFS" check -c tokiofs.conf || true)" 'do its targets start with fs-'
    mock_start
    mock_reply /series <<<'{"status": "success", "data": [{}]}'
    mock_reply /query <<<"{\"status\": \"success\", \"data\": {\"result\": [
        {\"values\": [[$((EPOCHSECONDS - 120)), \"1\"], [$EPOCHSECONDS, \"2\"]]}]}}"
    site fs '' "$MOCK_URL"
    run -1 "$TOKIOFS" check -c tokiofs.conf
    contains "$output" 'scraped every 120 s; set "step" to that'
}
