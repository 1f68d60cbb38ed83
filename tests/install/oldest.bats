#!/usr/bin/env bats
# A build with SLES 15's compiler, and the glibc, CMake and library versions of RHEL 8.

load ../helpers
load ../services/http_mock
load ../services/mariadb
load answers

setup_file() {
    need_program micromamba
    [[ $HOSTTYPE == x86_64 ]] || missing "an x86-64 machine"
    cd "$BATS_FILE_TMPDIR" || return
    CMAKE_BUILD_TYPE=None CFLAGS='-O0 -Werror' \
        "$ROOT/mount-scripts/conda-build" oldest build tokiofs tokiofs-demo >log
    LIBRARIES=$(realpath build/libraries)
    export LIBRARIES
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    OLD=$BATS_FILE_TMPDIR/build/tokiofs
}

teardown() {
    unmount_all
    mock_stop
    mariadb_stop
}

# takes_all_from_them [CMAKE ARGUMENT...]: the host's CMake and compiler find the old libraries, and
# not the host's own.
takes_all_from_them() {
    cmake -S "$ROOT" -B build -G 'Unix Makefiles' "$@"
    tr ' ' '\n' <build/CMakeFiles/tokiofs.dir/link.txt >linked
    for name in archive bz2 curl deflate fuse3 hdf5 mysqlclient pcre2-8 sqlite3 yaml z; do
        grep -qxF -- "-l$name" linked || contains "$(<linked)" "$LIBRARIES/lib/lib$name.so"
    done
    run -1 grep -E '^/usr/.*/lib(archive|bz2|curl|deflate|fuse3|hdf5|maria|pcre2|sqlite|yaml|z\.)' linked
    run -1 grep -E -- '-(I|isystem )/usr/include' build/compile_commands.json
}

@test "it runs on glibc 2.28, and gives the same answers" {
    run -0 env LD_TRACE_LOADED_OBJECTS=1 "$OLD"
    contains "$output" sysroot/lib64/libc.so.6
    contains "$output" "$LIBRARIES/lib/libhdf5.so"
    run -1 grep -vF -e "$LIBRARIES/" -e linux-vdso <<<"$output"
    demo_site "${SMALL_SITE[@]}"
    same_answers "$OLD" "$SITE/tokiofs.conf"
}

@test "it mounts a site that it generated" {
    "$OLD-demo" "${SMALL_SITE[@]}" site
    TOKIOFS=$OLD mount_site -c site/tokiofs.conf
    grep -q 'OST000e was slow' "$MNT/jobs/$(jq -r .roles.slow_ost site/story.json)/diagnosis.txt"
    mkdir exported
    cp "$MNT/fs/scratch/2024-03-05/series/timeseries.hdf5" exported/2024-03-05.hdf5
    echo '{"timezone": "America/Los_Angeles", "hdf5_files": {"scratch": "exported/%Y-%m-%d.hdf5"}}' >site.conf
    local path=fs/scratch/2024-03-05/series/datatargets/readbytes.csv
    same_bytes "$MNT/$path" <("$TOKIOFS" cat -c site.conf "$path")
}

@test "curl 7.61 reaches a server over HTTPS, if it trusts its certificate" {
    mock_start https
    mock_reply . status=403 <<<'no entry for you'
    echo "{\"prometheus_servers\": {\"scratch\": {\"url\": \"$MOCK_URL\"}}}" >site.conf
    fails_with 'cannot be trusted' "$OLD" cat -c site.conf fs/scratch/2024-03-05/io.csv
    echo "{\"prometheus_servers\": {\"scratch\": {\"url\": \"$MOCK_URL\", \"ca_file\": \"$MOCK_CA\"}}}" >site.conf
    fails_with 403 "$OLD" cat -c site.conf fs/scratch/2024-03-05/io.csv
    contains "$(mock_requests .path)" /api/v1/
}

@test "Oracle's MySQL client logs in" {
    mariadb_start
    jq -n '{lmt_databases: {scratch: {socket: env.MARIADB_SOCKET, database: "absent",
        user: env.MARIADB_USER, password: env.MARIADB_PASSWORD}}}' >site.conf
    fails_with "Unknown database 'absent'" "$OLD" cat -c site.conf fs/scratch/2024-03-05/io.csv
}

@test "CMAKE_PREFIX_PATH chooses every library" {
    takes_all_from_them -DCMAKE_PREFIX_PATH="$LIBRARIES"
}

@test "HDF5_ROOT chooses HDF5, and the other libraries that are installed with it" {
    HDF5_ROOT=$LIBRARIES takes_all_from_them
}

@test "an environment module's CPATH and LIBRARY_PATH choose every library" {
    CPATH=$LIBRARIES/include LIBRARY_PATH=$LIBRARIES/lib takes_all_from_them
}
