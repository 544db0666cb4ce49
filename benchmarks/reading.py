"""Reading labelled answers, beside the table library's bare read. Prints a Markdown table."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from against_cblearn import table_head, table_row
from timing import timed

import nearer
from nearer.theory.triplets import random_triplets

# The system's own figure for a child would count this process's tables.
PEAK_OF_READING = """
import nearer, sys
nearer.read(sys.argv[1])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def labelled_rows(count):
    random = np.random.default_rng(0)
    items = pl.Series([f"stimulus_{number}.png" for number in range(5000)])
    people = pl.Series([f"p{number}" for number in range(1000)])
    rows = random_triplets(len(items), count, random)
    table = pl.DataFrame([items[column] for column in rows.T], ["anchor", "near", "far"])
    return table.with_columns(participant=people[np.arange(count) * len(people) // count])


def main(folder):
    table_head("File", "Rows", "Polars", "nearer.read", "Ratio", "Peak memory")
    for count in (1_000_000, 10_000_000):
        table = labelled_rows(count)
        for suffix in ("csv", "parquet"):
            getattr(table, f"write_{suffix}")(path := folder / f"answers.{suffix}")
            bare, ours = (
                min(timed(partial(read, path))[0] for _ in range(4))
                for read in (getattr(pl, f"read_{suffix}"), nearer.read)
            )
            peak = int(subprocess.check_output([sys.executable, "-c", PEAK_OF_READING, path])) / 1e6
            cells = f"{bare:.3f} s", f"{ours:.3f} s", f"{ours / bare:.1f}", f"{peak:.2f} GB"
            table_row(suffix, f"{count:,}", *cells)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
