"""Two curves on the held-out answers: accuracy as the study grew, and calibration."""

from typing import NamedTuple

import numpy as np

from nearer.data.answers import Answers
from nearer.data.splits import Mask, random_questions
from nearer.methods.base import Method
from nearer.methods.fitting import fit_subsets
from nearer.model.choice_model import Map

COSTLY_ANSWERS = 1_000_000

_HALVINGS = 4
_LEAST_PER_ITEM = 2
_MOST_BINS, _LEAST_PER_BIN = 10, 50


class Stage(NamedTuple):
    """A point on the learning curve."""

    n_answers: int
    accuracy: float
    error: float  # standard
    gain_error: float  # of the rise from the stage before


class Bin(NamedTuple):
    """A point on the calibration curve, with its standard error."""

    confidence: float
    accuracy: float
    error: float


def learning_curve(
    answers: Answers,
    method: Method,
    training: Mask,
    trained: Map,
    scored: Answers,
    random: np.random.Generator,
) -> list[Stage]:
    """The `training` answers, which gave the map `trained`, are halved again and again."""
    masks = [training]
    while len(masks) <= (_HALVINGS if len(answers) <= COSTLY_ANSWERS else 1):
        half = masks[0] & random_questions(answers, 0.5, random)
        if np.count_nonzero(half) < _LEAST_PER_ITEM * len(answers.items):
            break
        masks.insert(0, half)
    stages, last = [], None
    for rows, fitted in zip(
        masks, [*fit_subsets(answers, masks[:-1], method), trained], strict=True
    ):
        if fitted:
            credit = fitted.credit(scored)
            gain_error = 0.0 if last is None else float(np.std(credit - last) / len(scored) ** 0.5)
            accuracy, last = float(credit.mean()), credit
            stages.append(
                Stage(
                    int(np.count_nonzero(rows)),
                    accuracy,
                    _standard_error(accuracy, len(scored)),
                    gain_error,
                )
            )
    return stages


def calibration(trained: Map, scored: Answers) -> list[Bin]:
    """Answers in equal groups, from those that the map is least sure of to the surest."""
    if any(kind.is_unordered for kind in scored.kinds):
        return []  # `credit` is then no event whose probability the model gives
    confidence, credit = trained.probabilities(scored).max(axis=1), trained.credit(scored)
    n_bins = int(np.clip(len(scored) // _LEAST_PER_BIN, 1, _MOST_BINS))
    return [
        Bin(
            sure := float(confidence[rows].mean()),
            float(credit[rows].mean()),
            _standard_error(sure, len(rows)),
        )
        for rows in np.array_split(np.argsort(confidence), n_bins)
    ]


def _standard_error(share: float, count: int) -> float:
    return float(np.sqrt(max(share * (1 - share), 0) / count))
