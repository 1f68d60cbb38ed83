#!/usr/bin/env bats
# The counting of calls and bytes, on which the tests of scale rest.

load ../helpers
load ../cost

@test "the first read of a file is counted, and a second costs nothing" {
    cd "$BATS_TEST_TMPDIR"
    mkdir dumps
    printf '%s\n' 'JobID|Start|End' '7|2024-03-05T01:00:00|2024-03-05T02:00:00' >dumps/sacct.txt
    touch -d '1 hour ago' dumps/sacct.txt dumps
    echo '{"timezone": "UTC", "live_ttl": "1h", "sacct_files": "dumps/sacct.txt"}' >site.conf
    mount_site -c site.conf
    measure "$PWD/dumps" cat "$MNT/jobs/7/info.json"
    ((CALLS > 0 && BYTES >= $(stat -c %s dumps/sacct.txt)))
    measure "$PWD/dumps" cat "$MNT/jobs/7/info.json"
    same "$CALLS $BYTES" '0 0'
}
