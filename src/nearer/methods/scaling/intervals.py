"""A scale's 95% intervals, for one observer or for several who may differ."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, log_ndtr, ndtri, stdtrit

from nearer.data.answers import Answers
from nearer.errors import UndeterminedError
from nearer.methods.scaling.probit import Doubles, Regression, trials_of
from nearer.runtime.memory import refuse_beyond_memory

_UPPER, _DIFFER = 0.975, 0.05
_LEAST_OBSERVERS = 3  # two tell almost nothing of their population


class Doubt(NamedTuple):
    """The covariance of a scale, and the factor from a standard error to half an interval."""

    covariance: Doubles
    factor: float
    do_observers_differ: bool = False
    is_jackknifed: bool = False  # and so speaks of the observers' population


def doubt_of(found: Regression, answers: Answers, levels: Doubles) -> Doubt:
    """Return the regression's own doubt, or if observers clearly differ, a jackknife of them."""
    plain = Doubt(found.covariance, float(ndtri(_UPPER)))
    if not (people := answers.people):
        return plain
    scores, informations = [], []
    refuse_beyond_memory(8 * len(people.labels) * len(levels) ** 2, "Comparing so many observers")
    for rows in people.rows_by_label():
        trials = trials_of(answers[rows], levels)
        margins = trials.margins(found.scale)
        densities = -(margins**2 + np.log(2 * np.pi)) / 2
        up, down = (np.exp(densities - log_ndtr(own)) for own in (margins, -margins))
        scores.append(trials.total(trials.counts * up)[1:])
        informations.append(trials.outer(trials.counts * up * down)[1:, 1:])
    # Rao's score test of a scale for each observer against one for all.
    statistic, freedom = 0.0, 1 - len(levels)
    for score, information in zip(scores, informations, strict=True):
        statistic += float(score @ np.linalg.pinv(information, 1e-9, hermitian=True) @ score)
        freedom += np.linalg.matrix_rank(information, rtol=1e-9, hermitian=True)
    if freedom < 1 or chdtrc(freedom, statistic) > _DIFFER:
        return plain
    whole, count = sum(informations), len(scores)
    ranks = (np.linalg.matrix_rank(whole - own, rtol=1e-6, hermitian=True) for own in informations)
    if count < _LEAST_OBSERVERS or min(ranks) < len(levels) - 1:
        return plain._replace(do_observers_differ=True)
    shifts = np.array(  # one of Newton's steps from the whole fit to that without an observer
        [
            np.linalg.pinv(whole - own, 1e-9, hermitian=True) @ score
            for score, own in zip(scores, informations, strict=True)
        ]
    )
    shifts -= shifts.mean(axis=0)
    covariance = np.pad((count - 1) / count * shifts.T @ shifts, (1, 0))
    return Doubt(covariance, float(stdtrit(count - 1, _UPPER)), True, True)


def with_intervals(
    found: Regression, penalised: Regression, doubt: Doubt, *, normalize: bool
) -> Doubles:
    """Return rows of value, low and high. Normalised, the last level is exactly 1.

    Few trials inflate the likeliest scale, so the intervals are Wald's around the penalised one,
    extended if need be to hold the value. Observers who differ may widen them, but not narrow them.
    """
    doubts = doubt[:2], (penalised.covariance, float(ndtri(_UPPER)))
    values = _wald(found.scale, found.covariance, 0, normalize)
    rows = [values, *(_wald(penalised.scale, *own, normalize) for own in doubts)]
    return np.column_stack([values[:, 0], np.min(rows, axis=(0, 2)), np.max(rows, axis=(0, 2))])


def _wald(scale: Doubles, covariance: Doubles, factor: float, normalize: bool) -> Doubles:
    change = np.eye(len(scale))
    if normalize:
        if (top := scale[-1]) <= 0:
            raise UndeterminedError(
                "The scale does not end above its start, so it cannot be normalised. The answers "
                "may be guesses, or the wrong way round."
            )
        scale = scale / top
        change = (change - np.outer(scale, change[-1])) / top
    errors = np.sqrt(((change @ covariance) * change).sum(axis=1).clip(0))
    return scale[:, None] + np.outer(factor * errors, [0, -1, 1])
