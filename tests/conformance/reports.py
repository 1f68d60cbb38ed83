"""Compares report.html and its pictures with Darshan's own tools, and with the diagnosis.

    reports.py site DATA SITE      lays each log out as a system of its own
    reports.py CHECK DATA MOUNT    CHECK is one of CHECKS

DATA is the shared folder. The tables are worked out from darshan-parser's counters in the way that
PyDarshan's summary works them out.
"""

import json
import lzma
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from darshan import expect
from pictures import Page, Picture

UNITS = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40,
         "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
BINS = {"0_100": "up to 100 B", "100_1K": "100 B to 1 KiB", "1K_10K": "1 to 10 KiB",
        "10K_100K": "10 to 100 KiB", "100K_1M": "100 KiB to 1 MiB", "1M_4M": "1 to 4 MiB",
        "4M_10M": "4 to 10 MiB", "10M_100M": "10 to 100 MiB", "100M_1G": "100 MiB to 1 GiB",
        "1G_PLUS": "over 1 GiB"}

# For each layer: its counters' prefix, and patterns for its reads, writes and opens.
LAYERS = {
    "HDF5": ("H5D", "H5D_READS", "H5D_WRITES", "H5F_OPENS"),
    "PnetCDF": ("PNETCDF_VAR", r"PNETCDF_VAR_[A-Z]+_READS", r"PNETCDF_VAR_[A-Z]+_WRITES",
                "PNETCDF_FILE_(OPENS|CREATES)"),
    "MPI-IO": ("MPIIO", "MPIIO_[A-Z]+_READS", "MPIIO_[A-Z]+_WRITES", "MPIIO_[A-Z]+_OPENS"),
    "POSIX": ("POSIX", "POSIX_READS", "POSIX_WRITES", "POSIX_OPENS"),
    "STDIO": ("STDIO", "STDIO_READS", "STDIO_WRITES", "STDIO_OPENS"),
    "DFS": ("DFS", "DFS_READX?S", "DFS_WRITEX?S", "DFS_(OPENS|GLOBAL_OPENS|LOOKUPS)"),
    "DAOS": ("DAOS", "DAOS_(OBJ_FETCHES|ARRAY_READS|KV_GETS)",
             "DAOS_(OBJ_UPDATES|ARRAY_WRITES|KV_PUTS)", "DAOS_[A-Z]+_OPENS"),
}
CALLS = {"POSIX": {"Stats": "POSIX_STATS", "Seeks": "POSIX_SEEKS", "Syncs": "POSIX_FD?SYNCS"},
         "STDIO": {"Seeks": "STDIO_SEEKS", "Flushes": "STDIO_FLUSHES"},
         "MPI-IO": {"Collective reads": "MPIIO_COLL_READS", "Syncs": "MPIIO_SYNCS",
                    "Independent writes": "MPIIO_INDEP_WRITES"}}
FILE_KINDS = {"total": "All", "read_only": "Only read", "write_only": "Only written",
              "read_write": "Read and written", "unique": "Of one process", "shared": "Shared"}


def value_of(text):
    """What "1.50 GiB", "11m 39s" or "1,024" stands for, and the worth of its last digit."""
    parts = re.findall(r"([\d,.]+(?:e-\d+)?) ?([A-Za-z]*)", text)
    value = sum(float(number.replace(",", "")) * UNITS.get(unit, 1) for number, unit in parts)
    number, unit = parts[-1]
    return value, UNITS[unit] / 10 ** len(number.partition(".")[2]) if unit else 0


def expect_shown(text, wanted, *where, slack=0):
    """`text` is `wanted` as it is rounded for people, or is unknown if that is None."""
    if wanted is None or text is None or not re.search(r"\d", text):
        return expect(text if text not in ("unknown", "–") else None, wanted, *where)
    value, digit = value_of(text)
    if abs(value - wanted) > digit * (1 if digit >= 60 and "h" in text else 0.501) + slack:
        expect(text, wanted, *where)
    return None


class Reference:
    """The counters that darshan-parser prints for a log."""

    def __init__(self, path):
        text = lzma.decompress(path.with_suffix(".parser.txt.xz").read_bytes()).decode()
        self.processes = int(re.search(r"^# nprocs: (\d+)", text, re.M)[1])
        self.partial = re.findall(r"^# partial: (\S+)", text, re.M)
        self.values = defaultdict(list)
        for counter, value in re.findall(r"\n[A-Z]\S+\t\S+\t\d+\t(\w+)\t(\S+).*", text):
            self.values[counter].append(value)
        self.counters = "\n".join(["", *self.values, ""])
        self.file_counts = {
            part.partition(" ")[0]: dict(re.findall(r"\n# (\w+): (\d+) \d+ -?\d+", part))
            for part in re.split(r"\n# (?=\S+ module data\n)", text)}

    def sum(self, pattern):
        """Over all records and all counters that match; None if none of them was measured."""
        values = [float(value) for counter in re.finditer(rf"\n({pattern})(?=\n)", self.counters)
                  for value in self.values[counter[1]]]
        return sum(value for value in values if value != -1) if set(values) - {-1} else None

    def commonest_sizes(self, prefix):
        counts = Counter()
        for place in "1234":
            for size, count in zip(self.values[f"{prefix}_ACCESS{place}_ACCESS"],
                                   self.values[f"{prefix}_ACCESS{place}_COUNT"]):
                counts[int(size)] += int(count)
        return sorted((+counts).items(), key=lambda item: (-item[1], item[0]))[:4]


