"""The rows at the size of a flagship site. They also count the bytes read and the source calls."""
import contextlib
import csv
import functools
import json
import os
import shutil
import subprocess
import time

import yaml

import flagship_sites as sites
from bench import DAY, Result
from darshan_rows import logs_of
from measure import agree, medians, run_function, run_program

TOP_JOBS = f"fs/scratch/{DAY}/top_jobs.csv"
MONTH = f"2024-02-05..{DAY}"
YEAR = f"2023-03-07..{DAY}"
MOST_RUNS = 3


def sized_site(bench, write, tenths, *arguments):
    return bench.site(f"{write.__name__}-{tenths}", functools.partial(write, *arguments, tenths))


def reading(path):
    return lambda mount: mount.read(path)


def listing(*arguments):
    return lambda mount: mount.charge(run_program, "ls", *arguments, cwd=mount.path)


def cost_of(bench, start, action):
    """The Cost of action(mount), with a mount from start(). The calls are counted in a run of
    their own, since tracing slows the mount."""
    def timed():
        with start() as (_, mount):
            return action(mount)
    cost, = medians(min(bench.runs, MOST_RUNS), timed)
    with start() as (site, mount):
        return cost._replace(calls=mount.count_calls(site, action))


def cold(bench, site):
    @contextlib.contextmanager
    def start():
        with bench.mount(site) as mount:
            yield site, mount
    return start


def indexed(bench, site, when=DAY):
    """Each mount gets its own copy of the cache that `tokiofs warm` left."""
    warmed, cache = bench.scratch / f"{site.name}.warmed", bench.scratch / "cache"
    if not warmed.exists():
        subprocess.run([bench.build / "tokiofs", "warm", "-c", "tokiofs.conf", "--when", when],
                       cwd=site, env={**os.environ, "TOKIOFS_CACHE_DIR": str(warmed)},
                       stdout=subprocess.DEVNULL, check=True)

    @contextlib.contextmanager
    def start():
        shutil.rmtree(cache, ignore_errors=True)
        shutil.copytree(warmed, cache)
        with bench.mount(site, keep="all") as mount:
            yield site, mount
    return start


def after(start, action):
    """The mounts of start(), each once it has done action(mount)."""
    @contextlib.contextmanager
    def started():
        with start() as (site, mount):
            action(mount)
            yield site, mount
    return started


def rows_of(start, path):
    with start() as (_, mount), open(mount.path / path, newline="") as file:
        return list(csv.DictReader(file))


def check_written(start, path, entries, intervals):
    agree(sum(int(row["write_bytes"]) for row in rows_of(start, path)),
          entries * intervals * sites.WRITTEN, f"the bytes written in {path}")


