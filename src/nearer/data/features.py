"""What is known about the items before anyone judges them."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.labels import Labels, united


class FeatureBlock(NamedTuple):
    """Columns that are trusted together: a table, a network's layer, or a column's categories."""

    name: str
    columns: tuple[str, ...]
    items: Labels
    values: NDArray[np.floating]  # a row for each item, with NaN for a gap
    are_categories: bool = False  # then a column is 1 for the items of one category


Features = Sequence[FeatureBlock]


def described(features: Features) -> Labels:
    """Return the items that any block has."""
    return reduce(united, {id(block.items): block.items for block in features}.values())
