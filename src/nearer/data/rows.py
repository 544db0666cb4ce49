"""The rows of answers as a bare array: for each, the positions of its items."""

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int32]
Selection = slice | NDArray[np.intp]

_ROWS_PER_BLOCK = 1 << 15


def write_rows(rows: Rows, where: Selection, own: Rows) -> None:
    """Put narrower rows in the selected ones, and fill what is left with their first item."""
    rows[where, : own.shape[1]] = own
    rows[where, own.shape[1] :] = own[:, :1]


def renumbered(rows: Rows, numbering: NDArray[np.int32]) -> Rows:
    """Return numbering[rows], without a copy of all the rows as wider integers."""
    new = np.empty(rows.shape, np.int32)
    for begin in range(0, len(rows), _ROWS_PER_BLOCK):
        new[begin : begin + _ROWS_PER_BLOCK] = numbering[rows[begin : begin + _ROWS_PER_BLOCK]]
    return new


def widened_rows(rows: Rows, width: int) -> Rows:
    """Return the rows at this width, filled with their first item."""
    return (
        rows
        if rows.shape[1] == width
        else np.hstack([rows, rows[:, [0] * (width - rows.shape[1])]])
    )
