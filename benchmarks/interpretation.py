"""Sparse dimensions, difference scales and attributes, against real and known truth.

python benchmarks/interpretation.py [PART]... [--trials N]

The parts are sparse_real, sparse_simulated, scales, attributes and speed. It prints Markdown.
"""

import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import _tests_path  # noqa: F401
import numpy as np
import polars as pl
from against_cblearn import table_head, table_row
from difference_scales import coverage, power_scale, scale_answers
from every_design import run, run_sections, seeds
from sparse_truth import dot_product_answers, recovery, sparse_truth
from studies import TIDY, split
from timing import timed

import nearer
from nearer.analysis.attributes import find_relations
from nearer.data.attributes import Attribute
from nearer.data.kinds import ODD_ONE_OUT, TRIPLET
from nearer.io.features.attributes import read_attributes
from nearer.io.write.tidy import answers_table

warnings.simplefilter("ignore", nearer.FitWarning)


def like_spose(model):
    """How many dimensions correlate 0.7 with one of SPoSE's."""
    table = pl.read_csv(TIDY.parent / "items" / "things1854_spose66.csv.gz")
    rows = dict(zip(table[:, 0], table[:, 1:].to_numpy(), strict=True))
    theirs, count = np.array([rows[item] for item in model.items_]), model.dimension_
    return (np.corrcoef(model.embedding_.T, theirs.T)[:count, count:].max(axis=1) >= 0.7).sum()


def on_a_split(name, seed):
    training, test = split(name, seed)
    (usual, default), (seconds, sparse) = (
        timed(lambda own=own: own().fit(training))
        for own in (nearer.OrdinalEmbedding, nearer.SparseEmbedding)
    )
    gain = 100 * (sparse.score(test) - default.score(test))
    matches = like_spose(sparse) if name == "things1854" else 0
    return sparse.dimension_, gain, 100 * (sparse.embedding_ == 0).mean(), seconds / usual, matches


def sparse_real(options):
    table_head(
        "Study",
        "Dimensions",
        "Points over the default",
        "Zeros, %",
        "Time over the default's",
        "Like SPoSE's",
    )
    on_a_split("fruit30", 0)  # to compile
    for name in ("things1854", "speakers160", "faces36", "materials100", "shoes85", "cars60"):
        found = np.array([on_a_split(name, seed) for seed in seeds(options)[:6]]).T
        cells = [
            f"{own.min():{form}} to {own.max():{form}}" if own.any() else ""
            for own, form in zip(found, (".0f", "+.1f", ".0f", ".1f", ".0f"), strict=True)
        ]
        table_row(name, *cells)


def recovered(n_items, count, per_item, share, kind, seed):
    random = np.random.default_rng([seed, n_items, count])
    truth = sparse_truth(n_items, count, random, share)
    model = nearer.SparseEmbedding().fit(
        dot_product_answers(truth, n_items * per_item, random, kind)
    )
    return model.dimension_ - count, recovery(truth, model.embedding_).min()


def sparse_simulated(options):
    table_head(
        "Items, dimensions, answers per item",
        "Question",
        "Number right",
        "All r > 0.9",
        "Median of the least r",
    )
    for case in [
        (40, 3, 100, 0.3, ODD_ONE_OUT),
        (60, 6, 500, 0.25, TRIPLET),
        (100, 5, 50, 0.25, ODD_ONE_OUT),
        (100, 5, 200, 0.25, ODD_ONE_OUT),
        (100, 5, 200, 0.5, TRIPLET),
        (200, 8, 300, 0.2, ODD_ONE_OUT),
        (300, 12, 1000, 0.15, ODD_ONE_OUT),
        (500, 20, 400, 0.1, ODD_ONE_OUT),
    ]:
        excess, least = run(recovered, [(*case, seed) for seed in seeds(options)]).T
        shares = (f"{own.mean():.0%}" for own in (excess == 0, least > 0.9))
        table_row("{}, {}, {}".format(*case), str(case[4]), *shares, f"{np.median(least):.2f}")


