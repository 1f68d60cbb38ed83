#!/usr/bin/python3
"""Random archives, and a slow and obvious model of what the mount should make of them.

    series_model.py write FOLDER     then, with FOLDER/tokiofs.conf mounted,
    series_model.py check MOUNT

Files differ in step, extent, columns and storage, store counts or rates, and span a clock change.
"""
import csv
import json
import math
import random
import sys
from collections import defaultdict
from datetime import datetime, timezone
from pathlib import Path

import h5py
import numpy as np

from series_site import MISSING, ZONE, Site, epoch

FILE_SYSTEMS = 8
WINDOWS = 5
DAYS = ["2024-11-02", "2024-11-03", "2024-11-04"]
STEPS = {"1h": 3600, "6h": 21600, "1d": 86400}


def random_storage(rng, rows, columns):
    chunks = (rng.randint(1, rows), rng.randint(1, columns))
    return rng.choice([
        {"chunks": chunks, "compression": "gzip"},
        {"chunks": chunks, "compression": "gzip"},
        {"chunks": chunks, "compression": "gzip", "shuffle": True, "fletcher32": True},
        {"chunks": chunks, "compression": "gzip", "dtype": rng.choice(["<f4", ">f8"])},
        {"chunks": None}])


def random_file(rng, day):
    step = rng.choice([300, 300, 600, 900])
    slots = (epoch(day, 1) - epoch(day)) // step
    first = rng.choice([0, rng.randrange(slots - 1)])
    rows = rng.choice([slots - first, rng.randint(2, slots - first)])
    columns = rng.sample([f"fs-OST000{i}" for i in range(6)], rng.randint(1, 6))
    cells = [[rng.choice([MISSING, 0, rng.randrange(1 << 20)]) for _ in columns]
             for _ in range(rows)]
    return {"day": day, "start": epoch(day) + first * step, "step": step, "columns": columns,
            "cells": cells, "name": rng.choice(["readbytes", "readrates"]),
            "storage": random_storage(rng, rows, len(columns))}


def random_files(seed):
    rng = random.Random(seed)
    return [random_file(rng, day) for day in DAYS if rng.random() < 0.8]


def samples(files, start, end):
    """(time, step, column, count or None) for each stored cell in the window."""
    for file in files:
        scale = file["step"] if file["name"] == "readrates" else 1
        for index, row in enumerate(file["cells"]):
            at = file["start"] + index * file["step"]
            for column, cell in zip(file["columns"], row):
                if start <= at < end:
                    is_missing = math.copysign(1, cell) < 0
                    yield at, file["step"], column, None if is_missing else cell * scale


def label_of(at, step):
    midnight = epoch(datetime.fromtimestamp(at, ZONE).date().isoformat())
    return midnight if step == 86400 else at - (at - midnight) % step


def resample(found, step):
    """Counts and rates by (label, column)."""
    counts, seconds = defaultdict(float), defaultdict(int)
    for at, length, column, count in found:
        if count is not None:
            counts[label_of(at, step), column] += count
            seconds[label_of(at, step), column] += length
    return counts, {key: count / seconds[key] for key, count in counts.items()}


def read_table(path):
    with open(path) as file:
        header, *rows = csv.reader(file)
    times = [int(row[0]) for row in rows]
    assert times == sorted(set(times)), f"{path}: times do not rise"
    return {(int(row[0]), name): float(text)
            for row in rows for name, text in zip(header[1:], row[1:]) if text}


def assert_same(what, got, expected):
    for key in got.keys() | expected.keys():
        assert math.isclose(got.get(key, -1), expected.get(key, -1), rel_tol=1e-12), \
            f"{what}: {key} is {got.get(key)}, not {expected.get(key)}"


def check_tables(folder, found, step_name):
    stored = math.lcm(*(step for _, step, _, _ in found))
    for name, step in ("series", stored), (f"series-{step_name}", STEPS[step_name]):
        for dataset, expected in zip(("readbytes", "readrates"), resample(found, step)):
            path = folder / name / f"datatargets/{dataset}.epoch.csv"
            assert_same(path, read_table(path), expected)


def check_sums(folder, found):
    present = [sample for sample in found if sample[3] is not None]
    rates, by_hour, by_target = defaultdict(float), defaultdict(float), defaultdict(float)
    for at, step, column, count in present:
        rates[at, "read_bytes_per_s"] += count / step
        by_hour[label_of(at, 3600), "read_bytes"] += count
        by_target[column[3:]] += count

    for name, expected, column in (("io", rates, "read_bytes_per_s"),
                                   ("hourly", by_hour, "read_bytes")):
        got = read_table(folder / f"{name}.epoch.csv")
        assert_same(folder / name, {key: got[key] for key in got if key[1] == column}, expected)
    with open(folder / "targets.csv") as file:
        got = {row["target"]: float(row["read_bytes"]) for row in csv.DictReader(file)
               if row["read_bytes"]}
    assert_same(folder / "targets.csv", got, by_target)
    total = json.loads((folder / "summary.json").read_text())["fs_tot_bytes_read"]
    assert total == (sum(by_target.values()) if present else None), folder


def check_archive(folder):
    with h5py.File(folder / "series/timeseries.hdf5") as file:
        group = file["datatargets"]
        times = group["timestamps"][:]
        assert (file.attrs["start"], file.attrs["end"]) == (times[0], 2 * times[-1] - times[-2])
        for name in group.keys() - {"timestamps"}:
            columns = [column.decode() for column in group[name].attrs["columns"]]
            got = {(times[row], columns[index]): cell
                   for (row, index), cell in np.ndenumerate(group[name][:]) if not np.signbit(cell)}
            assert_same(folder, got, read_table(folder / f"series/datatargets/{name}.epoch.csv"))


def check(mount):
    checked = 0
    for seed in range(FILE_SYSTEMS):
        files, rng = random_files(seed), random.Random(-seed)
        for _ in range(WINDOWS):
            window = sorted(rng.sample(range(epoch(DAYS[0]) - 9000, epoch(DAYS[-1], 1) + 9000), 2))
            name = "..".join(f"{datetime.fromtimestamp(at, timezone.utc):%FT%TZ}" for at in window)
            folder = mount / f"fs/fs{seed}" / name
            found = list(samples(files, *window))
            if found:
                check_tables(folder, found, rng.choice(list(STEPS)))
                check_sums(folder, found)
                check_archive(folder)
                checked += 1
    assert checked > FILE_SYSTEMS * WINDOWS // 2


def write(root):
    site = Site(root)
    for seed in range(FILE_SYSTEMS):
        for file in random_files(seed):
            site.add(f"fs{seed}", file["day"], file["step"],
                     {f"datatargets/{file['name']}": (file["columns"], file["cells"])},
                     start=file["start"], **file["storage"])
    site.finish()


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
