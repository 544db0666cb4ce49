"""Whole fits from a NumPy array, beside cblearn's. Prints Markdown tables.

python benchmarks/against_cblearn.py [paper] [others] [real] [--seed N] [--splits N]
"""

import argparse
import warnings
from functools import partial

import numpy as np
from peer import fit_peer
from studies import REAL_SETS, SIZES, TIDY, accuracy, logistic_loss, real, simulated
from timing import timed

import nearer

OTHER_METHODS = ["TSTE", "CKL", "GNMDS", "SOE"]


def fit_ours(method, study, seed, **settings):
    estimator = getattr(nearer, method)(study.dimension, random_state=seed, **settings)
    return timed(partial(estimator.fit, study.training))


def table_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def table_head(*cells):
    print()
    table_row(*cells)
    print("|---" * len(cells) + "|")


def paper(options):
    """The paper's estimators against cblearn's STE, and RankPGD against its FORTE."""
    table_head("Items, d, answers", "Method", "cblearn", "nearer", "Ratio", "Loss less cblearn's")
    for row in range(len(SIZES)):
        study = simulated(row, options.seed)
        contests = [("STE", "STE", {}), ("RankPGD", "FORTE" if row == 0 else "STE", {})]
        if row in (1, 2, 3):
            contests.append(("NuclearPGD", "STE", {"radius": study.true_trace}))
        peers = {}
        for method, peer, settings in contests:
            if peer not in peers:
                peers[peer] = fit_peer(peer, study, options.seed)
            their_time, their_points = peers[peer]
            our_time, model = fit_ours(method, study, options.seed, **settings)
            ours = model.loss_ if settings else logistic_loss(model.embedding_, study.training)
            excess = ours - logistic_loss(their_points, study.training)
            table_row(
                study.name,
                method,
                f"{peer} {their_time:.3g} s",
                f"{our_time * 1000:,.1f} ms",
                f"{their_time / our_time:,.0f}x",
                f"{excess:+.0e}",
            )


def contest(method, studies, seed):
    """The ratio of total times, and by how many points nearer's held-out accuracy leads."""
    their_total = our_total = 0.0
    leads = []
    for number, study in enumerate(studies):
        their_time, their_points = fit_peer(method, study, seed + number)
        our_time, model = fit_ours(method, study, seed + number)
        if their_points is None:
            return f"over {their_time / our_time:,.0f}x, peer capped"
        their_total, our_total = their_total + their_time, our_total + our_time
        leads.append(accuracy(model.embedding_, study) - accuracy(their_points, study))
    return f"{their_total / our_total:,.0f}x, {100 * np.mean(leads):+.2f}"


def others(options):
    table_head("Items, d, answers", *OTHER_METHODS)
    for row in (1, 2):
        study = simulated(row, options.seed)
        table_row(study.name, *(contest(name, [study], options.seed) for name in OTHER_METHODS))


def real_sets(options):
    if not TIDY.exists():
        print(f"Skipping the real studies: {TIDY} does not exist.")
        return
    methods = ["STE", *OTHER_METHODS]
    table_head("Study", *methods)
    for name in REAL_SETS:
        splits = [real(name, options.seed + split) for split in range(options.splits)]
        table_row(name, *(contest(method, splits, options.seed) for method in methods))


def main():
    sections = {"paper": paper, "others": others, "real": real_sets}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--splits", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore", nearer.FitWarning)
    nearer.STE().fit(simulated(0, options.seed).training)  # compiles the kernels
    for section in options.sections:
        sections[section](options)


if __name__ == "__main__":
    main()
