"""Who disagrees with the map because they have a consistent view of their own.

To the shared map, such a person looks like a guesser. But no map can predict a guesser's answers,
and some other map predicts theirs: that of the others who disagree, or of their own other answers.
"""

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
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import SQUARED_DISTANCE
from nearer.solvers.descent import Descent
from nearer.solvers.factored import factored_descent

Doubles = NDArray[np.float64]

_ODDS = 40  # against guessing
_SHARES = (0.25, 0.5, 0.95)  # of their answers, in which someone may follow a map
_FOLDS_OF_PEOPLE, _FOLDS_OF_QUESTIONS = 8, 5
_WIDTH, _RIDGE = 4, 1.5
_MOST_ANSWERS_EACH, _MOST_ANSWERS = 2000, 100_000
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

    def evidence(likelihoods: Doubles) -> Doubles:
        """Each one's log odds against guessing, under a map that gives these likelihoods."""
        gains = (np.log1p(share * (likelihoods / answers.chance - 1)) for share in _SHARES)
        logs = [np.bincount(people.codes, own, len(suspects)) for own in gains]
        return logsumexp(logs, axis=0, b=1 / len(logs))

    reverse = shared.transform._replace(gain=-shared.transform.gain)
    opposite = evidence(replace(shared, transform=reverse, people=None).likelihoods(answers))
    folds = np.unique(people.codes, return_inverse=True)[1] % _FOLDS_OF_PEOPLE
    is_heard = may_be_heard = opposite < np.log(_ODDS)
    for _ in range(2):  # the second map is rid of most guessers
        odds = evidence(_held_out(answers, 0 * people.codes, folds, is_heard[people.codes], random))
        is_heard = may_be_heard & (odds > opposite.clip(-1))
    if people.sizes.max() >= _LEAST_PER_ITEM * np.count_nonzero(answers.uses()):
        folds = (_FOLDS_OF_QUESTIONS * question_lots(answers, random)).astype(np.intp)
        # Across folds two answers each vouch for the other, which counts their evidence twice.
        alone = _held_out(answers, people.codes, folds, np.ones(len(answers), bool), random)
        odds = np.logaddexp(odds, evidence(alone) / 2)
    return suspects & (odds > np.maximum(np.log(_ODDS), opposite))


def _held_out(
    answers: Answers,
    groups: NDArray[np.int32],
    folds: NDArray[np.intp],
    is_heard: Mask,
    random: np.random.Generator,
) -> Doubles:
    """Return the likelihood of each answer, under a map of its group's answers in the other folds.

    Only the rows that are heard are fitted. Each group and fold has its own copy of the items,
    so that one descent fits all those maps.
    """
    keys = groups[:, None].astype(np.int64) * len(answers.items) + answers.rows
    copies, rows = np.unique(keys, return_inverse=True)
    taken, fitted_in = np.nonzero(
        (folds[:, None] != np.arange(folds.max() + 1)) & is_heard[:, None]
    )
    if not len(taken):
        return answers.chance
    items = np.arange((folds.max() + 1) * len(copies))

    def in_copies(part: NDArray[np.intp], fold: NDArray[np.intp]) -> Answers:
        own = answers.bare()[part]  # narrower, if it lacks the widest kind
        numbered = rows[part, : own.rows.shape[1]] + len(copies) * fold[:, None]
        return replace(own, items=items, rows=numbered.astype(np.int32), is_checked=True)

    objective = Objective(
        engine_for(in_copies(taken, fitted_in)), SQUARED_DISTANCE, LOGISTIC, _RIDGE
    )
    start = 0.2 * random.standard_normal((len(items), _WIDTH))
    points = factored_descent(objective, start, Descent(1e-4, 40)).astype(np.float64)
    fitted = Map(items, points, SQUARED_DISTANCE, LOGISTIC)
    return fitted.likelihoods(in_copies(np.arange(len(answers)), folds))
