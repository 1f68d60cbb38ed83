#!/usr/bin/env bats
# Two runs side by side, in the mount and with `tokiofs compare`.

load ../helpers

setup_file() {
    demo_site --end 2024-03-06 --days 2 --jobs-per-day 4 --osts 8 --step 300
    mount_site -c "$SITE/tokiofs.conf"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

id_of() {
    jq -r ".roles.$1" "$SITE/story.json"
}

# ask ROLE ROLE FILTER
ask() {
    jq -r "$3" "$MNT/jobs/$(id_of "$1")/compare/$(id_of "$2").json"
}

# log NAME [FIELD=VALUE...]: of job 7, whose every file takes a second to write.
log() {
    "$TOOLS/darshan_log" jobid=7 nprocs=1 "${@:2}" "$1" >/dev/null
}

@test "each side has the figures of its own diagnosis" {
    for side in a:small_requests b:single_stripe; do
        same_bytes <(ask small_requests single_stripe ".${side%:*} | [.jobid, .run_s, .io_s, .read_bytes, .write_bytes, .processes]") \
            <(jq '[.jobid, .run_s, .io_s, .read_bytes, .write_bytes, .processes]' "$MNT/jobs/$(id_of "${side#*:}")/diagnosis.json")
    done
    same "$(ask small_requests single_stripe .b.stripe_count)" 1
    cost_s=$(jq '.findings[0].cost_s' "$MNT/jobs/$(id_of small_requests)/diagnosis.json")
    same "$(ask small_requests single_stripe '.findings.gone[0].a_cost_s')" "$cost_s"
}

@test "findings go, come and stay" {
    codes='.findings | to_entries | map("\(.key):\(.value | map(.code) | join("+"))") | join(" ")'
    same "$(ask small_requests single_stripe "$codes")" \
        "gone:small_requests new:narrow_striping kept: unchecked:"
    same "$(ask random random "($codes), .verdict, .saved_s" | paste -sd ' ')" \
        "gone: new: kept:random_access unchecked: same 0"
    text=$(tr -s ' \n' ' ' <"$MNT/jobs/$(id_of small_requests)/compare/$(id_of single_stripe).txt")
    contains "$text" "Findings that went small_requests"
    contains "$text" "Findings that came narrow_striping"
}

@test "a finding has not gone just because the other run left no log" {
    same "$(ask small_requests no_log '.verdict, .b.io_s, .b.writes, (.findings.gone | length), .findings.unchecked[0].code' |
        paste -sd ' ')" "unknown null null 0 small_requests"
    contains "$(ask small_requests no_log '.notes[]')" "B: the job left no Darshan log"
}

@test "the system's state is that of each run's own time" {
    same "$(ask stdio contention '.a.others_pct < .b.others_pct and .b.others_pct > 50')" true
    same "$(ask random failover '.a.failed_over_osts == 0 and .b.failed_over_osts > 0')" true
}

@test "the command prints the same for two ids, and a job that is not there is not there" {
    a=$(id_of stdio) b=$(id_of random)
    same_bytes <("$TOKIOFS" compare -c "$SITE/tokiofs.conf" "$a" "$b") "$MNT/jobs/$a/compare/$b.txt"
    same_bytes <("$TOKIOFS" compare -c "$SITE/tokiofs.conf" --json "$a" "$b") "$MNT/jobs/$a/compare/$b.json"
    absent "$MNT/jobs/$a/compare/"{99.txt,word.txt,"$b".csv,"$b"} "$MNT/compare/99/$a.txt"
    prints_nothing ls "$MNT/jobs/$a/compare"
    fails_with "job 99" "$TOKIOFS" compare -c "$SITE/tokiofs.conf" "$a" 99
}

@test "two logs need no config, and may have one job id and one name" {
    mkdir old new
    log old/run.darshan files=8 write=1048576
    log new/run.darshan files=2 write=4194304
    same "$(PYTOKIO_DARSHAN_LOG_DIRS=$SITE/darshan "$TOKIOFS" compare --json old/run.darshan new |
        jq -c '[.verdict, .saved_s, .speedup, .a.file, .b.jobid, .a.files, .b.files, .a.mib_per_s, .b.mib_per_s, .a.osts, .b.osts, .b.others_pct]')" \
        '["faster",6,4,"old/run.darshan","7",8,2,1,4,4,2,null]'
    text=$("$TOKIOFS" compare new old | tr -s ' \n' ' ')
    contains "$text" "B spent more time in I/O than A: 8 s, against 2 s."
    contains "$text" "Files of data 2 8 x 4.0"
}

@test "runs of different sizes are said to be so" {
    log small.darshan write=1048576
    log large.darshan write=8388608
    contains "$("$TOKIOFS" compare small.darshan large.darshan)" \
        "Note: B moved 8.00 MiB and A moved 1.00 MiB, so compare their rates too."
}

@test "what is not one job's logs is refused" {
    mkdir two empty
    log good.darshan
    log two/7.darshan
    log two/8.darshan jobid=8
    head -c -20 good.darshan >cut.darshan
    echo words >words.txt
    fails_with "two: has the logs of several jobs" "$TOKIOFS" compare good.darshan two
    fails_with "empty: has no Darshan log that can be read" "$TOKIOFS" compare empty good.darshan
    fails_with "cut.darshan: has no Darshan log that can be read" "$TOKIOFS" compare good.darshan cut.darshan
    fails_with "words.txt: is neither a folder nor a Darshan log" "$TOKIOFS" compare good.darshan words.txt
    fails_with "tokiofs: gone.darshan: No such file" "$TOKIOFS" compare gone.darshan good.darshan
    run -2 "$TOKIOFS" compare good.darshan 7
    contains "$output" "give two ids or two logs"
}
