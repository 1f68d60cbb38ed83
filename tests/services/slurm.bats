# Real jobs on a real Slurm, read through the mount.
load ../helpers
load mariadb
load slurm

export BATS_NO_PARALLELIZE_WITHIN_FILE=true

ODD_NAME=$'=a|b, größe\n7|7|forged'

setup_file() {
    need_fuse
    slurm_start
    cd "$BATS_FILE_TMPDIR" || return
    cat >sacct <<END
#!/bin/sh
echo "\$*" >>"$PWD/calls"
exec sacct "\$@"
END
    chmod +x sacct
    mkdir logs

    STEPS=$(slurm_submit -J steps -N 2 -n 2 --wrap 'srun -n 2 true; srun -N 1 -n 1 -J second true')
    # shellcheck disable=SC2016 # the tasks expand these
    ARRAY=$(slurm_submit -J array --array 0-2 --wrap "$TOOLS/darshan_log"' jobid=$SLURM_JOB_ID \
        uid=0 start=$(date +%s) runtime=0 '"$PWD"'/logs/; exit $((SLURM_ARRAY_TASK_ID / 2))')
    ODD=$(slurm_submit -J "$ODD_NAME" -t 7 --wrap $'true | true\nexit 3')
    RUNNING=$(slurm_submit -J running --wrap 'sleep 600')
    REQUEUED=$(slurm_submit -J requeued --wrap 'sleep 600')
    HELD=$(slurm_submit -J held --hold --array 1,3,5-7 --wrap true)
    HET=$(slurm_submit -J het -w nid00002 : -w nid00003 -n 2 \
        --wrap "srun --het-group=1 -n 1 printenv SLURM_JOB_ID >$PWD/het_id")
    export STEPS ARRAY ODD RUNNING REQUEUED HELD HET

    eventually slurm_shows "$REQUEUED" RUNNING
    eventually slurm_shows "$STEPS" COMPLETED
    eventually slurm_shows "$ARRAY" COMPLETED COMPLETED FAILED
    eventually slurm_shows "$ODD" FAILED
    eventually slurm_shows "$HET" COMPLETED COMPLETED
    eventually slurm_shows "$HELD" PENDING
}

teardown_file() {
    slurm_stop
}

# mount_slurm [MORE KEYS [MOUNT OPTIONS...]]
mount_slurm() {
    cat >"$BATS_TEST_TMPDIR/conf" <<END
{"jobinfo_jobid_providers": ["slurm"], "sacct_command": ["$BATS_FILE_TMPDIR/sacct"],
 "slurm_conf": "$SLURM_CONF", "darshan_log_dirs": "$BATS_FILE_TMPDIR/logs", "settle_time": 0, ${1:-}}
END
    : >"$BATS_FILE_TMPDIR/calls"
    mount_site -c "$BATS_TEST_TMPDIR/conf" "${@:2}"
    cd "$MNT/jobs" || return
}

calls() {
    wc -l <"$BATS_FILE_TMPDIR/calls"
}

facts() {
    jq -c "[$2]" "$1/info.json"
}

has_state() {
    [[ $(jq -r .state "$1/info.json" 2>/dev/null) == "$2" ]]
}

@test "further columns are asked for, and keep their delimiters and newlines" {
    mount_slurm '"sacct_columns": ["Timelimit", "SubmitLine", "NTasks", "User"]'
    same "$(facts "$ODD" '.sacct | .columns.timelimit, .steps.batch.ntasks, .columns.user')" \
        '["00:07:00","1",null]'
    contains "$(jq -r .sacct.columns.submitline "$ODD/info.json")" $'true | true\nexit 3'
    mount_slurm '"sacct_columns": ["Colour"]'
    fails_with Colour "$TOKIOFS" cat -c "$BATS_TEST_TMPDIR/conf" "jobs/$ODD/info.json"
}

