"""An engine whose evaluations pass through a function, for optimisers and the sampler alike."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.engine.protocol import Engine, Evaluation
from nearer.runtime.jit import Floats

# It takes the inner engine, the points, the transform, the loss and any views.
Wrapper = Callable[..., Evaluation]


class WrappedEngine(Engine):
    """The answers of another engine, under a model that adds a term or moves the points."""

    def __init__(self, engine: Engine, wrapper: Wrapper) -> None:
        self._engine, self._wrapper = engine, wrapper
        self.totals, self.n_threads = engine.totals, engine.n_threads

    def evaluate(self, points: NDArray[np.floating], *model: Any, **_: Any) -> Evaluation:
        return self._wrapper(self._engine, points, *model)

    def reweighted(self, weights: NDArray[Any] | None) -> Engine:
        return WrappedEngine(self._engine.reweighted(weights), self._wrapper)

    def laplacian_times(self, pair_gradient: Any, vectors: NDArray[np.floating]) -> Floats:
        raise NotImplementedError("what the wrapper adds need not be a function of the Gram matrix")

    def distinct_counts(self) -> Floats:
        return self._engine.distinct_counts()
