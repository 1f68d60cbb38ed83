#!/usr/bin/env bats
# Replies that the real server of opensearch.bats cannot be made to give on demand.

load ../helpers
load ../web_samples
load http_mock

setup_file() {
    mock_start
}

teardown_file() {
    mock_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo "{\"timezone\": \"UTC\", \"globus_elasticsearch\": {\"url\": \"$MOCK_URL\"}}" >site.conf
    sample_transfers transfer_document >documents
    first_page 6
}

# first_page TOTAL [MEMBERS]: has a search start with two documents.
first_page() {
    mock_reset
    head -n 1 documents | search_reply 1 | mock_reply terminate_after
    head -n 2 documents | search_reply "$@" | mock_reply '_search[?]scroll=1m'
}

# last_page [MEMBERS]
last_page() {
    tail -n +3 documents | search_reply 6 "$@" | sed s/scroll-1/scroll-2/ |
        mock_reply '^POST /_search/scroll' times=1
}

summary() {
    "$TOKIOFS" cat -c site.conf globus/2024-03-05/summary.json
}

cleared() {
    mock_requests 'select(.method == "DELETE") | .body | fromjson | .scroll_id[]'
}

@test "a scroll survives a 429, with either form of total, and its latest id is cleared" {
    for total in 6 '{"value": 6, "relation": "eq"}'; do
        rm -rf "$TOKIOFS_CACHE_DIR"
        first_page "$total"
        mock_reply '^POST /_search/scroll' status=429 times=1 </dev/null
        last_page
        same "$(summary | jq .records)" 6
        same "$(cleared)" scroll-2
        same "$(mock_requests '.headers."content-type"' | uniq)" application/json
    done
}

@test "a search that timed out on the server is late, and is cleared" {
    first_page 6 '"timed_out":true,"_shards":{"total":2,"successful":2,"failed":0}'
    mount_site -c site.conf
    fails_with 'timed out' cat "$MNT/globus/2024-03-05/transfers.csv"
    same "$(cleared | uniq)" scroll-1
}

@test "a shard that fails on a later page fails the file, with the server's reason" {
    last_page '"_shards":{"total":2,"failed":1,"failures":[{"reason":{"type":"io","reason":"bad disk"}}]}'
    fails_with '1 of the 2 shards of dtn-dtn-log* failed: io: bad disk' summary
    same "$(cleared)" scroll-2
}

@test "a shard that is only too busy is an outage, and no damage" {
    last_page '"_shards":{"total":2,"failed":1,"failures":[{"reason":{"type":"rejected_execution_exception"}}]}'
    fails_with 'No route to host' summary
}

@test "a shard that is silently absent fails the file" {
    first_page 2 '"_shards":{"total":2,"successful":1,"failed":0}'
    fails_with 'did not answer' summary
}

@test "a scroll that expires or ends early never gives a shortened file" {
    mock_reply '^POST /_search/scroll' status=404 times=1 \
        <<<'{"error": {"root_cause": [{"type": "search_context_missing_exception", "reason": "gone"}]}}'
    fails_with 'search_context_missing_exception: gone' summary
    search_reply 6 </dev/null | mock_reply '^POST /_search/scroll'
    fails_with 'promised 6 hits and gave 2' summary
    same "$(cleared | xargs)" 'scroll-1 scroll-1'
}

@test "something that is not a search server is said to be so" {
    mock_reset
    mock_reply '' times=1 <<<'<html>Please log in</html>'
    mock_reply '' <<<'{"status": "ok"}'
    run -1 "$TOKIOFS" check -c site.conf
    contains "$output" 'the reply is not JSON'
    fails_with 'not that of a search' summary
}

@test "with the server down, the logs' days are listed, and no file passes for whole" {
    mock_reset
    mock_reply '' status=503 </dev/null
    sample_transfers transfer_line >2024-03-05.log
    sed -i 's/"timezone"/"globus_log_files": "%Y-%m-%d.log", &/' site.conf
    contains "$("$TOKIOFS" ls -c site.conf globus)" 2024-03-05
    fails_with 'No route to host' summary
}

@test "PYTOKIO_ES_USER and PYTOKIO_ES_PASSWORD log in where the config does not" {
    export PYTOKIO_ES_USER=tokio PYTOKIO_ES_PASSWORD=hunter2
    first_page 2
    summary
    same "$(mock_requests .headers.authorization | uniq)" "Basic $(printf tokio:hunter2 | base64)"

    first_page 2
    sed -i 's/"url"/"api_key": "a2V5", &/' site.conf
    summary
    same "$(mock_requests .headers.authorization | uniq)" 'ApiKey a2V5'
}
