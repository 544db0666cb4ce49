"""Gram matrices, squared distances, and the part of them that triplets can see."""

import numpy as np
from numpy.typing import ArrayLike

from nearer.theory.checks import Array, symmetric


def gram_to_distances(G: ArrayLike) -> Array:
    """D_ij = G_ii + G_jj - 2 G_ij."""
    gram = symmetric(G, "G")
    return gram.diagonal()[:, None] + gram.diagonal() - 2 * gram


def distances_to_gram(D: ArrayLike) -> Array:
    """The centred G = -VDV / 2, with V = I - 11'/n."""
    distances = symmetric(D, "D", hollow=True)
    means = distances.mean(axis=1)
    return (means[:, None] + means - means.mean() - distances) / 2


def split_distances(D: ArrayLike) -> tuple[Array, float]:
    """C and sigma in D = C + sigma J, where sigma is the mean off-diagonal entry."""
    distances = symmetric(D, "D", hollow=True)
    sigma = float(distances.sum()) / (distances.size - len(distances))
    return shifted(distances, -sigma), sigma


def center_distances(D: ArrayLike) -> Array:
    """C, the part of D that is orthogonal to J. Triplets see nothing else of D."""
    return split_distances(D)[0]


def shifted(hollow: Array, amount: float) -> Array:
    """hollow + amount * J."""
    result = hollow + amount
    np.fill_diagonal(result, 0)
    return result
