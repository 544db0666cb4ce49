"""Larger panels, for questions whose pairs do not all hang from one anchor.

Grouping by first item leaves such pairs scattered, so that each answer would pay for its own
distances. Where answers outnumber the possible pairs, a panel of that many answers lists each
pair once instead.
"""

import numpy as np
from numpy.typing import NDArray

from nearer.engine.numba.panels import Ids, Panels
from nearer.runtime.jit import kernel

_LEAST_ANSWERS_PER_PANEL = 20_000
_IN_USE = 2**32 - 1


def with_shared_pairs(panels: Panels, n_items: int) -> Panels:
    """Return larger panels, where that pays. The slots of the given ones are overwritten."""
    n_answers, possible = len(panels.counts), n_items * (n_items - 1) // 2
    if not possible <= len(panels.partners) < _IN_USE:
        return panels
    # At least two panels, so that two threads have work, unless the study is small.
    n_panels = 2 * max(n_answers // (2 * max(possible, _LEAST_ANSWERS_PER_PANEL)), 1)
    n_panels = n_panels if n_answers > _LEAST_ANSWERS_PER_PANEL else 1
    cuts = np.arange(n_panels + 1) * n_answers // n_panels
    bounds = np.unique(np.searchsorted(panels.first_answer, cuts))

    n_panels = len(bounds) - 1
    room = Panels(
        first_answer=panels.first_answer[bounds],
        first_run=np.zeros(n_panels + 1, np.int64),
        first_pair=np.zeros(n_panels * n_items + 1, np.int64),
        heads=np.empty(n_panels * n_items, np.uint32),
        partners=np.empty(min(n_panels * possible, len(panels.partners)) + 1, np.uint32),
        slots=panels.slots,
        counts=panels.counts,
        owners=panels.owners,
    )
    _merge(
        panels,
        bounds,
        np.zeros(possible, np.uint32),
        np.empty(len(panels.partners), np.uint32),
        room,
    )
    n_runs = room.first_run[-1]
    return room._replace(
        first_pair=room.first_pair[: n_runs + 1],
        heads=room.heads[:n_runs],
        partners=room.partners[: room.first_pair[n_runs]],
    )


@kernel
def _merge(old: Panels, bounds: NDArray[np.int64], table: Ids, cells: Ids, new: Panels) -> None:
    """`table` has a cell for each pair of items, and `cells` says which each old pair has."""
    n_runs = n_pairs = 0
    for panel in range(len(bounds) - 1):
        for run in range(old.first_run[bounds[panel]], old.first_run[bounds[panel + 1]]):
            head = np.uint64(old.heads[run])
            for pair in range(np.uint64(old.first_pair[run]), np.uint64(old.first_pair[run + 1])):
                partner = np.uint64(old.partners[pair])
                high, low = max(head, partner), min(head, partner)
                cells[pair] = (high * high - high >> np.uint64(1)) + low
                table[cells[pair]] = _IN_USE
        panel_start, item, row_start = n_pairs, 1, 0
        while row_start < len(table):
            row = table[row_start : row_start + item]
            for other in range(item):  # without a branch, as in `_list_pairs`
                is_used = row[other] == _IN_USE
                new.partners[np.uint64(n_pairs)], row[other] = other, n_pairs - panel_start
                n_pairs += is_used
            if n_pairs > new.first_pair[n_runs]:
                new.heads[n_runs], new.first_pair[n_runs + 1] = item, n_pairs
                n_runs += 1
            row_start, item = row_start + item, item + 1
        new.first_run[panel + 1] = n_runs
        for part in range(bounds[panel], bounds[panel + 1]):
            own = cells[old.first_pair[old.first_run[part]] :]
            for candidate in range(len(old.slots)):
                slots = old.slots[candidate, old.first_answer[part] : old.first_answer[part + 1]]
                for answer in range(len(slots)):
                    slots[answer] = table[own[slots[answer]]]
