"""The default method where the truth is known. Prints Markdown tables.

python benchmarks/default_on_simulated.py [paper] [dimension] [careless] [scale] [--trials N]
"""

import argparse
import warnings
from dataclasses import replace
from functools import partial

import _tests_path  # noqa: F401
import numpy as np
from against_cblearn import table_head, table_row
from known_truth import observer
from timing import timed

import nearer
from nearer.design.simulation import simulate


def paper(options):
    """The paper's algorithms are told d and the trace."""
    table_head("d", "Answers", "Default's error", "Best of the paper's three", "Difference")
    for dimension in (2, 8):
        for count in (1000, 3000, 10_000, 30_000, 100_000):
            errors = []
            for trial in range(options.trials // 2):
                random = np.random.default_rng([dimension, count, trial])
                truth = observer("paper", 64, dimension, random)
                training, test = (simulate(truth, size, random) for size in (count, 50_000))
                radius = 64 * truth.points.var(axis=0).sum()
                models = [nearer.OrdinalEmbedding(), nearer.RankPGD(dimension)]
                models += [
                    nearer.NuclearPGD(dimension, radius=radius, debias=on) for on in (False, True)
                ]
                errors.append([100 - 100 * model.fit(training).score(test) for model in models])
            ours, *theirs = np.mean(errors, axis=0)
            cells = f"{ours:.2f}", f"{min(theirs):.2f}", f"{ours - min(theirs):+.2f}"
            table_row(str(dimension), f"{count:,}", *cells)


def dimension(options):
    dimensions = (1, 2, 3, 5, 8)
    table_head("Observer, items, answers", *(f"d = {d}" for d in dimensions))
    designs = [("paper", 64, 300_000), ("sharp", 30, 20_000), ("sharp", 100, 50_000)]
    for name, n_items, count in [*designs, ("ratio", 50, 20_000), ("ratio", 300, 150_000)]:
        shares = []
        for true in dimensions:
            found = []
            for trial in range(options.trials):
                random = np.random.default_rng([true, count, trial])
                answers = simulate(observer(name, n_items, true, random), count, random)
                found.append(nearer.OrdinalEmbedding().fit(answers).dimension_)
            shares.append(f"{np.mean(np.equal(found, true)):.0%}")
        table_row(f"{name}, {n_items}, {count:,}", *shares)


def careless(options):
    """A fifth of the participants toss a coin."""
    table_head("Observer, people, answers each", "Without them", "Weighted", "Not told who is who")
    for name, n_people, each in [
        ("sharp", 20, 50),
        ("sharp", 40, 100),
        ("ratio", 100, 20),
        ("ratio", 10, 400),
        ("paper", 50, 200),
    ]:
        scores = []
        for trial in range(options.trials):
            random = np.random.default_rng([n_people, trial])
            truth, who = observer(name, 50, 3, random), np.arange(n_people * each) // each
            answers, test = (simulate(truth, size, random) for size in (len(who), 20_000))
            guesses = who % 5 == 0
            answers = answers.reordered(~guesses | (random.random(len(who)) < 0.5))
            studies = answers[~guesses], replace(answers, participant=who), answers
            scores.append(
                [100 * nearer.OrdinalEmbedding().fit(study).score(test) for study in studies]
            )
        clean, *others = np.mean(scores, axis=0)
        table_row(
            f"{name}, {n_people}, {each}", f"{clean:.1f}", *(f"{x - clean:+.2f}" for x in others)
        )


def scale(options):
    """A million answers, beside one STE fit at the dimension that is kept."""
    table_head("Observer, items, d", "Kept", "STE", "Default", "Ratio", "Refit")
    for name, n_items, true in [
        ("sharp", 100, 4),
        ("ratio", 1000, 2),
        ("sharp", 1854, 16),
        ("sharp", 10_000, 4),
        ("ratio", 10_000, 8),
    ]:
        random = np.random.default_rng(0)
        answers = simulate(observer(name, n_items, true, random), 1_000_000, random)
        ours, model = timed(partial(nearer.OrdinalEmbedding().fit, answers), 3)
        kept = model.embedding_.shape[1]
        plain = timed(partial(nearer.STE(kept).fit, answers))[0]
        earlier = nearer.OrdinalEmbedding().fit(answers[:900_000])
        refit = timed(partial(nearer.OrdinalEmbedding().fit, answers, init=earlier))[0]
        cells = f"{plain:.3f} s", f"{ours:.2f} s", f"{ours / plain:.1f}", f"{refit:.2f} s"
        table_row(f"{name}, {n_items:,}, {true}", str(kept), *cells)


def main():
    sections = {"paper": paper, "dimension": dimension, "careless": careless, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--trials", type=int, default=40)
    options = parser.parse_args()
    warnings.simplefilter("ignore", nearer.FitWarning)
    for section in options.sections:
        sections[section](options)


if __name__ == "__main__":
    main()
