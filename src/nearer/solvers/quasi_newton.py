"""The vector arithmetic of L-BFGS, in one call per iteration.

SciPy's L-BFGS-B takes no preconditioner, and one of its iterations costs more than a whole pass
over a small study.
"""

import numpy as np
from numpy.typing import NDArray

from nearer.runtime.jit import Floats, kernel, stage


@stage
def _dot(left: Floats, right: Floats) -> float:
    summed = 0.0
    for entry in range(len(left)):
        summed += np.float64(left[entry]) * right[entry]
    return summed


@stage
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for entry in range(len(target)):
        target[entry] += np.float32(factor) * source[entry]


@stage
def _precondition(diagonal: Floats, radial: Floats, vector: Floats, out: Floats) -> None:
    for row in range(len(radial)):
        first, along = row * radial.shape[1], np.float32(0)
        for column in range(radial.shape[1]):
            along += radial[row, column] * vector[np.uint64(first + column)]
        for column in range(radial.shape[1]):
            entry = np.uint64(first + column)
            out[entry] = diagonal[entry] * vector[entry] - along * radial[row, column]
    for rest in range(radial.size, len(out)):
        out[rest] = diagonal[rest] * vector[rest]


@kernel
def slope_along(direction: Floats, gradient: Floats) -> float:
    """Return the directional derivative, summed in float64."""
    return _dot(direction.reshape(-1), gradient.reshape(-1))


@kernel
def next_direction(
    history: Floats,
    curvatures: NDArray[np.float64],
    newest: int,
    step: float,
    old_gradient: Floats,
    new_gradient: Floats,
    diagonal: Floats,
    radial: Floats,
    direction: Floats,
) -> float:
    """Record a `step` along `direction`, replace it by the next one, and return its slope.

    `history` is a ring of moves and changes of gradient; a curvature of zero marks a gap in it.
    The preconditioner of row i is diag(diagonal[i]) - outer(radial[i], radial[i]).
    """
    moves, changes = history[0], history[1]
    old, new = old_gradient.reshape(-1), new_gradient.reshape(-1)
    out = direction.reshape(-1)
    move, change = moves[newest], changes[newest]
    for entry in range(len(out)):
        move[entry] = np.float32(step) * out[entry]
        change[entry] = new[entry] - old[entry]
    curvatures[newest] = max(_dot(move, change), 0.0)
    _precondition(diagonal.reshape(-1), radial, change, out)
    scale = np.float32(curvatures[newest] / _dot(change, out) if curvatures[newest] > 0 else 1.0)
    for entry in range(len(out)):
        out[entry] = -new[entry]

    shares = np.zeros(len(curvatures))
    for age in range(len(curvatures)):
        slot = (newest - age) % len(curvatures)
        if curvatures[slot] > 0:
            shares[slot] = _dot(moves[slot], out) / curvatures[slot]
            _add_multiple(out, -shares[slot], changes[slot])
    _precondition(diagonal.reshape(-1), radial, out, out)
    for entry in range(len(out)):
        out[entry] *= scale
    for age in range(len(curvatures) - 1, -1, -1):
        slot = (newest - age) % len(curvatures)
        if curvatures[slot] > 0:
            back = _dot(changes[slot], out) / curvatures[slot]
            _add_multiple(out, shares[slot] - back, moves[slot])
    return _dot(out, new)
