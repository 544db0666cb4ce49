"""What features of the items are worth. Prints Markdown tables. It needs the extra `features`.

python benchmarks/features.py [curves] [unjudged] [intervals] [time] [large] [--splits N]
"""

import argparse
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import cache, partial
from itertools import product
from pathlib import Path

import _tests_path  # noqa: F401
import numpy as np
import polars as pl
from against_cblearn import table_head, table_row
from every_design import run
from known_truth import covered_with_features, described_study
from processes import run as run_process
from studies import TIDY, split
from timing import timed

import nearer
from nearer.io.write.tidy import answers_table
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.fitting import fit
from nearer.workflow.features import with_features

STUDIES = ("materials100", "shoes85", "things1854")
BUDGETS = (2, 5, 10, 20, 40, 80, 320)
FIRST_SEED = 200  # the constants were chosen on lower ones
ITEMS, KEPT = TIDY.parent / "items", Path(__file__).resolve().parent / ".maps"


@cache
def tables(name):
    """What `nearer features` makes by default, and for THINGS also CLIP and word2vec."""
    given = [pl.read_csv(path) for path in sorted(ITEMS.glob(f"{name}_[cw]*"))]
    if not (kept := KEPT / f"{name}.parquet").exists():
        KEPT.mkdir(exist_ok=True)
        nearer.extract_features(given[0]["item"] if given else ITEMS / name).write_parquet(kept)
    return [*given, pl.read_parquet(kept)]


def useless(name, how, seed):
    random, items = np.random.default_rng(seed), tables(name)[0].select("item")
    if how == "random":
        return items.hstack(pl.DataFrame(random.standard_normal((len(items), 20))))
    return [own.with_columns(pl.col("item").shuffle(seed)) for own in tables(name)]


def fitted(answers, features):
    """A sparse sample may leave a few items unconnected, which `fit` would refuse."""
    return fit(answers, with_features(OrdinalEmbedding(), features, answers), must_connect=False)


def scores(name, per_item, seed):
    pool, test = split(name, seed, 0.1)
    training = pool[: per_item * len(pool.items)]
    choices = None, tables(name), useless(name, ("random", "shuffled")[seed % 2], seed)
    fits = [fitted(training, own) for own in choices]
    accuracies = [100 * own.map.accuracy(test) for own in fits]
    return *accuracies, *(own.details["feature_share"] for own in fits[1:])


def curves(options):
    table_head("Study", *map(str, BUDGETS))
    seeds, everything = range(FIRST_SEED, FIRST_SEED + options.splits), []
    for name in STUDIES:
        tables(name)
        budgets = BUDGETS[: -1 if name == "things1854" else None]
        found = run(scores, list(product([name], budgets, seeds)))
        means = found.reshape(len(budgets), len(seeds), -1).mean(axis=1)
        table_row(name, *(f"{own[1]:.1f} ({own[0]:.1f})" for own in means))
        everything.append((means, found[:, 4].max()))
    means = np.array([own[:6] for own, _ in everything]).mean(axis=0)
    for at in (1, 2, 3):
        lead = means[at, 1] - means[at + 2, 0]
        print(f"{BUDGETS[at]} with features, less {4 * BUDGETS[at]} without: {lead:+.2f}")
    means = np.vstack([own for own, _ in everything])
    print(f"The least gain: {(means[:, 1] - means[:, 0]).min():+.2f}")
    costs, shares = means[:, 2] - means[:, 0], [share for _, share in everything]
    print(f"Useless features: {costs.mean():+.2f} on average, {costs.min():+.2f} at worst")
    print(f"Their feature_share_: {means[:, 4].mean():.3f} on average, {max(shares):.3f} at most")


def unjudged_scores(name, seed):
    answers, random = nearer.read(TIDY / f"{name}.csv"), np.random.default_rng(seed)
    is_held = random.permutation(len(answers)) < min(10_000, len(answers) // 10)
    is_new = (random.permutation(len(answers.items)) % 5 == 0)[answers.rows].any(axis=1)
    return [
        fitted(answers[~rows], features).map.accuracy(answers[rows])
        for rows, features in [(is_held, None), (is_held, tables(name)), (is_new, tables(name))]
    ]


def unjudged(options):
    """All but 10,000 answers, or a tenth; and the questions about a fifth of the items."""
    table_head("Study", "Without features", "With", "About unjudged items")
    for name in STUDIES:
        seeds = range(FIRST_SEED, FIRST_SEED + options.splits)
        means = run(unjudged_scores, list(product([name], seeds))).mean(axis=0)
        table_row(name, *(f"{100 * own:.1f}" for own in means))


def coverage(share, n_items, dimension, per_item, seed):
    random = np.random.default_rng([seed, n_items, per_item])
    with warnings.catch_warnings(action="ignore"):
        return covered_with_features(*described_study(share, n_items, dimension, per_item, random))


def intervals(options):
    """40 and 150 items, in 2 and 4 dimensions."""
    heads = "Distances", "Regions", "Unjudged: distances", "Regions", "Radius"
    table_head("Features explain, answers per item", *heads)
    for share, per_item in product((0.95, 0.5, 0), (10, 40, 160)):
        seeds = range(options.seed, options.seed + options.splits)
        cases = product([share], (40, 150), (2, 4), [per_item], seeds)
        found = run(coverage, list(cases)).mean(axis=0)
        table_row(f"{share:.0%}, {per_item}", *(f"{own:.1%}" for own in found))


def time(_):
    """Whole calls of `fit`, with the features in frames."""
    table_head("Study, answers per item", "Without features", "With", "Ratio")
    for name, per_item in product(STUDIES, (10, 60)):
        pool = split(name, 0, 0.05)[0]
        fits = partial(nearer.OrdinalEmbedding().fit, pool[: per_item * len(pool.items)])
        plain, guided = (timed(partial(fits, features=own))[0] for own in (None, tables(name)))
        table_row(
            f"{name}, {per_item}", f"{plain:.3f} s", f"{guided:.3f} s", f"{guided / plain:.1f}"
        )


def write_large(folder):
    answers, truth, features = described_study(0.8, 100_000, 8, 25, np.random.default_rng(0), 768)
    answers_table(answers).write_csv(Path(folder, "answers.csv"))
    frame = pl.DataFrame(features.astype("f4")).insert_column(0, pl.Series("item", truth.items))
    frame.write_csv(Path(folder, "features.csv"), float_precision=4)
    return 0


def large(_):
    """Whole commands, on 100,000 simulated items with 768 features. A fifth are unjudged."""
    table_head("Command", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        run(write_large, [[folder]])  # elsewhere, as a child would inherit this peak of memory
        for words in (
            "--no-report",
            "--no-report --features features.csv",
            "--features features.csv",
        ):
            command = f"-m nearer fit answers.csv -o map {words}".split()
            seconds, memory = run_process(sys.executable, *command)
            table_row(f"`fit {words}`", f"{seconds:.0f} s", f"{memory:.1f} GB")


def main():
    sections = {each.__name__: each for each in (curves, unjudged, intervals, time, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    warnings.simplefilter("ignore", nearer.FitWarning)
    for section in options.sections:
        sections[section](options)


if __name__ == "__main__":
    main()