def parse_with_yaml(sample):
    """As lljobstat does: one document for each target, with the C parser if there is one."""
    for target in sample.split("obdfilter.")[1:]:
        yaml.load(target.split("\n", 1)[1], getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def job_stats(bench):
    """a day of job_stats on 1,350 OSTs: the first pass, and questions after it"""
    site, tenth = (sized_site(bench, sites.job_stats_day, tenths) for tenths in (10, 1))
    log, = site.glob("daily/*/job_stats.txt")
    size = log.stat().st_size
    minutes = f"fs/scratch/{DAY}T23:00..{DAY}T23:05/top_jobs.csv"
    check_written(indexed(bench, site), minutes, 1350 * sites.JOBS_ON_TARGET, 1)

    first = cost_of(bench, cold(bench, site), reading(TOP_JOBS))
    work = f"`top_jobs.csv` of a day of {size / 1e9:.1f} GB, cold"
    yield Result(work, first, "`wc -l`", *medians(MOST_RUNS, lambda: run_program("wc", "-l", log)))
    yield Result("The same", first, "a tenth of the OSTs",
                 cost_of(bench, cold(bench, tenth), reading(TOP_JOBS)))
    sample = sites.job_stats_sample(0, range(1350), 5000)
    share = len(sample) / size
    yield Result("The same, divided by its samples",
                 first._replace(wall_s=first.wall_s * share, cpu_s=first.cpu_s * share, calls=None),
                 "PyYAML on one sample", run_function(parse_with_yaml, sample))
    yield Result("Five minutes of that day, indexed",
                 cost_of(bench, indexed(bench, site), reading(minutes)), "the first pass", first)
    yield Result("`report.html` of a job with no log, indexed", cost_of(
        bench, indexed(bench, site), reading(f"jobs/{sites.job_of(0, 9).id}/report.html")))
    for path in "fs/scratch/top.txt", f"fs/scratch/{DAY}/events.csv", f"days/{DAY}/events.csv":
        yield Result(f"`{path.replace(DAY, '<day>')}`, indexed",
                     cost_of(bench, indexed(bench, site), reading(path)))

    appended = sites.job_stats_sample(sites.SAMPLES - 1, range(600), 5000)

    @contextlib.contextmanager
    def grown():
        with cold(bench, site)() as started:
            started[1].read(TOP_JOBS)
            try:
                with open(log, "a") as file:
                    file.write(appended)
                time.sleep(3)  # until the log's mtime can be trusted
                yield started
            finally:
                os.truncate(log, size)
                os.utime(log, (sites.MIDNIGHT + sites.DAY_S,) * 2)
    yield Result(f"Its last hour, after {len(appended) / 1e6:.0f} MB is appended", cost_of(
        bench, grown, reading(f"fs/scratch/{DAY}T23:00..2024-03-06T00:00/top_jobs.csv")))


def servers(bench):
    """job_stats in a file for each of 1,000 servers"""
    site, tenth = (sized_site(bench, sites.job_stats_by_server, tenths) for tenths in (10, 1))
    size = sum(log.stat().st_size for log in site.glob("daily/*/job_stats.*"))
    yield Result(f"`top_jobs.csv` from 1,000 servers' files of {size / 1e6:.0f} MB, cold",
                 cost_of(bench, cold(bench, site), reading(TOP_JOBS)),
                 "100 servers", cost_of(bench, cold(bench, tenth), reading(TOP_JOBS)))


def year_site(bench, tenths=10):
    return sized_site(bench, sites.year, tenths, bench.build)


def jobs(bench):
    """jobs and users, with 50,000 jobs a day and a year of dumps"""
    site, tenth = year_site(bench), year_site(bench, 1)
    warmed, user = indexed(bench, site, YEAR), "users/u0007"
    info = f"jobs/{sites.job_of(1, 7).id}/info.json"
    yield Result("`info.json` of yesterday's job, cold",
                 cost_of(bench, cold(bench, site), reading(info)),
                 "a tenth of the jobs", cost_of(bench, cold(bench, tenth), reading(info)))

    agree(len(rows_of(warmed, f"{user}/{MONTH}/jobs.csv")),
          sum(sites.job_of(day, n).user == "u0007" for day in range(30) for n in range(50_000)),
          "the user's jobs")
    yield Result("`ls users/<u>`, indexed", cost_of(bench, warmed, listing(user)))
    yield Result("That user's `jobs.csv` of 30 days, indexed",
                 cost_of(bench, warmed, reading(f"{user}/{MONTH}/jobs.csv")))
    listed = after(warmed, listing("users", "jobs"))
    yield Result("`ls -l users`, of 2,000, after `ls`",
                 cost_of(bench, listed, listing("-l", "users")),
                 "`ls -l jobs`, of 1,000", cost_of(bench, listed, listing("-l", "jobs")))
    yield Result("A day's `events.csv`, with a year of `lfs df`, indexed",
                 cost_of(bench, warmed, reading(f"fs/scratch/{DAY}/events.csv")))
    month = reading(f"days/{MONTH}/jobs.csv")
    yield Result("`jobs.csv` of 30 days and 1.5 million jobs, indexed",
                 cost_of(bench, warmed, month),
                 "a tenth of the jobs", cost_of(bench, indexed(bench, tenth, YEAR), month))


def crowd(bench):
    """fs/health.txt beside 30 readers of a year's health"""
    (bench.scratch / "tokiofs.conf").write_text(json.dumps({
        "timezone": "UTC", "live_ttl": "2s",
        "lfsstatus_fullness_files": f"{year_site(bench)}/daily/%Y-%m-%d/osts.txt.gz"}))

    def task(count, was_read):
        with bench.mount(bench.scratch) as mount:
            if was_read:
                mount.read("fs/health.txt")
            readers = [subprocess.Popen(["cat", f"fs/scratch/2023-04-{day:02}..{DAY}/health.txt"],
                                        cwd=mount.path, stdout=subprocess.DEVNULL)
                       for day in range(1, count + 1)]
            time.sleep(4)
            cost = run_program("cat", "fs/health.txt", cwd=mount.path)
            agree([reader.poll() for reader in readers], [None] * count, "the readers that wait")
            for reader in readers:
                reader.terminate()
                reader.wait()
            return cost._replace(peak_mb=0)

    for was_read, state in (False, "cold"), (True, "asked again after `live_ttl`"):
        busy, idle = medians(min(bench.runs, MOST_RUNS), lambda: task(30, was_read),
                             lambda: task(0, was_read))
        yield Result(f"`fs/health.txt` beside 30 heavy readers, {state}", busy,
                     "the same alone", idle)


def many_logs(bench):
    """a job of 20,000 logs, asked again"""
    site, tenth = (sized_site(bench, sites.job_of_many_logs, tenths, bench.build)
                   for tenths in (10, 1))
    job = f"jobs/{sites.job_of(0, 0).id}"
    diagnosis = reading(f"{job}/diagnosis.txt")
    yield Result("`diagnosis.txt` of a job of 20,000 logs, cold",
                 cost_of(bench, cold(bench, site), diagnosis),
                 "2,000 logs", cost_of(bench, cold(bench, tenth), diagnosis))
    later = after(cold(bench, site), lambda mount: (diagnosis(mount), time.sleep(2)))
    yield Result("The same again, after `live_ttl`", cost_of(bench, later, diagnosis))
    log = next(site.glob("logs/*/*/*/*")).name
    yield Result("`perf.json` of one of its logs",
                 cost_of(bench, later, reading(f"{job}/darshan/logs/{log}/perf.json")))


def summaries(bench):
    """summaries.csv of 5,000 logs, with a day of 1,350 OSTs"""
    site, tenth = bench.site("wide-day"), bench.site("wide-day-tenth")
    path = f"days/{DAY}/summaries.csv"
    agree(len(rows_of(cold(bench, tenth), path)), len(logs_of(tenth)), "the rows")
    size = sum(file.stat().st_size for file in site.glob("daily/*/*.hdf5"))
    yield Result(f"`summaries.csv` of {len(logs_of(site)):,} logs and {size / 1e6:.0f} MB of "
                 "series, cold", cost_of(bench, cold(bench, site), reading(path)),
                 f"{len(logs_of(tenth))} logs", cost_of(bench, cold(bench, tenth), reading(path)))


def held_mb(mount, cache):
    """The files in the cache, and those that were deleted but are still open."""
    paths = [*cache.rglob("*"), *(f"/proc/{pid}/fd/{fd}" for pid in mount.processes()
                                  for fd in os.listdir(f"/proc/{pid}/fd"))]
    device = cache.stat().st_dev
    files = {stat.st_ino: stat.st_size for path in paths
             if os.path.isfile(path) and (stat := os.stat(path)).st_dev == device
             and os.path.realpath(path).startswith(str(cache))}
    return sum(files.values()) / 1e6


def disk(bench):
    """the disk that is held after 20 large files, with a cache_size of 200M"""
    site = bench.site("wide-day")
    (bench.scratch / "tokiofs.conf").write_text(json.dumps({
        "timezone": "UTC", "cache_size": "200M",
        "hdf5_files": {"scratch": f"{site}/daily/%Y-%m-%d/lfs01.hdf5"}}))
    with bench.mount(bench.scratch) as mount:
        paths = [f"fs/scratch/{DAY}T00:{minute:02}..{DAY}/series/datatargets/readbytes.csv"
                 for minute in range(20)]
        cost = mount.charge(run_program, "cat", *paths, cwd=mount.path)
        held = held_mb(mount, bench.scratch / "cache")
        size = (mount.path / paths[-1]).stat().st_size
    yield Result(f"20 files of {size / 1e6:.0f} MB, with `cache_size` 200M: {held:.0f} MB of disk "
                 "is held afterwards", cost)


ROWS = job_stats, servers, jobs, crowd, many_logs, summaries, disk
