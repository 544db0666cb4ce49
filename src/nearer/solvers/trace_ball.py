"""The two moves of the nuclear-norm solver, within tr G <= radius and G_ii <= bound.

The trace is held exactly. The bound on the diagonal is reached by the method of multipliers.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nearer.engine.objective import Objective
from nearer.model.geometry import centred, principal_axes, squared_norms
from nearer.runtime.jit import Floats
from nearer.solvers.descent import MOST_TRIALS, ROUNDING_NOISE, Descent
from nearer.solvers.factored import inverse_curvature
from nearer.solvers.lbfgs import minimize_blocks
from nearer.solvers.parameters import Parameters
from nearer.solvers.subspace import Matrix

# Less than the factored method assumes, since the price of trace stands for most of the misfit.
_MISFIT = 0.01


@dataclass(frozen=True)
class TraceBall:
    """An objective, its two bounds, and the current multipliers of the bound on the diagonal."""

    objective: Objective
    radius: float
    bound: float
    multipliers: NDArray[np.float64]

    @property
    def stiffness(self) -> float:
        """Of the augmented Lagrangian: a few times the loss's own curvature in G_ii."""
        return 2 / len(self.multipliers) / min(self.bound, 1)

    def penalty(self, points: Matrix) -> tuple[float, NDArray[np.float64]]:
        """Return the bound's penalty, and its derivative in G's diagonal: the next multipliers."""
        if self.bound == np.inf:
            return 0.0, self.multipliers
        pulls = (self.multipliers + self.stiffness * (squared_norms(points) - self.bound)).clip(0)
        return float(pulls @ pulls) / (2 * self.stiffness), pulls

    def shrunk_to_fit(self, points: Matrix) -> Matrix:
        """Return the points, scaled down as far as the two bounds require."""
        norms = squared_norms(points)
        return points / np.sqrt(max(norms.sum() / self.radius, norms.max() / self.bound, 1))

    def projected_step(
        self, points: Matrix, value: float, basis: Matrix, slope: Matrix, step: float
    ) -> tuple[Matrix, float]:
        """A projected gradient step within `basis`, shortened until the loss does not rise."""
        inside = basis.T @ points
        gram = inside @ inside.T
        ceiling = (value + self.penalty(points)[0]) * (1 + ROUNDING_NOISE)
        for length in step / 4.0 ** np.arange(MOST_TRIALS):
            eigenvalues, eigenvectors = np.linalg.eigh(gram - length * slope)
            eigenvalues = _onto_simplex(eigenvalues, self.radius)
            kept = eigenvalues > 1e-9 * eigenvalues[-1]
            if kept.any():
                trial = basis @ (eigenvectors[:, kept] * np.sqrt(eigenvalues[kept]))
                if self.objective(trial)[0] + self.penalty(trial)[0] <= ceiling:
                    return trial, length
        return points, step / 2

    def refine_factor(self, points: Matrix, price: float, descent: Descent) -> Matrix:
        """L-BFGS on the factor, given roughly what a unit of trace is worth.

        The slack is the root of the unused trace. Fitting it too turns the ball into a sphere.
        """
        points = principal_axes(points)
        at_bound = 4 * self.stiffness * (self.penalty(points)[1] > 0)
        rows = inverse_curvature(self.objective, points, _MISFIT, 2 * price, at_bound)
        slack = np.sqrt([max(self.radius - squared_norms(points).sum(), 0)])
        diagonals = {"points": rows.diagonal, "slack": rows.diagonal[:, 0].mean(keepdims=True)}
        start = {"points": points, "slack": slack}
        found = minimize_blocks(self._on_sphere, start, diagonals, rows.radial, descent)
        return centred(self._normalized(found)[0].astype(np.float64))

    def _normalized(self, parameters: Parameters) -> tuple[Floats, float, float]:
        offsets, slack = centred(parameters["points"]), parameters["slack"].item()
        scale = (self.radius / (float(squared_norms(offsets).sum()) + slack * slack)) ** 0.5
        return offsets * scale, slack * scale, scale

    def _on_sphere(self, parameters: Parameters) -> tuple[float, Parameters]:
        points, slack, scale = self._normalized(parameters)
        value, gradient = self.objective(points)
        penalty, pulls = self.penalty(points)
        if penalty:
            gradient = centred(gradient + (2 * pulls).astype(np.float32)[:, None] * points)
        outward = float(np.einsum("ij,ij->", gradient, points, dtype=np.float64)) / self.radius
        in_points, in_slack = scale * (gradient - outward * points), -scale * outward * slack
        return value + penalty, {"points": in_points, "slack": np.array(in_slack)}


def _onto_simplex(ascending: Matrix, radius: float) -> Matrix:
    """The nearest non-negative vector whose sum is at most the radius."""
    shifts = (np.cumsum(ascending[::-1]) - radius) / np.arange(1, len(ascending) + 1)
    return (ascending - max(shifts.max(), 0)).clip(0)
