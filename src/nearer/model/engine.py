"""A study's answers, laid out once and ready to be swept many times."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.kinds import Kind
from nearer.model.kernels.elementary import f32
from nearer.model.kernels.jit import Floats
from nearer.model.kernels.pairs import padded_width
from nearer.model.kernels.panels import Panels, arrange
from nearer.model.kernels.shared_pairs import with_shared_pairs
from nearer.model.kernels.sweep import ANSWERS_PER_RUN, TransformSettings, add_shards, sweep
from nearer.model.losses import LOGISTIC, Loss
from nearer.model.roles import column_roles
from nearer.model.threads import map_together, run_together
from nearer.model.transforms import Transform

_CACHE_LINE = 64
_NO_WEIGHTS = np.zeros(0, np.float32)
_NO_SHIFTS = np.zeros((0, 2), np.float32)
_WEIGHTS_GIVEN: TransformSettings = (-1, np.float32(0), np.float32(0), np.float32(0))

# A shard must outweigh waking a thread, and clearing and adding up its own gradient.
_LEAST_WORK_PER_SHARD = 25_000
_LEAST_WORK_PER_SHARD_AND_ITEM = 64
_MOST_SHARDS = 64
_MANY_ITEMS = 20_000
_MOST_ANSWERS_PER_BLOCK = 6_000_000  # one call of a kernel, which Ctrl-C cannot interrupt
_LEAST_PRODUCT_WORTH_THREADS = 500_000  # pairs times columns


class Block(NamedTuple):
    """Some answers of one kind, and where they stand among the engine's."""

    kind: Kind
    log_outcomes: float
    panels: Panels
    shard_starts: NDArray[np.int64]
    pair_scratch: Floats
    answer_scratch: Floats
    sums: NDArray[np.float64]  # for each shard
    pairs: slice
    answers: slice


class Totals(NamedTuple):
    """What adds up over the parts of a study."""

    n_answers: float
    log_outcomes: float
    n_unanchored: float
    roles: NDArray[np.float64]  # the rows of `column_roles`, for each item


