#!/usr/bin/env bats
# How the workers are shared between cheap and heavy requests, and between users.

load ../helpers
load ../shared_mount
load ../tiny_site

ONE=54001 TWO=54002

setup_file() {
    start_shared_machine
}

teardown_file() {
    stop_machine
}

teardown() {
    stop_hanging
    unshare_mount
    [[ ! ${HANGING_FS:-} ]] || inside umount -l hanging
    unmount_all
}

shared_stat_is() {
    test "$(daemon_stat "$1")" "$2" "$3"
}

# niceness_of_workers: the highest, as a difference from the daemon's.
niceness_of_workers() {
    echo $(($(ps -o ni= --ppid "$DAEMON" | sort -n | tail -n 1) - $(ps -o ni= -p "$DAEMON")))
}

workers_have_yielded() {
    (($(niceness_of_workers) > 0))
}

@test "requests that compute hold up no cheap one, though they are in its source and fill the workers" {
    tiny_site '"workers": 4'
    # Each of these logs has 16 GiB of empty lines.
    yes '' | head -c 16M | gzip >endless
    for _ in 1 2 3 4 5; do cat endless{,,,} >longer && mv longer endless; done
    df_sample "$NOON" heron01 1 | gzip | cat - endless >log.gz
    for month in 04 05 06 07 08; do
        mkdir "daily/2020-$month-01" && ln log.gz "daily/2020-$month-01/osts.txt"
    done
    age_sources
    # On one core, the workers compete whatever the machine.
    taskset -pc "$(taskset -pc $$ | grep -oP ': \K\d+')" "$BASHPID"
    mount_site -c tokiofs.conf
    readers=()
    for month in 04 05 06 07 08; do
        cat "$MNT/fs/heron/2020-$month-01/ost_fullness.csv" >/dev/null 3>&- &
        readers+=($!)
        [[ $month != 04 ]] || sleep 0.3 # the first will yield to the newer ones
    done
    eventually stat_is requests_put_off -gt 0
    eventually workers_have_yielded
    same "$(rows "$MNT/$FULLNESS" 4)" "102400 204800"
    stat_is heavy_requests -eq 1
    stat_is workers -le 4
    for reader in "${readers[@]}"; do run -1 has_ended "$reader"; done

    kill "${readers[@]}"
    eventually stat_is requests_in_flight -eq 1
    stat_is heavy_requests -eq 0
    stat_is errors -eq 0
}

# A year of logs behind sick_fs, on a shared mount.
share_slow_site() {
    DAILY=hanging tiny_site "$GROUPS_SET $1"
    mkdir hanging daily/2020-{01..12}-{01..28}
    find daily -name '2020-*' -printf '%f 12:00\n' | date -u -f - '+%F %s' | awk '{
        file = "daily/" $1 "/osts.txt"
        print "BEGIN " $2 "\nheron01-OST0000_UUID 9 1 8 11% /heron[OST:0]" >file
        print "filesystem_summary: 9 1 8 11% /heron" >file
        close(file)
    }'
    age_sources
    inside "$TOOLS/sick_fs" "$PWD/daily" "$PWD/hanging" </dev/null >hanging.log 2>&1 3>&- &
    HANGING_FS=$!
    eventually is_mounted_inside "$PWD/hanging"
    share tokiofs.conf 0
}

# read_year USER N: in the background, from day N on.
read_year() {
    as "$1" cat "mnt/fs/heron/2020-01-0$2..2020-12-28/ost_fullness.csv" >"got-$2" 3>&- &
}

@test "a user's slow requests leave room for another's, and a source that then hangs keeps its share" {
    share_slow_site '"workers": 4, "source_timeout": "1h"'
    touch daily/slow
    readers=()
    for n in 1 2 3; do read_year "$ONE" "$n" && readers+=($!); done
    eventually shared_stat_is requests_put_off -ge 2
    shared_stat_is heavy_requests -eq 1
    read_year "$TWO" 4 && readers+=($!)
    eventually shared_stat_is heavy_requests -eq 2
    as "$ONE" cat "mnt/$FULLNESS" | same_bytes - <(DAILY=daily configure && expected "$FULLNESS")
    for reader in "${readers[@]}"; do run -1 has_ended "$reader"; done

    touch daily/hang
    eventually shared_stat_is heavy_requests -eq 1
    stop_hanging
    for reader in "${readers[@]}"; do wait "$reader"; done
    for n in 1 2 3 4; do same "$(wc -l <"got-$n")" $((12 * 28 + 2 - n)); done
    shared_stat_is errors -eq 0
}

@test "a reader who is denied a file starts no work, and every reader who is allowed gets its size" {
    tiny_site "$GROUPS_SET"' "lustre_jobstats_files": "daily/%Y-%m-%d/job_stats"'
    {
        echo "BEGIN $NOON" && ost_stats heron01-OST0000 7 0 0
        echo "BEGIN $((NOON + 60))" && ost_stats heron01-OST0000 7 10 10
    } | log 2024-03-05 job_stats
    age_sources
    share tokiofs.conf 0
    inside stat mnt/fs/heron/2024-03-{05,05..2024-03-1{0,1,2}}
    entries=$(ls "cache/files")
    denied "$SUPPORT" cat mnt/fs/heron/2024-03-05/top_jobs.csv
    denied "$STRANGER" cat mnt/fs/heron/2024-03-05/top_jobs.csv
    same "$(as "$STRANGER" stat -c %s mnt/fs/heron/2024-03-05/top_jobs.csv)" 0
    [[ $(ls "cache/files") == "$entries" ]]
    shared_stat_is renders -eq 0

    as "$ADMIN" test -s mnt/fs/heron/2024-03-05..2024-03-10/top_jobs.csv
    inside setpriv --reuid="$STRANGER" --regid="${ADMIN#*:}" --clear-groups \
        test -s mnt/fs/heron/2024-03-05..2024-03-11/top_jobs.csv
    inside setpriv --reuid="$STRANGER" --regid="$STRANGER" --clear-groups \
        --inh-caps=+dac_override --ambient-caps=+dac_override \
        test -s mnt/fs/heron/2024-03-05..2024-03-12/top_jobs.csv
    shared_stat_is renders -eq 3
}