@test "plain, array, heterogeneous, pending and running jobs read as Slurm has them" {
    mount_slurm
    same "$(facts "$STEPS" '.name, .user, .uid, .state, .node_count, .system, .provider')" \
        '["steps","root",0,"COMPLETED",2,"testbed","slurm"]'
    wanted=$(scontrol show hostnames "$(sacct -nPX -o NodeList -j "$STEPS")" | xargs)
    same "$(xargs <"$STEPS/nodes.txt")" "$wanted"
    same "$(cut -d , -f 2 "$STEPS/steps.csv" | sort | xargs)" "0 1 batch step"
    wanted=$(SLURM_TIME_FORMAT=%s sacct -nPX -o Start -j "$STEPS")
    same "$(date -d "$(jq -r .start "$STEPS/info.json")" +%s)" "$wanted"

    same "$(cut -d , -f 1,4 "$ARRAY/tasks.csv" | xargs)" \
        "jobid,state ${ARRAY}_0,COMPLETED ${ARRAY}_1,COMPLETED ${ARRAY}_2,FAILED"
    same "$(facts "$ARRAY" '.state, .exit_code')" '["FAILED","1:0"]'
    same "$(facts "$(sacct -nPX -o JobIDRaw -j "${ARRAY}_0")" .jobid)" "[\"${ARRAY}_0\"]"

    same "$(xargs <"$HET/nodes.txt")" "nid00002 nid00003"
    same "$(facts "$HET+1" '.jobid, .cpu_count')" "[\"$HET+1\",2]"
    same "$(facts "${HELD}_6" '.state, .start, .node_count')" '["PENDING",null,0]'
    absent "${HELD}_4"
    same "$(facts "$RUNNING" '.state, .end, .exit_code')" '["RUNNING",null,null]'
    same "$(jq -r .name "$ODD/info.json")" "$ODD_NAME"
    same "$(facts "$ODD" .exit_code)" '["3:0"]'
    (($(jq .numjobs "$RUNNING/concurrent.json") >= 2))
}

