"""What the rows share: the generated sites, mounts of them, and the form of a result."""
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from measure import Cost, mounted

ROOT = Path(__file__).resolve().parents[2]
DAY = "2024-03-05"  # the last of every site

FULL_SIZE = "--osts 248 --step 5 --healthy"
SITES = {
    "day": f"--only hdf5,sacct,darshan --days 1 {FULL_SIZE}",
    "day-with-state": f"--only hdf5,sacct,darshan,lfs,lctl --days 1 {FULL_SIZE}",
    "month": f"--only hdf5,sacct,darshan --days 30 {FULL_SIZE}",
    "lmt": f"--only lmt-dump,hdf5 --days 1 {FULL_SIZE}",
    "jobs": "--only darshan --days 1 --jobs-per-day 1250",
    "logs": "--only darshan --days 1 --jobs-per-day 12500",
    "few-logs": "--only darshan --days 1 --jobs-per-day 12000 --tiny-logs",
    "many-logs": "--only darshan --days 100 --jobs-per-day 12000 --tiny-logs",
}


@dataclass(frozen=True)
class Target:
    """Either tokiofs is so many times `faster`, or it takes `at_most` so many times as long."""
    faster: Optional[float] = None
    at_most: Optional[float] = None
    peak_mb: Optional[float] = None
    memory_at_most: Optional[float] = None  # times the other's


@dataclass(frozen=True)
class Result:
    work: str
    ours: Optional[Cost]
    against: str
    theirs: Optional[Cost]  # None if it could not be measured, and then `against` says why
    target: Target
    is_aside: bool = False  # a second figure, which the target is not about


@dataclass(frozen=True)
class Bench:
    build: Path
    data: Path
    scratch: Path
    runs: int

    def site(self, name):
        """The folder of one of SITES, which is generated on first use."""
        folder, done = self.data / name, self.data / f"{name}.done"
        if not done.exists():
            print(f"generating {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run(["nice", self.build / "tokiofs-demo", "--end", "2024-03-06",
                            "--timezone", "UTC", *SITES[name].split(), folder],
                           stdout=sys.stderr, check=True)
            done.touch()
        return folder

    def mount(self, folder, cache=None, keep_indexes=False):
        return mounted(self.build / "tokiofs", folder / "tokiofs.conf",
                       cache or self.scratch / "cache", keep_indexes)

    def cold(self, folder, path, keep_indexes=False):
        """A task for medians(): one read of `path` through a new mount."""
        def task():
            with self.mount(folder, keep_indexes=keep_indexes) as mount:
                return mount.read(path)
        return task

    def fetch(self, folder, path):
        """A local copy, to check. Making it also brings the sources into the page cache."""
        with self.mount(folder) as mount:
            return Path(shutil.copyfile(mount.path / path, self.scratch / Path(path).name))
