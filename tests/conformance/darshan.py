"""Compares the files under jobs/ID/darshan/ with what Darshan's own tools print.

    darshan.py site DATA SITE      lays each log out as a system of its own
    darshan.py CHECK DATA MOUNT    CHECK is "layouts" or one of CHECKS

DATA is the shared folder. The references' own faults are listed in section 8 of its
formats/darshan.md, and each is allowed for here by name.
"""

import csv
import itertools
import json
import lzma
import math
import shutil
import struct
import sys
import zlib
from pathlib import Path

REVERSED_BY_PARSER = {"POSIX_F_META_TIME", "POSIX_F_MAX_READ_TIME", "POSIX_F_MAX_WRITE_TIME"}
SPOILT_IN_TOTALS = REVERSED_BY_PARSER | {"POSIX_MAX_READ_TIME_SIZE", "POSIX_MAX_WRITE_TIME_SIZE"}
ZEROED_BY_PARSER = {"POSIX_F_VARIANCE_RANK_TIME", "POSIX_F_VARIANCE_RANK_BYTES"}
FILE_CLASSES = ("total", "read_only", "write_only", "read_write", "unique", "shared")
SLOTS = {"POSIX": 1, "MPI-IO": 2, "H5F": 3, "H5D": 4, "PNETCDF_FILE": 5, "PNETCDF_VAR": 6,
         "BG/Q": 7, "STDIO": 9, "MDHIM": 12, "DFS": 16, "DAOS": 17}


def expect(ours, theirs, *where):
    if ours != theirs:
        sys.exit(f"{where}: we give {ours!r}, the reference {theirs!r}")


def key_of(module):
    return "".join(filter(str.isalnum, module)).lower()


def as_printed(value):
    """A value as darshan-parser prints it when it is a double."""
    return f"{float(value):.6f}"


def rows_of(path):
    with open(path, newline="") as table:
        yield from csv.DictReader(table)


class Log:
    def __init__(self, path, system, mount):
        self.path = path
        with lzma.open(path.with_suffix(".parser.txt.xz"), "rt") as reference:
            self.jobid = next(line.split()[2] for line in reference if line.startswith("# jobid:"))
        self.folder = mount / f"jobs/{self.jobid}@{system}/darshan/logs" / path.name
        self.header = self.document("header.json")["logs"][0]

    def document(self, name):
        return json.loads((self.folder / name).read_text())

    def reference(self, kind="parser"):
        path = self.path.with_suffix(f".{kind}.txt.xz")
        return lzma.decompress(path.read_bytes()).decode().splitlines() if path.exists() else []

    def sections(self):
        """The reference's lines after the counters, for each module that has totals."""
        found, lines = {}, []
        for line in self.reference():
            if line.startswith("# ") and line.endswith(" module data"):
                lines = found[key_of(line.split()[1])] = []
            elif line.startswith(("#", "total_")):
                lines.append(line)
        return {key: lines for key, lines in found.items() if any("# total:" in x for x in lines)}

    def posix_version(self):
        return self.header["modules"]["posix"]["version"]

    def parser_reverses(self):
        return self.header["byte_order"] == "big" and self.posix_version() <= 3

    def is_garbled(self, counter):
        return (self.header["version"] == "3.20" and counter.startswith(("POSIX", "MPIIO", "H5D"))
                and counter.split("_")[1][:-1] in ("ACCESS", "STRIDE"))


def check_header(log):
    lines = log.reference()
    facts = dict(line[2:].partition(": ")[::2] for line in lines if line.startswith("# "))
    for key, label in (("version", "darshan log version"), ("compression", "compression method"),
                       ("exe", "exe"), ("uid", "uid"), ("jobid", "jobid"), ("nprocs", "nprocs"),
                       ("start_time", "start_time"), ("end_time", "end_time")):
        expect(str(log.header[key]), facts[label], log.path, key)
    expect(f"{log.header['run_time_s']:.4f}", facts["run time"], log.path)
    expect([f"# metadata: {key} = {value}" for key, value in log.header["metadata"].items()],
           [line for line in lines if line.startswith("# metadata: ")], log.path)
    for module in log.header["modules"].values():
        expect(f"{module['stored_bytes']} bytes (compressed), ver={module['version']}",
               facts[module["name"] + " module"], log.path)
    mounts = [tuple(line.split("\t")[1:]) for line in lines if line.startswith("# mount entry:")]
    expect([(row["mount"], row["fs_type"]) for row in rows_of(log.folder / "mounts.csv")],
           list(dict.fromkeys(mounts)), log.path)
    expect({module["name"] for module in log.header["modules"].values() if module["partial"]},
           {line.split()[2] for line in lines + log.reference("dxt")
            if line.startswith("# partial:")}, log.path)


def check_perf(log):
    perf = log.document("perf.json")
    ours, sections = perf["logs"][0]["modules"], log.sections()
    expect(list(ours), list(sections), log.path)
    for module, lines in sections.items():
        figures = lines[[line.startswith("# total_bytes") for line in lines].index(True):]
        expect(len(figures), 8, log.path, module)
        for line in figures:
            key, value = line.split(" # ")[0].replace(":", "").split()[-2:]
            got = ours[module][key]
            expect(as_printed(got) if "." in value else str(got), value, log.path, module, key)
        for key, value in perf["modules"][module].items():
            expect(value, ours[module][key], log.path, "the job of one log", key)


