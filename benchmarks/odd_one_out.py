"""What odd one out costs beside a triplet, and a simulated study the size of THINGS."""

from functools import partial

import numpy as np
from against_cblearn import table_head, table_row
from studies import SIZES
from timing import timed

import nearer
from nearer.data.kinds import ODD_ONE_OUT, TRIPLET
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.engine.factory import engine_for

THINGS = (1854, 49, 4_700_000, 4)


def main():
    table_head("Items, d, answers", "Triplet (ns)", "Odd one out (ns)", "Ratio")
    for n_items, dimension, count, scale in [*SIZES, THINGS]:
        random, times = np.random.default_rng(0), []
        truth = paper_observer(*random_points(n_items, dimension, random), scale)
        for kind in (TRIPLET, ODD_ONE_OUT):
            answers = simulate(truth, count, random, kinds=[kind])
            once = partial(
                engine_for(answers, 1).evaluate, truth.points, truth.transform, truth.link
            )
            times.append(min(timed(once)[0] for _ in range(3)) / count * 1e9)
        cells = (f"{figure:.1f}" for figure in (*times, times[1] / times[0]))
        table_row(f"{n_items:,}, {dimension}, {count:,}", *cells)

    test = simulate(truth, 200_000, random, kinds=[ODD_ONE_OUT])
    print(f"\nOn the last, the true points predict {truth.accuracy(test):.1%}.")
    nearer.OrdinalEmbedding().fit(answers[:50_000])  # compiles the kernels
    for model in (nearer.STE(49), nearer.OrdinalEmbedding(49), nearer.OrdinalEmbedding()):
        seconds = timed(partial(model.fit, answers))[0]
        print(f"{model}: {seconds:.1f} s, {model.score(test):.1%}, {model.embedding_.shape}")


if __name__ == "__main__":
    main()
