"""What standing in a column of an answer says about an item."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from nearer.data.kinds import Kind


@cache
def column_roles(kind: Kind) -> NDArray[np.float64]:
    """Four rows, with an entry for each column.

    - Exposure: 1.
    - Net votes: the picks that the column's pairs got, less those that guessing would give them.
    - Near: whether moving the item far away must contradict the answer.
    - Anchor: whether that depends on the direction.
    """
    turns = np.arange(kind.n_options)
    expected = np.cumsum((turns < kind.n_picks) / (kind.n_options - turns))
    votes = kind.sign * ((turns < kind.n_picks) - expected)
    if kind.is_unordered:
        votes[: kind.n_picks] = votes[: kind.n_picks].mean()
    in_pair = np.array(
        [[column in pair for column in range(kind.width)] for pair in kind.candidates]
    )
    picked = in_pair[: kind.n_picks].any(axis=0)
    if kind.sign < 0:
        is_near, is_anchor = ~picked, picked
    else:
        is_anchor = in_pair.all(axis=0)
        is_near = picked & ~is_anchor
    return np.array([np.ones(kind.width), votes @ in_pair, is_near, is_anchor])
