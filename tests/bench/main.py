"""Measures tokiofs through a real mount and each peer beside it, checks that their answers agree,
and prints a Markdown table. A disagreement is an error."""
import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import darshan_rows
import flagship_rows
import series_rows
from bench import ROOT, Bench
from measure import Disagreement

ROWS = {row.__name__: row for row in (
    series_rows.day, series_rows.warm, series_rows.minutes, series_rows.summary, darshan_rows.perf,
    darshan_rows.counters, darshan_rows.scoreboard, darshan_rows.findings, series_rows.lmt,
    darshan_rows.lookup, series_rows.month, *flagship_rows.ROWS)}

HEADER = ("Work", "tokiofs", "Compared with", "Its cost", "Wall time")


def seconds(value):
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.{1 if value < 0.1 else 0}f} ms"


def megabytes(value):
    return f"{value / 1000:.2f} GB" if value >= 1000 else f"{value:.{1 if value < 10 else 0}f} MB"


def describe_cost(cost):
    if not cost:
        return ""
    parts = [seconds(cost.wall_s), seconds(cost.cpu_s)]
    if cost.peak_mb:
        parts.append(megabytes(cost.peak_mb))
    if cost.calls is not None:
        parts += [f"{megabytes(cost.read_mb)} read", f"{cost.calls:,} calls"]
    return ", ".join(parts)


def describe_ratio(ours, theirs):
    wall, cpu = ours.wall_s / theirs.wall_s, ours.cpu_s / theirs.cpu_s
    if wall < 1:
        return f"**{1 / wall:.1f}x** as fast ({1 / cpu:.1f}x by CPU)"
    return f"**{wall:.2f}x** as long ({cpu:.2f}x by CPU)"


def cells_of(result):
    return (result.work, describe_cost(result.ours), result.against, describe_cost(result.theirs),
            describe_ratio(result.ours, result.theirs) if result.theirs else "")


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def describe_machine(bench):
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    disk = subprocess.check_output(["findmnt", "-fno", "FSTYPE", "-T", bench.data], text=True)
    kernel = re.match(r"\d+\.\d+", platform.release())[0]
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"{memory_gb:.0f} GB of memory, Linux {kernel}, {disk.strip()}; "
            f"h5py {series_rows.pandas_peer.h5py.__version__}, "
            f"pandas {series_rows.pandas.__version__}. Medians, with `--runs {bench.runs}`.")


def parse_arguments():
    rows = "".join(f"  {name:12}{row.__doc__}\n" for name, row in ROWS.items())
    parser = argparse.ArgumentParser(
        "tests/bench/run", description=__doc__,
        epilog=f"rows:\n{rows}\nWith TOKIOFS_BUILD set, the programs in that folder are measured.",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=ROOT / "build/bench-data", metavar="DIR",
                        help="where generated data is kept for the next run (build/bench-data)")
    parser.add_argument("--runs", type=int, default=5, metavar="N", help="of each measurement (5)")
    parser.add_argument("rows", nargs="*", metavar="ROW", help="which to measure (all)")
    options = parser.parse_args()
    for name in set(options.rows) - set(ROWS):
        parser.error(f"there is no row '{name}'; they are {', '.join(ROWS)}")
    if options.runs < 1:
        parser.error("--runs takes 1 or more")
    return options


def main():
    options = parse_arguments()
    for name in [name for name in os.environ if re.match("PYTOKIO_|NERSC_", name)]:
        del os.environ[name]  # they would override the sites' configs
    build = Path(os.environ.get("TOKIOFS_BUILD") or ROOT / "build").resolve()
    options.data.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory(prefix="scratch.", dir=options.data.resolve()) as scratch:
        bench = Bench(build, options.data.resolve(), Path(scratch), options.runs)
        print(describe_machine(bench), end="\n\n")
        print_row(HEADER)
        print_row("---" for _ in HEADER)
        for name in options.rows or ROWS:
            try:
                for result in ROWS[name](bench):
                    print_row(cells_of(result))
            except Disagreement as disagreement:
                sys.exit(f"tests/bench/run: {name}: {disagreement}")


if __name__ == "__main__":
    main()
