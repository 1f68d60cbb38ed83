#!/usr/bin/env bats
# Slow targets, OSTs that fill, failovers and their episodes, from the collector's logs alone. Every
# case is a file system of its own, in one site.

load ../helpers
load ../lustre
load ../health

DAY=2024-03-05

# timed_stats FS FIRST_S SAMPLES RULE: four OSTs and two MDTs, five minutes apart. In each interval a
# target has n requests of `size` bytes that take `us` each. RULE is awk that may change those for
# the target t in the sample k.
timed_stats() {
    awk -v fs="$1" -v first="$2" -v samples="$3" 'BEGIN {
        split("OST0000 OST0001 OST0002 OST0003 MDT0000 MDT0001", targets)
        line = "  %s: { samples: %d, unit: %s, min: 1, max: 99999999, sum: %.0f }\n"
        for (k = 0; k < samples; k++) {
            print "BEGIN", first + k * 300
            for (i = 1; i <= 6; i++) {
                t = targets[i]; n = 100; size = 65536; us = 1000; unit = "usecs"
                '"$4"'
                count[t] += n; bytes[t] += n * size; time[t] += n * us
                printf "%s.%s-%s.job_stats=\njob_stats:\n- job_id: secret.1000\n",
                    (i > 4 ? "mdt" : "obdfilter"), fs, t
                if (i <= 4)
                    printf line, "write_bytes", count[t], "bytes", bytes[t]
                if (unit == "usecs")
                    printf line, (i > 4 ? "open" : "write"), count[t], unit, time[t]
                else
                    printf "  %s: { samples: %d, unit: reqs }\n", (i > 4 ? "open" : "punch"), count[t]
            }
        }
    }'
}

write_latency() {
    stats() {
        timed_stats "$1" "$NOON" 25 "$2" | log $DAY "job_stats.$1"
    }
    stats slow 'if (t == "OST0002" && (k > 2 && k <= 6 || k > 18 && k <= 20)) us = 900000'
    stats slowmdt 'if (t == "MDT0001") us = 60000'
    stats lenient 'if (t == "MDT0001") us = 60000'
    stats loaded 'if (k > 6 && k <= 18) us = 900000'
    stats few 'if (t == "OST0002") { n = 5; us = 900000 }'
    stats large 'if (t == "OST0002") { size *= 128; us *= 128 }'
    stats quick 'if (t == "OST0002") us = 20000'
    stats roles 'if (t ~ /MDT/) us = 900000'
    stats idle 'n = 2'
    stats old 'unit = "reqs"'
    timed_stats live $((EPOCHSECONDS - 1830)) 7 'if (t == "OST0001" && k > 4) us = 900000' |
        log "$(date -u +%F)" job_stats.live
    timed_stats healed $((EPOCHSECONDS - 1830)) 7 'if (t == "OST0001" && k < 3) us = 900000' |
        log "$(date -u +%F)" job_stats.healed
}

# Hourly samples of the nine days up to the end of 5 March, of OSTs that hold 100,000 KiB. A rule sets
# OST0000's use at the hour h, which counts up to 0. The others are half full.
write_space() {
    seq -f 'daily/2024-03-%02g' 1 5 | xargs mkdir -p daily/2024-02-2{6..9}
    awk -v end=$((MIDNIGHT - 3600)) 'function table(fs, first, second, o, used) {
        for (o = 0; o < 4; o++) {
            used = o == 0 ? first : o == 1 && second ? second : 50000
            printf "%s-OST%04x_UUID 100000 %d %d 50%% /%s[OST:%d]\n", fs, o, used, 100000 - used, fs, o >to
        }
    }
    BEGIN {
        for (h = -215; h <= 0; h++) {
            day = int((h + 215) / 24)
            to = sprintf("daily/2024-%s/osts.txt", day < 4 ? "02-" 26 + day : "03-0" day - 3)
            print "BEGIN", end + h * 3600 >to
            recent = h < -48 ? -48 : h
            table("filling", 76000 + 250 * recent)
            table("nightly", 76000 + 6000 * int((h - 4) / 24))
            table("noisy", 80000 + (h * h * 7919) % 3000)
            table("onefile", h < -10 ? 65000 : 80000)
            table("purged", 70000 + 250 * ((h + 240 + 7) % 24))
            table("weekly", 40000 + 250 * ((h + 336 + 150) % 168))
            table("moved", 52000 + 500 * recent, 64000 - 500 * recent)
        }
    }' </dev/null
}

