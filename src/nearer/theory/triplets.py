"""The set T of all triplets (i, j, k) with j < k, and samples from it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.errors import InputError
from nearer.io.arrays import as_answers

Triplets = NDArray[np.int32]

_MOST_ITEMS_ENUMERATED = 160
_SAMPLE = 2_000_000  # about as many as 160 items have
_BLOCK = 50_000


def count_triplets(n_items: int) -> int:
    """Return the size of T."""
    return n_items * (n_items - 1) * (n_items - 2) // 2


def triplets_by_anchor(n_items: int) -> Iterator[Triplets]:
    """T in lexicographic order, one anchor at a time."""
    options = np.column_stack(np.triu_indices(n_items - 1, 1)).astype(np.int32)
    for anchor in range(n_items):
        yield np.insert(options + (options >= anchor), 0, anchor, axis=1)


def random_triplets(
    n_items: int, count: int, random: np.random.Generator, width: int = 3
) -> Triplets:
    """Uniform rows of different items: three, or `width`."""
    columns = [
        random.integers(n_items - taken, size=count, dtype=np.int32) for taken in range(width)
    ]
    # Each later item is drawn from fewer, and steps over those already taken, the lowest first.
    ascending: list[Triplets] = []
    for column in columns:
        for taken in ascending:
            column += column >= taken
        for place, taken in enumerate(ascending):
            ascending[place], column = np.minimum(taken, column), np.maximum(taken, column)
        ascending.append(column)
    return np.column_stack(columns)


def given_triplets(triplets: ArrayLike, n_items: int) -> Triplets:
    """Return a user's triplets as checked row numbers."""
    answers = as_answers(np.asarray(triplets))
    if answers.items.dtype.kind != "i" or len(answers.items) > n_items:
        raise InputError(f"Triplets must hold row numbers from 0 to {n_items - 1}.")
    return answers.rows


def triplets_to_average(n_items: int, triplets: ArrayLike | None) -> Iterator[Triplets]:
    """Blocks of the given triplets; else of T, or with many items of a fixed sample from it."""
    if triplets is not None:
        rows = given_triplets(triplets, n_items)
        return (rows[begin : begin + _BLOCK] for begin in range(0, len(rows), _BLOCK))
    if n_items <= _MOST_ITEMS_ENUMERATED:
        return triplets_by_anchor(n_items)
    random = np.random.default_rng(0)
    return (random_triplets(n_items, _BLOCK, random) for _ in range(_SAMPLE // _BLOCK))
