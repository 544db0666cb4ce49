"""Simulated observers of a difference scale."""

from functools import cache
from itertools import combinations

import numpy as np

import nearer
from nearer.data.kinds import QUADRUPLET, TRIPLET


def power_scale(n_levels, sigma, exponent=0.5):
    """In units of the decision noise."""
    return np.linspace(0, 1, n_levels) ** exponent / sigma


def scale_answers(scales, kind, repeats, random):
    """Each observer, a row of `scales`, answers the whole design so many times."""
    scales = np.atleast_2d(scales)
    design = np.array(repeats * list(combinations(range(scales.shape[1]), kind.width)), np.int32)
    a, b, c, d = design[:, [0, 1, 1, 2] if kind == TRIPLET else [0, 1, 2, 3]].T
    usual, flipped = ([1, 0, 2], [1, 2, 0]) if kind == TRIPLET else ([0, 1, 2, 3], [2, 3, 0, 1])
    margins = scales[:, d] - scales[:, c] - scales[:, b] + scales[:, a]
    is_usual = (margins + random.standard_normal(margins.shape) > 0)[:, :, None]
    rows = np.where(is_usual, design[:, usual], design[:, flipped]).reshape(-1, kind.width)
    who = np.repeat([f"person-{own}" for own in range(len(scales))], len(design))
    return nearer.Answers(np.arange(scales.shape[1]), rows, participant=who, kinds=(kind,))


def observers(count, n_levels, sigma, spread, random):
    exponents = random.lognormal(np.log(0.5), spread, count)
    return np.array([power_scale(n_levels, sigma, own) for own in exponents])


@cache
def population_scale(n_levels, sigma, kind, spread):
    """The scale that pooling very many observers would give."""
    if not spread:
        return power_scale(n_levels, sigma)
    scales = observers(5000, n_levels, sigma, spread, random := np.random.default_rng(0))
    return nearer.MLDS().fit(scale_answers(scales, kind, 1, random).bare()).scale_


def coverage(n_levels, sigma, is_triads, repeats, n_observers, spread, normalize, seed):
    """The share of one study's intervals that hold the truth."""
    random, kind = np.random.default_rng([seed, n_levels]), TRIPLET if is_triads else QUADRUPLET
    truth = population_scale(n_levels, sigma, kind, spread)
    truth = truth / truth[-1] if normalize else truth
    scales = observers(n_observers, n_levels, sigma, spread, random)
    model = nearer.MLDS(normalize=normalize).fit(scale_answers(scales, kind, repeats, random))
    low, high = model.intervals_.T
    return ((low <= truth) & (truth <= high))[1 : -1 if normalize else None].mean()
