#!/usr/bin/env bats
# GPFS series from saved output of `mmperfmon query`.

load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir gpfs
    site 'gpfs/*'
}

# site TEMPLATE
site() {
    cat >tokiofs.conf <<END
{
    "timezone": "America/Los_Angeles",
    "fsname_to_backend_name": {"home": "gpfs1"},
    "mmperfmon_output_files": {"home": "$1"},
    "mmperfmon_lun_map": {"^data\\\\d+\$": "datatarget", "^meta": "mdtarget"},
    "mmperfmon_server_map": {"^mds": "mdserver"}
}
END
}

# answer KEY... <ROWS: a legend, a heading and the rows, numbered.
answer() {
    printf '\nLegend:\n'
    printf '%s\n' "$@" | awk '{ printf "%2d:\t%s\n", NR, $0 }'
    echo ' '
    echo "Row Timestamp ${*##*|} "
    awk '{ printf "%3d %s \n", NR, $0 }'
}

# reads HOST LUN <ROWS
reads() {
    answer "$1|GPFSNSDDisk|$2|gpfs_nsdds_bytes_read"
}

# series WHEN DATASET: its lines, joined by spaces, with times of day.
series() {
    "$TOKIOFS" cat -c tokiofs.conf "fs/home/$1/series/$2.csv" >out.csv || return
    sed 's/^[0-9-]*T//' out.csv | paste -sd ' '
}

@test "values move to the start of their bucket, with units read and null missing" {
    answer 'nsd1|CPU|cpu_user' 'nsd1|CPU|cpu_sys' 'nsd1|Memory|mem_free' 'mds1|Network|ib0|net_r' \
        >gpfs/a <<END
2024-03-05-12:10:00 1.25 0.5 1.5 GB 12 B
2024-03-05-12:20:00 0 null 2 TB 0.5 kB
2024-03-05-12:30:00 null 1 null 7
END
    same "$(series 2024-03-05 dataservers/cpuuser)" \
        'timestamp,nsd1 12:00:00-08:00,1.25 12:10:00-08:00,0 12:20:00-08:00,'
    same "$(series 2024-03-05 dataservers/cpuload)" \
        'timestamp,nsd1 12:00:00-08:00,1.75 12:10:00-08:00, 12:20:00-08:00,'
    same "$(series 2024-03-05 dataservers/memfree)" \
        'timestamp,nsd1 12:00:00-08:00,1610612736 12:10:00-08:00,2199023255552 12:20:00-08:00,'
    same "$(series 2024-03-05 mdservers/netinbytes)" \
        'timestamp,mds1:ib0 12:00:00-08:00,12 12:10:00-08:00,512 12:20:00-08:00,7'
}

@test "hourly files of many hosts are joined, across midnight too" {
    site 'gpfs/*.%Y-%m-%d-%H.out*'
    reads nsd10 data1 >gpfs/nsd10.2024-03-05-23.out <<<$'2024-03-05-23:58:00 1\n2024-03-05-23:59:00 2'
    reads nsd10 data1 <<<$'2024-03-06-00:00:00 3\n2024-03-06-00:01:00 4' |
        gzip >gpfs/nsd10.2024-03-06-00.out.gz
    {
        reads nsd2 data1 <<<$'2024-03-05-23:58:00 60\n2024-03-05-23:59:00 120'
        reads nsd2 meta1 <<<$'2024-03-05-23:58:00 5\n2024-03-05-23:59:00 6'
        reads nsd2 spare <<<$'2024-03-05-23:58:00 9\n2024-03-05-23:59:00 9'
    } >gpfs/nsd2.2024-03-05-23.out
    same "$(series 2024-03-05 datatargets/readbytes)" \
        'timestamp,nsd2:data1,nsd10:data1 23:57:00-08:00,60,1 23:58:00-08:00,120,2 23:59:00-08:00,,3'
    same "$(series 2024-03-06 datatargets/readbytes)" 'timestamp,nsd10:data1 00:00:00-08:00,4'
    same "$(series 2024-03-05 mdtargets/readrates | cut -d ' ' -f 3)" '23:58:00-08:00,0.1'

    mount_site -c tokiofs.conf
    same "$(cd "$MNT/fs/home" && echo 2*)" '2024-03-05 2024-03-06'
    same "$(cd "$MNT/fs/home/2024-03-06/series" && echo */*)" datatargets/readbytes.csv
}

