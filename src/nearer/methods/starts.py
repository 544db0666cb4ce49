"""Where a fit starts: from the answers, or from the user's `init`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.data.labels import Labels
from nearer.errors import InputError
from nearer.model.fit import Fit
from nearer.solvers.subspace import Matrix, fixed_probes


def carried_over(earlier: Fit, items: Labels, dimension: int | None) -> Matrix:
    """Return a stack of one start, from an earlier map.

    Items that it lacks start near the centre.
    """
    # Not all of its weak axes, or each refit would start wider than the last.
    width = min(dimension or earlier.dimension + 2, len(items) - 1)
    points = earlier.map.points_of(items)[:, :width].copy()
    is_new = np.isnan(points[:, 0])
    if is_new.sum() > len(items) - 2:
        raise InputError("The earlier model has almost none of these items, so it is no start.")
    points[is_new] = 0.1 * points[~is_new].std() * fixed_probes(int(is_new.sum()), points.shape[1])
    return widened(points, dimension or 0, np.random.default_rng(0))[None]


def checked_init(init: ArrayLike, answered: NDArray[np.bool_], dimension: int | None) -> Matrix:
    """Return the user's `init` as a stack of starts, with rows for the answered items only."""
    try:
        stack = np.array(init, np.float64, ndmin=3)
    except (TypeError, ValueError) as error:
        raise InputError(f"init must be an array of coordinates: {error}") from error
    dimension = dimension or min(max(stack.shape[-1], 1), int(answered.sum()) - 1)
    if stack.shape[1:] != (len(answered), dimension) or not len(stack):
        raise InputError(
            f"init must have a row for each item and a column for each dimension, "
            f"{(len(answered), dimension)}, not the shape {np.shape(init)}."
        )
    stack = stack[:, answered]
    if not (np.abs(stack) < 1e8).all():
        raise InputError("init must be finite, and below 1e8 in size, for every item with answers.")
    if not np.ptp(stack, axis=1).any(axis=1).all():
        raise InputError("init puts all items on one point, from which no direction is downhill.")
    return stack


def widened(points: Matrix, width: int, random: np.random.Generator) -> Matrix:
    """Return the points with further axes of noise, thinner than the last, up to this width."""
    spread = 0.3 * min(points[:, -1].std(), points.std())
    shape = len(points), max(width - points.shape[1], 0)
    return np.hstack([points, spread * random.standard_normal(shape)])
