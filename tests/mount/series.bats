#!/usr/bin/env bats
# Time series from HDF5 files, which series_site.py writes with h5py.

load ../helpers

export PYTHONDONTWRITEBYTECODE=1

setup_file() {
    export SITE=$BATS_FILE_TMPDIR/site
    "$BATS_TEST_DIRNAME/series_site.py" "$SITE"
    cat >"$SITE/osts.txt" <<'EOF'
BEGIN 1704873600
df-MDT0000_UUID 100 10 90 10% /df[MDT:0]
df-OST0000_UUID 1000 250 750 25% /df[OST:0]
df-OST0001_UUID 1000 900 100 90% /df[OST:1] D
EOF
    cat >"$SITE/ost-map.txt" <<'EOF'
BEGIN 1704873600
  5 UP osc lab-OST0000-osc-ffff8875ac1e7c00 3f30f170 5 10.0.0.1@o2ib
  6 IN osc lab-OST0001-osc-ffff8875ac1e7c00 3f30f170 5 10.0.0.2@o2ib
EOF
    mount_site -c "$SITE/tokiofs.conf"
    export LAB=$MNT/fs/lab/2024-01-10
}

# holds FILE: its lines are those on standard input.
holds() {
    diff - "$1"
}

# cells FILE: all but the header and the times, on one line.
cells() {
    sed 1d "$1" | cut -d, -f 2- | paste -sd ' '
}

# refused PATH CAUSE: reading is an I/O error on the mount, and the command says why.
refused() {
    fails_with "Input/output error" cat "$MNT/$1"
    fails_with "$2" "$TOKIOFS" cat -c "$SITE/tokiofs.conf" "$1"
}

@test "a dataset has a column for each component, and missing is not zero" {
    holds "$LAB/series/datatargets/readbytes.csv" <<'EOF'
timestamp,lab-OST0000,lab-OST0001
2024-01-10T00:00:00-08:00,10,0
2024-01-10T00:00:05-08:00,,5
2024-01-10T00:00:10-08:00,,
2024-01-10T00:00:15-08:00,20,40
EOF
}

@test "stored datasets are listed, and derived ones resolve by name" {
    same "$(cd "$LAB/series" && echo ./*/*)" "./dataservers/cpuload.csv ./dataservers/memused.csv \
./datatargets/readbytes.csv ./datatargets/writebytes.csv ./fullness/bytes.csv \
./fullness/bytestotal.csv ./mdtargets/closes.csv ./mdtargets/opens.csv"
    same "$(cells "$LAB/series/datatargets/readrates.csv")" "2,0 ,1 , 4,8"
    same "$(cells "$LAB/series/datatargets/readrates.missing.csv")" "0,0 1,0 1,1 0,0"
    same "$(sed -n 2p "$LAB/series/datatargets/readbytes.missing.epoch.csv")" 1704873600,0,0
    absent "$LAB/series/datatargets/readops.csv" "$LAB/series/mdservers"
    absent "$LAB/series/dataservers/memfree.csv" "$LAB/series/nonsense"
}

@test "datasets.csv gives units that are true of the cells" {
    same "$(grep -E 'dataset|readrates|memused|/bytes,' "$LAB/series/datasets.csv" | cut -d, -f 1-7)" \
        "dataset,unit,step_s,source,kind,derived,components
datatargets/readrates,bytes/sec,5,hdf5,rate,true,2
dataservers/memused,%,5,hdf5,gauge,false,1
fullness/bytes,bytes,5,hdf5,gauge,false,2"
    same "$(cells "$LAB/series/fullness/bytes.csv")" "1024,2048 1024,2048 1024,2048 25600,76800"
}

@test "a window takes the rows whose labels it holds" {
    same "$(cells "$MNT/fs/lab/2024-01-10T00:00:01..2024-01-10T00:00:15/io.csv")" "1,2,1, ,,0,"
    absent "$MNT/fs/lab/2024-01-10T01:00..2024-01-10T02:00/io.csv"
}