class Engine:
    """Computes losses and Laplacian products. It owns buffers, so it serves one fit at a time."""

    def __init__(
        self, answers: Answers, n_threads: int, among: NDArray[np.bool_] | None = None
    ) -> None:
        """`among` picks some of the answers, without a copy of them all."""
        self.n_threads, self.n_pairs, self.n_distinct_answers = n_threads, 0, 0
        self.blocks: list[Block] = []
        self._buffers: dict[int, tuple[Floats, Floats]] = {}
        spans, totals = answers.blocks(_MOST_ANSWERS_PER_BLOCK), list[Totals]()
        for first in range(0, len(spans), n_threads):
            for arranged in map_together(
                partial(_arranged, answers, among), spans[first : first + n_threads]
            ):
                for kind, panels, own in arranged:
                    self._add_block(kind, panels, len(answers.items))
                    totals = [_summed([*totals, own])]
        self._adopt(totals)

    def _adopt(self, parts: Sequence[Totals]) -> None:
        self.totals = totals = _summed(parts)
        self.n_answers, self.n_items = totals.n_answers, totals.roles.shape[1]
        self.exposure, self.net_votes, self.times_near, self.times_anchor = totals.roles
        self.has_anchors = not totals.n_unanchored
        self.log_loss_at_chance = totals.log_outcomes / totals.n_answers

    def _add_block(self, kind: Kind, panels: Panels, n_items: int) -> None:
        pair_starts = panels.first_pair[panels.first_run]
        shard_starts = _split_evenly(panels.first_answer + pair_starts, n_items)
        n_threads = min(self.n_threads, len(shard_starts) - 1)
        most_pairs = padded_width(16 + int((pair_starts[1:] - pair_starts[:-1]).max()))
        begins = self.n_pairs, self.n_distinct_answers
        self.n_pairs += len(panels.partners)
        self.n_distinct_answers += len(panels.counts)
        self.blocks.append(
            Block(
                kind,
                math.log(kind.n_outcomes),
                panels,
                shard_starts,
                _aligned_zeros(n_threads, 4, most_pairs),
                _aligned_zeros(n_threads, 2 + kind.n_options, 16 + ANSWERS_PER_RUN),
                np.zeros((len(shard_starts) - 1, 5)),
                *map(slice, begins, (self.n_pairs, self.n_distinct_answers)),
            )
        )

    def __sizeof__(self) -> int:
        """Dask moves what is small to what is large."""
        return 4 * self.n_pairs + 12 * self.n_distinct_answers

    @property
    def counts(self) -> Floats:
        """How often each distinct answer was given, in the order of `per_answer`."""
        return np.concatenate([block.panels.counts for block in self.blocks])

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
        `per_answer`, if given, has columns for shifts to the margins and for the losses' slopes.
        """
        value, gradient = self._sweep(
            points,
            _NO_WEIGHTS if weights is None else weights,
            2 / self.n_answers,
            (transform.kind, f32(transform.gain), f32(transform.offset), f32(transform.power)),
            loss,
            _NO_SHIFTS if per_answer is None else per_answer,
        )
        return max(value - math.log1p(-loss.lapse), 0.0), gradient  # rounding can go below

    def observer_sums(self) -> list[float]:
        """From the last evaluation under a learned transform, four sums over the answers.

        They are the loss's slopes in the log gain, the power and the offset, and the guesses.
        """
        return self._observer_sums.tolist()

    def room_for_weights(self) -> Any:
        return np.empty(self.n_pairs, np.float32)

    def laplacian_times(self, weights: Floats, vectors: NDArray[np.floating]) -> Floats:
        """The gradient of the mean loss in G, which is the weights' Laplacian, times vectors."""
        factor = 1 / self.n_answers
        return self._sweep(vectors, weights, factor, _WEIGHTS_GIVEN, LOGISTIC, _NO_SHIFTS)[1]

    def _sweep(
        self,
        points: NDArray[np.floating],
        weights: Floats,
        factor: float,
        transform: TransformSettings,
        loss: Loss,
        per_answer: Floats,
    ) -> tuple[float, Floats]:
        dimension = points.shape[1]
        padded, rooms = self._buffers_for(dimension)
        padded[:, :dimension] = points
        least_pair_work = _LEAST_PRODUCT_WORTH_THREADS if transform is _WEIGHTS_GIVEN else 0
        log_odds = math.log(loss.lapse / (1 - loss.lapse)) if loss.lapse else math.nan
        product, sums = np.zeros(points.shape, np.float32), np.zeros(5)

        def sweep_block(at: int) -> Floats:
            block = self.blocks[at]
            kind, products = block.kind, rooms[at % len(rooms), : len(block.sums)]
            run_together(
                len(block.pair_scratch) if self.n_pairs * dimension > least_pair_work else 1,
                sweep,
                np.zeros(2, np.int64),
                block.shard_starts,
                block.panels,
                kind.n_picks,
                kind.is_unordered or None,
                block.pair_scratch,
                block.answer_scratch,
                padded,
                weights[block.pairs],
                products,
                block.sums,
                # To pick the least alike pair is to pick the lowest of -h.
                transform if kind.sign > 0 else (transform[0], -transform[1], *transform[2:]),
                (loss.kind, f32(loss.unit), f32(loss.width)),
                loss.cubics,
                f32(log_odds - block.log_outcomes),
                per_answer[block.answers],
            )
            return products

        for first in range(0, len(self.blocks), len(rooms)):
            batch = range(first, min(first + len(rooms), len(self.blocks)))
            for at, products in enumerate(map_together(sweep_block, batch), first):
                add_shards(products, self.blocks[at].sums, factor, product, sums)
        self._observer_sums = sums[1:]
        return float(sums[0]) / self.n_answers, product

    def _buffers_for(self, dimension: int) -> tuple[Floats, Floats]:
        if dimension not in self._buffers:
            if len(self._buffers) > 2 * (self.n_items < _MANY_ITEMS):  # they must not pile up
                self._buffers.clear()
            n_shards = max(len(block.sums) for block in self.blocks)
            # A large map has few shards, so spare threads take further blocks.
            n_at_once = min(max(self.n_threads // n_shards, 1), len(self.blocks))
            shape = self.n_items, padded_width(dimension)
            stack = _aligned_zeros(1 + n_at_once * n_shards, *shape)
            self._buffers[dimension] = stack[0], stack[1:].reshape(n_at_once, n_shards, *shape)
        return self._buffers[dimension]


def bytes_of_engine(answers: Answers) -> int:
    return sum(
        count * (4 + 8 * kind.n_options + 12 * (not kind.has_anchor))
        for kind, count in answers.kind_counts().items()
    )


def _arranged(
    answers: Answers, among: NDArray[np.bool_] | None, span: slice
) -> list[tuple[Kind, Panels, Totals]]:
    if among is not None and not among[span].any():
        return []
    part = answers if span.stop - span.start == len(answers) else answers[span]
    part, n_items, blocks = part if among is None else part[among[span]], len(answers.items), []
    for kind, where, rows in part.by_kind():
        counts = None if part.counts is None else part.counts[where]
        panels, appearances = arrange(rows, counts, kind.candidates, n_items)
        count, roles = float(appearances[:, 0].sum()), column_roles(kind) @ appearances.T
        totals = Totals(
            count, count * math.log(kind.n_outcomes), count * (not kind.has_anchor), roles
        )
        blocks.append(
            (kind, panels if kind.has_anchor else with_shared_pairs(panels, n_items), totals)
        )
    return blocks


def _summed(parts: Sequence[Totals]) -> Totals:
    return Totals(*(sum(column[1:], column[0]) for column in zip(*parts, strict=True)))


def _split_evenly(work_before: NDArray[np.int64], n_items: int) -> NDArray[np.int64]:
    """The first panel of each shard. It depends on the answers alone, never on the machine."""
    total = int(work_before[-1])
    least = max(_LEAST_WORK_PER_SHARD, _LEAST_WORK_PER_SHARD_AND_ITEM * n_items)
    n_shards = min(max(total // least // 2 * 2, 1 + (n_items >= _MANY_ITEMS)), _MOST_SHARDS)
    if n_shards >= len(work_before) - 1:
        return np.arange(len(work_before))
    return np.searchsorted(work_before, np.arange(n_shards + 1) * total // n_shards)


def _aligned_zeros(*shape: int) -> Floats:
    """A row that straddles two cache lines costs twice as much to update."""
    size = math.prod(shape)
    spare = np.zeros(size + _CACHE_LINE // 4, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[skip : skip + size].reshape(shape)
