"""Where a fit starts: from the answers, or from the user's `init`."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.errors import InputError
from nearer.model.objective import Objective
from nearer.solvers.start import off_the_saddle, scattered_start, spare_starts, spectral_starts
from nearer.solvers.subspace import Matrix
from nearer.study.methods import Method


def starts_for(objective: Objective, method: Method, given: Matrix | None) -> Iterator[Matrix]:
    """The given ones; or those from the answers, and a scattered one for each further `n_init`."""
    engine, size = objective.engine, objective.natural_size
    if given is not None:
        yield from (off_the_saddle(start, size) for start in given)
        return
    for starts in (spectral_starts, spare_starts):
        yield from (size**0.5 * start for start in starts(engine, method.n_components))
    for number in range(1, getattr(method, "n_init", 1)):
        yield size**0.5 * scattered_start(number, engine.n_items, method.n_components)


def checked_init(init: ArrayLike, answered: NDArray[np.bool_], dimension: int) -> Matrix:
    """A stack of starts, with rows for the answered items only."""
    try:
        stack = np.array(init, np.float64, ndmin=3)
    except (TypeError, ValueError) as error:
        raise InputError(f"init must be an array of coordinates: {error}") from error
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
