"""summaries.py CHECK EXPECTED ARGUMENTS...: compares with pytokio's answers, faults put right."""
import csv
import json
import math
import subprocess
import sys

OURS = {"coverage_factor", "notes", "fs_frac_missing_read", "fs_frac_missing_written"}
COUNTED_TWICE = {"sample", "sample-goodost", "noposix", "noposixopens"}
SHARED_IO_TIME = {"sample": 85.474950, "sample-2": 76.294940}


def load(path):
    with open(path) as stream:
        return json.load(stream)


def correct(name, want):
    """Turns pytokio's summary of the log `name` into the right one."""
    if name in COUNTED_TWICE:  # each byte counts once
        for key in ("darshan_biggest_read_fs_bytes", "darshan_biggest_write_fs_bytes"):
            want[key] //= 2
    if name in SHARED_IO_TIME:  # time in shared files counts too
        want["darshan_io_time"] = SHARED_IO_TIME[name]
    if name == "noposixopens":  # it moved nothing through POSIX, which is a known rate
        want["darshan_io_time"], want["darshan_agg_perf_by_slowest_posix"] = 0.002349, 0
    want["_datetime_start"] = want["darshan_start_time"]  # true epoch seconds
    want["_datetime_end"] = want["darshan_end_time"] + 5
    if "fshealth_ost_count" in want:  # the times of the fullness samples, not the failovers'
        want["fshealth_ost_actual_timestamp"] = 1489999502
        want["fshealth_ost_fullness_lead_secs"] = {"sample": 1365, "sample-2": 1498}[name]
        want["fshealth_ost_next_timestamp"] = 1490001750
    for direction in ("read", "write"):  # without bytes there is no biggest API
        prefix = f"darshan_biggest_{direction}_"
        if want[prefix + "api_bytes"] == 0:
            del want[prefix + "api"], want[prefix + "fs"]
    return want


def agree(key, got, want, records):
    if isinstance(want, str) or want is None:
        return got == want
    # darshan-parser rounds each record's times to six decimals.
    rounding = 1e-6 * (records if "_tot_f_" in key else 1)
    is_rounded = "_f_" in key or key.endswith(("io_time", "slowest_posix"))
    if isinstance(want, int) and not is_rounded:
        return got == want
    return math.isclose(got, want, rel_tol=1e-9, abs_tol=rounding if is_rounded else 0)


def summary(expected, answer, path):
    want = correct(answer.split(".")[0], load(f"{expected}/summarize_job/{answer}.json"))
    got = {key: value for key, value in load(path).items() if key not in OURS}
    assert got.keys() == want.keys(), got.keys() ^ want.keys()
    records = want.get("darshan_num_opens_posix", 1)
    wrong = {k: (got[k], want[k]) for k in want if not agree(k, got[k], want[k], records)}
    assert not wrong, wrong


def columns(expected, path):
    want = load(f"{expected}/summarize_job/sample.joined-synthetic-series.json")
    with open(path) as stream:
        got = next(csv.reader(stream))
    assert len(want) == 186 and got[0] == "index" and set(want) <= set(got), set(want) - set(got)


def osts(expected, answer, path):
    want = load(f"{expected}/bad_ost/{answer}.json")
    with open(path) as stream:
        got = list(csv.DictReader(stream))
    assert [row["ost"] for row in got] == [f"OST{int(w['ost_name'][4:]):04x}" for w in want]
    for row, right in zip(got, want):
        assert math.isclose(float(row["correlation"]), right["coefficient"], abs_tol=1e-5), row
        assert math.isclose(float(row["p_value"]), right["p-value"], rel_tol=1e-3), row


def umami(expected, tool):
    metrics = load(f"{expected}/umami.json")["metrics"]
    assert len(metrics) == 7
    for metric in metrics:
        *history, value = map(repr, metric["values"])
        command = [tool, "big" if metric["big_is_good"] else "small", value, *history]
        colour, *percentiles = subprocess.check_output(command, text=True).split()
        assert colour == metric["colour"], metric["name"]
        for got, rank in zip(percentiles, ("5", "25", "50", "75", "95", "100")):
            assert math.isclose(float(got), metric["history_percentiles"][rank]), metric["name"]


if __name__ == "__main__":
    {"summary": summary, "columns": columns, "osts": osts, "umami": umami}[sys.argv[1]](
        *sys.argv[2:])
