"""Sites of a flagship's size, in the respects that tokiofs-demo has no option for.

Each function writes one site into a folder. `tenths` is its size, so 10 is the full size."""
import gzip
import json
import os
import subprocess
import time
from collections import namedtuple

MIDNIGHT = 1709596800  # of bench.DAY
DAY_S, SAMPLE_S, SAMPLES = 86400, 300, 288
USERS, JOBS_ON_TARGET = 2000, 10
WRITTEN = 8 << 20  # by each entry of job_stats, in each interval

Job = namedtuple("Job", "id user uid start end")


def job_of(day, number):
    """Jobs start evenly through their day, which is counted back from the last."""
    user = (number * 7 + day * 13) % USERS
    start = MIDNIGHT - day * DAY_S + number * 7919 % (DAY_S - 7200)
    return Job((400 - day) * 100_000 + number, f"u{user:04}", 70000 + user, start,
               start + 600 + number * 38 % 6000)


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def write_daily(site, day, name, pieces):
    """The file is dated at the end of its day, as a collector would leave it."""
    path = site / "daily" / stamp(MIDNIGHT - day * DAY_S)[:10] / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "wt", compresslevel=1) if name.endswith(".gz") else open(path, "w") as out:
        out.writelines(pieces)
    for dated in path, path.parent:
        os.utime(dated, (MIDNIGHT - (day - 1) * DAY_S,) * 2)


def write_config(site, **keys):
    (site / "tokiofs.conf").write_text(json.dumps({
        "timezone": "UTC", "mount_to_fsname": {"^/scratch": "scratch"},
        "sacct_files": "daily/%Y-%m-%d/sacct.txt", **keys}))


def sacct_lines(day, count):
    yield "JobID|JobIDRaw|User|UID|Account|State|Submit|Start|End|NNodes|NodeList|JobName\n"
    for job in (job_of(day, number) for number in range(count)):
        run = f"COMPLETED|{stamp(job.start)}|{stamp(job.start)}|{stamp(job.end)}|1|n{job.id % 9000}"
        yield f"{job.id}|{job.id}|{job.user}|{job.uid}|physics|{run}|simulate\n"
        for step in "batch", "0":
            yield f"{job.id}.{step}|{job.id}.{step}|||physics|{run}|{step}\n"


def write_logs(build, site, jobs):
    lines = "".join(f"id={job.id} user={job.user} uid={job.uid} start={stamp(job.start)} "
                    f"posix=/scratch/{job.user}/out{serial}:0:1048576:{serial % 1350}\n"
                    for serial, job in enumerate(jobs))
    subprocess.run([build / "tests/tools/write_logs", site / "logs"], input=lines, text=True,
                   stdout=subprocess.DEVNULL, check=True)


def job_stats_sample(number, targets, jobs):
    """As Lustre 2.15 prints it, with some 900 bytes for each job on each target."""
    at, requests = MIDNIGHT + number * SAMPLE_S, 8 * (number + 1)
    counters = [("read_bytes", 0, "bytes", 0), ("write_bytes", requests, "bytes", 1 << 20),
                ("read", 0, "usecs", 0), ("write", requests, "usecs", 900),
                *((name, 0, "usecs", 0) for name in ("getattr", "setattr", "punch"))]
    entry = (f"  snapshot_time:   {at}.000000000 secs.nsecs\n"
             f"  start_time:      {MIDNIGHT - 1}.000000000 secs.nsecs\n")
    for name, samples, unit, each in counters:
        entry += (f"  {name + ':':16} {{ samples: {samples:11}, unit: {unit}, min: {each:8}, "
                  f"max: {each:8}, sum: {samples * each:16}, sumsq: {samples * each**2:18} }}\n")
    first_id = job_of(0, 0).id
    return f"BEGIN {at}\n" + "".join(
        f"obdfilter.scratch-OST{target:04x}.job_stats=\njob_stats:\n" + "".join(
            f"- job_id:          {first_id + (target * JOBS_ON_TARGET + i) % jobs}\n{entry}"
            for i in range(JOBS_ON_TARGET))
        for target in targets)


def job_stats_day(tenths, site):
    """One log of all targets, which lacks the day's last sample."""
    targets, jobs = range(135 * tenths), 500 * tenths
    write_daily(site, 0, "job_stats.txt",
                (job_stats_sample(number, targets, jobs) for number in range(SAMPLES - 1)))
    write_daily(site, 0, "sacct.txt", sacct_lines(0, jobs))
    write_config(site, lustre_jobstats_files="daily/%Y-%m-%d/job_stats.txt")


def job_stats_by_server(tenths, site):
    """A log for each server, of one target each."""
    for server in range(100 * tenths):
        write_daily(site, 0, f"job_stats.oss{server:04}.txt",
                    (job_stats_sample(number, [server], 500) for number in range(0, SAMPLES, 4)))
    write_daily(site, 0, "sacct.txt", sacct_lines(0, 500))
    write_config(site, lustre_jobstats_files="daily/%Y-%m-%d/job_stats.*.txt")


def lfs_df_table(day, targets):
    size = 5 * 10**11
    rows = [("MDT", 0), *(("OST", index) for index in range(targets))]
    return "UUID 1K-blocks Used Available Use% Mounted on\n" + "".join(
        f"scratch-{kind}{index:04x}_UUID {size} {used} {size - used} {100 * used // size}% "
        f"/scratch[{kind}:{index}]\n"
        for kind, index in rows for used in [size // 2 + (index * 37 % 90 - day) * 10**8]
    ) + f"\nfilesystem_summary: {size * targets} 0 0 50% /scratch\n"


def year(build, tenths, site):
    """A year of `lfs df`, logs and dumps. Only the last 30 days have a flagship's 50,000 jobs."""
    for day in range(365):
        table = lfs_df_table(day, 135 * tenths)
        write_daily(site, day, "osts.txt.gz", (
            f"BEGIN {MIDNIGHT - day * DAY_S + hour * 3600}\n{table}" for hour in range(24)))
        write_daily(site, day, "sacct.txt", sacct_lines(day, (5000 if day < 30 else 20) * tenths))
    write_logs(build, site, (job_of(day, n) for day in range(365) for n in range(20 * tenths)))
    write_config(site, darshan_log_dirs="logs",
                 lfsstatus_fullness_files="daily/%Y-%m-%d/osts.txt.gz")


def job_of_many_logs(build, tenths, site):
    write_daily(site, 0, "sacct.txt", sacct_lines(0, 1))
    write_logs(build, site, [job_of(0, 0)] * 2000 * tenths)
    write_config(site, darshan_log_dirs="logs", live_ttl="1s")
