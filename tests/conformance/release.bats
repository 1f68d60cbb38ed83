#!/usr/bin/env bats
# Holds this build to what each release stored and answered: one folder of ../shared/release each.
#
# Where release N gave a wrong value, corrected-N.txt has a line "GLOB REASON", and the files that
# match need keep only their columns or keys. Every line counts, so the list can hold no comments.

load ../helpers

setup_file() {
    need_shared
    need_fuse
    need_program python3 xz
    local release
    for release in $(releases); do
        mkdir "$BATS_FILE_TMPDIR/$release"
        tar -C "$BATS_FILE_TMPDIR/$release" -xf "$SHARED/release/$release/snapshot.tar.xz"
        tar -C "$BATS_FILE_TMPDIR/$release" -xf "$SHARED/release/$release/answers.tar.xz"
    done
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    RELEASES=$(releases)
}

# Prints the name of each release's folder, and fails if there is none.
releases() {
    find "$SHARED/release/" -mindepth 1 -maxdepth 1 -xtype d -printf '%f\n' | sort -V | grep . ||
        { echo "no release in $SHARED/release" >&2 && false; }
}

# check_corrections LIST TREE: each line has a reason, and a glob that matches a file under TREE.
# It matches as same-answers does, in which `*` also matches a slash.
check_corrections() {
    python3 - "$@" <<'END'
import fnmatch, pathlib, sys
corrections, tree = map(pathlib.Path, sys.argv[1:])
names = [str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()]
for number, line in enumerate(corrections.read_text().splitlines(), 1):
    words = line.split()
    if len(words) == 1:
        sys.exit(f"{corrections}:{number}: {words[0]} has no reason")
    if words and not fnmatch.filter(names, words[0]):
        sys.exit(f"{corrections}:{number}: {words[0]} matches no recorded file")
END
}

@test "each release's snapshot opens, and gives the answers that it gave then" {
    for release in $RELEASES; do
        "$SHARED/tools/same-answers" check "$TOKIOFS" "$release/snapshot/tokiofs.conf" \
            "$release/answers" --corrected "$BATS_TEST_DIRNAME/corrected-$release.txt"
    done
}

@test "each release's Darshan index gives its table of applications, with any new columns last" {
    for release in $RELEASES; do
        local stored=$SHARED/release/$release indexes
        indexes=("$stored"/*.sqlite3)
        jq -n --arg files "$stored/%Y-%m-%d.sqlite3" \
            '{timezone: "America/Los_Angeles", darshan_index_files: $files}' >index.conf
        mount_site -c index.conf
        cp "$MNT/days/$(basename "${indexes[0]}" .sqlite3)/top_apps.csv" "$release/top_apps.csv"
        python3 - "$stored/top_apps.csv" "$release/top_apps.csv" <<'END'
import csv, sys
old, new = (list(csv.reader(open(path, newline=""))) for path in sys.argv[1:])
assert len(old) > 1 and [row[:len(old[0])] for row in new] == old, (old, new)
END
    done
}

@test "each correction has a reason, and names files that the release recorded" {
    for release in $RELEASES; do
        check_corrections "$BATS_TEST_DIRNAME/corrected-$release.txt" "$release/answers/tree"
    done
}

@test "a correction without a reason, or for no recorded file, is refused" {
    cd "$BATS_TEST_TMPDIR"
    mkdir -p tree/jobs/7 && touch tree/jobs/7/info.json
    echo 'jobs/*.json the end was an hour late' >list
    check_corrections list tree
    echo 'jobs/*/info.json ' >>list
    fails_with 'list:2: jobs/*/info.json has no reason' check_corrections list tree
    echo 'jobs/7 a folder is not a file' >list
    fails_with 'list:1: jobs/7 matches no recorded file' check_corrections list tree
}

@test "having no release to compare with is a failure" {
    mkdir "$BATS_TEST_TMPDIR/release"
    SHARED=$BATS_TEST_TMPDIR fails_with 'no release in' releases
}
