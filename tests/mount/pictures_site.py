#!/usr/bin/python3
"""Writes the small site that pictures.bats mounts: pictures_site.py FOLDER"""
import json
import sys
from pathlib import Path

import numpy as np

from series_site import MISSING, epoch, traffic, write_tts

GIB = 2.0 ** 30
SITE = Path(sys.argv[1])


def add(fs, day, step, names, rows):
    write_tts(SITE / day / f"{fs}.hdf5", epoch(day), step, traffic(names, rows))


def osts(count):
    return [f"lab-OST{index:04x}" for index in range(count)]


def lfs_df(at, used):
    lines = [f"BEGIN {at}"]
    for index, kib in enumerate(used):
        name = f"lab-OST{index:04x}_UUID"
        lines.append(f"{name} : inactive device" if kib is None else
                     f"{name} 1000 {kib} {1000 - kib} {kib // 10}% /lab[OST:{index}]")
    return "\n".join(lines) + "\n"


# OST 0 idles, OST 1 trickles, OST 2 has one burst at 18:00 and OST 3 is silent after 21:00. None
# reports from 06:00 to 09:00.
day = np.zeros((17280, 4))
day[:, 1] = 5 * 1024
day[12960, 2] = 5 * 3 * GIB
day[15120:, 3] = MISSING
day[4320:6480] = MISSING
add("lab", "2024-03-05", 5, osts(4), day)

# An autumn day of 25 hours, with a burst at noon.
autumn = np.zeros((300, 1))
autumn[13 * 12] = 300 * GIB
add("lab", "2024-11-03", 300, osts(1), autumn)

wide = np.ones((10, 1000))
wide[7, 999] = GIB
add("wide", "2024-03-05", 60, osts(1000), wide)
add("named", "2024-03-05", 5, ["nsd-server-01.example.org:lun7"], day[:, 2:3])
add("odd", "2024-03-05", 60, ["<b>\"'&", "\033[31m"], np.ones((10, 2)))
(SITE / "2024-03-05/broken.hdf5").write_text("not HDF5")

hours = [*range(6), *range(12, 24)]
(SITE / "2024-03-05/osts.txt").write_text("".join(
    lfs_df(epoch("2024-03-05") + hour * 3600, [200, 950 if hour == 15 else 500, None])
    for hour in hours))

(SITE / "tokiofs.conf").write_text(json.dumps({
    "timezone": "America/Los_Angeles",
    "hdf5_files": {fs: f"%Y-%m-%d/{fs}.hdf5" for fs in ("lab", "wide", "named", "odd", "broken")},
    "lfsstatus_fullness_files": "%Y-%m-%d/osts.txt",
    "darshan_log_dirs": "logs",
}))