# Samples each hour from the day before. `twice` has two failovers, and lacks a sample within the
# first. The MDT of `mdt` is away from 10:00 to 13:00, and that of `back` was for most of the 4th.
write_maps() {
    local hour at
    for hour in {-72..23}; do
        at=$((NOON + (hour - 12) * 3600))
        ((hour >= -24 || hour % 12 == 0)) || continue
        {
            echo "BEGIN $at"
            case $hour in
            3) ;;
            2 | 4 | 5) dl_table twice 2 2 4 5 6 ;;
            15 | 16) dl_table twice 2 3 5 5 6 ;;
            *) dl_table twice 2 3 4 5 6 ;;
            esac
            dl_table off 2 3
            dl_table mdt 2 3 | sed "/mdc/s/2\.1@/2.$((hour >= 10 && hour <= 13 ? 9 : 1))@/"
            dl_table back 2 3 | sed "/mdc/s/2\.1@/2.$((hour >= -24 && hour < -4 ? 9 : 1))@/"
        } | log "$(date -u -d "@$at" +%F)" ost-map.txt
    done
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    lustre_site '"server_names": {"192.0.2.2": "oss1", "192.0.2.9@tcp": "mds2"},
        "health": {"max_age": {"ost_map": "150m"}, "ost_imbalance_pct": "off",
            "filesystems": {"lenient": {"slow_target_ratio": {"warn": 70}}}}'
    local hour
    write_latency
    write_space
    write_maps
    for hour in 0 1 2; do
        df_sample $((NOON + hour * 3600 - 5)) off 1 1 |
            sed "$((hour ? 5 : 99))s/ .*/ : inactive device/"
    done | log $DAY osts.txt
    mount_site -c tokiofs.conf
}

setup() {
    cd "$MNT/fs" || return
    HOURS=${DAY}T12:00..${DAY}T14:00
}

# episodes FOLDER CODE: the hours, subjects and peak of each.
episodes() {
    jq -r --arg code "$2" '[.episodes[] | select(.code == $code) |
        "\(.start[11:16])-\(.end[11:16]) \(.subjects | join("+")) \(.peak | round)"] | join(", ")' \
        "$1/health.json"
}

@test "a target that is far slower than its peers is found, each time apart" {
    same "$(verdict "slow/$HOURS")" "CRIT slow_target:CRIT"
    same "$(finding "slow/$HOURS" slow_target .evidence)" \
        "OST0002 took 900 ms for each write, 900 times the 1 ms of its peers."
    same "$(episodes "slow/$HOURS" slow_target)" "12:10-12:30 OST0002 900, 13:30-13:40 OST0002 900"
    same "$(verdict "slow/${DAY}T12:16..${DAY}T12:18")" "CRIT slow_target:CRIT"
    same "$(verdict "slow/${DAY}T12:30..${DAY}T13:30")" OK
    same "$(verdict "slowmdt/$HOURS")" "WARN slow_target:WARN"
    same "$(episodes "slowmdt/$HOURS" slow_target)" "12:00-14:00 MDT0001 60"
    same "$(verdict "lenient/$HOURS")" OK
    run -1 grep secret "slow/$HOURS"/{health.txt,health.json,targets.csv}
}

@test "load on all, few requests, larger requests and the other role are no evidence" {
    local fs
    for fs in loaded few large quick roles; do
        same "$fs $(finding "$fs/$HOURS" slow_target '"\(.status) \(.value | round)"')" "$fs OK 1"
    done
}

@test "without times, or with too few requests, slow_target is not checked" {
    contains "$(unchecked "old/$HOURS" slow_target)" "from Lustre 2.14"
    contains "$(unchecked "idle/$HOURS" slow_target)" "too few"
}

@test "the latest state has a target that is slow now, also as a metric" {
    same "$(verdict live) $(finding live slow_target '.subjects[]')" "CRIT slow_target:CRIT OST0001"
    same "$(verdict healed) $(finding healed slow_target .status)" "OK OK"
    same "$(metric health.prom 'slow_target_ratio{filesystem="live"}' | xargs printf %.0f)" 900
}

