"""Attention checks: questions that show an item twice, and so have a right answer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.kinds import MOST_CENTRAL, QUADRUPLET, Kind


def are_passed(kind: Kind, rows: NDArray[Any], picks: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return a mask of the checks whose picks, as positions among the options or -1, are right.

    Right is the anchor itself, the pair of twins, the one beside twins, or a twin as most central.
    A ranking must have it first.
    """
    picks, at = picks if kind.family == "pick" else picks[:, :1], np.arange(len(rows))[:, None]
    if kind == QUADRUPLET:
        is_right = rows[at, 2 * picks] == rows[at, 2 * picks + 1]
    elif kind.has_anchor:
        is_right = rows[at, 1 + picks] == rows[:, :1]
    else:
        is_twin = (rows == rows[at, picks]).sum(axis=1, keepdims=True) > 1
        is_right = is_twin == (kind == MOST_CENTRAL)
    return (is_right & (picks >= 0)).any(axis=1)
