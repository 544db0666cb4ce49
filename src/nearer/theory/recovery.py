"""Theorem 4: triplets cannot see sigma in D = C + sigma J, yet C determines it."""

import numpy as np
from numpy.typing import ArrayLike

from nearer.errors import InputError
from nearer.model.geometry import standard_pose
from nearer.solvers.subspace import largest_eigenpairs
from nearer.theory.checks import Array, check, finite, symmetric
from nearer.theory.distances import distances_to_gram, shifted
from nearer.theory.operators import DistanceOperator
from nearer.theory.triplets import count_triplets


def recover_distances(C: ArrayLike, n_components: int | None = None) -> Array:
    """Recover D from its centred part C, exactly for n > d + 2 points in d dimensions.

    Parameters
    ----------
    C : array of shape (n_items, n_items)
        The centred distances.
    n_components : int, optional
        The dimension d. Without it, sigma is the second largest eigenvalue of C, which noise
        biases upward. With it, sigma is the mean of the n - 1 - d largest eigenvalues of C on
        centred vectors, which is the same for exact input and almost unbiased for noisy input.
        Too small a d biases it downward, so when in doubt give more.

    Returns
    -------
    ndarray of shape (n_items, n_items)
        The squared distances D = C + sigma J.
    """
    centred = symmetric(C, "C", hollow=True)
    n_items = len(centred)
    if n_components is not None:
        check(n_components=n_components)
    if n_items <= (n_components or 1) + 2:
        raise InputError(
            f"Recovery needs more than d + 2 items, and C has {n_items} for "
            f"d = {n_components or '1 or more'}. With so few, several sets of points share one C."
        )
    if n_components is None:
        return shifted(centred, largest_eigenpairs(centred, 2)[0][1])
    # -VCV/2 = G - sigma V/2, so its eigenvalues after the first d (and a zero) are -sigma/2.
    gram = distances_to_gram(centred)
    trace = np.trace(gram)
    gram -= 2 * np.linalg.norm(gram) / n_items  # sends the constant vector to the bottom
    rest = trace - largest_eigenpairs(gram, n_components)[0].sum()
    return shifted(centred, -2 * rest / (n_items - 1 - n_components))


def recover_points(differences: ArrayLike, n_components: int) -> Array:
    """Recover points from the differences of all triplets. Noise is averaged out.

    Parameters
    ----------
    differences : array of shape (n (n - 1) (n - 2) / 2,)
        Delta(D), in the order of `DistanceOperator`.
    n_components : int
        The dimension d of the truth.

    Returns
    -------
    ndarray of shape (n_items, n_components)
        The points, on principal axes.
    """
    values = finite(differences, "differences")
    n_items = round((2 * values.size) ** (1 / 3)) + 1
    if n_items < 3 or values.shape != (count_triplets(n_items),):
        raise InputError(
            f"Expected a vector of n(n - 1)(n - 2)/2 differences, not the shape {values.shape}."
        )
    check(n_components=n_components)
    # Least squares: adjoint(z) = (n - 1) C - (r 1' + 1 r') / 2 off the diagonal, with r = C 1.
    summed = DistanceOperator(n_items).adjoint(values)
    halves = summed.sum(axis=1) / n_items
    centred = shifted(summed + halves[:, None] + halves, 0) / (n_items - 1)
    gram = distances_to_gram(recover_distances(centred, n_components))
    strengths, axes = largest_eigenpairs(gram, n_components)
    return standard_pose(axes * np.sqrt(strengths.clip(0)))
