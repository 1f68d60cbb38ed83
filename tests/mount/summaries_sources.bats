# Summaries and UMAMI when sources are absent, damaged, down or odd.
load ../helpers
load ../services/http_mock

NOON=1709640000 # of 2024-03-05, in UTC

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir logs
}

teardown() {
    mock_stop
    unmount_all
}

log() {
    TZ=UTC "$TOOLS/darshan_log" "uid=$UID" "$@" logs/
}

# serve [MEMBERS]
serve() {
    echo "{${1:-} \"timezone\": \"UTC\", \"darshan_log_dirs\": \"logs\",
        \"mount_to_fsname\": {\"^/scratch$\": \"scratch\", \"^/work$\": \"work\"}}" >site.conf
    mount_site -c site.conf
}

# series: ten minutes of four OSTs at five seconds from noon, each cell 1 MiB written. Python on
# standard input may change `written` first.
series() {
    /usr/bin/python3 -c "
import h5py, numpy, sys
read, written = numpy.zeros((120, 4)), numpy.full((120, 4), 2.0**20)
exec(sys.stdin.read())
with h5py.File('series.hdf5', 'w') as f:
    f.attrs['version'] = '1'
    f['datatargets/timestamps'] = $NOON + 5 * numpy.arange(120)
    for name, cells in ('readbytes', read), ('writebytes', written):
        d = f.create_dataset('datatargets/' + name, data=cells, chunks=(12, 4), compression='gzip')
        d.attrs['columns'] = numpy.array([b'OST%04x' % i for i in range(4)])
    print(d.id.get_chunk_info(5).byte_offset)" >sixth_chunk
    touch -d '1 hour ago' series.hdf5
}

SERIES='"hdf5_files": {"scratch": "series.hdf5"},'

# facts ID 'JQ LIST'
facts() {
    jq -c "[$2]" "$MNT/jobs/$1/summary.json"
}

notes() {
    jq -r '.notes[]' "$MNT/jobs/$1/summary.json"
}

@test "with nothing but a log, each absent source has a note and no keys" {
    log
    serve
    same "$(facts 1 'keys[] | split("_")[0]' | jq -c unique)" '["","coverage","darshan","notes"]'
    same "$(notes 1 | cut -d : -f 1 | paste -sd ,)" "no fs_ keys,no fshealth_ fullness keys,\
no fshealth_ failover keys,no topology_ keys,no jobsdb_ keys,no coverage_factor"
    same "$(facts 1 '.darshan_biggest_write_fs_bytes, has("darshan_biggest_read_fs")')" \
        '[1048576,false]'
    same "$(cut -d , -f 1,6,8 "$MNT/fs/scratch/2024-03-05/targets/OST0000/jobs.csv" | xargs)" \
        'jobid,files,write_bytes 1,1,1048576'
}

@test "a mount without a name gives no file system, and links to all of them" {
    log mount=/scratch10
    serve
    same "$(facts 1 '._file_system')" '[null]'
    contains "$(notes 1)" mount_to_fsname
    same "$(cd "$MNT/jobs/1/fs" && echo ./*/)" './scratch/ ./work/'
}

@test "the coverage factor is the job's share, and is withheld where it would mislead" {
    log jobid=1 runtime=55 write=$((12 << 20))
    log jobid=2 runtime=55 write=$((60 << 20))
    log jobid=3 runtime=55 start=$((NOON + 120))
    log jobid=4 runtime=55 start=$((NOON + 570))
    series <<<'written[24:30] = -0.0; written[30:33] = 0'
    serve "$SERIES"
    same "$(facts 1 .coverage_factor)" '[0.25]'
    contains "$(notes 2)" 'no coverage_factor: it would be 1.25'
    contains "$(notes 3)" "no coverage_factor: 50% of the servers' samples are missing"
    same "$(facts 3 '.fs_frac_missing_written, .fs_frac_zero_written')" '[0.5,0.5]'
    contains "$(notes 4)" "no coverage_factor: 50% of the servers' samples are missing"
}

@test "a job shorter than a step gets the row that it ran in" {
    log start=$((NOON + 1)) runtime=1
    series </dev/null
    serve "$SERIES \"lmt_timestep\": 1,"
    same "$(facts 1 '.fs_tot_bytes_written, .coverage_factor')" '[4194304,0.25]'
}

@test "the figures that are kept for a run give way when its archive comes, or changes" {
    log runtime=55
    serve "$SERIES \"live_ttl\": 0,"
    has_written() {
        [[ $(facts 1 .fs_tot_bytes_written) == "[$1]" ]]
    }
    has_written null
    series </dev/null
    eventually has_written $((48 << 20))
    rm series.hdf5
    series <<<'written *= 2'
    eventually has_written $((96 << 20))
}

@test "a short job reads only its own rows: damage elsewhere costs another job its fs_ keys" {
    log jobid=1 runtime=50
    log jobid=2 runtime=50 start=$((NOON + 300))
    log jobid=3 runtime=50 start=$((NOON + 400))
    series </dev/null
    printf 'damage!!' | dd of=series.hdf5 bs=1 seek="$(<sixth_chunk)" conv=notrunc status=none
    serve "$SERIES"
    same "$(facts 1 .fs_tot_bytes_written)" "[$((44 << 20))]"
    same "$(facts 2 '.fs_tot_bytes_written, .darshan_nprocs')" '[null,4]'
    contains "$(notes 2)" 'is damaged'

    # The one pass for a day's table goes on after the damage.
    same "$(awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "fs_tot_bytes_written") at = i }
        NR > 1 { print $at }' "$MNT/days/2024-03-05/summaries.csv" | paste -sd ,)" \
        "$((44 << 20)),,$((44 << 20))"
}

