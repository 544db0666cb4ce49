"""Which items the answers can place."""

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.labels import name_some
from nearer.errors import InputError
from nearer.runtime.jit import kernel, read_only

_MOST_GROUPS_NAMED = 5


def answered_part(answers: Answers, *, must_connect: bool) -> tuple[Answers, NDArray[np.bool_]]:
    """Return the answers over only the items that they mention, and a mask of those items.

    With `must_connect`, groups of items that no question links are refused.
    """
    groups = linked_groups(answers)
    answered = groups >= 0
    if not groups.any():  # every item is in the group of item 0
        return answers, answered
    if must_connect:
        refuse_separate_groups(answers, groups)
    if answered.all():
        return answers, answered
    numbering = (np.cumsum(answered) - 1).astype(np.int32)
    return answers.renumbered(answers.items[answered], numbering), answered


def linked_groups(answers: Answers) -> NDArray[np.int32]:
    """Return `connected_groups` of the answers, wherever their rows are kept."""
    groups, *others = answers.map_parts(_groups_of)
    if others:  # each item is linked to the head of its group in each part
        links = [
            np.column_stack([np.flatnonzero(own >= 0), own[own >= 0]]) for own in (groups, *others)
        ]
        groups = connected_groups(np.concatenate(links, dtype=np.int32), len(groups))
    return groups


def _groups_of(answers: Answers) -> NDArray[np.int32]:
    return connected_groups(answers.rows, len(answers.items))


def refuse_separate_groups(answers: Answers, groups: NDArray[np.int32]) -> None:
    """Raise `InputError`, and name some of their items, if there are several groups."""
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


def connected_groups(rows: NDArray[np.int32], n_items: int) -> NDArray[np.int32]:
    """Return for each item the lowest item that questions link it to, or -1 if it is in no row."""
    groups = np.full(n_items, -1, np.int32)
    _join(read_only(rows), groups)
    return groups


@kernel
def _join(rows: NDArray[np.int32], parents: NDArray[np.int32]) -> None:
    joins_left = len(parents) - 1
    for row in range(len(rows)):
        root = -1
        for column in range(rows.shape[1]):
            item = rows[row, column]
            if parents[item] < 0:
                parents[item] = item
            while parents[item] != item:
                parents[item] = parents[parents[item]]
                item = parents[item]
            if root < 0 or item == root:
                root = item
            else:
                parents[max(root, item)] = min(root, item)
                root = min(root, item)
                joins_left -= 1
        if joins_left == 0:
            break
    for item in range(len(parents)):  # parents precede their children, so one pass flattens
        if parents[item] >= 0:
            parents[item] = parents[parents[item]]
