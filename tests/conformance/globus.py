"""Compares a transfers.epoch.csv with a reference: the parsed log (JSON) or the hits (CSV).

usage: globus.py TRANSFERS REFERENCE
"""

import csv
import datetime
import json
import math
import sys

COLUMNS = {
    "BLOCK": "block_bytes", "BUFFER": "buffer_bytes", "CODE": "code", "DEST": "peer",
    "DESTIP": "peer", "FILE": "file", "HOST": "host", "host": "host", "NBYTES": "bytes",
    "NL.EVNT": "event", "PROG": "program", "STREAMS": "streams", "STRIPES": "stripes",
    "TASKID": "task_id", "TYPE": "type", "USER": "user", "VOLUME": "volume",
    "START": "start", "DATE": "end", "start_date": "start", "end_date": "end",
    "duration": "duration_s", "bandwidth_mbps": "bytes_per_s",
}


def epoch(text, layout):
    return datetime.datetime.strptime(text + "Z", layout + "%z").timestamp()


def agrees(key, expected, row):
    actual = row[COLUMNS[key]]
    if key in ("START", "DATE"):
        at = epoch(expected, "%Y%m%d%H%M%S.%f") if isinstance(expected, str) else expected
        return actual == f"{at:.6f}"
    if key.endswith("_date"):
        return actual[:-3] == f"{epoch(expected[:-1], '%Y-%m-%dT%H:%M:%S.%f'):.3f}"
    if key == "duration":
        return math.isclose(float(actual), float(expected), abs_tol=0.001)
    if key == "bandwidth_mbps":  # the reference divides by a duration rounded to milliseconds
        return math.isclose(float(actual) * 8e-6, float(expected), rel_tol=0.01)
    return actual == (" ".join(expected) if isinstance(expected, list) else str(expected))


def main(transfers, reference):
    rows = list(csv.DictReader(open(transfers)))
    read = json.load if reference.endswith(".json") else csv.DictReader
    records = sorted(read(open(reference)), key=lambda record: record["DATE"])
    assert records and len(rows) == len(records), (len(rows), len(records))
    for row, record in zip(rows, records):
        for key in record.keys() - {"@timestamp"}:
            assert agrees(key, record[key], row), (key, record[key], row)


main(*sys.argv[1:])
