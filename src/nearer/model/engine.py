"""A study's answers, laid out once and ready to be swept many times."""

import math

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.model.kernels.jit import Floats
from nearer.model.kernels.pairs import padded_width
from nearer.model.kernels.panels import arrange
from nearer.model.kernels.sweep import Settings, add_shards, sweep
from nearer.model.losses import LOGISTIC, Loss
from nearer.model.threads import run_together
from nearer.model.transforms import Transform

_CACHE_LINE = 64
_NO_WEIGHTS = np.zeros(0, np.float32)
_NO_SHIFTS = np.zeros((2, 0), np.float32)
_WEIGHTS_GIVEN: Settings = (-1, np.float32(0), np.float32(0))

# A shard must outweigh waking a thread, and clearing and adding up its own gradient.
_LEAST_WORK_PER_SHARD = 25_000
_LEAST_WORK_PER_SHARD_AND_ITEM = 64
_MOST_SHARDS = 64
_LEAST_PRODUCT_WORTH_THREADS = 500_000  # pairs times columns


class Engine:
    """Computes losses and Laplacian products. It owns buffers, so it serves one fit at a time."""

    def __init__(self, answers: Answers, n_threads: int) -> None:
        rows, candidates, n_items = answers.rows, answers.candidates, len(answers.items)
        self.n_items, self.n_threads = n_items, n_threads
        self.panels, self.appearances = arrange(answers)
        self.exposure = self.appearances @ np.ones(rows.shape[1])  # answers that each item is in
        # How often each item is in the pair that was picked, and in one that was passed over.
        in_pair = [self.appearances[:, a] + self.appearances[:, b] for a, b in candidates]
        self.times_picked, self.times_passed = in_pair[0], sum(in_pair[1:])
        self.n_answers = float(self.exposure.sum()) / rows.shape[1]
        self.n_pairs = len(self.panels.partners)

        answer_starts = self.panels.first_answer
        pair_starts = self.panels.first_pair[self.panels.first_run]
        self._shard_starts = _split_evenly(answer_starts + pair_starts, n_items)
        self._losses = np.zeros(len(self._shard_starts) - 1)
        starts = np.array([answer_starts, pair_starts])
        longest = padded_width(16 + int((starts[:, 1:] - starts[:, :-1]).max()))
        self._scratch = _aligned_zeros(min(n_threads, len(self._losses)), 5, longest)
        self._buffers: dict[int, tuple[Floats, Floats]] = {}

    def evaluate(
        self,
        points: NDArray[np.floating],
        transform: Transform,
        loss: Loss,
        weights: Floats | None = None,
        per_answer: Floats | None = None,
    ) -> tuple[float, Floats]:
        """The mean loss and its gradient in the points.

        `weights`, if given, receives the derivative of the summed loss in each pair's D.
        `per_answer`, if given, has a row of shifts to the margins and a row for the losses' slopes.
        """
        return self._sweep(
            points,
            _NO_WEIGHTS if weights is None else weights,
            2 / self.n_answers,
            (transform.kind, np.float32(transform.gain), np.float32(transform.offset)),
            (loss.kind, np.float32(loss.unit), np.float32(loss.width)),
            loss.cubics,
            _NO_SHIFTS if per_answer is None else per_answer,
        )

    def laplacian_times(self, weights: Floats, vectors: NDArray[np.floating]) -> Floats:
        """The gradient of the mean loss in G, which is the weights' Laplacian, times vectors."""
        factor = 1 / self.n_answers
        return self._sweep(
            vectors, weights, factor, _WEIGHTS_GIVEN, _WEIGHTS_GIVEN, LOGISTIC.cubics, _NO_SHIFTS
        )[1]

    def _sweep(
        self,
        points: NDArray[np.floating],
        weights: Floats,
        factor: float,
        transform: Settings,
        loss: Settings,
        cubics: Floats,
        per_answer: Floats,
    ) -> tuple[float, Floats]:
        dimension = points.shape[1]
        padded, products = self._buffers_for(dimension)
        padded[:, :dimension] = points
        least_pair_work = _LEAST_PRODUCT_WORTH_THREADS if transform is _WEIGHTS_GIVEN else 0
        run_together(
            len(self._scratch) if self.n_pairs * dimension > least_pair_work else 1,
            sweep,
            np.zeros(2, np.int64),
            self._shard_starts,
            self.panels,
            self._scratch,
            padded,
            weights,
            products,
            self._losses,
            transform,
            loss,
            cubics,
            per_answer,
        )
        product = np.empty(points.shape, np.float32)
        return add_shards(products, self._losses, factor, product) / self.n_answers, product

    def _buffers_for(self, dimension: int) -> tuple[Floats, Floats]:
        if dimension not in self._buffers:
            if len(self._buffers) > 2:  # a solver whose rank changes must not pile them up
                self._buffers.clear()
            stack = _aligned_zeros(1 + len(self._losses), self.n_items, padded_width(dimension))
            self._buffers[dimension] = stack[0], stack[1:]
        return self._buffers[dimension]


def _split_evenly(work_before: NDArray[np.int64], n_items: int) -> NDArray[np.int64]:
    """The first panel of each shard. It depends on the answers alone, never on the machine."""
    total = int(work_before[-1])
    least = max(_LEAST_WORK_PER_SHARD, _LEAST_WORK_PER_SHARD_AND_ITEM * n_items)
    n_shards = min(max(total // least // 2 * 2, 1), _MOST_SHARDS)
    return np.searchsorted(work_before, np.arange(n_shards + 1) * total // n_shards)


def _aligned_zeros(*shape: int) -> Floats:
    """A row that straddles two cache lines costs twice as much to update."""
    size = math.prod(shape)
    spare = np.zeros(size + _CACHE_LINE // 4, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[skip : skip + size].reshape(shape)
