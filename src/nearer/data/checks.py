"""Attention checks: questions that show an item twice, and so have a right answer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.kinds import MOST_CENTRAL, QUADRUPLET, Kind


def are_passed(kind: Kind, rows: NDArray[Any], picks: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return a mask of the checks whose first pick, a position among the options, is right.

    That is the anchor itself, the pair of twins, the one beside twins, or a twin as most central.
    """
    at = np.arange(len(rows))
    if kind == QUADRUPLET:
        return rows[at, 2 * picks] == rows[at, 2 * picks + 1]
    if kind.has_anchor:
        return rows[at, 1 + picks] == rows[:, 0]
    is_twin = (rows == rows[at, picks][:, None]).sum(axis=1) > 1
    return is_twin == (kind == MOST_CENTRAL)
