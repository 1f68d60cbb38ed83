# Shared by every .bats file: `load ../helpers`.
# shellcheck disable=SC2034 # the variables are for the tests

bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
BUILD=${TOKIOFS_BUILD:-$ROOT/build}
TOKIOFS=$BUILD/tokiofs
TOOLS=$BUILD/tests/tools
SHARED=${ROOT%/*}/shared

# Nothing of the user's own set-up may leak in.
unset "${!PYTOKIO_@}" "${!NERSC_@}" TOKIOFS_CONFIG SLURM_CONF
export TOKIOFS_CACHE_DIR=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/cache

# missing WHAT: skips the test out loud, except in CI, where it fails. Debian 12's bats cannot skip
# from setup_file, so there it fails too, and leaves the reason for run-one to skip the file with.
missing() {
    if [[ ${CI:-} ]]; then
        echo "missing in CI: $1" >&2
        return 1
    fi
    [[ -z ${BATS_TEST_TMPDIR:-} ]] || skip "needs $1"
    echo "needs $1" | tee "${TOKIOFS_SKIP_REASON:-/dev/null}" >&2
    exit 1
}

need_fuse() {
    [[ -r /dev/fuse && -w /dev/fuse ]] || missing /dev/fuse
}

need_shared() {
    [[ -d $SHARED/data ]] || missing "the reference data in ../shared"
}

need_root() {
    ((EUID == 0)) || missing root
}

need_program() {
    local program
    for program; do
        command -v "$program" >/dev/null || missing "$program"
    done
}

# The folder that lasts as long as the caller: the test, or the file when called from setup_file.
scope_dir() {
    echo "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}"
}

# eventually COMMAND...: retries for up to a minute, until the command succeeds.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        if ((SECONDS > deadline)); then
            echo "never came true: $*" >&2
            return 1
        fi
        sleep 0.05
    done
}

# has_ended PID: true of zombies too, which `kill -0` takes for alive.
has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

is_mounted() {
    grep -qF " $1 fuse" /proc/self/mounts
}

daemon_has_settled() {
    is_mounted "$MNT" || has_ended "$DAEMON"
}

# mount_site ARGUMENTS...: runs `tokiofs mount ARGUMENTS` on a new folder, with a cache of its own
# test or file. Sets MNT, DAEMON (the process id) and DAEMON_LOG.
mount_site() {
    need_fuse
    MNT=$(mktemp -d "$(scope_dir)/mnt.XXX")
    DAEMON_LOG=$MNT.log
    "$TOKIOFS" mount -f "$@" "$MNT" </dev/null >"$DAEMON_LOG" 2>&1 3>&- &
    DAEMON=$!
    export MNT DAEMON DAEMON_LOG
    echo "$DAEMON $MNT" >>"$(scope_dir)/mounts"
    eventually daemon_has_settled
    is_mounted "$MNT" || { cat "$DAEMON_LOG" >&2 && false; }
}

# Undoes every mount_site of this test or file, and fails if a sanitizer reported an error.
unmount_all() {
    local list pid dir status=0
    list=$(scope_dir)/mounts
    [[ -f $list ]] || return 0
    cd /
    while read -r pid dir; do
        has_ended "$pid" || kill -CONT "$pid"
        has_ended "$pid" || kill -TERM "$pid"
        eventually has_ended "$pid" || kill -KILL "$pid"
        ! is_mounted "$dir" || fusermount3 -uz "$dir"
        tail -n 20 "$dir.log"
        ! grep -A 30 -E 'Sanitizer|runtime error:' "$dir.log" || status=1
    done <"$list"
    rm "$list"
    return "$status"
}

# A file that defines its own must call unmount_all too.
teardown() {
    unmount_all
}

teardown_file() {
    unmount_all
}

# demo_site [OPTIONS...]: sets SITE to what `tokiofs-demo OPTIONS` generates. The site is made once
# for the whole run and shared, so copy it before changing it.
demo_site() {
    local sites=${TOKIOFS_TEST_SITES:-$BATS_RUN_TMPDIR}
    SITE=$sites/site-$(cksum <<<"$*" | cut -d ' ' -f 1)
    export SITE
    (
        flock 9
        [[ -e $SITE.done ]] && exit
        "$BUILD/tokiofs-demo" "$@" "$SITE" >/dev/null && touch "$SITE.done"
    ) 9>"$SITE.lock"
}

# A TCP port on loopback that nothing listens on, below the range the kernel hands out.
free_port() {
    local port
    while port=$((20000 + RANDOM % 12000)); grep -qi ":$(printf %04x "$port") " /proc/net/tcp*; do
        :
    done
    echo "$port"
}

# fails_with TEXT COMMAND...: the command fails, and its complaint contains TEXT.
fails_with() {
    local text=$1 complaint
    shift
    if complaint=$("$@" 2>&1 >/dev/null); then
        echo "succeeded, but should have failed with '$text': $*" >&2
        return 1
    fi
    contains "$complaint" "$text"
}

# contains HAYSTACK NEEDLE: an empty needle is refused, since every text contains it.
contains() {
    [[ $2 ]] || { echo "the text to find is empty" >&2 && return 1; }
    [[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2 && false; }
}

# lacks HAYSTACK NEEDLE: an empty haystack is refused, since that is what a failed command leaves.
lacks() {
    [[ $1 ]] || { echo "nothing to search for: $2" >&2 && return 1; }
    [[ $1 != *"$2"* ]] || { printf 'expected not to find: %s\nin: %s\n' "$2" "$1" >&2 && false; }
}

# prints_nothing COMMAND...: the command succeeds, as does each part of a pipeline in it, and it
# writes nothing but newlines to its output and its standard error.
prints_nothing() {
    local printed
    printed=$(set -o pipefail && "$@" 2>&1) ||
        { printf 'failed with status %d: %s\n%s\n' $? "$*" "$printed" >&2 && return 1; }
    [[ ! $printed ]] || { printf 'expected nothing from: %s\ngot: %s\n' "$*" "$printed" >&2 && false; }
}

# absent PATH...: none of them exists. Any other error, such as that of a dead mount, is a failure.
absent() {
    local path
    for path; do
        LC_ALL=C fails_with 'No such file or directory' stat -- "$path" || return
    done
}

# same_bytes FILE FILE: they are equal and not empty. One may be - for standard input, and either
# may be <(COMMAND). Bash keeps the status of the last such command, which must succeed; so two
# commands that fail in the same way do not pass.
same_bytes() {
    local last_command=${!:-} copies
    copies=$(mktemp -d "$(scope_dir)/compared.XXX")
    cat -- "$1" >"$copies/first" && cat -- "$2" >"$copies/second" || return
    if [[ $1 == /dev/fd/* || $2 == /dev/fd/* ]] && ! wait "$last_command"; then
        echo "a command whose output is compared has failed" >&2
        return 1
    fi
    diff "$copies/first" "$copies/second" >&2 || return
    [[ -s $copies/first ]] || { echo "both sides are empty" >&2 && return 1; }
    rm -r "$copies"
}

# same ACTUAL EXPECTED: an empty EXPECTED is refused, since a failed command would equal it.
same() {
    [[ $2 ]] || { echo "the expected text is empty: use prints_nothing" >&2 && return 1; }
    [[ $1 == "$2" ]] || { printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2 && false; }
}

# mount_stat KEY: a counter from /status/stats.json.
mount_stat() {
    jq ".$1" "$MNT/status/stats.json"
}