@test "what finds no dataset is named in errors.log" {
    answer 'n|GPFSNSDDisk|data1|gpfs_nsdds_bytes_read' 'n|GPFSNSDDisk|spare|gpfs_nsdds_bytes_read' \
        'n|Load|load1' 'n|Memory|mem_free' >gpfs/a <<END
2024-03-05-12:01:00 1 2 3 4
2024-03-05-12:02:00 1 2 3 4
END
    mount_site -c tokiofs.conf
    cat "$MNT/fs/home/2024-03-05/io.csv"
    contains "$(<"$MNT/status/errors.log")" 'spare is left out: no pattern of mmperfmon_lun_map'
    contains "$(<"$MNT/status/errors.log")" 'mem_free is printed without a unit'
}

@test "any other metric is an extra dataset, with its unit as printed" {
    answer 'n|CPU|cpu_user' 'n|Load|load1' 'n|Memory|mem_cached' 'm|Memory|mem_cached' \
        'n|Disk|sda|disk_wait' 'n|Memory|mem_free' 'sum(cpu_user)' 'n|X|unused' 'n|X|.' >gpfs/a <<END
2024-03-05-12:01:00 1 0.5 2 kB 5 3 ms 4 10 null 1
2024-03-05-12:02:00 2 null 1 MB 6 1 s 4 20 null 1
END
    mount_site -c tokiofs.conf
    diff - <(cut -d , -f 1,2,5,7 "$MNT/fs/home/2024-03-05/series/datasets.csv" | sed 1d) <<END
dataservers/cpuuser,%,gauge,1
mmperfmon/disk_wait_ms,ms,unknown,1
mmperfmon/load1,,unknown,1
mmperfmon/mem_cached,,unknown,1
mmperfmon/mem_cached_bytes,bytes,unknown,1
mmperfmon/mem_free,,unknown,1
mmperfmon/sum%28cpu_user%29,,unknown,1
END
    same "$(series 2024-03-05 dataservers/cpuuser)" 'timestamp,n 12:00:00-08:00,1 12:01:00-08:00,2'
    same "$(series 2024-03-05 mmperfmon/mem_cached_bytes)" \
        'timestamp,n 12:00:00-08:00,2048 12:01:00-08:00,1048576'
    same "$(series 2024-03-05 mmperfmon/disk_wait_ms)" \
        'timestamp,n:sda 12:00:00-08:00,3 12:01:00-08:00,'
    grep -q "disk_wait' changes its unit" "$MNT/status/errors.log"
    /usr/bin/python3 - "$MNT/fs/home/2024-03-05/series/timeseries.hdf5" <<'PYTHON'
import sys, h5py
total = h5py.File(sys.argv[1])["mmperfmon/sum(cpu_user)"]
assert list(total.attrs["columns"]) == [b"all"] and list(total[:, 0]) == [10, 20]
PYTHON
}

@test "a file system's own counters stand in only where its LUNs have none" {
    answer 'n|GPFSFilesystem|c1|gpfs1|gpfs_fs_bytes_'{read,written} \
        'n|GPFSFilesystem|c1|other|gpfs_fs_bytes_written' >gpfs/a <<END
2024-03-05-12:01:00 100 200 999
2024-03-05-12:02:00 101 201 999
END
    reads n data1 >gpfs/b <<<$'2024-03-05-12:01:00 7\n2024-03-05-12:02:00 8'
    same "$(series 2024-03-05 datatargets/readbytes)" \
        'timestamp,n:data1 12:00:00-08:00,7 12:01:00-08:00,8'
    same "$(series 2024-03-05 datatargets/writebytes)" \
        'timestamp,n:c1|gpfs1 12:00:00-08:00,200 12:01:00-08:00,201'
}

