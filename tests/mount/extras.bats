#!/usr/bin/env bats
# Datasets that the catalogue does not name, and CPU load by the hour, from extras_site.py's files.

load ../helpers

export PYTHONDONTWRITEBYTECODE=1

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    "$BATS_TEST_DIRNAME/extras_site.py" .
    jq -n '{timezone: "America/Los_Angeles", hdf5_files: ([$ARGS.positional[] |
        {(.): "\(.)/%Y-%m-%d.hdf5"}] | add + {copy: "copy.hdf5"})}' \
        --args lab alone old many cpu >tokiofs.conf
    mount_site -c tokiofs.conf
    export LAB=$MNT/fs/lab/2024-01-10/series
}

# rows FILE: its lines on one, without dates and offsets.
rows() {
    sed 's/^[0-9-]*T//; s/-08:00//' "$1" | paste -sd ' '
}

@test "extra datasets are listed under safe names, and what is no time series is not" {
    diff - <(cd "$LAB" && printf '%s\n' */* | LC_ALL=C sort) <<EOF
%2F/at_root.csv
datatargets/%2E%2E.csv
datatargets/%3Da%2C%0A%FF.csv
datatargets/depth.csv
datatargets/readbytes.csv
datatargets/slow.csv
datatargets/writebytes.csv
racks%2F7/power%2Emissing.csv
EOF
    absent "$LAB"/datatargets/{cube,words,alias,elsewhere,timestamps,%64epth}.csv "$LAB/notes"
    grep -q 'cube is neither a list nor a matrix; datasets of this file that are not shown: 6' \
        "$MNT/status/errors.log"
}

@test "an extra dataset keeps its values, unit, columns and step" {
    same "$(rows "$LAB/datatargets/depth.csv")" \
        'timestamp,lab-OST0000,lab-OST0001 00:00:00,1,-2 00:01:00,,0 00:02:00,5,6'
    same "$(rows "$LAB/datatargets/depth.missing.csv" | cut -d ' ' -f 3)" 00:01:00,1,0
    same "$(rows "$LAB/racks%2F7/power%2Emissing.csv")" 'timestamp,0,1 00:00:00,1.5,2 00:01:00,3,4'
    same "$(rows "$LAB/%2F/at_root.csv")" 'timestamp,0 00:00:00,7 00:00:30,8'
    same "$(rows "$LAB/datatargets/slow.csv")" 'timestamp,0 00:00:00,10 00:02:00,20'
    same "$(grep depth "$LAB/datasets.csv" | cut -d , -f 1-7)" \
        datatargets/depth,requests,60,hdf5,unknown,false,2
    same "$(rows "$MNT/fs/lab/2024-01-10..2024-01-11/series-1d/datatargets/depth.csv")" \
        'timestamp,lab-OST0000,lab-OST0001 00:00:00,3,1.3333333333333333 00:00:00,,9'
}

@test "timeseries.hdf5 keeps them under their own names, and reads back alike" {
    cp "$LAB/timeseries.hdf5" "$BATS_FILE_TMPDIR/copy.hdf5"
    /usr/bin/python3 - "$LAB/timeseries.hdf5" <<'EOF'
import sys, h5py
file = h5py.File(sys.argv[1])
assert file["datatargets/readbytes"].shape == (3, 2) and file.attrs["end"] - file.attrs["start"] == 180
assert file["datatargets/depth"].attrs["units"] == "requests" and "left_out" not in file.attrs
assert "timestamps" not in file["datatargets/depth"].attrs
assert len(file[file["datatargets/slow"].attrs["timestamps"]]) == 2
assert file["racks/7/power.missing"][0, 0] == 1.5 and file[b"datatargets/=a,\n\xff"][2, 0] == 3
EOF
    local path
    cd "$LAB"
    for path in */*; do
        same_bytes <(grep -vE ':00,+$' "$path") \
            <("$TOKIOFS" cat -c "$BATS_FILE_TMPDIR/tokiofs.conf" "fs/copy/2024-01-10/series/$path" |
                grep -vE ':00,+$')
    done
}

@test "an extra dataset that cannot be joined costs only itself, and the files say so" {
    cd "$MNT/fs/lab/2024-01/series"
    fails_with 'Input/output error' cat datatargets/depth.csv
    grep -q 'datatargets/depth changes from requests to KiB' "$MNT/status/errors.log"
    same "$(grep depth datasets.csv)" datatargets/depth,,,,,,,,,
    same "$(/usr/bin/python3 -c 'import h5py; print(h5py.File("timeseries.hdf5").attrs["left_out"])')" \
        datatargets/depth
}

@test "a file may have only extra datasets, and H5LMT has all its operations" {
    same "$(rows "$MNT/fs/alone/2024-01-10/series/cooling/inlet.csv")" \
        'timestamp,rack1 00:00:00,18 00:01:00,19'
    grep -q rack1 "$MNT/fs/alone/2024-01-10/series/timeseries.hdf5"
    absent "$MNT/fs/alone/2024-01-10/io.csv"
    same "$(rows "$MNT/fs/old/2024-01-10/series/MDSOpsGroup/MDSOpsDataSet.csv" | cut -d ' ' -f 1,2)" \
        'timestamp,ping,close,open 00:00:00,1,10,100'
}

@test "hundreds of extra datasets are listed, and too many leave the known ones" {
    same "$(grep -c '^datatargets/d[0-9]' "$MNT/fs/many/2024-01-10/series/datasets.csv")" 300
    same "$(cd "$MNT/fs/many/2024-01-11/series" && echo */*)" \
        'datatargets/readbytes.csv datatargets/writebytes.csv'
    grep -q 'has more than 10000 extra datasets' "$MNT/status/errors.log"
}

@test "hourly.csv and daily.csv have CPU load, which is never zero for missing" {
    cd "$MNT/fs/cpu/2024-01-10"
    diff - <(cut -d , -f 7- hourly.csv) <<EOF
notes,ave_oss_cpu_pct,max_oss_cpu_pct,oss_cpu_missing_pct,ave_mds_cpu_pct,max_mds_cpu_pct,mds_cpu_missing_pct
,40,60,25.00,0,0,0.00
,,,100.00,6,7,0.00
EOF
    same "$(tail -1 daily.csv | cut -d , -f 8-)" 40,60,96.88,3,7,91.67
    same "$(jq -c '[.fs_ave_oss_cpu, .fs_ave_mds_cpu]' summary.json)" '[40,3]'
    same "$(tail -1 "$MNT/fs/lab/2024-01-10/daily.csv" | cut -d , -f 7-)" ,,,100.00,,,100.00
}

@test "CPU load that is damaged costs only its own cells" {
    same "$(tail -1 "$MNT/fs/cpu/2024-01-11/daily.csv" | cut -d , -f 2,7-)" \
        '8,CPU load cannot be read: see status/errors.log,,,100.00,3,7,91.67'
}

@test "a snapshot has the extra datasets" {
    cd "$BATS_TEST_TMPDIR"
    "$TOKIOFS" snapshot -c "$BATS_FILE_TMPDIR/tokiofs.conf" --when 2024-01-10 --fs lab saved
    same_bytes "$LAB/datatargets/slow.csv" \
        <("$TOKIOFS" cat -c saved/tokiofs.conf fs/lab/2024-01-10/series/datatargets/slow.csv)
}
