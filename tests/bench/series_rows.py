"""The rows about time series: from HDF5 files, and from LMT in MariaDB."""
import contextlib
import json
import math
import os
import subprocess
import sys
from datetime import date, timedelta

import numpy
import pandas

import pandas_peer
from bench import DAY, ROOT, Result
from measure import Cost, agree, medians, read_through, run_function, run_program, with_cpu_of

DATASET = "datatargets/readbytes"
OSTS, STEP_S, STEPS = 248, 5, 17280


def table_of(when):
    return f"fs/scratch/{when}/series/{DATASET}.csv"


def hdf5_of(site, day=DAY):
    return site / f"daily/{day}/lfs01.hdf5"


def read_csv(path, **options):
    return pandas.read_csv(path, index_col=0, float_precision="round_trip", **options)


def agree_on_table(ours, theirs):
    agree(list(ours.columns), list(theirs.columns), "the columns")
    agree(*(pandas.to_datetime(table.index, utc=True).astype("int64").tolist()
            for table in (ours, theirs)), "the times")
    is_same = numpy.isclose(ours, theirs, rtol=0, atol=0, equal_nan=True)
    agree(ours.to_numpy()[~is_same].tolist(), theirs.to_numpy()[~is_same].tolist(), "the cells")


def day(bench):
    """one dataset of a full-size day to CSV, against h5py plus pandas"""
    site, theirs = bench.site("day"), bench.scratch / "theirs.csv"

    def peer():
        command = [sys.executable, "-B", pandas_peer.__file__, hdf5_of(site), DATASET, theirs]
        return Cost(*map(float, subprocess.check_output(command).split()))

    ours = read_csv(bench.fetch(site, table_of(DAY)))
    cost, peer_cost = medians(bench.runs, bench.cold(site, table_of(DAY)), peer)
    agree(ours.shape, (STEPS, OSTS), "the size")
    agree_on_table(ours, read_csv(theirs))
    yield Result("One dataset of a day, 248 OSTs x 17,280 rows, to CSV, cold", cost,
                 "h5py plus pandas", peer_cost)


def warm(bench):
    """the same file again, against a local copy"""
    site = bench.site("day")
    local, paged = bench.fetch(site, table_of(DAY)), bench.scratch / "paged.csv"
    # Linux may cache a file in pieces as large as its writes were. It caches FUSE files in pages.
    subprocess.run(["dd", f"if={local}", f"of={paged}", "bs=4096", "status=none"], check=True)
    with bench.mount(site) as mount:
        agree((mount.path / table_of(DAY)).read_bytes(), local.read_bytes(), "the bytes")
        cost, local_cost, paged_cost = medians(
            10 * bench.runs, lambda: mount.read(table_of(DAY)),
            lambda: run_function(read_through, local), lambda: run_function(read_through, paged))
    yield Result("The same file, warm", cost, "a local file", local_cost)
    yield Result("The same", cost, "a local file written 4 KiB at a time", paged_cost)


def minutes(bench):
    """five minutes of that day, against the whole"""
    site, path = bench.site("day"), table_of(f"{DAY}T12:00..{DAY}T12:05")
    whole = pandas_peer.load(hdf5_of(site), DATASET)
    agree_on_table(read_csv(bench.fetch(site, path)), whole[f"{DAY} 12:00":f"{DAY} 12:04"])
    cost, day_cost = medians(3 * bench.runs, bench.cold(site, path),
                             bench.cold(site, table_of(DAY)))
    yield Result("Five minutes of that day, cold", cost, "our whole day", day_cost)


def short_job(site):
    jobs = json.loads((site / "story.json").read_text())["jobs"]
    return min((job for job in jobs if job["logs"] and job["filesystem"] == "scratch"),
               key=lambda job: pandas.Timestamp(job["end"]) - pandas.Timestamp(job["start"]))


