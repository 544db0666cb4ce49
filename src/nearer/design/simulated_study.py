"""One simulated study, fitted at several sizes and scored against its truth."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nearer.data.answers import Answers
from nearer.data.rows import write_rows
from nearer.engine.factory import engine_for
from nearer.engine.objective import Objective
from nearer.methods.base import Method
from nearer.methods.fitting import fit
from nearer.model.choice_model import Map
from nearer.model.geometry import aligned, principal_axes, squared_norms
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import SQUARED_DISTANCE
from nearer.runtime.threads import serial_blas
from nearer.solvers.rescale import logistic_gain

_TEST_ANSWERS = 40_000

Asker = Callable[[Map, int, np.random.Generator], Answers]


class Outcome(NamedTuple):
    """How a fit of a simulated study compares with its truth."""

    accuracy: float
    best_accuracy: float
    map_error: float
    excess_loss: float
    # Of the paper's model that is closest to the truth:
    mean_diagonal: float
    max_diagonal: float


def simulated_outcomes(
    ask: Asker,
    counts: Sequence[int],
    dimension: int,
    method: Method,
    truth: Map,
    random: np.random.Generator,
) -> list[Outcome]:
    """Simulate one growing study, and score its fit at each of the `counts` on `dimension` axes."""
    answers, test = ask(truth, max(counts), random), ask(truth, _TEST_ANSWERS, random)
    chances, best, outcomes = truth.probabilities(test), truth.accuracy(test), []
    with serial_blas():
        points = principal_axes(truth.points)
        gain = logistic_gain(Objective(engine_for(test), SQUARED_DISTANCE, LOGISTIC), points)[0]
        diagonal = gain * squared_norms(points)
        jobs = [partial(fit, answers[:count], method, must_connect=False) for count in counts]
        # The largest first, so that the others end with it.
        for found in answers.side_by_side(jobs[::-1], method.n_jobs)[::-1]:
            fitted = found.map
            offsets = (aligned(np.nan_to_num(fitted.points_of(truth.items)), points) - points)[
                :, :dimension
            ]
            error = float(np.linalg.norm(offsets) / np.linalg.norm(points[:, :dimension]))
            ratios = (chances + 1e-12) / (fitted.probabilities(test) + 1e-12)
            excess = float((chances * np.log(ratios)).sum()) / len(test)
            outcomes.append(
                Outcome(fitted.accuracy(test), best, error, excess, diagonal.mean(), diagonal.max())
            )
    return outcomes


def asked_like(pilot: Answers, truth: Map, count: int, random: np.random.Generator) -> Answers:
    """Return simulated answers to questions with the pilot's anchors and its options dealt
    out anew.
    """
    questions = pilot.bare()[random.integers(len(pilot), size=count)]
    dealt = questions.rows.copy()
    for kind, where, rows in questions.by_kind():
        own, first = rows.copy(), int(kind.has_anchor)
        own[:, first:] = random.permuted(rows[:, first:])
        write_rows(dealt, where, np.where(kind.repeats_an_item(own)[:, None], rows, own))
    return truth.answer(replace(questions, rows=dealt, is_checked=True), random)
