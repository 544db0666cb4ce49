"""Two curves on the held-out answers: accuracy as the study grew, and calibration."""

from typing import NamedTuple

import numpy as np

from nearer.answers import Answers
from nearer.model.fitted import Map
from nearer.study.crossfit import fit_part
from nearer.study.holdout import Mask, question_numbers
from nearer.study.methods import Method

_HALVINGS = 4
_LEAST_PER_ITEM = 2
_MOST_BINS, _LEAST_PER_BIN = 10, 50


class Stage(NamedTuple):
    n_answers: int
    accuracy: float
    error: float  # standard


class Bin(NamedTuple):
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
    questions = question_numbers(answers)
    lots, stages = random.random(questions.max() + 1)[questions], []
    for halvings in range(_HALVINGS, -1, -1):
        rows = training & (lots < 0.5**halvings)
        if halvings and rows.sum() < _LEAST_PER_ITEM * len(answers.items):
            continue
        if fitted := fit_part(answers, rows, method) if halvings else trained:
            accuracy = float(fitted.credit(scored).mean())
            stages.append(Stage(int(rows.sum()), accuracy, _standard_error(accuracy, len(scored))))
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
