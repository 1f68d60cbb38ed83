"""The rows about Darshan logs. Their peer is darshan-parser, where it is on PATH."""
import csv
import json
import math
import os
import random
import re
import shutil
import subprocess
from collections import Counter

from bench import DAY, ROOT, Result
from measure import agree, medians, run_function, run_program

PARSER = shutil.which("darshan-parser")
E3SM_LOG = ROOT.parent / "shared/data/darshan/e3sm_io_heatmaps_and_dxt/e3sm_io_heatmap_only.darshan"
LOOKUPS = 500


def job_of(log):
    """user03_ligand_dock_id4102267-17589_3-5-15562-8429951107891769970_1.darshan"""
    return re.search(r"_id(\d+)-[^/]*$", log)[1]


def logs_of(site):
    return sorted(f"{folder}/{name}" for folder in site.glob("darshan/*/*/*")
                  for name in os.listdir(folder))


def parser_loop(option, logs):
    """xargs starts one process a log, as a shell's loop would, but at less cost."""
    return ["xargs", "-a", logs, "-d", "\n", "-n", "1", PARSER, option]


def list_in_file(bench, paths):
    file = bench.scratch / "paths"
    file.write_text("".join(f"{path}\n" for path in paths))
    return file


def against_parser(bench, work, peer, command, cold, indexed=None, runs=None):
    """Measures `cold`, then `indexed` if there is one, and the peer if it is to be had."""
    tasks = [cold, *([indexed] if indexed else [])]
    if PARSER:
        *costs, peer_cost = medians(runs or bench.runs, *tasks, lambda: run_program(
            *command, stderr=subprocess.DEVNULL))
    else:
        costs, peer_cost = medians(runs or bench.runs, *tasks), None
        peer = "nothing: darshan-parser is not on PATH"
    yield Result(work, costs[0], peer, peer_cost)
    if indexed:
        yield Result("The same, indexed", costs[1], peer, peer_cost)


def check_perf(documents, report):
    """# total_bytes: 603979776 ... # agg_time_by_slowest: 0.386220 # seconds"""
    ours = [(module["total_bytes"], module["agg_time_by_slowest"]) for document in documents
            for module in document["logs"][0]["modules"].values()]
    theirs = re.findall(r"^# total_bytes: (\d+)$.*?^# agg_time_by_slowest: (\S+)", report,
                        re.M | re.S)
    agree(len(ours), len(theirs), "the number of modules")
    for (our_bytes, our_s), (their_bytes, their_s) in zip(ours, theirs):
        agree(our_bytes, int(their_bytes), "total_bytes")
        if not math.isclose(our_s, float(their_s), abs_tol=1e-6):
            agree(our_s, their_s, "agg_time_by_slowest")


def perf(bench):
    """perf.json of 1,000 jobs by one cat, against a darshan-parser loop"""
    site = bench.site("jobs")
    log_counts = Counter(map(job_of, logs_of(site)))
    logs = [log for log in logs_of(site) if log_counts[job_of(log)] == 1][:1000]
    paths = [f"jobs/{job_of(log)}/darshan/perf.json" for log in logs]
    loop = parser_loop("--perf", list_in_file(bench, logs))

    def cat(keep):
        with bench.mount(site, keep=keep) as mount:
            return mount.charge(run_program, "cat", *paths, cwd=mount.path)

    with bench.mount(site) as mount:
        documents = [json.loads((mount.path / path).read_text()) for path in paths]
    if PARSER:
        check_perf(documents, subprocess.check_output(loop, text=True))
    yield from against_parser(bench, f"`perf.json` of {len(logs):,} jobs by one `cat`, cold",
                              "a `darshan-parser --perf` loop", loop,
                              lambda: cat("nothing"), lambda: cat("indexes"))


def check_counters(table, report):
    """POSIX  0  15843183341250260975  POSIX_OPENS  1  /work/data0  /work  lustre"""
    with open(table, newline="") as file:
        ours = {(row["rank"], row["record_id"], row["counter"]): row["value"]
                for row in csv.DictReader(file)}
    rows = (line.split("\t") for line in report.splitlines() if line and line[0] != "#")
    theirs = {tuple(row[1:4]): row[4] for row in rows}
    agree(sorted(ours.keys() - theirs.keys()), sorted(theirs.keys() - ours.keys()), "the counters")
    for key, value in theirs.items():
        if ours[key] != value and not math.isclose(float(ours[key]), float(value), abs_tol=1e-6):
            agree(ours[key], value, " ".join(key))


