#!/usr/bin/env bats
# A build without any of the optional libraries.

load ../helpers
load answers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cmake -S "$ROOT" -B build -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O0 -DTOKIOFS_WERROR=ON \
        -DTOKIOFS_WITH_{FUSE,HDF5,MYSQL,CURL,YAML}=OFF
    cmake --build build -j "$(nproc)" --target tokiofs tokiofs-demo
    build/tokiofs-demo "${SMALL_SITE[@]}" site
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

# read_with MEMBERS PATH: reads a file, with a config of these members.
read_with() {
    echo "{\"timezone\": \"UTC\", $1}" >site.conf
    build/tokiofs cat -c site.conf "$2"
}

@test "the programs link none of the optional libraries" {
    objdump -p build/tokiofs build/tokiofs-demo >headers
    grep -q 'NEEDED.*sqlite' headers
    run -1 grep -E 'NEEDED.*(fuse|hdf5|mariadb|mysql|curl|yaml)' headers
}

@test "--version lists what a build has and lacks" {
    same "$(build/tokiofs --version | sed 1d)" $'with: none\nwithout: FUSE HDF5 MySQL curl YAML'
    same "$("$TOKIOFS" --version | sed 1d)" $'with: FUSE HDF5 MySQL curl YAML\nwithout: none'
}

@test "it gives the same answers as the full build" {
    same_answers build/tokiofs site/tokiofs.conf
}

@test "without FUSE, mount says so, and check, warm and snapshot work" {
    local job config=(-c site/tokiofs.conf)
    job=$(jq -r .roles.slow_ost site/story.json)
    fails_with 'this build has no FUSE' build/tokiofs mount "${config[@]}" "$BATS_TEST_TMPDIR"
    run -0 build/tokiofs check "${config[@]}"
    contains "$(tr -s ' ' <<<"$output")" 'warning mount this build has no FUSE'
    build/tokiofs warm "${config[@]}" --when 2024-03-05
    build/tokiofs snapshot "${config[@]}" --job "$job" saved
    run -0 build/tokiofs cat -c saved/tokiofs.conf "jobs/$job/diagnosis.txt"
    contains "$output" 'OST000e was slow'
}

@test "reading or writing HDF5 says that the build has none" {
    touch 2024-03-05.hdf5
    fails_with '2024-03-05.hdf5: this build has no HDF5' \
        read_with '"hdf5_files": {"scratch": "%Y-%m-%d.hdf5"}' fs/scratch/2024-03-05/summary.json
    fails_with 'this build has no HDF5' \
        build/tokiofs cat -c site/tokiofs.conf fs/scratch/2024-03-05/series/timeseries.hdf5
    fails_with 'this build has no HDF5' build/tokiofs-demo --days 1 --only hdf5 other-site
}

@test "a MySQL server, an HTTP server and a YAML config each name the missing library" {
    fails_with 'this build has no MySQL' \
        read_with "\"lmt_databases\": {\"scratch\": {\"socket\": \"$PWD/none\", \"database\": \"d\"}}" \
        fs/scratch/2024-03-05/summary.json
    fails_with 'this build has no curl' \
        read_with "\"prometheus_servers\": {\"scratch\": \"http://127.0.0.1:$(free_port)\"}" \
        fs/scratch/2024-03-05/summary.json
    echo 'timezone: UTC' >site.yaml
    fails_with 'site.yaml: this build has no YAML' build/tokiofs ls -c site.yaml
}

@test "a library that is not found is left out, unless it was required" {
    local configure=(cmake -S "$ROOT" -B other-build)
    run -0 "${configure[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON
    contains "$output" 'This build will have no HDF5'
    lacks "$output" 'will have no curl'
    fails_with 'HDF5' "${configure[@]}" -DTOKIOFS_WITH_HDF5=ON
}
