"""Which items the answers can place."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.errors import InputError
from nearer.labels import name_some
from nearer.model.kernels.groups import connected_groups
from nearer.model.objective import Objective
from nearer.spread import renumbered

_MOST_GROUPS_NAMED = 5


def answered_part(answers: Answers, *, must_connect: bool) -> tuple[Answers, NDArray[np.bool_]]:
    """The same answers over only the items that they mention, and a mask of those items."""
    groups, *others = answers.workers.run(_groups_of, answers.parts())
    if others:  # each item is linked to the head of its group in each part
        links = [
            np.column_stack([np.flatnonzero(own >= 0), own[own >= 0]]) for own in (groups, *others)
        ]
        groups = connected_groups(np.concatenate(links, dtype=np.int32), len(groups))
    answered = groups >= 0
    if not groups.any():  # every item is in the group of item 0
        return answers, answered
    if must_connect:
        _refuse_separate_groups(answers, groups)
    if answered.all():
        return answers, answered
    rows = renumbered(answers.rows, (np.cumsum(answered) - 1).astype(np.int32))
    return replace(answers, items=answers.items[answered], rows=rows, is_checked=True), answered


def _groups_of(answers: Answers) -> NDArray[np.int32]:
    return connected_groups(answers.rows, len(answers.items))


def unheld_items(objective: Objective, dimension: int) -> NDArray[np.bool_]:
    """Items that gain by moving away for ever, which no descent would live to see.

    Only being near holds an item back. As an anchor it can flee along a direction that agrees
    with all its answers, unless they outnumber the dimensions or only ratios count.
    """
    engine = objective.engine
    can_flee = engine.times_anchor <= (0 if objective.transform.saturates else dimension)
    return (engine.times_near == 0) & can_flee & objective.may_run_away


def _refuse_separate_groups(answers: Answers, groups: NDArray[np.int32]) -> None:
    names, sizes = np.unique(groups[groups >= 0], return_counts=True)
    if len(names) == 1:
        return
    lines = [
        f"  {sizes[group]:,} items: {name_some(answers.items[groups == names[group]])}"
        for group in np.argsort(-sizes, kind="stable")[:_MOST_GROUPS_NAMED]
    ]
    if len(names) > len(lines):
        lines.append(f"  and {len(names) - len(lines):,} more groups")
    raise InputError(
        f"The items fall into {len(names):,} groups that no question connects, so nothing says "
        "where the groups lie relative to one another. Fit each group alone, or ask questions "
        "that mix them.\n" + "\n".join(lines)
    )
