"""Nanoseconds per answer for one evaluation, beside a bare look-up-and-scatter loop."""

from functools import partial

import numba
import numpy as np
from studies import SIZES, simulated
from timing import timed

from nearer.engine.factory import engine_for
from nearer.io.arrays import as_answers
from nearer.methods.minimisers.ste import STE
from nearer.methods.minimisers.tste import TSTE
from nearer.runtime.threads import thread_count


@numba.njit
def look_up_and_scatter(near, far, table, weights):
    for answer in range(len(near)):
        difference = table[far[answer]] - table[near[answer]]
        weights[far[answer]] += difference
        weights[near[answer]] -= difference


def nanoseconds(work, n_answers):
    work()
    return min(timed(work)[0] for _ in range(5)) / n_answers * 1e9


def floor(rows, n_items):
    """The loop at its best: answers sorted by anchor, cells of the table worked out beforehand."""
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    near, far = ((rows[:, 0] * n_items + rows[:, side]).astype(np.uint32) for side in (1, 2))
    table, weights = np.ones(n_items**2, np.float32), np.zeros(n_items**2, np.float32)
    return nanoseconds(partial(look_up_and_scatter, near, far, table, weights), len(rows))


def main():
    print("| Items, d, answers | Pairs each | Floor | STE | t-STE | STE / floor | All cores |")
    print("|---|---|---|---|---|---|---|")
    for row, (n_items, dimension, n_answers, _) in enumerate(SIZES):
        study = simulated(row, seed=0)
        points = np.random.default_rng(0).normal(0, 0.5, (n_items, dimension)).astype(np.float32)
        times = []
        for method, n_threads in [(STE, 1), (TSTE, 1), (STE, thread_count(None))]:
            engine = engine_for(as_answers(study.training), n_threads)
            recipe = method(dimension).recipe()
            work = partial(engine.evaluate, points, recipe.transform, recipe.loss)
            times.append(nanoseconds(work, n_answers))
        bare = floor(study.training, n_items)
        print(
            f"| {study.name} | {engine.n_pairs / n_answers:.2f} | {bare:.2f} | {times[0]:.2f} "
            f"| {times[1]:.2f} | {times[0] / bare:.1f} | {times[2]:.2f} |"
        )


if __name__ == "__main__":
    main()
