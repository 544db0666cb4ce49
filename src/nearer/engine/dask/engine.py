"""An engine on each worker, acting as one. Only points and gradients pass between them."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.engine.dask.cluster import Handle
from nearer.engine.numba.blocks import bytes_of_engine
from nearer.engine.numba.engine import NumbaEngine
from nearer.engine.protocol import Engine, Evaluation, Totals
from nearer.errors import InputError
from nearer.model.losses import Loss
from nearer.model.transforms import Transform
from nearer.runtime.jit import Floats
from nearer.runtime.memory import refuse_beyond_memory


class DaskEngine(Engine):
    """The engine for answers on a cluster."""

    def __init__(
        self,
        answers: Any,
        n_threads: int,
        weights: NDArray[Any] | None,
        may_reweigh: bool,
        owners: NDArray[np.int32] | None,
    ) -> None:
        self._answers, self._cluster, self.n_threads = answers, answers.cluster, n_threads
        make = partial(_on_a_worker, self._cluster.n_threads, may_reweigh)
        self._adopt(
            self._cluster.start(make, answers.parts(), *map(answers.in_pieces, (weights, owners)))
        )

    def _adopt(self, engines: list[Handle]) -> None:
        totals = self._cluster.run(attrgetter("totals"), engines)
        self._all_engines, self.totals = engines, Totals.of(totals)
        # A piece whose weights are all zero has no mean loss.
        self._engines = [each for each, own in zip(engines, totals, strict=True) if own.n_answers]
        self._shares = [own.n_answers / self.n_answers for own in totals if own.n_answers]

    def reweighted(self, weights: NDArray[Any] | None) -> DaskEngine:
        engine, pieces = copy(self), self._answers.in_pieces(weights)
        engine._adopt(self._cluster.start(NumbaEngine.reweighted, self._all_engines, pieces))
        return engine

    def distinct_counts(self) -> Floats:
        raise InputError("The nuclear-norm method with a hinge cannot run on a cluster.")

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
        given = self._cluster.share((points.astype(np.float32), transform, loss, views, keep_pairs))
        kept = self._cluster.start(_evaluated, self._engines, repeat(given))
        losses, gradients, in_observer, in_views = zip(
            *self._cluster.run(_to_send, kept), strict=True
        )
        return Evaluation(
            float(np.dot(self._shares, losses)),
            self._mean(gradients),
            np.dot(self._shares, in_observer).tolist(),
            kept if keep_pairs else None,
            view_gradient=None if views is None else self._mean(in_views),
        )

    def laplacian_times(self, pair_gradient: Any, vectors: NDArray[np.floating]) -> Floats:
        given = repeat(self._cluster.share(vectors.astype(np.float32, copy=False)))
        return self._mean(self._cluster.run(_product, self._engines, pair_gradient, given))

    def _mean(self, gradients: Sequence[Floats]) -> Floats:
        mean = gradients[0] * np.float32(self._shares[0])
        for share, gradient in zip(self._shares[1:], gradients[1:], strict=True):
            mean += np.float32(share) * gradient
        return mean


def _on_a_worker(
    n_threads: int,
    may_reweigh: bool,
    answers: Answers,
    weights: NDArray[Any] | None,
    owners: NDArray[np.int32] | None,
) -> Engine:
    work = f"A worker's share of {len(answers):,} answers"
    refuse_beyond_memory(bytes_of_engine(answers), work, "Add workers.")
    return NumbaEngine(answers, n_threads, weights, may_reweigh, owners)


def _evaluated(engine: Engine, given: tuple[Any, ...]) -> Evaluation:
    return engine.evaluate(*given[:-1], keep_pairs=given[-1])


def _to_send(evaluation: Evaluation) -> tuple[Any, ...]:
    return *evaluation[:3], evaluation.view_gradient


def _product(engine: Engine, evaluation: Evaluation, vectors: Floats) -> Floats:
    return engine.laplacian_times(evaluation.pair_gradient, vectors)