has_fs_keys() {
    grep -q fs_tot_bytes "$MNT/jobs/1/summary.json"
}

@test "a server that is down costs only its keys, and is asked again soon" {
    log
    serve "\"live_ttl\": \"1h\",
        \"prometheus_servers\": {\"scratch\": \"http://127.0.0.1:$(free_port)\"},"
    same "$(facts 1 '.darshan_nprocs, .fs_tot_bytes_read')" '[4,null]'
    contains "$(notes 1 | grep 'no fs_ keys')" 127.0.0.1
    grep -q 'no fs_ keys.*127.0.0.1' "$MNT/days/2024-03-05/summaries.csv"
    grep -q 127.0.0.1 "$MNT/status/errors.log"

    local before
    before=$(mount_stat renders)
    was_made_again() {
        ! has_fs_keys && (($(mount_stat renders) > before))
    }
    eventually was_made_again
}

@test "a server that is late is waited for once, and not once for each log" {
    log jobid=1
    log jobid=2 start=$((NOON + 7200))
    log jobid=3 start=$((NOON + 86400))
    mock_start
    mock_reply . fault=hang </dev/null
    serve "\"source_timeout\": \"3s\", \"prometheus_servers\": {\"scratch\": \"$MOCK_URL\"},
        \"lfsstatus_fullness_providers\": [\"nersc_lfsstate\"],"
    same "$(grep -c 'no fs_ keys.*127.0.0.1' "$MNT/days/2024-03/summaries.csv")" 3
    same "$(mock_requests .method | wc -l)" 1
}

@test "a note does not quote a damaged source, whose lines may be other people's" {
    log
    printf 'BEGIN user09 secret\n' >osts.txt
    serve '"lfsstatus_fullness_files": "osts.txt",'
    contains "$(notes 1)" osts.txt
    contains "$(notes 1)" "'...'"
    run -1 grep secret "$MNT/jobs/1/summary.json" "$MNT/days/2024-03-05/summaries.csv"
}

@test "one bad log is a row with a note, and fails only the files that are about it alone" {
    local bad
    log jobid=1
    bad=$(log jobid=2 files=3000 start=$((NOON + 60)))
    truncate -s -200 "$bad"
    : >logs/2024/3/5/user01_app_id3-1_3-5-50000-1_1.darshan
    log jobid=4 partial=1 start=$((NOON + 9000)) 'exe==cmd|"a,b"'
    serve
    /usr/bin/python3 - "$MNT/days/2024-03-05/summaries.csv" <<'EOF'
import csv, sys
rows = list(csv.DictReader(open(sys.argv[1])))
assert [(r["_jobid"], r["darshan_nprocs"]) for r in rows] == [
    ("1", "4"), ("2", ""), ("3", ""), ("4", "4")], rows
assert all("no darshan_ keys" in r["notes"] and r["log"] in r["notes"] for r in rows[1:3])
assert "partial" in rows[3]["notes"] and rows[3]["darshan_app"] == "'=cmd|\"a,b\""
EOF
    contains "$(notes 2)" "${bad##*/}"
    fails_with 'Input/output error' cat "$MNT/jobs/2/darshan/logs/${bad##*/}/summary.json"
    fails_with 'Input/output error' cat "$MNT/jobs/2/darshan/osts.csv"
    fails_with 'Input/output error' cat "$MNT/jobs/2/umami.csv"
    same "$(cut -d , -f 1 "$MNT/days/2024-03-05/bad_osts.csv")" filesystem
}

@test "a job that has not started has a summary and no window" {
    printf '%s\n' 'JobID|State|Submit|Start|End' '7|PENDING|2024-03-05T12:00:00|Unknown|Unknown' >sacct
    serve '"sacct_files": "sacct",'
    same "$(facts 7 '._jobid, ._datetime_start')" '["7",null]'
    contains "$(notes 7)" 'has not started'
    absent "$MNT/jobs/7/fs"
}

@test "UMAMI's history is the earlier runs of one program, scale and file system" {
    local day
    for day in 1 2 3 4; do
        log jobid=$day start=$((NOON - day * 86400)) write=$((day << 30))
    done
    log jobid=10 write=$((2 << 30))
    log jobid=10 start=$((NOON - 30))
    log jobid=1 start=$((NOON - 86000))
    log jobid=11 start=$((NOON - 60)) nprocs=8
    log jobid=12 start=$((NOON - 60)) exe=/bin/other
    log jobid=13 start=$((NOON - 60)) mount=/work
    log jobid=14 start=$((NOON + 60))
    log jobid=15 start=$((NOON - 61 * 86400))
    serve
    same "$(cut -d , -f 2 "$MNT/jobs/10/umami.csv" | xargs)" 'jobid 4 3 2 1 10'
    same "$(jq -c '[.metrics[] | .grade][:2]' "$MNT/jobs/10/umami.json")" '["poor",null]'
    same "$(jq '.runs[3].performance_gib_per_s' "$MNT/jobs/10/umami.json")" 1
    serve '"umami_runs": 2,'
    same "$(cut -d , -f 2 "$MNT/jobs/10/umami.csv" | xargs)" 'jobid 2 1 10'
}
