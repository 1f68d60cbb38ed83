#!/usr/bin/python3
"""HDF5 time series to CSV: tokiofs, cold through a mount, against h5py plus pandas.

    tests/bench/series.py [--build DIR] [--runs N] [--days N]

Each figure is the best of N runs. "Cold" is an empty cache on a running mount, with the sources in
the page cache. CPU time and memory are those of the daemon and its workers.
"""
import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from datetime import date, timedelta
from pathlib import Path

import h5py

FIRST_DAY = date(2024, 1, 2)
DATASET = "datatargets/readbytes"

PEER = """
import sys, time, h5py, numpy, pandas
start, cpu = time.perf_counter(), time.process_time()
with h5py.File(sys.argv[1]) as file:
    dataset = file[sys.argv[2]]
    cells = dataset[:]
    cells[(cells == 0) & numpy.signbit(cells)] = numpy.nan
    times = pandas.to_datetime(dataset.parent["timestamps"][:], unit="s")
    names = [name.decode() for name in dataset.attrs["columns"]]
pandas.DataFrame(cells, times, names).to_csv(sys.argv[3], index_label="timestamp")
peak = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(time.perf_counter() - start, time.process_time() - cpu, int(peak[0]) / 1024)
"""

AGREE = """
import sys, numpy, pandas
ours, theirs = (pandas.read_csv(path, index_col=0, float_precision="round_trip")
                for path in sys.argv[1:])
assert list(ours) == list(theirs) and numpy.array_equal(ours, theirs, equal_nan=True)
"""

Cost = namedtuple("Cost", "wall_s cpu_s peak_mib")


def best(costs):
    return Cost(*map(min, zip(*costs)))


def make_site(build, root, days):
    """One generated day of 248 OSTs at 5 s, and copies of it moved to the following days."""
    subprocess.run([build / "tokiofs-demo", "--only", "hdf5", "--days", "1", "--osts", "248",
                    "--step", "5", "--healthy", "--end", str(FIRST_DAY + timedelta(1)),
                    "--timezone", "UTC", root / "demo"], check=True, stdout=subprocess.DEVNULL)
    original = max((root / "demo").glob("daily/*/lfs01.hdf5"), key=os.path.getsize)
    for day in range(days):
        path = root / f"{FIRST_DAY + timedelta(day)}.hdf5"
        shutil.copy(original, path)
        with h5py.File(path, "r+") as file:
            midnight = ((FIRST_DAY - date(1970, 1, 1)).days + day) * 86400
            for group in file.values():
                group["timestamps"][:] += midnight - group["timestamps"][0]
        os.utime(path, (0, 0))
    (root / "tokiofs.conf").write_text(json.dumps({
        "timezone": "UTC", "hdf5_files": {"scratch": f"{root}/%Y-%m-%d.hdf5"}}))


def family(pid):
    children = (int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
                for child in path.read_text().split())
    return [pid, *children]


def cpu_s(pids):
    """Of all threads, past and present, to the nanosecond: what clock_getcpuclockid() names."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def peak_mib(pids):
    return max(int(line.split()[1]) for pid in pids for line in open(f"/proc/{pid}/status")
               if line.startswith("VmHWM")) / 1024


@contextlib.contextmanager
def mounted(build, root):
    with tempfile.TemporaryDirectory() as folder:
        mount = Path(folder) / "mnt"
        mount.mkdir()
        command = [build / "tokiofs", "mount", "-f", "-c", root / "tokiofs.conf", mount]
        environment = {**os.environ, "TOKIOFS_CACHE_DIR": f"{folder}/cache"}
        daemon = subprocess.Popen(command, env=environment)
        try:
            while daemon.poll() is None and not os.path.ismount(mount):
                time.sleep(0.01)
            os.listdir(mount / "fs")  # a worker is now running
            yield mount, daemon.pid
        finally:
            daemon.terminate()
            daemon.wait()


def read_through(path):
    buffer = bytearray(1 << 20)
    start = time.perf_counter()
    with open(path, "rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start


def read_cold(build, root, path):
    with mounted(build, root) as (mount, pid):
        before = cpu_s(family(pid))
        wall_s = read_through(mount / path)
        return Cost(wall_s, cpu_s(family(pid)) - before, peak_mib(family(pid)))


def read_warm(build, root, path, runs):
    """Also leaves a local copy, ours.csv."""
    with mounted(build, root) as (mount, _):
        shutil.copyfile(mount / path, root / "ours.csv")
        return [min(read_through(file) for _ in range(5 * runs))
                for file in (mount / path, root / "ours.csv")]


def run_peer(root):
    """Python's start and its imports are not counted."""
    figures = subprocess.check_output([sys.executable, "-c", PEER, root / f"{FIRST_DAY}.hdf5",
                                       DATASET, root / "theirs.csv"])
    return Cost(*map(float, figures.split()))


def measure(build, root, runs, days):
    table = f"series/{DATASET}.csv"
    minutes = f"{FIRST_DAY}T12:00..{FIRST_DAY}T12:05"
    paths = {"a day": f"{FIRST_DAY}/{table}",
             "five minutes": f"{minutes}/{table}",
             "summary.json of five minutes": f"{minutes}/summary.json",
             "3 days": f"{FIRST_DAY}..{FIRST_DAY + timedelta(2)}/{table}",
             f"{days} days": f"{FIRST_DAY}..{FIRST_DAY + timedelta(days - 1)}/{table}"}
    costs = {"a day, h5py plus pandas": best(run_peer(root) for _ in range(runs))}
    for name, path in paths.items():
        costs[name] = best(read_cold(build, root, f"fs/scratch/{path}") for _ in range(runs))
    warm = read_warm(build, root, f"fs/scratch/{paths['a day']}", runs)
    subprocess.run([sys.executable, "-c", AGREE, root / "ours.csv", root / "theirs.csv"],
                   check=True)
    return costs, warm


def report(costs, warm, days):
    print(f"{'':44}{'wall':>10}{'CPU':>10}{'memory':>10}")
    for name, cost in costs.items():
        print(f"{name:44}{cost.wall_s:8.3f} s{cost.cpu_s:8.3f} s{cost.peak_mib:6.0f} MiB")
    print()
    for top, bottom in (("a day, h5py plus pandas", "a day"), ("a day", "five minutes"),
                        ("a day", "summary.json of five minutes"), (f"{days} days", "3 days")):
        ratios = (f"{a / b:9.1f}x" for a, b in zip(costs[top], costs[bottom]))
        print(f"{top + ' / ' + bottom:44}{''.join(ratios)}")
    print(f"{'a day, warm / a local file':44}{warm[0] / warm[1]:9.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--days", type=int, default=30, help="the longest range; more than 3")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="tokiofs-bench.") as folder:
        make_site(options.build, Path(folder), options.days)
        report(*measure(options.build, Path(folder), options.runs, options.days), options.days)


if __name__ == "__main__":
    main()
