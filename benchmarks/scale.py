"""Large simulated studies, each fitted in a process of its own. Prints Markdown tables.

python benchmarks/scale.py [machine] [million] [cluster] [--keep DIR]
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from against_cblearn import table_head, table_row
from processes import run
from timing import timed

import nearer
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.engine.factory import engine_for

ROWS_PER_FILE = 2_000_000
FIT = """
import sys, time, numpy as np, nearer
model = nearer.{}
answers = np.load(sys.argv[1]) if sys.argv[1].endswith("npy") else nearer.read(sys.argv[1])
began = time.perf_counter()
model.fit(answers)
seconds = time.perf_counter() - began
open(sys.argv[3], "w").write(f"{{seconds:.1f}} s | {{model.score(np.load(sys.argv[2])):.1%}}")
"""


def truth_of(n_items):
    return paper_observer(*random_points(n_items, 8, np.random.default_rng(0)), 4)


def study_in(folder, n_items, count):
    """A folder of Parquet files, with answers to test on beside it."""
    files, truth, random = (
        folder / f"{n_items}-{count}",
        truth_of(n_items),
        np.random.default_rng(1),
    )
    if not files.exists():
        files.mkdir(parents=True)
        for number in range(count // ROWS_PER_FILE):
            rows = simulate(truth, ROWS_PER_FILE, random).rows
            pl.DataFrame(rows, ["anchor", "near", "far"], orient="row").write_parquet(
                files / f"{number}.parquet"
            )
        np.save(f"{files}-test.npy", simulate(truth, 200_000, random).rows)
    return files


def library_row(source, files, estimator):
    said = files.with_name("said.txt")
    seconds, peak = run(
        sys.executable, "-c", FIT.format(estimator), source, f"{files}-test.npy", said
    )
    table_row(f"`{estimator}`", files.name, f"{seconds:.1f} s", f"{peak:.2f} GB", said.read_text())


def command_row(files, *options):
    seconds, peak = run(
        sys.executable, "-m", "nearer", "fit", files, "-o", files.with_name("map"), *options
    )
    table_row(
        f"`nearer fit {' '.join(options)}`",
        files.name,
        f"{seconds:.1f} s",
        f"{peak:.2f} GB",
        "",
        "",
    )


def machine(folder):
    table_head("What", "Items-answers", "Process", "Peak memory", "Fit alone", "Accuracy")
    for count in (2_000_000, 20_000_000):
        files = study_in(folder, 100_000, count)
        np.save(array := folder / "rows.npy", pl.read_parquet(files).to_numpy(order="c"))
        for estimator in ("STE(8)", "OrdinalEmbedding(8)", "OrdinalEmbedding()"):
            library_row(array, files, estimator)
        command_row(files, "--dim", "8", "--no-report")
        command_row(files, "--dim", "8")


def million(folder):
    table_head("What", "Items-answers", "Process", "Peak memory", "Fit alone", "Accuracy")
    files = study_in(folder, 1_000_000, 100_000_000)
    for estimator in ("STE(8)", "OrdinalEmbedding(8)"):
        library_row(files, files, estimator)


def cluster(folder):
    """Two workers of one thread, beside two threads in this process."""
    import psutil
    from distributed import Client, LocalCluster

    table_head("Items, answers", "In process", "Cluster", "Traffic", "Over the size of the map")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as local,
        Client(local) as client,
    ):
        for n_items, count in [(1000, 4_000_000), (100_000, 20_000_000), (1_000_000, 100_000_000)]:
            files, truth, times = study_in(folder, n_items, count), truth_of(n_items), []
            for who in (None, client):
                engine = engine_for(nearer.read(files, client=who), 2)
                once = partial(engine.evaluate, truth.points, truth.transform, truth.link)
                once()
                times.append(f"{1000 * timed(once, 5)[0]:.0f} ms")
            before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
            for _ in range(5):
                once()
            time.sleep(0.1)
            sent = (psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before) / 5
            table_row(
                f"{n_items:,}, {count:,}",
                *times,
                f"{sent / 1e6:.2f} MB",
                f"{sent / (4 * truth.points.size):.1f}",
            )


def main():
    sections = {each.__name__: each for each in (machine, million, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the studies")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for section in options.sections:
            sections[section](options.keep or Path(scratch))


if __name__ == "__main__":
    main()
