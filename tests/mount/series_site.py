#!/usr/bin/python3
"""Writes, with h5py, the HDF5 files that series.bats mounts: series_site.py FOLDER"""
import json
import sys
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import h5py
import numpy as np

ZONE = ZoneInfo("America/Los_Angeles")
MISSING = -0.0
OSTS = ["lab-OST0000", "lab-OST0001"]


def epoch(text, days=0):
    return int((datetime.fromisoformat(text) + timedelta(days)).replace(tzinfo=ZONE).timestamp())


def write_tts(path, start, step, datasets, source="lmt", libver=None, **storage):
    """`datasets` maps a path to (column names, rows)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w", libver=libver) as file:
        for name, (columns, rows) in datasets.items():
            dataset = file.create_dataset(name, data=np.array(rows, float),
                                          **(storage or {"compression": "gzip"}))
            dataset.attrs["columns"] = np.array([column.encode() for column in columns])
            if "timestamps" not in dataset.parent:
                dataset.parent["timestamps"] = start + step * np.arange(len(rows))
                dataset.parent.attrs["source"] = source
            file.attrs.update(version="1", start=start, end=start + step * len(rows))
    return path


def traffic(columns, rows):
    """Twice as much is written as is read."""
    return {"datatargets/readbytes": (columns, rows),
            "datatargets/writebytes": (columns, np.array(rows, float) * 2)}


def write_h5lmt(path, start, osts, steps=4, filled=4):
    """Two servers; the first is not heard from at step 1, and neither is at step 2."""
    path.parent.mkdir(parents=True, exist_ok=True)
    targets = [f"OST{index:04x}" for index in range(osts)]
    values = np.arange(steps, dtype=float) * (np.arange(steps) < filled)
    with h5py.File(path, "w") as file:
        file["FSStepsGroup/FSStepsDataSet"] = (start + 5 * np.arange(filled)).astype("i4")
        for name, attribute, names in (
                ("OSTReadGroup/OSTBulkReadDataSet", "OSTNames", targets),
                ("OSSCPUGroup/OSSCPUDataSet", "OSSNames", ["oss1", "oss2"]),
                ("MDSOpsGroup/MDSOpsDataSet", "OpNames", ["ping", "close", "open"])):
            file[name] = np.outer(10 ** np.arange(len(names)), values)
            file[name].attrs[attribute] = np.array(names, "S")
        mask = np.zeros((2, steps), "i4")
        mask[0, 1] = mask[:, 2] = 1
        file["FSMissingGroup/FSMissingDataSet"] = mask
    return path


class Site:
    def __init__(self, root):
        self.root = root
        self.files = {}

    def path(self, fs, day):
        self.files[fs] = f"{fs}/%Y-%m-%d.hdf5"
        return self.root / fs / f"{day}.hdf5"

    def add(self, fs, day, step, datasets, start=None, **options):
        return write_tts(self.path(fs, day), start or epoch(day), step, datasets, **options)

    def add_whole_day(self, fs, day, step, columns, per_second=1):
        rows = (epoch(day, 1) - epoch(day)) // step
        self.add(fs, day, step, traffic(columns, np.full((rows, len(columns)), per_second * step)))

    def finish(self, **more):
        config = {"timezone": str(ZONE), "hdf5_files": self.files, **more}
        (self.root / "tokiofs.conf").write_text(json.dumps(config))


def add_plain_cases(site):
    site.add("lab", "2024-01-10", 5, {
        **traffic(OSTS, [[10, 0], [MISSING, 5], [MISSING, MISSING], [20, 40]]),
        "mdtargets/opens": (["mds", "mds"], [[5, 10], [0, MISSING], [MISSING, MISSING], [5, 5]]),
        "mdtargets/closes": (["mds", "mds"], [[5, 0]] * 4),
        "dataservers/cpuload": (["oss1"], [[10], [20], [MISSING], [60]]),
        "dataservers/memused": (["oss1"], [[50]] * 4),
        "dataservers/memfree": ([], [[MISSING]] * 4),
        "fullness/bytes": (OSTS, [[1, 2]] * 3 + [[25, 75]]),
        "fullness/bytestotal": (OSTS, [[100, 100]] * 4)})
    site.add("odd", "2024-01-10", 5, traffic(
        ["=SUM(A1)", 'a,"b"'], [[np.nan, -5, MISSING], [np.inf, 2.0 ** 70, MISSING]]))
    site.add("one-row", "2024-01-10", 30, traffic(OSTS, [[30, 60]]))

    site.add_whole_day("range", "2024-01-10", 3600, ["OST0000", "OST0001"])
    site.add_whole_day("range", "2024-01-12", 3600, ["OST0002", "OST0000"], per_second=2)
    site.add_whole_day("steps", "2024-01-10", 600, ["OST0000"])
    site.add_whole_day("steps", "2024-01-11", 1800, ["OST0000"])
    for day in "2024-03-09", "2024-03-10", "2024-03-11", "2024-11-03", "2024-11-04":
        site.add_whole_day("clocks", day, 1800, ["OST0000"])
    site.add("utc", "2024-01-11", 3600, traffic(["OST0000"], [[1]] * 24),
             start=epoch("2024-01-10T16:00"))
    site.add("phases", "2024-01-10", 60, traffic(["OST0000"], [[1], [2], [4]]),
             start=epoch("2024-01-10T23:57:40"))
    site.add("phases", "2024-01-11", 60, traffic(["OST0000"], [[8], [16]]))
    site.add("large", "2024-01-10", 5, {"datatargets/readbytes": (
        [f"OST{index:04x}" for index in range(100)], np.arange(300000).reshape(3000, 100))})
    wide = [f"a-long-name-for-a-server.example.org:lun{index}" for index in range(3000)]
    site.add("wide", "2024-01-10", 5, traffic(wide, np.arange(9000).reshape(3, 3000)),
             libver="latest")

    write_h5lmt(site.path("h5lmt", "2024-01-10"), epoch("2024-01-10"), osts=2)
    write_h5lmt(site.path("h5lmt", "2024-01-11"), epoch("2024-01-11"), osts=4)
    write_h5lmt(site.path("h5lmt", "2024-01-12"), epoch("2024-01-12"), osts=2, steps=9)


def add_damaged_cases(site):
    def sound(day):
        rows = np.random.default_rng(1).integers(0, 1 << 30, (300, 2))
        return site.add("damaged", day, 5, traffic(OSTS, rows), chunks=(100, 2), compression="gzip")

    sound("2024-01-01")
    sound("2024-01-02").write_text("not HDF5\n")
    path = sound("2024-01-03")
    path.write_bytes(path.read_bytes()[:-700])

    path = sound("2024-01-04")
    with h5py.File(path) as file:
        chunk = file["datatargets/readbytes"].id.get_chunk_info(2)
    with open(path, "r+b") as file:
        file.seek(chunk.byte_offset + chunk.size // 2)
        file.write(b"\xff" * 4)

    with h5py.File(sound("2024-01-05"), "r+") as file:
        file["datatargets/timestamps"][7] += 1
    with h5py.File(sound("2024-01-06"), "r+") as file:
        file["datatargets/readbytes"].attrs["columns"] = np.array(["a", "b", "c"], "S")
    with h5py.File(sound("2024-01-07"), "r+") as file:
        times = file["datatargets"].pop("timestamps")[:200]
        file["datatargets/timestamps"] = times
    with h5py.File(sound("2023-12-30"), "r+") as file:
        file.move("datatargets/timestamps", "timestamps")
        file.move("datatargets", "other")
    with h5py.File(sound("2023-12-31"), "r+") as file:
        file.copy("datatargets", "mdtargets")
        file["mdtargets/timestamps"][7] = -1
    with h5py.File(sound("2024-01-08"), "r+") as file:
        del file.attrs["version"]

    path = site.add("unwritten", "2024-01-10", 5, traffic(OSTS, [[1, 1]] * 2))
    with h5py.File(path, "r+") as file:
        del file["datatargets/readbytes"]
        dataset = file.create_dataset("datatargets/readbytes", (2, 2), float, chunks=(1, 2),
                                      compression="gzip")
        dataset.attrs["columns"] = OSTS
        dataset[1] = [3, 0]


def main():
    site = Site(Path(sys.argv[1]))
    add_plain_cases(site)
    add_damaged_cases(site)
    site.finish(lfsstatus_fullness_files="osts.txt", lfsstatus_map_files="ost-map.txt",
                lfsstatus_fullness_providers=["nersc_lfsstate", "hdf5"])


if __name__ == "__main__":
    main()
