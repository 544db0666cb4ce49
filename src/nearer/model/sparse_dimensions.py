"""Non-negative weights of the items, whose dot product is their similarity."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.labels import Labels, positions


class SparseDimensions(NamedTuple):
    """A row of weights for each of some items. Most weights are zero."""

    items: Labels
    weights: NDArray[np.float64]

    def of(self, items: Labels) -> NDArray[np.float64]:
        """Return the weights of these items, with NaN for those that have none."""
        found = positions(items, self.items)
        return np.where(found[:, None] < 0, np.nan, self.weights[found])
