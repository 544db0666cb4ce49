"""Choosing the radius of the trace ball on held-out answers."""

from dataclasses import replace

import numpy as np

from nearer.data.answers import Answers
from nearer.data.splits import split_for_selection
from nearer.engine.factory import engine_for
from nearer.engine.objective import Objective
from nearer.model.comparisons import suited_to
from nearer.model.geometry import resized
from nearer.solvers.nuclear import solve_nuclear
from nearer.solvers.subspace import Matrix

# Mean squared norms, in units of a margin: from a map that barely prefers any answer to one
# that is certain of nearly all.
_GROWTH = 2**0.5
_SIZES = _GROWTH ** np.arange(-8, 15)
_PATH_TOLERANCE = 5e-3  # of the duality gap; the loss itself is far closer than that
_PATH_ITERATIONS = 300


def choose_radius(
    objective: Objective,
    answers: Answers,
    start: Matrix,
    max_diagonal: float | None,
    random: np.random.Generator,
) -> tuple[float, Matrix]:
    """Raise the radius, warm-started, until the held-out loss rises. Also returns a start."""
    n_items = len(answers.items)
    radii = _SIZES * objective.natural_size * n_items
    largest = n_items * (max_diagonal or np.inf)  # no trace within that bound is larger
    radii = radii[: np.searchsorted(radii, largest) + 1]
    parts = split_for_selection(answers, random)
    if parts is None:  # a handful of answers
        return objective.natural_size * n_items, start
    training, testing = (
        replace(
            objective,
            engine=engine_for(suited_to(objective.loss, part), objective.engine.n_threads),
        )
        for part in parts
    )
    losses: list[float] = []
    best = points = start
    for radius in radii:
        points = resized(points, radius / n_items)
        points = solve_nuclear(
            training, points, radius, max_diagonal, _PATH_TOLERANCE, _PATH_ITERATIONS
        ).points
        losses.append(testing(points)[0])
        if len(losses) > 1 and losses[-1] >= losses[-2]:
            break
        best = points
    lowest = int(np.argmin(losses))
    radius = radii[lowest]
    if 0 < lowest < len(losses) - 1:  # the lowest point of a parabola in log(radius)
        before, at, after = losses[lowest - 1 : lowest + 2]
        radius *= _GROWTH ** (0.5 * (before - after) / (before - 2 * at + after))
    radius = min(radius, largest)
    return float(radius), resized(best, radius / n_items)
