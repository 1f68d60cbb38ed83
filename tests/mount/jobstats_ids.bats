#!/usr/bin/env bats
# From the ids in job_stats to the scheduler's jobs.

load ../helpers
load ../lustre

WHEN=2024-03-05T12:00..2024-03-05T12:05

# site MEMBERS ID...: each id writes 50 bytes to the file systems fs and other.
site() {
    local id fs entries=()
    cd "$BATS_TEST_TMPDIR" || return
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"], '"$1"
    cat >sacct.txt <<END
JobID|JobIDRaw|User|State|Start|End|NodeList
40+0|40|user03|COMPLETED|2024-03-05T12:01:00|2024-03-05T12:04:00|n3
40+1|41|user03|COMPLETED|2024-03-05T12:01:00|2024-03-05T12:04:00|n4
55|55|user01|COMPLETED|2024-03-05T12:01:00|2024-03-05T12:04:00|n1
END
    for id in "${@:2}"; do entries+=("$id" 0 50); done
    {
        echo "BEGIN $NOON"
        for fs in fs other; do ost_stats $fs-OST0000; done
        echo "BEGIN $((NOON + 300))"
        for fs in fs other; do ost_stats $fs-OST0000 "${entries[@]}"; done
    } | log 2024-03-05 job_stats.txt
}

@test "the leader's id stands for the whole of a heterogeneous job" {
    site '' 40
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/$WHEN/top_jobs.csv" 1,2,4)" 40,user03,50
    same "$(rows "$MNT/jobs/40/lustre_jobstats.csv" 4,14)" "50, 50,"
    contains "$(cat "$MNT/jobs/40+1/lustre_jobstats.csv")" "all the components of job 40 as one"
}

@test "lustre_jobid_name says where the job is, also in a snapshot" {
    site '"lustre_jobid_name": "%H:%u:%j"' n1:0:55 n2:0:55 login:0:
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/$WHEN/top_jobs.csv" 1,2,4)" "55,user01,100 login:0:,root,50"
    same "$(rows "$MNT/jobs/55/lustre_jobstats.csv" 4,12)" "100,50 100,50"
    "$TOKIOFS" snapshot -c tokiofs.conf --job 55 saved
    same "$("$TOKIOFS" cat -c saved/tokiofs.conf jobs/55/lustre_jobstats.csv | rows - 4)" "100 100"
}

@test "each file system can have its own lustre_jobid_name" {
    site '"lustre_jobid_name": {"fs": "%e.%u", "other": "%j.%p"}' 55.0
    mount_site -c tokiofs.conf
    same "$(rows "$MNT/fs/fs/$WHEN/top_jobs.csv" 1,2)" 55.0,root
    same "$(rows "$MNT/fs/other/$WHEN/top_jobs.csv" 1,2)" 55,user01
}

@test "a pattern that Lustre does not have is refused" {
    site '"lustre_jobid_name": "%j.%z"'
    fails_with lustre_jobid_name "$TOKIOFS" ls -c tokiofs.conf fs
}
