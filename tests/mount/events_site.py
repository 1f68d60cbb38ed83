"""A seeded site that has only the collector's logs and a scheduler, with random incidents.

    events_site.py write SEED          writes it in the current folder
    events_site.py check SEED FILE     compares a days/<when>/events.csv with what was planted

Every night has a checkpoint. Job 1 (user01, 2 nodes) always runs, and uses every target. Job 2
(user02, 4 nodes) always runs, and uses only OST0000 and the MDT. The incidents are on the last two
of the six days: a metadata storm that spans midnight, a surge, a slow OST and two failovers.
"""
import csv
import os
import random
import sys
import time

START, DAY, STEP, DAYS, OSTS, MIB = 1709251200, 86400, 300, 6, 4, 1 << 20  # from 2024-03-01
END = START + DAYS * DAY


def plan(seed):
    """Returns the incidents as (code, start, end, jobid), and the checkpoints' starts."""
    rng = random.Random(seed)
    midnight = END - DAY

    def incident(code, hour, jobid=""):
        start = midnight + hour * 3600 + rng.randrange(3600)
        return code, start, start + rng.randrange(1200, 5400), jobid

    incidents = [
        ("metadata_storm", midnight - rng.randrange(600, 5400), midnight + rng.randrange(600, 5400),
         "3"),
        incident("traffic_surge", rng.randrange(6, 9), "4"),
        incident("slow_target", 11),
        incident("failover", 14),
        incident("failover", 19),
    ]
    return incidents, [START + day * DAY + 7200 + rng.randrange(-900, 900) for day in range(DAYS)]


def stamp(at, form="%Y-%m-%dT%H:%M:%S"):
    return time.strftime(form, time.gmtime(at))


def seconds_in(at, start, end):
    """How much of that time lies in the interval that ends at `at`."""
    return max(0, min(at, end) - max(at - STEP, start))


def counter(name, unit, samples, total):
    return f"  {name}: {{ samples: {samples}, unit: {unit}, min: 1, max: {MIB}, sum: {total} }}\n"


def write(seed):
    rng = random.Random(seed)
    incidents, checkpoints = plan(seed)
    storm, surge, slow = (incident[1:3] for incident in incidents[:3])
    totals = {}  # of each target and job: requests, microseconds, and when they last grew

    def entries(target, at, loads, each_us):
        text = "job_stats:\n"
        for job, count in loads.items():
            requests, usecs, grown = totals.get((target, job), (0, 0, 0))
            if count:
                requests, usecs, grown = requests + count, usecs + int(count * each_us), at
            if at - grown > 600:
                totals.pop((target, job), None)
                continue
            totals[target, job] = requests, usecs, grown
            text += f"- job_id: {job}\n  snapshot_time: {grown}\n"
            if target != "MDT":
                text += counter("write_bytes", "bytes", requests, requests * MIB)
            text += counter("open" if target == "MDT" else "write", "usecs", requests, usecs)
        return text

    for midnight in range(START, END, DAY):
        stats, maps = [], []
        for at in range(midnight, midnight + DAY, STEP):
            stats.append(f"BEGIN {at}\nmdt.fs-MDT0000.job_stats=\n" + entries("MDT", at, {
                1: rng.randrange(150, 250) * STEP, 2: 20 * STEP, 3: 20000 * seconds_in(at, *storm),
            }, 100))
            has_failed = any(code == "failover" and start <= at < end
                             for code, start, end, _ in incidents)
            maps.append(f"BEGIN {at}\n")
            for ost in range(OSTS):
                slow_s = seconds_in(at, *slow) if ost == 2 else 0
                stats.append(f"obdfilter.fs-OST000{ost}.job_stats=\n" + entries(ost, at, {
                    1: rng.randrange(20, 40) * STEP,
                    2: STEP if ost == 0 else 0,
                    4: 600 * seconds_in(at, *surge),
                    5: sum(800 * seconds_in(at, start, start + 1500) for start in checkpoints),
                }, 1000 + 900000 * slow_s / STEP))
                nid = f"192.0.2.1{2 if has_failed and ost == 3 else ost}@tcp"
                maps.append(f"{ost} UP osc fs-OST000{ost}-osc-ffff01 5d0f-41 4 {nid}\n")
        folder = stamp(midnight, "daily/%Y-%m-%d")
        os.makedirs(folder)
        for name, pieces in ("job_stats.txt", stats), ("ost-map.txt", maps):
            with open(f"{folder}/{name}", "w") as log:
                log.writelines(pieces)
            os.utime(log.name, (END, END))

    runs = [(1, 2, START, END), (2, 4, START, END), (3, 8, *storm), (4, 16, *surge),
            (6, 32, START, END)]  # the last does no I/O
    with open("sacct.txt", "w") as dump:
        dump.write("JobID|User|UID|NNodes|State|Start|End\n")
        for job, nodes, start, end in runs:
            dump.write(f"{job}|user0{job}|{54000 + job}|{nodes}|COMPLETED|"
                       f"{stamp(start)}|{stamp(end)}\n")
    os.utime("sacct.txt", (END, END))


def check(seed, path):
    with open(path) as table:
        rows = list(csv.DictReader(table))
    incidents = plan(seed)[0]
    assert [row["code"] for row in rows] == [incident[0] for incident in incidents], rows
    for row, (code, start, end, jobid) in zip(rows, incidents):
        found = int(row["start"]), int(row["end"])
        assert max(abs(found[0] - start), abs(found[1] - end)) <= 2 * STEP, (row, start, end)
        assert (row["jobid"], row["user"]) == (jobid, jobid and f"user0{jobid}"), row
        jobs, nodes = (2, 6) if jobid else (1, 2)
        assert int(row["jobs_affected"]) == jobs, row
        assert abs(float(row["node_hours"]) - nodes * (found[1] - found[0]) / 3600) < 0.01, row


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
