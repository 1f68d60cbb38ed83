#!/usr/bin/env bats
# collectd and Globus from a real OpenSearch. The tests share one server and run in order: the last
# ones freeze and stop it.

load ../helpers
load ../web_samples
load opensearch

export BATS_NO_PARALLELIZE_WITHIN_FILE=true
DATASETS=(datatargets/{read,write}{rates,oprates} dataservers/{cpuload,cpuuser,memused})

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    opensearch_start

    # Mapped automatically, so that every string is analysed text.
    opensearch_index dtn-dtn-log-1
    sample_transfers transfer_document | opensearch_load dtn-dtn-log-1
    opensearch_index collectd-1
    {
        sample_collectd
        collectd_document 12:00:02.000 login1 disk nvme0n1 disk_octets '"read":1,"write":1'
        collectd_document 12:00:02.000 BB-2 disk sda disk_octets '"read":1,"write":1'
    } | opensearch_load collectd-1

    cat >live.conf <<EOF
{
    "timezone": "UTC",
    "globus_elasticsearch": {"url": "$OPENSEARCH_URL", "page_size": 2},
    "collectd_elasticsearch": {"flash": {"url": "$OPENSEARCH_URL", "index": "collectd-*",
        "hostname_prefix": "BB-", "disk_prefix": "nvme", "page_size": 2}}
}
EOF
    sample_transfers transfer_line >gridftp.log
    sample_collectd | as_hits >collectd.json
    echo '{"timezone": "UTC", "globus_log_files": "gridftp.log",
           "collectd_files": {"flash": "collectd.json"}}' >files.conf
}

teardown_file() {
    opensearch_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/*.{conf,log,json} .
}

# everything CONFIG: the files that each form must agree on.
everything() {
    local paths=("${DATASETS[@]/#/fs/flash/2024-03-05/series/}")
    "$TOKIOFS" cat -c "$1" "${paths[@]/%/.csv}" fs/flash/2024-03-05/io.csv \
        globus/2024-03-0{5,6}/{transfers.csv,summary.json,users/Guest-3/transfers-RETR.csv}
}

no_scroll_is_open() {
    same "$(opensearch_scrolls current)" 0
}

@test "the mount lists the server's days, and shows what files of the same records show" {
    mount_site -c live.conf
    same "$(cd "$MNT" && echo globus/2* fs/flash/2*)" \
        'globus/2024-03-05 globus/2024-03-06 fs/flash/2024-03-05'
    absent "$MNT/globus/2024-03-04" "$MNT/fs/flash/2024-03-04/io.csv"
    grep -q ',9007199254740993,' "$MNT/globus/2024-03-05/transfers.csv"
    grep -q ',300,$' "$MNT/fs/flash/2024-03-05/series/datatargets/readrates.csv"

    everything live.conf >from-server
    everything files.conf | same_bytes - from-server
    (($(opensearch_scrolls total) > 0))
    no_scroll_is_open
}

@test "days are the site's, also where its midnight is not on the hour" {
    sed -i 's|UTC|Asia/Kathmandu|' live.conf
    same "$("$TOKIOFS" ls -c live.conf globus | grep ^2 | xargs)" '2024-03-05 2024-03-06'
    same "$("$TOKIOFS" cat -c live.conf globus/2024-03-06/summary.json | jq .records)" 1
}

@test "saved windows give the same files as the server" {
    "$TOOLS/save_live" live.conf globus - 2024-03 >globus.json
    "$TOOLS/save_live" live.conf collectd flash 2024-03-05 >saved.json
    same "$(jq -c 'map(length)' globus.json)" '[2,2,2]'
    echo '{"timezone": "UTC", "globus_elasticsearch_files": "globus.json",
           "collectd_files": {"flash": "saved.json"}}' >saved.conf
    everything saved.conf >from-saved
    everything files.conf | same_bytes - from-saved
    no_scroll_is_open
}

@test "a snapshot has both sources without the server" {
    "$TOKIOFS" snapshot -c live.conf --when 2024-03-05 --with globus out
    run -1 grep -r -F "$OPENSEARCH_URL" out
    local files=(globus/2024-03-05/transfers.csv fs/flash/2024-03-05/series/dataservers/cpuload.csv)
    "$TOKIOFS" cat -c out/tokiofs.conf "${files[@]}" >from-snapshot
    "$TOKIOFS" cat -c live.conf "${files[@]}" | same_bytes - from-snapshot
}

@test "check gives the newest document, or what is wrong with the index" {
    run -0 "$TOKIOFS" check -c live.conf
    contains "$output" 'collectd-* has documents up to 2024-03-05T12:00:29Z'
    contains "$output" 'dtn-dtn-log* has documents up to 2024-03-06T00:01:00Z'

    sed 's/BB-/oss/' live.conf >other.conf
    contains "$("$TOKIOFS" check -c other.conf)" 'has no such documents'
    sed 's/collectd-\*/colectd-*/' live.conf >other.conf
    fails_with 'no index matches colectd-*' "$TOKIOFS" cat -c other.conf fs/flash/2024-03-05/io.csv
    sed 's/collectd-\*/colectd/' live.conf >other.conf
    fails_with index_not_found_exception "$TOKIOFS" cat -c other.conf fs/flash/2024-03-05/io.csv
}

