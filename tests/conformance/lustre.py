"""Compares a mount of the sample site with pytokio's answers for Lustre's logs.

Usage: lustre.py CHECK MOUNT EXPECTED_FOLDER
"""

import csv
import datetime
import json
import lzma
import math
import sys

CHECK, MOUNT, EXPECTED = sys.argv[1:]
FILESYSTEMS = ["snx11025", "snx11035", "snx11036", "snx11168"]
WHEN = "2017-03-20..2017-03-21"


def expected(name):
    opener = lzma.open if name.endswith(".xz") else open
    with opener(f"{EXPECTED}/{name}", "rt") as file:
        return list(csv.DictReader(file)) if ".csv" in name else json.load(file)


def mounted(*names):
    for fs in FILESYSTEMS:
        for name in names:
            with open(f"{MOUNT}/fs/{fs}/{WHEN}/{name}.epoch.csv") as file:
                yield from ({"fs": fs, **row} for row in csv.DictReader(file))


def pick(row, keys):
    return tuple(row[key] for key in keys.split())


def same(ours, theirs):
    ours, theirs = sorted(ours), sorted(theirs)
    assert len(ours) == len(theirs) > 0, (len(ours), len(theirs))
    for one, other in zip(ours, theirs):
        assert one == other, (one, other)


def fullness():
    same((pick(row, "timestamp fs target total_bytes used_bytes avail_bytes")
          for row in mounted("ost_fullness", "mdt_fullness")),
         (pick(row, "timestamp fs target")
          + tuple(str(int(kib) * 1024) for kib in pick(row, "total_kib used_kib remaining_kib"))
          for row in expected("ost-fullness.csv.xz")))


def summaries():
    """At every seventh stamp, as the last sample of a window that ends just after it."""
    rows = expected("fullness-summaries.csv")[::7]
    assert len(rows) == 40
    for row in rows:
        stamp, fs = int(row.pop("timestamp")), row.pop("fs")
        end = datetime.datetime.fromtimestamp(stamp + 1, datetime.timezone.utc)
        with open(f"{MOUNT}/fs/{fs}/{end:%FT00:00}Z..{end:%FT%T}Z/fullness.json") as file:
            ours = json.load(file)
        assert ours["ost_actual_timestamp"] == stamp
        for key, value in row.items():
            agrees = ours[key] == value if key.endswith("name") else math.isclose(
                ours[key], float(value), rel_tol=1e-13)
            assert agrees, (stamp, fs, key, ours[key], value)


def ost_map():
    same((pick(row, "timestamp fs target server nid") for row in mounted("ost_map")),
         (pick(row, "timestamp fs target target_ip nid") for row in expected("ost-map.csv.xz")))


def failovers():
    same((pick(row, "timestamp fs finding server usual_osts targets")
          for row in mounted("failovers")),
         ((stamp, fs, "overloaded", server, str(found["mode"]), " ".join(sorted(osts)))
          for stamp, sample in expected("ost-map.failovers.json").items()
          for fs, found in sample.items() for server, osts in found["abnormal_ips"].items()))
    theirs = expected("failover-summaries.csv")
    keys = [key for key in theirs[0] if key != "fs"]
    same(*(((row["fs"], *(float(row[key]) for key in keys)) for row in rows)
           for rows in (mounted("failover_counts"), theirs)))


globals()[CHECK]()
