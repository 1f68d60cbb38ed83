#!/usr/bin/env bats
# network/, from a stand-in for ESnet's service and from saved replies.

load ../helpers
load http_mock

DAY=network/lab/2024-03-05

setup_file() {
    mock_start
}

teardown_file() {
    mock_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mock_reset
    cat >live.conf <<EOF
{
    "timezone": "UTC",
    "esnet_snmp_url": "$MOCK_URL/snmp/west/",
    "esnet_snmp_interfaces": {"lab": {"r2": ["xe-0/1/0"], "r1": ["to_lab"]}},
    "esnet_snmp_files": {"lab": "saved/%Y-%m-%d.json"}
}
EOF
    mkdir saved
}

# rates PATH DATA [MEMBERS]
rates() {
    mock_reply "^GET /snmp/west/$1" <<<"{${3:-\"agg\": \"30\", \"cf\": \"average\"}, \"data\": $2}"
}

sound_rates() {
    rates 'r2/interface/xe-0%2F1%2F0/in' '[[1709640000, 10], [1709640030, null], [1709640060, 30]]'
    rates 'r2/interface/xe-0%2F1%2F0/out' '[[1709640000, 0], [1709640030, 0.30000000000000004]]'
    rates r1/interface/to_lab/in '[[1709640000, 1], [1709640030, 2], [1709683200, 99]]' '"calc": 30'
    rates r1/interface/to_lab/out '[[1709640060, 5], ["noon", 1], [1709640030, -4]]'
}

show() {
    "$TOKIOFS" cat -c live.conf "$@"
}

@test "rates come by interface, a null is missing, and step and function are sent" {
    sound_rates
    mount_site -c live.conf
    diff - "$MNT/$DAY/in.csv" <<EOF
timestamp,r2:xe-0/1/0,r1:to_lab
2024-03-05T12:00:00Z,10,1
2024-03-05T12:00:30Z,,2
2024-03-05T12:01:00Z,30,
EOF
    same "$(jq -c '.in | [.total_bytes, .max_bytes_per_s, .max_at, .interfaces."r1:to_lab".total_bytes]' \
        "$MNT/$DAY/summary.json")" '[1290,30,"2024-03-05T12:01:00Z",90]'
    /usr/bin/python3 - "$MNT/$DAY/timeseries.hdf5" <<'EOF'
import sys, h5py
group = h5py.File(sys.argv[1])["datatargets"]
assert list(group["timestamps"]) == [1709640000, 1709640030, 1709640060]
assert list(group["readrates"].attrs["columns"]) == [b"r2:xe-0/1/0", b"r1:to_lab"]
assert group["writerates"][2, 1] == 5
EOF
    grep -q 'to_lab/out: skipped 2 of 3 points' "$MNT/status/errors.log"

    # One request for each interface and direction served all three files.
    same "$(mock_requests '.path | sub(".*[?]"; "")' | uniq -c | xargs)" \
        '4 begin=1709596800&end=1709683199&calc=30&calc_func=average'
}

@test "listings and lookups ask the service nothing" {
    mount_site -c live.conf
    same "$(ls "$MNT/network")" lab
    same "$(cd "$MNT/$DAY" && echo *)" 'in.csv out.csv summary.json timeseries.hdf5'
    same "$(find "$MNT/network" -name in.csv | wc -l)" 3
    ls -lR "$MNT/network" "$MNT/network/lab/latest/" >/dev/null
    absent "$MNT/network/elsewhere" "$MNT/network/lab/2999-01-01"
    prints_nothing mock_requests .path
}

@test "a saved window gives the same files, and the service is not asked for its day" {
    sound_rates
    show $DAY/{in.csv,out.csv,summary.json} >from-service
    "$TOOLS/save_live" live.conf esnet lab 2024-03-05 >day.json
    gzip <day.json >saved/2024-03-05.json
    mock_reset
    show $DAY/{in.csv,out.csv,summary.json} | same_bytes - from-service
    prints_nothing mock_requests .path
}

