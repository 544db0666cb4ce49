"""Answers arranged for the kernels.

Answers are grouped by their first item, repeats are merged into a count, and neighbouring groups
form a panel. Each panel lists the distinct pairs that its answers compare, and an answer points
at its pairs by slot. So a panel is a small table of pairs that stays in cache: a well-sampled
study computes each distance once for many answers, a sparse one computes only those it needs,
and memory is linear in the answers for both.

If the rows have owners, who each see the map in their own way, a panel holds one owner's answers.

Nothing here is particular to triplets. A kind of question is a tuple of candidate pairs, each
naming two columns of a row, with the pair that was picked first.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.kinds import Pairs
from nearer.runtime.jit import Floats, kernel, read_only, stage

Ids = NDArray[np.uint32]

_ANSWERS_PER_PANEL = 1024
_FULL_COUNT = 2**23  # float32 cannot count much further
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Panels(NamedTuple):
    """The answers of one kind, as flat arrays that the kernels walk through."""

    first_answer: NDArray[np.int64]  # per panel, and one past the last
    first_run: NDArray[np.int64]  # per panel, and one past the last
    first_pair: NDArray[np.int64]  # per run, and one past the last
    heads: Ids  # per run: the item that all its pairs share
    partners: Ids  # per pair: its other item
    slots: Ids  # per candidate and answer: a pair, counted within the panel
    counts: NDArray[np.float32]  # per answer: how often it was given
    owners: Ids  # per panel, or empty


def arrange(
    answers: NDArray[np.int32],
    counts: Floats,
    candidates: Pairs,
    n_items: int,
    merged_into: Ids,
    owners: NDArray[np.int32] | None,
) -> tuple[Panels, NDArray[np.float64]]:
    """Return the panels, and how often each item stands in each column.

    Empty `counts` are all 1. Unless `merged_into` is empty, it receives the answer in the panels
    that each row went into.
    """
    rows = read_only(answers).view(np.uint32)
    n_rows, n_columns = rows.shape
    # NumPy allocates, not Numba: it asks for huge pages, and costs no compile time. Room that
    # is never written costs nothing.
    group_starts, order, group_owners = _grouped(rows, n_items, owners)
    largest_group = int(np.diff(group_starts).max())
    most_panels = n_rows // _ANSWERS_PER_PANEL + 2 + int(group_owners.max(initial=0))
    most_runs = sum(n_rows if head else len(group_starts) for head, _ in candidates)
    room = Panels(
        first_answer=np.zeros(most_panels, np.int64),
        first_run=np.zeros(most_panels, np.int64),
        first_pair=np.empty(most_runs + 1, np.int64),
        heads=np.empty(most_runs, np.uint32),
        partners=np.empty(n_rows * len(candidates) + 1, np.uint32),
        slots=np.empty((len(candidates), n_rows), np.uint32),
        counts=np.empty(n_rows, np.float32),
        owners=np.empty(most_panels * (owners is not None), np.uint32),
    )
    appearances = np.zeros((n_items, n_columns))
    scratch = _Scratch(
        group=np.empty((largest_group, n_columns), np.uint32),
        seen=np.zeros(1 << (6 * largest_group).bit_length(), np.uint32),
        latest_pair=np.full(n_items, -1),
        merged_into=merged_into,
    )
    n_panels = _fill(
        rows,
        read_only(counts),
        np.array(candidates),
        group_starts,
        order,
        group_owners,
        scratch,
        room,
        appearances,
    )
    n_runs = room.first_run[n_panels]
    panels = room._replace(
        first_answer=room.first_answer[: n_panels + 1],
        first_run=room.first_run[: n_panels + 1],
        first_pair=room.first_pair[: n_runs + 1],
        heads=room.heads[:n_runs],
        counts=room.counts[: room.first_answer[n_panels]],
        partners=room.partners[: room.first_pair[n_runs]],
        owners=room.owners[:n_panels],
    )
    return panels, appearances


def _grouped(
    rows: Ids, n_items: int, owners: NDArray[np.int32] | None
) -> tuple[NDArray[np.int64], Ids, Ids]:
    """Sort the rows by any owner, then by first item. Rows that share both are a group.

    Return where each group starts, the order of the rows, and any owner of each group.
    """
    starts, order = _sorted(rows, n_items)
    if owners is None:
        return starts, order, np.zeros(0, np.uint32)
    whose = owners.astype(np.uint32)[order]
    second = _sorted(read_only(whose[:, None]), int(whose.max()) + 1)[1]
    firsts = np.arange(n_items, dtype=np.uint32).repeat(np.diff(starts))[second]
    whose = whose[second]
    changes = 1 + np.flatnonzero((whose[1:] != whose[:-1]) | (firsts[1:] != firsts[:-1]))
    starts = np.concatenate([[0], changes, [len(rows)]])
    return starts, order[second], whose[starts[:-1]]


def _sorted(rows: Ids, n_values: int) -> tuple[NDArray[np.int64], Ids]:
    starts, order = np.zeros(n_values + 2, np.int64), np.empty(len(rows), np.uint32)
    _sort_by_first_column(rows, starts, order)
    return starts[:-1], order


def recount(
    panels: Panels, answers: NDArray[np.int32], counts: Floats, merged_into: Ids, n_items: int
) -> tuple[Panels, NDArray[np.float64]]:
    """Return what `arrange` would for other `counts`, sharing all else with these panels."""
    merged, appearances = np.zeros_like(panels.counts), np.zeros((n_items, answers.shape[1]))
    _recount(
        read_only(answers).view(np.uint32), read_only(counts), merged_into, merged, appearances
    )
    return panels._replace(counts=merged), appearances


@kernel
def _recount(
    rows: Ids, counts: Floats, merged_into: Ids, merged: Floats, appearances: NDArray[np.float64]
) -> None:
    for row in range(len(rows)):
        count = counts[row] if len(counts) else np.float32(1)
        merged[merged_into[row]] += count
        for column in range(rows.shape[1]):
            appearances[rows[row, column], column] += count


class _Scratch(NamedTuple):
    group: Ids  # the rows of one first item
    seen: Ids  # a hash table of kept answers, by number plus one
    latest_pair: NDArray[np.int64]  # per item: the last pair that has it as partner
    merged_into: Ids


@kernel
def _sort_by_first_column(rows: Ids, starts: NDArray[np.int64], order: Ids) -> None:
    """A stable counting sort."""
    for row in range(len(rows)):
        starts[rows[row, 0] + np.uint64(2)] += 1
    for item in range(2, len(starts)):
        starts[item] += starts[item - 1]
    for row in range(len(rows)):
        cursor = rows[row, 0] + np.uint64(1)
        order[np.uint64(starts[cursor])] = row
        starts[cursor] += 1


@kernel
def _fill(
    rows: Ids,
    counts: NDArray[np.float32],
    candidates: NDArray[np.int64],
    starts: NDArray[np.int64],
    order: Ids,
    owners: Ids,
    scratch: _Scratch,
    room: Panels,
    appearances: NDArray[np.float64],
) -> int:
    """Write the panels, group by group, and return their number. Empty `counts` are all 1."""
    n_panels = n_answers = n_runs = 0
    room.first_pair[0] = 0
    for at in range(len(starts) - 1):
        members = order[starts[at] : starts[at + 1]]
        group, group_counts = scratch.group[: len(members)], room.counts[n_answers:]
        for row in range(len(members)):
            group_counts[row] = counts[members[row]] if len(counts) else 1
            for column in range(rows.shape[1]):
                group[row, column] = rows[members[row], column]
        kept = _merge_repeats(group, members, group_counts, n_answers, scratch, appearances)
        panel_start = room.first_pair[room.first_run[n_panels]]
        n_runs = _list_pairs(
            group[:kept], candidates, n_answers, n_runs, panel_start, scratch.latest_pair, room
        )
        n_answers += kept
        filled = n_answers - room.first_answer[n_panels]
        is_last = starts[at + 1] == starts[-1]
        if len(owners):
            room.owners[n_panels] = owners[at]
            is_last = is_last or owners[at + 1] != owners[at]
        if filled >= _ANSWERS_PER_PANEL or (filled and is_last):
            n_panels += 1
            room.first_answer[n_panels], room.first_run[n_panels] = n_answers, n_runs
    return n_panels


@stage
def _merge_repeats(
    group: Ids,
    members: Ids,
    counts: NDArray[np.float32],
    n_before: int,
    scratch: _Scratch,
    appearances: NDArray[np.float64],
) -> int:
    """Merge equal rows in place. What earlier groups left in the table reads as empty."""
    seen, merged_into = scratch.seen, scratch.merged_into
    mask = np.uint64(len(seen) - 1)
    kept, summed = 0, 0.0
    for row in range(len(group)):
        key = np.uint64(0)
        for column in range(1, group.shape[1]):
            key = (key + group[row, column]) * _HASH_MULTIPLIER
            appearances[group[row, column], column] += counts[row]
        summed += counts[row]
        probe = (key >> np.uint64(32)) & mask
        while seen[probe] > n_before:
            other, differences = np.uint64(seen[probe] - 1 - n_before), 0
            for column in range(1, group.shape[1]):
                differences += group[other, column] != group[row, column]
            if differences == 0 and counts[other] < _FULL_COUNT:
                counts[other] += counts[row]
                break
            probe = (probe + np.uint64(1)) & mask
        else:
            for column in range(1, group.shape[1]):
                group[np.uint64(kept), column] = group[row, column]
            counts[np.uint64(kept)] = counts[row]
            kept += 1
            seen[probe] = n_before + kept
        if len(merged_into):
            merged_into[members[row]] = seen[probe] - 1
    if kept:
        appearances[group[0, 0], 0] += summed
    return kept


@stage
def _list_pairs(
    group: Ids,
    candidates: NDArray[np.int64],
    n_before: int,
    n_runs: int,
    panel_start: int,
    latest_pair: NDArray[np.int64],
    room: Panels,
) -> int:
    """Append the group's runs, in which pairs are distinct, and return the new number of runs."""
    first_pair, heads, partners = room.first_pair, room.heads, room.partners
    run_start = n_pairs = first_pair[n_runs]
    head = -1
    for candidate in range(len(candidates)):
        head_column, partner_column = candidates[candidate, 0], candidates[candidate, 1]
        slots = room.slots[candidate, n_before:]
        for row in range(len(group)):
            if group[row, np.uint64(head_column)] != head:
                head, run_start = group[row, head_column], n_pairs
                heads[n_runs], first_pair[n_runs] = head, run_start
                n_runs += 1
            # Written without a branch: whether a pair is new is a coin toss.
            partner = group[row, np.uint64(partner_column)]
            is_new = latest_pair[partner] < run_start
            pair = latest_pair[partner] + is_new * (n_pairs - latest_pair[partner])
            partners[np.uint64(n_pairs)], latest_pair[partner] = partner, pair
            slots[row] = pair - panel_start
            n_pairs += is_new
    first_pair[n_runs] = n_pairs
    return n_runs
