"""A map's distances as tables: of all pairs, or of each item's nearest neighbours."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.analysis.uncertainty import Uncertainty
from nearer.data.labels import as_text
from nearer.errors import InputError
from nearer.model.fit import Fit
from nearer.model.geometry import pair_distances

MAX_ROWS = 50_000_000


def distance_table(
    fit: Fit,
    nearest: int | None = None,
    uncertainty: Uncertainty | None = None,
) -> pl.DataFrame:
    """Return a row for every pair, or for the `nearest` others of each item, with any intervals.

    They are in the fit's `distance_unit`.
    """
    items, points = fit.map.items, fit.leading_map.points
    placed = np.flatnonzero(~np.isnan(points[:, 0])).astype(np.int32)
    if nearest is not None:
        nearest = min(nearest, len(placed) - 1)
    n_rows = len(placed) * nearest if nearest else len(placed) * (len(placed) - 1) // 2
    if n_rows > MAX_ROWS:
        raise InputError(
            f"{n_rows:,} distances are too many for one table; the limit is {MAX_ROWS:,}. "
            "Ask for a few nearest neighbours of each item."
        )
    ends = _neighbours(points[placed], nearest) if nearest else np.triu_indices(len(placed), 1)
    pairs = placed[np.column_stack(ends)]
    labels = pl.Series(list(map(as_text, items.tolist())), dtype=pl.String)
    columns = {"item": labels[pairs[:, 0]], "other": labels[pairs[:, 1]]}
    if nearest:
        columns["rank"] = pl.Series(1 + np.arange(n_rows) % nearest)
    table = pl.DataFrame(columns).with_columns(
        distance=np.sqrt(pair_distances(points, pairs, [(0, 1)])[0]) / fit.distance_unit
    )
    if uncertainty:
        low, high = uncertainty.intervals_at(pairs).T
        table = table.with_columns(low=low, high=high)
    if (is_predicted := fit.is_predicted).any():
        table = table.with_columns(predicted=is_predicted[pairs[:, 0]] | is_predicted[pairs[:, 1]])
    return table


def _neighbours(points: NDArray[np.float64], count: int) -> tuple[NDArray[np.intp], ...]:
    from scipy.spatial import KDTree

    found, own = KDTree(points).query(points, count + 1)[1], np.arange(len(points))
    is_other = found != own[:, None]
    is_other[is_other.all(axis=1), -1] = False  # items that coincide may crowd it out
    return own.repeat(count), found[is_other]
