"""Moves that leave a map's distances as they are."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Precision = TypeVar("Precision", bound=np.floating)


def centred(points: NDArray[Precision]) -> NDArray[Precision]:
    # A product, because NumPy's mean down the columns of a narrow array is ten times slower.
    return points - np.full(len(points), 1 / len(points), points.dtype) @ points


def principal_axes(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """Centred and rotated so that the columns are uncorrelated, the widest first."""
    offsets = centred(points.astype(np.float64))
    return offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, ::-1]


def standard_pose(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """On principal axes, each pointing the way that its coordinates are skewed."""
    rotated = principal_axes(points)
    skew = np.einsum("ij,ij,ij->j", rotated, rotated, rotated)
    return rotated * np.copysign(1.0, skew)


def squared_norms(points: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.einsum("ij,ij->i", points, points, dtype=np.float64)


def resized(points: NDArray[np.floating], size: float) -> NDArray[np.floating]:
    """Scaled to this mean squared norm."""
    current = float(np.vdot(points, points)) / len(points)
    return points * (size / current) ** 0.5 if current else points
