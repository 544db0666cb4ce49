"""When a descent should stop, and how it ended."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.engine.objective import Objective
from nearer.model.geometry import principal_axes
from nearer.runtime import progress

ROUNDING_NOISE = 2e-7  # of a float32 mean loss, relative to it
MOST_TRIALS = 20  # of one line search

_ROUGH_TOLERANCE = 1e-4  # for smoothed objectives, which only lead up to the real one
_GROWTH_IN_LAST_HALF, _GROWTH_IN_LAST_QUARTER = 1.5, 1.05
_LEAST_STEPS_TO_JUDGE_GROWTH = 24


class Ending(Enum):
    """Why a solver stopped."""

    CONVERGED = "converged"
    SCALE_UNBOUNDED = "converged in shape"
    NO_MINIMUM = "no minimum"
    OUT_OF_ITERATIONS = "out of iterations"
    GAP_OPEN = "duality gap still open"


class Solution(NamedTuple):
    """Where a solver stopped, and how."""

    points: NDArray[np.floating]  # a factor of the Gram matrix
    value: float
    n_iterations: int
    ending: Ending
    duality_gap: float | None = None


class Descent:
    """The record of one descent. It halts once an iteration gains less than `tolerance`.

    It also halts at the `floor`, and once its pace could not take it to a value `to_beat`.
    """

    def __init__(
        self, tolerance: float, max_iterations: int, floor: float = -np.inf, to_beat: float = np.inf
    ) -> None:
        self.tolerance, self.max_iterations, self.floor = tolerance, max_iterations, floor
        self.to_beat = to_beat
        self.lowest: list[float] = []
        self.sizes: list[float] = []
        self.ran_out = False

    @property
    def n_iterations(self) -> int:
        return len(self.lowest) - 1

    def halts_at(self, point: NDArray[np.floating], value: float, promise: float) -> bool:
        """Record an iterate. `promise` is what the solver expects its next step to gain."""
        lowest, steps = self.lowest, len(self.lowest)
        lowest.append(min(value, lowest[-1]) if steps else value)
        self.sizes.append(float(np.vdot(point, point)))
        progress.report(value)
        # A slow descent is judged over a longer stretch, since one small step proves little.
        stretch = 1 + steps // 8
        gain = (lowest[-1 - stretch] - lowest[-1]) / stretch if steps else np.inf
        # In a fast one, each gain is many times the next.
        left = max(gain / (30 if steps < 16 else 4), promise)
        reach = max(gain, promise) * (self.max_iterations - steps)
        if value <= self.floor or left < self.tolerance or value - reach > self.to_beat:
            return True
        self.ran_out = steps >= self.max_iterations
        return self.ran_out

    @property
    def kept_growing(self) -> bool:
        """Whether the point grew much in the second half, and had not stopped by the end."""
        sizes, count = self.sizes, len(self.sizes)
        return (
            self.n_iterations >= _LEAST_STEPS_TO_JUDGE_GROWTH
            and sizes[-1] > _GROWTH_IN_LAST_HALF * sizes[count // 2]
            and sizes[-1] > _GROWTH_IN_LAST_QUARTER * sizes[3 * count // 4]
        )


Stage = Callable[[Objective, NDArray[np.floating], Descent], NDArray[np.floating]]


def descend(
    stage: Stage,
    objective: Objective,
    start: NDArray[np.floating],
    tolerance: float,
    max_iterations: int,
    dimension: int | None = None,
    smooth_first: bool = True,
) -> Solution:
    """Run a solver's `stage` on easier versions of the objective, then on the objective itself.

    A start with more columns than `dimension` settles in them first, where items can pass around
    one another, and is then flattened. A light ridge meanwhile keeps outliers from flying off.
    """
    chance = objective.at_chance
    # A summed loss below that of one coin toss means that the map agrees with every answer.
    floor = chance / 2 / objective.engine.n_answers if objective.may_run_away else 0.0
    easier = objective.smoothed() if smooth_first else []
    if dimension and start.shape[1] > dimension:
        easiest = easier[0] if easier else objective
        tethered = replace(easiest, ridge=objective.ridge + chance / objective.natural_size)
        easier = [tethered, tethered, *easier]
    points, spent = start, 0
    for version in easier:
        descent = Descent(_ROUGH_TOLERANCE * chance, (max_iterations - spent) // 3, floor)
        points = stage(version, points, descent)
        if dimension and points.shape[1] > dimension:
            points = principal_axes(points)[:, :dimension]
        spent += descent.n_iterations
    descent = Descent(tolerance * chance, max_iterations - spent, floor)
    points = stage(objective, points, descent)
    ending = _diagnose(objective, points, descent)
    return Solution(points, descent.lowest[-1], spent + descent.n_iterations, ending)


def _diagnose(objective: Objective, points: NDArray[np.floating], descent: Descent) -> Ending:
    ending = Ending.OUT_OF_ITERATIONS if descent.ran_out else Ending.CONVERGED
    if not objective.may_run_away:
        return ending
    transform, value = objective.transform, descent.lowest[-1]
    if value <= descent.floor:
        return Ending.NO_MINIMUM
    if not transform.saturates:
        # At a minimum, a map half as large again costs a good part of what the fit has won or lost.
        at_stake = min(value, objective.at_chance - value)
        is_loose = at_stake > 1e-4 and objective(1.5 * points)[0] - value < 0.05 * at_stake
        return Ending.NO_MINIMUM if is_loose or descent.kept_growing else ending
    if ending is Ending.CONVERGED and not transform.is_scale_free:
        doubled = objective(2 * points)[0]
        return Ending.SCALE_UNBOUNDED if doubled < value + descent.tolerance else ending
    return ending
