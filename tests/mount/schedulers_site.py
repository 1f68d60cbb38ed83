"""A small site under PBS, LSF or Flux, made at random, and what must hold of its mount.

    schedulers_site.py make SCHEDULER SEED     writes the site into the current folder
    schedulers_site.py check SCHEDULER SEED MOUNT

Each log is written inside a known run, and its size in bytes names it. No user has an account.
"""
import collections
import csv
import json
import os
import random
import subprocess
import sys
import time

START = 1709668800  # 2024-03-05T20:00:00Z, so that runs cross midnight
WHEN = "2024-03-05..2024-03-07"
USERS = {"ann": 55001, "bob": 55002}
Run = collections.namedtuple("Run", "number index user start end")
Log = collections.namedtuple("Log", "run jobid pid start end size")


def name_of(run):
    return str(run.number) if run.index is None else f"{run.number}_{run.index}"


def as_int(number):
    return (number + 2**31) % 2**32 - 2**31


def make_runs(scheduler, rng):
    runs = []
    for job in range(14 if scheduler == "flux" else 6):
        number = {"pbs": (100, 3 * 10**9, 5 * 10**9)[job % 3] + job, "lsf": 100 + job,
                  "flux": rng.randrange(2**53, 2**63)}[scheduler]
        user = rng.choice(sorted(USERS))
        for index in [None] if scheduler == "flux" or job < 2 else range(1, 4):
            start = START + rng.randrange(8 * 3600)
            runs.append(Run(number, index, user, start, start + rng.randrange(600, 3 * 3600)))
    return runs


def make_logs(scheduler, runs, rng):
    logs = []
    for run in runs:
        for _ in range(rng.choice((0, 1, 1, 2))):
            start = rng.randrange(run.start, run.end - 60)
            pid = 1000 + len(logs)
            jobid = as_int(run.number)
            if scheduler == "flux":  # a pid, the low bits of the id, or an inner instance's id
                jobid = rng.choice((pid, jobid, as_int(rng.randrange(2**40))))
            logs.append(Log(run, jobid, pid, start, rng.randrange(start + 30, run.end + 1), pid))
    return logs


def pbs_records(runs):
    def line(run):
        stamp = time.strftime("%m/%d/%Y %H:%M:%S", time.gmtime(run.end))
        index = "" if run.index is None else f"[{run.index}]"
        return (f"{stamp};E;{run.number}{index}.srv;user={run.user} jobname=job queue=q"
                f" ctime={START} start={run.start} exec_host=n1/0 end={run.end}"
                " Exit_status=0\n")
    return "".join(line(run) for run in sorted(runs, key=lambda run: run.end))


def lsf_records(runs):
    return "".join(
        f'"JOB_FINISH" "10.1" {run.end} {run.number} {USERS[run.user]} 0 1 {START} 0 0 {run.start}'
        f' "{run.user}" "q" "" "" "" "login" "" "" "" "" "" 0 1 "n1" 64 60.0 "job" "./job"'
        f'{" 0" * 19} "" "default" 0 1 "" "" {run.index or 0} 0 0 "" "" "" "" 0 "" 0 "" -1 "" ""\n'
        for run in runs)


def flux_records(runs):
    return json.dumps({"jobs": [
        {"id": run.number, "userid": USERS[run.user], "t_submit": START, "t_run": run.start,
         "t_cleanup": run.end, "t_inactive": run.end, "state": "INACTIVE", "result": "COMPLETED",
         "name": "job", "nodelist": "n1", **({"username": "ann"} if run.user == "ann" else {})}
        for run in runs]}) + "\n"


def make(scheduler, runs, logs):
    key, records = {"pbs": ("pbs_accounting_files", pbs_records),
                    "lsf": ("lsf_accounting_files", lsf_records),
                    "flux": ("flux_jobs_files", flux_records)}[scheduler]
    with open("records", "w") as file:
        file.write(records(runs))
    with open("tokiofs.conf", "w") as file:
        json.dump({"timezone": "UTC", "darshan_log_dirs": "logs", key: "records"}, file)
    os.makedirs("logs", exist_ok=True)
    for log in logs:
        subprocess.run([os.environ["TOOLS"] + "/darshan_log", f"jobid={log.jobid}",
                        f"pid={log.pid}", f"user={log.run.user}", f"uid={USERS[log.run.user]}",
                        f"start={log.start}", f"runtime={log.end - log.start}",
                        f"write={log.size}", "logs/"],
                       check=True, stdout=subprocess.DEVNULL, env={**os.environ, "TZ": "UTC"})


