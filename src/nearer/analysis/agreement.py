"""How far two maps agree: the correlation of their distances."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.splits import Mask
from nearer.methods.base import Method
from nearer.methods.fitting import fit_subsets
from nearer.model.choice_model import Map
from nearer.model.geometry import pair_distances

LEAST_ITEMS = 4
_MOST_PAIRS = 200_000


def distance_correlation(one: NDArray[np.float64], other: NDArray[np.float64]) -> float | None:
    """Return Pearson's r over the pairs of items that both maps place, or None with too few.

    In a large map, a fixed random sample of the pairs stands for all.
    """
    both = np.flatnonzero(~np.isnan(one[:, 0] + other[:, 0])).astype(np.int32)
    if len(both) < LEAST_ITEMS:
        return None
    if len(both) ** 2 > 2 * _MOST_PAIRS:
        pairs = np.random.default_rng(0).choice(both, (_MOST_PAIRS, 2))
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    else:
        pairs = both[np.column_stack(np.triu_indices(len(both), 1))]
    distances = np.sqrt([pair_distances(own, pairs, [(0, 1)])[0] for own in (one, other)])
    return float(np.corrcoef(distances)[0, 1]) if distances.std(axis=1).all() else None


def mean_correlation(maps: Sequence[NDArray[np.float64]]) -> float | None:
    """Return the mean `distance_correlation` over the pairs of maps that have one."""
    found = (distance_correlation(*pair) for pair in combinations(maps, 2))
    known = [own for own in found if own is not None]
    return float(np.mean(known)) if known else None


def points_of_parts(
    answers: Answers, masks: list[Mask], method: Method, dimension: int
) -> list[NDArray[np.float64]]:
    """Fit the rows in each mask, and return each map's first axes, with NaN for items it lacks."""
    return leading_points(fit_subsets(answers, masks, method), len(answers.items), dimension)


def leading_points(
    maps: Sequence[Map | None], n_items: int, dimension: int
) -> list[NDArray[np.float64]]:
    """Return each map's first axes. One that is missing has only NaN."""
    found = np.full((len(maps), n_items, dimension), np.nan)
    for points, fitted in zip(found, maps, strict=True):
        if fitted:
            own = fitted.points[:, :dimension]
            points[:] = 0 * own[:, :1]
            points[:, : own.shape[1]] = own
    return list(found)
