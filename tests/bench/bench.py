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
    "wide-day": "--only hdf5,sacct,darshan --days 1 --osts 1350 --step 5 --jobs-per-day 6250",
    "wide-day-tenth": "--only hdf5,sacct,darshan --days 1 --osts 1350 --step 5 --jobs-per-day 600",
    "many-logs": "--only darshan --days 100 --jobs-per-day 12000 --tiny-logs",
}


@dataclass(frozen=True)
class Result:
    work: str
    ours: Optional[Cost]
    against: str = ""
    theirs: Optional[Cost] = None  # if it could not be measured, `against` says why


@dataclass(frozen=True)
class Bench:
    build: Path
    data: Path
    scratch: Path
    runs: int

    def site(self, name, write=None):
        """The folder of one of SITES, or of what write(folder) makes. It is made on first use."""
        folder, done = self.data / name, self.data / f"{name}.done"
        if not done.exists():
            print(f"generating {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            if write:
                write(folder)
            else:
                subprocess.run(["nice", self.build / "tokiofs-demo", "--end", "2024-03-06",
                                "--timezone", "UTC", *SITES[name].split(), folder],
                               stdout=sys.stderr, check=True)
            done.touch()
        return folder

    def mount(self, folder, cache=None, keep="nothing"):
        return mounted(self.build / "tokiofs", folder / "tokiofs.conf",
                       cache or self.scratch / "cache", keep)

    def cold(self, folder, path, keep="nothing"):
        """A task for medians(): one read of `path` through a new mount."""
        def task():
            with self.mount(folder, keep=keep) as mount:
                return mount.read(path)
        return task

    def fetch(self, folder, path):
        """A local copy, to check. Making it also brings the sources into the page cache."""
        with self.mount(folder) as mount:
            return Path(shutil.copyfile(mount.path / path, self.scratch / Path(path).name))