@test "the autumn hour's two passes stay apart" {
    reads n data1 >gpfs/a <<<$'2023-11-05-01:20:00 1\n2023-11-05-01:40:00 2\n2023-11-05-01:00:00 3'
    reads n data1 >gpfs/b <<<$'2023-11-05-01:20:00 4\n2023-11-05-01:40:00 5\n2023-11-05-02:00:00 6'
    wanted=$(echo 01:00:00-07:00,1 01:20:00-07:00,2 01:40:00-07:00,3 \
        01:00:00-08:00,4 01:20:00-08:00,5 01:40:00-08:00,6 | paste -s)
    same "$(series 2023-11-05 datatargets/readbytes | cut -d ' ' -f 2-)" "$wanted"
}

@test "a bad row is missing, and an unfinished one is withheld" {
    reads n data1 >gpfs/a <<END
2024-03-05-12:01:00 1
2024-03-05-12:02:00 2x
2024-03-05-12:03:00 3 4
2024-03-05-12:04:00 5
END
    printf '  5 2024-03-05-12:05:00 67' >>gpfs/a
    same "$(series 2024-03-05 datatargets/readbytes)" \
        'timestamp,n:data1 12:00:00-08:00,1 12:01:00-08:00, 12:02:00-08:00, 12:03:00-08:00,5'
}

@test "a doubt about which key a column has is an error" {
    answer 'n|CPU|cpu_user' 'n|CPU|cpu_sys' <<<$'2024-03-05-12:01:00 1 2\n2024-03-05-12:02:00 1 2' >good
    sed 's/cpu_user cpu_sys/cpu_sys cpu_user/' good >gpfs/a
    fails_with "a:6: column 1 is 'cpu_sys'" series 2024-03-05 dataservers/cpuuser
    sed '/^ 1:/d' good >gpfs/a
    fails_with 'a:3: this legend entry is out of place' series 2024-03-05 dataservers/cpuuser
    { cat good && tail -2 good; } >gpfs/a
    fails_with 'a:9: rows start again' series 2024-03-05 dataservers/cpuuser
    echo 'Error: no data available for query' >gpfs/a
    fails_with 'holds no output of mmperfmon query' series 2024-03-05 dataservers/cpuuser
}

@test "a folder is read again when a file in it changes, and a damaged tarball fails only its day" {
    site 'gpfs/%Y-%m-%d'
    mkdir -p gpfs/2024-03-05/read
    reads n data1 >gpfs/2024-03-05/read/a <<<$'2024-03-05-12:01:00 1\n2024-03-05-12:02:00 2'
    echo 'about these files' >gpfs/2024-03-05/README
    find gpfs -exec touch -d '1 hour ago' {} +
    contains "$(series 2024-03-05 datatargets/readbytes)" '12:01:00-08:00,2'
    echo '  3 2024-03-05-12:03:00 3' >>gpfs/2024-03-05/read/a
    contains "$(series 2024-03-05 datatargets/readbytes)" '12:02:00-08:00,3'

    tar -cz gpfs/2024-03-05 | head -c -6 >gpfs/2024-03-06
    fails_with 'gpfs/2024-03-06' series 2024-03-06 datatargets/readbytes
    contains "$(series 2024-03-05 datatargets/readbytes)" '12:02:00-08:00,3'
}

@test "check reads the newest file, and a map must name a group" {
    reads n data1 >gpfs/a <<<$'2024-03-05-12:01:00 1\n2024-03-05-12:02:00 2'
    contains "$("$TOKIOFS" check -c tokiofs.conf)" \
        'rows from 2024-03-05T12:00:00-08:00 to 2024-03-05T12:02:00-08:00'
    sed -i 's/"mdtarget"/"metadata"/' tokiofs.conf
    fails_with "expected datatarget or mdtarget, got 'metadata'" "$TOKIOFS" check -c tokiofs.conf
}

@test "a damaged file fails the day in its name, and is a warning for the day before" {
    site 'gpfs/%Y-%m-%d'
    reads nsd1 data1 >gpfs/2024-03-05 <<END
2024-03-05-12:10:00 1
2024-03-05-12:20:00 2
END
    echo 'no output here' >gpfs/2024-03-06
    mount_site -c tokiofs.conf
    same "$(wc -l <"$MNT/fs/home/2024-03-05/series/datatargets/readbytes.csv")" 3
    eventually grep -q gpfs/2024-03-06 "$MNT/status/errors.log"
    fails_with gpfs/2024-03-06 series 2024-03-06 datatargets/readbytes
}