def check_times(path, cells, reference, prefix):
    patterns = (prefix + "_F_READ_TIME", prefix + "_F_WRITE_TIME",
                {"H5D": "H5[DF]", "PNETCDF_VAR": "PNETCDF_(VAR|FILE)"}.get(prefix, prefix)
                + "_F_META_TIME")
    for pattern, cell in zip(patterns, cells):
        if prefix == "POSIX" and "ppc64" in path.name and "META" in pattern:
            continue  # the parser reverses its bytes
        seconds = reference.sum(pattern)
        printing = 1e-6 * len(reference.values[prefix + "_F_META_TIME"]) + 1e-6
        expect_shown(cell, seconds and seconds / reference.processes, path, pattern, slack=printing)


def check_requests(path, page, reference, layer, label):
    prefix = LAYERS[layer][0]
    calls = page.table("Operation", label)
    for name, pattern in CALLS.get(layer, {}).items():
        expect_shown(calls[name][0], reference.sum(pattern), path, pattern)

    sizes = {text: [reference.sum(f"{prefix}_SIZE_{way}(_AGG)?_{name}")
                    for way in ("READ", "WRITE")]
             for name, text in BINS.items()}
    shown = {text: [value_of(cell)[0] for cell in cells]
             for text, cells in page.table("Request size", label).items()}
    expect({text: counts for text, counts in shown.items() if any(counts)},
           {text: counts for text, counts in sizes.items() if any(counts)}, path, layer)

    expect([(value_of(size.split(" B")[0])[0], value_of(count)[0])
            for size, (count,) in page.table("Commonest size", label).items()],
           [] if "3.2.0" in path.name else reference.commonest_sizes(prefix), path, layer)

    files = page.table("Objects" if layer == "DAOS" else "Files", label)
    expect({kind: value_of(cells[0])[0] for kind, cells in files.items()},
           {FILE_KINDS[kind]: int(count) for kind, count
            in reference.file_counts.get(layer, {}).items() if int(count)}, path, layer)

    for row, kind in (("Sequential", "SEQ"), ("… consecutive", "CONSEC")) * (layer == "POSIX"):
        for cell, way in zip(page.table("Order", label)[row], ("READS", "WRITES")):
            expect_shown(cell, reference.sum(f"POSIX_{kind}_{way}"), path, kind, way)


def check_layers(path, job):
    page, reference = Page(job / "report.html"), Reference(path)
    traffic, times = page.table("Layer"), page.table("Mean time of a process")
    labels = {layer: layer + " (partial)" * (layer in reference.partial)
              for layer, (_, *calls) in LAYERS.items()
              if reference.sum("|".join(calls)) is not None}
    expect(list(traffic), list(labels.values()), path)
    for layer, label in labels.items():
        prefix, *calls = LAYERS[layer]
        for pattern, cell in zip([prefix + "_BYTES_READ", prefix + "_BYTES_WRITTEN", *calls],
                                 traffic[label]):
            expect_shown(cell, reference.sum(pattern), path, pattern)
        if "Pipes, devices" not in page.text or times[label][-1] == "0 s":
            check_times(path, times[label], reference, prefix)
        check_requests(path, page, reference, layer, label)


def check_traces(path, job):
    text = lzma.decompress(path.with_suffix(".dxt.txt.xz").read_bytes()).decode()
    lengths = defaultdict(list)
    for layer, way, length in re.findall(r"X_(\w+)\s+\d+\s+(\w+)\s+\d+\s+\S+\s+(\d+)", text):
        lengths[layer.replace("MPIIO", "MPI-IO"), way].append(int(length))
    texts = Picture(job / "darshan/dxt.svg").texts
    for (layer, way), sizes in lengths.items():
        remark = texts[texts.index(layer + ": rank against time") + 1]
        count, size = re.search(rf"([\d,]+) {way}s? \((.*?)\)", remark).groups()
        expect_shown(count, len(sizes), path, layer, way)
        expect_shown(size, sum(sizes), path, layer, way)
        expect(remark.startswith("partial"), "# partial:" in text, path, layer)

    heatmap = "|".join(Picture(job / "darshan/heatmap.svg").texts)
    if "DXT trace" in heatmap:
        sums = re.search(r"([\d.]+ \w+) read, (.*?) written", heatmap).groups()
        for size, way in zip(sums, ("read", "write")):
            expect_shown(size, sum(lengths["POSIX", way]), path, "heatmap.svg", way)


