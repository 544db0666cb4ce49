"""How far estimated points are from the true ones. None of these forms an n by n matrix.

Both take a row per item, in any pose, and their dimensions may differ. With `relative`, the error
is divided by that of putting all items on one point.
"""

import numpy as np
from numpy.typing import ArrayLike

from nearer.errors import InputError
from nearer.model.geometry import centred, squared_norms
from nearer.theory.checks import Array, as_points


def gram_error(estimate: ArrayLike, truth: ArrayLike, *, relative: bool = True) -> float:
    """Measure the Frobenius distance between the centred Gram matrices.

    Parameters
    ----------
    estimate : array of shape (n_items, k)
        The estimated points, in any pose.
    truth : array of shape (n_items, d)
        The true points.
    relative : bool, default=True
        Divide by the error of putting all items on one point.

    Returns
    -------
    float
        The error.
    """
    ours, true = _centred_pair(estimate, truth)
    return _share(_gram_distance(ours, true), _gram_distance(0 * true, true), relative)


def centered_distance_error(
    estimate: ArrayLike, truth: ArrayLike, *, relative: bool = True
) -> float:
    """Measure the Frobenius distance between the centred distance matrices C.

    Parameters
    ----------
    estimate : array of shape (n_items, k)
        The estimated points, in any pose.
    truth : array of shape (n_items, d)
        The true points.
    relative : bool, default=True
        Divide by the error of putting all items on one point.

    Returns
    -------
    float
        The error.
    """
    ours, true = _centred_pair(estimate, truth)
    n_items = len(true)

    def distance(points: Array) -> float:
        diagonal = squared_norms(points) - squared_norms(true)
        trace = diagonal.sum()
        of_d = (
            2 * n_items * diagonal @ diagonal + 2 * trace**2 + 4 * _gram_distance(points, true) ** 2
        )
        return max(float(of_d - 4 * trace**2 * n_items / (n_items - 1)), 0.0) ** 0.5

    return _share(distance(ours), distance(0 * true), relative)


def procrustes_error(
    estimate: ArrayLike, truth: ArrayLike, *, relative: bool = True, rescale: bool = False
) -> float:
    """Measure the Frobenius distance after the best shift, rotation and reflection.

    Parameters
    ----------
    estimate : array of shape (n_items, k)
        The estimated points, in any pose.
    truth : array of shape (n_items, d)
        The true points.
    relative : bool, default=True
        Divide by the error of putting all items on one point.
    rescale : bool, default=False
        Also scale the estimate to fit best.

    Returns
    -------
    float
        The error.
    """
    ours, true = _centred_pair(estimate, truth)
    width = max(ours.shape[1], true.shape[1])
    ours, true = (np.pad(side, ((0, 0), (0, width - side.shape[1]))) for side in (ours, true))
    left, overlaps, right = np.linalg.svd(ours.T @ true)
    scale = overlaps.sum() / np.vdot(ours, ours) if rescale and ours.any() else 1.0
    error = np.linalg.norm(scale * ours @ left @ right - true)
    return _share(float(error), float(np.linalg.norm(true)), relative)


def _centred_pair(estimate: ArrayLike, truth: ArrayLike) -> tuple[Array, Array]:
    true = as_points(truth, "truth")
    return centred(as_points(estimate, "estimate", len(true))), centred(true)


def _gram_distance(ours: Array, true: Array) -> float:
    """In a basis of both, where the difference is a small matrix and loses no digits."""
    left, right = np.hsplit(np.linalg.qr(np.hstack([ours, true]), mode="r"), [ours.shape[1]])
    return float(np.linalg.norm(left @ left.T - right @ right.T))


def _share(error: float, whole: float, relative: bool) -> float:
    if relative and not whole:
        raise InputError("The truth has no spread to be relative to. Pass relative=False.")
    return error / whole if relative else error
