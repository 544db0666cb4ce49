"""The questions of difference scaling: two intervals that do not overlap."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from nearer.data.answers import Answers
from nearer.data.kinds import QUADRUPLET, TRIPLET
from nearer.data.labels import Labels
from nearer.design.asking import MAX_QUESTIONS
from nearer.errors import InputError
from nearer.methods.scaling.levels import levels_of
from nearer.runtime.validation import enforce, whole
from nearer.theory.triplets import random_triplets

_KINDS = {"triad": TRIPLET, "triplet": TRIPLET, "quadruple": QUADRUPLET, "quadruplet": QUADRUPLET}
# Fewer levels give too few different questions to place them all.
_LEAST_LEVELS = {TRIPLET: 4, QUADRUPLET: 6}


def scale_design(
    items: Labels,
    levels: Mapping[Any, float] | None,
    name: str | None,
    count: int | None,
    random: np.random.Generator,
) -> Answers:
    """Return triads a < b < c, whose anchor is b, or quadruples a < b < c < d.

    They come in blocks that each hold every such question once, in random order. By default there
    is one block. The lower interval stands first in a random half of them.
    """
    if not (kind := _KINDS.get((name or "triad").casefold().removesuffix("s"))):
        raise InputError(f"A difference scale asks triads or quadruples, not {name!r}.")
    if len(items) < _LEAST_LEVELS[kind]:
        raise InputError(
            f"This design needs {_LEAST_LEVELS[kind]} levels, and there are {len(items)}."
        )
    n_different = math.comb(len(items), kind.width)
    if count is None and n_different > MAX_QUESTIONS:
        raise InputError(
            f"The whole design has {n_different:,} questions. Ask for a count of them."
        )
    enforce(
        {"count": whole(1, MAX_QUESTIONS)},
        {"count": (count := n_different if count is None else count)},
    )
    if n_different > MAX_QUESTIONS:
        ranks = np.sort(random_triplets(len(items), count, random, kind.width))
    else:
        block = np.array(list(combinations(range(len(items)), kind.width)))
        ranks = np.vstack([random.permutation(block) for _ in range(-(-count // n_different))])[
            :count
        ]
    usual, flipped = ([1, 0, 2], [1, 2, 0]) if kind == TRIPLET else ([0, 1, 2, 3], [2, 3, 0, 1])
    is_flipped = random.permutation(count)[:, None] % 2 == 1
    rows = levels_of(items, levels).argsort()[
        np.where(is_flipped, ranks[:, flipped], ranks[:, usual])
    ]
    return Answers(items, rows.astype(np.int32), kinds=(kind,))
