#!/usr/bin/env bats
# Logs in the forms that other sites have: gzipped, linked, unfinished, and of Darshan 2.

load ../helpers

setup() {
    need_shared
    cd "$BATS_TEST_TMPDIR" || return
    mkdir logs
    cp "$SHARED"/data/field2/darshan-{gzipped,unfinished,version-2}/* logs
    ln -s "$SHARED"/data/field2/darshan-to-link/* logs
}

@test "the gzipped log and the linked one are read" {
    mount_site --darshan logs
    same "$(jq .modules.posix.write_bytes "$MNT"/jobs/710[45]/darshan/perf.json)" $'67108864\n67108864'
}

@test "the unfinished log and Darshan 2's are named by their jobs and by check" {
    local unfinished="4242.darshan_partial: is an unfinished log" old="darshan.gz: is a Darshan 2 log"
    fails_with "$unfinished" "$TOKIOFS" cat --darshan logs jobs/7106/darshan/perf.json
    fails_with "$old" "$TOKIOFS" cat --darshan logs jobs/7107/darshan/perf.json
    run "$TOKIOFS" check --darshan logs
    contains "$output" "$unfinished"
    contains "$output" "$old"
}
