"""The one objective: the mean of loss(h(D passed over) - h(D picked)), plus a ridge.

With more than two pairs to pick from, the logistic loss becomes a softmax.

Its derivative in each pair's squared distance is a weight. Those weights form a graph Laplacian
L, which is the gradient in the Gram matrix G = XX'; the gradient in the points X is 2LX.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nearer.engine.protocol import Engine, Evaluation
from nearer.model.geometry import centred, squared_norms
from nearer.model.losses import Loss
from nearer.model.transforms import Transform
from nearer.runtime.jit import Floats

Operator = Callable[[NDArray[np.floating]], NDArray[np.floating]]


@dataclass(frozen=True)
class Objective:
    """A loss of an engine's answers plus a ridge, as a function of the points."""

    engine: Engine
    transform: Transform
    loss: Loss
    ridge: float = 0.0  # times the sum of squared norms, beside the summed loss
    shifts: Floats | None = None  # added to the margins of the distinct answers

    def __call__(self, points: NDArray[np.floating]) -> tuple[float, Floats]:
        """Return the value and its gradient in the points."""
        return self.evaluate(points)[:2]

    def evaluate(self, points: NDArray[np.floating], keep_pairs: bool = False) -> Evaluation:
        """Return the engine's evaluation, with the ridge added to its loss and gradient."""
        found = self.engine.evaluate(
            points, self.transform, self.loss, keep_pairs=keep_pairs, shifts=self.shifts
        )
        if not self.ridge:
            return found
        offsets = centred(points)
        np.add(found.gradient, 2 * self.mean_ridge * offsets, out=found.gradient)
        penalty = self.mean_ridge * float(squared_norms(offsets).sum())
        return Evaluation(found.loss + penalty, *found[1:])

    def linearize(self, points: NDArray[np.floating]) -> tuple[Evaluation, Operator]:
        """Return the evaluation, and a function that multiplies by the gradient in G."""
        found = self.evaluate(points, keep_pairs=True)

        def gradient_times(vectors: NDArray[np.floating]) -> NDArray[np.floating]:
            product = self.engine.laplacian_times(found.pair_gradient, vectors)
            return product + self.mean_ridge * centred(vectors) if self.ridge else product

        return found, gradient_times

    @property
    def at_chance(self) -> float:
        """The loss of a map that knows nothing. Tolerances are relative to it."""
        if self.loss.is_likelihood:
            return self.engine.log_loss_at_chance
        return self.loss.unit if self.loss.has_corner else self.loss.unit**2

    @property
    def mean_ridge(self) -> float:
        return self.ridge / self.engine.n_answers

    @property
    def may_run_away(self) -> bool:
        """Whether nothing but contrary answers keeps the map from growing for ever."""
        return self.loss.is_likelihood and not self.ridge

    @property
    def natural_size(self) -> float:
        """A mean squared norm to start from."""
        return self.transform.size_for(self.loss.unit)

    def smoothed(self) -> list[Objective]:
        """Return easier versions to solve first, in order. They have fewer local minima."""
        if self.loss.has_corner:
            return [replace(self, loss=self.loss.rounded(share)) for share in (1.0, 0.1)]
        softened = self.transform.softened(self.natural_size)
        return [] if softened is self.transform else [replace(self, transform=softened)]
