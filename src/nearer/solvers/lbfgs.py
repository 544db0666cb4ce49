"""Preconditioned L-BFGS in float32."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nearer.runtime.jit import Floats
from nearer.solvers.descent import MOST_TRIALS, ROUNDING_NOISE, Descent
from nearer.solvers.parameters import BlockFunction, Parameters, flattened, splitter
from nearer.solvers.quasi_newton import next_direction, slope_along

Function = Callable[[Floats], tuple[float, Floats]]

_MEMORY = 8


class Preconditioner(NamedTuple):
    """A rough inverse Hessian: `diagonal`, less outer(radial[i], radial[i]) in each row i."""

    diagonal: Floats
    radial: Floats = np.zeros((0, 1), np.float32)


def minimize_blocks(
    function: BlockFunction,
    start: Parameters,
    diagonals: Parameters,
    radial: Floats,
    descent: Descent,
) -> Parameters:
    """`minimize` over named blocks. `radial` belongs to the preconditioner of the first."""
    split = splitter(start)

    def on_row(row: Floats) -> tuple[float, Floats]:
        value, gradients = function(split(row))
        return value, flattened(map(gradients.__getitem__, start))

    preconditioner = Preconditioner(flattened(map(diagonals.__getitem__, start)), radial)
    return split(minimize(on_row, flattened(start.values()), preconditioner, descent))


def minimize(
    function: Function, start: Floats, preconditioner: Preconditioner, descent: Descent
) -> Floats:
    """Move downhill from `start` until `descent` calls a halt, and return the last point."""
    history = np.zeros((2, _MEMORY, start.size), np.float32)
    curvatures = np.zeros(_MEMORY)
    point, direction, step, slot = start, np.zeros_like(start), 0.0, 0
    value, gradient = function(point)
    old_gradient = gradient
    while True:
        slope = next_direction(
            history, curvatures, slot, step, old_gradient, gradient, *preconditioner, direction
        )
        if descent.halts_at(point, value, promise=-slope / 2) or not slope < 0:
            return point
        found = _line_search(function, point, value, direction, slope)
        if found is None:  # nothing lower that float32 can resolve
            return point
        old_gradient, slot = gradient, (slot + 1) % _MEMORY
        step, point, value, gradient = found


def _line_search(
    function: Function, point: Floats, value: float, direction: Floats, slope: float
) -> tuple[float, Floats, float, Floats] | None:
    """A step that meets the weak Wolfe conditions, or else the longest that lowered the value.

    Near the minimum, changes of the value drown in rounding before those of the slope do, so the
    slope may vouch for a step there (Hager and Zhang's approximate Wolfe conditions).
    """
    short, long, step = 0.0, np.inf, 1.0
    best = None
    for _ in range(MOST_TRIALS):
        trial = point + direction if step == 1 else point + np.float32(step) * direction
        new_value, gradient = function(trial)
        new_slope = slope_along(direction, gradient)
        change = new_value - value
        if change <= 1e-4 * step * slope or (
            change <= ROUNDING_NOISE * abs(value) and new_slope < -0.8 * slope
        ):
            best = step, trial, new_value, gradient
            if new_slope >= 0.9 * slope:
                break
            short = step
            step = min(4 * step, (short + long) / 2)
        elif best is not None:
            break
        else:
            long = step
            parabola = -0.5 * slope * step / (change - slope * step)
            step *= min(parabola, 0.5) if parabola > 0.1 else 0.1
    return best
