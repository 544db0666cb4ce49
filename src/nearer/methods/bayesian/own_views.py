"""Who disagrees with the map because they have a consistent view of their own.

To the shared map, such a person looks like a guesser. But no map can predict a guesser's answers,
and some other map predicts theirs: one axis of the shared map, a map of the others who disagree,
or a map of their own other answers.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.splits import Mask, question_lots
from nearer.engine.factory import engine_for
from nearer.engine.objective import Objective
from nearer.model.choice_model import Map
from nearer.model.geometry import principal_axes, resized, squared_norms
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import SQUARED_DISTANCE
from nearer.solvers.descent import Descent
from nearer.solvers.factored import factored_descent

Doubles = NDArray[np.float64]

_ODDS = 10  # against guessing. A guesser reaches them less than once in that many times
_SHARES = (0.25, 0.5, 0.95)  # of their answers, in which someone may follow a map
_FOLDS, _WIDTH, _AXES, _RIDGE = 4, 4, 8, 1.0
_MOST_ANSWERS_EACH, _MOST_ANSWERS = 2000, 200_000
_LEAST_PER_ITEM = 1  # of one person's answers, for a map of them alone


def have_own_views(answers: Answers, suspects: Mask, shared: Map) -> Mask:
    """Return which of the `suspects`, a mask of the participants' labels, answer consistently.

    To answer the opposite of the `shared` map is a mistake, and no view.
    """
    everyone, random = answers.participant, np.random.default_rng(0)
    assert everyone is not None
    if not (suspects := suspects & (everyone.sizes > 0)).any():
        return suspects
    answers = answers[np.flatnonzero(np.append(suspects, False)[everyone.codes])].in_memory()
    most = min(_MOST_ANSWERS_EACH, _MOST_ANSWERS / np.count_nonzero(suspects))
    people = Categorical.of(answers.participant)
    is_kept = question_lots(answers, random) * people.sizes[people.codes] < most
    if not is_kept.any():
        return np.zeros_like(suspects)
    answers, people = answers[is_kept], people[is_kept]

    def evidence(candidates: Iterable[Doubles]) -> Doubles:
        """Each one's log odds against guessing, averaged over maps that give these likelihoods."""
        logs = [
            np.bincount(people.codes, np.log1p(share * (own / answers.chance - 1)), len(suspects))
            for own in candidates
            for share in _SHARES
        ]
        return logsumexp(logs, axis=0, b=1 / len(logs))

    points = shared.points_of(answers.items)
    points, pooled = np.nan_to_num(points), replace(shared, items=answers.items, people=None)
    size, axes = squared_norms(points).mean(), principal_axes(points).T[:_AXES, :, None]
    by_axis = (
        replace(pooled, points=resized(own, size).astype(np.float64)).likelihoods(answers)
        for own in axes
    )
    families = [evidence(by_axis), evidence([_held_out(answers, 0 * people.codes, random)])]
    if people.sizes.max() >= _LEAST_PER_ITEM * np.count_nonzero(answers.uses()):
        families.append(evidence([_held_out(answers, people.codes, random)]))
    reverse = pooled.transform._replace(gain=-pooled.transform.gain)
    opposite = evidence([replace(pooled, points=points, transform=reverse).likelihoods(answers)])
    odds = logsumexp(families, axis=0, b=1 / len(families))
    return suspects & (odds > np.maximum(np.log(_ODDS), opposite))


def _held_out(answers: Answers, groups: NDArray[np.int32], random: np.random.Generator) -> Doubles:
    """Return the likelihood of each answer, under a map of the other questions of its group.

    Each group and fold has its own copy of the items, so that one descent fits all those maps.
    """
    keys = groups[:, None].astype(np.int64) * len(answers.items) + answers.rows
    copies, rows = np.unique(keys, return_inverse=True)
    folds = (_FOLDS * question_lots(answers, random)).astype(np.int32)
    taken, fitted_in = np.nonzero(folds[:, None] != np.arange(_FOLDS))
    items = np.arange(_FOLDS * len(copies))

    def in_copies(part: NDArray[np.intp], fold: NDArray[np.integer]) -> Answers:
        numbered = (rows[part] + len(copies) * fold[:, None]).astype(np.int32)
        return replace(answers.bare()[part], items=items, rows=numbered, is_checked=True)

    objective = Objective(
        engine_for(in_copies(taken, fitted_in)), SQUARED_DISTANCE, LOGISTIC, _RIDGE
    )
    start = 0.2 * random.standard_normal((len(items), _WIDTH))
    points = factored_descent(objective, start, Descent(1e-4, 40)).astype(np.float64)
    fitted = Map(items, points, SQUARED_DISTANCE, LOGISTIC)
    return fitted.likelihoods(in_copies(np.arange(len(answers)), folds))
