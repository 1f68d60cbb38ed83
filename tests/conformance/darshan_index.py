"""Compares an index or a scoreboard with pytokio's: darshan_index.py CHECK OURS EXPECTED."""
import csv
import json
import math
import sqlite3
import sys

JOINED = "SELECT * FROM summaries JOIN headers USING (log_id) JOIN mounts USING (fs_id)"


def query(path, sql):
    db = sqlite3.connect(path)
    db.row_factory = sqlite3.Row
    return [dict(row) for row in db.execute(sql)]


def without_ids(row):
    return {key: value for key, value in row.items() if key not in ("log_id", "fs_id")}


def agrees(column, ours, theirs):
    if column.startswith("f_"):
        if theirs is not None and theirs > 0:
            return math.isclose(ours, theirs, abs_tol=1e-6)
        # In pytokio a 0 or -1 hides any true least start, but never a greatest end.
        return ours is None or ("_start_" in column and ours > 0)
    if column.endswith("_files") and theirs is not None:
        return min(theirs, 1) <= ours <= theirs  # files are counted, not records
    return ours == (None if isinstance(theirs, int) and theirs < 0 else theirs)


def tables(path, expected):
    for table, key in ("headers", "filename"), ("mounts", "mountpt"):
        ours = {row[key]: without_ids(row) for row in query(path, f"SELECT * FROM {table}")}
        assert ours == {row[key]: without_ids(row) for row in expected[table]}, ours

    names = {row["log_id"]: row["filename"] for row in expected["headers"]}
    mounts = {row["fs_id"]: row["mountpt"] for row in expected["mounts"]}
    ours = {(row["filename"], row["mountpt"]): row for row in query(path, JOINED)}
    assert len(ours) == len(expected["summaries"]), sorted(ours)
    for row in expected["summaries"]:
        key = names[row["log_id"]], mounts[row["fs_id"]]
        for column, value in without_ids(row).items():
            assert agrees(column, ours[key][column], value), (key, column, ours[key][column], value)


def scoreboard(folder, expected):
    for group, file, columns in (
        ("per_user", "top_users.csv", ["user"]),
        ("per_exe", "top_apps.csv", ["app"]),
        ("per_fs", "top_filesystems.csv", ["filesystem"]),
        ("per_user_exe_fs", "usage.csv", ["user", "app", "filesystem"]),
    ):
        with open(f"{folder}/{file}", newline="") as text:
            rows = list(csv.DictReader(text))
        ours = [[int(row["read_bytes"]), int(row["write_bytes"]), int(row["logs"]),
                 "|".join(row[column] for column in columns)] for row in rows]
        named = [row[:4] for row in expected[group] if row[3] is not None]
        assert [row for row in ours if row in named] == named, (group, ours)

        # The rest are pytokio's one nameless row.
        nameless = [row for row in expected[group] if row[3] is None]
        rest = [row for row in ours if row not in named]
        for i in 0, 1:
            assert sum(row[i] for row in rest) == sum(row[i] for row in nameless), (group, rest)


def mounts(path, expected):
    programs = {"sample.darshan": "vpicio_uni", "sample-2.darshan": "dbscan_read"}
    rows = query(path, JOINED)
    for name, usage in expected.items():
        for mount, figures in usage.items():
            [row] = [row for row in rows if row["mountpt"] == mount
                     and (row["filename"] == name or row["exename"] == programs.get(name))]
            assert [row["bytes_read"], row["bytes_written"]] == list(figures.values()), row


if __name__ == "__main__":
    check = {"tables": tables, "scoreboard": scoreboard, "mounts": mounts}[sys.argv[1]]
    with open(sys.argv[3]) as reference:
        check(sys.argv[2], json.load(reference))
