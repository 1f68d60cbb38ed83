"""What a piece of work costs: a program's run, or reads through a mount."""
import contextlib
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import namedtuple
from pathlib import Path

# The last two are the bytes that the mount read from anywhere, and its calls on source files.
Cost = namedtuple("Cost", "wall_s cpu_s peak_mb read_mb calls", defaults=(0, None))


class Disagreement(Exception):
    """tokiofs and its peer did not give the same answer."""


def agree(ours, theirs, what):
    if ours != theirs:
        raise Disagreement(f"{what}: tokiofs has {ours!r:.200}, and its peer {theirs!r:.200}")


def medians(runs, *tasks):
    """The median Cost of each task. They take turns, so that a busy spell slows them alike."""
    rounds = [[task() for task in tasks] for _ in range(runs)]
    return [Cost(*map(statistics.median, list(zip(*costs))[:-1])) for costs in zip(*rounds)]


def run_program(*command, **options):
    """Its output is thrown away. A child of Python's would inherit Python's peak memory, so it is
    started by time(1)."""
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        process = subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", report.name, *command],
                                   stdout=subprocess.DEVNULL, **options)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command[0])
        return Cost(wall_s, usage.ru_utime + usage.ru_stime, int(report.read()) * 1024 / 1e6)


def run_function(function, *arguments):
    """For work too short to start a program for."""
    start, cpu = time.perf_counter(), time.thread_time()
    function(*arguments)
    return Cost(time.perf_counter() - start, time.thread_time() - cpu, 0)


BUFFER = bytearray(128 * 1024)  # as cat's


def read_through(path):
    with open(path, "rb", buffering=0) as file:
        while file.readinto(BUFFER):
            pass


def peak_kib(pid):
    with open(f"/proc/{pid}/status") as status:
        return sum(int(line.split()[1]) for line in status if line.startswith("VmHWM"))


def read_mb_of(pid):
    """Of the process and of the children that it has waited for."""
    return int(Path(f"/proc/{pid}/io").read_text().split()[1]) / 1e6


def cpu_s_of(pid):
    """Of all its threads, past and present: this is the clock of clock_getcpuclockid()."""
    return time.clock_gettime(~pid << 3 | 2)


def with_cpu_of(pid, task):
    """The task, charged with what a server does meanwhile."""
    def charged():
        before = cpu_s_of(pid)
        cost = task()
        return cost._replace(cpu_s=cost.cpu_s + cpu_s_of(pid) - before)
    return charged


class Mount:
    def __init__(self, path, pid):
        self.path, self.pid = path, pid

    def processes(self):
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text()
        return [self.pid, *map(int, children.split())]

    def cpu_s(self):
        return sum(map(cpu_s_of, self.processes()))

    def read_mb(self):
        return sum(map(read_mb_of, self.processes()))

    def charge(self, measure, *arguments, **options):
        """The reader's Cost, with the daemon's and its workers' added."""
        cpu_before_s, read_before_mb = self.cpu_s(), self.read_mb()
        reader = measure(*arguments, **options)
        peak_mb = sum(map(peak_kib, self.processes())) * 1024 / 1e6
        return Cost(reader.wall_s, reader.cpu_s + self.cpu_s() - cpu_before_s,
                    reader.peak_mb + peak_mb, self.read_mb() - read_before_mb)

    def count_calls(self, folder, action):
        """How many stats, opens, listings and reads of files in `folder` action(self) causes."""
        with tempfile.NamedTemporaryFile("r") as trace:
            pids = self.processes()
            command = ["strace", "-qq", "-f", "-y", "-s", "0", "-o", trace.name, "-e",
                       "trace=%file,%fstat,getdents64,read,pread64", "-p", " ".join(map(str, pids))]
            with subprocess.Popen(command) as tracer:
                while tracer.poll() is None and any(
                        "TracerPid:\t0" in Path(f"/proc/{pid}/status").read_text() for pid in pids):
                    time.sleep(0.01)
                if tracer.poll() is not None:
                    raise subprocess.CalledProcessError(tracer.returncode, "strace")
                action(self)
                tracer.terminate()
            return sum(f"{folder}/" in line for line in trace)

    def read(self, path):
        return self.charge(run_function, read_through, self.path / path)


@contextlib.contextmanager
def mounted(tokiofs, config, cache, keep):
    """A running mount with one idle worker. Of its cache it keeps "nothing", "indexes" or "all"."""
    if keep != "all":
        shutil.rmtree(cache / "files" if keep == "indexes" else cache, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        daemon = subprocess.Popen([tokiofs, "mount", "-f", "-c", config, folder],
                                  env={**os.environ, "TOKIOFS_CACHE_DIR": str(cache)})
        try:
            while not os.path.ismount(folder):
                if daemon.poll() is not None:
                    raise subprocess.CalledProcessError(daemon.returncode, "tokiofs mount")
                time.sleep(0.01)
            os.listdir(f"{folder}/status")  # a worker answers this, and consults no source
            yield Mount(Path(folder), daemon.pid)
        finally:
            daemon.terminate()
            daemon.wait()
