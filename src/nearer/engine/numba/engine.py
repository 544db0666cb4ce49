"""The engine for answers in this process: it sweeps their blocks, and adds up the results."""

import math
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.engine.numba.blocks import (
    MANY_ITEMS,
    Block,
    aligned_zeros,
    arranged,
    block_of,
    recounted,
)
from nearer.engine.numba.pairs import WIDE, padded_width
from nearer.engine.numba.sweep import add_panels, add_shards, sweep
from nearer.engine.protocol import Engine, Evaluation, Totals
from nearer.model import formulas
from nearer.model.losses import LOGISTIC, Loss
from nearer.model.transforms import Transform
from nearer.runtime.jit import Floats
from nearer.runtime.threads import map_in_batches, own_share, run_together

_NO_WEIGHTS = np.zeros(0, np.float32)
_NO_SHIFTS = np.zeros((0, 2), np.float32)
_WEIGHTS_GIVEN = Transform(-1)

_MOST_IN_CACHE = 1_000_000  # coordinates
_MOST_ANSWERS_PER_BLOCK = 6_000_000  # one call of a kernel, which Ctrl-C cannot interrupt
_LEAST_PRODUCT_WORTH_THREADS = 500_000  # pairs times columns


class NumbaEngine(Engine):
    """The engine that Numba's kernels run. Its buffers serve one pass at a time."""

    def __init__(
        self,
        answers: Answers,
        n_threads: int,
        weights: NDArray[Any] | None,
        may_reweigh: bool,
        owners: NDArray[np.int32] | None,
    ) -> None:
        self.n_threads, self.n_pairs, self._n_distinct = n_threads, 0, 0
        self.blocks: list[Block] = []
        # The kernels check no index.
        assert owners is None or (owners.shape == (len(answers),) and owners.min() >= 0)
        self._n_owners = math.inf if owners is None else int(owners.max()) + 1
        self._answers = answers if may_reweigh else None
        self._buffers: dict[int, tuple[Floats, Floats]] = {}
        arrange_span = partial(arranged, answers, weights, may_reweigh, owners)
        spans, totals = answers.blocks(_MOST_ANSWERS_PER_BLOCK), list[Totals]()
        for by_kind in map_in_batches(arrange_span, spans, n_threads):
            for own, arrangement in by_kind:
                before = self.n_pairs, self._n_distinct
                block = block_of(arrangement, len(answers.items), n_threads, *before)
                self.blocks.append(block)
                self.n_pairs, self._n_distinct = block.pairs.stop, block.answers.stop
                totals = [Totals.of([*totals, own])]
        (self.totals,) = totals

    def reweighted(self, weights: NDArray[Any] | None) -> NumbaEngine:
        assert self._answers is not None, "the engine was made without may_reweigh"
        engine, recount = copy(self), partial(recounted, self._answers, weights)
        blocks, totals = zip(*map_in_batches(recount, self.blocks, self.n_threads), strict=True)
        engine.blocks, engine.totals = list(blocks), Totals.of(totals)
        return engine

    def __sizeof__(self) -> int:
        """Dask moves what is small to what is large."""
        return 4 * self.n_pairs + 12 * self._n_distinct

    def distinct_counts(self) -> Floats:
        return np.concatenate([block.panels.counts for block in self.blocks])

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
        is_in_strips = (
            _outgrows_cache(points) and views is None and transform.kind != formulas.PRODUCT
        )
        in_pairs = np.empty(self.n_pairs, np.float32) if keep_pairs or is_in_strips else _NO_WEIGHTS
        per_answer = _NO_SHIFTS if shifts is None else np.column_stack([shifts, shifts])
        share = 1 / self.totals.n_answers
        sums, gradient, in_views = self._sweep(
            points,
            in_pairs,
            None if is_in_strips else 2 * share,
            transform,
            loss,
            per_answer,
            views,
        )
        if is_in_strips:
            gradient = 2 * self.laplacian_times(in_pairs, points)
        value, *in_observer, guesses = (share * sums).tolist()
        return Evaluation(
            max(value - math.log1p(-loss.lapse), 0.0),  # rounding can go below
            gradient,
            [*in_observer, loss.lapse - guesses],
            in_pairs if keep_pairs else None,
            None if shifts is None else per_answer[:, 1],
            None if in_views is None else np.float32(share) * in_views,
        )

    def laplacian_times(self, pair_gradient: Floats, vectors: NDArray[np.floating]) -> Floats:
        if _outgrows_cache(vectors):
            strips = np.split(vectors, range(WIDE, vectors.shape[1], WIDE), axis=1)
            return np.hstack([self.laplacian_times(pair_gradient, own) for own in strips])
        factor = 1 / self.n_answers
        return self._sweep(vectors, pair_gradient, factor, _WEIGHTS_GIVEN, LOGISTIC, _NO_SHIFTS)[1]

    def _sweep(
        self,
        points: NDArray[np.floating],
        weights: Floats,
        factor: float | None,
        transform: Transform,
        loss: Loss,
        per_answer: Floats,
        views: Floats | None = None,
    ) -> tuple[NDArray[np.float64], Floats, Floats | None]:
        """Return the sums, L @ points times any `factor`, and any slopes in the views."""
        dimension = points.shape[1]
        padded, rooms = self._buffers_for(dimension)
        padded[:, :dimension] = points
        least_pair_work = _LEAST_PRODUCT_WORTH_THREADS if transform is _WEIGHTS_GIVEN else 0
        n_threads = own_share(self.n_threads) if self.n_pairs * dimension > least_pair_work else 1
        log_odds = math.log(loss.lapse / (1 - loss.lapse)) if loss.lapse else math.nan
        product, sums, gain = np.zeros(points.shape, np.float32), np.zeros(5), float(transform.gain)
        in_views = None
        if views is not None:
            assert len(views) >= self._n_owners, "each owner needs a view"
            in_views, wide = (
                np.zeros(views.shape, np.float32),
                np.zeros((len(views), padded.shape[1] + 1), np.float32),
            )
            wide[:, :dimension], wide[:, -1] = views[:, :-1], views[:, -1]
            views = wide

        def sweep_block(at: int) -> tuple[Floats, Floats]:
            block = self.blocks[at]
            per_panel = (
                _NO_SHIFTS
                if views is None
                else np.zeros((len(block.panels.owners), views.shape[1]), np.float32)
            )
            kind, products = block.kind, rooms[at % len(rooms), : len(block.sums)]
            if factor is None:
                products = np.zeros((len(products), 0, 0), np.float32)
            run_together(
                min(len(block.pair_scratch), n_threads),
                sweep,
                np.zeros(2, np.int64),
                block.shard_starts,
                block.panels,
                kind.n_picks if kind.n_options > 2 and not kind.is_unordered else None,
                kind.n_picks if kind.is_unordered else None,
                block.pair_scratch,
                block.answer_scratch,
                padded,
                weights[block.pairs],
                products,
                block.sums,
                # To pick the least alike pair is to pick the lowest of -h.
                (transform.kind, gain * kind.sign, float(transform.offset), float(transform.power)),
                (loss.kind, float(loss.unit), float(loss.width)),
                loss.cubics if kind.n_options == 2 else None,
                log_odds - block.log_outcomes,
                per_answer[block.answers],
                views,
                per_panel,
                transform.kind == formulas.PRODUCT or None,
                padded.shape[1] >= WIDE or None,
            )
            return products, per_panel

        for at, (products, per_panel) in enumerate(
            map_in_batches(sweep_block, range(len(self.blocks)), len(rooms))
        ):
            add_shards(
                products, self.blocks[at].sums, factor or 0.0, product[: products.shape[1]], sums
            )
            if in_views is not None:
                add_panels(per_panel, self.blocks[at].panels.owners, in_views)
        return sums, product, in_views

    def _buffers_for(self, dimension: int) -> tuple[Floats, Floats]:
        if dimension not in self._buffers:
            if len(self._buffers) > 2 * (self.n_items < MANY_ITEMS):  # they must not pile up
                self._buffers.clear()
            n_shards = max(len(block.sums) for block in self.blocks)
            # A large map has few shards, so spare threads take further blocks.
            n_at_once = min(max(self.n_threads // n_shards, 1), len(self.blocks))
            has_owners = self._n_owners < math.inf
            shape = self.n_items, padded_width(max(dimension, 8 * has_owners))
            stack = aligned_zeros(1 + n_at_once * n_shards, *shape)
            self._buffers[dimension] = stack[0], stack[1:].reshape(n_at_once, n_shards, *shape)
        return self._buffers[dimension]


def _outgrows_cache(points: NDArray[np.floating]) -> bool:
    """Whether a product is faster as one pass for each strip of the columns."""
    return points.shape[1] > WIDE and points.size > _MOST_IN_CACHE
