"""What a solver may ask of the answers, wherever they are kept."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nearer.model.losses import Loss
from nearer.model.transforms import Transform
from nearer.runtime.jit import Floats


class Totals(NamedTuple):
    """Sums over the weighted answers. `roles.py` explains those that have an entry per item."""

    n_answers: float
    log_outcomes: float  # the summed log-loss of guessing
    n_unanchored: float
    exposure: NDArray[np.float64]
    net_votes: NDArray[np.float64]
    times_near: NDArray[np.float64]
    times_anchor: NDArray[np.float64]

    @classmethod
    def of(cls, parts: Iterable[Totals]) -> Totals:
        """Add up the totals of the parts of a study."""
        return cls(*(sum(column[1:], column[0]) for column in zip(*parts, strict=True)))


class Evaluation(NamedTuple):
    """The mean loss of the answers under a model, and its gradients."""

    loss: float
    gradient: Floats  # in the points
    # Under a learned transform: in its log gain, power and offset, and in the lapse's log odds.
    observer_gradient: list[float]
    pair_gradient: Any = None  # in each pair's squared distance, for `laplacian_times`
    margin_gradient: Floats | None = None  # in the margin of each of the `distinct_counts`
    view_gradient: Floats | None = None  # in each owner's weights, and last in their log sharpness


class Engine(Protocol):
    """Weighted answers, ready for many passes. `engine_for` makes one, to serve one fit."""

    totals: Totals
    n_threads: int

    def evaluate(
        self,
        points: NDArray[np.floating],
        transform: Transform,
        loss: Loss,
        views: Floats | None = None,
        *,
        keep_pairs: bool = False,
        shifts: Floats | None = None,
    ) -> Evaluation:
        """Make one pass over the answers.

        If the rows have owners, `views` may have a row for each: a weight on the squared distance
        along each axis, and last a sharpness, which multiplies a learned transform.
        `keep_pairs` asks for the pair gradient. `shifts` are added to the margins of the distinct
        answers, and ask for the margin gradient.
        """

    def laplacian_times(self, pair_gradient: Any, vectors: NDArray[np.floating]) -> Floats:
        """Multiply vectors by the gradient in the Gram matrix, which is the pairs' Laplacian."""

    def reweighted(self, weights: NDArray[Any] | None) -> Engine:
        """Return an engine that counts each row this many times its `counts`. This one stays."""

    def distinct_counts(self) -> Floats:
        """Return the weight of each distinct answer."""

    @property
    def n_items(self) -> int:
        return len(self.totals.exposure)

    @property
    def n_answers(self) -> float:
        return self.totals.n_answers

    @property
    def log_loss_at_chance(self) -> float:
        return self.totals.log_outcomes / self.totals.n_answers
