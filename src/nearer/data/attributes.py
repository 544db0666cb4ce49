"""What is known about the items, for interpreting a map. It plays no part in the fit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.labels import Labels, positions


class Attribute(NamedTuple):
    """A number or a category for each of some items."""

    name: str
    items: Labels
    values: NDArray[np.float64]  # or positions among the `categories`; NaN for a gap
    categories: tuple[str, ...] = ()

    def of(self, items: Labels) -> NDArray[np.float64]:
        """Return the values of these items, with NaN for those that have none."""
        return np.append(self.values, np.nan)[positions(items, self.items)]
