"""Catching swapped columns: answers that fit a map decisively better when read another way.

Distances obey the triangle inequality and their reverse order does not, so a right reading fits a
map of few dimensions better. Each reading is fitted with the same number of parameters, and their
likelihoods are compared by Vuong's test. A triplet's anchor is never tried in another column:
adaptively chosen questions, and those of MLDS, fit better that way when they were read rightly.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.kinds import MOST_CENTRAL, ODD_ONE_OUT
from nearer.methods.fitting import fit
from nearer.methods.minimisers.sketch import Sketch

_DECISIVE = 4.0  # standard errors
_LEAST_ACCURACY_GAINED = 0.02
_DIMENSION, _ROUGH_STEPS = 2, 18
_MOST_TABLES_CHECKED = 20
_LEAST_ITEMS = 6  # fewer can be put in any order
_LEAST_ANSWERS_PER_ITEM = 3  # and so can items with fewer answers
_AMPLE_ANSWERS, _AMPLE_ANSWERS_PER_ITEM, _MOST_ANSWERS = 5000, 60, 2_000_000


class Rival(NamedTuple):
    """Another reading of the answers, which fits a map better."""

    answers: Answers
    chosen_column: int | None  # where the odd or central item stands, unless near and far swap
    accuracy: float
    accuracy_as_read: float  # both on the answers that were fitted


def better_reading(
    answers: Answers, n_jobs: int | None = None, *, may_rotate: bool
) -> Rival | None:
    """Return a reading that is decisively better, if any.

    `may_rotate` also tries each column as the odd or central one.
    """
    sample = _sample_of(answers).with_even_votes()
    n_items = np.count_nonzero(sample.uses())
    if n_items < _LEAST_ITEMS or len(sample) < _LEAST_ANSWERS_PER_ITEM * n_items:
        return None
    readings: dict[int | None, Answers] = {}
    if any(kind.opposite for kind in sample.kinds):
        readings[None] = sample.swapped()
    if may_rotate and sample.kinds in ((ODD_ONE_OUT,), (MOST_CENTRAL,)):
        chosen = sample.kinds[0].winners.start
        for shift in (1, 2):
            readings[(chosen - shift) % 3] = replace(
                sample, rows=np.roll(sample.rows, shift, axis=1)
            )
    shares = 1 if sample.counts is None else sample.counts

    def rough_fit(reading: Answers) -> float:
        return float(
            (shares * _log_likelihoods(reading, Sketch(_DIMENSION, _ROUGH_STEPS, n_jobs))[0]).sum()
        )

    # Most readings are right, and a rough fit shows that.
    if readings:
        jobs = [partial(rough_fit, own) for own in (sample, *readings.values())]
        as_it_is, *others = sample.side_by_side(jobs, n_jobs)
        better = zip(readings.items(), others, strict=True)
        readings = dict(entry for entry, own in better if own > as_it_is)
    if not readings:
        return None

    # Answers about the same items are no independent evidence.
    marks = np.random.default_rng(0).integers(2**62, size=len(sample.items))
    question = np.unique(marks[sample.rows].sum(axis=1), return_inverse=True)[1]
    sketch = replace(Sketch.of(_DIMENSION, len(sample)), n_jobs=n_jobs)
    as_read, accuracy_as_read = _log_likelihoods(sample, sketch)
    best, most_gained = None, 0.0
    for column, reading in readings.items():
        theirs, accuracy = _log_likelihoods(reading, sketch)
        gains = np.bincount(question, shares * (theirs - as_read))
        # Chained questions make one column easier to predict, so there it takes twice the fit.
        least = 0 if column is None else float((shares * (as_read - np.log(sample.chance))).sum())
        needed = max(_DECISIVE * float(np.linalg.norm(gains)), least, most_gained)
        if gains.sum() > needed and accuracy > accuracy_as_read + _LEAST_ACCURACY_GAINED:
            best, most_gained = Rival(reading, column, accuracy, accuracy_as_read), gains.sum()
    return best


def _sample_of(answers: Answers) -> Answers:
    """Return as many of the answers as can be checked quickly."""
    wanted = min(max(_AMPLE_ANSWERS, _AMPLE_ANSWERS_PER_ITEM * len(answers.items)), _MOST_ANSWERS)
    if (step := len(answers) // wanted) < 2:
        return answers.in_memory()
    others = np.random.default_rng(0).choice(len(answers), len(answers) // step, replace=False)
    return answers[np.append(0, others)]  # the first row is the example in any message


def parts_to_check(answers: Answers) -> Iterator[tuple[str | None, Answers]]:
    """Yield all the answers; then each table with its source, or with many, the tables of
    each layout.
    """
    yield None, answers
    parts = answers.account.parts if answers.account else ()
    groups = defaultdict(list)
    for part in parts:
        groups[part.layout if len(parts) > _MOST_TABLES_CHECKED else part.source].append(part)
    for group in groups.values() if len(groups) > 1 else ():
        rows = np.zeros(len(answers), bool)
        for part in group:
            rows[part.answers] = True
        if rows.any():
            yield group[0].source + " and those like it" * (len(group) > 1), answers[rows]


def _log_likelihoods(answers: Answers, sketch: Sketch) -> tuple[NDArray[np.float64], float]:
    """Of each answer's first pick, under a map fitted to them; and its accuracy."""
    fitted = fit(answers, sketch, must_connect=False).map
    return np.log(fitted.likelihoods(answers)), fitted.accuracy(answers)
