"""A study's answers, laid out once and ready to be swept many times."""

import math
from copy import copy
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers, Rows, Selection
from nearer.data.kinds import Kind
from nearer.engine.numba.pairs import WIDE, padded_width
from nearer.engine.numba.panels import Ids, Panels, arrange, recount
from nearer.engine.numba.roles import column_roles
from nearer.engine.numba.shared_pairs import with_shared_pairs
from nearer.engine.numba.sweep import ANSWERS_PER_RUN, add_panels, add_shards, sweep
from nearer.engine.protocol import Engine, Evaluation, Totals
from nearer.model import formulas
from nearer.model.losses import LOGISTIC, Loss
from nearer.model.transforms import Transform
from nearer.runtime.jit import Floats
from nearer.runtime.threads import map_in_batches, own_share, run_together

_CACHE_LINE = 64
_NO_WEIGHTS = np.zeros(0, np.float32)
_NO_SHIFTS = np.zeros((0, 2), np.float32)
_WEIGHTS_GIVEN = Transform(-1)

# A shard must outweigh waking a thread, and clearing and adding up its own gradient.
_LEAST_WORK_PER_SHARD = 25_000
_LEAST_WORK_PER_SHARD_AND_ITEM = 64
_MOST_SHARDS = 64
_MANY_ITEMS, _MOST_IN_CACHE = 20_000, 1_000_000  # the second in coordinates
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
    span: slice  # of the study's rows, among which these are the ones of this kind
    merged_into: Ids  # for each such row, its answer in the panels; empty unless weights may change


class NumbaEngine(Engine):
    """The engine for answers in this process. Its buffers serve one pass at a time."""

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
        arrange_span, totals = (
            partial(_arranged, answers, weights, may_reweigh, owners),
            list[Totals](),
        )
        for arranged in map_in_batches(
            arrange_span, answers.blocks(_MOST_ANSWERS_PER_BLOCK), n_threads
        ):
            for own, *block in arranged:
                self._add_block(len(answers.items), *block)
                totals = [Totals.of([*totals, own])]
        (self.totals,) = totals

    def reweighted(self, weights: NDArray[Any] | None) -> NumbaEngine:
        answers, engine = self._answers, copy(self)
        assert answers is not None, "the engine was made without may_reweigh"

        def recounted(block: Block) -> tuple[Block, Totals]:
            rows, counts, _ = _rows_by_kind(answers, weights, block.span)[block.kind]
            panels, appearances = recount(
                block.panels, rows, counts, block.merged_into, self.n_items
            )
            return block._replace(panels=panels), _totals_of(block.kind, appearances)

        blocks, totals = zip(*map_in_batches(recounted, self.blocks, self.n_threads), strict=True)
        engine.blocks, engine.totals = list(blocks), Totals.of(totals)
        return engine

    def _add_block(
        self, n_items: int, kind: Kind, panels: Panels, span: slice, merged_into: Ids
    ) -> None:
        pair_starts = panels.first_pair[panels.first_run]
        shard_starts = _split_evenly(panels.first_answer + pair_starts, n_items)
        n_threads = min(self.n_threads, len(shard_starts) - 1)
        most_pairs = padded_width(16 + int((pair_starts[1:] - pair_starts[:-1]).max()))
        begins = self.n_pairs, self._n_distinct
        self.n_pairs += len(panels.partners)
        self._n_distinct += len(panels.counts)
        self.blocks.append(
            Block(
                kind,
                math.log(kind.n_outcomes),
                panels,
                shard_starts,
                _aligned_zeros(n_threads, 4, most_pairs),
                _aligned_zeros(n_threads, 2 + kind.n_options, 16 + ANSWERS_PER_RUN),
                np.zeros((len(shard_starts) - 1, 5)),
                slice(begins[0], self.n_pairs),
                slice(begins[1], self._n_distinct),
                span,
                merged_into,
            )
        )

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
            if len(self._buffers) > 2 * (self.n_items < _MANY_ITEMS):  # they must not pile up
                self._buffers.clear()
            n_shards = max(len(block.sums) for block in self.blocks)
            # A large map has few shards, so spare threads take further blocks.
            n_at_once = min(max(self.n_threads // n_shards, 1), len(self.blocks))
            has_owners = self._n_owners < math.inf
            shape = self.n_items, padded_width(max(dimension, 8 * has_owners))
            stack = _aligned_zeros(1 + n_at_once * n_shards, *shape)
            self._buffers[dimension] = stack[0], stack[1:].reshape(n_at_once, n_shards, *shape)
        return self._buffers[dimension]


def _outgrows_cache(points: NDArray[np.floating]) -> bool:
    """Whether a product is faster as one pass for each strip of the columns."""
    return points.shape[1] > WIDE and points.size > _MOST_IN_CACHE


def bytes_of_engine(answers: Answers) -> int:
    """Return about how much memory the panels of these answers take."""
    return sum(
        count * (8 + 8 * kind.n_options + 12 * (not kind.has_anchor))
        for kind, count in answers.kind_counts().items()
    )


def _rows_by_kind(
    answers: Answers, weights: NDArray[Any] | None, span: slice
) -> dict[Kind, tuple[Rows, Floats, Selection]]:
    """Return the rows in the span, how much each counts, and where in the span they stand.

    No counts stand for all ones.
    """
    factors = [own[span] for own in (answers.counts, weights) if own is not None]
    counts = np.asarray(reduce(np.multiply, factors) if factors else (), np.float32)
    part = answers if len(answers.kinds) == 1 else answers[span]
    return {
        kind: (rows[span] if part is answers else rows, counts[where] if factors else counts, where)
        for kind, where, rows in part.by_kind()
    }


def _arranged(
    answers: Answers,
    weights: NDArray[Any] | None,
    may_reweigh: bool,
    owners: NDArray[np.int32] | None,
    span: slice,
) -> list[tuple[Any, ...]]:
    """Return, for each kind in the span, its totals and what its block is made of."""
    blocks, n_items = [], len(answers.items)
    for kind, (rows, counts, where) in _rows_by_kind(answers, weights, span).items():
        merged_into = np.empty(len(rows) * may_reweigh, np.uint32)
        whose = None if owners is None else owners[span][where]
        panels, appearances = arrange(rows, counts, kind.candidates, n_items, merged_into, whose)
        if owners is None and not kind.has_anchor:
            panels = with_shared_pairs(panels, n_items)
        blocks.append((_totals_of(kind, appearances), kind, panels, span, merged_into))
    return blocks


def _totals_of(kind: Kind, appearances: NDArray[np.float64]) -> Totals:
    count, roles = float(appearances[:, 0].sum()), column_roles(kind) @ appearances.T
    return Totals(count, count * math.log(kind.n_outcomes), count * (not kind.has_anchor), *roles)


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
