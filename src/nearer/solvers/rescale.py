"""Refit only the lengths of a map's axes. The problem is convex in their squares."""

from dataclasses import replace
from functools import partial

import numpy as np

from nearer.engine.objective import Objective
from nearer.model.losses import LOGISTIC
from nearer.runtime.jit import Floats
from nearer.solvers.descent import Descent, Ending, Solution, descend
from nearer.solvers.lbfgs import Preconditioner, minimize
from nearer.solvers.subspace import Matrix

_MOST_ITERATIONS = 200


def debias(objective: Objective, axes: Matrix, tolerance: float) -> Solution:
    """Refit the eigenvalues of G = axes @ axes', keeping its eigenvectors. None goes negative."""
    stage = partial(_stretch, n_factors=axes.shape[1])
    return descend(stage, objective, axes, tolerance, _MOST_ITERATIONS)


def logistic_gain(objective: Objective, points: Matrix) -> tuple[float, bool]:
    """Return the factor on margins that suits the logistic link best, and whether there is
    a best.
    """
    gain = 1 / objective.loss.unit
    transform = objective.transform._replace(gain=gain)
    likelihood = replace(objective, transform=transform, loss=LOGISTIC, ridge=0.0)
    stage = partial(_stretch, n_factors=1)
    stretched = descend(stage, likelihood, points, 1e-6, _MOST_ITERATIONS)
    # Stretching the map and raising the gain are one and the same for a power of distance.
    before, after = float(np.square(points).sum()), float(np.square(stretched.points).sum())
    gain = float(transform(np.array(after / before))) if before else 0.0
    return gain, stretched.ending is not Ending.NO_MINIMUM


def _stretch(objective: Objective, start: Matrix, descent: Descent, n_factors: int) -> Matrix:
    """Fit a factor for each axis, or one for all."""
    axes = start.astype(np.float32)

    def function(factors: Floats) -> tuple[float, Floats]:
        value, gradient = objective(axes * factors)
        per_axis = np.einsum("ij,ij->j", gradient, axes)
        return value, per_axis.reshape(1, n_factors, -1).sum(axis=2)

    ones = np.ones((1, n_factors), np.float32)
    return axes * minimize(function, ones, Preconditioner(ones * n_factors), descent)