def counters(bench):
    """counters.csv of a real log, against darshan-parser"""
    work = "`counters.csv` of the E3SM log, cold"
    if not E3SM_LOG.exists():
        yield Result(work, None, "nothing: the log is not in ../shared", None)
        return
    (bench.scratch / "tokiofs.conf").write_text(
        json.dumps({"darshan_log_dirs": {"e3sm": str(E3SM_LOG.parent)}}))
    with bench.mount(bench.scratch) as mount:
        path = f"jobs/{os.listdir(mount.path / 'jobs')[0]}/darshan/counters.csv"
    command = [PARSER, "--base", E3SM_LOG]
    if PARSER:
        report = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        check_counters(bench.fetch(bench.scratch, path), report)
    yield from against_parser(bench, work, "`darshan-parser --base`", command,
                              bench.cold(bench.scratch, path))


def check_scoreboard(table, report):
    """total_POSIX_BYTES_READ: 536870912"""
    with open(table, newline="") as file:
        users = list(csv.DictReader(file))
    for column, counter in ("read_bytes", "BYTES_READ"), ("write_bytes", "BYTES_WRITTEN"):
        totals = re.findall(rf"^total_(?:POSIX|STDIO)_{counter}: (\d+)$", report, re.M)
        agree(sum(int(user[column]) for user in users), sum(map(int, totals)), column)


def scoreboard(bench):
    """the scoreboard of a day of 10,000 logs, against a darshan-parser loop"""
    site, path = bench.site("logs"), f"days/{DAY}/scoreboard.txt"
    logs = logs_of(site)
    loop = parser_loop("--total", list_in_file(bench, logs))
    users = bench.fetch(site, f"days/{DAY}/top_users.csv")
    if PARSER:
        check_scoreboard(users, subprocess.check_output(loop, text=True))
    yield from against_parser(bench, f"Scoreboard of a day of {len(logs):,} logs, cold",
                              "a `darshan-parser --total` loop", loop,
                              bench.cold(site, path), bench.cold(site, path, keep="indexes"),
                              runs=min(bench.runs, 3))


def findings(bench):
    """findings.csv of a day of 10,000 logs, against its scoreboard"""
    site, path = bench.site("logs"), f"days/{DAY}/findings.csv"
    with bench.mount(site) as mount, open(mount.path / path, newline="") as file:
        dearest = next(csv.DictReader(file))
        diagnosis = json.loads((mount.path / f"jobs/{dearest['jobid']}/diagnosis.json").read_text())
    costs = {finding["code"]: finding["cost_s"] for finding in diagnosis["findings"]}
    agree(round(float(dearest["cost_s"])), round(costs[dearest["code"]]), "the dearest finding")
    cost, board_cost = medians(bench.runs, bench.cold(site, path),
                               bench.cold(site, f"days/{DAY}/scoreboard.txt"))
    yield Result(f"`findings.csv` of a day of {len(logs_of(site)):,} logs, cold", cost,
                 "its scoreboard", board_cost)


def lookup(bench):
    """job ids among a million indexed logs, against the same among 10,000"""
    def look_up(mount, ids, expected):
        for jobid in ids:
            agree(os.path.isdir(f"{mount.path}/jobs/{jobid}"), expected, f"is there a job {jobid}")

    def task(name, ids, expected):
        def measure():
            """The index stays with the data. An absent id brings all of it up to date."""
            with bench.mount(bench.site(name), bench.data / f"{name}.cache", "indexes") as mount:
                look_up(mount, [1], False)
                return mount.charge(run_function, look_up, mount, ids, expected)
        measure()
        return measure

    many, few = (logs_of(bench.site(name)) for name in ("many-logs", "few-logs"))
    present = [random.Random(1).sample(sorted(set(map(job_of, logs))), LOOKUPS)
               for logs in (many, few)]
    absent = [[f"{jobid}000" for jobid in ids] for ids in present]
    for kind, (many_ids, few_ids) in ("present", present), ("absent", absent):
        many_cost, few_cost = medians(bench.runs, task("many-logs", many_ids, kind == "present"),
                                      task("few-logs", few_ids, kind == "present"))
        yield Result(f"{LOOKUPS} {kind} job ids among {len(many):,} indexed logs", many_cost,
                     f"the same among {len(few):,}", few_cost)
