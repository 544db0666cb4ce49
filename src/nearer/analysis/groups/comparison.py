"""Comparing the maps of groups or conditions."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.agreement import distance_correlation, mean_correlation, points_of_parts
from nearer.analysis.groups.grouping import Grouping
from nearer.analysis.groups.permutation import item_q_values, permutation_test, refuse_too_many
from nearer.analysis.groups.pulls import Pulls, find_pulls
from nearer.analysis.groups.results import LEVEL, Contrast, GroupTest, Pair
from nearer.data.categorical import Categorical
from nearer.data.connectivity import answered_part
from nearer.data.labels import as_text
from nearer.data.splits import Mask, question_lots
from nearer.data.study_size import COSTLY_ANSWERS
from nearer.errors import InputError
from nearer.methods import fitting
from nearer.methods.base import Method
from nearer.methods.bayesian.guessers import GUESSERS_WEIGHT
from nearer.methods.settings import generator
from nearer.model.fit import Fit
from nearer.model.geometry import aligned, at_unit_distance
from nearer.runtime import progress
from nearer.runtime.threads import serial_blas, thread_count

Doubles = NDArray[np.float64]

_MOST_AXES = 8  # along which items are tested
_CHANCE_FITS = 8
_MOST_GROUPS_FOR_PAIRS = 6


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
        is_heard, width = _attentive_units(grouping, fit), min(fit.dimension, _MOST_AXES)
        pulls_ranked = partial(find_pulls, answers, unit_of, is_heard, pooled, width, n_threads)
        pulls, arrangements = pulls_ranked(), grouping.units.arrangements(n_permutations, random)
        outcome = permutation_test(pulls, pooled.points, arrangements, n_threads)
        q_values = item_q_values(outcome, pulls, pulls_ranked, arrangements, grouping.is_shared)
        of_pairs = _pair_p_values(grouping, pulls, pooled.points, n_permutations, random, n_threads)
    return Permuted(outcome.p_value, q_values, of_pairs or [outcome.p_value])


def compare_groups(
    grouping: Grouping, method: Method, n_permutations: int, fit: Fit | None = None
) -> Contrast:
    """Test whether the groups differ, and fit and align their maps.

    `method` is the default one, and `fit` its fit of the grouping's answers, if there is one.
    """
    refuse_too_many(
        n_permutations, len(grouping.is_shared), len(grouping.units.groups), len(grouping.names)
    )
    fit, random = fit or fitting.fit(grouping.answers, method), generator(method.random_state)
    answers, units, unit_of = grouping.answers, grouping.units, grouping.unit_of
    answers = answered_part(answers, must_connect=False)[0]
    with progress.doing("Permuting the labels"):
        outcome = permute_labels(grouping, fit, n_permutations, random, thread_count(method.n_jobs))

    sizes = np.bincount(units.groups[unit_of], answers.counts)

    def maps_of(groups: NDArray[np.integer]) -> list[Doubles]:
        # By chance a group may get far more answers than the true one has, and then too good a map.
        labels, lots = groups[unit_of], question_lots(answers, random)
        shares = sizes / np.bincount(labels, answers.counts)
        masks = [(labels == own) & (lots < share) for own, share in enumerate(shares)]
        return points_of_parts(answers, masks, method, fit.dimension)

    with progress.doing("Fitting each group, and groups by chance"):
        n_splits = (
            1 if len(answers) > COSTLY_ANSWERS else max(_CHANCE_FITS // len(grouping.names), 2)
        )
        maps = maps_of(units.groups)
        by_chance = [
            mean_correlation(maps_of(own)) for own in _balanced(grouping, n_splits, random)
        ]
    test = GroupTest(
        grouping.by,
        units.design,
        np.bincount(units.groups).tolist(),
        sizes.round().astype(int).tolist(),
        outcome.p_value,
        min(n_permutations, ways := units.count_arrangements()[0]),
        ways <= n_permutations,
        [own for own in by_chance if own is not None],
        outcome.q_values,
        outcome.q_values <= LEVEL,
    )
    correlations = [distance_correlation(*pair) for pair in combinations(maps, 2)]
    names = combinations(grouping.names, 2)
    pairs = [
        Pair(*both, *figures)
        for both, *figures in zip(names, correlations, outcome.pair_p_values, strict=True)
    ]
    target = at_unit_distance(fit.leading_map.points_of(answers.items))
    together = np.array([_aligned(own, target, ~test.is_moved) for own in maps])
    return Contrast(
        grouping.names, answers.items, together, pairs, mean_correlation(maps), test, grouping.notes
    )


def _attentive_units(grouping: Grouping, fit: Fit) -> Mask:
    """Return a mask of the units of those who do not guess. Every group needs two of them."""
    people, weights = (
        cast(Categorical, grouping.answers.participant),
        fit.details["participant_weights"],
    )
    own = [weights.get(as_text(label), 1) for label in people.labels.tolist()]
    is_heard = np.array(own)[grouping.units.people] >= GUESSERS_WEIGHT
    for name, count in zip(
        grouping.names, np.bincount(grouping.units.groups, is_heard), strict=True
    ):
        if count < 2:
            raise InputError(
                f"Nearly everyone in {name!r} seems to guess, or to answer the opposite of the "
                "others, so that group has no map to compare."
            )
    return is_heard


def _pair_p_values(
    grouping: Grouping,
    pulls: Pulls,
    points: Doubles,
    count: int,
    random: np.random.Generator,
    n_threads: int,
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
        p_values[at] = permutation_test(pulls, points, arrangements, n_threads).p_value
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


def _aligned(points: Doubles, target: Doubles, is_still: NDArray[np.bool_]) -> Doubles:
    """Match the items that have not moved, if they are most, or else all."""
    is_placed = ~np.isnan(points[:, 0])
    by = is_placed & is_still
    is_enough = np.count_nonzero(by) > max(np.count_nonzero(is_placed) / 2, points.shape[1])
    return aligned(points, target, by if is_enough else is_placed) if is_placed.any() else points
