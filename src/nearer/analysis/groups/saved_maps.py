"""Comparing two finished maps, which come without their answers."""

from collections.abc import Sequence

import numpy as np

from nearer.analysis.agreement import LEAST_ITEMS, distance_correlation
from nearer.analysis.groups.results import Contrast, Pair
from nearer.data.labels import name_some
from nearer.errors import InputError
from nearer.model.fit import Fit
from nearer.model.geometry import aligned, at_unit_distance


def compare_maps(fits: Sequence[Fit], names: Sequence[str]) -> Contrast:
    """Align two fitted maps on the items that they share, and keep only those."""
    first, second = (own.leading_map for own in fits)
    is_shared = ~np.isnan(first.points[:, 0] + second.points_of(first.items)[:, 0])
    if (count := np.count_nonzero(is_shared)) < LEAST_ITEMS:
        raise InputError(
            f"The maps share {count} of their items, and aligning them takes "
            f"{LEAST_ITEMS}. One has {name_some(first.items, 3)}, and the other "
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
