# `tokiofs init --prometheus`, against a real Prometheus.
load ../helpers
load prometheus

# recent SERIES STEP_S: a counter's samples over the last ten minutes.
recent() {
    SERIES=$1 awk -v now="$NOW" -v step="$2" \
        'BEGIN { for (ago = 600; ago > 0; ago -= step) print ENVIRON["SERIES"], 1e6 - ago, now - ago }'
}

mounted() {
    recent "node_filesystem_device_error{instance=\"n1\",fstype=\"$1\",device=\"$2\",mountpoint=\"$3\"}" 15
}

setup_file() {
    NOW=$(date +%s)
    {
        recent "$(ost read_bytes_total lfs01-OST0000)" 30
        recent "$(ost read_bytes_total lab-b-OST0000)" 120
        recent 'gpfs_perf_read_bytes_total{fs="gpfs0",instance="n1"}' 70
        recent 'ceph_cluster_total_bytes{instance="mgr"}' 60
        mounted lustre 10.0.0.1@o2ib:/lfs01 /scratch
        mounted nfs4 nfs1:/apps /apps
        mounted ext4 /dev/sda1 /data
        echo '# EOF'
    } >"$BATS_FILE_TMPDIR/metrics"
    prometheus_backfill "$BATS_FILE_TMPDIR/metrics"
    prometheus_start
}

teardown_file() {
    prometheus_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir empty # so that this machine's own sources stay out of it
}

@test "exporters, file systems and scrape intervals are found, and the config works" {
    "$TOKIOFS" init empty --prometheus "$PROMETHEUS_URL" >conf 2>said
    same "$(grep '"url"' conf | sed "s#\"url\": \"$PROMETHEUS_URL\", ##" | tr -d ' "')" \
        'apps:{exporter:node_exporter,step:15s},
ceph:{exporter:ceph,step:60s},
gpfs0:{exporter:gpfs_exporter,step:72s},
lab-b:{exporter:any,step:120s},
scratch:{exporter:any,step:30s},'
    contains "$(<conf)" '"scratch": "lfs01"'
    contains "$(grep 'prometheus scratch' said)" 'scraped every 30 s'
    contains "$("$TOKIOFS" cat -c conf fs/scratch/last-1h/io.csv)" ',1'
}

@test "a login or a query in the URL is not printed" {
    "$TOKIOFS" init empty --prometheus "http://ada:hunter2@${PROMETHEUS_URL#*//}/?key=hunter3" &>all
    contains "$(<all)" "\"url\": \"$PROMETHEUS_URL/\""
    contains "$(<all)" password_file
    lacks "$(<all)" hunter
}

@test "a server that is down, or no URL, is an error and gives no config" {
    run -1 "$TOKIOFS" init empty --prometheus "http://ada:hunter2@127.0.0.1:$(free_port)"
    lacks "$output" hunter
    lacks "$output" timezone
    fails_with 'expected a URL' "$TOKIOFS" init empty --prometheus ada:hunter2
}