@test "maxima are files of their own, are never added up to bytes, and can be saved" {
    sed -i '2i "esnet_snmp_agg_func": "max",' live.conf
    rates '.*calc_func=max' '[[1709640000, 500], [1709640030, 700]]' '"agg": "30", "cf": "max"'
    sound_rates
    mount_site -c live.conf
    same "$(cd "$MNT/$DAY" && echo *_*)" 'in_max.csv out_max.csv'
    same "$(tail -1 "$MNT/$DAY/in_max.csv")" 2024-03-05T12:00:30Z,700,700
    same "$(jq .in.total_bytes "$MNT/$DAY/summary.json")" 1290
    /usr/bin/python3 - "$MNT/$DAY/timeseries.hdf5" <<'EOF'
import sys, h5py
group = h5py.File(sys.argv[1])["datatargets"]
assert group["readrates"][0, 0] == 10 and group["readrates_max"][0, 0] == 500
EOF
    show $DAY/{in.csv,out_max.csv} >from-service
    "$TOOLS/save_live" live.conf esnet lab 2024-03-05 >day.json
    mv day.json saved/2024-03-05.json
    mock_reset
    show $DAY/{in.csv,out_max.csv} | same_bytes - from-service
}

@test "averages are not taken for minima" {
    sed -i '2i "esnet_snmp_agg_func": ["min"],' live.conf
    sound_rates
    fails_with "asked for the min and got 'average'" show $DAY/in_min.csv
    sed -i 's/"min"/"sum"/' live.conf
    fails_with sum show $DAY/in.csv
}

@test "a reply without data, or not the one asked for, is an error" {
    refused() {
        mock_reset
        rates '' "${@:2}"
        fails_with "$1" show $DAY/in.csv
    }
    refused 'the reply has no data' '[]'
    refused 'asked for steps of 30 s and got 300 s' '[[1709640000, 1]]' '"agg": "300"'
    refused "asked for the average and got 'max'" '[[1709640000, 1]]' '"agg": 30, "cf": "max"'
    refused 'expected data like' '[{"ts": 1709640000}]'
    refused 'not JSON' '[[1709640000, 1'
}

@test "a service that is down or late says so, and is never a missing file" {
    mock_reply 'begin=1709596800' status=503 </dev/null
    mock_reply '' fault=hang </dev/null
    mount_site -c live.conf
    fails_with 'No route to host' cat "$MNT/$DAY/in.csv"

    sed 's/"timezone"/"source_timeout": "1s", &/' live.conf >hasty.conf
    mount_site -c hasty.conf
    fails_with 'timed out' cat "$MNT/network/lab/2024-03-06/in.csv"
}

@test "a saved file of another step or unit is refused" {
    jq -n '{r: {i: {in: ([range(9) | {key: "\(1709640000 + . * 300)", value: 1}] | from_entries)}}}' \
        >saved/2024-03-05.json
    fails_with 'its points are 300 s apart, and the step is set to 30 s' show $DAY/in.csv
    sed -i 's/"timezone"/"esnet_snmp_timestep": "5m", &/' live.conf
    same "$(show $DAY/summary.json | jq .in.total_bytes)" 2700

    echo '{"r": {"i": {"in": {"1709640000": 1}, "units": "bits/sec"}}}' >saved/2024-03-05.json
    fails_with "expected units of bytes/sec, got 'bits/sec'" show $DAY/in.csv
}

@test "PYTOKIO_ESNET_SNMP_URI overrides the URL, and check tries the service" {
    mock_reply '^GET /east/' <<<'{"agg": 30, "data": [[1709640000, 1]]}'
    run -0 env PYTOKIO_ESNET_SNMP_URI="$MOCK_URL/east" "$TOKIOFS" check -c live.conf
    contains "$output" 'r2:xe-0/1/0 has 1 recent points'
    run -1 "$TOKIOFS" check -c live.conf
    contains "$output" 'HTTP 404'
}

@test "without a URL there is no site, since no host is a default" {
    echo '{"esnet_snmp_interfaces": {"lab": {"r1": ["to_lab"]}}}' >live.conf
    run -1 "$TOKIOFS" ls -c live.conf network
}
