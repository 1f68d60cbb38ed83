#!/usr/bin/env bats
# What questions about logs of samples cost, in bytes read and in calls on the logs.

load ../helpers
load ../lustre
load ../cost

DAY=$((NOON - 12 * 3600))

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"], "live_ttl": "1ms"'
    cat >sacct.txt <<END
JobID|JobIDRaw|User|State|Start|End|NodeList
101|101|user01|COMPLETED|2024-03-05T22:01:00|2024-03-05T22:29:00|n1
END
}

settle() {
    find . -path ./mnt\* -prune -o -path ./daily\* -exec touch -d '1 hour ago' {} +
}

# stats FIRST LAST OSTS [FOLDER]: those samples of the day, five minutes apart. Jobs 101 to 104 each
# write 4096 bytes to every OST in each. With a FOLDER, each OST gets its own file there.
stats() {
    awk -v day="$DAY" -v first="$1" -v last="$2" -v osts="$3" -v folder="${4:-}" 'BEGIN {
        line = "  %-16s { samples: %11d, unit: %s, min: %8d, max: %8d, sum: %16d }\n"
        split("read getattr setattr punch sync", unused)
        for (i = 1; i <= 5; i++) idle = idle sprintf(line, unused[i] ":", 0, "usecs", 0, 0, 0)
        for (file = 0; file < (folder ? osts : 1); file++) {
            to = folder ? folder "/job_stats." file : "/dev/stdout"
            for (k = first; k <= last; k++) {
                print "BEGIN", day + k * 300 >to
                for (ost = file; ost < (folder ? file + 1 : osts); ost++) {
                    printf "obdfilter.fs-OST%04x.job_stats=\njob_stats:\n", ost >to
                    for (job = 101; job <= 104; job++)
                        printf "- job_id: %d\n" line "%s", job, "write_bytes:", k, "bytes", 4096,
                            4096, k * 4096, idle >to
                }
            }
            if (folder) close(to)
        }
    }'
}

size_of() {
    cat "$@" | wc -c
}

# written WHEN: the bytes of job 101.
written() {
    rows "$MNT/fs/fs/$1/top_jobs.csv" 1,4 | grep -o '101,[0-9]*' | cut -d , -f 2
}

# read_all PATH...: in the mount, into the file `answer`.
read_all() {
    (cd "$MNT" && cat "$@") >answer
}

@test "after warm, no question reads job_stats again, and an append costs about its own size" {
    local day sample
    stats 1 280 20 | log 2024-03-05 job_stats.txt
    settle
    day=$(size_of daily/*/*) && sample=$((day / 280))
    export TOKIOFS_CACHE_DIR=$PWD/cache
    "$TOKIOFS" warm -c tokiofs.conf --when 2024-03-05
    mount_site -c tokiofs.conf

    measure "$PWD/" read_all fs/fs/2024-03-05T23:00..2024-03-05T23:05/top_jobs.csv
    same "$(rows answer 4)" "81920 81920 81920 81920"
    at_most "$BYTES" $((day / 100))
    measure "$PWD/daily" read_all jobs/101/{report.html,lustre_jobstats.csv,diagnosis.txt} \
        fs/fs/2024-03-05/health.txt
    contains "$(cat answer)" 2024-03-05T22:30:00Z,fs,0,81920
    same "$BYTES" 0

    # Whole samples, into a new hour; and then one that comes in two pieces.
    stats 281 287 20 | log 2024-03-05 job_stats.txt
    same "$(written 2024-03-05)" $((287 * 81920))
    stats 288 288 20 | log 2024-03-05 job_stats.txt
    settle
    measure "$PWD/daily" read_all fs/fs/2024-03-05T23:00..2024-03-06T00:30/top_jobs.csv
    same "$(rows answer 4 | cut -d ' ' -f 1)" $((12 * 81920))
    at_most "$BYTES" $((2 * sample + 100000))
    stats 289 289 20 >next
    head -c 9000 next | log 2024-03-05 job_stats.txt
    read_all fs/fs/2024-03-05T23:00..2024-03-06T00:30/top_jobs.csv
    tail -c +9001 next | log 2024-03-05 job_stats.txt
    settle
    measure "$PWD/daily" read_all fs/fs/2024-03-05T23:00..2024-03-06T00:30/top_jobs.csv
    same "$(rows answer 4 | cut -d ' ' -f 1)" $((13 * 81920))
    at_most "$BYTES" $((3 * sample + 100000))
}

@test "a log that is rewritten, replaced or cut, or that comes late, is seen" {
    local file=daily/2024-03-05/job_stats.txt
    stats 100 130 2 | log 2024-03-05 job_stats.txt
    settle
    mount_site -c tokiofs.conf
    same "$(written 2024-03-05T09:00..2024-03-05T10:00)" $((12 * 8192))

    sed 's/ 491520 / 491530 /' "$file" >other && cat other >"$file" # the same size
    same "$(written 2024-03-05T09:00..2024-03-05T10:00)" $((12 * 8192 + 20))
    stats 100 131 3 >"$file" # longer
    same "$(written 2024-03-05T09:00..2024-03-05T10:00)" $((12 * 12288))
    stats 100 132 3 | sed 's/ 491520 / 491530 /' >other && mv other "$file"
    same "$(written 2024-03-05T09:00..2024-03-05T10:00)" $((12 * 12288 + 30))
    truncate -s "$(stats 100 110 3 | wc -c)" "$file"
    same "$(written 2024-03-05T09:00..2024-03-05T10:00)" $((2 * 12288))

    same "$(written 2024-03-05)" $((110 * 12288))
    stats -1 -1 3 | sed -E 's/ -1,/ 1,/; s/-4096/4096/' | log 2024-03-04 job_stats.txt
    same "$(written 2024-03-05)" $((109 * 12288))
}

@test "many servers' files, compressed or not, are not read again for each sample, with few open at once" {
    mkdir daily/2024-03-05
    stats 1 16 300 daily/2024-03-05
    gzip -1 daily/2024-03-05/job_stats.*0
    settle
    ulimit -n 295
    mount_site -c tokiofs.conf
    measure "$PWD/daily" read_all fs/fs/2024-03-05/top_jobs.csv
    same "$(rows answer 4,12 | cut -d ' ' -f 1 | cut -d , -f 1)" $((16 * 300 * 4096))
    at_most "$BYTES" $((5 * $(size_of daily/*/*)))
    at_most "$CALLS" $((30 * 300))
}

