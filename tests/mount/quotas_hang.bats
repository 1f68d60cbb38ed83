#!/usr/bin/env bats
# Logs of quotas on a file system that hangs.

load ../helpers
load ../tiny_site

teardown() {
    stop_hanging
    unmount_all
}

@test "logs of quotas that hang cost only their own files and the one check" {
    hanging_site '"source_timeout": "500ms", "quota_files": "hanging/%Y-%m-%d/quotas.txt"'
    add_log 8 uid=61001 >/dev/null
    sed -i /lfsstatus_fullness_files/d tokiofs.conf
    mount_site -c tokiofs.conf
    kill -STOP "$HANGING_FS"
    fails_with "Connection timed out" cat "$MNT/users/user01/quota.txt"
    same "$(jq -r '.unchecked[] | select(.code == "over_quota") | .text' "$MNT/jobs/8/diagnosis.json")" \
        "a log of quotas could not be read; see errors.log"
    grep -q ^8, "$MNT/users/user01/2024-03-05/jobs.csv"
}
