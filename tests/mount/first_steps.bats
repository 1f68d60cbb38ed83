# The three paths that open the manual, followed command by command.
load ../helpers

setup() {
    need_fuse
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    ! is_mounted "$BATS_TEST_TMPDIR/mnt" || fusermount3 -uz "$BATS_TEST_TMPDIR/mnt"
}

# shows EXAMPLE OUTPUT: the file OUTPUT is what the file EXAMPLE shows, where ... stands for any text.
shows() {
    local pattern
    pattern=$(sed -z 's/[][*?\\]/\\&/g; s/\n\.\.\.\n/\n*/g; s/^\.\.\.\n/*/; s/\.\.\./*/g' "$1")
    # shellcheck disable=SC2053 # it is a pattern
    [[ $(<"$2") == $pattern ]] || { diff "$1" "$2" >&2 && false; }
}

# follow HEADING: each sh block under it succeeds, and prints the text block that follows it, if any.
follow() {
    mkdir steps
    awk -v heading="## $1" '
        /^## /     { is_wanted = $0 == heading }
        /^```$/    { file = "" }
        file       { print >file }
        /^```sh$/   && is_wanted { file = "steps/" ++count ".sh" }
        /^```text$/ && is_wanted { file = "steps/" count ".shown" }' "$ROOT/docs/README.md"
    local step
    for step in steps/*.sh; do
        PATH=$BUILD:/usr/bin:$PATH bash -eo pipefail "$step" >"${step%.sh}.printed" 3>&-
        [[ ! -e ${step%.sh}.shown ]] || shows "${step%.sh}".{shown,printed}
    done
}

@test "a user with one log gets a diagnosis, a report and a comparison" {
    follow 'A user with one log'
    contains "$(cat report.html)" 'OST000e was slow'
}

@test "an analyst gets from a folder of logs to pandas" {
    follow 'An analyst'
    prints_nothing ls mnt
}

@test "an admin gets from no config to health, top, events and quotas" {
    follow 'An admin'
    run -1 grep -v '^ok ' steps/2.printed
    prints_nothing ls mnt
}
