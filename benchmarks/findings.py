"""Uncertainty, flags, plans, chosen questions and placing, against known truth. Prints Markdown.

python benchmarks/findings.py [coverage] [people] [flags] [plan] [ask] [place] [--trials N]
"""

import argparse
import warnings
from dataclasses import replace
from functools import partial

import _tests_path  # noqa: F401
import numpy as np
from against_cblearn import table_head, table_row
from known_truth import careless_study, chosen_study, distances_covered, items_covered, observer
from studies import REAL_SETS, TIDY, accuracy_of, split
from timing import timed

import nearer
from nearer.analysis.cross_validation import credit_by_question, fitted_folds
from nearer.design.simulation import simulate
from nearer.methods.bayesian.method import OrdinalEmbedding


def coverage(options):
    designs = [(30, 2), (64, 2), (50, 3), (100, 5)]
    table_head(
        "Observer, answers per item", *(f"{n} items, d = {d}" for n, d in designs), "Regions"
    )
    for name in ("paper", "ratio"):
        for per_item in (40, 160):
            shares, regions = [], []
            for n_items, dimension in designs:
                trials = []
                for trial in range(options.trials):
                    random = np.random.default_rng([n_items, per_item, trial])
                    truth = observer(name, n_items, dimension, random)
                    answers = simulate(truth, per_item * n_items, random)
                    trials.append(distances_covered(answers, truth.points))
                    regions.append(items_covered(answers, truth.points))
                shares.append(np.mean(trials))
            table_row(f"{name}, {per_item}", *(f"{x:.1%}" for x in (*shares, np.mean(regions))))


def people(options):
    """The truth is then the map of very many such people."""
    table_head("People differ in", "People, answers each", "Resampled", "Not told who is who")
    quirks = {
        "nothing": lambda points, random: points,
        "the weight of each axis": lambda points, random: points * random.lognormal(0, 0.4, 2),
        "where each item lies": lambda points, random: random.normal(points, 0.35 * points.std()),
    }
    for how, quirk in quirks.items():
        for n_people, each in [(5, 1000), (20, 240), (100, 50)]:
            shares = []
            for trial in range(options.trials):
                random = np.random.default_rng([n_people, trial])
                truth = observer("ratio", 30, 2, random)
                own, crowd = (
                    np.vstack(
                        [
                            simulate(
                                replace(truth, points=quirk(truth.points, random)), size, random
                            ).rows
                            for _ in range(count)
                        ]
                    )
                    for count, size in [(n_people, each), (500, 300)]
                )
                target = nearer.OrdinalEmbedding(2).fit(crowd).embedding_
                answers = nearer.Answers(truth.items, own, participant=np.arange(len(own)) // each)
                shares.append([distances_covered(study, target, 2) for study in (answers, own)])
            table_row(how, f"{n_people}, {each:,}", *(f"{x:.0%}" for x in np.mean(shares, axis=0)))


def flags(options):
    table_head("Observer, items, people", "Random", "Always left", "Honest")
    for name, n_items, n_people in [
        ("sharp", 30, 20),
        ("ratio", 50, 50),
        ("sharp", 100, 50),
        ("ratio", 100, 200),
    ]:
        flagged = np.concatenate(
            [
                nearer.analyse(
                    careless_study(name, n_items, n_people, np.random.default_rng(trial))
                ).participants["flagged"]
                for trial in range(2 * options.trials)
            ]
        ).reshape(-1, 10)
        shares = flagged[:, 0].mean(), flagged[:, 1].mean(), flagged[:, 2:].mean()
        table_row(f"{name}, {n_items}, {n_people}", *(f"{share:.1%}" for share in shares))


def plan(options):
    """The whole study's accuracy is by 5-fold cross-validation."""
    table_head("Study", "Whole study", "Errors from five pilots of a random quarter")
    for name in REAL_SETS:
        answers = nearer.read(TIDY / f"{name}.csv")
        whole = (
            100
            * credit_by_question(
                fitted_folds(answers, OrdinalEmbedding(), np.random.default_rng(0))
            ).mean()
        )
        pilots = (split(name, seed, 0.25)[1] for seed in range(5))
        guesses = (nearer.plan(pilot, budgets=[len(answers)])["accuracy"][0] for pilot in pilots)
        table_row(
            name, f"{whole:.1f}", ", ".join(f"{100 * guess - whole:+.1f}" for guess in guesses)
        )


def ask(options):
    """Errors are the share of random triplets that the map orders unlike the truth."""
    table_head(
        "Observer, items, d", "20 chosen", "20 random", "80 chosen", "80 random", "160 random"
    )
    for name, n_items, dimension in [
        ("ratio", 40, 1),
        ("ratio", 40, 2),
        ("ratio", 150, 2),
        ("ratio", 50, 3),
        ("ratio", 60, 5),
        ("sharp", 40, 3),
        ("paper", 64, 2),
    ]:
        errors = []
        for trial in range(options.trials):
            random = np.random.default_rng([n_items, trial])
            truth = observer(name, n_items, dimension, random)
            chosen, drawn = (
                chosen_study(truth, 80, random),
                simulate(truth, 160 * n_items, random).rows,
            )
            test = simulate(truth, 30_000, random, noise_free=True)
            studies = [rows[: each * n_items] for each in (20, 80) for rows in (chosen, drawn)]
            errors.append(
                [1 - nearer.OrdinalEmbedding().fit(rows).score(test) for rows in (*studies, drawn)]
            )
        table_row(f"{name}, {n_items}, {dimension}", *(f"{x:.1%}" for x in np.mean(errors, axis=0)))
    print()
    for per_item in (20, 160):
        answers = simulate(observer("ratio", 1000, 5, random), 1000 * per_item, random)
        seconds = timed(
            partial(nearer.next_questions, nearer.OrdinalEmbedding().fit(answers), answers)
        )[0]
        print(f"100 questions among 1,000 items with {per_item} answers each: {seconds:.2f} s")


def place(options):
    """A tenth of the items are new. Accuracy is on held-out answers about them."""
    table_head("Study", "Placed", "Refitted with the rest")
    for name in REAL_SETS:
        training, test = split(name, 0)
        training = training[: 80 * len(training.items)]
        is_about_new, is_tested = (
            (answers.rows % 10 == 0).any(axis=1) for answers in (training, test)
        )
        placed = (
            nearer.OrdinalEmbedding().fit(training[~is_about_new]).place(training[is_about_new])
        )
        models = placed, nearer.OrdinalEmbedding().fit(training)
        table_row(
            name, *(f"{accuracy_of(model.embedding_, test[is_tested]):.1%}" for model in models)
        )


def main():
    sections = {each.__name__: each for each in (coverage, people, flags, plan, ask, place)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    warnings.simplefilter("ignore", nearer.FitWarning)
    for section in options.sections:
        sections[section](options)


if __name__ == "__main__":
    main()
