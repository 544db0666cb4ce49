"""Confidence bounds from held-out answers, which took no part in fitting or selection."""

import numpy as np
from numpy.typing import ArrayLike

from nearer.errors import InputError
from nearer.theory.checks import check, finite


def error_bound(n_mistakes: int, n_held_out: int, delta: float = 0.05) -> float:
    """Bound the error on further answers, from the mistakes on held-out ones.

    It is exact (Clopper and Pearson) if the held-out answers are independent.

    Parameters
    ----------
    n_mistakes : int
        How many held-out answers were predicted wrongly.
    n_held_out : int
        How many there were.
    delta : float, default=0.05
        The probability that the statement fails.

    Returns
    -------
    float
        With confidence 1 - delta, the error rate is at most this.
    """
    from scipy.special import betaincinv

    check(n_mistakes=n_mistakes, n_held_out=n_held_out, delta=delta)
    if n_mistakes > n_held_out:
        raise InputError(f"{n_held_out:,} answers cannot hold {n_mistakes:,} mistakes.")
    if n_mistakes == n_held_out:
        return 1.0
    return float(betaincinv(n_mistakes + 1, n_held_out - n_mistakes, 1 - delta))


def new_people_bound(accuracies: ArrayLike, delta: float = 0.05, chance: float = 0.5) -> float:
    """Bound the mean accuracy for new people from below, by an approximate t interval.

    One more person is added who answers at chance, because a small sample often misses the
    careless few.

    Parameters
    ----------
    accuracies : array of shape (n_people,)
        Each person's accuracy, under a map that was fitted without them.
    delta : float, default=0.05
        The probability that the statement fails.
    chance : float, default=0.5
        The accuracy of guessing.

    Returns
    -------
    float
        The bound.
    """
    from scipy.special import stdtrit

    check(delta=delta)
    people = finite(accuracies, "accuracies")
    if people.ndim != 1 or len(people) < 2 or people.min() < 0 or people.max() > 1:
        raise InputError("accuracies must be shares from 0 to 1, for two or more people.")
    sample = np.append(people, min(chance, people.mean()))
    standard_error = sample.std(ddof=1) / np.sqrt(len(sample))
    return max(float(sample.mean() - stdtrit(len(sample) - 1, 1 - delta) * standard_error), 0.0)