# many_days COUNT: logs of `lfs df` from 1 January, some too large to read at once, and today's.
many_days() {
    local day date
    for ((day = 0; day < $1; day++)); do
        TZ=UTC printf -v date '%(daily/%F)T' $((1704067200 + day * 86400))
        echo "$date $((1704067200 + day * 86400)) $((day % 30 == 10 ? 240 : 2))"
    done >days
    cut -d ' ' -f 1 days | xargs mkdir
    awk '{
        to = $1 "/osts.txt"
        for (k = 0; k < $3; k++) {
            print "BEGIN", $2 + k * 300 >to
            for (ost = 0; ost < 50; ost++)
                printf "fs-OST%04x_UUID 100000 %d 5 50%% /fs[OST:%d]\n", ost, NR * 300 + k, ost >to
        }
        close(to)
    }' days
    df_sample "$(date +%s)" fs 1 | log "$(date -u +%F)" osts.txt
    settle
}

list_days() {
    ls "$MNT/fs/fs" >answer
}

@test "a listing of days reads first samples once, and later looks only at each day's folder" {
    many_days 100
    lustre_site '"fsname_to_backend_name": {"fs": "fs"}, "live_ttl": "1ms"'
    mount_site -c tokiofs.conf
    measure "$PWD/daily" list_days
    same "$(grep -c ^2024 answer)" 100
    at_most "$BYTES" $(($(size_of daily/*/*) * 3 / 4))
    measure "$PWD/daily" list_days
    same "$BYTES" 0
    at_most "$CALLS" 300

    rm daily/2024-02-02/osts.txt
    list_days
    same "$(grep -c ^2024 answer)" 99
    df_sample 1706832000 fs 1 | log 2024-02-02 osts.txt
    list_days
    same "$(grep -c ^2024 answer)" 100
}

@test "fullness.json reads two samples, and health does not search again for what is not there" {
    many_days 100
    lustre_site '"hdf5_files": {"fs": "daily/%Y-%m-%d/fs.hdf5"}'
    mount_site -c tokiofs.conf
    read_all fs/fs/2024/fullness.csv fs/health.txt
    measure "$PWD/daily" read_all fs/fs/2024/fullness.json
    same "$(jq -c '[.samples, .ost_growth_bytes]' answer)" "[914,$(((99 * 300 + 1) * 50 * 1024))]"
    at_most "$BYTES" 20000
    measure "$PWD/daily" read_all fs/fs/health.txt
    at_most "$CALLS" 600
}

@test "a window's health reads bytes and inodes in one pass" {
    awk -v day="$DAY" 'BEGIN {
        for (k = 0; k < 192; k++) {
            print "BEGIN", day + k * 450
            for (inodes = 0; inodes < 2; inodes++) {
                print "UUID", (inodes ? "Inodes IUsed IFree IUse%" : "1K-blocks Used Available Use%"), "Mounted on"
                for (ost = 0; ost < 100; ost++)
                    printf "fs-OST%04x_UUID 100 %d 5 50%% /fs[OST:%d]\n", ost, (inodes && k == 100 ? 96 : 50), ost
                print "filesystem_summary: 0 0 0 0% /fs"
            }
        }
    }' | log 2024-03-05 osts.txt
    settle
    mount_site -c tokiofs.conf
    read_all fs/fs/2024-03-05/health.txt
    measure "$PWD/daily" read_all fs/fs/2024-03-05/health.json
    same "$(jq -r '.episodes[] | "\(.code) \(.start) \(.peak)"' answer)" "ost_inodes 2024-03-05T12:30:00Z 96"
    at_most "$BYTES" $(($(size_of daily/*/*) * 3 / 2))
}
