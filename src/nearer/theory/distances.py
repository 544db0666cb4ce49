"""Gram matrices, squared distances, and the part of them that triplets can see."""

import numpy as np
from numpy.typing import ArrayLike

from nearer.theory.checks import Array, symmetric


def gram_to_distances(G: ArrayLike) -> Array:
    """Turn a Gram matrix into squared distances.

    Parameters
    ----------
    G : array of shape (n_items, n_items)
        A symmetric matrix.

    Returns
    -------
    ndarray of shape (n_items, n_items)
        D_ij = G_ii + G_jj - 2 G_ij.
    """
    gram = symmetric(G, "G")
    return gram.diagonal()[:, None] + gram.diagonal() - 2 * gram


def distances_to_gram(D: ArrayLike) -> Array:
    """Turn squared distances into the centred Gram matrix.

    Parameters
    ----------
    D : array of shape (n_items, n_items)
        Squared distances.

    Returns
    -------
    ndarray of shape (n_items, n_items)
        G = -VDV / 2, with V = I - 11'/n.
    """
    distances = symmetric(D, "D", hollow=True)
    means = distances.mean(axis=1)
    return (means[:, None] + means - means.mean() - distances) / 2


def split_distances(D: ArrayLike) -> tuple[Array, float]:
    """Split squared distances as D = C + sigma J.

    Parameters
    ----------
    D : array of shape (n_items, n_items)
        Squared distances.

    Returns
    -------
    C : ndarray of shape (n_items, n_items)
        The part that triplets can see.
    sigma : float
        The mean off-diagonal entry.
    """
    distances = symmetric(D, "D", hollow=True)
    sigma = float(distances.sum()) / (distances.size - len(distances))
    return shifted(distances, -sigma), sigma


def center_distances(D: ArrayLike) -> Array:
    """Give the part of squared distances that triplets can see.

    Parameters
    ----------
    D : array of shape (n_items, n_items)
        Squared distances.

    Returns
    -------
    ndarray of shape (n_items, n_items)
        C, the part of D that is orthogonal to J.
    """
    return split_distances(D)[0]


def shifted(hollow: Array, amount: float) -> Array:
    """hollow + amount * J."""
    result = hollow + amount
    np.fill_diagonal(result, 0)
    return result
