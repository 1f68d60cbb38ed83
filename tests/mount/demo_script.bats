# mount-scripts/demo, run as it is when installed: beside the two programs, with no checkout.
load ../helpers

SMALL=(--days 1 --jobs-per-day 4 --step 300)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin
    ln -s "$TOKIOFS" "$BUILD/tokiofs-demo" bin/
    cp "$ROOT/mount-scripts/demo" bin/demo
    FOLDER="$PWD/my demo"
}

teardown() {
    fusermount3 -uz "$FOLDER/mnt" 2>/dev/null || true
}

# Runs the indented commands of the script's output in turn. Each reader must print something.
follow_advice() {
    local command
    while IFS= read -r command; do
        if [[ $command == cd* ]]; then
            eval "$command"
        else
            [[ $(eval "$command") ]] || { echo "printed nothing: $command" >&2 && false; }
        fi
    done < <(sed -n 's/^    \([^#]\)/\1/p' "$1")
}

demo_mounts() {
    grep -cF " ${FOLDER// /\\040}/mnt fuse" /proc/self/mounts || true
}

@test "it mounts, replaces its earlier mount, and every command that it suggests works" {
    need_fuse
    bin/demo "$FOLDER" -- --days 1 --only sacct >first 3>&-
    bin/demo "$FOLDER" -- "${SMALL[@]}" >advice 3>&-
    same "$(demo_mounts)" 1
    grep -q "jobs/$(jq -r .roles.slow_ost "$FOLDER/site/story.json")/darshan/perf.json" advice
    follow_advice advice
    same "$(demo_mounts)" 0
}

@test "without a mount it shows the same files through tokiofs cat" {
    bin/demo --no-mount "$FOLDER" -- "${SMALL[@]}" >advice
    same "$(demo_mounts)" 0
    grep -q '^> .*"agg_perf_by_slowest"' advice
    grep -q '^> .*,OST0007,' advice
    follow_advice advice
}

@test "it will not clear a folder that it did not make" {
    mkdir -p "$FOLDER/site" && echo mine >"$FOLDER/site/notes"
    fails_with "holds other files" bin/demo "$FOLDER"
    same "$(cat "$FOLDER/site/notes")" mine
    ln -s "$FOLDER" link
    fails_with "not a folder of yours" bin/demo link
    run -2 bin/demo --mount
}
