"""Judging answers by a map that was fitted without them."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.model.fitted import Map
from nearer.study.fitting import fit
from nearer.study.holdout import Mask
from nearer.study.methods import Method
from nearer.study.settings import settings_of
from nearer.workers import THIS_PROCESS, Handle, Workers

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
        fit_parts(answers, [usable & (folds != fold) for fold in range(n_folds)], method)
    ):
        if fitted:
            left_out = answers[is_out := folds == fold]
            credit[is_out], likelihoods[is_out] = (
                fitted.credit(left_out),
                fitted.likelihoods(left_out),
            )
            is_judged[is_out] = fitted.knows(left_out)
    return Verdicts(credit, likelihoods, is_judged, 1 - 1 / n_folds)


def fit_parts(answers: Answers, masks: Sequence[Mask], method: Method) -> list[Map | None]:
    workers, shared = workers_for_jobs(answers)
    # An estimator would bring its fit along, and scikit-learn.
    plain = next(kind for kind in type(method).__mro__ if "__dataclass_fields__" in vars(kind))
    settings = settings_of(method) | {"n_jobs": workers.threads_of_a_job or method.n_jobs}
    return workers.run(fit_part, repeat(shared), masks, repeat(plain(**settings)))


def workers_for_jobs(answers: Answers) -> tuple[Workers, Handle]:
    """On a cluster, each worker takes whole fits of a small study. A large one takes them all."""
    if answers.workers is THIS_PROCESS or len(answers) > _MANY_ANSWERS:
        return THIS_PROCESS, answers
    return answers.workers, answers.workers.share(answers.fetched())


def fit_part(answers: Answers, rows: Mask, method: Method) -> Map | None:
    """None if these rows mention too few items for the dimension."""
    if not rows.any() or np.count_nonzero((part := answers[rows]).uses()) <= (
        method.n_components or 2
    ):
        return None
    return fit(part, method, must_connect=False).map
