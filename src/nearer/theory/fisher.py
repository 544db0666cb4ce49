"""What large-sample theory expects of the maximum-likelihood map. A prediction, not a guarantee.

It takes the given points for the truth, and the questions for uniformly random ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nearer.errors import InputError
from nearer.model.geometry import centred
from nearer.model.links import Link
from nearer.model.losses import Loss
from nearer.theory.checks import Array, as_points, check
from nearer.theory.risk import as_link, average, margins_of
from nearer.theory.triplets import Triplets, triplets_to_average

_MOST_RELIABLE_ERROR = 0.2
_MOST_COORDINATES = 5000


class FisherPrediction(NamedTuple):
    excess_loss: float  # mean log-loss above that of the true points
    gram_error: float  # root mean square, relative to the true Gram matrix
    is_reliable: bool  # otherwise the Gram error is optimistic


def fisher_prediction(
    points: ArrayLike,
    n_answers: int,
    *,
    link: str | Link | Loss = "logistic",
    triplets: ArrayLike | None = None,
) -> FisherPrediction:
    """Predict the errors of the maximum-likelihood map after a number of random answers.

    Parameters
    ----------
    points : array of shape (n_items, d)
        The points that are taken for the truth.
    n_answers : int
        The number of answers, m.
    link : {"logistic", "probit"} or callable, default="logistic"
        How a difference of squared distances becomes a probability.
    triplets : array of shape (m, 3), optional
        Row numbers of the questions to use, in place of all triplets.

    Returns
    -------
    FisherPrediction
        The `excess_loss`, the relative `gram_error`, and whether the latter `is_reliable`.
    """
    true, observer = _checked(points, n_answers), as_link(link)
    n_items, excess = len(true), _count_parameters(true) / (2 * n_answers)

    def mean_information(power: int) -> float:
        def moment(rows: Triplets) -> Array:
            margins = margins_of(true, rows)
            return _information(observer, margins) * margins**power

        return average(moment, n_items, triplets)

    scale = 4 * mean_information(0) * float(np.square(true.T @ true).sum())
    if not scale:
        return FisherPrediction(excess, np.inf, False)
    error = (excess * n_items * (n_items - 2) / scale) ** 0.5
    # The formula leaves out the variance and the bias of the map's overall size. They take over
    # when answers have little noise, since only close calls say how large the map is.
    variance = 1 / (n_answers * mean_information(2) or np.nan)
    size_error = np.hypot(variance**0.5, 2 * excess * n_answers * variance)
    return FisherPrediction(excess, error, bool(size_error <= error <= _MOST_RELIABLE_ERROR))


def fisher_covariance(
    points: ArrayLike,
    n_answers: int,
    *,
    link: str | Link = "logistic",
    triplets: ArrayLike | None = None,
) -> Array:
    """Predict the covariance of the fitted points, once they are aligned to the true ones.

    Parameters
    ----------
    points : array of shape (n_items, d)
        The points that are taken for the truth.
    n_answers : int
        The number of answers, m.
    link : {"logistic", "probit"} or callable, default="logistic"
        How a difference of squared distances becomes a probability.
    triplets : array of shape (m, 3), optional
        Row numbers of the questions to use, in place of all triplets.

    Returns
    -------
    ndarray of shape (n_items * d, n_items * d)
        The coordinates are in the order of `points.ravel()`.
    """
    from scipy.sparse import csr_array

    true, observer = _checked(points, n_answers), as_link(link)
    if true.size > _MOST_COORDINATES:
        raise InputError(
            f"The covariance of {true.size:,} coordinates is past the limit of "
            f"{_MOST_COORDINATES:,}. fisher_prediction has no limit."
        )
    (n_items, dimension), information, count = true.shape, np.zeros((true.size, true.size)), 0
    for rows in triplets_to_average(n_items, triplets):
        anchor, near, far = (true[column] for column in rows.T)
        slopes = 2 * np.hstack([far - near, near - anchor, anchor - far])
        slopes *= np.sqrt(_information(observer, margins_of(true, rows)))[:, None]
        columns = rows[:, :, None] * dimension + np.arange(dimension)
        starts = np.arange(len(rows) + 1) * 3 * dimension
        jacobian = csr_array((slopes.ravel(), columns.ravel(), starts), (len(rows), true.size))
        information += jacobian.T @ jacobian
        count += len(rows)
    # SciPy's pinvh does the same by a much slower routine.
    values, vectors = np.linalg.eigh(information / count)
    is_kept = values > 1e-10 * values[-1]
    if is_kept.sum() < _count_parameters(true):
        raise InputError(
            "These questions leave some coordinates free, so their variance is infinite: an item "
            "is in too few of them, or the points have a flat axis."
        )
    factor = vectors[:, is_kept] / np.sqrt(n_answers * values[is_kept])
    return factor @ factor.T


def _checked(points: ArrayLike, n_answers: int) -> Array:
    check(n_answers=n_answers)
    true = as_points(points, "points")
    if true.shape[1] >= len(true):
        raise InputError(
            f"points must have fewer dimensions than items, not the shape {true.shape}."
        )
    return centred(true)


def _count_parameters(points: Array) -> int:
    """The coordinates, less the shifts and rotations."""
    return points.size - points.shape[1] * (points.shape[1] + 1) // 2


def _information(link: Loss, margins: Array) -> Array:
    """The expected squared slope of the loss. For the logistic link it is p(1 - p)."""
    (loss, slope), (other_loss, other_slope) = link.with_slope(margins), link.with_slope(-margins)
    return np.exp(-loss) * slope**2 + np.exp(-other_loss) * other_slope**2