def suspects_of(log, runs):
    """The runs that nothing in the log tells from the one that wrote it."""
    around = [run for run in runs
              if run.user == log.run.user and run.start - 2 <= log.start and log.end <= run.end + 2]
    return [run for run in around if as_int(run.number) == log.jobid] or around


def check(scheduler, runs, logs, mount):
    def table(path):
        with open(f"{mount}/{path}", newline="") as file:
            return list(csv.DictReader(file))

    def sizes_in(job):
        folder = f"{mount}/jobs/{job}/darshan/logs"
        names = os.listdir(folder) if os.path.exists(folder) else []
        return sorted(log.size for log in logs if any(f"-{log.pid}_" in name for name in names))

    def same(actual, expected, what):
        assert actual == expected, f"{what}: {actual}, where {expected} was expected"

    suspects = {log: suspects_of(log, runs) for log in logs}
    doubted = [log for log in logs if len(suspects[log]) > 1]
    assert 0 < len(doubted) < len(logs), "the seed must give logs of both kinds"
    alone = {str(log.jobid % 2**32): log for log in doubted if scheduler == "flux"}

    def id_of(log):
        return name_of(log.run) if log not in doubted else "" if alone else str(log.run.number)

    rows = table(f"days/{WHEN}/darshan_logs.csv")
    same({int(row["write_bytes"]): (row["scheduler_jobid"], "ambiguous" in row["notes"])
          for row in rows},
         {log.size: (id_of(log), log in doubted) for log in logs}, "darshan_logs.csv")

    rows = table(f"days/{WHEN}/jobs.csv")
    unattached = set(alone) or {id_of(log) for log in doubted}
    same(sorted(row["jobid"] for row in rows), sorted([*map(name_of, runs), *unattached]),
         "jobs.csv")
    same(sum(int(row["write_bytes"] or 0) for row in rows), sum(log.size for log in logs),
         "the bytes of jobs.csv")
    same(set(os.listdir(f"{mount}/jobs")), {*(str(run.number) for run in runs), *alone}, "jobs/")
    rows = {row["jobid"]: row for row in rows}
    for run in runs:
        job = name_of(run)
        own = sorted(log.size for log in logs if log.run == run and log not in doubted)
        open_count = sum(run in suspects[log] for log in doubted)
        same(sizes_in(job), own, f"logs of {job}")
        same(rows[job]["write_bytes"], str(sum(own)) if own else "", f"bytes of {job}")
        with open(f"{mount}/jobs/{job}/info.json") as file:
            same("ambiguous" in file.read(), open_count > 0, f"info.json of {job}")
        same("ambiguous" in rows[job]["notes"], open_count > 0, f"notes of {job}")
        if open_count:
            ambiguous = table(f"jobs/{job}/ambiguous_logs.csv")
            same(len(ambiguous), open_count, f"ambiguous logs of {job}")
            for row in ambiguous:
                assert row["log"] in os.listdir(f"{mount}/jobs/{row['job']}/darshan/logs"), row
        if run.index == 1:
            same(sizes_in(run.number),
                 sorted(log.size for log in logs if log.run.number == run.number),
                 f"logs of the array {run.number}")

    attached = {job: row["write_bytes"] for job, row in rows.items() if row["write_bytes"]}
    by_user = [row for user in USERS for row in table(f"users/{user}/{WHEN}/jobs.csv")]
    same({row["jobid"]: row["write_bytes"] for row in by_user if row["write_bytes"]},
         attached, "users/")
    in_apps = collections.Counter()
    for row in table(f"apps/app/{WHEN}/runs.csv"):
        in_apps[row["jobid"]] += int(row["write_bytes"])
    same({job: str(in_apps[job]) for job in attached if job not in alone},
         {job: size for job, size in attached.items() if job not in alone}, "apps/")


def main(verb, scheduler, seed, *mount):
    rng = random.Random(int(seed))
    runs = make_runs(scheduler, rng)
    {"make": make, "check": check}[verb](scheduler, runs, make_logs(scheduler, runs, rng), *mount)


main(*sys.argv[1:])
