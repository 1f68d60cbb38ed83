#!/usr/bin/env bats
# `lfs df` and `lctl dl -t` run live, with scripts standing in for them.

load ../helpers
load ../lustre

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$PWD/bin:$PATH CALLS=$PWD/calls
    fake_command lfs <<'END'
echo "$#:$*" >>"$CALLS"
if [[ $* == *-i ]]; then df_table snx1 7 | sed 's/1K-blocks *Used/Inodes IUsed/'; else df_table snx1 250; fi
END
    fake_command lctl <<<'dl_table snx1 2 3 4 4'
}

live_site() {
    lustre_site '"lfs_df_command": ["lfs", "df", "--lazy", "/a b;c"],
        "lctl_dl_command": "lctl dl -t", "live_ttl": "1h",'"${1:-}"
}

@test "a site without logs has its present state, from one run of each command" {
    live_site
    mount_site -c tokiofs.conf
    cd "$MNT/fs/snx1"
    same "$(rows last-15m/ost_fullness.csv 2,6)" OST0000,25.00
    same "$(rows last-6h/ost_inodes.csv 2,4)" OST0000,7
    same "$(rows latest/failovers.csv 2,3)" overloaded,192.0.2.4
    same "$(echo 2024-03-05/*.csv)" 2024-03-05/events.csv
    grep ',no_data,UNKNOWN,' 2024-03-05/events.csv
    same "$(sort "$CALLS" | paste -s -d '|')" "3:df --lazy /a b;c|4:df --lazy /a b;c -i"
}

@test "a window that a log covers is answered from the log" {
    live_site
    df_sample $((EPOCHSECONDS - 60)) snx1 500 | log "$(date -u +%F)" osts.txt
    run -0 "$TOKIOFS" cat -c tokiofs.conf fs/snx1/last-6h/ost_fullness.csv
    same "$(cut -d , -f 6 <<<"$output" | xargs)" "used_pct 50.00"
    absent "$CALLS"
}

@test "a table that says why the command failed is kept, and any other is not" {
    live_site '"fsname_to_backend_name": {"snx1": "snx1"}'
    fake_command lfs <<<'df_table snx1 1; echo "lfs: out of memory" >&2; exit 12'
    fails_with "exited with status 12: lfs: out of memory" \
        "$TOKIOFS" cat -c tokiofs.conf fs/snx1/last-15m/ost_fullness.csv
    fake_command lfs <<<'df_table snx1 1 | sed "/OST0000/a OST0001 : Input/output error"; exit 5'
    run -0 "$TOKIOFS" cat -c tokiofs.conf fs/snx1/last-15m/ost_fullness.csv
    contains "$output" OST0001,,,,,unavailable
}

@test "a command that hangs times out, and its file systems stay listed" {
    lustre_site '"lfs_df_command": "lfs df", "live_ttl": "1ms", "source_timeout": "1s"'
    same "$("$TOKIOFS" ls -c tokiofs.conf fs | grep snx1)" snx1
    fake_command lfs <<<'exec sleep 600'
    lists_despite_outage() {
        "$TOKIOFS" ls -c tokiofs.conf fs >listing 2>complaints
    grep -q "lfs" complaints
    }
    eventually lists_despite_outage
    grep -x snx1 listing
    mount_site -c tokiofs.conf
    fails_with "timed out" cat "$MNT/fs/snx1/last-15m/ost_fullness.csv"
}
