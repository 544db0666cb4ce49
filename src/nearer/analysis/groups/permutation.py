"""The permutation test, of the whole map and of each item."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.groups.pulls import Pulls
from nearer.analysis.groups.results import LEVEL
from nearer.data.splits import Mask
from nearer.runtime.jit import Floats
from nearer.runtime.memory import refuse_beyond_memory
from nearer.runtime.threads import map_in_batches

Doubles = NDArray[np.float64]
Arrangements = NDArray[np.int8]  # a row for each, the true one first, with each unit's group or -1

_ITEMS_AT_ONCE = 32
_SHRINKAGE = 0.5  # of an item's scatter, towards the same in all directions
_TIE = 1 - 1e-4  # arrangements that only rename the groups differ by rounding


class Outcome(NamedTuple):
    """What the arrangements say of the true one."""

    p_value: float
    of_items: Floats  # each one's statistic
    by_chance: Floats  # those of all items and arrangements, sorted


def permutation_test(
    pulls: Pulls, points: Doubles, arrangements: Arrangements, n_threads: int
) -> Outcome:
    """Test whether the groups' pulls on these points differ.

    Three statistics look for many small shifts, for one large one, and for a stretch of the whole
    map. The least of their p-values is then itself compared among the arrangements.
    """
    by_item = _item_statistics(pulls, len(points), arrangements, n_threads)
    stretch = _welch(*_stretches(pulls, points, arrangements.shape[1]), _members(arrangements))[
        :, 0
    ]
    shares = np.array(
        [
            _share_as_large(own, np.sort(own))
            for own in (by_item.sum(axis=1), by_item.max(axis=1), stretch)
        ]
    )
    least = shares.min(axis=0) + shares.mean(axis=0) / len(arrangements)  # the mean breaks ties
    by_chance = by_item[by_item > 0]  # an item that only one group saw has no statistic
    by_chance.sort()
    return Outcome(float(np.mean(least <= least[0] + 1e-12)), by_item[0].copy(), by_chance)


def item_q_values(
    first: Outcome,
    pulls: Pulls,
    pulls_ranked: Callable[[NDArray[np.intp]], Pulls],
    arrangements: Arrangements,
    is_shared: Mask,
) -> Doubles:
    """Return for each item the least false discovery rate at which it is named as moved.

    An item that moves also sways the answers about the items that were asked with it. So each
    suspect must stand out again in the answers that involve no suspect with a larger effect, and
    then in those that involve none of the remaining ones. An item that no two groups share gets
    NaN.
    """
    from scipy.stats import false_discovery_control

    def adjusted(p_values: Doubles) -> Doubles:
        q_values = np.full(len(p_values), np.nan)
        q_values[is_shared] = false_discovery_control(p_values[is_shared])
        return np.maximum(q_values, first.p_value)

    p_values, last = _share_as_large(first.of_items, first.by_chance), len(is_shared)
    for ranks in (np.argsort(np.argsort(-_effects(pulls, arrangements[0], last))), 0):
        if np.count_nonzero(suspects := adjusted(p_values) <= LEVEL) > 1:
            again = _item_statistics(
                pulls_ranked(np.where(suspects, ranks, last)), last, arrangements[:1], 1
            )
            p_values = np.maximum(p_values, suspects * _share_as_large(again[0], first.by_chance))
    return adjusted(p_values)


def _effects(pulls: Pulls, groups: NDArray[np.int8], n_items: int) -> Doubles:
    """Return how far each item's pulls differ between the groups. A test would saturate."""
    shape = n_items, int(groups.max()) + 1
    cells = pulls.items.astype(np.intp) * shape[1] + groups[pulls.units]
    weights, *sums = (
        np.bincount(cells, own, math.prod(shape)).reshape(shape)
        for own in (pulls.information, *pulls.vectors.T)
    )
    within = np.sum(np.square(sums) / (weights + 1e-30), axis=(0, 2))
    return within - np.square(np.sum(sums, axis=2)).sum(axis=0) / (weights.sum(axis=1) + 1e-30)


def refuse_too_many(n_permutations: int, n_items: int, n_units: int, n_groups: int) -> None:
    """Raise `InputError` if memory cannot hold this test."""
    n_bytes = n_permutations * (8 * n_items + n_units * (2 + 8 * n_groups))
    refuse_beyond_memory(n_bytes, f"{n_permutations:,} permutations", "Ask for fewer.")