@test "an array task finds its log by raw id, and the array finds them all" {
    mount_slurm
    local raw logs
    raw=$(sacct -nPX -o JobIDRaw -j "${ARRAY}_1")
    contains "$(ls "${ARRAY}_1/darshan/logs")" "_id${raw}-"
    logs=("${ARRAY}_1"/darshan/logs/*)
    [[ -d ${logs[0]} ]]
    same "${#logs[@]}" 1
    logs=("$ARRAY"/darshan/logs/*)
    same "${#logs[@]}" 3
}

@test "a component is found by its own raw id, and has the id that its programs saw" {
    mount_slurm
    local raw
    raw=$(sacct -nPX -o JobIDRaw -j "$HET+1")
    [[ $raw != "$HET" ]]
    same "$(cat "$BATS_FILE_TMPDIR/het_id")" "$HET"
    same "$(facts "$raw" '.jobid, .raw_ids')" "[\"$HET+1\",[\"$HET\"]]"
    same "$(facts "$HET" .raw_ids)" "[[\"$HET\"]]"
}

@test "jobs/running has the jobs that Slurm is running" {
    mount_slurm
    same "$(cd running && printf '%s\n' * | sort -n | xargs)" "$RUNNING $REQUEUED"
    same "$(readlink "running/$RUNNING")" "../$RUNNING"
    absent "running/$STEPS" "running/${HELD}_1"
}

@test "ids that Slurm would misread are never put to it" {
    mount_slurm
    local id
    for id in 0 "$((STEPS + 2 ** 32))" "$STEPS,$ODD" "0$STEPS" --help; do
        fails_with "No such file" cat "./$id/info.json"
    done
    same "$(calls)" 0
    fails_with "No such file" cat 999999/info.json
    same "$(calls)" 1
}

@test "one call serves a listing and every file of its jobs" {
    mount_slurm '"live_ttl": "1h"'
    ls -l >/dev/null
    cat ./*/info.json ./*/tasks.csv >/dev/null
    same "$(printf '%s\n' * | sort -n | xargs)" "$STEPS $ARRAY $ODD $RUNNING $REQUEUED $HET"
    same "$(calls)" 1
    contains "$(cut -d , -f 1 ../days/last-1h/jobs.csv | xargs)" "${ARRAY}_1"
}

@test "a user's jobs are asked for by uid, and the jobs of their logs by id" {
    mount_slurm '"live_ttl": "1h"'
    local everyone
    everyone=$(cat ../days/last-1h/jobs.csv)
    same "$(cat ../users/root/last-1h/jobs.csv)" "$everyone"
    contains "$(cat ../users/root/last-1h/darshan_logs.csv)" ",${ARRAY}_1,"
    lacks "$(grep -e --user=0 "$BATS_FILE_TMPDIR/calls")" --allusers
    contains "$(grep -e --jobs= "$BATS_FILE_TMPDIR/calls")" --starttime
}

is_older_than_window() {
    (($(date +%s) > $(SLURM_TIME_FORMAT=%s sacct -nPX -o Start -j "$REQUEUED") + 2))
}

@test "jobs that began before the listing's window share one more call" {
    eventually is_older_than_window
    mount_slurm '"live_ttl": "1h", "slurm_recent": "1s"'
    ls -l >/dev/null
    has_state "$RUNNING" RUNNING
    has_state "$REQUEUED" RUNNING
    same "$(calls)" 2
}

@test "a dump gives the same files as the live cluster" {
    mount_slurm
    local live=$MNT/jobs id file
    sacct -a -p -D --delimiter='<|>' -S now-1hour -o ALL >"$BATS_TEST_TMPDIR/dump"
    echo '{"sacct_files": "dump"}' >"$BATS_TEST_TMPDIR/saved"
    mount_site -c "$BATS_TEST_TMPDIR/saved"
    for id in "$STEPS" "$ARRAY" "${ARRAY}_2" "$HET" "$ODD"; do
        for file in nodes.txt steps.csv tasks.csv; do
            diff "$live/$id/$file" "$MNT/jobs/$id/$file"
        done
        same_bytes <(jq 'del(.provider)' "$live/$id/info.json") \
            <(jq 'del(.provider, .sacct)' "$MNT/jobs/$id/info.json")
    done
}

@test "padded and JSON dumps give the same jobs as the live cluster" {
    mount_slurm
    local ids=("$STEPS" "$ARRAY" "${ARRAY}_2" "$HET" "$HET+1" "$ODD" "${HELD}_6") id form live
    local wanted='.jobid, .user, .state, .start, .end, .node_count, .cpu_count, .raw_ids'
    live=$(for id in "${ids[@]}"; do facts "$id" "$wanted"; done)
    sacct -a -D -j "$STEPS,$ARRAY,$HET,$ODD,$HELD" --json >"$BATS_TEST_TMPDIR/json"
    sacct -a -D -j "$STEPS,$ARRAY,$HET,$ODD,$HELD" >"$BATS_TEST_TMPDIR/padded" \
        -o JobID,JobIDRaw,JobName,User,State,Start,End,NCPUS,NodeList%20
    for form in json padded; do
        echo "{\"sacct_files\": \"$form\"}" >"$BATS_TEST_TMPDIR/$form.conf"
        mount_site -c "$BATS_TEST_TMPDIR/$form.conf"
        same "$(for id in "${ids[@]}"; do facts "$MNT/jobs/$id" "$wanted"; done)" "$live"
    done
}

@test "a requeued job is followed through both its runs" {
    mount_slurm '"live_ttl": "200ms"'
    has_state "$REQUEUED" RUNNING
    scontrol requeue "$REQUEUED"
    eventually slurm_shows "$REQUEUED" REQUEUED PENDING
    eventually has_state "$REQUEUED" PENDING
    scancel "$REQUEUED"
    eventually has_state "$REQUEUED" "CANCELLED by 0"
    same "$(cut -d , -f 4 "$REQUEUED/tasks.csv" | xargs)" "state REQUEUED CANCELLED by 0"
    same "$(facts "$REQUEUED" '.node_count, .start != null, .end != null')" '[1,true,true]'
}

@test "check says whether Slurm answers" {
    echo '{"jobinfo_jobid_providers": "slurm"}' >"$BATS_TEST_TMPDIR/conf"
    contains "$("$TOKIOFS" check -c "$BATS_TEST_TMPDIR/conf")" "jobs in the last hour"
}

as_nobody() {
    setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
}

# plain COMMAND ARGUMENTS...: runs tokiofs under an account that is not one of Slurm's operators.
plain() {
    TOKIOFS_CACHE_DIR=$PWD/own/cache as_nobody ./tokiofs "$1" -c conf "${@:2}"
}

# A short job can be asked for by id a little before it is in any window.
nobody_has_finished() {
    [[ $(as_nobody sacct -nPX -S now-1hour -o State) == COMPLETED ]]
}

@test "a plain account gets long windows in parts, and is told of the jobs that it cannot see" {
    cd "$BATS_TEST_TMPDIR"
    chmod o+x "$BATS_RUN_TMPDIR" "$SLURM_DIR" "$BATS_FILE_TMPDIR" . ..
    cp "$TOKIOFS" .
    install -d -o nobody own
    echo "{\"jobinfo_jobid_providers\": \"slurm\", \"slurm_conf\": \"$SLURM_CONF\"}" >conf
    sacctmgr -i add user nobody account=root >/dev/null
    local id
    id=$(as_nobody sbatch --parsable --output=/dev/null --chdir=/ --wrap true)
    eventually nobody_has_finished

    same "$(plain ls jobs)" "$id"
    same "$(plain cat days/last-2d/jobs.csv | cut -d , -f 1 | xargs)" "jobid $id"
    same "$(grep -c MaxQueryTimeRange "$SLURM_DIR/dbd.log")" 1 # the width was remembered
    contains "$(plain check)" "sacctmgr modify user nobody set adminlevel=operator"

    sacctmgr -i modify user nobody set adminlevel=operator >/dev/null
    lacks "$(plain check)" PrivateData
    contains "$(plain cat "jobs/$STEPS/info.json")" COMPLETED
}

# After the test above, which counts the jobs of nobody.
@test "the example epilog leaves each job's diagnosis beside its output, as the user" {
    mount_slurm '' -o allow_other
    cd "$BATS_TEST_TMPDIR"
    chmod o+x "$BATS_RUN_TMPDIR" "$SLURM_DIR" "$BATS_FILE_TMPDIR" . ..
    chmod -R a+rwX "$BATS_FILE_TMPDIR/logs"
    cp "$TOOLS/darshan_log" .
    sacctmgr -i add user nobody account=root >/dev/null || true # the test above may have
    install -d -o nobody 'own files' 'own files'/{00,01}
    echo kept >roots_file
    cat >"$SLURM_DIR/epilog" <<END
#!/bin/sh
export SLURM_CONF=$SLURM_CONF TOKIOFS_MOUNT=$MNT
exec "$ROOT/mount-scripts/tokiofs-epilog"
END
    cd 'own files'
    # shellcheck disable=SC2016 # the jobs expand these
    local program='../darshan_log jobid=$SLURM_JOB_ID uid=$(id -u) user=nobody start=$(date +%s) \
        runtime=0 exe=/bin/task$SLURM_ARRAY_TASK_ID '"$BATS_FILE_TMPDIR/logs/" silent plain array file
    silent=$(as_nobody sbatch --parsable --output=/dev/null --wrap true)
    plain=$(as_nobody sbatch --parsable -N 2 --wrap \
        "$program; ln -s ../roots_file slurm-\$SLURM_JOB_ID.diagnosis.txt")
    array=$(as_nobody sbatch --parsable --array 0-1 --output '%2a/%x-%j.%N' --wrap "$program")

    for file in "slurm-$plain" "00/slurm-${array}_0" "01/slurm-${array}_1"; do
        eventually grep -qs '^Job ' "$file.diagnosis.txt"
        same "$(stat -c '%U %F' "$file.diagnosis.txt")" "nobody regular file"
        same_bytes "$file.diagnosis.txt" "$MNT/jobs/${file#*slurm-}/diagnosis.txt"
        same "$(jq .logs "$MNT/jobs/${file#*slurm-}/diagnosis.json")" 1
    done
    same "$(<../roots_file)" kept
    absent {.,/dev}/"slurm-$silent.diagnosis.txt"
    echo '#!/bin/sh' >"$SLURM_DIR/epilog"
    lacks "$(sinfo -h -o %T)" drain
}

# survives FREEZE THAW: finished jobs that were seen still read, and others are late, not absent.
survives() {
    mount_slurm '"live_ttl": "100ms", "source_timeout": "2s"'
    eventually has_state "$STEPS" COMPLETED
    $1
    local complaint steps
    complaint=$(cat "$HET/info.json" 2>&1) || true
    steps=$(grep -c batch "$STEPS/steps.csv") || true
    $2
    contains "$complaint" "$3"
    same "$steps" 1
    contains "$(cat ../status/errors.log)" sacct
    eventually has_state "$HET" COMPLETED
}

freeze_dbd() {
    kill -STOP "$(slurm_pid dbd)"
}

thaw_dbd() {
    kill -CONT "$(slurm_pid dbd)"
}

@test "a frozen slurmdbd is late" {
    survives freeze_dbd thaw_dbd "timed out"
}

@test "slurmdbd with a frozen database is late" {
    survives mariadb_freeze mariadb_thaw "timed out"
}

@test "a stopped slurmdbd is unreachable" {
    survives "slurm_stop_daemon dbd" slurm_start_dbd "No route to host"
}

@test "slurmdbd with a stopped database is unreachable" {
    survives mariadb_stop mariadb_start "No route to host"
}
