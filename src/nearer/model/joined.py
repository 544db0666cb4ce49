"""Engines for parts of a study, acting as one. Only points and gradients pass between them."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.memory import refuse_beyond_memory
from nearer.model.engine import Engine, Totals, bytes_of_engine
from nearer.model.kernels.jit import Floats
from nearer.model.losses import Loss
from nearer.model.transforms import Transform
from nearer.workers import THIS_PROCESS, Handle, Workers


def engine_for(answers: Answers, n_threads: int, among: NDArray[np.bool_] | None = None) -> Engine:
    """Where the rows are. `among` picks some of them."""
    if (workers := answers.workers) is THIS_PROCESS:
        return Engine(answers, n_threads, among)
    parts = (answers if among is None else answers[among]).parts()
    return JoinedEngine(
        workers.start(_on_a_worker, parts, repeat(workers.n_threads)), n_threads, workers
    )


def _on_a_worker(answers: Answers, n_threads: int) -> Engine:
    work = f"A worker's share of {len(answers):,} answers"
    refuse_beyond_memory(bytes_of_engine(answers), work, "Add workers.")
    return Engine(answers, n_threads)


class JoinedEngine(Engine):
    """It lays out no answers itself, and so takes no `per_answer`."""

    n_pairs = n_distinct_answers = 0

    def __init__(
        self, engines: Sequence[Handle], n_threads: int, workers: Workers = THIS_PROCESS
    ) -> None:
        self._engines, self._workers, self.n_threads = engines, workers, n_threads
        totals = workers.run(_totals_of, engines)
        self._adopt(totals)
        self._shares = [own.n_answers / self.n_answers for own in totals]

    def evaluate(
        self,
        points: NDArray[np.floating],
        transform: Transform,
        loss: Loss,
        weights: Any = None,
        per_answer: Floats | None = None,
    ) -> tuple[float, Floats]:
        given = repeat(
            self._workers.share((points.astype(np.float32, copy=False), transform, loss))
        )
        outcomes = self._workers.start(
            _evaluated, self._engines, given, repeat(weights is not None)
        )
        if weights is not None:
            weights[:] = outcomes
        values, gradients, sums = zip(*self._workers.run(_without_weights, outcomes), strict=True)
        self._observer_sums = np.sum(sums, axis=0)
        return float(np.dot(values, self._shares)), self._mean(gradients)

    def room_for_weights(self) -> Any:
        return []

    def laplacian_times(self, weights: Any, vectors: NDArray[np.floating]) -> Floats:
        given = repeat(self._workers.share(vectors.astype(np.float32, copy=False)))
        return self._mean(self._workers.run(_product, self._engines, weights, given))

    def _mean(self, gradients: Sequence[Floats]) -> Floats:
        mean = gradients[0] * np.float32(self._shares[0])
        for share, gradient in zip(self._shares[1:], gradients[1:], strict=True):
            mean += np.float32(share) * gradient
        return mean


def _totals_of(engine: Engine) -> Totals:
    return engine.totals


def _evaluated(
    engine: Engine, given: tuple[Floats, Transform, Loss], keeps_weights: bool
) -> tuple[Any, ...]:
    weights = engine.room_for_weights() if keeps_weights else None
    return *engine.evaluate(*given, weights), engine.observer_sums(), weights


def _without_weights(outcome: tuple[Any, ...]) -> tuple[Any, ...]:
    return outcome[:-1]


def _product(engine: Engine, outcome: tuple[Any, ...], vectors: Floats) -> Floats:
    return engine.laplacian_times(outcome[-1], vectors)
