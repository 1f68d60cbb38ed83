# The demo site under each scheduler tells the story that it tells under Slurm. Jobs are numbered
# differently, so they are compared in the order of story.json.
load ../helpers

DAY=2024-03-05

# answers SCHEDULER: prints what a mount of that site says, with each id replaced by its job's place.
answers() {
    demo_site --scheduler "$1" --end 2024-03-06 --days 1 --jobs-per-day 12 --step 300 \
        --only darshan,sacct,lfs,lctl,jobstats,hdf5,mmdf,quotas
    mount_site -c "$SITE/tokiofs.conf"
    /usr/bin/python3 - "$SITE/story.json" "$MNT" $DAY <<'END'
import csv, json, sys
story, mount, day = json.load(open(sys.argv[1])), sys.argv[2], sys.argv[3]
ended = [job for job in story["jobs"] if job["state"] != "RUNNING"]
place = {job["jobid"]: f"job{number}" for number, job in enumerate(ended)}

def table(path, *columns):
    rows = [[place[row["jobid"]], *(row[column] for column in columns)]
            for row in csv.DictReader(open(f"{mount}/{path}", newline="")) if row["jobid"] in place]
    assert rows, path
    for row in sorted(rows):
        print(path, *row)

for job in ended:
    folder = f"{mount}/jobs/{job['jobid']}"
    info = json.load(open(f"{folder}/info.json"))
    diagnosis = json.load(open(f"{folder}/diagnosis.json"))
    print(place[job["jobid"]], job["role"], open(f"{folder}/nodes.txt").read().split(),
          *(info[key] for key in ("user", "account", "state", "start", "end", "node_count")),
          [(finding["code"], finding["cost_s"]) for finding in diagnosis["findings"]])
table(f"days/{day}/jobs.csv", "user", "has_darshan", "read_bytes", "write_bytes")
table(f"fs/scratch/{day}/top_jobs.csv", "user", "read_bytes", "write_bytes", "metadata_ops")
table(f"days/{day}/events.csv", "code", "start", "user")
END
}

setup_file() {
    answers slurm >"$BATS_FILE_TMPDIR/slurm"
}

tells_the_same_story() {
    answers "$1" >"$BATS_TEST_TMPDIR/answers"
    same_bytes "$BATS_FILE_TMPDIR/slurm" "$BATS_TEST_TMPDIR/answers"
}

@test "under Slurm the story has findings to compare" {
    for code in small_requests slow_ost contention over_quota; do
        grep -q "^job[0-9]* $code .*('$code'" "$BATS_FILE_TMPDIR/slurm"
    done
}

@test "PBS gives the same jobs, diagnoses, top jobs and events" {
    tells_the_same_story pbs
}

@test "Flux gives the same jobs, diagnoses, top jobs and events" {
    tells_the_same_story flux
}

@test "LSF gives the same jobs, diagnoses, top jobs and events" {
    tells_the_same_story lsf
}
