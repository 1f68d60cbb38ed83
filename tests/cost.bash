# Counts what a mount does to answer a command: `load ../cost`, after the helpers.
# shellcheck disable=SC2034 # the variables are for the tests

is_traced() {
    has_ended "$1" || grep -qs '^TracerPid:.[1-9]' "/proc/$1/status"
}

# measure FOLDER COMMAND...: runs the command, and counts the mount's use of the files in FOLDER.
# CALLS is the number of stats, opens, listings and reads, and BYTES is what those reads gave.
measure() {
    local folder=$1 traces processes tracer pid status=0
    shift
    need_program strace
    need_root # to trace processes that are not strace's children
    traces=$(mktemp -d "$(scope_dir)/traces.XXX")
    processes="$DAEMON $(pgrep -P "$DAEMON" || true)"
    strace -qq -ff -y -s 0 -o "$traces/of" -p "$processes" \
        -e trace=%file,%fstat,getdents64,read,pread64,readv,preadv 3>&- &
    tracer=$!
    for pid in $processes; do eventually is_traced "$pid"; done
    "$@" || status=$?
    kill "$tracer"
    wait "$tracer" || true
    read -r CALLS BYTES < <(cat "$traces"/of.* | awk -v folder="$folder" '
        index($0, folder) { calls++; if (/^p?read/ && $NF > 0) bytes += $NF }
        END { printf "%.0f %.0f\n", calls, bytes }')
    rm -r "$traces"
    return "$status"
}

# at_most NUMBER LIMIT
at_most() {
    [[ $1 =~ ^[0-9]+$ && $1 -le $2 ]] || { echo "expected at most $2, got $1" >&2 && false; }
}
