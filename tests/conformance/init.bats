#!/usr/bin/env bats
# `tokiofs init` on NERSC's samples, against the config that comes with them.

load ../helpers

setup_file() {
    need_shared
    export MADE=$BATS_FILE_TMPDIR/conf WRITTEN=$SHARED/site/tokiofs.conf
    TZ=UTC "$TOKIOFS" init "$SHARED/site" >"$MADE" 2>"$MADE.said"
}

# agrees PATH [PATH_IN_THE_WRITTEN_CONFIG]
agrees() {
    same_bytes <("$TOKIOFS" cat -c "$MADE" "$1") <("$TOKIOFS" cat -c "$WRITTEN" "${2:-$1}")
}

@test "every file is recognised, every source works, and the zone is found" {
    run -1 grep -E 'not recognised|^  failed' "$MADE.said"
    contains "$(<"$MADE")" '"timezone": "America/Los_Angeles"'
    contains "$(<"$MADE")" "\"cori\": \"$(realpath "$SHARED")/site/darshan/cori\""
    contains "$(<"$MADE")" 'the path says snx11035, but the data says snx11025'
    lacks "$(<"$MADE")" cvmfs
}

@test "jobs and file systems give the same answers" {
    agrees jobs/4478544/info.json
    agrees jobs/4478544/nodes.txt
    agrees days/2017-03-20/jobs.csv
    agrees nodes/topology.csv
    for file in ost_fullness.csv ost_map.csv io.csv; do agrees fs/scratch2/2017-03-20/$file; done
    agrees fs/scratch1/2018-01-28/io.csv
}

@test "so do those whose names the data does not give" {
    agrees fs/cscratch1/2018-04-18/io.csv fs/cscratch/2018-04-18/io.csv
    agrees fs/gpfs/2019-05-15/io.csv fs/project2/2019-05-15/io.csv
    agrees fs/datawarp/2017-12-13/io.csv fs/coribb/2017-12-13/io.csv
}
