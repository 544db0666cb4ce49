"""Descent on the points themselves, which is the paper's factored method for any objective."""

import numpy as np

from nearer.engine.objective import Objective
from nearer.model.geometry import principal_axes
from nearer.solvers.descent import Descent
from nearer.solvers.lbfgs import Preconditioner, minimize
from nearer.solvers.subspace import Matrix

# Misfit adds curvature along every axis, worth about this share of the mean variance.
_MISFIT = 0.5


def factored_descent(objective: Objective, start: Matrix, descent: Descent) -> Matrix:
    """Return the points that L-BFGS reaches from `start`, which it first turns to its
    principal axes.
    """
    points = principal_axes(start)
    preconditioner = inverse_curvature(objective, points, _MISFIT, 2 * objective.mean_ridge)
    return minimize(objective, points.astype(np.float32), preconditioner, descent)


def inverse_curvature(
    objective: Objective,
    points: Matrix,
    misfit: float,
    uniform: float,
    outward: float | Matrix = 0.0,
) -> Preconditioner:
    """Invert each item's block of the expected Hessian, for points on their principal axes.

    Under random questions, the block of item x is its share of the answers times Cov(X), plus
    xx'/2 where far pairs count as much as near ones. A penalty adds `uniform` I + `outward` xx'.
    """
    engine, transform, squares = objective.engine, objective.transform, points * points
    variances = np.full(len(points), 1 / len(points)) @ squares
    size = max(float(variances.sum()), 1e-6 * objective.natural_size)  # the map may have collapsed
    steepness = (transform.slope(size) / objective.loss.unit) ** 2 * objective.at_chance
    # An item may have no answers in a training split.
    weights = engine.totals.exposure.clip(1) * (1.5 * steepness / engine.n_answers)
    diagonal = 1 / (weights[:, None] * (variances + misfit * size / len(variances)) + uniform)
    spike = weights * (0.5 if transform.is_linear else 0.0) + outward
    # Sherman and Morrison's formula for the inverse of a diagonal plus spike * xx'.
    shrink = np.sqrt(spike / (1 + spike * np.einsum("ij,ij->i", diagonal, squares)))
    radial = diagonal * points * shrink[:, None]
    return Preconditioner(diagonal.astype(np.float32), radial.astype(np.float32))
