#!/usr/bin/python3
"""Writes, with h5py, the HDF5 files that extras.bats mounts: extras_site.py FOLDER"""
import sys
from pathlib import Path

import h5py
import numpy as np
from series_site import MISSING, OSTS, epoch, traffic, write_h5lmt, write_tts


def day(fs, date, datasets, step=60):
    return h5py.File(write_tts(ROOT / fs / f"{date}.hdf5", epoch(date), step, datasets), "a")


def add_oddities(file, start):
    file["timestamps"] = start + 30 * np.arange(2)
    file["at_root"] = np.array([7, 8], "i2")
    file["racks/7/timestamps"] = start + 60 * np.arange(2)
    file["racks/7/power.missing"] = np.array([[1.5, 2], [3, 4]], "f4")
    file["datatargets"].create_dataset(b"=a,\n\xff", data=[1, 2, 3])
    file["datatargets/.."] = [4, 5, 6]

    file["datatargets/timestamps_slow"] = start + 120 * np.arange(2)
    file["datatargets/slow"] = [10, 20]
    file["datatargets/slow"].attrs["timestamps"] = "datatargets/timestamps_slow"

    file["datatargets/cube"] = np.zeros((3, 2, 2))
    file["datatargets/number"] = 3
    file["datatargets/short"] = [1]
    file["datatargets/words"] = ["a", "b", "c"]
    file["datatargets/" + "x" * 300] = [1, 2, 3]
    file["notes/no_times"] = [1, 2, 3]
    file["datatargets/loop"] = file["/"]
    file["datatargets/alias"] = h5py.SoftLink("/datatargets/depth")
    file["datatargets/elsewhere"] = h5py.ExternalLink("2024-01-11.hdf5", "/datatargets/depth")


ROOT = Path(sys.argv[1])
BYTES = traffic(OSTS, [[1, 2], [3, 4], [5, 6]])
DEPTH = {**BYTES, "datatargets/depth": (OSTS, [[1, -2], [MISSING, 0], [5, 6]])}
LATER = {**BYTES, "datatargets/depth": (OSTS[1:], [[9], [9], [9]])}

with day("lab", "2024-01-10", DEPTH) as first:
    first["datatargets/depth"].attrs["units"] = "requests"
    add_oddities(first, epoch("2024-01-10"))
with day("lab", "2024-01-11", LATER) as second:
    second["datatargets/depth"].attrs["units"] = "requests"
with day("lab", "2024-01-12", LATER) as third:
    third["datatargets/depth"].attrs["units"] = "KiB"

day("alone", "2024-01-10", {"cooling/inlet": (["rack1"], [[18], [19]])}).close()
write_h5lmt(ROOT / "old" / "2024-01-10.hdf5", epoch("2024-01-10"), 2)

for date, count in (("2024-01-10", 300), ("2024-01-11", 10001)):
    with day("many", date, BYTES) as many:
        many["datatargets/d0"] = [1, 2, 3]
        for number in range(1, count):
            many[f"datatargets/d{number}"] = many["datatargets/d0"]

# Half-hour rows. The second server misses the first, and nothing has the second hour's loads.
LOADS = {**traffic(OSTS, [[1, 1]] * 4),
         "dataservers/cpuload": (["a", "b"], [[10, MISSING], [30, 60]] + [[MISSING] * 2] * 2),
         "mdservers/cpuload": (["m"], [[0], [0], [5], [7]])}
day("cpu", "2024-01-10", LOADS, 1800).close()
with day("cpu", "2024-01-11", LOADS, 1800) as damaged:
    damaged["dataservers/timestamps"][2] += 1
