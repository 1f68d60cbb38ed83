# For the tests of the mount itself: a tiny site, and a file system that can be made to hang.
# shellcheck disable=SC2034 # the variables are for the tests

# shellcheck source=tests/lustre.bash
source "${BASH_SOURCE[0]%/*}/lustre.bash"

FULLNESS=fs/heron/2024-03-05/ost_fullness.csv
PERF=jobs/7/darshan/perf.json

# add_log JOB [FIELD=VALUE...]: writes a Darshan log, and prints its path.
add_log() {
    "$TOOLS/darshan_log" "jobid=$1" "start=$NOON" "${@:2}" logs/
}

# configure [MEMBERS]: writes the config. `lfs df` logs are looked for under $DAILY.
configure() {
    cat >tokiofs.conf <<END
{
    "timezone": "UTC",
    "darshan_log_dirs": "logs",
    "fsname_to_backend_name": {"heron": "heron01"},
    "lfsstatus_fullness_files": "${DAILY:-daily}/%Y-%m-%d/osts.txt",
    ${1:-}
}
END
}

# Sources that changed a moment ago are not trusted to stay as they are.
age_sources() {
    find daily logs -exec touch -d '1 hour ago' {} +
}

# tiny_site [MEMBERS]: in the test's folder, job 7 and a day of the file system heron.
tiny_site() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p logs
    add_log 7 >/dev/null
    df_sample "$NOON" heron01 100 200 | log 2024-03-05 osts.txt
    age_sources
    configure "${1:-}"
}

# Makes the day's fullness file about a megabyte.
enlarge_day() {
    awk -v noon="$NOON" 'BEGIN {
        for (t = 1; t <= 400; t++) {
            print "BEGIN", noon + t
            for (o = 0; o < 40; o++)
                printf "heron01-OST%04x_UUID 100000 %d 5 50%% /heron[OST:%d]\n", o, t * 40 + o, o
        }
    }' | log 2024-03-05 osts.txt
    age_sources
}

# hanging_site [MEMBERS]: the same, with the `lfs df` logs behind sick_fs, whose process id is HANGING_FS.
hanging_site() {
    need_fuse
    DAILY=hanging tiny_site "${1:-}"
    mkdir hanging
    "$TOOLS/sick_fs" "$PWD/daily" "$PWD/hanging" </dev/null >hanging.log 2>&1 3>&- &
    HANGING_FS=$!
    echo "$HANGING_FS $PWD/hanging" >>mounts
    eventually is_mounted "$PWD/hanging"
}

stop_hanging() {
    rm -f "$BATS_TEST_TMPDIR"/daily/{hang*,slow}
    [[ ! ${HANGING_FS:-} ]] || kill -CONT "$HANGING_FS"
}

# mount_detached ARGUMENTS...: like mount_site, but without -f and on ./mnt. It must say nothing.
mount_detached() {
    need_fuse
    mkdir mnt && touch mnt.log
    MNT=$PWD/mnt
    prints_nothing "$TOKIOFS" mount "$@" mnt
    DAEMON=$(mount_stat pid)
    echo "$DAEMON $MNT" >>mounts
}

# expected PATH: what the file holds by `tokiofs cat`, with a cache of its own.
expected() {
    TOKIOFS_CACHE_DIR=$(mktemp -d "$BATS_TEST_TMPDIR/cache.XXX") "$TOKIOFS" cat -c tokiofs.conf "$1"
}

# stat_is KEY TEST NUMBER, as in: stat_is renders -eq 0
stat_is() {
    test "$(mount_stat "$1")" "$2" "$3"
}

workers() {
    pgrep -P "$DAEMON"
}

# is_waiting PID: it is asleep on a request to a FUSE daemon.
is_waiting() {
    [[ $(<"/proc/$1/wchan") =~ request_wait_answer|fuse_(simple|request) ]]
}

# as_program NAME COMMAND...: runs a copy of a command under another name.
as_program() {
    cp "$(type -P "$2")" "$BATS_TEST_TMPDIR/$1"
    "$BATS_TEST_TMPDIR/$1" "${@:3}"
}