def check_facts(path, page, diagnosis):
    facts = {label: values[0].split(" (")[0] for label, values in page.facts.items()}
    run, io = facts["Run time"], facts["Time in I/O"]
    expect(f"I/O took {io} of its {run} (" in diagnosis["overview"], True, path, io, run)
    for label, key in (("Run time", "run_s"), ("Time in I/O", "io_s"), ("Processes", "processes"),
                       ("Read", "read_bytes"), ("Written", "write_bytes")):
        expect_shown(facts[label], diagnosis[key], path, key, slack=0.01)
    rate = diagnosis["mib_per_s"]
    expect_shown(facts.get("I/O rate", "").removesuffix("/s") or None, rate and rate * 2**20, path,
                 slack=(rate or 0) * 2**20 / 100)
    if rate:
        moved = diagnosis["read_bytes"] + diagnosis["write_bytes"]
        expect(abs(rate * 2**20 * diagnosis["io_s"] / moved - 1) < 0.02, True, path, "rate")


def check_findings(path, page, diagnosis):
    text = page.parts["diagnosis"]
    at = text.index(diagnosis["overview"])
    for finding in diagnosis["findings"]:
        at = text.index("|" + finding["severity"] + "|", at)
        title = re.match(r"\|\w+\| (.*?)(?:: (?:about|cost unknown, at most) (.*?)(, .*)?)?\|",
                         text[at:])
        expect(title[1], finding["title"], path)
        expect_shown(title[2], finding["cost_s"] or finding["at_most_s"], path, slack=0.01)
        for part in [finding["evidence"], *finding["files"], finding["remedy"].replace("`", "|")]:
            at = text.index(part, at)
    expect(len(re.findall(r"\|(major|minor|possible)\|", text)), len(diagnosis["findings"]), path)
    for kind in ("cheap", "explained", "not_applicable", "unchecked", "caveats"):
        expect([remark for remark in diagnosis[kind] if remark["text"] not in text], [], path)
    expect(diagnosis["headline"] in text and ", ".join(diagnosis["passed"]) in text, True, path)


def check_files(path, page, diagnosis):
    """The file systems add up to the job, and nothing took longer than all its I/O."""
    systems = list(page.table("File system").values())
    for column, key in enumerate(("read_bytes", "write_bytes")):
        total = sum(value_of(cells[column])[0] for cells in systems)
        expect(abs(total - diagnosis[key]) <= total / 100, True, path, key, total, diagnosis[key])
    times, file_times = ([value_of(cells[2])[0] for cells in rows if cells[2] != "–"]
                         for rows in (systems, page.table("File").values()))
    io_s = value_of(page.facts["Time in I/O"][0])[0]
    expect(max(times + file_times, default=0) <= io_s, True, path, io_s, times, file_times)
    if not page.facts["Time in I/O"][0].startswith("at least"):
        expect(io_s <= sum(times) * 1.05, True, path, io_s, times)


def check_diagnosis(path, job):
    page, diagnosis = Page(job / "report.html"), json.loads((job / "diagnosis.json").read_text())
    expect(re.findall(r"Left out: [^|]*errors\.log", page.text), [], path)
    for check in check_facts, check_findings, check_files:
        check(path, page, diagnosis)


def logs_of(data):
    """Each log alone, and then the folder of a job that has many."""
    paths = sorted(path for folder in ("darshan", "diagnosis", "records")
                   for path in (data / "data" / folder).rglob("*.darshan")
                   if path.stem != "LICENSE")
    expect(len(paths), 100, "sample logs")
    return paths + [data / "data/darshan/dlio_logs"]


def make_site(data, site):
    for number, path in enumerate(logs_of(data)):
        (site / f"log{number}").mkdir(parents=True)
        for log in path.glob("*.darshan") if path.is_dir() else [path]:
            shutil.copy2(log, site / f"log{number}")
    folders = {folder.name: folder.name for folder in site.iterdir()}
    (site / "tokiofs.conf").write_text(json.dumps({"timezone": "UTC", "darshan_log_dirs": folders}))


def jobid_of(path):
    reference = path.with_suffix(".parser.txt.xz")
    if not reference.exists():
        command = [os.environ["TOKIOFS"], "ls", "--darshan", path, "jobs"]
        return subprocess.check_output(command, text=True).strip("/\n")
    with lzma.open(reference, "rt") as lines:
        return next(line.split()[2] for line in lines if line.startswith("# jobid:"))


# Each with the suffix of the reference that it needs, and the number of logs that have one.
CHECKS = {"layers": (check_layers, ".parser.txt.xz", 88),
          "traces": (check_traces, ".dxt.txt.xz", 18),
          "diagnoses": (check_diagnosis, None, 101)}


def main(action, data, place):
    if action == "site":
        return make_site(data, place)
    check, needs, wanted = CHECKS[action]
    jobs = [(path, f"log{number}") for number, path in enumerate(logs_of(data))
            if not needs or path.with_suffix(needs).exists()]
    for path, system in jobs:
        check(path, place / f"jobs/{jobid_of(path)}@{system}")
    return expect(len(jobs), wanted, "logs checked")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
