"""A map's distances, and moves that leave them as they are."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_VALUES_PER_BLOCK = 1 << 16


def pair_distances(
    points: NDArray[np.floating],
    rows: NDArray[np.int32],
    pairs: Sequence[tuple[int, int]],
    weighing: tuple[NDArray[np.floating], NDArray[np.integer]] | None = None,
) -> NDArray[np.float64]:
    """Return the squared distances of the rows' items, with a row for each pair of columns.

    `weighing` is a table of weights on the axes, and for each of the rows a row of that table.
    """
    distances = np.empty((len(pairs), len(rows)))
    block = max(_VALUES_PER_BLOCK // points.shape[1], 1)
    for begin in range(0, len(rows), block):
        columns = [points.take(ids, axis=0) for ids in rows[begin : begin + block].T]
        if weighing:
            stretches = np.sqrt(weighing[0][weighing[1][begin : begin + block]])
            columns = [own * stretches for own in columns]
        for distance, (head, partner) in zip(distances, pairs, strict=True):
            distance[begin : begin + block] = squared_norms(columns[head] - columns[partner])
    return distances


def pair_products(
    weights: NDArray[np.floating], rows: NDArray[np.int32], pairs: Sequence[tuple[int, int]]
) -> NDArray[np.float64]:
    """Return the dot products of the rows' items, with a row for each pair of columns."""
    products = np.empty((len(pairs), len(rows)))
    block = max(_VALUES_PER_BLOCK // weights.shape[1], 1)
    for begin in range(0, len(rows), block):
        columns = [weights.take(ids, axis=0) for ids in rows[begin : begin + block].T]
        for product, (head, partner) in zip(products, pairs, strict=True):
            product[begin : begin + block] = np.einsum("ij,ij->i", columns[head], columns[partner])
    return products


def centred[Precision: np.floating](points: NDArray[Precision]) -> NDArray[Precision]:
    """Return the points shifted to a mean of zero."""
    # A product, because NumPy's mean down the columns of a narrow array is ten times slower.
    return points - np.full(len(points), 1 / len(points), points.dtype) @ points


def principal_axes(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the points centred, and rotated so that the columns are uncorrelated, the
    widest first.
    """
    offsets = centred(points.astype(np.float64))
    return offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, ::-1]


def standard_pose(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the points on principal axes, each pointing the way that it is skewed."""
    rotated = principal_axes(points)
    skew = np.einsum("ij,ij,ij->j", rotated, rotated, rotated)
    return rotated * np.copysign(1.0, skew)


def squared_norms(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return each point's squared distance from the origin."""
    return np.einsum("ij,ij->i", points, points, dtype=np.float64)


def resized(points: NDArray[np.floating], size: float) -> NDArray[np.floating]:
    """Return the points scaled to this mean squared norm."""
    current = float(np.vdot(points, points)) / len(points)
    return points * (size / current) ** 0.5 if current else points


def aligned(
    points: NDArray[np.floating],
    target: NDArray[np.floating],
    by: NDArray[np.bool_] | slice = slice(None),
) -> NDArray[np.float64]:
    """Return the points shifted, turned and scaled to match `target`, and in its dimensions.

    Only the rows `by` are matched, and the others move along.
    """
    ours, theirs = centred(points[by].astype(np.float64)), centred(target[by])
    left, _, right = np.linalg.svd(ours.T @ theirs, full_matrices=False)
    turned = (points - (points[by][0] - ours[0])) @ (left @ right)
    size = float(np.vdot(turned[by], turned[by]))
    scale = (float(squared_norms(theirs).sum()) / size) ** 0.5 if size else 1.0
    return scale * turned + (target[by][0] - theirs[0])


def trend(points: NDArray[np.floating]) -> float:
    """Return the correlation of the first axis with the order of the items."""
    levels, axis = np.linspace(-1, 1, len(points)), centred(points)[:, 0]
    return float(levels @ axis / (np.linalg.norm(levels) * np.linalg.norm(axis) + 1e-300))


def typical_distance(points: NDArray[np.floating]) -> float:
    """Return the root mean square distance between two points. Rows of NaN play no part."""
    return max(float(np.sqrt(2 * np.nanvar(points, axis=0, ddof=1).sum())), 1e-300)


def at_unit_distance(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the points centred, and scaled to a `typical_distance` of 1."""
    return (points - np.nanmean(points, axis=0)) / typical_distance(points)


def correlations(targets: NDArray[np.float64], points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return Pearson's r of each column of the targets with each of the points; 0 if constant."""
    one, other = (
        own / np.linalg.norm(own, axis=0).clip(1e-300) for own in map(centred, (targets, points))
    )
    return one.T @ other
