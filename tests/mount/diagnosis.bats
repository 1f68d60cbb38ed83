# diagnosis.txt and diagnosis.json: the demo site's troubles, and sources that fail.
load ../helpers

setup_file() {
    demo_site --end 2024-03-06
    mount_site -c "$SITE/tokiofs.conf"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

job() {
    echo "$MNT/jobs/$(jq -r ".roles.$1" "$SITE/story.json")"
}

# The text on one line, so that a test need not know where it wraps.
prose() {
    tr -s ' \n' ' ' <"$1/diagnosis.txt"
}

ask() {
    jq -r "$2" "$1/diagnosis.json"
}

codes() {
    ask "$1" '[.findings[].code] | join(" ")'
}

unchecked() {
    ask "$1" '[.unchecked[].code] | sort | join(" ")'
}

each_trouble_is_named() {
    local pair
    for pair in small_requests random:random_access misaligned:misaligned_writes \
        metadata:metadata_time straggler stdio single_stripe:narrow_striping no_collectives \
        slow_ost full_ost failover busy_mds contention; do
        same "${pair%:*} $(codes "$(job "${pair%:*}")")" "${pair%:*} ${pair#*:}"
    done
}

# harmless_jobs_raise_nothing EVERY: of the jobs that nothing troubled, each EVERY-th.
harmless_jobs_raise_nothing() {
    local files
    mapfile -t files < <(jq -r --arg mnt "$MNT" --argjson every "$1" '
        [.healthy_jobs[], (.jobs[] | select(.role == "routine").jobid)] | unique as $ids |
        $ids[range(0; $ids | length; $every)] | "\($mnt)/jobs/\(.)/diagnosis.json"' "$SITE/story.json")
    ((${#files[@]} > 10))
    prints_nothing jq -c 'select(.findings != [] or .comparison.verdict == "slower")' "${files[@]}"
}

@test "each planted trouble is named for its job, and nothing else is" {
    each_trouble_is_named
    same "$(codes "$(job mds_storm)")" metadata_time
}

@test "healthy jobs raise nothing" {
    harmless_jobs_raise_nothing 3
    same "$(ask "$(job many_logs)" '"\(.verdict) \(.logs)"')" 'no_cause_found 12'
}

@test "the same holds for another seed, without job_stats" {
    demo_site --end 2024-03-06 --seed 7 --days 8 --jobs-per-day 4 --only darshan,sacct,lfs,lctl,hdf5
    mount_site -c "$SITE/tokiofs.conf"
    each_trouble_is_named
    harmless_jobs_raise_nothing 3
}

@test "evidence and remedies have the job's own numbers" {
    contains "$(prose "$(job slow_ost)")" 'The 8 files on OST000e took'
    contains "$(prose "$(job slow_ost)")" 'lfs find FOLDER -type f --ost 14 |'
    same "$(ask "$(job slow_ost)" '.findings[0].files | length')" 5
    contains "$(prose "$(job full_ost)")" 'wrote to OST0007'
    contains "$(prose "$(job failover)")" '4 OSTs in place of the usual 2'
    contains "$(prose "$(job straggler)")" 'Rank 63 spent'
    contains "$(prose "$(job small_requests)")" '134,217,728 writes (100% of all) were under 1 MiB'
    contains "$(prose "$(job single_stripe)")" 'lfs setstripe -c 24 /scratch/user15/combustion/'
    same "$(ask "$(job contention)" '.findings[0].figures.others_pct | . > 85 and . < 97')" true
}

@test "a cost is close to what the story took from the job" {
    same "$(ask "$(job straggler)" '.findings[0].cost_s | . > 530 and . < 570')" true
    same "$(ask "$(job slow_ost)" '.findings[0].cost_s / .io_s * 6 | round')" 5
    same "$(ask "$(job contention)" '.comparison | [.verdict, (.median_mib_per_s / .mib_per_s | round)] | @tsv')" $'slower\t3'
}

@test "every diagnosis fits one screen and names nobody else" {
    local id user seen=0
    while read -r id user; do
        cp "$MNT/jobs/$id"/diagnosis.{txt,json} .
        (($(wc -l <diagnosis.txt) <= 24 && $(wc -L <diagnosis.txt) < 80))
        grep -ohE '\b(user[0-9]+|410[0-9]{4})\b' diagnosis.* >named
        run -1 grep -vxe "$id" -e "$user" named
        rm -f diagnosis.*
        seen=$((seen + 1))
    done < <(jq -r '[.roles[]] as $ids | .jobs[] | select(.jobid | IN($ids[])) | "\(.jobid) \(.user)"' \
        "$SITE/story.json")
    ((seen > 20))
}

@test "a job that hardly does I/O is told so and nothing more" {
    same "$(ask "$(job little_io)" '[.verdict, .findings, .unchecked, .comparison] | tojson')" \
        '["little_io",[],[],null]'
    same "$(wc -l <"$(job little_io)/diagnosis.txt")" 3
}

@test "a job with no log, or still running, is judged by job_stats" {
    local moved
    moved=$(jq -r '.jobs[] | select(.role == "no_log") | "\(.read_bytes) \(.write_bytes)"' "$SITE/story.json")
    same "$(ask "$(job no_log)" '"\(.basis) \(.verdict) \(.read_bytes) \(.write_bytes)"')" \
        "job_stats unknown $moved"
    contains "$(prose "$(job no_log)")" 'application: the job left no Darshan log'
    same "$(ask "$(job running)" '"\(.basis) \(.verdict) \(.end)"')" 'job_stats unknown null'
    contains "$(prose "$(job running)")" 'so far'
    contains "$(prose "$(job running)")" 'Darshan writes its log only when a program ends'
}

@test "terminal escapes in a name stay plain text" {
    contains "$(prose "$(job odd_names)")" '<script>alert(1)</script> & \x1b[31mred'
    prints_nothing tr -d '\n[:print:]' <"$(job odd_names)/diagnosis.txt"
    contains "$(ask "$(job odd_names)" .name)" '\x1b]0;x\x07'
}

@test "damaged server records are unchecked, and never reported as healthy" {
    local day file
    cp -as "$SITE" site
    rm -r site/{tokiofs.conf,darshan}
    cp -a "$SITE"/{tokiofs.conf,darshan} site/
    day=site/daily/$(jq -r .troubles.contention.day "$SITE/story.json")
    for file in "$day"/{lfs01.hdf5,osts.txt*,ost-map.txt*,job_stats.txt*}; do
        rm "$file" && printf '\037\213\010 is no whole file of any kind\n' >"$file"
    done
    mount_site -c site/tokiofs.conf
    same "$(unchecked "$(job contention)")" 'busy_mds contention degraded_ost failover full_ost'
    contains "$(prose "$(job contention)")" 'Slower than usual'
    contains "$(prose "$(job contention)")" 'found in what could be checked'
    contains "$(prose "$(job contention)")" "time series could not be read; see errors.log"
    contains "$(cat "$(job contention)/errors.log")" lfs01.hdf5
    contains "$(prose "$(job no_log)")" "system: Lustre's job_stats could not be read"
}

small_site() {
    cat >sacct.txt <<'END'
JobID|JobIDRaw|User|UID|State|Submit|Start|End|NodeList|JobName
8|8|user01|1000|COMPLETED|2024-03-05T08:00:00|2024-03-05T09:00:00|2024-03-05T10:00:00|nid00001|mute
9|9|user01|1000|PENDING|2024-03-05T08:00:00|Unknown|Unknown|None assigned|waits
END
    echo '{"timezone": "UTC", "darshan_log_dirs": "logs", "sacct_files": "sacct.txt"}' >tokiofs.conf
    mkdir logs
    mount_site -c tokiofs.conf
}

write_log() {
    TZ=UTC "$TOOLS/darshan_log" uid="$UID" "$@" logs/
}

@test "a pending job, and one of which nothing is known" {
    small_site
    same "$(ask "$MNT/jobs/9" .verdict)" not_started
    same "$(ask "$MNT/jobs/8" '"\(.verdict) \(.basis) \(.read_bytes)"')" 'unknown none null'
    same "$(unchecked "$MNT/jobs/8")" 'application system'
}

@test "damaged and partial logs leave the verdict open" {
    small_site
    truncate -s -20 "$(write_log jobid=1)"
    write_log jobid=2
    truncate -s -20 "$(write_log jobid=2 pid=2 start=1709640100)"
    write_log jobid=3 partial=1
    write_log jobid=4
    truncate -s 30 "$(write_log jobid=5)"

    same "$(jq -r .verdict "$MNT"/jobs/{1,2,3,4,5}/diagnosis.json | xargs)" \
        'unknown unknown unknown no_cause_found unknown'
    contains "$(prose "$MNT/jobs/1")" "the job's Darshan log could not be read"
    contains "$(prose "$MNT/jobs/2")" "1 of the job's 2 logs cannot be read"
    contains "$(prose "$MNT/jobs/3")" 'Darshan ran out of room for POSIX records'
}

@test "logs that overlap count once, and those that follow each other add" {
    small_site
    write_log jobid=1 files=80
    write_log jobid=1 files=80 pid=2 exe=/bin/other
    write_log jobid=1 files=80 pid=3 start=1709640100
    same "$(ask "$MNT/jobs/1" '"\(.logs) \(.run_s) \(.io_s | round) \(.write_bytes / 1048576)"')" '3 120 40 240'
}

@test "each log has its own diagnosis, and the job's names the log and the files" {
    small_site
    write_log jobid=1 nprocs=1
    local slow
    slow=$(basename "$(write_log jobid=1 pid=2 nprocs=4 files=4 first_write_s=40)")
    same "$(ask "$MNT/jobs/1" '"\(.processes) \(.findings[0] | "\(.code) \(.log) \(.files)")"')" \
        "5 straggler $slow [\"/scratch/user01/file.0\"]"
    contains "$(prose "$MNT/jobs/1")" "File: /scratch/user01/file.0 Log: $slow"
    same "$(jq -r '"\(.processes):\(.verdict):\(.findings[0].log)"' \
        "$MNT"/jobs/1/darshan/logs/*/diagnosis.json | xargs)" '1:no_cause_found:null 4:causes_found:null'
    contains "$(prose "$MNT/jobs/1/darshan/logs/$slow")" '1. A straggler: about 29 s'
}

@test "the diagnosis and the comparison of runs have one rate, which is MPI-IO's" {
    small_site
    write_log jobid=1 segments=8 mpiio_s=10 write=8388608
    same "$(ask "$MNT/jobs/1" '.io_s | round')" 10
    same "$(jq '.metrics | [.io_gib_per_s, .performance_gib_per_s] | map(.value * 10240 | round) | @tsv' -r \
        "$MNT/jobs/1/umami.json")" $'8\t80'
    same "$(ask "$MNT/jobs/1" '.mib_per_s * 10 | round')" 8
}
