"""The probit regression of difference scaling (Maloney and Yang, 2003).

An observer calls the interval (a, b) smaller than (c, d) with the probability Φ(margin), where
margin = (ψd − ψc) − (ψb − ψa). The scale ψ starts at 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from nearer.data.answers import Answers
from nearer.errors import InputError, UndeterminedError

Doubles = NDArray[np.float64]

_SIGNS = np.array([1.0, -1.0, -1.0, 1.0])
_PRODUCTS = np.outer(_SIGNS, _SIGNS).ravel()
_MOST_ITERATIONS, _TOLERANCE = 200, 1e-6
_BOUNDLESS = 1e4  # a variance. Where the likelihood has no maximum, one passes any bound


class Trials(NamedTuple):
    """Distinct answers, as rows (a, b, c, d) of ranks of levels with a < b and c < d."""

    rows: NDArray[np.intp]
    counts: Doubles
    n_levels: int
    cells: NDArray[np.intp]  # where each row's 16 pairs of levels stand in a flattened matrix

    def margins(self, scale: Doubles) -> Doubles:
        """Return each row's margin."""
        return scale[self.rows] @ _SIGNS

    def total(self, weights: Doubles) -> Doubles:
        """Return the weighted sum of the margins' gradients in the scale."""
        return np.bincount(self.rows.ravel(), np.outer(weights, _SIGNS).ravel(), self.n_levels)

    def inverse(self, weights: Doubles) -> Doubles:
        """Return the inverse of their weighted outer products, with zeros for the first level."""
        return np.pad(np.linalg.inv(self.outer(weights)[1:, 1:]), (1, 0))

    def outer(self, weights: Doubles) -> Doubles:
        """Return the weighted sum of those gradients' outer products."""
        terms = np.outer(weights, _PRODUCTS).ravel()
        return np.bincount(self.cells.ravel(), terms, self.n_levels**2).reshape(self.n_levels, -1)


class Regression(NamedTuple):
    """A scale in units of the decision noise, by the rank of the level."""

    scale: Doubles
    covariance: Doubles
    loss: float  # the summed negative log-likelihood
    n_iterations: int
    is_penalised: bool


def trials_of(answers: Answers, levels: Doubles) -> Trials:
    """Return triads or quadruples as trials. `levels` has an entry for each of the items."""
    ranks, n_levels = levels.argsort().argsort(), len(levels)
    rows = np.empty((len(answers), 4), np.intp)
    for kind, where, own in answers.by_kind():
        if kind.n_options > 2:
            raise InputError(
                f"A difference scale needs triads or quadruples, and these questions are {kind}."
            )
        rows[where] = np.sort(ranks[own[:, kind.candidates]]).reshape(-1, 4)
    _, firsts, which = np.unique(
        rows @ n_levels ** np.arange(4), return_index=True, return_inverse=True
    )
    rows, counts = rows[firsts], np.bincount(which, answers.counts).astype(float)
    return Trials(
        rows, counts, n_levels, (rows[:, :, None] * n_levels + rows[:, None]).reshape(-1, 16)
    )


def regress(trials: Trials) -> tuple[Regression, Regression]:
    """Return the likeliest scale, and that of Firth's penalised likelihood.

    Few trials inflate the first, and hardly the second. If there is no first, both are the second.
    """
    has_rank = np.linalg.matrix_rank(trials.outer(np.ones(len(trials.rows)))) == trials.n_levels - 1
    if not (penalised := has_rank and _climb(trials, is_penalised=True)):
        raise UndeterminedError(
            f"The questions are too few, or too alike, to place all {trials.n_levels} levels. "
            "`nearer ask --design scale` gives a design that does."
        )
    return _climb(trials, is_penalised=False) or penalised, penalised


def _climb(trials: Trials, *, is_penalised: bool) -> Regression | None:
    """Maximise by Newton's steps. Return None if the scale grows without end."""
    scale, last, damping = np.zeros(trials.n_levels), np.zeros(trials.n_levels), 1.0
    for iteration in range(1, 10 * _MOST_ITERATIONS if is_penalised else _MOST_ITERATIONS):
        margins = trials.margins(scale)
        densities, logs = -(margins**2 + np.log(2 * np.pi)) / 2, log_ndtr(margins)
        up, down = np.exp(densities - logs), np.exp(densities - log_ndtr(-margins))
        information, slopes = trials.counts * up * down, trials.counts * up
        covariance = trials.inverse(information)
        if not is_penalised and not np.abs(covariance).max() < _BOUNDLESS**2:
            return None
        if is_penalised:  # the slope of half the log determinant of the information
            variances = covariance.take(trials.cells) @ _PRODUCTS
            slopes = slopes + information * variances * (down - up - 2 * margins) / 2
        step = trials.inverse(trials.counts * up * (up + margins)) @ trials.total(slopes)
        # The steps ignore the penalty's curvature, and where that is large, they overshoot.
        damping *= 1.5 if is_penalised and step @ last < -0.5 * (last @ last) else 1
        if np.abs(last := step).max() < _TOLERANCE:
            is_bounded = is_penalised or covariance.max() < _BOUNDLESS
            loss = -float(trials.counts @ logs)
            return (
                Regression(scale, covariance, loss, iteration, is_penalised) if is_bounded else None
            )
        scale = scale + step / max(damping, np.abs(trials.margins(step)).max() / 3)
    return None
