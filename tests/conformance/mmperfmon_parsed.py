#!/usr/bin/python3
"""mmperfmon_parsed.py PARSED STEP WINDOW...: checks pytokio's parsed/ values.

They are as mmperfmon printed them, so each belongs one step earlier, and a server's load is the
sum of its user and system time. A value may be in the group for data or for metadata.
"""
import lzma
import sys
from pathlib import Path

from series_compare import read_cells

DATASETS = {
    "cpu_user": "cpuuser", "cpu_sys": "cpusys", "load": "cpuload",
    "mem_free_bytes": "memfree", "mem_total_bytes": "memtotal",
    "net_r_bytes": "netinbytes", "net_s_bytes": "netoutbytes",
    "gpfs_nsdds_bytes_read": "readbytes", "gpfs_nsdds_bytes_written": "writebytes",
    "gpfs_fs_bytes_read": "readbytes", "gpfs_fs_bytes_written": "writebytes",
    "gpfs_fs_read_ops": "readops", "gpfs_fs_write_ops": "writeops",
}


def read_references(folder, step):
    references = {}
    for path in folder.glob("*.csv.xz"):
        with lzma.open(path, "rt", newline="") as file:
            cells = read_cells(file)[1]
        references[path.name.split(".")[0]] = {(at - step, name): value
                                               for (at, name), value in cells.items()}
    if "cpu_user" in references:
        references["load"] = {key: value + references["cpu_sys"][key]
                              for key, value in references["cpu_user"].items()}
    return references


def read_mounted(windows, dataset):
    cells = {}
    for window in windows:
        for path in window.glob(f"series/*/{dataset}.csv"):
            with open(path.with_suffix(".epoch.csv")) as file:
                cells.update(read_cells(file)[1])
    return cells


def main(parsed, step, *windows):
    references = read_references(Path(parsed), int(step))
    for metric, expected in references.items():
        got = read_mounted(map(Path, windows), DATASETS[metric])
        if not expected or got != expected:
            sys.exit(f"{metric}: {sorted(expected.items() ^ got.items())[:4]}")
    print(f"{len(references)} agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
