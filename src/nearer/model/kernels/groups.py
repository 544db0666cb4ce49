"""Which items are connected through shared questions: union-find."""

import numpy as np
from numpy.typing import NDArray

from nearer.model.kernels.jit import kernel, read_only


def connected_groups(rows: NDArray[np.int32], n_items: int) -> NDArray[np.int32]:
    """For each item the lowest item of its group, or -1 if it is in no row."""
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
