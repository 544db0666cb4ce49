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
    """Evaluate Theorem 1 in its two forms.

    Parameters
    ----------
    n_items : int
        The number of items, n.
    n_answers : int
        The number of answers, m.
    radius : float
        The bound on the trace of the Gram matrix.
    max_diagonal : float
        The bound on each item's squared norm, the paper's gamma.
    delta : float, default=0.05
        The probability that the statement fails.
    lipschitz : float, default=1
        The loss's Lipschitz constant.

    Returns
    -------
    tuple of float
        The form that leads to `rank_bound`, and one that is usually tighter.
    """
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
    """Bound by how much the estimate's risk exceeds that of the truth (Theorem 1).

    Parameters
    ----------
    n_items : int
        The number of items, n.
    n_answers : int
        The number of answers, m.
    radius : float
        The bound on the trace of the Gram matrix.
    max_diagonal : float
        The bound on each item's squared norm, the paper's gamma.
    delta : float, default=0.05
        The probability that the statement fails.
    lipschitz : float, default=1
        The loss's Lipschitz constant.

    Returns
    -------
    float
        The bound.
    """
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
    """Bound the excess risk for a truth of rank d, with the radius sqrt(d) n max_diagonal.

    Parameters
    ----------
    n_items : int
        The number of items, n.
    n_answers : int
        The number of answers, m.
    n_components : int
        The dimension d of the truth.
    max_diagonal : float
        The bound on each item's squared norm, the paper's gamma.
    delta : float, default=0.05
        The probability that the statement fails.
    lipschitz : float, default=1
        The loss's Lipschitz constant.

    Returns
    -------
    float
        It is infinite up to n log(n) / 161 answers, where the proof does not apply.
    """
    check(**locals())
    growth = n_items * log(n_items)
    if n_answers <= growth / 161:
        return inf
    terms = 8 * sqrt(18 * n_components * growth) + sqrt(288 * log(2 / delta))
    return float(lipschitz * max_diagonal * terms / sqrt(n_answers))


def logistic_curvature(max_diagonal: float) -> float:
    """Give the curvature kappa of the logistic loss.

    Parameters
    ----------
    max_diagonal : float
        The bound on each item's squared norm, the paper's gamma.

    Returns
    -------
    float
        Half the link's least slope, which is at 4 * max_diagonal.
    """
    check(max_diagonal=max_diagonal)
    tail = exp(-4 * max_diagonal)
    return tail / (1 + tail) ** 2 / 2


def difference_bound(*, curvature: float | None = None, **setting: Any) -> float:
    """Bound the mean over all triplets of the squared error in D_ij - D_ik (Theorem 2).

    Parameters
    ----------
    curvature : float, optional
        For a link f other than the logistic, 2 min f'^2. Pass its `lipschitz` too.
    **setting
        The arguments of `prediction_bound`.

    Returns
    -------
    float
        The bound.
    """
    excess_risk = prediction_bound(**setting)
    if curvature is None:
        curvature = logistic_curvature(setting["max_diagonal"])
    else:
        check(curvature=curvature)
    return excess_risk / curvature if curvature else inf


def centered_distance_bound(*, n_items: int, **setting: Any) -> float:
    """Bound the mean squared error of C's off-diagonal entries (Theorem 3).

    Parameters
    ----------
    n_items : int
        The number of items, n.
    **setting
        The other arguments of `difference_bound`.

    Returns
    -------
    float
        The bound.
    """
    return difference_bound(n_items=n_items, **setting) * (n_items - 2) / n_items


def gram_bound(*, n_items: int, n_components: int, **setting: Any) -> float:
    """Bound the squared Frobenius error of G (Theorem 5).

    The estimate must also have rank at most d, or a trace no larger than the truth's.

    Parameters
    ----------
    n_items : int
        The number of items, n.
    n_components : int
        The dimension d of the truth.
    **setting
        The other arguments of `difference_bound`.

    Returns
    -------
    float
        The bound.
    """
    check(n_items=n_items, n_components=n_components)
    if n_items <= n_components + 1:
        raise InputError(
            f"Theorem 5 needs more than d + 1 items, not {n_items} for d = {n_components}."
        )
    per_triplet = difference_bound(n_items=n_items, **setting)
    return per_triplet * count_triplets(int(n_items)) / (4 * (n_items - 1 - n_components))


def answers_needed(bound: Callable[..., float], error: float, **setting: Any) -> int:
    """Find how many answers bring a bound down to a given error.

    Parameters
    ----------
    bound : callable
        One of the bounds, such as `prediction_bound`.
    error : float
        The error to reach.
    **setting
        The bound's arguments, less `n_answers`.

    Returns
    -------
    int
        The fewest answers at which the bound is at most `error`.
    """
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
    """Put a bound in words, beside the error of guessing.

    Parameters
    ----------
    bound : float
        The bound.
    guessing : float
        The error that guessing has on the same scale.

    Returns
    -------
    str
        A phrase that says whether the bound is the better of the two.
    """
    verdict = "better" if bound < guessing else "no better"
    return f"at most {bound:.3g}, which is {verdict} than guessing ({guessing:.3g})"
