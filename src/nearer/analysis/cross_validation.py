"""Judging answers by a map that was fitted without them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.splits import Mask
from nearer.methods.base import Method
from nearer.methods.fitting import fit_subsets

_FOLDS = 5
_MANY_ANSWERS = 500_000  # half of them give nearly the same map, so two folds do


class Verdicts(NamedTuple):
    """For each row. Both are those of a guess where the map lacks one of its items."""

    credit: NDArray[np.float64]
    likelihoods: NDArray[np.float64]
    is_judged: Mask
    share_fitted: float  # of the usable answers, by each map


def cross_fit(
    answers: Answers,
    method: Method,
    groups: NDArray[np.intp],
    random: np.random.Generator,
    usable: Mask | bool = True,
) -> Verdicts:
    """Leave out some of the groups at a time, and fit the `usable` rows of the others."""
    numbers = np.unique(groups, return_inverse=True)[1]
    n_folds = min(2 if len(answers) > _MANY_ANSWERS else _FOLDS, int(numbers.max()) + 1)
    folds = (random.permutation(numbers.max() + 1) % n_folds)[numbers]
    credit, likelihoods = answers.chance.copy(), answers.chance.copy()
    is_judged = np.zeros(len(answers), bool)
    for fold, fitted in enumerate(
        fit_subsets(answers, [usable & (folds != fold) for fold in range(n_folds)], method)
    ):
        if fitted:
            left_out = answers[is_out := folds == fold]
            credit[is_out], likelihoods[is_out] = (
                fitted.credit(left_out),
                fitted.likelihoods(left_out),
            )
            is_judged[is_out] = fitted.knows(left_out)
    return Verdicts(credit, likelihoods, is_judged, 1 - 1 / n_folds)
