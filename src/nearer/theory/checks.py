"""Checks of the matrices and parameters that the theory takes."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.errors import InputError
from nearer.runtime.validation import Rule, enforce, is_real, whole

Array = NDArray[np.float64]

_ROUNDING = 1e-6  # of the largest entry: enough for a matrix that was computed in float32
_TILE = 256


def _count(least: int) -> Rule:
    """1e6 is as good a number of answers as 1_000_000."""
    return (
        lambda value: is_real(value) and least <= value < 1e300 and value == int(value),
        f"a whole number from {least} up",
    )


_POSITIVE: Rule = (lambda value: is_real(value) and 0 < value < math.inf, "a number above 0")
_RULES = {
    "n_items": _count(3),
    "n_answers": _count(1),
    "n_held_out": _count(1),
    "n_mistakes": _count(0),
    "n_components": whole(1, 1_000_000),
    "delta": (lambda value: is_real(value) and 0 < value < 1, "a number between 0 and 1"),
    **dict.fromkeys(("radius", "max_diagonal", "lipschitz", "curvature", "error"), _POSITIVE),
}


def check(**parameters: Any) -> None:
    """Raise `InputError` for a parameter outside its range."""
    enforce(_RULES, parameters)


def finite(values: ArrayLike, name: str) -> Array:
    """Return the values as floats, or raise `InputError` if any is not finite."""
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if not np.isfinite(array).all():
        entry = [int(index) for index in np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]]
        raise InputError(f"{name} must be finite, but entry {entry} is not.")
    return array


def symmetric(matrix: ArrayLike, name: str, *, hollow: bool = False) -> Array:
    """Return the matrix as floats, or raise `InputError`.

    A `hollow` one is zero on its diagonal.
    """
    array = finite(matrix, name)
    if array.ndim != 2 or array.shape[0] != array.shape[1] or len(array) < 2:
        raise InputError(f"{name} must be a square matrix of 2 or more items, not {array.shape}.")
    slack = _ROUNDING * max(array.max(), -array.min())
    for top in range(0, len(array), _TILE):  # in strips, to spare a second matrix
        skew = np.abs(array[top : top + _TILE, top:] - array[top:, top : top + _TILE].T)
        if skew.max() > slack:
            i, j = (top + int(index) for index in np.unravel_index(skew.argmax(), skew.shape))
            raise InputError(
                f"{name} must be symmetric, but [{i}, {j}] is {array[i, j]:g} "
                f"and [{j}, {i}] is {array[j, i]:g}."
            )
    worst = int(np.abs(array.diagonal()).argmax())
    if hollow and abs(array[worst, worst]) > slack:
        raise InputError(
            f"{name} must be hollow (zero on its diagonal), "
            f"but [{worst}, {worst}] is {array[worst, worst]:g}."
        )
    return array


def as_points(points: ArrayLike, name: str, n_items: int | None = None) -> Array:
    """Return coordinates as floats, or raise `InputError`."""
    array = finite(points, name)
    if array.ndim != 2 or len(array) < 3 or not array.shape[1]:
        raise InputError(
            f"{name} must have a row of coordinates for each of 3 or more items, "
            f"not the shape {array.shape}."
        )
    if array.shape[0] == array.shape[1] and array.any() and np.allclose(array, array.T):
        raise InputError(f"{name} looks like a Gram matrix. Pass points X, for which G = XX'.")
    if n_items not in (None, len(array)):
        raise InputError(f"{name} has {len(array):,} items, and the truth has {n_items:,}.")
    return array
