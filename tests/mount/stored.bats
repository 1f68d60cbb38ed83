#!/usr/bin/env bats
# Files that release 0.1.0 exported open in every later one. Users keep files like these, so never
# make them again, and do not change the values below.
#
# Release 0.1.0 made stored-0.1.0/ from this invented site:
#   tokiofs-demo --end 2024-03-06 --days 2 --jobs-per-day 3 --osts 8 --step 300 --healthy \
#       --only darshan,jobsdb,hdf5 /tmp/demo
# timeseries.hdf5 is a copy of fs/scratch/2024-03-05T12:00..2024-03-05T12:15/series/timeseries.hdf5.
#   To keep it small, all groups but datatargets and fullness were first deleted from the source.
# darshan_index.sqlite3 is a copy of days/2024-03-05T09:00..2024-03-05T13:00/darshan_index.sqlite3.
# jobs.sqlite3 is from `tokiofs snapshot --when 2024-03-05 --with days`.

load ../helpers
load ../lustre

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_TEST_DIRNAME"/stored-0.1.0/* .
}

# site MEMBERS: mounts a site with those config members.
site() {
    echo "{\"timezone\": \"America/Los_Angeles\", $1}" >site.conf
    mount_site -c site.conf
}

@test "a timeseries.hdf5 of 0.1.0 opens" {
    site '"hdf5_files": {"scratch": "timeseries.hdf5"}'
    cd "$MNT/fs/scratch/2024-03-05T12:00..2024-03-05T12:15/series"
    diff - datatargets/writebytes.csv <<END
timestamp,lfs01-OST0000,lfs01-OST0001,lfs01-OST0002,lfs01-OST0003,lfs01-OST0004,lfs01-OST0005,lfs01-OST0006,lfs01-OST0007
2024-03-05T12:00:00-08:00,7493764,354144539,14107025,296449525,2098477,50500313,93625359,11446346
2024-03-05T12:05:00-08:00,159324298,56962621,105730299,507334929,267950325,14950236,195380182,73815207
2024-03-05T12:10:00-08:00,3290261608,73464171,102800034,100512035,194378774,72745915,1378214,142993026
END
    same "$(rows fullness/bytes.csv 2)" '160221384711168 160221392204800 160221551528960'
    same "$(grep ^fullness/inodes, datasets.csv | cut -d , -f 1-10)" \
        fullness/inodes,inodes,300,hdf5,gauge,false,8,2024-03-05T12:00:00-08:00,2024-03-05T12:15:00-08:00,lmt
}

@test "a darshan_index.sqlite3 of 0.1.0 opens" {
    site '"darshan_index_files": "darshan_index.sqlite3"'
    cut -d , -f 1-6 "$MNT/days/2024-03-05/usage.csv" >usage
    diff - usage <<END
read_bytes,write_bytes,logs,user,filesystem,app
412316860416,1236950581248,1,user03,scratch,climate_model
206158430208,1236950581248,1,user02,scratch,cosmo_nbody
549755813888,68719476736,1,user08,project,skymap_stack
0,24320,1,user08,UNKNOWN,skymap_stack
0,23296,1,user03,UNKNOWN,climate_model
0,8320,1,user02,UNKNOWN,cosmo_nbody
END
    cut -d , -f 1-7 "$MNT/days/2024-03-05/darshan_logs.csv" >logs
    diff - logs <<END
jobid,user,uid,system,start,end,nprocs
4100016,user02,61002,osprey,2024-03-05T09:01:13-08:00,2024-03-05T09:24:48-08:00,192
4100017,user08,61008,osprey,2024-03-05T10:31:30-08:00,2024-03-05T10:51:13-08:00,32
4100018,user03,61003,osprey,2024-03-05T12:01:47-08:00,2024-03-05T12:39:18-08:00,96
END
}

@test "a jobs.sqlite3 of 0.1.0 opens" {
    site '"nersc_host": "osprey", "jobsdb": {"sqlite": "jobs.sqlite3"}'
    cd "$MNT/jobs"
    same "$(rows ../days/2024-03-05/jobs.csv 1,7)" "4100011,1 4100012,1 4100013,1 4100014,32 \
4100015,4 4100016,48 4100017,8 4100018,24 4100019,8 4100020,16 4100021,32"
    same "$(jq -r '"\(.system) \(.start) \(.end) \(.node_count)"' 4100016/info.json)" \
        'osprey 2024-03-05T09:01:12-08:00 2024-03-05T09:24:49-08:00 48'
}
