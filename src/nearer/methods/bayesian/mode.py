"""The likeliest map and observer in a given dimension, and the likeliest observer for a map."""

import math
from typing import NamedTuple

import numpy as np

from nearer.engine.objective import Objective
from nearer.engine.protocol import Engine
from nearer.methods.bayesian.model import OBSERVER_PRIOR, Observer, likelihood, observer_model
from nearer.model.geometry import resized, standard_pose
from nearer.runtime.jit import Floats
from nearer.solvers.descent import Descent
from nearer.solvers.factored import inverse_curvature
from nearer.solvers.lbfgs import Preconditioner, minimize, minimize_blocks
from nearer.solvers.parameters import Parameters
from nearer.solvers.subspace import Matrix

_INVERSE_CURVATURES = np.array([5, 5, 50, 50], np.float32)  # of the mean loss, roughly
# Each item pays a nat for each unit of gain. Past this gain it pays for ratios only, or noise-free
# answers would buy sharpness with further axes. It is higher for a wide map, which could otherwise
# fit nearly every answer sharply and call the rest lapses.
_KNEE = 2.0
_FULL_PULL = 20  # nats of answers per coordinate, beyond which that pull fades
_PRECISIONS = np.array([0, 10, 0.05, 0.3])  # per item, of a pull towards the prior's means


class Mode(NamedTuple):
    """A likely map, of mean squared norm 1 and on principal axes, and its observer."""

    points: Matrix
    observer: Observer
    loss: float  # summed over the answers, with the price of the observer's gain

    @property
    def width(self) -> int:
        return self.points.shape[1]


def fit_observer(
    engine: Engine, points: Matrix, start: Observer, tolerance: float
) -> tuple[Observer, float]:
    """Return the observer who fits this map best, and their mean loss.

    The gain is free. The rest stay near `start`, as the prior would hold them.
    """
    precisions = OBSERVER_PRIOR.precisions / engine.n_answers * [0.01, 1, 1, 1]

    def function(observer: Floats) -> tuple[float, Floats]:
        loss, slopes = likelihood(engine, {"points": points, "observer": observer[0]})
        moved = observer[0] - start
        gradient = slopes["observer"] + precisions * moved
        return loss + float(precisions @ moved**2) / 2, gradient[None].astype(np.float32)

    steps = (1 / (1 / _INVERSE_CURVATURES + precisions))[None].astype(np.float32)
    descent = Descent(tolerance, 30)
    found = minimize(function, start[None].astype(np.float32), Preconditioner(steps), descent)
    return found[0].astype(np.float64), descent.lowest[-1]


def find_mode(
    engine: Engine,
    start: Matrix,
    observer: Observer,
    tolerance: float,
    max_iterations: int,
    to_beat: float = math.inf,
) -> Mode:
    """Return a likely map and observer. It stops once an iteration gains `tolerance` a coordinate.

    It gives up early if the loss `to_beat` is out of reach.

    The map keeps a mean squared norm of 1. The gain then stands for the trace of the Gram matrix,
    and has a price as in the nuclear norm. Like it, the pull on the observer's other numbers grows
    with the items, or they would serve to fit noise.
    """
    points, n_items = resized(standard_pose(start), 1.0), engine.n_items
    rows = inverse_curvature(Objective(engine, *observer_model(observer)), points, 0.5, 0.0)
    per_item, knee = n_items / engine.n_answers, max(_KNEE, points.shape[1] / 2)
    precisions = _PRECISIONS * min(1, _FULL_PULL * points.size / engine.totals.log_outcomes)
    steps = {
        "points": rows.diagonal,
        "observer": 1
        / (engine.log_loss_at_chance / 0.7 / _INVERSE_CURVATURES + per_item * precisions),
    }

    def function(given: Parameters) -> tuple[float, Parameters]:
        scale = (n_items / float(np.vdot(given["points"], given["points"]))) ** 0.5
        points, excess = scale * given["points"], given["observer"] - OBSERVER_PRIOR.means
        loss, slopes = likelihood(engine, {**given, "points": points})
        gain = math.exp(min(given["observer"][0], 50))
        price, rise = knee * math.log1p(gain / knee), gain / (1 + gain / knee)
        outward = float(np.vdot(slopes["points"], points)) / n_items
        return loss + per_item * (price + float(precisions @ excess**2) / 2), {
            "points": scale * (slopes["points"] - outward * points),
            "observer": slopes["observer"] + per_item * (precisions * excess + [rise, 0, 0, 0]),
        }

    descent = Descent(
        tolerance * start.size / engine.n_answers,
        max_iterations,
        to_beat=to_beat / engine.n_answers,
    )
    first = {"points": points, "observer": observer}
    found = minimize_blocks(function, first, steps, rows.radial, descent)
    points, observer = resized(standard_pose(found["points"]), 1.0), found["observer"].astype(float)
    return Mode(points, observer, descent.lowest[-1] * engine.n_answers)