@test "a longer step sums counts and averages the rest, over the cells that are there" {
    same "$(cells "$LAB/series-10s/datatargets/readbytes.csv")" "10,5 20,40"
    same "$(cells "$LAB/series-10s/datatargets/readrates.csv")" "2,0.5 4,8"
    same "$(cells "$LAB/series-1h/dataservers/cpuload.csv")" 30
    same "$(cells "$LAB/series-1h/datatargets/readbytes.missing.csv")" 0.5,0.25
    same "$(cells "$LAB/series-10s/io.csv")" "2.5,5,2, 12,24,2,"
}

@test "a step that cannot be had says why" {
    fails_with "stored in steps of 5 s" \
        "$TOKIOFS" cat -c "$SITE/tokiofs.conf" fs/lab/2024-01-10/series-7s/datatargets/readbytes.csv
    local step
    for step in 0s 5 m 05m -5m 1.5h 999d 99999999999999999999s; do
        absent "$LAB/series-$step"
    done
}

@test "io.csv and metadata.csv add up the targets that reported" {
    holds "$LAB/io.local.csv" <<'EOF'
timestamp,read_bytes_per_s,write_bytes_per_s,targets_reporting,notes
2024-01-10 00:00:00,2,4,2,
2024-01-10 00:00:05,1,2,1,
2024-01-10 00:00:10,,,0,
2024-01-10 00:00:15,12,24,2,
EOF
    same "$(cut -d, -f 2-4,14,15 "$LAB/metadata.csv" | paste -sd ' ')" \
        "open_per_s,close_per_s,mknod_per_s,total_per_s,targets_reporting 3,1,,4,2 0,1,,1,1 ,1,,1,2 2,1,,3,2"
}

@test "summary.json leaves gaps out of means and minima, and has null for what is unknown" {
    same "$(jq -c '[.fs_tot_bytes_read, .fs_ave_bytes_read_per_sec, .fs_min_bytes_read_per_sec,
                    .fs_frac_zero_read, .frac_missing_read, .fs_ave_oss_cpu, .fs_frac_missing,
                    .fs_max_open_ops_per_sec, .fs_ave_mds_cpu, .fs_tot_link_ops, .peak_read_at]' \
        "$LAB/summary.json")" '[75,5,1,0.125,0.375,30,0.25,3,null,null,"2024-01-10T00:00:15-08:00"]'
}

@test "targets.csv joins traffic, fullness and servers" {
    holds "$MNT/fs/lab/2024-01-10T00:00..2024-01-10T00:00:20/targets.csv" <<'EOF'
target,server,state,used_pct,inodes_pct,read_bytes,write_bytes,missing_pct,timestamp,read_latency_ms,write_latency_ms,metadata_latency_ms,notes
OST0000,10.0.0.1,ok,25.00,,30,60,50.00,2024-01-10T00:00:15-08:00,,,,
OST0001,10.0.0.2,inactive,75.00,,45,90,25.00,2024-01-10T00:00:15-08:00,,,,
EOF
}

@test "targets.csv needs nothing but lfs df, and a month has its last state" {
    holds "$MNT/fs/df/2024-01/targets.csv" <<'EOF'
target,server,state,used_pct,inodes_pct,read_bytes,write_bytes,missing_pct,timestamp,read_latency_ms,write_latency_ms,metadata_latency_ms,notes
OST0000,,ok,25.00,,,,,2024-01-10T00:00:00-08:00,,,,
OST0001,,degraded,90.00,,,,,2024-01-10T00:00:00-08:00,,,,
MDT0000,,ok,10.00,,,,,2024-01-10T00:00:00-08:00,,,,
EOF
    absent "$MNT/fs/df/2024-01-10/io.csv" "$MNT/fs/df/2024-01-10/targets/OST0000/io.csv"
}

@test "one target resolves by name" {
    same "$(cells <(cut -d, -f 1-3 "$LAB/targets/OST0001/io.csv"))" "0,0 1,2 , 8,16"
    absent "$LAB/targets/OST0002"
}

