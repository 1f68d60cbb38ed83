"""archive.py CHECK FOLDER EXPECTED [ARGUMENT]: a folder of hpss/ or ssd/ against pytokio's answers,
with pytokio's faults put right."""
import collections
import csv
import json
import lzma
import math
import re
import sys
import tarfile


def load(path):
    with (lzma.open if path.endswith(".xz") else open)(path, "rt") as file:
        return json.load(file)


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def same(got, want, where=""):
    if isinstance(want, dict):
        assert set(got) == set(want), f"{where}: keys differ: {set(got) ^ set(want)}"
        for key in want:
            same(got[key], want[key], f"{where}/{key}")
    elif isinstance(want, list):
        assert len(got) == len(want), f"{where}: {len(got)} items, expected {len(want)}"
        for index, pair in enumerate(zip(got, want)):
            same(*pair, f"{where}/{index}")
    elif isinstance(want, float):
        assert math.isclose(got, want, rel_tol=1e-9, abs_tol=1e-9), f"{where}: {got} != {want}"
    else:
        assert got == want, f"{where}: {got!r} != {want!r}"


def same_row(row, record, columns, where):
    for key, want in record.items():
        cell = row[columns.get(key, key)]
        same(cell if isinstance(want, str) else json.loads(cell), want, f"{where}/{key}")


LOG_COLUMNS = {
    "end_timestamp": "end",
    "start_timestamp": "start",
    "bytes_sec": "bytes_per_s",
    "bytes_sec_resolution": "resolution_bytes_per_s",
    "duration_sec": "duration_s",
    "duration_sec_resolution": "duration_resolution_s",
    "access_latency_sec": "access_latency_s",
    "access_latency_sec_resolution": "access_latency_resolution_s",
}


def check_hsi(folder, expected):
    want = load(f"{expected}/hsilog.json")
    for record in want["htar"]:  # pytokio leaves the rate in kB/s
        record["bytes_sec"] *= 1000
        record["bytes_sec_resolution"] *= 1000
    for client, records in want.items():
        got = rows(f"{folder}/{client}.epoch.csv")
        same(len(got), len(records), client)
        for row, record in zip(got, records):
            same_row(row, record, LOG_COLUMNS, client)
            assert all(key in record or not row.get(key) for key in ("dest_path", "account_id"))


def check_ftp(folder, expected):
    for client, records in load(f"{expected}/ftplog.json").items():
        got = [row for row in rows(f"{folder}/ftp.epoch.csv") if row["client"] == client]
        same(len(got), len(records), client)
        for row, record in zip(got, records):
            # pytokio documents this rate, but does not compute it.
            record["bytes_sec"] = record["bytes"] / record["duration_sec"]
            same_row(row, record, LOG_COLUMNS | {"hpss_uid": "user"}, client)
            start = record["end_timestamp"] - record["duration_sec"]
            same(row["start"], f"{start:.6f}")


def as_name(heading):
    heading = re.sub("secs$", "_s", heading.replace("%", "_pct"))
    return re.sub(r"\W+", "_", heading).strip("_")


def check_table(folder, title, systems):
    want = []
    for system, tables in systems.items():
        table = tables[title]
        if isinstance(table, dict):
            key = {"application": "client", "report": "sc"}.get(title.split()[-1], "host")
            table = [{key: name} | row for name, row in table.items() if name != "total"]
        want += [{"date": "2018-08-09", "system": system} | row for row in table]
    got = rows(f"{folder}/{as_name(title)}.csv")
    same(len(got), len(want), title)
    names = list(got[0])[1:4]
    got.sort(key=lambda row: [row[name] for name in names if name in ("system", names[1], "app")])
    want.sort(key=lambda row: [row[name] for name in names if name in ("system", names[1], "app")])
    for row, record in zip(got, want):
        record = {as_name(key): cell for key, cell in record.items() if not key.endswith("time")}
        same(row.pop("notes"), "", title)
        same(set(row), set(record), title)
        same_row(row, record, {}, title)