@test "targets.csv has each target's latency, and targets/ lists them, from job_stats alone" {
    same "$(head -n 1 "slow/$HOURS/targets.csv" | cut -d , -f 10-12)" \
        read_latency_ms,write_latency_ms,metadata_latency_ms
    same "$(rows "slow/$HOURS/targets.csv" 1,10-12)" "OST0000,,1.000, OST0001,,1.000, \
OST0002,,225.750, OST0003,,1.000, MDT0000,,,1.000 MDT0001,,,1.000"
    same "$(grep OST0002 "slow/$HOURS/targets.csv" | cut -d , -f 7,13)" \
        "$((2400 * 65536)),from job_stats: only I/O that carries a job id"
    contains "$(sed -n 2p "slow/$HOURS/targets/OST0002/io.csv")" ",from job_stats"
    same "$(rows "old/$HOURS/targets.csv" 10-12)" ",, ,, ,, ,, ,, ,,"
    same "$(names "old/$HOURS/targets")" "MDT0000 MDT0001 OST0000 OST0001 OST0002 OST0003"
    same "$(names "mdt/$DAY/targets")" "MDT0000 OST0000 OST0001"
    absent "old/$HOURS/targets/OST0004"
}

@test "an OST that fills is found although the file system lasts" {
    same "$(verdict filling/$DAY)" "WARN ost_time_until_full:WARN"
    same "$(finding filling/$DAY ost_time_until_full '"\(.subjects[]) \(.value)"')" "OST0000 4"
    same "$(finding filling/$DAY time_until_full '.value | round')" 102
    same "$(verdict filling/2024-03-03)" OK
    same "$(finding nightly/$DAY ost_time_until_full '"\(.status) \(.subjects[])"')" "WARN OST0000"
    contains "$(unchecked filling/2024-02-26 ost_time_until_full)" "no sample from a day"
}

@test "noise, one large file, purges and a migration do not fill an OST" {
    local fs
    for fs in noisy onefile purged weekly moved; do
        same "$fs $(finding $fs/$DAY ost_time_until_full .status)" "$fs OK"
    done
}

@test "two failovers are two episodes, and a lost sample does not split one" {
    same "$(episodes twice/$DAY failover)" "02:00-05:00 oss1 1, 15:00-16:00 192.0.2.5 1"
    grep -qF "Seen from $DAY 02:00 to $DAY 05:00. Server oss1 was holding 2" twice/$DAY/health.txt
    grep -qF "Seen from $DAY 15:00 to $DAY 16:00. Server 192.0.2.5 was" twice/$DAY/health.txt
}

@test "an MDT that is not on its usual server has failed over, and one that is back has not" {
    same "$(verdict mdt/$DAY)" "WARN mdt_failover:WARN"
    same "$(episodes mdt/$DAY mdt_failover)" "10:00-13:00 MDT0000 1"
    same "$(finding mdt/${DAY}T12:00..${DAY}T13:00 mdt_failover .evidence)" \
        "MDT0000 was on server mds2, and not on 192.0.2.1 as usual."
    same "$(finding back/$DAY mdt_failover .status)" OK
}

@test "a server has its configured name in every file" {
    same "$(rows mdt/${DAY}T12:00..${DAY}T13:00/targets.csv 2)" "oss1 192.0.2.3 mds2"
    same "$(rows mdt/${DAY}T12:00..${DAY}T13:00/ost_map.csv 3,6)" \
        "mds2,192.0.2.9@tcp oss1,192.0.2.2@tcp 192.0.2.3,192.0.2.3@tcp"
    same "$(rows twice/${DAY}T02:00..${DAY}T03:00/failovers.csv 3)" oss1

    cd "$BATS_TEST_TMPDIR"
    lustre_site '"server_names": {"a": "b", "b": "c"}'
    fails_with "'a' becomes 'b', which is itself renamed" "$TOKIOFS" ls -c tokiofs.conf
}

@test "a fault that only one of two sources shows is one episode, and is open if it lasts" {
    same "$(jq -r '.episodes[] | "\(.code) \(.start[11:16]) \(.end[11:16]) \(.open)"' \
        "off/${DAY}T12:00..${DAY}T14:30/health.json")" "target_inactive 12:59 13:59 true"
}

@test "each gap in the data is an episode" {
    same "$(jq -r '.episodes[] | "\(.code) \(.start[5:16]) \(.end[5:16]) \(.subjects[])"' \
        mdt/2024-03-03/health.json)" "data_gap 03-03T00:00 03-03T12:00 ost_map
data_gap 03-03T12:00 03-04T00:00 ost_map"
}