@test "a range joins columns by name, and a day without a file is missing" {
    local range=$MNT/fs/range/2024-01-09..2024-01-13
    holds "$range/series-1d/datatargets/readbytes.csv" <<'EOF'
timestamp,OST0000,OST0001,OST0002
2024-01-10T00:00:00-08:00,86400,86400,
2024-01-11T00:00:00-08:00,,,
2024-01-12T00:00:00-08:00,172800,,172800
EOF
    holds <(cut -d, -f 1-7 "$range/daily.csv") <<'EOF'
date,read_bytes,write_bytes,missing_pct,peak_read_bytes_per_s,peak_write_bytes_per_s,notes
2024-01-10,172800,345600,0.00,2,4,
2024-01-11,,,100.00,,,
2024-01-12,345600,691200,0.00,4,8,
EOF
    same "$(cut -d, -f 2-4 "$range/io.csv" | sed 1d | uniq -c | xargs)" "24 2,4,2 24 ,,0 24 4,8,2"
    same "$(jq .fs_min_bytes_read_per_sec "$range/summary.json")" 2
}

@test "where the step changes, a dataset takes the longer and io.csv keeps each" {
    local range=$MNT/fs/steps/2024-01-10..2024-01-11
    same "$(sed 1d "$range/series/datatargets/readbytes.csv" | cut -d, -f 2 | uniq -c | xargs)" "96 1800"
    same "$(sed 1d "$range/io.csv" | cut -d, -f 2 | uniq -c | xargs)" "192 1"
    same "$(jq .fs_tot_bytes_read "$range/summary.json")" 172800
}

@test "the spring day has 23 hours" {
    local range=$MNT/fs/clocks/2024-03-09..2024-03-11
    same "$(cut -d, -f 2,4 "$range/daily.csv" | sed 1d | xargs)" "86400,0.00 82800,0.00 86400,0.00"
    same "$(cells "$range/series-1d/datatargets/readbytes.csv")" "86400 82800 86400"
    same "$(cells "$range/series-1d/datatargets/readrates.csv")" "1 1 1"
    same "$(sed -n 3,4p "$MNT/fs/clocks/2024-03-10/hourly.csv" | cut -c 12-25 | xargs)" \
        "01:00:00-08:00 03:00:00-07:00"
    same "$(wc -l <"$MNT/fs/clocks/2024-03-10/io.csv")" 47
}

@test "the autumn day has 25 hours, and the next starts at its own midnight" {
    same "$(sed -n 3,4p "$MNT/fs/clocks/2024-11-03/hourly.csv" | cut -c 12-30 | xargs)" \
        "01:00:00-07:00,3600 01:00:00-08:00,3600"
    same "$(cells "$MNT/fs/clocks/2024-11-03..2024-11-04/series-12h/datatargets/readbytes.csv")" \
        "43200 43200 3600 43200 43200"
    same "$(wc -l <"$MNT/fs/clocks/2024-11-03/series/datatargets/readbytes.csv")" 51
}

@test "rows belong to the day of their time, not of their file's name" {
    same "$(cut -d, -f 1,2 "$MNT/fs/utc/2024-01/daily.csv" | sed 1d | xargs)" "2024-01-10,8 2024-01-11,16"
}

@test "files whose rows are out of step lose nothing where they meet" {
    local range=$MNT/fs/phases/2024-01-10..2024-01-11
    same "$(cells "$range/series/datatargets/readbytes.csv")" "1 2 12 16"
    same "$(cells "$range/series-1m/datatargets/readbytes.csv")" "1 2 4 8 16"
    same "$(jq .fs_tot_bytes_read "$range/summary.json")" 31
}

@test "a table of many bands, made by several threads, has every cell in its place" {
    sed 1d "$MNT/fs/large/2024-01-10/series/datatargets/readbytes.csv" | cut -d, -f 2- | tr , '\n' |
        same_bytes - <(seq 0 299999)
}

@test "odd names stay text, odd numbers are missing, and spare columns are hidden" {
    holds "$MNT/fs/odd/2024-01-10/series/datatargets/readbytes.epoch.csv" <<'EOF'
timestamp,'=SUM(A1),"a,""b"""
1704873600,,
1704873605,,1180591620717411303424
EOF
    same "$(head -n 1 "$LAB/series/mdtargets/opens.csv")" "timestamp,mds,mds#2"
    same "$(cells "$MNT/fs/one-row/2024-01-10/io.csv")" 3,6,2,
    same "$(cells "$MNT/fs/unwritten/2024-01-10/series/datatargets/readbytes.csv")" ", 3,0"
}

