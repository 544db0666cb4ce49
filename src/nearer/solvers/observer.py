"""Fitting the default model's observer: for a given map, or together with the map."""

import math

import numpy as np

from nearer.model import prior
from nearer.model.engine import Engine
from nearer.model.geometry import resized, standard_pose
from nearer.model.kernels.jit import Floats
from nearer.model.objective import Objective
from nearer.model.prior import Observer
from nearer.solvers.descent import Descent
from nearer.solvers.factored import inverse_curvature
from nearer.solvers.lbfgs import Preconditioner, minimize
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
    precisions = prior.OBSERVER_SPREADS**-2 / n_real * [0.01, 1, 1, 1]

    def function(observer: Floats) -> tuple[float, Floats]:
        loss, _, slopes = prior.evaluate(engine, points, observer[0])
        moved = observer[0] - start
        gradient = slopes + precisions * moved
        return loss + float(precisions @ moved**2) / 2, gradient[None].astype(np.float32)

    steps = (1 / (1 / _INVERSE_CURVATURES + precisions))[None].astype(np.float32)
    descent = Descent(tolerance, 30)
    found = minimize(
        function, start[None].astype(np.float32), Preconditioner(steps, 0 * steps), descent
    )
    return found[0].astype(np.float64), descent.lowest[-1]


def fit_map_and_observer(
    engine: Engine, start: Matrix, observer: Observer, descent: Descent
) -> tuple[Matrix, Observer]:
    """A likely map of mean squared norm 1, from which sampling can start.

    The gain then stands for the trace of the Gram matrix, and has a price as in the nuclear norm.
    Like it, the pull on the others grows with the items, or they would serve to fit noise.
    The observer rides in four more rows of the points.
    """
    points, n_items = resized(standard_pose(start), 1.0), engine.n_items
    rows = inverse_curvature(Objective(engine, *prior.observer_model(observer)), points, 0.5, 0.0)
    more_rows, per_item = ((0, 4), (0, 0)), n_items / engine.n_answers
    diagonal, state = np.pad(rows.diagonal, more_rows), np.pad(points, more_rows).astype(np.float32)
    precisions = _PRECISIONS * min(1, 3 * points.size / engine.n_answers)
    diagonal[-4:, 0] = 1 / (1 / _INVERSE_CURVATURES + per_item * precisions)
    state[-4:, 0] = observer

    def function(state: Floats) -> tuple[float, Floats]:
        scale = (n_items / float(np.vdot(state[:-4], state[:-4]))) ** 0.5
        points, excess = scale * state[:-4], state[-4:, 0] - prior.OBSERVER_MEANS
        loss, gradient, slopes = prior.evaluate(engine, points, state[-4:, 0])
        price = _PRICE_OF_GAIN * math.exp(min(state[-4, 0], 50))
        whole = np.zeros_like(state)
        whole[:-4] = scale * (gradient - float(np.vdot(gradient, points)) / n_items * points)
        whole[-4:, 0] = slopes + per_item * (precisions * excess + [price, 0, 0, 0])
        return loss + per_item * (price + float(precisions @ excess**2) / 2), whole

    state = minimize(
        function, state, Preconditioner(diagonal, np.pad(rows.radial, more_rows)), descent
    )
    return resized(standard_pose(state[:-4]), 1.0), state[-4:, 0].astype(np.float64)
