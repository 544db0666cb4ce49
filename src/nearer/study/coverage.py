"""Which items the answers can place."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.errors import InputError
from nearer.labels import name_some
from nearer.model.kernels.groups import connected_groups

_MOST_GROUPS_NAMED = 5


def answered_part(answers: Answers, *, must_connect: bool) -> tuple[Answers, NDArray[np.bool_]]:
    """The same answers over only the items that they mention, and a mask of those items."""
    groups = connected_groups(answers.rows, len(answers.items))
    answered = groups >= 0
    if not groups.any():  # every item is in the group of item 0
        return answers, answered
    if must_connect:
        _refuse_separate_groups(answers, groups)
    new_position = (np.cumsum(answered) - 1).astype(np.int32)
    part = replace(answers, items=answers.items[answered], rows=new_position[answers.rows])
    return part, answered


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
