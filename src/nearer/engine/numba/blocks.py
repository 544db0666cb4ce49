"""A study's answers, laid out once in blocks that are ready to be swept many times."""

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.kinds import Kind
from nearer.data.rows import Rows, Selection
from nearer.engine.numba.pairs import padded_width
from nearer.engine.numba.panels import Ids, Panels, arrange, recount
from nearer.engine.numba.roles import column_roles
from nearer.engine.numba.shared_pairs import with_shared_pairs
from nearer.engine.numba.sweep import ANSWERS_PER_RUN
from nearer.engine.protocol import Totals
from nearer.runtime.jit import Floats

MANY_ITEMS = 20_000
_CACHE_LINE = 64

# A shard must outweigh waking a thread, and clearing and adding up its own gradient.
_LEAST_WORK_PER_SHARD = 25_000
_LEAST_WORK_PER_SHARD_AND_ITEM = 64
_MOST_SHARDS = 64

Arrangement = tuple[Kind, Panels, slice, Ids]  # a block's kind, panels, span and merged_into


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


def arranged(
    answers: Answers,
    weights: NDArray[Any] | None,
    may_reweigh: bool,
    owners: NDArray[np.int32] | None,
    span: slice,
) -> list[tuple[Totals, Arrangement]]:
    """Return, for each kind in the span, its totals and what its block is made of."""
    blocks, n_items = [], len(answers.items)
    for kind, (rows, counts, where) in _rows_by_kind(answers, weights, span).items():
        merged_into = np.empty(len(rows) * may_reweigh, np.uint32)
        whose = None if owners is None else owners[span][where]
        panels, appearances = arrange(rows, counts, kind.candidates, n_items, merged_into, whose)
        if owners is None and not kind.has_anchor:
            panels = with_shared_pairs(panels, n_items)
        blocks.append((_totals_of(kind, appearances), (kind, panels, span, merged_into)))
    return blocks


def block_of(
    arrangement: Arrangement, n_items: int, n_threads: int, pairs_before: int, answers_before: int
) -> Block:
    """Return the block with its shards, and with scratch for each thread that can work on it."""
    kind, panels, span, merged_into = arrangement
    pair_starts = panels.first_pair[panels.first_run]
    shard_starts = _split_evenly(panels.first_answer + pair_starts, n_items)
    n_threads = min(n_threads, len(shard_starts) - 1)
    most_pairs = padded_width(16 + int((pair_starts[1:] - pair_starts[:-1]).max()))
    return Block(
        kind,
        math.log(kind.n_outcomes),
        panels,
        shard_starts,
        aligned_zeros(n_threads, 4, most_pairs),
        aligned_zeros(n_threads, 2 + kind.n_options, 16 + ANSWERS_PER_RUN),
        np.zeros((len(shard_starts) - 1, 5)),
        slice(pairs_before, pairs_before + len(panels.partners)),
        slice(answers_before, answers_before + len(panels.counts)),
        span,
        merged_into,
    )


def recounted(answers: Answers, weights: NDArray[Any] | None, block: Block) -> tuple[Block, Totals]:
    """Return the block with other weights on the study's rows, and its totals."""
    rows, counts, _ = _rows_by_kind(answers, weights, block.span)[block.kind]
    panels, appearances = recount(block.panels, rows, counts, block.merged_into, len(answers.items))
    return block._replace(panels=panels), _totals_of(block.kind, appearances)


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


def _totals_of(kind: Kind, appearances: NDArray[np.float64]) -> Totals:
    count, roles = float(appearances[:, 0].sum()), column_roles(kind) @ appearances.T
    return Totals(count, count * math.log(kind.n_outcomes), count * (not kind.has_anchor), *roles)


def _split_evenly(work_before: NDArray[np.int64], n_items: int) -> NDArray[np.int64]:
    """The first panel of each shard. It depends on the answers alone, never on the machine."""
    total = int(work_before[-1])
    least = max(_LEAST_WORK_PER_SHARD, _LEAST_WORK_PER_SHARD_AND_ITEM * n_items)
    n_shards = min(max(total // least // 2 * 2, 1 + (n_items >= MANY_ITEMS)), _MOST_SHARDS)
    if n_shards >= len(work_before) - 1:
        return np.arange(len(work_before))
    return np.searchsorted(work_before, np.arange(n_shards + 1) * total // n_shards)


def aligned_zeros(*shape: int) -> Floats:
    """Return zeros that start on a cache line. A row across two costs twice as much to update."""
    size = math.prod(shape)
    spare = np.zeros(size + _CACHE_LINE // 4, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[skip : skip + size].reshape(shape)