def _share_as_large(values: Floats, ordered: Floats) -> Doubles:
    """Items share one distribution, which gives p-values far below one over the arrangements."""
    return 1 - np.searchsorted(ordered, _TIE * values) / max(len(ordered), 1)


def _members(arrangements: Arrangements) -> Floats:
    """Return 1 or 0 for each unit, group and arrangement."""
    groups = np.arange(arrangements.max() + 1)[:, None]
    return (arrangements.T[:, None] == groups).astype(np.float32)


def _item_statistics(
    pulls: Pulls, n_items: int, arrangements: Arrangements, n_threads: int
) -> Floats:
    """Return `_welch` for each arrangement and item."""
    members = _members(arrangements)

    def of_some(first: int) -> Floats:
        count = min(_ITEMS_AT_ONCE, n_items - first)
        span = slice(*np.searchsorted(pulls.items, np.array([first, first + count], np.int32)))
        units, rows = np.unique(pulls.units[span], return_inverse=True)
        # To leave out a few units that saw none of these items would cost more than it saves.
        is_dense = 3 * len(units) > 2 * len(members)
        own, rows = (members, units[rows].astype(np.intp)) if is_dense else (members[units], rows)
        vectors = np.zeros((len(own), pulls.vectors.shape[1], count), np.float32)
        information = np.zeros((len(own), count), np.float32)
        vectors[rows, :, pulls.items[span] - first] = pulls.vectors[span]
        information[rows, pulls.items[span] - first] = pulls.information[span]
        return _welch(_whitened(vectors), information, own)

    return np.hstack(list(map_in_batches(of_some, range(0, n_items, _ITEMS_AT_ONCE), n_threads)))


def _whitened(vectors: Floats) -> Floats:
    """Even out each item's pulls across directions, as some of those are far better measured."""
    scatter, width = np.einsum("uai,ubi->iab", vectors, vectors, dtype=np.float64), vectors.shape[1]
    scatter += np.eye(width) * (
        _SHRINKAGE * np.einsum("iaa->i", scatter)[:, None, None] / width + 1e-9
    )
    roots = np.linalg.inv(np.linalg.cholesky(scatter)).astype(np.float32)
    return np.einsum("iab,ubi->uai", roots, vectors, optimize=True)


def _stretches(pulls: Pulls, points: Doubles, n_units: int) -> tuple[Floats, Floats]:
    """Return each unit's pull on a linear change of the whole map, as if that were one item."""
    from scipy.sparse import csr_array

    places, shape = (pulls.units, pulls.items), (n_units, len(points))
    axes = points[:, : pulls.vectors.shape[1]]
    moments = np.hstack([csr_array((own, places), shape) @ axes for own in pulls.vectors.T])
    moments /= moments.std(axis=0) + 1e-30
    information = np.bincount(pulls.units, pulls.information, n_units)
    return moments[:, :, None].astype(np.float32), information[:, None].astype(np.float32)


def _welch(vectors: Floats, information: Floats, members: Floats) -> Floats:
    """Return, for each arrangement and item, how far the groups' mean pulls lie apart.

    Each group is weighed by its own squared pulls, much as in Welch's test. Otherwise a small
    group of people who vary more would too often seem to have another map. `vectors` are by unit,
    axis and item.
    """
    (n_units, width, n_items), is_in = vectors.shape, members[:, :, 0].sum(axis=1, keepdims=True)
    information = information * is_in
    information /= information.sum(axis=0) + 1e-30
    vectors = vectors * is_in[:, None]
    vectors -= information[:, None] * vectors.sum(axis=0)
    squares = np.einsum("uai,uai->ui", vectors, vectors)
    columns = np.concatenate([vectors, information[:, None], squares[:, None]], axis=1)
    n_groups, count = members.shape[1:]
    sums = members.reshape(n_units, n_groups * count).T @ columns.reshape(
        n_units, (width + 2) * n_items
    )
    sums = sums.reshape(n_groups, count, width + 2, n_items)
    weight, scatter = sums[:, :, width], sums[:, :, width + 1]
    means = sums[:, :, :width] / (weight[:, :, None] + 1e-9)
    precisions = weight**2 / (scatter + 1e-9)
    centre = np.einsum("gsi,gsai->sai", precisions / (precisions.sum(axis=0) + 1e-30), means)
    means -= centre
    return np.einsum("gsi,gsi->si", precisions, np.einsum("gsai,gsai->gsi", means, means))
