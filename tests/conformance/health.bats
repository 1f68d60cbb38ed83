#!/usr/bin/env bats
# The health files on the sample site, whose data are years old.

load ../helpers
load ../health

setup() {
    need_shared
    mount_site -c "$SHARED/site/tokiofs.conf"
    cd "$MNT/fs" || return
}

@test "no file system of the sample site is well today, and no source fails" {
    same "$(tail -n +2 health.csv | cut -d , -f 2 | sort -u)" UNKNOWN
    run -1 grep source_failed health.csv
    same "$(verdict projectb)" "UNKNOWN no_data:UNKNOWN"
}

@test "scratch2's failover is found on its day, with the server that failovers.csv names" {
    same "$(finding scratch2/2017-03-20 failover '"\(.status) \(.subjects[])"')" \
        "WARN $(tail -n +2 scratch2/2017-03-20/failovers.csv | cut -d , -f 3 | sort -u)"
    wanted=$(tail -n +2 scratch2/2017-03-20/ost_fullness.csv | cut -d , -f 6 | sort -g | tail -n 1 | jq '. + 0')
    same "$(finding scratch2/2017-03-20 ost_full '.value * 100 | round / 100')" "$wanted"
}
