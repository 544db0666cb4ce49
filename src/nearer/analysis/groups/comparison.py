"""Comparing the maps of groups or conditions, and comparing two finished maps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.agreement import distance_correlation, points_of_parts
from nearer.analysis.groups.grouping import Grouping
from nearer.analysis.groups.permutation import item_q_values, permutation_test
from nearer.analysis.groups.pulls import Pulls, find_pulls, unit_sharpness
from nearer.analysis.groups.results import LEVEL, Contrast, GroupTest, Pair
from nearer.data.connectivity import answered_part
from nearer.data.labels import name_some
from nearer.errors import InputError
from nearer.methods import fitting
from nearer.methods.base import Method
from nearer.methods.settings import generator
from nearer.model.fit import Fit
from nearer.model.geometry import aligned, at_unit_distance
from nearer.runtime import progress
from nearer.runtime.threads import serial_blas, thread_count

Doubles = NDArray[np.float64]

LEAST_PERMUTATIONS, N_PERMUTATIONS, MAX_PERMUTATIONS = 19, 1000, 100_000
_MOST_AXES = 8  # along which items are tested
_CHANCE_FITS, _MANY_ANSWERS = 8, 1_000_000
_MOST_GROUPS_FOR_PAIRS = 6
_LEAST_SHARED_ITEMS = 4


class Permuted(NamedTuple):
    """What permuting the labels shows."""

    p_value: float
    q_values: Doubles  # for each item that has answers
    pair_p_values: list[float | None]


def permute_labels(
    grouping: Grouping, fit: Fit, n_permutations: int, random: np.random.Generator, n_threads: int
) -> Permuted:
    """Test the whole map, each item and each pair of groups, given the default's pooled fit."""
    answers, unit_of = answered_part(grouping.answers, must_connect=False)[0], grouping.unit_of
    pooled = replace(
        fit.map, items=answers.items, points=fit.map.points_of(answers.items), people=None
    )
    with serial_blas():
        sharpness = unit_sharpness(answers, unit_of, pooled, n_threads)
        pulls_ranked = partial(
            find_pulls, answers, unit_of, sharpness, pooled, min(fit.dimension, _MOST_AXES)
        )
        pulls, arrangements = pulls_ranked(), grouping.units.arrangements(n_permutations, random)
        outcome = permutation_test(pulls, pooled.points, arrangements)
        q_values = item_q_values(outcome, pulls_ranked, arrangements)
        of_pairs = _pair_p_values(grouping, pulls, pooled.points, n_permutations, random)
    return Permuted(outcome.p_value, q_values, of_pairs or [outcome.p_value])


