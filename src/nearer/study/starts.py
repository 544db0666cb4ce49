"""Where a fit starts: from the answers, or from the user's `init`."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.errors import InputError
from nearer.labels import Labels
from nearer.model.engine import Engine
from nearer.model.fitted import Fit
from nearer.model.objective import Objective
from nearer.solvers.opening import FIRST_WIDTH, widened
from nearer.solvers.start import off_the_saddle, scattered_start, spare_starts, spectral_starts
from nearer.solvers.subspace import Matrix, fixed_probes
from nearer.study.methods import Minimiser


def starts_for(objective: Objective, method: Minimiser, given: Matrix | None) -> Iterator[Matrix]:
    """The given ones; or those from the answers, and a scattered one for each further `n_init`."""
    engine, size = objective.engine, objective.natural_size
    if given is not None:
        yield from (off_the_saddle(start, size) for start in given)
        return
    for starts in (spectral_starts, spare_starts):
        yield from (size**0.5 * start for start in starts(engine, method.n_components))
    for number in range(1, getattr(method, "n_init", 1)):
        yield size**0.5 * scattered_start(number, engine.n_items, method.n_components)


def wide_start(engine: Engine, given: Matrix | None) -> Matrix:
    """For a method that finds the dimension itself, and so needs axes to spare."""
    if given is None:
        return spectral_starts(engine, min(FIRST_WIDTH, engine.n_items - 1))[0]
    width = min((given.shape[1] // FIRST_WIDTH + 1) * FIRST_WIDTH, engine.n_items - 1)
    return widened(off_the_saddle(given, 1.0), width)


def carried_over(earlier: Fit, items: Labels, dimension: int | None) -> Matrix:
    """A stack of one start, from an earlier map. Items that it lacks start near the centre."""
    # Not all of its weak axes, or each refit would start wider than the last.
    width = min(dimension or max(earlier.dimension, FIRST_WIDTH - 1), len(items) - 1)
    points = earlier.map.points_of(items)[:, :width].copy()
    is_new = np.isnan(points[:, 0])
    if is_new.sum() > len(items) - 2:
        raise InputError("The earlier model has almost none of these items, so it is no start.")
    points[is_new] = 0.1 * points[~is_new].std() * fixed_probes(int(is_new.sum()), points.shape[1])
    return widened(points, dimension or points.shape[1])[None]


def checked_init(init: ArrayLike, answered: NDArray[np.bool_], dimension: int | None) -> Matrix:
    """A stack of starts, with rows for the answered items only."""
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
