# Small sites of Darshan logs, for the tests of the catalog. Each works in the current folder.

# write_logs [ROOT]: see tests/tools/write_logs.c.
write_logs() {
    "$TOOLS/write_logs" "${1:-logs}"
}

# site_conf [MEMBERS]: writes site.conf, whose logs are in logs/ unless MEMBERS says otherwise.
site_conf() {
    local members=${1:-}
    [[ $members == *darshan_* ]] || members+='"darshan_log_dirs": "logs",'
    [[ $members == *live_ttl* ]] || members+='"live_ttl": 0,'
    echo "{$members \"timezone\": \"UTC\", \"mount_to_fsname\": {\"^/scratch$\": \"scratch\"}}" \
        >site.conf
}

show() {
    "$TOKIOFS" cat -c site.conf "$@"
}

# The names in a folder, on one line.
names() {
    "$TOKIOFS" ls -c site.conf "$1" | paste -sd ' '
}

# columns LIST: those columns of the rows on standard input, with a blank between rows.
columns() {
    tail -n +2 | cut -d , -f "$1" | paste -sd ' '
}

# job_bytes ID: what the job moved through POSIX.
job_bytes() {
    show "jobs/$1/darshan/perf.json" | jq .modules.posix.total_bytes
}
