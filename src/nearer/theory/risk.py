"""Expected losses over uniformly random triplets, answered from true points through a link.

Points may be any factor of a Gram matrix. Averages are exact up to 160 items, and above that come
from a fixed sample of two million triplets. Pass `triplets` to average over those instead.
"""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from nearer.data.kinds import TRIPLET
from nearer.errors import InputError
from nearer.model.geometry import pair_distances
from nearer.model.links import Link, resolve_loss
from nearer.model.losses import Loss
from nearer.theory.checks import Array, as_points
from nearer.theory.triplets import Triplets, triplets_to_average


def true_risk(
    estimate: ArrayLike,
    truth: ArrayLike,
    *,
    link: str | Link = "logistic",
    loss: Literal["0-1"] | str | Link | None = None,
    triplets: ArrayLike | None = None,
) -> float:
    """Give an estimate's expected loss on answers from the true points.

    Parameters
    ----------
    estimate : array of shape (n_items, k)
        The estimated points, in any pose.
    truth : array of shape (n_items, d)
        The true points.
    link : {"logistic", "probit"} or callable, default="logistic"
        How a difference of squared distances becomes a probability.
    loss : "0-1", "hinge" or a link, optional
        By default the log-loss of `link`.
    triplets : array of shape (m, 3), optional
        Row numbers of the questions to use, in place of all triplets.

    Returns
    -------
    float
        The mean over triplets.
    """
    true, observer = as_points(truth, "truth"), as_link(link)
    ours = as_points(estimate, "estimate", len(true))
    loss_of: Callable[[Array], Array] = observer
    if loss is not None:
        loss_of = _mistake if loss == "0-1" else resolve_loss(loss)

    def expected(rows: Triplets) -> Array:
        in_order, margins = np.exp(-observer(margins_of(true, rows))), margins_of(ours, rows)
        return in_order * loss_of(margins) + (1 - in_order) * loss_of(-margins)

    return average(expected, len(true), triplets)


def bayes_error(
    truth: ArrayLike, *, link: str | Link = "logistic", triplets: ArrayLike | None = None
) -> float:
    """Give the share of answers that even the true points get wrong.

    Parameters
    ----------
    truth : array of shape (n_items, d)
        The true points.
    link : {"logistic", "probit"} or callable, default="logistic"
        How a difference of squared distances becomes a probability.
    triplets : array of shape (m, 3), optional
        Row numbers of the questions to use, in place of all triplets.

    Returns
    -------
    float
        The mean over triplets.
    """
    return true_risk(truth, truth, link=link, loss="0-1", triplets=triplets)


def excess_risk_of_guessing(
    truth: ArrayLike, *, link: str | Link = "logistic", triplets: ArrayLike | None = None
) -> float:
    """Give the log-loss of a coin, less that of the true points.

    Parameters
    ----------
    truth : array of shape (n_items, d)
        The true points.
    link : {"logistic", "probit"} or callable, default="logistic"
        How a difference of squared distances becomes a probability.
    triplets : array of shape (m, 3), optional
        Row numbers of the questions to use, in place of all triplets.

    Returns
    -------
    float
        A bound on the excess risk that is larger than this says nothing.
    """
    return math.log(2) - true_risk(truth, truth, link=link, triplets=triplets)


def as_link(link: str | Link | Loss) -> Loss:
    """Return the likelihood for a link's name or function."""
    likelihood = resolve_loss(link)
    if not likelihood.is_likelihood:
        raise InputError(f"link must be 'logistic', 'probit' or a function, not {link!r}.")
    return likelihood


def margins_of(points: Array, rows: Triplets) -> Array:
    """Return D_far - D_near for each triplet."""
    near, far = pair_distances(points, rows, TRIPLET.candidates)
    return far - near


def average(of: Callable[[Triplets], Array], n_items: int, triplets: ArrayLike | None) -> float:
    """Return the mean of a function over the given triplets, or over all."""
    sums = [(of(rows).sum(), len(rows)) for rows in triplets_to_average(n_items, triplets)]
    total, count = np.sum(sums, axis=0)
    return float(total / count)


def _mistake(margins: Array) -> Array:
    return (1 - np.sign(margins)) / 2