def scales(options):
    table_head("Levels", "σ", "Question", "Repeats", "Observers", "In d′", "Normalised")
    for case in [
        (7, 0.2, True, 3, 1, 0),
        (11, 0.15, True, 1, 1, 0),
        (11, 0.15, True, 5, 1, 0),
        (11, 0.07, True, 1, 1, 0),
        (10, 0.15, False, 1, 1, 0),
        (10, 0.07, False, 2, 1, 0),
        (20, 0.3, False, 1, 1, 0),
        (10, 0.15, True, 2, 6, 0),
        (10, 0.15, True, 2, 3, 0.3),
        (10, 0.15, True, 2, 10, 0.3),
    ]:
        trials = range(options.seed, options.seed + 25 * options.trials)
        plain, normalised = (
            run(coverage, [(*case, own, seed) for seed in trials]).mean() for own in (False, True)
        )
        n_levels, sigma, is_triads, repeats, n_observers, spread = case
        who = f"{n_observers}{', who differ' * bool(spread)}"
        design = n_levels, sigma, "triads" if is_triads else "quadruples", repeats, who
        table_row(*map(str, design), f"{plain:.1%}", f"{normalised:.1%}")


def attributes(options):
    """How often shuffled attributes are called related."""
    table_head("Study", "Skewed numbers", "Two uneven categories", "Eight categories")
    random = np.random.default_rng(options.seed)
    for name in ("glyphs16", "faces36", "speakers160", "things1854"):
        fit = nearer.OrdinalEmbedding().fit(nearer.read(TIDY / f"{name}.csv"))._fitted()
        axis, items, cells = fit.map.points[:, 0], fit.map.items, []
        ranks = axis.argsort().argsort() / len(axis)
        for values, count in (
            (np.exp(axis / axis.std()), 0),
            (1.0 * (ranks < 0.2), 2),
            (np.floor(8 * ranks), 8),
        ):
            shuffled = [
                Attribute("", items, random.permutation(values), ("",) * count)
                for _ in range(50 * options.trials)
            ]
            cells.append(
                f"{np.mean([own.is_related for own in find_relations(fit, shuffled, random)]):.1%}"
            )
        table_row(name, *cells)


def speed(options):
    """The library's fit, and the whole command with its page."""
    table_head("Task", "Size", "Library, s", "Command, s", "`nearer fit` alone, s")
    random = np.random.default_rng(options.seed)
    with TemporaryDirectory() as name:
        folder = Path(name)

        def command(*arguments):
            output = folder / arguments[0]
            words = [sys.executable, "-m", "nearer", *arguments, "-o", output]
            return (
                f"{timed(lambda: subprocess.run(words, check=True, capture_output=True), 4)[0]:.1f}"
            )

        def row(task, size, answers, work, *arguments):
            answers_table(answers).write_parquet(path := folder / "answers.parquet")
            work()  # to compile
            alone = command("fit", path) if arguments[0] == "fit" else ""
            table_row(
                task,
                size,
                f"{timed(work)[0]:.3f}",
                command(arguments[0], path, *arguments[1:]),
                alone,
            )

        for n_levels, n_observers in ((11, 1), (30, 200)):
            own = scale_answers([power_scale(n_levels, 0.15)] * n_observers, TRIPLET, 1, random)
            size = f"{n_levels} levels, {len(own):,} answers by {n_observers}"
            row("Scale", size, own, partial(nearer.MLDS().fit, own), "scale")
        for n_items in (40, 3000):
            truth = sparse_truth(n_items, 10, random)
            own, size = dot_product_answers(truth, 100 * n_items, random), f"{n_items:,} items"
            row(
                "Sparse",
                size,
                own,
                partial(nearer.SparseEmbedding().fit, own),
                "fit",
                "--method",
                "sparse",
            )
            pl.DataFrame(truth).with_row_index("item").write_csv(known := folder / "known.csv")
            fit, given = (
                nearer.OrdinalEmbedding().fit(own)._fitted(),
                read_attributes(known, own.items)[0],
            )
            row(
                "Ten attributes",
                size,
                own,
                partial(find_relations, fit, given, random),
                "fit",
                "--attributes",
                known,
            )


if __name__ == "__main__":
    run_sections(
        __doc__, (sparse_real, sparse_simulated, scales, attributes, speed), trials=20, seed=1000
    )