def check_report(folder, expected):
    want = load(f"{expected}/daily.json")
    for tables in want.values():  # pytokio's key for the total is the empty string
        tables["migration purge report"]["total"] = tables["migration purge report"].pop("")
        for row in tables["tape drive report"]:
            row["mnt%"] = float(row["mnt%"])
    same(load(f"{folder}/report.json"), want | {"date": "2018-08-09"})
    for title in want["archive"]:
        check_table(folder, title, want)


def readings(tarball):
    """Each device's readings of the three values on which its files disagree."""
    found = collections.defaultdict(list)
    labels = {"EnduranceAnalyzer": "endurance_analyzer", "DataUnitsRead": "data_units_read",
              "HostReadCommands": "host_read_commands"}
    with tarfile.open(tarball) as tar:
        for member in filter(lambda member: member.size, tar):
            text = tar.extractfile(member).read().decode()
            serial = re.search(r"(\S+) -\n", text)[1]
            for label, value in re.findall(r"^(.*) : (\S+)", text, re.M):
                if key := labels.get(label.replace(" ", "")):
                    found[serial, key].append(int(value, 16) if "x" in value else float(value))
    return found


def without_units(dump):
    for device in dump.values():  # pytokio leaves the unit in the value
        for key, unit in (("temperature", "Celsius"), ("endurance_analyzer", "years")):
            if isinstance(device[key], str):
                device[key] = float(device[key].split()[0])
            device[f"{key}_unit"] = unit
    return dump


def check_devices(folder, reference, tarball=None):
    want = without_units(load(reference))
    for (serial, key), values in (readings(tarball) if tarball else {}).items():
        device = want[serial]
        assert device[key] is None or device[key] in values
        device[key] = max(values)  # pytokio takes whichever reading the tarball has last
        device["data_units_read_bytes"] = device["data_units_read"] * 512000
        device["bootloader"] = "8B1B0130"  # a version, which pytokio reads as a hex number
    same(load(f"{folder}/devices.json"), want)
    got = rows(f"{folder}/devices.epoch.csv")
    same([row["serial"] for row in got], sorted(want))
    for row in got:
        device = want[row.pop("serial")]
        same(row.pop("notes"), "")
        same_row(row, {key: device[key] for key in row}, {}, "devices.csv")


def corrected_diff(expected, name):
    """tokiofs makes numbers of two keys, and gives each a unit."""
    want = load(f"{expected}/{name}.json")
    old, new = (without_units(load(f"{expected}/sample_nersc_isdct{which}-json.parsed.json.xz"))
                for which in ("-1", ""))
    for serial, changes in want["devices"].items():
        for key in ("temperature", "endurance_analyzer"):
            changes.pop(key, None)
            if (change := new[serial][key] - old[serial][key]) or "zeros" in name:
                changes[key] = change
            if "zeros" in name:
                changes[f"{key}_unit"] = ""
    return want


def check_changes(folder, expected):
    errors = load(f"{expected}/diff-errors.json")
    for file, name in (("changes-all", "diff-with-zeros"), ("changes", "diff")):
        got, want = load(f"{folder}/{file}.json"), corrected_diff(expected, name)
        same({key: got[key] for key in want}, want, file)
        same(got["errors"], errors, file)  # only counters that changed are errors

    reduced = load(f"{expected}/diff-reduced.json")
    for key in ("temperature", "endurance_analyzer"):
        values = [changes[key] for changes in want["devices"].values() if key in changes]
        reduced |= {f"count_{key}": len(values), f"sum_{key}": sum(values),
                    f"min_{key}": min(values), f"max_{key}": max(values),
                    f"ave_{key}": sum(values) / len(values)}
    same(got["reduced"], reduced)
    # Sizes are in bytes, and write amplification is that of the interval, not of the lifetime.
    same(got["workload"], {
        "read_bytes": reduced["sum_data_units_read_bytes"],
        "write_bytes": reduced["sum_data_units_written_bytes"],
        "read_ops": reduced["sum_host_read_commands"],
        "write_ops": reduced["sum_host_write_commands"],
        "write_amplification_factor": reduced["sum_smart_nand_bytes_written_raw"]
        / reduced["sum_smart_host_bytes_written_raw"],
    })


globals()[f"check_{sys.argv[1]}"](*sys.argv[2:])
