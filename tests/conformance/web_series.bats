#!/usr/bin/env bats
# collectd and ESnet against the reference answers for NERSC's samples.

load ../helpers

setup_file() {
    need_shared
    export SAMPLES=$SHARED/data/timeseries
    cat >"$BATS_FILE_TMPDIR/site.conf" <<EOF
{
    "timezone": "America/Los_Angeles",
    "collectd_files": {
        "full": "$SAMPLES/sample_collectdes-full.json.gz",
        "part": "$SAMPLES/sample_collectdes-part.json.gz",
        "cpu": "$SAMPLES/collectdes_cpuloads.json.gz",
        "both": "$SAMPLES/sample_collectdes-*.json.gz"
    },
    "esnet_snmp_files": {
        "first": "$SAMPLES/esnet_snmp.json.gz",
        "second": "$SAMPLES/esnet_snmp-2.json.gz"
    }
}
EOF
    mount_site -c "$BATS_FILE_TMPDIR/site.conf"
}

# compare SAMPLE FOLDER [OPTIONS...]
compare() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/series_compare.py" "${@:3}" "$SAMPLES/expected/$1" "$2"
}

@test "collectd's disk samples match, also from two files that overlap" {
    compare sample_collectdes-full.json.gz "$MNT/fs/full/2017-12-13" --sums
    compare sample_collectdes-part.json.gz "$MNT/fs/part/2017-12-13" --sums
    cmp "$MNT"/fs/{full,both}/2017-12-13/io.csv
}

@test "collectd's CPU and memory samples match, each cell divided once" {
    compare collectdes_cpuloads.json.gz "$MNT/fs/cpu/2017-12-13" --tolerance 1e-12
}

# esnet_matches SITE SAMPLE
esnet_matches() {
    local folder=$MNT/network/$1/2019-02-11 expected=$SAMPLES/expected/$2
    xzcat "$expected/datatargets.readrates.csv.xz" | same_bytes - "$folder/in.epoch.csv"
    xzcat "$expected/datatargets.writerates.csv.xz" | same_bytes - "$folder/out.epoch.csv"
    jq -e --slurpfile ours "$folder/summary.json" '
        def near($b): (. - $b | fabs) <= 0.5 + 1e-12 * $b;
        $ours[0] as $o | [
            (.total.read_bytes | near($o.in.total_bytes)),
            (.total.write_bytes | near($o.out.total_bytes)),
            (.columns | to_entries[] | .key as $name | .value |
                (.read_bytes | near($o.in.interfaces[$name].total_bytes)),
                (.write_bytes | near($o.out.interfaces[$name].total_bytes)))
        ] | length == 12 and all' "$expected/summarize_tts.json"

    # The byte counts, by reading our own archive back as a file system.
    cp "$folder/timeseries.hdf5" "$BATS_TEST_TMPDIR/$1.hdf5"
    echo "{\"timezone\": \"UTC\", \"hdf5_files\": {\"wan\": \"$1.hdf5\"}}" >"$BATS_TEST_TMPDIR/site.conf"
    mount_site -c "$BATS_TEST_TMPDIR/site.conf"
    compare "$2" "$MNT/fs/wan/2019-02-11" --sums
}

@test "ESnet's first sample matches" {
    esnet_matches first esnet_snmp.json.gz
}

@test "ESnet's second sample matches" {
    esnet_matches second esnet_snmp-2.json.gz
}
