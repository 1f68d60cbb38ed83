#!/usr/bin/env bats
# Health from a real Prometheus, backfilled up to the present.

load ../helpers
load ../health
load prometheus

# write_metrics NOW: `good` is healthy. `bad` has a full OST, one that stopped reporting 20 minutes ago and
# a busy server. `spiky` was busy for a minute, and `halted` has not been scraped for 100.
# `lost` had a second OST until a few hours ago.
write_metrics() {
    awk -v now="$1" 'function ost(metric, fs, o, value) {
        printf "lustre_%s{component=\"ost\",target=\"%s-OST000%d\"} %d %d\n", metric, fs, o, value, t
    }
    BEGIN {
        split("good bad spiky halted", names)
        for (n = 1; n <= 4; n++)
            for (ago = 120; ago > (names[n] == "halted" ? 100 : 0); ago--) {
                fs = names[n]
                t = now - 60 * ago
                for (o = 0; o < 4; o++) {
                    if (fs == "bad" && o == 3 && ago < 20)
                        continue
                    ost("read_bytes_total", fs, o, 1000 * (120 - ago))
                    ost("capacity_kibibytes", fs, o, 1000)
                    ost("free_kibibytes", fs, o, fs == "bad" && o == 1 ? 40 : 250)
                }
                busy = fs == "bad" && ago < 30 || fs == "spiky" && ago == 3
                printf "oss_load{host=\"%s\"} %d %d\n", fs, busy ? 99 : 10, t
            }
        for (ago = 1500; ago > 0; ago -= ago > 10 ? 10 : 1)
            for (o = 0; o < (ago > 200 ? 2 : 1); o++) {
                t = now - 60 * ago
                ost("read_bytes_total", "lost", o, 0)
                ost("capacity_kibibytes", "lost", o, 1000)
                ost("free_kibibytes", "lost", o, 500)
            }
        print "# EOF"
    }'
}

server() {
    echo "\"$1\": {\"url\": \"$PROMETHEUS_URL\", \"metrics\": {\"dataservers/cpuload\":
        {\"metric\": \"oss_load\", \"labels\": {\"host\": \"$1\"}, \"column\": \"host\"}}}"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    write_metrics $((EPOCHSECONDS / 60 * 60)) >metrics.txt
    prometheus_backfill metrics.txt
    prometheus_start
    echo "{\"timezone\": \"UTC\", \"prometheus_servers\":
        {$(server good), $(server bad), $(server spiky), $(server halted), $(server lost)}}" \
        >tokiofs.conf
}

setup() {
    mount_site -c "$BATS_FILE_TMPDIR/tokiofs.conf"
    cd "$MNT/fs" || return
}

teardown_file() {
    prometheus_stop
}

@test "the present state comes from the server" {
    same "$(verdict good)" OK
    same "$(verdict spiky)" OK
    same "$(verdict bad)" "CRIT ost_full:CRIT oss_busy:WARN target_silent:WARN"
    same "$(finding bad ost_full '"\(.subjects[]) \(.value)"')" "OST0001 96"
    same "$(finding bad target_silent '.subjects[]')" OST0003
    same "$(finding lost target_absent '"\(.status) \(.subjects[])"')" "WARN OST0001"
    same "$(verdict halted)" "UNKNOWN stale_data:UNKNOWN"
    same "$(unchecked good failover)" "no source has an OST map of it"
    promtool check metrics <health.prom
}

@test "samples that are still on their way are not missing from a window" {
    same "$(verdict good/last-15m) $(finding good/last-15m missing_samples .value)" "OK 0"
    same "$(verdict good/last-1h)" OK
    same "$(finding bad/last-15m missing_samples '"\(.status) \(.value)"')" "WARN 25"
}

@test "a server that is down makes its file systems UNKNOWN, and says so" {
    prometheus_stop
    same "$(tail -n +2 health.csv | cut -d , -f 2,13 | sort -u)" UNKNOWN,source_failed
    contains "$(finding good source_failed .evidence)" "${PROMETHEUS_URL#*//}"
    same "$(verdict good/last-1h)" "UNKNOWN source_failed:UNKNOWN"
}
