"""The default method's maps and statements in each design, on simulated answers. Prints Markdown.

python benchmarks/every_design.py [statements] [dimension] [noise_free] [scales] [--trials N]
"""

import argparse
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from unittest.mock import patch

import _tests_path  # noqa: F401
import numpy as np
from against_cblearn import table_head, table_row
from designs import DESIGNS, NOISES, SCALES, outcome, plain_mlds, share_ordered, simulated_study

import nearer
from nearer.data.connectivity import linked_groups

SIZES = (8, 20, 60, 200)


def run(work, cases):
    with (
        patch.dict(os.environ, NUMBA_NUM_THREADS="1"),
        ProcessPoolExecutor(mp_context=get_context("spawn")) as pool,
    ):
        return np.array(list(pool.map(work, *zip(*cases, strict=True))), float)


def seeds(options):
    """The default's constants were chosen on seeds below 100."""
    return range(options.seed, options.seed + options.trials)


def statements(options):
    """40 answers per item, in 2 and 3 dimensions."""
    table_head(
        "Design",
        "Bound holds",
        "On pure noise",
        "Intervals cover",
        "By size and noise",
        "Triplets ordered",
        "Parts named",
    )
    for design in DESIGNS:
        cases = product(SIZES, NOISES, seeds(options))
        found = run(
            outcome, [(design, n, 2 + seed % 2, noise, 40, seed) for n, noise, seed in cases]
        )
        cells = found.reshape(len(SIZES), len(NOISES), options.trials, -1).mean(axis=2)
        holds, covered, ordered, _, is_open = np.moveaxis(cells[:, :-1], 2, 0)
        shares = holds.mean(), cells[:, -1, 0].mean(), covered.mean()
        spread = f"{100 * covered.min():.0f} to {covered.max():.0%}"
        table_row(
            design,
            *(f"{share:.1%}" for share in shares),
            spread,
            f"{ordered.mean():.1%}",
            f"{is_open.mean():.0%}",
        )


def fitted(*case):
    """Neighbours on a line may fall into unconnected groups. Then another study is drawn."""
    study = simulated_study(*case)
    if len(set(linked_groups(study.answers)) - {-1}) > 1:
        return fitted(*case[:-1], case[-1] + 1000)
    with warnings.catch_warnings(action="ignore"):
        return study, nearer.OrdinalEmbedding().fit(study.answers)


def is_right(design, n_items, dimension, *others):
    dimension = 1 if design in SCALES else dimension
    return fitted(design, n_items, dimension, *others)[1].dimension_ == dimension


def dimension(options):
    """Ample is 400 answers per item, and 4,000 at the paper's noise."""
    table_head("Design", *(f"{n} items" for n in SIZES))
    for design in DESIGNS:
        cases = [
            (
                design,
                n,
                1 + seed % (2 if n == 8 else 4),
                noise,
                4000 if noise == "paper" else 400,
                seed,
            )
            for n, noise, seed in product(SIZES, NOISES[:-1], seeds(options))
        ]
        shares = run(is_right, cases).reshape(len(SIZES), -1).mean(axis=1)
        table_row(design, *(f"{share:.0%}" for share in shares))


def lead_over_soe(design, n_items, dimension, *others):
    dimension = 1 if design in SCALES else dimension
    study, model = fitted(design, n_items, dimension, *others)
    with warnings.catch_warnings(action="ignore"):
        maps = model.embedding_, nearer.SOE(dimension).fit_transform(study.answers)
    ours, theirs = (share_ordered(np.nan_to_num(each), study.truth.points) for each in maps)
    return 100 * (ours - theirs)


def noise_free(options):
    """The lead over SOE, told the dimension, in points of random triplets ordered rightly."""
    table_head("Design", *(f"{n} items" for n in SIZES))
    for design in DESIGNS:
        cases = product(SIZES, (40, 400), seeds(options))
        leads = run(
            lead_over_soe,
            [(design, n, 2 + seed % 2, "none", each, seed) for n, each, seed in cases],
        )
        table_row(design, *(f"{lead:+.1f}" for lead in leads.reshape(len(SIZES), -1).mean(axis=1)))


def are_scales_right(*case):
    study, model = fitted(*case)
    scales = np.nan_to_num(model.embedding_[:, 0]), plain_mlds(study.answers)
    return [np.corrcoef(scale, study.truth.points[:, 0])[0, 1] > 0.9 for scale in scales]


def scales(options):
    """How often the scale correlates above 0.9 with the true one, for nearer and plain MLDS."""
    table_head("Design, answers per level", *(f"{n} levels" for n in SIZES[:3]))
    for design, each in product(SCALES, (4, 8, 40)):
        cases = product(
            SIZES[:3], NOISES[:-1], range(options.seed, options.seed + 4 * options.trials)
        )
        found = run(
            are_scales_right, [(design, n, 1, noise, each, seed) for n, noise, seed in cases]
        )
        shares = found.reshape(3, -1, 2).mean(axis=1)
        table_row(
            f"{design}, {each}", *(f"{ours:.0%} against {theirs:.0%}" for ours, theirs in shares)
        )


def run_sections(description, functions, trials, seed):
    """Call the functions that the command line names, or all, with its options."""
    sections = {each.__name__: each for each in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--trials", type=int, default=trials)
    parser.add_argument("--seed", type=int, default=seed)
    options = parser.parse_args()
    for section in options.sections:
        sections[section](options)


if __name__ == "__main__":
    run_sections(__doc__, (statements, dimension, noise_free, scales), trials=12, seed=1000)
