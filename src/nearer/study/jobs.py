"""Fits of parts of a study, which on a cluster run side by side."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from nearer.answers import Answers
from nearer.model.fitted import Map
from nearer.study.fitting import fit
from nearer.study.holdout import Mask
from nearer.study.methods import Method, detached
from nearer.workers import THIS_PROCESS, Handle, Workers

_MOST_ANSWERS_OF_A_JOB = 500_000


def workers_for_jobs(answers: Answers, n_jobs: int) -> tuple[Workers, Handle]:
    """Each worker takes whole fits of a small study. A large one takes all the workers."""
    if answers.workers is THIS_PROCESS or not n_jobs or len(answers) > _MOST_ANSWERS_OF_A_JOB:
        return THIS_PROCESS, answers
    return answers.workers, answers.workers.share(answers.fetched())


def fit_parts(answers: Answers, masks: Sequence[Mask], method: Method) -> list[Map | None]:
    workers, shared = workers_for_jobs(answers, len(masks))
    plain = detached(method, workers.threads_for(len(masks)))
    return workers.run(fit_part, repeat(shared), masks, repeat(plain))


def fit_part(answers: Answers, rows: Mask, method: Method) -> Map | None:
    """None if these rows mention too few items for the dimension."""
    if not rows.any():
        return None
    part = answers[rows]
    if np.count_nonzero(part.uses()) <= (method.n_components or 2):
        return None
    return fit(part, method, must_connect=False).map