def check_totals(log):
    sections = log.sections()
    expect((log.folder / "totals.json").exists(), bool(sections), log.path)
    for module, lines in sections.items():
        ours = log.document("totals.json")["modules"][module]
        totals = dict(line[6:].split(": ") for line in lines if line.startswith("total_"))
        expect(list(ours["counters"]), list(totals), log.path, module)
        for name, value in totals.items():
            got = ours["counters"][name]
            if log.is_garbled(name):
                expect(got, None, log.path, name)
            elif not (name in SPOILT_IN_TOTALS and log.parser_reverses()):
                expect(as_printed(got) if "_F_" in name else str(got), value, log.path, name)
        expect([f"# {kind}: {f['count']} {f['bytes']} {f['max_offset']}"
                for kind, f in ours["files"].items()],
               [line for line in lines if line[2:].split(":")[0] in FILE_CLASSES], log.path, module)


def check_counter_value(log, counter, ours, theirs):
    if log.is_garbled(counter):
        return expect(ours, "", log.path, counter)
    if counter in ZEROED_BY_PARSER and log.posix_version() == 3:
        return expect(float(ours) >= 0, True, log.path, counter)
    if counter in REVERSED_BY_PARSER and log.parser_reverses():
        ours, = struct.unpack("<d", struct.pack(">d", float(ours)))
        if math.isnan(ours):
            return expect(theirs.lstrip("-"), "nan", log.path, counter)
    return expect(as_printed(ours) if "_F_" in counter else ours, theirs, log.path, counter)


def check_counters(log):
    reference = [line for line in log.reference() if not line.startswith(("#", "total_"))]
    expect((log.folder / "counters.csv").exists(), bool(reference), log.path)
    if not reference:
        return
    with open(log.folder / "counters.csv", newline="") as table:
        rows = csv.reader(table)
        expect(",".join(next(rows)),
               "module,rank,record_id,counter,value,mount,fs_type,log,file,caveats")
        for row, line in itertools.zip_longest(rows, reference):
            theirs = line.split("\t")
            name = "" if theirs[5] == "(null)" else theirs[5]
            if row[4] != theirs[4] or log.header["version"] == "3.20":
                check_counter_value(log, row[3], row[4], theirs[4])
            expect(row[:4] + row[5:9], theirs[:4] + theirs[6:] + [log.path.name, name], log.path)
            expect("impossible" in row[9], False, log.path, row)


def check_tables(log):
    """The other tables say what counters.csv says. The large logs add nothing but time."""
    counters = log.folder / "counters.csv"
    if not counters.exists() or counters.stat().st_size > 1000000:
        return
    for module, rows in itertools.groupby(rows_of(counters), lambda row: row["module"]):
        cells = [(row["rank"], row["counter"], row["value"]) for row in rows]
        table = list(rows_of(log.folder / f"{key_of(module)}.csv"))
        if module == "HEATMAP":
            expect(sorted((r["rank"], f"HEATMAP_{way.upper()}_BIN_{r['bin']}", r[way + "_bytes"])
                          for r in table for way in ("read", "write")),
                   sorted(cell for cell in cells if "WIDTH" not in cell[1]), log.path)
        elif module == "LUSTRE":
            expect([ost for row in table for ost in row["osts"].split()],
                   [value for _, counter, value in cells if "OST_ID" in counter], log.path)
        else:
            expect(sorted((row["rank"], name, value) for row in table
                          for name, value in row.items() if name.isupper()),
                   sorted(cells), log.path)


def check_files(log):
    modules = log.document("perf.json")["modules"]
    if not modules.keys() - {"daos"}:
        return expect((log.folder / "files.csv").exists(), False, log.path)
    files = list(rows_of(log.folder / "files.csv"))
    sizes = [int(row["read_bytes"]) + int(row["write_bytes"]) for row in files]
    expect(sizes, sorted(sizes, reverse=True), log.path)
    listed = sum(size for size, row in zip(sizes, files) if row["modules"] != "mpiio")
    counted = sum(modules[key]["total_bytes"] for key in modules.keys() & {"posix", "stdio", "dfs"})
    # MPI-IO's bytes stand in for those of the records that POSIX lost.
    has_lost = "mpiio" in modules and "partial" in modules.get("posix", {}).get("caveats", [])
    expect(listed, max(listed, counted) if has_lost else counted, log.path)
    systems = list(rows_of(log.folder / "filesystems.csv"))
    expect(sum(int(row["files"]) for row in systems), len(files), log.path)
    return expect(sum(int(row["read_bytes"]) + int(row["write_bytes"]) for row in systems),
                  sum(sizes), log.path)


def reference_segments(lines):
    for line in lines:
        if line.startswith("# DXT, file_id: "):
            record, name = line[16:].split(", file_name: ")
        elif line.startswith("# DXT, rank: "):
            host = line.split("hostname: ")[1]
        elif line.startswith(" X_"):
            words = line.split()
            yield ["D" + words[0].replace("X_", "XT_"), *words[1:8], record, host, name]


