"""The paper's finite-sample bounds, in the forms that docs/theory.md states.

Each holds with probability 1 - delta for the minimiser of the sample risk over centred PSD G with
tr G <= radius and G_ii <= max_diagonal, if that set holds the truth and was fixed before the
answers were seen. The loss must be Lipschitz, which the 0-1 loss is not.
"""

from collections.abc import Callable
from math import exp, inf, log, sqrt
from typing import Any

from nearer.errors import InputError
from nearer.theory.checks import check
from nearer.theory.triplets import count_triplets

_MOST_ANSWERS = 10**290


def prediction_bound_forms(
    *,
    n_items: int,
    n_answers: int,
    radius: float,
    max_diagonal: float,
    delta: float = 0.05,
    lipschitz: float = 1,
) -> tuple[float, float]:
    """Theorem 1 in the form that leads to `rank_bound`, and in one that is usually tighter."""
    check(**locals())
    n, m = float(n_items), float(n_answers)
    spread = log(n) / sqrt(3)
    first = 4 * radius / m * (sqrt(18 * m * log(n) / n) + spread)
    first += max_diagonal * sqrt(288 * log(2 / delta) / m)
    second = 2 * radius / m * (sqrt(12 * m * log(n) / (n - 1)) + spread)
    second += 16 * max_diagonal * sqrt(log(1 / delta) / (2 * m))
    return float(lipschitz * first), float(lipschitz * second)


def prediction_bound(
    *,
    n_items: int,
    n_answers: int,
    radius: float,
    max_diagonal: float,
    delta: float = 0.05,
    lipschitz: float = 1,
) -> float:
    """Theorem 1: the most by which the estimate's risk exceeds that of the truth."""
    return min(prediction_bound_forms(**locals()))


def rank_bound(
    *,
    n_items: int,
    n_answers: int,
    n_components: int,
    max_diagonal: float,
    delta: float = 0.05,
    lipschitz: float = 1,
) -> float:
    """The corollary for a truth of rank d, with radius sqrt(d) * n * max_diagonal.

    It is infinite up to n log(n) / 161 answers, where the proof does not apply.
    """
    check(**locals())
    growth = n_items * log(n_items)
    if n_answers <= growth / 161:
        return inf
    terms = 8 * sqrt(18 * n_components * growth) + sqrt(288 * log(2 / delta))
    return float(lipschitz * max_diagonal * terms / sqrt(n_answers))


def logistic_curvature(max_diagonal: float) -> float:
    """kappa for the logistic loss: half the link's least slope, which is at 4 * max_diagonal."""
    check(max_diagonal=max_diagonal)
    tail = exp(-4 * max_diagonal)
    return tail / (1 + tail) ** 2 / 2


def difference_bound(*, curvature: float | None = None, **setting: Any) -> float:
    """Theorem 2: the mean over all triplets of the squared error in D_ij - D_ik.

    It takes the arguments of `prediction_bound`. For a link f other than the logistic, pass
    its likelihood's `lipschitz`, and `curvature` = 2 min |f'|^2.
    """
    excess_risk = prediction_bound(**setting)
    if curvature is None:
        curvature = logistic_curvature(setting["max_diagonal"])
    else:
        check(curvature=curvature)
    return excess_risk / curvature if curvature else inf


def centered_distance_bound(*, n_items: int, **setting: Any) -> float:
    """Theorem 3: the mean squared error of C's off-diagonal entries. See `difference_bound`."""
    return difference_bound(n_items=n_items, **setting) * (n_items - 2) / n_items


def gram_bound(*, n_items: int, n_components: int, **setting: Any) -> float:
    """Theorem 5: the squared Frobenius error of G. See `difference_bound`.

    The estimate must also have rank at most d, or a trace no larger than the truth's.
    """
    check(n_items=n_items, n_components=n_components)
    if n_items <= n_components + 1:
        raise InputError(
            f"Theorem 5 needs more than d + 1 items, not {n_items} for d = {n_components}."
        )
    per_triplet = difference_bound(n_items=n_items, **setting)
    return per_triplet * count_triplets(int(n_items)) / (4 * (n_items - 1 - n_components))


def answers_needed(bound: Callable[..., float], error: float, **setting: Any) -> int:
    """The fewest answers at which `bound`, given its other arguments, is at most `error`."""
    check(error=error)
    too_few, enough = 0, 1
    while bound(n_answers=enough, **setting) > error:
        too_few, enough = enough, 2 * enough
        if enough > _MOST_ANSWERS:
            raise InputError(f"No number of answers that a float can hold brings it to {error:g}.")
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if bound(n_answers=middle, **setting) > error:
            too_few = middle
        else:
            enough = middle
    return enough


def describe_bound(bound: float, guessing: float) -> str:
    """A bound in words, beside the error that guessing has on the same scale."""
    verdict = "better" if bound < guessing else "no better"
    return f"at most {bound:.3g}, which is {verdict} than guessing ({guessing:.3g})"
