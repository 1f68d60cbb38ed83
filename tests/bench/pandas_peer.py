"""pandas_peer.py FILE DATASET CSV: what a user of h5py and pandas would write.

Prints the seconds and CPU seconds of the work, without Python's start and its imports, and the
peak memory in MB.
"""
import os
import sys

import h5py
import numpy
import pandas

from measure import peak_kib, run_function


def load(path, name):
    with h5py.File(path) as file:
        dataset = file[name]
        cells = dataset[:]
        cells[(cells == 0) & numpy.signbit(cells)] = numpy.nan  # -0.0 marks a missing sample
        times = pandas.to_datetime(dataset.parent["timestamps"][:], unit="s", utc=True)
        return pandas.DataFrame(cells, times, [name.decode() for name in dataset.attrs["columns"]])


def convert(path, name, csv):
    load(path, name).tz_localize(None).to_csv(csv, index_label="timestamp")


if __name__ == "__main__":
    cost = run_function(convert, *sys.argv[1:])
    print(cost.wall_s, cost.cpu_s, peak_kib(os.getpid()) * 1024 / 1e6)
