"""Larger panels, for questions whose pairs do not all hang from one anchor.

Grouping by first item leaves such pairs scattered, so that each answer would pay for its own
distances. Where answers outnumber the possible pairs, a panel of that many answers lists each
pair once instead.
"""

from itertools import pairwise

import numpy as np

from nearer.model.kernels.panels import Panels

_LEAST_ANSWERS_PER_PANEL = 20_000


def with_shared_pairs(panels: Panels, n_items: int) -> Panels:
    n_answers, possible = len(panels.counts), n_items * (n_items - 1) // 2
    if len(panels.partners) < possible:
        return panels
    # At least two panels, so that two threads have work, unless the study is small.
    n_panels = 2 * max(n_answers // (2 * max(possible, _LEAST_ANSWERS_PER_PANEL)), 1)
    n_panels = n_panels if n_answers > _LEAST_ANSWERS_PER_PANEL else 1
    cuts = np.arange(n_panels + 1) * n_answers // n_panels
    bounds = np.unique(np.searchsorted(panels.first_answer, cuts))

    heads = np.repeat(panels.heads, np.diff(panels.first_pair)).astype(np.intp)
    cells = np.minimum(heads, panels.partners) * n_items + np.maximum(heads, panels.partners)
    old_starts = panels.first_pair[panels.first_run]
    slots, run_heads, run_sizes, partners = np.empty_like(panels.slots), [], [], []
    for begin, end in pairwise(bounds):
        is_used = np.zeros((n_items, n_items), bool)
        is_used.reshape(-1)[cells[old_starts[begin] : old_starts[end]]] = True
        slot_of = np.cumsum(is_used, dtype=np.uint32) - 1
        for old in range(begin, end):
            answers = slice(panels.first_answer[old], panels.first_answer[old + 1])
            renumbered = slot_of.take(cells[old_starts[old] : old_starts[old + 1]])
            slots[:, answers] = renumbered.take(panels.slots[:, answers])
        sizes = is_used.sum(axis=1)
        run_heads.append(np.flatnonzero(sizes))
        run_sizes.append(sizes[sizes > 0])
        partners.append(np.flatnonzero(is_used) - np.repeat(np.arange(n_items) * n_items, sizes))
    return Panels(
        first_answer=panels.first_answer[bounds],
        first_run=np.cumsum([0, *map(len, run_heads)]),
        first_pair=np.cumsum(np.concatenate([[0], *run_sizes])),
        heads=np.concatenate(run_heads).astype(np.uint32),
        partners=np.concatenate(partners).astype(np.uint32),
        slots=slots,
        counts=panels.counts,
    )
