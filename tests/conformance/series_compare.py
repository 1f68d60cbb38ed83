#!/usr/bin/python3
"""Compares a folder of reference answers with the same series on a mount.

    series_compare.py $SHARED/data/timeseries/expected/SAMPLE $MNT/fs/NAME/WINDOW

Each <group>.<name>.csv.xz, or its namesake in corrected/, must match series/<group>/<name>.csv.
Columns are matched by name and rows by time; a cell that one side lacks counts as missing there.
"""
import argparse
import csv
import fnmatch
import json
import lzma
import math
import os
import sys
from pathlib import Path

KIB_DATASETS = ("fullness.bytes", "fullness.bytestotal")


def read_cells(lines, scale=1):
    """The column names, and {(time, column): value} for the cells that are there."""
    header, *rows = csv.reader(lines)
    cells = {(int(row[0]), name): float(text) * scale
             for row in rows for name, text in zip(header[1:], row[1:]) if text}
    return header[1:], cells


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def is_near(got, expected, tolerance):
    if got is None or expected is None:
        return got is expected
    return math.isclose(got, expected, rel_tol=tolerance, abs_tol=tolerance)


def compare_dataset(reference, dataset, options):
    with lzma.open(reference, "rt", newline="") as file:
        names, expected = read_cells(file, 1024 if dataset in KIB_DATASETS else 1)
    with open(options.window / "series" / f"{dataset.replace('.', '/')}.epoch.csv") as file:
        got_names, got = read_cells(file)

    if any(fnmatch.fnmatch(dataset, glob) for glob in options.by_position):
        renamed = dict(zip(got_names, names))
        got = {(at, renamed.get(name, name)): value for (at, name), value in got.items()}
        got_names = [renamed.get(name, name) for name in got_names]
    if sorted(names) != sorted(got_names):
        yield f"columns differ: {sorted(set(names) ^ set(got_names))[:5]}"

    for key in sorted(expected.keys() | got.keys()):
        if not is_near(got.get(key), expected.get(key), options.tolerance):
            yield f"{key}: expected {expected.get(key)}, got {got.get(key)}"


def compare_sums(options):
    """summarize_tts.json, in which nothing at all adds up to 0, against three of our files."""
    reference = json.loads((options.expected / "summarize_tts.json").read_text())
    summary = json.loads((options.window / "summary.json").read_text())
    rows = {row["timestamp"]: row for row in read_rows(options.window / "io.epoch.csv")}
    targets = {row["target"]: row for row in read_rows(options.window / "targets.csv")}

    pairs = []
    for way, total in ("read", "fs_tot_bytes_read"), ("write", "fs_tot_bytes_written"):
        key = f"{way}_bytes"
        pairs.append((total, summary[total], reference["total"][key]))
        for at, sums in reference["timesteps"].items():
            rate = float(rows.get(at, {}).get(f"{key}_per_s") or 0)
            pairs.append((f"{key} at {at}", rate * summary["step_s"], sums[key]))
        for column, sums in reference["columns"].items():
            target = targets.get(column) or targets[column.rsplit("-", 1)[-1]]
            # targets.csv has whole bytes.
            if abs(float(target[key] or 0) - sums[key]) > 0.5:
                pairs.append((f"{key} of {column}", float(target[key] or 0), sums[key]))
    for what, got, expected in pairs:
        if not is_near(got, expected, 1e-12):
            yield f"{what}: expected {expected}, got {got}"


def comparisons(options):
    for reference in sorted(options.expected.glob("*.csv.xz")):
        dataset = reference.name[:-len(".csv.xz")]
        corrected = reference.parent / "corrected" / reference.name
        if not any(fnmatch.fnmatch(dataset, glob) for glob in options.skip):
            yield dataset, compare_dataset(corrected if corrected.exists() else reference, dataset,
                                           options)
    if options.sums:
        yield "summarize_tts.json", compare_sums(options)


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("expected", type=Path)
    parser.add_argument("window", type=Path)
    parser.add_argument("--tolerance", type=float, default=0, help="relative; exact by default")
    parser.add_argument("--skip", action="append", default=[], metavar="GLOB",
                        help="datasets to leave out, as in '*.cpuload'")
    parser.add_argument("--by-position", action="append", default=[], metavar="GLOB",
                        help="datasets whose columns are rightly named otherwise")
    parser.add_argument("--sums", action="store_true", help="check summarize_tts.json too")
    options = parser.parse_args()

    compared = failed = 0
    for name, differences in comparisons(options):
        found = list(differences)
        compared += 1
        failed += bool(found)
        for difference in found[:5]:
            print(f"{name}: {difference}", file=sys.stderr)
    print(f"{compared} compared, {failed} differ")
    return os.EX_OK if compared and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