@test "NERSC's sample documents read as from their files" {
    need_shared
    local sample=$SHARED/data/timeseries/sample_collectdes-full.json.gz
    local hits=$SHARED/data/records/globus/globuslogs.json.gz
    local series=fs/bb/2017-12-13T00:00..2017-12-13T01:00/series/datatargets
    local window=globus/2019-01-29T00:00..2019-01-29T00:10
    opensearch_index nersc-collectd keyword
    zcat "$sample" | jq -c '.[][]._source' | opensearch_load nersc-collectd
    opensearch_index nersc-dtn keyword
    zcat "$hits" | jq -c '.[][]._source' | opensearch_load nersc-dtn
    cat >live.conf <<EOF
{"timezone": "America/Los_Angeles",
 "globus_elasticsearch": {"url": "$OPENSEARCH_URL", "index": "nersc-dtn"},
 "collectd_elasticsearch": {"bb": {"url": "$OPENSEARCH_URL", "index": "nersc-collectd",
     "hostname_prefix": "bb", "disk_prefix": "nvme", "page_size": 1000}}}
EOF
    echo "{\"timezone\": \"America/Los_Angeles\", \"globus_elasticsearch_files\": \"$hits\",
           \"collectd_files\": {\"bb\": \"$sample\"}}" >files.conf
    mount_site -c live.conf
    for path in "$series"/{read,write}bytes.csv "$window"/{transfers.csv,summary.json}; do
        "$TOKIOFS" cat -c files.conf "$path" | same_bytes - "$MNT/$path"
    done

    # pytokio's own query selects the same transfer as our path does.
    wanted=$(opensearch_call POST /nersc-dtn/_search <"$SHARED/data/records/expected/globus/es-query.json" |
        jq -er '.hits.hits[]._source.FILE')
    same "$(tail -n +2 "$MNT/$window/users/fusera/transfers-RETR.csv" | cut -d, -f20)" "$wanted"
}

@test "failed shards are an error, and the scroll of the sound ones is cleared" {
    # A range in epoch seconds cannot be put to a field that is mapped as a truth value.
    opensearch_call PUT /dtn-dtn-log-2 <<<'{"settings": {"number_of_replicas": 0}, "mappings":
        {"properties": {"start_date": {"type": "boolean"}, "end_date": {"type": "boolean"}}}}'
    opensearch_load dtn-dtn-log-2 <<<'{"start_date": true, "end_date": true}'
    run "$TOOLS/save_live" live.conf globus - 2024-03-05
    local saving=$output
    run "$TOKIOFS" cat -c live.conf globus/2024-03-05/transfers.csv
    opensearch_call DELETE /dtn-dtn-log-2 </dev/null
    contains "$saving" '1 of the 3 shards of dtn-dtn-log* failed'
    contains "$output" '1 of the 3 shards of dtn-dtn-log* failed'
    same "$status" 1
    no_scroll_is_open
}

@test "a server that keeps answering 429 is out of reach, until it has room again" {
    mount_site -c live.conf
    opensearch_set search.max_open_scroll_context 0
    run cat "$MNT/globus/2024-03-05/transfers.csv"
    opensearch_set search.max_open_scroll_context null
    contains "$output" 'No route to host'
    grep -q 'EHOSTUNREACH.*too many scroll contexts' "$MNT/status/errors.log"
    eventually grep -q /data/late "$MNT/globus/2024-03-05/users/user02/transfers.csv"
}

@test "a frozen server is late, a stopped one is down, and settled windows outlast both" {
    local settled=globus/2024-03-05/transfers.csv
    "$TOKIOFS" cat -c files.conf $settled >expected
    sed -i 's/"timezone"/"source_timeout": "3s", "live_ttl": "1ms", &/' live.conf
    mount_site -c live.conf
    eventually cmp expected "$MNT/$settled"
    eventually test -d "$MNT/globus/latest"

    kill -STOP "$OPENSEARCH_PID"
    fails_with 'timed out' cat "$MNT/globus/2024-03-06/transfers.csv"
    cmp expected "$MNT/$settled"

    opensearch_stop
    eventually fails_with 'No route to host' cat "$MNT/globus/2024-03-05/summary.json"
    eventually fails_with 'No route to host' cat "$MNT/fs/flash/2024-03-05/io.csv"
    cmp expected "$MNT/$settled"
    same "$(cd "$MNT/globus" && echo 2*)" '2024-03-05 2024-03-06'
    grep -q "$OPENSEARCH_URL: cannot connect" "$MNT/status/sources.csv"
}
