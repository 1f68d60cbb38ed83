#!/usr/bin/env bats
# NERSC's mmperfmon output against pytokio's answers, and the shapes that other sites produce.

load ../helpers

setup_file() {
    need_shared
    local samples=$SHARED/data/timeseries field=$SHARED/data/field
    cd "$BATS_FILE_TMPDIR" || return
    mkdir unpacked
    tar -C unpacked -xf "$samples/mmperfmon.2019-05-15-mini.tgz"
    cat >conf <<END
{ "timezone": "America/Los_Angeles",
  "mmperfmon_lun_map": {"^ddn\\\\d+dt\\\\d+\$": "datatarget", "^na\\\\d+md\\\\d+\$": "mdtarget",
                        "^lun": "datatarget"},
  "mmperfmon_server_map": {"^ngfsv49[23]": "mdserver"},
  "mmperfmon_output_files": {
    "mini": "$samples/mmperfmon.2019-05-15-mini.tgz",
    "micro": "$samples/mmperfmon.2019-05-15-micro.tgz",
    "folder": "unpacked",
    "hourly": "unpacked/*/*/*.%Y-%m-%d-%H:00:00.out",
    "servers": "$samples/mmperfmon.tgz",
    "usage": "$samples/mmperfmon-usage.txt.gz",
    "nsdds": "$samples/mmperfmon-nsdds.txt.gz",
    "tlproject2": "$samples/mmperfmon-gpfsNumberOperations.txt.gz",
    "tlprojecta": "$samples/mmperfmon-gpfsNumberOperations.txt.gz",
    "units": "$field/mmperfmon-null-units.txt",
    "wrapped": "$field/mmperfmon-wrapped.txt" } }
END
    mount_site -c conf
    export EXPECTED=$samples/expected PYTHONDONTWRITEBYTECODE=1
}

# agrees SAMPLE FS/DAY [OPTIONS]: the archived CPU figures are wrong; the parsed ones serve.
agrees() {
    "$BATS_TEST_DIRNAME/series_compare.py" --skip '*.cpu*' "${@:3}" "$EXPECTED/$1" "$MNT/fs/$2"
    "$BATS_TEST_DIRNAME/mmperfmon_parsed.py" "$EXPECTED/$1/parsed" 60 "$MNT/fs/$2"
}

@test "tarballs give every dataset exactly, and pytokio's sums" {
    agrees mmperfmon.2019-05-15-mini.tgz mini/2019-05-15 --sums
    agrees mmperfmon.2019-05-15-micro.tgz micro/2019-05-15 --sums
    agrees mmperfmon.tgz servers/2019-01-11
}

@test "single files do too, also where columns go on in further tables" {
    agrees mmperfmon-usage.txt.gz usage/2019-01-11
    agrees mmperfmon-nsdds.txt.gz nsdds/2019-03-04
}

@test "a folder and an hourly glob give the same bytes as their tarball" {
    local fs
    for fs in folder hourly; do
        same_bytes <(cd "$MNT/fs/mini/latest" && cat io.csv series/*/*.csv) \
            <(cd "$MNT/fs/$fs/latest" && cat io.csv series/*/*.csv)
    done
}

@test "the counters of whole file systems are kept" {
    run -0 "$BATS_TEST_DIRNAME/mmperfmon_parsed.py" \
        "$EXPECTED/mmperfmon-gpfsNumberOperations.txt.gz/parsed" 600 "$MNT"/fs/tlproject?/2019-01-08
    same "$output" '4 agree'
}

# rows FS DATASET
rows() {
    sed 's/^2024-03-05 //; s/.example.org//g' "$MNT/fs/$1/2024-03-05/series/$2.local.csv" |
        paste -sd ' '
}

@test "units after a space are read, and a bucket of nulls is missing" {
    same "$(rows units dataservers/cpuuser)" 'timestamp,nsd01 12:00:00,1.25 12:01:00,0 12:02:00,'
    same "$(rows units dataservers/memfree)" \
        'timestamp,nsd01 12:00:00,2147483648 12:01:00,2146959360 12:02:00,'
    same "$(rows units dataservers/netinbytes)" \
        'timestamp,nsd01:ib0 12:00:00,3584 12:01:00,0 12:02:00,'
}

@test "columns with one heading are told apart by the legend" {
    same "$(rows wrapped datatargets/readbytes)" \
        'timestamp,nsd01:lun01,nsd01:lun02,nsd02:lun03 12:00:00,1048576,0,5368709120 12:01:00,2097152,4096,'
}
