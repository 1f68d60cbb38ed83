#!/usr/bin/env bats
# Snapshots of sources that are behind HTTP.

load ../helpers
load ../web_samples
load http_mock
load prometheus

SECRET=open-sesame-0815

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    mock_stop
    prometheus_stop
    unmount_all
}

# outlives_servers PATH...: the snapshot in out/ gives those as live.conf does, with no server.
outlives_servers() {
    "$TOKIOFS" cat -c live.conf "$@" >from-servers
    mock_stop
    prometheus_stop
    mount_site -c out/tokiofs.conf
    (cd "$MNT" && cat "$@") | same_bytes from-servers -
    run -1 grep -ra -F -e "$SECRET" -e 127.0.0.1 out
}

@test "Prometheus's series and per-job counters read back" {
    demo_site --end 2024-03-06 --days 1 --osts 4 --step 300 --jobs-per-day 4 --only openmetrics
    prometheus_backfill "$SITE/prometheus/whamcloud.om"
    prometheus_start
    cat >live.conf <<END
{"timezone": "America/Los_Angeles", "fsname_to_backend_name": {"scratch": "lfs01"},
 "series_providers": ["prometheus"],
 "prometheus_servers": {"scratch": {"url": "$PROMETHEUS_URL", "token": "$SECRET", "step": 300,
    "headers": {"X-Scope-OrgID": "$SECRET"}}}}
END
    local when=2024-03-05T09:10..2024-03-05T13:40
    run -0 "$TOKIOFS" snapshot -c live.conf --when $when out
    contains "$output" "prometheus-jobs/: every job's id"
    outlives_servers fs/scratch/$when/{io.csv,metadata.csv,top_jobs.csv,ost_fullness.csv} \
        fs/scratch/2024-03-05T10:00..2024-03-05T11:00/{top_jobs.csv,series/datatargets/readbytes.csv}
    (($(wc -l <"$MNT/fs/scratch/$when/top_jobs.csv") > 2))
    [[ $(sed -n 2p "$MNT/fs/scratch/$when/ost_fullness.csv" | cut -d, -f5) =~ ^[0-9]+$ ]]
}

@test "Elasticsearch's and ESnet's replies read back" {
    mock_start
    sample_transfers transfer_document | head -n 5 | search_reply 5 | mock_reply '^POST /dtn'
    search_reply 0 </dev/null | mock_reply '^POST /_search/scroll'
    mock_reply '^GET /snmp/' <<<'{"agg": "30", "cf": "average", "data": [[1709640000, 1], [1709640030, 2]]}'
    echo "$SECRET" >secret
    cat >live.conf <<END
{"timezone": "UTC", "esnet_snmp_url": {"url": "$MOCK_URL/snmp/", "token": "$SECRET"},
 "esnet_snmp_interfaces": {"lab": {"r1": ["to_lab"]}},
 "globus_elasticsearch": {"url": "$MOCK_URL", "user": "reader", "password_file": "secret"}}
END
    "$TOKIOFS" snapshot -c live.conf --when 2024-03-05 --with globus --with network out
    outlives_servers globus/2024-03-05/transfers.csv network/lab/2024-03-05/{in.csv,summary.json}
    same "$(wc -l <"$MNT/globus/2024-03-05/transfers.csv")" 6
}
