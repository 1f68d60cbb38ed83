# The demo's sources describe the same events separately. Read through a mount, they must agree with
# story.json and with each other.
load ../helpers

setup_file() {
    demo_site --end 2024-03-06
    mount_site -c "$SITE/tokiofs.conf"
}

ALL=2024-02-21..2024-03-05

story() {
    jq -r "$1" "$SITE/story.json"
}

# facts PYTHON: runs it with `story`, `jobs` by role, and `table(path)` for a CSV file of the mount.
facts() {
    /usr/bin/python3 -c "
import csv, json
story = json.load(open('$SITE/story.json'))
jobs = {job['role']: job for job in story['jobs']}
def table(path):
    return list(csv.DictReader(open('$MNT/' + path, newline='')))
def total(rows, column):
    return sum(float(row[column] or 0) for row in rows)
$1"
}

@test "tokiofs check finds every source sound and every key known" {
    run -0 "$TOKIOFS" check -c "$SITE/tokiofs.conf"
    about_site=$(grep -F "$SITE" <<<"$output")
    run -1 grep -vE '^ok |\(old; see below\)$' <<<"$about_site"
}

@test "each day's traffic is the story's, on Lustre and on GPFS" {
    for fs in scratch work project; do
        wanted=$(story ".filesystems.$fs.days | to_entries[] |
                  \"\(.key),\(.value.read_bytes),\(.value.write_bytes)\"")
        same "$(tail -n +2 "$MNT/fs/$fs/$ALL/daily.csv" | cut -d, -f1-3)" "$wanted"
    done
}

@test "the scheduler knows each job, and Darshan counts its bytes" {
    facts "
seen = {row['jobid']: row for row in table('days/$ALL/jobs.csv')}
assert len(seen) == len(story['jobs']) > 500
for job in story['jobs']:
    row = seen[job['jobid']]
    assert all(row[key] == str(job[key]) for key in ('user', 'state', 'start', 'node_count')), row
    assert (row['has_darshan'] == 'true') == (job['logs'] > 0), row
    if job['logs']:  # Darshan also counts what the program printed
        assert int(row['read_bytes']) == job['read_bytes'], row
        assert 0 < int(row['write_bytes']) - job['write_bytes'] < 25600 * job['logs'], row"
}

@test "job_stats counts each job exactly, though its entries expire and start again" {
    facts "
for fs in 'scratch', 'work':
    seen = {row['jobid']: row for row in table(f'fs/{fs}/2024-02-21..2024-03-06/top_jobs.csv')}
    wanted = [job for job in story['jobs'] if job['filesystem'] == fs and job['state'] != 'RUNNING']
    assert len(wanted) > 100
    for job in wanted:
        row = seen.get(job['jobid']) or seen[str(job['raw_id'])]
        for key in 'read_bytes', 'write_bytes', 'metadata_ops':
            assert int(row[key]) == job[key], (row, job)"
}

@test "a healthy job is nearly alone on its servers, and the victim of contention is not" {
    facts "
def share(job):
    rows = table('fs/{filesystem}/{start}..{end}/io.csv'.format(**job))
    servers = (total(rows, 'read_bytes_per_s') + total(rows, 'write_bytes_per_s')) * story['step_s']
    return (job['read_bytes'] + job['write_bytes']) / servers
shares = [share(job) for job in story['jobs'] if job['jobid'] in story['healthy_jobs']]
assert len(shares) > 50 and 0.85 < min(shares) and max(shares) <= 1, shares
assert share(jobs['contention']) < 0.2"
}

@test "fullness grows by what is written, and only one OST is nearly full" {
    facts "
rows = table('fs/scratch/2024-03-05/ost_fullness.csv')
first, last = rows[:24], rows[-24:]
grown = total(last, 'used_bytes') - total(first, 'used_bytes')
io = table('fs/scratch/2024-03-05T00:00..2024-03-05T23:45/io.csv')
assert abs(grown - total(io, 'write_bytes_per_s') * story['step_s']) < 24 * 1024
full = {row['target']: float(row['used_pct']) for row in last if float(row['used_pct']) > 55}
assert list(full) == [story['troubles']['full_ost']['target']] and 90 < max(full.values()) < 97"
}

@test "the failover, the busy MDS and the gap show when the story says, and at no other time" {
    facts "
def is_planted(name, times):
    trouble = story['troubles'][name]
    return len(times) > 10 and trouble['start'] <= min(times) and max(times) < trouble['end']
failovers = table('fs/scratch/$ALL/failovers.csv')
assert is_planted('failover', [row['timestamp'] for row in failovers])
assert {row['server'] for row in failovers} == {story['troubles']['failover']['partner_address']}
load = [list(row.values()) for row in table('fs/scratch/$ALL/series/mdservers/cpuload.csv')]
assert is_planted('busy_mds', [time for time, pct in load if pct and float(pct) > 30])
assert is_planted('gap', [time for time, pct in load if not pct])
assert not table('fs/work/$ALL/failovers.csv')"
}

@test "a Globus transfer is the same in both forms, and shows on the file system and the links" {
    echo "{\"timezone\": \"$(story .timezone)\",
           \"globus_elasticsearch_files\": \"$SITE/daily/%Y-%m-%d/globus.json.gz\"}" \
        >"$BATS_TEST_TMPDIR/pages.conf"
    same_bytes <(cut -d, -f1-7,13,20 "$MNT/globus/2024-03-05/transfers.csv") \
        <("$TOKIOFS" cat -c "$BATS_TEST_TMPDIR/pages.conf" globus/2024-03-05/transfers.csv |
            cut -d, -f1-7,13,20)
    facts "
from datetime import datetime, timedelta
sent = [row for row in table('globus/2024-03-05/transfers.csv') if row['direction'] == 'out']
largest = max(sent, key=lambda row: int(row['bytes']))
start = datetime.fromisoformat(largest['start']).replace(second=0)
end = datetime.fromisoformat(largest['end']).replace(second=0) + timedelta(minutes=1)
when = f'{start.isoformat()}..{end.isoformat()}'
assert total(table(f'fs/project/{when}/io.csv'), 'read_bytes_per_s') * 60 > int(largest['bytes'])
links = json.load(open(f'$MNT/network/example/{when}/summary.json'))
assert links['in']['total_bytes'] > int(largest['bytes'])"
}

@test "LMT and H5LMT hold the traffic of the HDF5 files, up to an end in mid-day" {
    demo_site --days 1 --end 2024-03-06T02:00 --osts 4 --step 300 --only hdf5,lmt,h5lmt
    for form in tokiofs lmt h5lmt; do
        "$TOKIOFS" cat -c "$SITE/$form.conf" fs/{scratch,work}/2024-03-05..2024-03-06/daily.csv |
            awk -F, '{ printf "%s %.12g %.12g\n", $1, $2, $3 }' >"$BATS_TEST_TMPDIR/$form"
    done
    grep -q '^2024-03-06 [1-9]' "$BATS_TEST_TMPDIR/tokiofs"
    diff "$BATS_TEST_TMPDIR"/{tokiofs,lmt}
    diff "$BATS_TEST_TMPDIR"/{tokiofs,h5lmt}
}

@test "the README's top.txt and health are the demo's" {
    local example expected
    example=$(sed -n '\|^\$ tail .* mnt/fs/.*/top.txt$|,/^```$/p' "$ROOT/README.md" | sed '$d')
    expected=$(grep -v '^\$ ' <<<"$example")
    same "$(sed -n 's|^\$ ||p' <<<"$example" | sed "s| mnt/| $MNT/|" | bash -e)" "$expected"
}
