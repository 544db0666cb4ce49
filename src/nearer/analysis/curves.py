"""Curves on the held-out questions: by the number of answers, by confidence and by dimension."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from nearer.analysis.cross_validation import Fold, credit_by_question, loss_by_question, mean_by
from nearer.data.answers import Answers
from nearer.data.splits import Mask, random_questions
from nearer.data.study_size import COSTLY_ANSWERS
from nearer.methods.base import Method
from nearer.methods.fitting import fit_subsets
from nearer.model.comparisons import comparisons
from nearer.model.geometry import pair_distances
from nearer.runtime.jit import Floats

_HALVINGS = 4
_LEAST_PER_ITEM, _LEAST_WITH_FEATURES = 2, 0.5
_MOST_COMPARED = 200_000
_NEARLY = 0.02  # a share of the gain in accuracy
_MOST_BINS, _LEAST_PER_BIN = 10, 50


class Stage(NamedTuple):
    """A point on the learning curve."""

    n_answers: int
    accuracy: float
    error: float  # standard
    gain_error: float  # of the rise from the stage before
    log_loss: float


class Bin(NamedTuple):
    """A point on the calibration curve, with its standard error."""

    confidence: float
    accuracy: float
    error: float


def learning_curve(
    answers: Answers, method: Method, folds: Sequence[Fold], random: np.random.Generator
) -> list[Stage]:
    """Return the accuracy on the folds' questions as the training answers are halved in turn."""
    masks = [[fold.training for fold in folds]]
    random = np.random.default_rng(random.integers(2**62))  # the same lots may have made the folds
    least = (_LEAST_WITH_FEATURES if method.features else _LEAST_PER_ITEM) * len(answers.items)
    while len(masks) <= (_HALVINGS if len(answers) <= COSTLY_ANSWERS else 1):
        half = random_questions(answers, 0.5, random)
        if np.count_nonzero(masks[0][0] & half) < least:
            break
        masks.insert(0, [rows & half for rows in masks[0]])
    maps = fit_subsets(answers, [rows for own in masks[:-1] for rows in own], method)
    remaining, stages, last = iter([*maps, *(fold.map for fold in folds)]), [], None
    for own in masks:
        refits = [fold._replace(map=fitted) for fold in folds if (fitted := next(remaining))]
        if len(refits) == len(folds):
            credit = credit_by_question(refits)
            gain_error = 0.0 if last is None else float(np.std(credit - last) / len(credit) ** 0.5)
            accuracy, last = float(credit.mean()), credit
            error, loss = _standard_error(accuracy, len(credit)), loss_by_question(refits).mean()
            stages.append(
                Stage(_n_votes(answers, own[0]), accuracy, error, gain_error, float(loss))
            )
    return stages


def _n_votes(answers: Answers, rows: Mask) -> int:
    return round(float(rows.sum() if answers.counts is None else answers.counts[rows].sum()))


def calibration(folds: Sequence[Fold]) -> list[Bin]:
    """Return held-out answers in equal groups, from the least to the most surely predicted."""
    if any(kind.is_unordered for fold in folds for kind in fold.scored.kinds):
        return []  # `credit` is then no event whose probability the model gives
    confidence = np.concatenate(
        [mean_by(fold.questions, fold.map.probabilities(fold.scored).max(axis=1)) for fold in folds]
    )
    credit = credit_by_question(folds)
    n_bins, bins = int(np.clip(len(credit) // _LEAST_PER_BIN, 1, _MOST_BINS)), []
    for rows in np.array_split(np.argsort(confidence), n_bins):
        sure = float(confidence[rows].mean())
        bins.append(Bin(sure, float(credit[rows].mean()), _standard_error(sure, len(rows))))
    return bins


def accuracy_by_dimension(folds: Sequence[Fold], most: int) -> list[float]:
    """Return how many held-out comparisons of two pairs the first 1 to `most` axes predict.

    All that an answer implies is used, so a ranking tells more than its first pick.
    """
    right = np.zeros(most + 1)  # and last, the weight of all
    for fold in folds:
        n_implied = max(kind.n_picks * kind.n_options for kind in fold.scored.kinds)
        step = 1 + len(fold.scored) * n_implied // _MOST_COMPARED
        implied = comparisons(fold.scored[::step])
        points = np.nan_to_num(fold.map.points_of(implied.items))
        for kind, where, rows in implied.by_kind():
            margins, weights = (
                np.zeros(len(rows)),
                cast(Floats, implied.counts)[where].astype(float),
            )
            for axis in range(most):
                if axis < points.shape[1]:
                    near, far = pair_distances(points[:, [axis]], rows, kind.candidates)
                    margins += far - near
                right[axis] += weights @ (np.sign(margins) + 1) / 2
            right[-1] += weights.sum()
    return (right[:-1] / right[-1]).tolist()


def smallest_nearly_as_good(accuracies: Sequence[float]) -> int:
    """Return the fewest axes that keep nearly all that any number gains over guessing."""
    enough = max(accuracies) - _NEARLY * abs(max(accuracies) - 0.5)
    return 1 + next(at for at, accuracy in enumerate(accuracies) if accuracy >= enough)


def _standard_error(share: float, count: int) -> float:
    return float(np.sqrt(max(share * (1 - share), 0) / count))