@test "H5LMT's rates move back a step, and its mask blanks what it can" {
    local fs=$MNT/fs/h5lmt
    same "$(cells "$fs/2024-01-10/series/datatargets/readrates.csv")" ",10 , 3,30"
    same "$(cells "$fs/2024-01-10/series/dataservers/cpuload.csv")" "0,0 ,10 ,"
    same "$(cells "$fs/2024-01-10/series/mdtargets/opens.csv")" "500 1000 1500"
    same "$(cells "$fs/2024-01-12/series/datatargets/readrates.csv")" ",10 , 3,30"

    same "$(cells "$fs/2024-01-11/series/datatargets/readrates.csv")" "1,10,100,1000 ,,, 3,30,300,3000"
    eventually grep -q "does not say which OSTs" "$MNT/status/errors.log"
}

@test "H5LMT's mask blanks the same cells in one OST's io.csv" {
    local fs=$MNT/fs/h5lmt
    same "$(cells <(cut -d, -f 1-3 "$fs/2024-01-10/targets/OST0000/io.csv"))" ", , 3,"
    same "$(cells <(cut -d, -f 1-3 "$fs/2024-01-10/targets/OST0001/io.csv"))" "10, , 30,"
    same "$(cells <(cut -d, -f 1-3 "$fs/2024-01-11/targets/OST0002/io.csv"))" "100, , 300,"
}

@test "a damaged file is an error that names its cause, and its neighbours still read" {
    local table=series/datatargets/readbytes.csv
    refused "fs/damaged/2024-01-02/$table" "2024-01-02.hdf5: cannot be read as HDF5"
    refused "fs/damaged/2024-01-03/$table" "truncated file"
    refused "fs/damaged/2024-01-04/$table" "chunk of datatargets/readbytes at step 200"
    refused "fs/damaged/2024-01-05/$table" "does not rise evenly"
    refused "fs/damaged/2024-01-06/$table" "has 2 components, but 'columns' names 3"
    refused "fs/damaged/2024-01-07/$table" "has 300 steps, but datatargets/timestamps has 200"
    refused "fs/damaged/2024-01-08/$table" "has neither the 'version' attribute"
    refused "fs/damaged/2023-12-30/$table" "has none of the datasets"
    refused "fs/damaged/2024-01-01..2024-01-02/daily.csv" "2024-01-02.hdf5"
    same "$(wc -l <"$MNT/fs/damaged/2024-01-01/$table")" 301
}

@test "one damaged group leaves the others readable" {
    refused fs/damaged/2023-12-31/series/mdtargets/readbytes.csv "timestamps[7] is -1"
    same "$(wc -l <"$MNT/fs/damaged/2023-12-31/io.csv")" 301
}

@test "only the chunks that a window touches are read" {
    local window=2024-01-04T00:00..2024-01-04T00:16:40
    same "$(wc -l <"$MNT/fs/damaged/$window/series/datatargets/readbytes.csv")" 201
}

@test "a file that an archiver has locked still reads" {
    flock "$SITE/lab/2024-01-10.hdf5" \
        "$TOKIOFS" cat -c "$SITE/tokiofs.conf" fs/lab/2024-01-10/io.csv | holds "$LAB/io.csv"
}

@test "cp archives a window, which reads back the same, and the bytes never vary" {
    local fs when file copy=$BATS_TEST_TMPDIR
    echo '{ "timezone": "America/Los_Angeles", "hdf5_files": { "lab": "lab.hdf5",
            "range": "range.hdf5", "h5lmt": "h5lmt.hdf5", "wide": "wide.hdf5" } }' >"$copy/conf"

    for when in lab/2024-01-10 range/2024-01 h5lmt/2024-01-10 wide/2024-01-10; do
        fs=${when%/*}
        cp "$MNT/fs/$when/series/timeseries.hdf5" "$copy/$fs.hdf5"
        mapfile -t file < <(cd "$MNT" && printf '%s\n' "fs/$when"/series/{datasets.csv,*/*})
        "$TOKIOFS" cat -c "$copy/conf" "${file[@]}" | same_bytes - <(cd "$MNT" && cat "${file[@]}")
        "$TOKIOFS" cat -c "$copy/conf" "fs/$when/series/timeseries.hdf5" | same_bytes - "$copy/$fs.hdf5"
    done
    same "$("$TOKIOFS" ls -c "$copy/conf" fs/range | grep ^2 | tr -d / | xargs)" \
        "2024-01-10 2024-01-11 2024-01-12"
}

