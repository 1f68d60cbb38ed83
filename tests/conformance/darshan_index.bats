#!/usr/bin/env bats
# The index and the scoreboard against pytokio's, corrected where pytokio's are wrong.

load ../helpers

setup_file() {
    need_shared
    cd "$BATS_FILE_TMPDIR" || return
    export EXPECTED=$SHARED/data/records/expected
    jq '{mount_to_fsname, timezone: "America/Los_Angeles"}' \
        "$SHARED/data/records/config/site-tests.json" >base.conf
    jq --arg logs "$SHARED/site/darshan" '.darshan_log_dirs = $logs' base.conf >samples.conf
    jq --arg db "$SHARED/data/records/darshan/darshanlogs.db" \
        '{timezone, darshan_index_files: $db}' base.conf >database.conf
    mount_site -c samples.conf
    export SAMPLES=$MNT/days/2017..2019
    mount_site -c database.conf
    export DATABASE=$MNT/days/2018-01-02
}

compare() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/darshan_index.py" "$@"
}

# The tables of a scoreboard, which count logs and say so.
scoreboard_rows() {
    sed -e 's/# Jobs/# Logs/' -e '/ logs, /,$d' -e '/^$/d' "$1"
}

@test "the six samples are indexed as pytokio does" {
    compare tables "$SAMPLES/darshan_index.sqlite3" "$EXPECTED/index/samples.tables.json"
}

@test "files are counted, not records" {
    same "$(sqlite3 "$SAMPLES/darshan_index.sqlite3" "
        SELECT stdio_files FROM summaries JOIN headers USING (log_id) JOIN mounts USING (fs_id)
        WHERE exename = 'vpicio_uni' AND mountpt = 'UNKNOWN'")" 2
}

@test "the samples' scoreboard is pytokio's, with unknown users told apart" {
    compare scoreboard "$SAMPLES" "$EXPECTED/index/samples.scoreboard.json"
    grep -q '^0,601295421440,2,69615,scratch1,ior,,' "$SAMPLES/usage.csv"
    same_bytes <(scoreboard_rows "$SAMPLES/scoreboard.txt" | sed -n '/File Systems/,/User.App/p') \
        <(scoreboard_rows "$EXPECTED/index/samples.scoreboard.txt" | sed -n '/File Systems/,/User.App/p')
}

@test "pytokio's own index is taken in" {
    compare tables "$DATABASE/darshan_index.sqlite3" "$EXPECTED/index/darshanlogs.db.tables.json"
    compare scoreboard "$DATABASE" "$EXPECTED/index/darshanlogs.db.scoreboard.json"
    same_bytes <(scoreboard_rows "$DATABASE/scoreboard.txt") \
        <(scoreboard_rows "$EXPECTED/index/darshanlogs.db.scoreboard.txt")
}

@test "pytokio's filtered scoreboards are awk over usage.csv" {
    local option filter
    while IFS=: read -r option filter; do
        same_bytes <(awk -F, -v OFS=, "NR > 1 && ($filter)"' { print $1, $2, $3, $4 "|" $6 "|" $5 }' \
            "$DATABASE/usage.csv" | sort) \
            <(jq -r --arg option "$option" '.[$option].per_user_exe_fs[] | join(",")' \
                "$EXPECTED/index/darshanlogs.db.scoreboard-filtered.json" | sort)
    done <<-'EOF'
	--limit-user aa4hm0jcwfg:$4 == "aa4hm0jcwfg"
	--exclude-user aa4hm0jcwfg:$4 != "aa4hm0jcwfg"
	--limit-fs cscratch:$5 == "cscratch"
	--limit-fs /global/u2:$5 == "homes-u2"
	--exclude-fs cscratch:$5 != "cscratch"
	--limit-exe 1221559022,2054166464:$6 ~ /^(1221559022|2054166464)$/
	--exclude-exe 1221559022,2054166464:$6 !~ /^(1221559022|2054166464)$/
	EOF
}

@test "several indexes, and the logs they list, count each log once" {
    cd "$BATS_TEST_TMPDIR"
    cp "$SHARED/data/records/darshan/darshanlogs.db" again.db
    jq --arg logs "$SHARED/site/darshan" \
        '.darshan_index_files |= [., "again.db"] | .darshan_log_dirs = $logs' \
        "$BATS_FILE_TMPDIR/database.conf" >both.conf
    run -0 "$TOKIOFS" cat -c both.conf days/2018-01-02/scoreboard.txt
    contains "$output" "22 logs, 0 unreadable"
}

@test "summarize_darshanlogs is a view of the index, which also has STDIO" {
    compare mounts "$SAMPLES/darshan_index.sqlite3" "$EXPECTED/summarize_darshanlogs.json"
    grep -q '^1812408359,0,1,996599276,cscratch,' "$SAMPLES/usage.csv"
}
