"""Confidence bounds from held-out answers, which took no part in fitting or selection."""

import numpy as np
from numpy.typing import ArrayLike

from nearer.errors import InputError
from nearer.theory.checks import check, finite


def error_bound(n_mistakes: int, n_held_out: int, delta: float = 0.05) -> float:
    """With confidence 1 - delta, the error on further answers like these is at most this.

    It is exact (Clopper and Pearson) if the held-out answers are independent.
    """
    from scipy.special import betaincinv

    check(n_mistakes=n_mistakes, n_held_out=n_held_out, delta=delta)
    if n_mistakes > n_held_out:
        raise InputError(f"{n_held_out:,} answers cannot hold {n_mistakes:,} mistakes.")
    if n_mistakes == n_held_out:
        return 1.0
    return float(betaincinv(n_mistakes + 1, n_held_out - n_mistakes, 1 - delta))


def new_people_bound(accuracies: ArrayLike, delta: float = 0.05, chance: float = 0.5) -> float:
    """An approximate lower bound on the mean accuracy for new people: a t interval.

    Each accuracy is one person's, from a map fitted without them. One more person is added who
    answers at `chance`, because a small sample often misses the careless few.
    """
    from scipy.special import stdtrit

    check(delta=delta)
    people = finite(accuracies, "accuracies")
    if people.ndim != 1 or len(people) < 2 or people.min() < 0 or people.max() > 1:
        raise InputError("accuracies must be shares from 0 to 1, for two or more people.")
    sample = np.append(people, min(chance, people.mean()))
    standard_error = sample.std(ddof=1) / np.sqrt(len(sample))
    return max(float(sample.mean() - stdtrit(len(sample) - 1, 1 - delta) * standard_error), 0.0)
