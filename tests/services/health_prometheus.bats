#!/usr/bin/env bats
# Health from a real Prometheus, backfilled up to the present.

load ../helpers
load ../health
load prometheus

# write_metrics NOW: `good` is healthy. `bad` has a full OST, one that stopped reporting 20 minutes ago and
# a busy server. `spiky` was busy for a minute, and `halted` has not been scraped for 100.
# `lost` had a second OST until a few hours ago. For the last 20 minutes, `sick` has had a slow OST, and
# a slow MDT on another server.
write_metrics() {
    awk -v now="$1" 'function ost(metric, fs, o, value) {
        printf "lustre_%s{component=\"ost\",target=\"%s-OST000%d\"} %d %d\n", metric, fs, o, value, t
    }
    function disk_ios(o, labels, value) {
        printf "lustre_io_time_milliseconds_total{component=\"ost\",operation=\"write\",%s," \
            "target=\"sick-OST000%d\"} %d %d\n", labels, o, value, t
    }
    function mdt(metric, m, host, operation, value) {
        printf "lustre_%s{component=\"mdt\",instance=\"%s:9169\",operation=\"%s\"," \
            "target=\"sick-MDT000%d\"} %d %d\n", metric, host, operation, m, value, t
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
        for (ago = 90; ago > 0; ago--) {
            t = now - 60 * ago
            late = ago < 20 ? 20 - ago : 0
            for (o = 0; o < 3; o++) {
                ost("read_bytes_total", "sick", o, 0)
                disk_ios(o, "size=\"1\"", 100 * (90 - ago - (o == 1) * late))
                disk_ios(o, "size=\"1024\"", 100 * (o == 1) * late)
                disk_ios(o, "size=\"65536\",opsize=\"4K\"", 100 * (90 - ago))
            }
            for (m = 0; m < 2; m++) {
                host = m == 0 ? "mds1" : late ? "mds1" : "mds2"
                n = 100 * (m && late ? late - 1 : 90 - ago)
                mdt("inodes_maximum", m, host, "", 1000)
                mdt("stats_total", m, host, "open", n)
                mdt("stats_time_total", m, host, "open", n * (m && late ? 80000 : 2000))
                mdt("stats_total", m, host, "write_bytes", n)
                mdt("stats_time_total", m, host, "write_bytes", n * 4096)
            }
            printf "oss_load{host=\"sick\"} 10 %d\n", t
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
    echo "{\"timezone\": \"UTC\", \"server_names\": {\"sick\": \"oss7\", \"mds2\": \"beta\"},
        \"prometheus_servers\": {$(server good), $(server bad), $(server spiky), $(server halted),
        $(server lost), $(server sick)}}" >tokiofs.conf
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

@test "slow targets and the failover of an MDT come from the exporter's metrics" {
    same "$(verdict sick)" "CRIT slow_target:CRIT mdt_failover:WARN"
    same "$(finding sick slow_target '"\(.value | round) \(.subjects | join(" "))"')" \
        "1536 OST0001 MDT0001"
    same "$(finding sick mdt_failover .evidence)" "MDT0001 is on server mds1, and not on beta as usual."
    contains "$(finding sick oss_busy .evidence)" "server, oss7,"
    contains "$(unchecked good slow_target)" "no source has the time"
    same "$(tail -n +2 sick/last-15m/targets.csv | cut -d , -f 1,10-12 | xargs)" \
        "OST0000,,0.500, OST0001,,768.000, OST0002,,0.500, MDT0000,,,2.000 MDT0001,,,80.000"
    same "$(jq -r '[.episodes[] | select(.status != "UNKNOWN") | "\(.code):\(.subjects[]):\(
        (.end | fromdate) - (.start | fromdate) | . / 60)"] | sort | join(" ")' sick/last-1h/health.json)" \
        "mdt_failover:MDT0001:18 slow_target:MDT0001:18 slow_target:OST0001:19"
}

@test "a snapshot keeps the latency" {
    cd "$BATS_TEST_TMPDIR"
    local when
    when=$(date -u -d '-15 minutes' +%FT%R)..$(date -u -d '-5 minutes' +%FT%R)
    echo "{\"timezone\": \"UTC\", \"prometheus_servers\": {$(server sick)}}" >sick.conf
    "$TOKIOFS" snapshot -c sick.conf --when "$when" saved
    "$TOKIOFS" cat -c saved/tokiofs.conf "fs/sick/$when/health.json" >health.json
    contains "$(verdict .)" "slow_target:CRIT"
    contains "$(verdict .)" "mdt_failover:WARN"
}

@test "a server that is down makes its file systems UNKNOWN, and says so" {
    prometheus_stop
    same "$(tail -n +2 health.csv | cut -d , -f 2,13 | sort -u)" UNKNOWN,source_failed
    contains "$(finding good source_failed .evidence)" "${PROMETHEUS_URL#*//}"
    same "$(verdict good/last-1h)" "UNKNOWN source_failed:UNKNOWN"
}