@test "a day that arrives or is replaced shows in the daily figures" {
    local site=$BATS_TEST_TMPDIR/site
    cp -a "$SITE" "$site"
    touch -d '1 hour ago' "$site"/range{,/*}
    daily() {
        "$TOKIOFS" cat -c "$site/tokiofs.conf" fs/range/2024-01/daily.csv | sed 1d | cut -d, -f 2 | xargs
    }
    same "$(daily)" "172800 345600"
    cp "$site/steps/2024-01-11.hdf5" "$site/range"
    cp "$site/lab/2024-01-10.hdf5" "$site/range"
    same "$(daily)" "75 86400 345600"
}

@test "an archive past max_file_size is refused" {
    jq '.max_file_size = "16K"' "$SITE/tokiofs.conf" >"$SITE/small.conf"
    fails_with "ask for a shorter window" \
        "$TOKIOFS" cat -c "$SITE/small.conf" fs/wide/2024-01-10/series/timeseries.hdf5
}

@test "paths may stand under a backend name or, for a site's only file system, under none" {
    local files conf=$BATS_TEST_TMPDIR/conf
    for files in "{ \"lfs01\": \"$SITE/lab/%F.hdf5\" }" "\"$SITE/lab/%F.hdf5\""; do
        echo "{ \"timezone\": \"America/Los_Angeles\", \"hdf5_files\": $files,
                \"fsname_to_backend_name\": { \"scratch\": \"lfs01\" } }" >"$conf"
        "$TOKIOFS" cat -c "$conf" fs/scratch/2024-01-10/io.csv | holds "$LAB/io.csv"
    done
}

@test "check describes each file system's newest file" {
    run -1 "$TOKIOFS" check -c "$SITE/tokiofs.conf"
    contains "$output" "TOKIO Time Series, 8 datasets from 2024-01-10T00:00:00-08:00"
    contains "$output" "H5LMT, 4 datasets"
    contains "$output" "has neither the 'version' attribute"
}

@test "random archives read as a plain model says they should" {
    "$BATS_TEST_DIRNAME/series_model.py" write "$BATS_TEST_TMPDIR/site"
    mount_site -c "$BATS_TEST_TMPDIR/site/tokiofs.conf"
    "$BATS_TEST_DIRNAME/series_model.py" check "$MNT"
}

@test "a damaged file of the next day is skipped with a warning, unless the day's own file suffices" {
    mount_site -c "$SITE/tokiofs.conf"
    same "$(wc -l <"$MNT/fs/damaged/2024-01-01T00:00..2024-01-01T00:05/io.csv")" 61
    run -1 grep 2024-01-02.hdf5 "$MNT/status/errors.log"
    same "$(wc -l <"$MNT/fs/damaged/2024-01-01/io.csv")" 301
    eventually grep -q '2024-01-02.hdf5: cannot be read as HDF5' "$MNT/status/errors.log"
}

@test "a damaged log of lfs df for the next day is skipped with a warning" {
    cd "$BATS_TEST_TMPDIR"
    cp "$SITE/osts.txt" 2024-01-10.txt
    echo 'no sample here' >2024-01-11.txt
    echo '{"timezone": "UTC", "lfsstatus_fullness_files": "%Y-%m-%d.txt"}' >site.conf
    mount_site -c site.conf
    grep -q OST0001 "$MNT/fs/df/2024-01-10/fullness.csv"
    eventually grep -q '2024-01-11.txt.*is left out' "$MNT/status/errors.log"
}
