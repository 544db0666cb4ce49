"""Answers arranged for the kernels.

Answers are grouped by their first item, repeats are merged into a count, and neighbouring groups
form a panel. Each panel lists the distinct pairs that its answers compare, and an answer points
at its pairs by slot. So a panel is a small table of pairs that stays in cache: a well-sampled
study computes each distance once for many answers, a sparse one computes only those it needs,
and memory is linear in the answers for both.

Nothing here is particular to triplets. A kind of question is a tuple of candidate pairs, each
naming two columns of a row, with the pair that was picked first.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.answers import CandidatePairs
from nearer.model.kernels.jit import kernel, read_only

_ANSWERS_PER_PANEL = 1024
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Panels(NamedTuple):
    first_answer: NDArray[np.int64]  # per panel, and one past the last
    first_run: NDArray[np.int64]  # per panel, and one past the last
    first_pair: NDArray[np.int64]  # per run, and one past the last
    heads: NDArray[np.uint32]  # per run: the item that all its pairs share
    partners: NDArray[np.uint32]  # per pair: its other item
    slots: NDArray[np.uint32]  # per candidate and answer: a pair, counted within the panel
    counts: NDArray[np.float32]  # per answer: how often it was given


def arrange(
    rows: NDArray[np.int32],
    counts: NDArray[np.float32],
    candidates: CandidatePairs,
    n_items: int,
) -> tuple[Panels, NDArray[np.float64]]:
    """The panels of `rows`, and how often each item stands in each column.

    Entries of `rows` must lie below `n_items`: nothing here checks.
    """
    # NumPy allocates, not Numba: it asks for huge pages, and costs no compile time.
    group_starts = np.zeros(n_items + 2, np.int64)
    grouped, merged_counts = np.empty(rows.shape, np.uint32), np.empty(len(rows), np.float32)
    _group(read_only(rows).view(np.uint32), read_only(counts), group_starts, grouped, merged_counts)
    group_starts = group_starts[:-1]

    appearances = np.zeros((n_items, rows.shape[1]))
    largest_group = int((group_starts[1:] - group_starts[:-1]).max())
    seen = np.zeros(2 << (4 * largest_group).bit_length(), np.uint32)
    n_merged = _merge_repeats(grouped, merged_counts, group_starts, seen, appearances)

    most_panels, most_pairs = n_merged // _ANSWERS_PER_PANEL + 2, n_merged * len(candidates)
    most_runs = n_items + n_merged * sum(head != 0 for head, _ in candidates)
    room = Panels(
        first_answer=np.zeros(most_panels, np.int64),
        first_run=np.zeros(most_panels, np.int64),
        first_pair=np.zeros(most_runs + 1, np.int64),
        heads=np.empty(most_runs, np.uint32),
        partners=np.empty(most_pairs + 1, np.uint32),
        slots=np.empty((len(candidates), n_merged), np.uint32),
        counts=merged_counts[:n_merged],
    )
    n_panels = _list_pairs(grouped, group_starts, candidates, np.full(n_items, -1), room)
    n_runs = room.first_run[n_panels]
    panels = room._replace(
        first_answer=room.first_answer[: n_panels + 1],
        first_run=room.first_run[: n_panels + 1],
        first_pair=room.first_pair[: n_runs + 1],
        heads=room.heads[:n_runs],
        partners=room.partners[: room.first_pair[n_runs]],
    )
    return panels, appearances


@kernel
def _group(
    rows: NDArray[np.uint32],
    counts: NDArray[np.float32],
    starts: NDArray[np.int64],
    grouped: NDArray[np.uint32],
    grouped_counts: NDArray[np.float32],
) -> None:
    """A stable counting sort on the first column."""
    for row in range(len(rows)):
        starts[rows[row, 0] + 2] += 1
    for item in range(2, len(starts)):
        starts[item] += starts[item - 1]
    for row in range(len(rows)):
        place = np.uint64(starts[rows[row, 0] + 1])
        starts[rows[row, 0] + 1] += 1
        grouped_counts[place] = counts[row]
        for column in range(rows.shape[1]):
            grouped[place, column] = rows[row, column]


@kernel
def _merge_repeats(
    rows: NDArray[np.uint32],
    counts: NDArray[np.float32],
    starts: NDArray[np.int64],
    seen: NDArray[np.uint32],
    appearances: NDArray[np.float64],
) -> int:
    """Merge equal rows in place, through a hash table of places that all groups share.

    Entries are a kept row's place plus one, so those of earlier groups read as empty.
    """
    mask = np.uint64(len(seen) - 1)
    kept = begin = 0
    for item in range(len(starts) - 1):
        anchored = 0.0
        for row in range(np.uint64(begin), np.uint64(starts[item + 1])):
            key = np.uint64(0)
            for column in range(1, rows.shape[1]):
                key = (key + rows[row, column]) * _HASH_MULTIPLIER
                appearances[rows[row, column], column] += counts[row]
            anchored += counts[row]
            probe = (key >> np.uint64(32)) & mask
            while seen[probe] > starts[item]:
                differences = 0
                for column in range(1, rows.shape[1]):
                    differences += rows[seen[probe] - 1, column] != rows[row, column]
                if differences == 0:
                    counts[seen[probe] - 1] += counts[row]
                    break
                probe = (probe + np.uint64(1)) & mask
            else:
                for column in range(rows.shape[1]):
                    rows[np.uint64(kept), column] = rows[row, column]
                counts[np.uint64(kept)] = counts[row]
                kept += 1
                seen[probe] = kept
        appearances[item, 0] = anchored
        begin, starts[item + 1] = starts[item + 1], kept
    return kept


@kernel
def _list_pairs(
    rows: NDArray[np.uint32],
    starts: NDArray[np.int64],
    candidates: CandidatePairs,
    latest_pair: NDArray[np.int64],
    room: Panels,
) -> int:
    """Fill in the panels and return their number. Pairs are distinct within a run."""
    first_answer, first_run, first_pair, heads, partners, slots, _ = room
    n_panels = n_runs = n_pairs = panel_start = run_start = 0
    for item in range(len(starts) - 1):
        head = -1
        for candidate in range(len(candidates)):
            head_column, partner_column = candidates[candidate]
            for row in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                if rows[row, np.uint64(head_column)] != head:
                    head, run_start = rows[row, head_column], n_pairs
                    heads[n_runs], first_pair[n_runs] = head, run_start
                    n_runs += 1
                # Written without a branch: whether a pair is new is a coin toss.
                partner = rows[row, np.uint64(partner_column)]
                is_new = latest_pair[partner] < run_start
                pair = latest_pair[partner] + is_new * (n_pairs - latest_pair[partner])
                partners[np.uint64(n_pairs)], latest_pair[partner] = partner, pair
                slots[candidate, row] = pair - panel_start
                n_pairs += is_new
        filled = starts[item + 1] - first_answer[n_panels]
        if filled >= _ANSWERS_PER_PANEL or (filled and starts[item + 1] == starts[-1]):
            n_panels += 1
            first_answer[n_panels], first_run[n_panels] = starts[item + 1], n_runs
            panel_start = n_pairs
    first_pair[n_runs] = n_pairs
    return n_panels