def check_dxt(log):
    reference = log.reference("dxt")
    expect((log.folder / "dxt.csv").exists(), bool(reference), log.path)
    rows = rows_of(log.folder / "dxt.csv") if reference else []
    for row, theirs in itertools.zip_longest(rows, reference_segments(reference)):
        expect([row["module"], row["rank"], row["operation"], row["segment"], row["offset"] or "-1",
                row["length"], f"{float(row['start_s']):.4f}", f"{float(row['end_s']):.4f}",
                row["record_id"], row["host"], row["file"]], theirs, log.path)
        expect("partial" in row["caveats"], log.path.parent.name == "partial_data_dxt", log.path)


def check_perf_table(data, logs):
    by_name = {str(log.path.relative_to(data / "data/darshan")): log for log in logs}
    with open(data / "data/darshan/perf.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    expect({row["log"] for row in rows}, set(by_name))
    for row in rows:
        modules = by_name[row["log"]].document("perf.json")["logs"][0]["modules"]
        if row["module"] == "-":
            expect(modules, {}, row)
            continue
        ours = modules[key_of(row["module"])]
        expect(str(ours["total_bytes"]), row["total_bytes"], row)
        for key in ("agg_time_by_slowest", "agg_perf_by_slowest"):
            expect(as_printed(ours[key]), row[key], row)


def layouts(data):
    """Yields a job id, a byte order, a module, a version and its fields, for every combination."""
    with open(data / "formats/darshan-counters.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    groups = [(key, list(fields)) for key, fields
              in itertools.groupby(rows, lambda row: (row["module"], int(row["version"])))]
    for jobid, (order, (key, fields)) in enumerate(itertools.product("<>", groups), 1):
        yield jobid, order, *key, fields


def numbered_log(jobid, order, module, version, fields):
    """A log of one record, in which each field holds its own offset."""
    record = struct.pack(order + "Qq", 1, 0)
    for field in fields:
        code = {"i64": "q", "u64": "Q", "f64": "d", "uuid": "16s"}[field["type"]]
        value = bytes(range(16)) if code == "16s" else int(field["offset"])
        record += struct.pack(order + code, 0 if field["name"] == "old:POSIX_FOPENS" else value)
    if module == "MDHIM":
        record += bytes(8 * 48)
    job = zlib.compress(struct.pack(order + "7q1024s", 0, 10**9, 0, 10**9, 0, 1, jobid, b"") + b"a")
    record = zlib.compress(record)
    extents, versions = [0] * 128, [0] * 64
    extents[2 * SLOTS[module]:2 * SLOTS[module] + 2] = 1328 + len(job), len(record)
    versions[SLOTS[module]] = version
    header = struct.pack(order + "8s5q128q64I", b"3.41", 6567223, 0, 0, 0, 0, *extents, *versions)
    return header + job + record


def check_layouts(data, mount):
    for jobid, order, module, version, fields in layouts(data):
        row, = rows_of(mount / f"jobs/{jobid}@layouts/darshan/{key_of(module)}.csv")
        stored = {field["name"]: field["offset"] for field in fields}
        stored.setdefault("PNETCDF_FILE_OPENS", str(16 + 24))
        stored["MDHIM_SERVER_COUNTS"] = " ".join("0" * 48)
        for name in filter(str.isupper, row):
            absent = "0" if name.endswith(("RENAMED_FROM", "REC_ID")) else "-1"
            expect(row[name], stored.get(name, absent), module, version, order, name)
        expect([f["name"] for f in fields if f["name"] not in row and f["type"] != "uuid"
                and not f["name"].startswith(("old:", "DAOS_OID"))], [], module, version)
        if "uuid" in (field["type"] for field in fields):
            expect(row["mount"], ":".join(["00010203-0405-0607-0809-0a0b0c0d0e0f"] * 2), order)


def samples(data):
    paths = sorted(data.glob("data/darshan/*/*.darshan"))
    expect(len(paths), 88, "sample logs")
    return [(path, f"log{number}") for number, path in enumerate(paths)]


def make_site(data, site):
    for path, system in samples(data):
        (site / system).mkdir(parents=True)
        shutil.copy2(path, site / system)
    (site / "layouts").mkdir()
    for jobid, *layout in layouts(data):
        (site / f"layouts/{jobid}.darshan").write_bytes(numbered_log(jobid, *layout))
    folders = {folder.name: folder.name for folder in site.iterdir()}
    (site / "tokiofs.conf").write_text(json.dumps({"timezone": "UTC", "darshan_log_dirs": folders}))


CHECKS = {"header": check_header, "perf": check_perf, "totals": check_totals, "dxt": check_dxt,
          "counters": check_counters, "tables": check_tables, "files": check_files}


def main(action, data, place):
    if action == "site":
        return make_site(data, place)
    if action == "layouts":
        return check_layouts(data, place)
    logs = [Log(path, system, place) for path, system in samples(data)]
    for log in logs:
        CHECKS[action](log)
    return check_perf_table(data, logs) if action == "perf" else None


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
