"""What a fit learned about the features, and so can say of items that nobody judged."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.features import FeatureBlock
from nearer.data.labels import Labels, positions
from nearer.runtime.jit import Floats

_FEW_COLUMNS = 32
_LEEWAY = 3  # by which a column of a wide block may spread more or less than the typical one


class Scaling(NamedTuple):
    """How a block is centred, and scaled so that its columns' variances add up to 1."""

    name: str
    columns: tuple[str, ...]
    offsets: Floats
    scales: Floats

    @classmethod
    def of(cls, block: FeatureBlock, items: Labels) -> "Scaling":
        """Return the scaling that suits these items.

        A few columns are taken for measurements in different units, and count alike. Many are taken
        for a network's, whose variances mean something.
        """
        found = positions(items, block.items)
        values = block.values[found[found >= 0]]
        is_gap = np.isnan(values)
        counts = (len(values) - is_gap.sum(axis=0)).clip(1)
        values[is_gap] = 0
        offsets = (values.sum(axis=0, dtype=np.float64) / counts).astype(np.float32)
        values -= offsets
        values[is_gap] = 0
        spreads = np.sqrt(np.einsum("ij,ij->j", values, values, dtype=np.float64) / counts)
        if not (varies := spreads > 1e-6 * np.abs(offsets)).any():
            return cls(block.name, block.columns, offsets, 0 * offsets)
        leeway = _LEEWAY if varies.sum() > _FEW_COLUMNS or block.are_categories else 1
        typical = np.median(spreads[varies])
        wanted = varies * spreads.clip(typical / leeway, typical * leeway)
        scales = wanted / np.where(varies, spreads, 1) / np.linalg.norm(wanted)
        return cls(block.name, block.columns, offsets, scales.astype(np.float32))

    def apply(self, block: FeatureBlock, items: Labels) -> tuple[Floats, Floats]:
        """Return a row for each item with 0 in its gaps, and the share of it that those make up."""
        found = positions(items, block.items)
        values = block.values[found]
        if block.columns != self.columns:  # a category that it lacks has no members
            columns = positions(*(np.array(own, object) for own in (self.columns, block.columns)))
            values = values[:, columns] * (columns >= 0)
        values[found < 0] = np.nan
        values -= self.offsets
        values *= self.scales
        is_gap = np.isnan(values)
        values[is_gap] = 0
        return values, is_gap.mean(axis=1, dtype=np.float32)


class Projection(NamedTuple):
    """From scaled blocks to the factors and residuals of a `FeaturePrior`."""

    weights: NDArray[np.float64]  # each block's share of the prior's variance; the rest is noise
    loadings: Floats  # a row for each column of the blocks that have weight
    centre: Floats

    def apply(self, blocks: list[tuple[Floats, Floats]], count: int) -> tuple[Floats, Floats]:
        """Return the factors and residuals of `count` items, from the blocks that have weight."""
        factors, begin = np.zeros((count, len(self.centre)), np.float32), 0
        totals = np.full(count, 1 - self.weights.sum(), np.float32)
        for weight, (values, gaps) in zip(self.weights[self.weights > 0], blocks, strict=True):
            factors += values @ self.loadings[begin : (begin := begin + values.shape[1])]
            totals += weight * (np.einsum("ij,ij->i", values, values) + gaps)
        residuals = totals - np.einsum("ij,ij->i", factors, factors)
        return factors - self.centre, residuals.clip(0.5 * (1 - self.weights.sum()))


@dataclass(frozen=True, eq=False)
class FeatureModel:
    """It is saved with the map, and holds none of the features themselves."""

    scalings: tuple[Scaling, ...]
    projection: Projection
    coefficients: NDArray[np.float64]  # from factors to a point of the map
    # An unjudged item's squared radius is f' coefficient_doubt f + residual_doubt * its residual.
    coefficient_doubt: NDArray[np.float64]
    residual_doubt: float

    items: Labels  # whose features were seen; the rest have a row for each
    factors: Floats
    residuals: Floats
    is_predicted: NDArray[np.bool_]  # whether its position comes from the features alone

    @property
    def is_trusted(self) -> bool:
        """Whether any block has weight."""
        return bool(self.projection.weights.any())

    def rows_for(self, items: Labels) -> tuple[Floats, Floats]:
        """Return the factors and residuals of any items. An unknown one may lie anywhere."""
        found = positions(items, self.items)
        residuals = np.where(found >= 0, self.residuals[found], np.float32(1))
        return self.factors[found] * (found >= 0)[:, None], residuals

    def radii(self, items: Labels) -> NDArray[np.float64]:
        """Return for each predicted item the radius that holds its true place 95% of the time.

        Other items get NaN.
        """
        factors, residuals = self.rows_for(items)
        shared = np.einsum("ij,ij->i", factors @ self.coefficient_doubt, factors)
        radii = np.sqrt(shared + self.residual_doubt * residuals)
        return np.where(positions(items, self.items[self.is_predicted]) >= 0, radii, np.nan)
