"""What users wait for, beside cblearn and beside nearer 0.1.0. Prints a Markdown table.

python benchmarks/whole_runs.py [fit] [faces] [plan] [first] [default] [given] [nuclear] [growth]

Where nearer is its own yardstick, 0.1.0 is timed, so that a faster fit never makes a ratio worse.
"""

import argparse
import compileall
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import _tests_path  # noqa: F401
import numpy as np
from against_cblearn import table_head, table_row
from differing_people import answers_of, population
from known_truth import observer
from peer import HERE, fit_peer, peer_python
from processes import run
from studies import TIDY, Study

from nearer.design.simulation import simulate
from nearer.io.write.tidy import answers_table

RELEASE = "d4944e8"
EXAMPLE = HERE.parent / "examples" / "colours.csv"
PEER_SCRIPT = """
import csv, sys
import numpy as np
from cblearn.embedding import STE
rows = [row[:3] for row in csv.reader(open(sys.argv[1]))][1:]
STE(random_state=0).fit(np.unique(rows, return_inverse=True)[1].reshape(-1, 3))
"""
# The small fits load the kernels.
FIT = """
import sys, warnings, numpy as np, nearer
sys.path.append({here!r})
from timing import timed
warnings.simplefilter("ignore")
few = nearer.read({example!r})
nearer.OrdinalEmbedding().fit(few), nearer.STE(2).fit(few)
answers = np.load(sys.argv[1]) if sys.argv[1].endswith("npy") else nearer.read(sys.argv[1])
seconds = timed(lambda: nearer.{estimator}.fit(answers), 4)[0]
open(sys.argv[2], "w").write(str(seconds))
"""

scratch = tempfile.TemporaryDirectory()
FOLDER = Path(scratch.name)


@cache
def environment(is_released):
    if not is_released:
        return {}
    archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=HERE.parent)
    subprocess.run(["tar", "-x", "-C", FOLDER], input=archive, check=True)
    return {"PYTHONPATH": str(FOLDER / "src")}


def command(name, file, is_released=False, **more):
    output = ["-o", FOLDER / f"map-{is_released}"] * (name == "fit")
    words = [sys.executable, "-m", "nearer", name, file, *output]
    return lambda: run(*words, **environment(is_released), **more)[0]


def library(estimator, file, is_released=False):
    def seconds():
        script = FIT.format(estimator=estimator, example=str(EXAMPLE), here=str(HERE))
        run(sys.executable, "-c", script, file, FOLDER / "said", **environment(is_released))
        return float((FOLDER / "said").read_text())

    return seconds


def in_turn(*timers, rounds=3):
    """The median of each timer. They take turns, as the machine's speed drifts."""
    times = [[timer() for timer in timers] for _ in range(rounds)]
    return map(statistics.median, zip(*times, strict=True))


@cache
def table_of_people(n_items, n_people, spread=0.0):
    random, file = np.random.default_rng(18), FOLDER / f"{n_items}-{spread}.csv"
    if spread:
        maps = population(random.standard_normal((n_items, 6)), n_people, spread, random)
        answers = answers_of(maps, 750, random)
    else:
        answers = simulate(observer("ratio", n_items, 6, random), 750 * n_people, random)
        answers = replace(answers, participant=random.permutation(len(answers)) % n_people)
    answers_table(answers).write_csv(file)
    return file


@cache
def array(n_items, dimension, count):
    """The sharp observer's answers, as a study and as a file."""
    random, file = np.random.default_rng(18), FOLDER / f"{n_items}-{dimension}-{count}.npy"
    truth = observer("sharp", n_items, dimension, random)
    np.save(file, rows := simulate(truth, count, random).rows)
    trace = float(truth.points.var(axis=0).sum() * n_items)
    return Study(f"{n_items:,}, {dimension}, {count:,}", dimension, rows, rows, trace), file


@cache
def cblearn_seconds(*size):
    study = array(*size)[0]
    return fit_peer("STE", study._replace(training=study.training.astype(np.int64)), 0)[0]


def row(what, seconds, yardstick, is_speedup=False):
    ratio = f"{yardstick / seconds:.3g}× as fast" if is_speedup else f"{seconds / yardstick:.2g}"
    table_row(what, f"{seconds:.3g} s", f"{yardstick:.3g} s", ratio)


def fit():
    for size in (2500, 800), (25_000, 8000), (2500, 800, 0.5):
        file = table_of_people(*size)
        timers = command("fit", file), command("fit", EXAMPLE)
        bare = library("OrdinalEmbedding()", file, True)
        whole, least, bare = in_turn(*timers, bare, rounds=3 if size[0] < 10_000 else 1)
        row(f"`nearer fit` less the example, in bare fits: {size}", whole - least, bare)


def faces():
    file = TIDY / "faces36.csv"
    peer = partial(run, peer_python(), "-c", PEER_SCRIPT, file)
    ours, released, theirs = in_turn(
        command("fit", file), command("fit", file, True), lambda: peer()[0], rounds=5
    )
    row("`nearer fit` on faces36, against a cblearn script", ours, theirs)
    row("The same for 0.1.0", released, theirs)


def plan():
    for file in (
        EXAMPLE,
        TIDY / "faces36.csv",
        TIDY / "materials100.csv",
        table_of_people(2500, 800),
    ):
        times = in_turn(command("plan", file), command("fit", file, True))
        row(f"`nearer plan`, against `nearer fit`: {file.stem}", *times)


def first():
    for file in EXAMPLE, TIDY / "faces36.csv":

        def fresh(file=file):
            return command("fit", file, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=FOLDER))()

        row(f"The first run ever: {file.stem}", *in_turn(fresh, command("fit", file, True)))


def default():
    for size in (1000, 10, 500_000), (3000, 4, 600_000), (1854, 16, 10**6), (10_000, 4, 2 * 10**6):
        study, file = array(*size)
        seconds = library("OrdinalEmbedding()", file)()
        row(f"The default, against cblearn: {study.name}", seconds, cblearn_seconds(*size), True)


def given():
    file = array(100_000, 8, 20_000_000)[1]
    times = in_turn(library("OrdinalEmbedding(8)", file), library("STE(8)", file, True), rounds=2)
    row("The default given d, against `STE`", *times)


def nuclear():
    for size in (3000, 4, 600_000), (10_000, 4, 2 * 10**6):
        study, file = array(*size)
        library("STE(64, max_iter=1)", file)()  # compiles the kernel for wide maps
        seconds = library(f"NuclearPGD(4, radius={study.true_trace})", file)()
        row(f"`NuclearPGD`, against cblearn: {study.name}", seconds, cblearn_seconds(*size), True)


def growth():
    for estimator in "STE(8)", "OrdinalEmbedding()":
        for n_items in 1000, 10_000:
            files = (array(own, 8, 200 * own)[1] for own in (10 * n_items, n_items))
            times = in_turn(*(library(estimator, own) for own in files), rounds=1)
            row(f"Ten times {n_items:,} items: `{estimator}`", *times)


def main():
    every = fit, faces, plan, first, default, given, nuclear, growth
    sections = {each.__name__: each for each in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    wanted = parser.parse_args().sections
    for is_released in False, True:  # compiles the kernels, and the modules as pip would
        source = environment(is_released).get("PYTHONPATH", HERE.parent / "src")
        compileall.compile_dir(source, quiet=1)
        command("fit", EXAMPLE.with_name("squares.csv"), is_released)()
    table_head("What", "Time", "Yardstick", "Ratio")
    for section in wanted:
        sections[section]()


if __name__ == "__main__":
    main()
