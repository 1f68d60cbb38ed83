"""diagnosis.py TOKIOFS TRUTH FOLDER...: scores each row of TRUTH whose log is under a FOLDER.

Prints each rule that is broken, and then how many hold.
"""
import csv
import hashlib
import json
import pathlib
import re
import subprocess
import sys


def blob_id(path):
    data = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def find_logs(folders):
    """Each log by its git blob id, and each folder of logs by its name."""
    found = {}
    for folder in folders:
        for path in pathlib.Path(folder).rglob("*.darshan"):
            found[blob_id(path)] = path
            found[path.parent.name] = path.parent
    return found


def rules(row, diagnosis):
    """Yields the name of each rule that the row has, and whether it holds."""
    findings = diagnosis["findings"]
    codes = [finding["code"] for finding in findings]
    accepted, forbidden = row["accept"].split("|"), row["forbid"].split("|")
    if row["truth"] == "healthy":
        is_little = diagnosis["verdict"] == "little_io" and diagnosis["io_pct"] < 1
        yield "healthy", (all((finding["cost_pct"] or 0) <= 10 for finding in findings)
                          and (is_little or bool(diagnosis["passed"])))
    else:
        yield "problem", bool(codes) and codes[0] in accepted

    commands = " ".join(finding["command"] or "" for finding in findings)
    advised = ["no_collectives"] if re.search(r"MPI_File_\w+_all", commands) else []
    yield "forbidden", not set(codes + advised) & set(forbidden)

    if row["pair"]:
        saved_s = float(re.search(r"saved ([\d.]+) s$", row["evidence"])[1])
        priced = [findings[codes.index(code)] for code in accepted if code in codes] + findings
        yield "pair", bool(priced) and saved_s / 2 <= (priced[0]["cost_s"] or 0) <= saved_s * 2


def main(tokiofs, truth, *folders):
    logs = find_logs(folders)
    results = []
    with open(truth, newline="") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            path = logs.get(row["blob"]) or logs.get(row["path"].rpartition("/")[2])
            if not path:
                continue
            answer = subprocess.check_output(
                [tokiofs, "cat", "--darshan", str(path), f"jobs/{row['jobid']}/diagnosis.json"])
            for name, holds in rules(row, json.loads(answer)):
                results.append(holds)
                if not holds:
                    print(f"{row['path']}: the rule '{name}' is broken")
    print(f"{sum(results)} of {len(results)} rules hold")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
