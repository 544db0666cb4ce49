"""What a fit learned about the features, and so can say of items that nobody judged."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.features import FeatureBlock
from nearer.data.labels import Labels, positions
from nearer.runtime.jit import Floats

Doubles = NDArray[np.float64]

_FEW_COLUMNS = 32
_FAR_OUT = 1.5  # times the range of the middle four fifths, beyond it: 5 standard deviations
_ENOUGH_TO_TELL = 12
_LEEWAY = 3  # by which a column of a wide block may spread more or less than the typical one


class Scaling(NamedTuple):
    """How a block is centred, and scaled so that its columns' variances add up to 1."""

    name: str
    columns: tuple[str, ...]
    offsets: Doubles
    scales: Doubles
    lows: Doubles  # values beyond these are outliers, and count as gaps
    highs: Doubles

    @classmethod
    def of(cls, block: FeatureBlock, items: Labels) -> Scaling:
        """Return the scaling that suits these items.

        A few columns are taken for measurements in different units, which count alike and may hold
        slips. Many are taken for a network's, whose variances mean something.
        """
        found = positions(items, block.items)
        values = block.values[found[found >= 0]]
        is_gap, lows = np.isnan(values), np.full(len(block.columns), -np.inf)
        highs = -lows
        if are_measurements := len(lows) <= _FEW_COLUMNS and not block.are_categories:
            for at in np.flatnonzero((~is_gap).sum(axis=0) >= _ENOUGH_TO_TELL):
                low, high = np.nanquantile(values[:, at], [0.1, 0.9])
                if reach := _FAR_OUT * (high - low):
                    lows[at], highs[at] = low - reach, high + reach
            is_gap |= (values < lows) | (values > highs)
        values[is_gap], counts = 0, (len(values) - is_gap.sum(axis=0)).clip(1)
        offsets = values.sum(axis=0, dtype=np.float64) / counts
        values -= offsets.astype(values.dtype)
        values[is_gap] = 0
        spreads = np.sqrt(np.einsum("ij,ij->j", values, values, dtype=np.float64) / counts)
        scales = np.zeros(len(spreads))
        if (varies := spreads > 8 * np.finfo(values.dtype).eps * np.abs(offsets)).any():
            leeway, typical = 1 if are_measurements else _LEEWAY, np.median(spreads[varies])
            wanted = spreads[varies].clip(typical / leeway, typical * leeway)
            scales[varies] = wanted / spreads[varies] / np.linalg.norm(wanted)
        return cls(block.name, block.columns, offsets, scales, lows, highs)

    def apply(self, block: FeatureBlock, items: Labels) -> tuple[Floats, Floats]:
        """Return a row for each item with 0 in its gaps, and the share of it that those make up."""
        found = positions(items, block.items)
        values = block.values[found]
        if block.columns != self.columns:  # a category that it lacks has no members
            columns = positions(*(np.array(own, object) for own in (self.columns, block.columns)))
            values = values[:, columns] * (columns >= 0)
        values[found < 0] = np.nan
        if np.isfinite(self.lows).any():
            values[(values < self.lows) | (values > self.highs)] = np.nan
        values -= self.offsets.astype(values.dtype)
        values *= self.scales.astype(values.dtype)
        is_gap = np.isnan(values)
        values[is_gap] = 0
        return values.astype(np.float32, copy=False), is_gap.mean(axis=1, dtype=np.float32)

    def notes_on_outliers(self, block: FeatureBlock) -> list[str]:
        """Return a note if some of the block's values lie far from the others of their column."""
        if np.isinf(self.lows).all():
            return []
        rows, columns = np.nonzero((block.values < self.lows) | (block.values > self.highs))
        if not len(rows):
            return []
        value, item = block.values[rows[0], columns[0]], block.items.tolist()[rows[0]]
        return [
            f"In {self.name}, values that lie far from the rest of their column count as gaps "
            f"({len(rows):,}), such as {value:g} for {item!r} in {self.columns[columns[0]]!r}. If "
            "they are right, give that column's logarithm."
        ]


class Projection(NamedTuple):
    """From scaled blocks to the factors and residuals of a `FeaturePrior`."""

    weights: NDArray[np.float64]  # each block's share of the prior's variance; the rest is noise
    loadings: Floats  # a row for each column of the blocks that have weight
    centre: Floats

    @classmethod
    def ignoring(cls, n_blocks: int) -> Projection:
        """Return the projection under which no block has weight."""
        return cls(np.zeros(n_blocks), np.zeros((0, 0), np.float32), np.zeros(0, np.float32))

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
    """The step from features to the map. It is saved with the map, so the tables need not be."""

    scalings: tuple[Scaling, ...]
    projection: Projection
    coefficients: NDArray[np.float64]  # from factors to a point of the map
    coefficient_doubt: NDArray[np.float64]  # their covariance, in units of the residuals
    radius: float  # of the 95% region of an item whose doubt is 1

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

    def doubts(self, items: Labels) -> Floats:
        """Return the variance of each item's prediction, as a share of that without features."""
        factors, residuals = self.rows_for(items)
        shared = np.einsum("ij,ij->i", factors @ self.coefficient_doubt, factors)
        return (residuals + shared).astype(np.float32)

    def radii(self, items: Labels) -> NDArray[np.float64]:
        """Return for each predicted item the radius that holds its true place 95% of the time.

        Other items get NaN.
        """
        is_predicted = positions(items, self.items[self.is_predicted]) >= 0
        return np.where(
            is_predicted, self.radius * np.sqrt(self.doubts(items), dtype=float), np.nan
        )