def summary(bench):
    """summary.json of a short job, against the whole day"""
    site = bench.site("day")
    path = f"jobs/{short_job(site)['jobid']}/summary.json"
    ours = json.loads(bench.fetch(site, path).read_text())
    rates = pandas_peer.load(hdf5_of(site), DATASET)
    times = rates.index.astype("int64") // 10**9
    is_in_job = (times >= ours["_datetime_start"]) & (times < ours["_datetime_end"])
    read_bytes = rates[is_in_job].sum().sum()
    if not math.isclose(ours["fs_tot_bytes_read"], read_bytes):
        agree(ours["fs_tot_bytes_read"], read_bytes, "the bytes that the servers read")

    cost, indexed_cost, state_cost, day_cost = medians(
        3 * bench.runs, bench.cold(site, path), bench.cold(site, path, keep="indexes"),
        bench.cold(bench.site("day-with-state"), path), bench.cold(site, table_of(DAY)))
    yield Result("`summary.json` of a short job on that day, cold", cost, "our whole day",
                 day_cost)
    yield Result("The same, indexed", indexed_cost, "our whole day", day_cost)
    yield Result("The same, cold, with the day's `lfs df` and `lctl dl` logs too", state_cost,
                 "our whole day", day_cost)


def last_days(count):
    return f"{date.fromisoformat(DAY) - timedelta(count - 1)}..{DAY}"


def month(bench):
    """30 days of one dataset, against 3"""
    site = bench.site("month")
    with bench.mount(site) as mount:
        days = read_csv(mount.path / table_of(last_days(30)), chunksize=STEPS)
        for path in sorted(site.glob("daily/*/lfs01.hdf5")):
            agree_on_table(next(days), pandas_peer.load(path, DATASET))
        agree(list(days), [], "the rest")
    long_cost, short_cost = medians(bench.runs, *(bench.cold(site, table_of(last_days(count)))
                                                  for count in (30, 3)))
    yield Result("30 days of that dataset, cold", long_cost, "our 3 days", short_cost)


@contextlib.contextmanager
def lmt_server(site):
    command = [ROOT / "tests/bench/serve-lmt", site / "db/lfs01.sql", "filesystem_lfs01",
               site / "db/lfs01.tables"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield int(server.stdout.readline()), json.loads(server.stdout.readline())


def lmt_client(server, hint=""):
    return ["mariadb", "--no-defaults", "--quick", "--batch",
            *(f"--{key}={server[key]}" for key in ("host", "port", "user", "database")),
            "-e", "SELECT OST_ID, TS_ID, READ_BYTES, WRITE_BYTES, KBYTES_USED, KBYTES_FREE,"
                  f" INODES_USED, INODES_FREE FROM OST_DATA {hint}"
                  f" WHERE TS_ID BETWEEN 1 AND {STEPS + 1}"]


def check_lmt(table, client, environment):
    """Returns how many rows the client gave."""
    with subprocess.Popen(client, env=environment, stdout=subprocess.PIPE) as stream:
        rows = pandas.read_csv(stream.stdout, sep="\t", usecols=range(3))
    counters = rows.pivot(index="TS_ID", columns="OST_ID", values="READ_BYTES").to_numpy()
    ours = read_csv(table)
    agree_on_table(ours, pandas.DataFrame(numpy.diff(counters, axis=0), ours.index, list(ours)))
    return len(rows)


def lmt(bench):
    """a day of LMT from MariaDB, against the client streaming its rows"""
    with lmt_server(bench.site("lmt")) as (pid, server):
        (bench.scratch / "tokiofs.conf").write_text(
            json.dumps({"timezone": "UTC", "lmt_databases": {"scratch": server}}))
        environment = {**os.environ, "MYSQL_PWD": server["password"]}
        # A server with weeks of data finds a day by its index. This one would scan its only day.
        by_index, by_scan = lmt_client(server, "FORCE INDEX (TS_ID)"), lmt_client(server)
        rows = check_lmt(bench.fetch(bench.scratch, table_of(DAY)), by_scan, environment)
        tasks = (bench.cold(bench.scratch, table_of(DAY)),
                 lambda: run_program(*by_index, env=environment),
                 lambda: run_program(*by_scan, env=environment))
        cost, index_cost, scan_cost = medians(min(bench.runs, 3),
                                              *(with_cpu_of(pid, task) for task in tasks))
    yield Result(f"A day of LMT from MariaDB, {rows / 1e6:.1f} million rows, cold", cost,
                 "`mariadb --quick`, by the same index", index_cost)
    yield Result("The same", cost, "`mariadb --quick`, scanning the table", scan_cost)
