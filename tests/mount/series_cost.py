#!/usr/bin/python3
"""For series_cost.bats: `site` writes archives and sacct.txt here and describes logs on standard
output, and `compare MOUNT DAY` checks that each row of summaries.csv is its log's summary.json."""
import csv
import json
import sys
import time

MIDNIGHT, DAY = 1709596800, 86400  # 2024-03-05, in UTC
OSTS = [f"lab-OST{index:04x}" for index in range(64)]
SERVERS = [f"oss{index}" for index in range(7)]


def iso(at):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at))


def write_archive(rng, start, steps, osts, seconds=7200):
    """The cells are fractions, so that a sum in another order would differ."""
    import h5py
    with h5py.File(f"series/{iso(start)[:10]}.hdf5", "w") as file:
        file.attrs["version"] = "1"
        for name, columns in (("datatargets/readbytes", osts), ("datatargets/writerates", osts),
                              ("dataservers/cpuload", SERVERS), ("mdservers/cpuload", ["mds"]),
                              ("mdtargets/opens", ["lab-MDT0000"]),
                              ("fullness/bytes", osts), ("fullness/bytestotal", osts)):
            step = steps.get(name.split("/")[0], steps["all"])
            cells = rng.random((seconds // step, len(columns))) * 100
            cells[rng.random(cells.shape) < 0.1] = 0
            cells[rng.random(cells.shape) < 0.05] = -0.0
            cells[40:43] = -0.0
            cells[200:290, 0] = cells[500:700] = -0.0
            cells *= 1e9 if name.startswith("fullness") else 1
            dataset = file.create_dataset(name, data=cells, compression="gzip",
                                          chunks=(50, min(4, len(columns))))
            dataset.attrs["columns"] = [column.encode() for column in columns]
            if "timestamps" not in dataset.parent:
                dataset.parent["timestamps"] = range(start, start + seconds, step)


def write_site():
    """The first day is regular. On the others the steps differ, the data begins and ends among the
    runs, and the columns change at midnight."""
    import numpy
    rng = numpy.random.default_rng(15)
    write_archive(rng, MIDNIGHT, {"all": 5}, OSTS)
    write_archive(rng, MIDNIGHT + 2 * DAY - 7200, {"all": 60, "dataservers": 10}, OSTS[:3])
    write_archive(rng, MIDNIGHT + 2 * DAY, {"all": 60, "mdservers": 120}, OSTS[1:5])
    starts = [*rng.integers(0, 5000, 40), *rng.integers(2 * DAY - 8000, 2 * DAY + 8000, 80)]
    with open("sacct.txt", "w") as sacct:
        print("JobID|UID|State|Start|End|NNodes", file=sacct)
        for job, start in enumerate((MIDNIGHT + int(start) for start in starts), 1):
            run = int(rng.choice([1, 20, 300, 2000]))
            print(f"id={job} start={iso(start)} run={run} posix=/scratch/f:10:{job}")
            print(f"{job}|54001|COMPLETED|{iso(start)}|{iso(start + run)}|{job % 5 + 1}",
                  file=sacct)


def compare(mount, day):
    with open(f"{mount}/days/{day}/summaries.epoch.csv", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert sum(row["fs_ave_oss_cpu"] != "" for row in rows) > 20
    assert sum(row["fshealth_ost_avg_full_kib"] != "" for row in rows) > 20
    for row in rows:
        with open(f"{mount}/jobs/{row['_jobid']}/darshan/logs/{row['log']}/summary.json") as stream:
            summary = json.load(stream, parse_float=str, parse_int=str)
        assert row["notes"] == "; ".join(summary["notes"]), row["_jobid"]
        for key in row:
            if key.startswith(("fs", "jobsdb_", "coverage")):
                assert row[key] == (summary.get(key) or ""), (row["_jobid"], key, row[key])


if __name__ == "__main__":
    write_site() if sys.argv[1] == "site" else compare(*sys.argv[2:])
