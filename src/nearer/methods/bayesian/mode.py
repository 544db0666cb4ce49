"""Fitting the default model's observer: for a given map, or together with the map."""

import math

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
_PRICE_OF_GAIN = 1.0  # per item
_PRECISIONS = np.array([0, 10, 0.05, 0.3])  # per item, of a pull towards the prior's means


def fit_observer(
    engine: Engine, points: Matrix, start: Observer, tolerance: float, n_real: float
) -> tuple[Observer, float]:
    """The observer who fits best, and their mean loss.

    The gain is free. The rest stay near `start`, as they would beside `n_real` answers.
    """
    precisions = OBSERVER_PRIOR.precisions / n_real * [0.01, 1, 1, 1]

    def function(observer: Floats) -> tuple[float, Floats]:
        loss, slopes = likelihood(engine, {"points": points, "observer": observer[0]})
        moved = observer[0] - start
        gradient = slopes["observer"] + precisions * moved
        return loss + float(precisions @ moved**2) / 2, gradient[None].astype(np.float32)

    steps = (1 / (1 / _INVERSE_CURVATURES + precisions))[None].astype(np.float32)
    descent = Descent(tolerance, 30)
    found = minimize(function, start[None].astype(np.float32), Preconditioner(steps), descent)
    return found[0].astype(np.float64), descent.lowest[-1]


def fit_map_and_observer(
    engine: Engine, start: Matrix, observer: Observer, descent: Descent
) -> tuple[Matrix, Observer]:
    """A likely map of mean squared norm 1, from which sampling can start.

    The gain then stands for the trace of the Gram matrix, and has a price as in the nuclear norm.
    Like it, the pull on the others grows with the items, or they would serve to fit noise.
    """
    points, n_items = resized(standard_pose(start), 1.0), engine.n_items
    rows = inverse_curvature(Objective(engine, *observer_model(observer)), points, 0.5, 0.0)
    per_item = n_items / engine.n_answers
    precisions = _PRECISIONS * min(1, 3 * points.size / engine.n_answers)
    steps = {
        "points": rows.diagonal,
        "observer": 1 / (1 / _INVERSE_CURVATURES + per_item * precisions),
    }

    def function(given: Parameters) -> tuple[float, Parameters]:
        scale = (n_items / float(np.vdot(given["points"], given["points"]))) ** 0.5
        points, excess = scale * given["points"], given["observer"] - OBSERVER_PRIOR.means
        loss, slopes = likelihood(engine, {**given, "points": points})
        price = _PRICE_OF_GAIN * math.exp(min(given["observer"][0], 50))
        outward = float(np.vdot(slopes["points"], points)) / n_items
        return loss + per_item * (price + float(precisions @ excess**2) / 2), {
            "points": scale * (slopes["points"] - outward * points),
            "observer": slopes["observer"] + per_item * (precisions * excess + [price, 0, 0, 0]),
        }

    first = {"points": points, "observer": observer}
    found = minimize_blocks(function, first, steps, rows.radial, descent)
    return resized(standard_pose(found["points"]), 1.0), found["observer"].astype(np.float64)
