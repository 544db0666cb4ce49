"""A prior under which items with like features lie near one another.

Each axis of the map is a Gaussian process over the items, whose covariance is FF' + diag(d). A row
of F holds an item's *factors*, a few mixtures of its features, and d is the *residual* variance
that they leave open. Woodbury's identity spares any matrix of items by items.
"""

import numpy as np
from numpy.typing import NDArray

from nearer.model.priors import Pull, shrink_axes
from nearer.runtime.jit import Floats

Points = NDArray[np.floating]


class FeaturePrior:
    """The prior of some judged items. Its axes shrink as those of `AxisShrinkagePrior` do."""

    def __init__(self, factors: Floats, residuals: Floats, concentration: float) -> None:
        self._precisions = (1 / residuals).astype(np.float32)[:, None]
        weighted = factors * self._precisions
        strengths, mixes = np.linalg.eigh((factors.T @ weighted).astype(np.float64))
        # Given a map, an axis' coefficients on the factors have the covariance root @ root.T.
        self.root = mixes / np.sqrt(1 + strengths.clip(0))
        self._explained = weighted @ self.root.astype(np.float32)
        self._matrix: Floats | None = None
        if len(factors) <= 2 * len(self.root):  # then one product is less work than two
            self._matrix = self._precision_times(np.eye(len(factors), dtype=np.float32))
        self._concentration, self._stiffest = concentration, float(self._precisions.max())

    def pull(self, values: Floats, out: Pull) -> None:
        shrink_axes(values, self._precision_times(values), self._concentration, *out)
        out.curvatures[:] *= self._stiffest

    def coefficients(self, points: Points) -> NDArray[np.float64]:
        """Return the matrix that best predicts these points from their factors."""
        return self.root @ (self._explained.T @ points.astype(np.float32))

    def left_out_errors(self, points: Points) -> tuple[Floats, Floats]:
        """Return by how much each point is missed when all the others predict it, and the
        precision that the prior gives that prediction.
        """
        # The centre counts as unknown. If it were known, the others would give the point away.
        sums = self._precision_times(np.ones((len(points), 1)))
        pulled = self._precision_times(points - sums.T @ points / sums.sum())
        explained = np.square(self._explained).sum(axis=1, keepdims=True)
        precisions = (self._precisions - explained - sums**2 / sums.sum()).clip(1e-6)
        return pulled / precisions, precisions

    def axis_covariance(self, points: Points) -> NDArray[np.float64]:
        """Return the covariance of the axes that accounts for those errors.

        Unlike the likeliest one, it holds even if the features act otherwise than the prior says.
        """
        errors, precisions = self.left_out_errors(points)
        # Further items also lack the centre, which was estimated from these.
        return (errors.T * precisions.T).astype(np.float64) @ errors / (len(points) - 1)

    def draw_others(
        self, points: Points, factors: Floats, residuals: Floats, random: np.random.Generator
    ) -> NDArray[np.float64]:
        """Return plausible points for unjudged items, given the `points` of the judged ones."""
        variances, axes = np.linalg.eigh(self.axis_covariance(points))
        variances *= (freedom := len(points) - 1) / random.chisquare(freedom, len(variances))
        shared, own = (
            random.standard_normal((count, len(axes))) @ (axes * np.sqrt(variances.clip(0))).T
            for count in (len(self.root), len(factors))
        )
        coefficients = self.coefficients(points) + self.root @ shared
        return factors @ coefficients.astype(np.float32) + np.sqrt(residuals)[:, None] * own

    def _precision_times(self, points: Points) -> Floats:
        points = points.astype(np.float32, copy=False)
        if self._matrix is not None:
            return self._matrix @ points
        return self._precisions * points - self._explained @ (self._explained.T @ points)
