"""Reading labelled answers, beside the table library's bare read. Prints a Markdown table."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from against_cblearn import table_head, table_row
from processes import run
from timing import timed

import nearer
from nearer.theory.triplets import random_triplets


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
            bare = timed(partial(getattr(pl, f"read_{suffix}"), path), 3)[0]
            ours = timed(partial(nearer.read, path), 3)[0]
            peak = run(sys.executable, "-c", "import nearer, sys; nearer.read(sys.argv[1])", path)[
                1
            ]
            cells = f"{bare:.3f} s", f"{ours:.3f} s", f"{ours / bare:.1f}", f"{peak:.2f} GB"
            table_row(suffix, f"{count:,}", *cells)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