def compare_groups(
    grouping: Grouping, method: Method, n_permutations: int, fit: Fit | None = None
) -> Contrast:
    """Test whether the groups differ, and fit and align their maps.

    `method` is the default one, and `fit` its fit of the grouping's answers, if there is one.
    """
    fit, random = fit or fitting.fit(grouping.answers, method), generator(method.random_state)
    answers, units, unit_of = grouping.answers, grouping.units, grouping.unit_of
    answers = answered_part(answers, must_connect=False)[0]
    with progress.doing("Permuting the labels"):
        outcome = permute_labels(grouping, fit, n_permutations, random, thread_count(method.n_jobs))

    def maps_of(groups: NDArray[np.integer]) -> list[Doubles]:
        masks = [groups[unit_of] == own for own in range(len(grouping.names))]
        return points_of_parts(answers, masks, method, fit.dimension)

    with progress.doing("Fitting each group, and groups by chance"):
        n_splits = (
            1 if len(answers) > _MANY_ANSWERS else max(_CHANCE_FITS // len(grouping.names), 2)
        )
        maps = maps_of(units.groups)
        by_chance = [
            _mean(_correlations(maps_of(own))) for own in _balanced(grouping, n_splits, random)
        ]
    test = GroupTest(
        grouping.by,
        units.design,
        np.bincount(units.groups).tolist(),
        np.bincount(units.groups[unit_of], answers.counts).round().astype(int).tolist(),
        outcome.p_value,
        min(n_permutations, (ways := units.count_arrangements()[0]) - 1),
        ways <= n_permutations,
        [own for own in by_chance if own is not None],
        outcome.q_values,
        outcome.q_values <= LEVEL,
    )
    correlations, names = _correlations(maps), combinations(grouping.names, 2)
    pairs = [
        Pair(*both, *figures)
        for both, *figures in zip(names, correlations, outcome.pair_p_values, strict=True)
    ]
    target = at_unit_distance(fit.leading_map.points_of(answers.items))
    together = np.array([_aligned(own, target, ~test.is_moved) for own in maps])
    return Contrast(
        grouping.names, answers.items, together, pairs, _mean(correlations), test, grouping.notes
    )


def compare_maps(fits: Sequence[Fit], names: Sequence[str]) -> Contrast:
    """Align two fitted maps on the items that they share, and keep only those."""
    first, second = (own.leading_map for own in fits)
    is_shared = ~np.isnan(first.points[:, 0] + second.points_of(first.items)[:, 0])
    if (count := np.count_nonzero(is_shared)) < _LEAST_SHARED_ITEMS:
        raise InputError(
            f"The maps share {count} of their items, and aligning them takes "
            f"{_LEAST_SHARED_ITEMS}. One has {name_some(first.items, 3)}, and the other "
            f"{name_some(second.items, 3)}."
        )
    items, width = first.items[is_shared], max(own.dimension for own in fits)
    one, other = (
        np.pad(own.points_of(items), ((0, 0), (0, width - own.points.shape[1])))
        for own in (first, second)
    )
    target, correlation = at_unit_distance(one), distance_correlation(one, other)
    n_others = (
        sum(np.count_nonzero(~np.isnan(own.points[:, 0])) for own in (first, second)) - 2 * count
    )
    notes = (
        f"The comparison leaves out what only one of the maps has: {n_others:,} of the items.",
    ) * bool(n_others)
    pair = Pair(names[0], names[1], correlation, None)
    return Contrast(
        list(names),
        items,
        np.array([target, aligned(other, target)]),
        [pair],
        correlation,
        None,
        notes,
    )


def _pair_p_values(
    grouping: Grouping, pulls: Pulls, points: Doubles, count: int, random: np.random.Generator
) -> list[float | None]:
    """Return Holm's p-value for each pair of three or more groups; None where they are too many."""
    units, pairs = grouping.units, list(combinations(range(len(grouping.names)), 2))
    if not 2 < len(grouping.names) <= _MOST_GROUPS_FOR_PAIRS:
        return [None for _ in pairs if len(pairs) > 1]
    p_values = np.empty(len(pairs))
    for at, pair in enumerate(pairs):
        own = units.among(is_in := np.isin(units.groups, pair)).arrangements(count, random)
        arrangements = np.full((len(own), len(is_in)), -1, np.int8)
        arrangements[:, is_in] = own
        p_values[at] = permutation_test(pulls, points, arrangements).p_value
    order = np.argsort(p_values)
    p_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(pairs), 0, -1))
    return p_values.clip(max=1).tolist()


def _balanced(grouping: Grouping, count: int, random: np.random.Generator) -> NDArray[np.int8]:
    """Return random arrangements, but none that happens to be much like the true one.

    Of so few, one such would pull the agreement by chance far down.
    """
    groups, candidates = grouping.units.groups, grouping.units.shuffled(4 * count, random)
    likeness = [
        np.square(np.bincount(groups * len(grouping.names) + own)).sum() for own in candidates
    ]
    return candidates[np.sort(np.argsort(likeness, kind="stable")[: 3 * count])[:count]]


def _correlations(maps: Sequence[Doubles]) -> list[float | None]:
    return [distance_correlation(*pair) for pair in combinations(maps, 2)]


def _mean(values: Sequence[float | None]) -> float | None:
    return float(np.mean(known)) if (known := [own for own in values if own is not None]) else None


def _aligned(points: Doubles, target: Doubles, is_still: NDArray[np.bool_]) -> Doubles:
    """Match the items that have not moved, if they are most, or else all."""
    is_placed = ~np.isnan(points[:, 0])
    by = is_placed & is_still
    is_enough = np.count_nonzero(by) > max(np.count_nonzero(is_placed) / 2, points.shape[1])
    return aligned(points, target, by if is_enough else is_placed) if is_placed.any() else points
