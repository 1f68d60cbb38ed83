#!/usr/bin/env bats
# The columns of sacct that info.json passes on as text.

load ../helpers

D=2024-03-05T

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    echo '{"timezone": "UTC", "sacct_files": "%Y-%m-%d.txt"}' >conf
    cat >2024-03-05.txt <<END
JobID|User|State|Submit|Start|End|qos|Comment|NTasks|MaxRSS|QOS|
1|ann|REQUEUED|${D}08:00:00|${D}08:00:00|${D}09:00:00|low|first|||low|
1.batch||CANCELLED|${D}08:00:00|${D}08:00:00|${D}09:00:00|||1|1K||
1|ann|COMPLETED|${D}09:00:00|${D}10:00:00|${D}11:00:00|high|50%;"a"
=b|||high|
1.batch||COMPLETED|${D}10:00:00|${D}10:00:00|${D}11:00:00|||1|2K||
2_1|bob|FAILED|${D}09:00:00|${D}10:00:00|${D}11:00:00|low|secret plan|||low|
2_2|bob|COMPLETED|${D}09:00:00|${D}10:00:00|${D}11:00:00|low|$(printf '%05000d' 0)|||low|
3|bob|COMPLETED|${D}09:00:00|${D}10:00:00|${D}11:00:00||||||
JobID|Comment|Start|SubmitLine|WorkDir|End|
4|a|b|${D}10:00:00|sbatch --wrap a|wc|/home|${D}11:00:00|
JobID@x1@JobName@x1@Start@x1@QOS@x1@
6@x1@a@b@c@x1@${D}10:00:00@x1@low@x1@
JobID               Start        QOS Comment    Constr
----- ------------------- ---------- ---------- ------
5     ${D}10:00:00     normal a long co+    knl
END
    mount_site -c conf
}

sacct_of() {
    jq -c ".sacct${2:-}" "$MNT/jobs/$1/info.json"
}

@test "a job has the columns of its last run, and of that run's steps" {
    same "$(sacct_of 1)" \
        '{"jobid":"1","columns":{"qos":"high","comment":"50%;\"a\"\n=b"},"steps":{"batch":{"ntasks":"1","maxrss":"2K"}}}'
    same "$(jq 'has("sacct")' "$MNT/jobs/3/info.json")" false
}

@test "the word within a delimiter such as @x1@ is not a column" {
    same "$(jq -c '[.name, .sacct.columns]' "$MNT/jobs/6/info.json")" '["a@b@c",{"qos":"low"}]'
}

@test "an array has those of the task that gives its state" {
    same "$(sacct_of 2 '| [.jobid, .columns.comment]')" '["2_1","secret plan"]'
}

@test "a value that is too long, ambiguous or cut is null, and its neighbours stay" {
    same "$(sacct_of 2_2 .columns)" '{"qos":"low","comment":null}'
    same "$(sacct_of 4 .columns)" '{"comment":"a|b","submitline":null,"workdir":null}'
    same "$(sacct_of 5 .columns)" '{"qos":"normal","comment":null,"constraints":"knl"}'
}

@test "a snapshot has them for the jobs that were asked for, and for no other" {
    cd "$BATS_TEST_TMPDIR"
    "$TOKIOFS" snapshot -c "$BATS_FILE_TMPDIR/conf" --job 1 --job 4 jobs
    same_bytes <(cat "$MNT"/jobs/{1,4}/info.json) \
        <("$TOKIOFS" cat -c jobs/tokiofs.conf jobs/{1,4}/info.json)
    lacks "$(cat jobs/sacct.txt)" secret
    "$TOKIOFS" snapshot -c "$BATS_FILE_TMPDIR/conf" --when 2024-03-05 --with days day
    grep -q bob day/sacct.txt
    lacks "$(cat day/sacct.txt)" secret
}

@test "sacct_columns takes only names" {
    echo '{"sacct_columns": "QOS,MaxRSS"}' >"$BATS_TEST_TMPDIR/conf"
    fails_with "'QOS,MaxRSS' is no column" "$TOKIOFS" ls -c "$BATS_TEST_TMPDIR/conf"
}
