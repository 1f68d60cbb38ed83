"""summaries.py CHECK SITE MOUNT: holds the demo site's summaries against its story."""
import csv
import glob
import json
import math
import os
import sys

import h5py
import numpy

check, site, mount = sys.argv[1:]


def load(path):
    with open(path) as stream:
        return json.load(stream)


def rows_of(path):
    with open(f"{mount}/{path}", newline="") as stream:
        return list(csv.DictReader(stream))


story = load(f"{site}/story.json")
day = story["last_whole_day"]
jobs = {job["jobid"]: job for job in story["jobs"]}
of_the_day = [job for job in story["jobs"] if job["start"].startswith(day)]


def rows_are_summaries():
    rows = rows_of(f"days/{day}/summaries.epoch.csv")
    assert [row["log"] for row in rows] == [
        row["log"] for row in rows_of(f"days/{day}/darshan_logs.csv")]
    for index, row in enumerate(rows):
        assert row.pop("index") == str(index) and row.pop("user") and row.pop("scheduler_jobid")
        summary = load(f"{mount}/jobs/{row['_jobid']}/darshan/logs/{row.pop('log')}/summary.json")
        summary["notes"] = "; ".join(summary["notes"])
        assert summary.keys() <= row.keys()
        for key in row.keys() - {"darshan_app"}:
            value = summary.get(key)
            cell = float(row[key]) if isinstance(value, (int, float)) else row[key]
            assert cell == ("" if value is None else value), (key, cell, value)


def servers_agree():
    """The fs_ totals are those of the rows that overlap the window, read here by h5py."""
    summary = load(f"{mount}/jobs/{story['roles']['contention']}/summary.json")
    with h5py.File(f"{site}/daily/{day}/lfs01.hdf5") as archive:
        times = archive["datatargets/timestamps"][:]
        chosen = (times + 60 > summary["_datetime_start"]) & (times < summary["_datetime_end"])
        moved = [numpy.sum(archive[f"datatargets/{name}"][:][chosen])
                 for name in ("readbytes", "writebytes")]
    assert [summary["fs_tot_bytes_read"], summary["fs_tot_bytes_written"]] == moved
    job = jobs[story["roles"]["contention"]]
    own = job["read_bytes"] + job["write_bytes"]
    assert math.isclose(summary["coverage_factor"], own / sum(moved), rel_tol=1e-6)
    assert summary["coverage_factor"] < 0.2 and summary["notes"] == []


def links_resolve():
    assert len(of_the_day) > 30
    for job in of_the_day:
        links = glob.glob(f"{mount}/jobs/{job['jobid']}/fs/*")
        assert job["filesystem"] in map(os.path.basename, links), job
        for link in links:
            assert os.path.islink(link) and os.path.isdir(link), link
        assert load(f"{mount}/jobs/{job['jobid']}/summary.json")["_jobid"] == job["jobid"]


def umami_bands():
    folder = f"{mount}/jobs/{story['roles']['contention']}"
    umami, rows = load(f"{folder}/umami.json"), rows_of(f"{folder[len(mount):]}/umami.csv")
    assert len(rows) > 10 and [row["jobid"] for row in rows] == [r["jobid"] for r in umami["runs"]]
    assert rows == sorted(rows, key=lambda row: row["start"])
    assert rows[-1]["jobid"] == umami["jobid"]
    assert {jobs[row["jobid"]]["user"] for row in rows} == {umami["user"]}
    for key, metric in umami["metrics"].items():
        *history, value = (float(row[key]) for row in rows)
        quartiles = numpy.percentile(history, [25, 50, 75])
        assert numpy.allclose([metric["p25"], metric["median"], metric["p75"]], quartiles)
        assert metric["value"] == value and metric["band"] == 1 + sum(value > quartiles), key
    for key in ("performance_gib_per_s", "coverage_factor", "max_oss_cpu_pct"):
        assert umami["metrics"][key]["grade"] == "worst", key


globals()[check]()
