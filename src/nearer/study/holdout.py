"""Setting answers aside, to judge a fit on answers that it has not seen."""

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers

_SHARE = 0.2
_MOST_ANSWERS = 50_000  # enough for a standard error of 0.2 points


def choose_held_out(answers: Answers, random: np.random.Generator) -> NDArray[np.bool_]:
    """A mask of about a fifth of the answers, or of none if there are too few.

    Rows that share a `question` stay together, or the fit would see the answer to a question
    that it is tested on. Where `sampler` marks random questions only those are taken, since
    adaptively chosen ones are harder than the questions that the figure should speak of.
    """
    groups = np.arange(len(answers))
    if answers.question is not None:
        groups = _group_numbers(answers.question)
    sizes = np.bincount(groups)
    eligible = sizes > 0
    if answers.sampler is not None and (is_random := answers.sampler == "random").any():
        all_random = np.bincount(groups, is_random) == sizes
        eligible &= all_random if all_random.any() else True
    wanted = min(_SHARE * len(answers), _MOST_ANSWERS, sizes[eligible].sum() / 2)
    candidates = np.flatnonzero(eligible)
    drawn = random.choice(candidates, min(int(wanted), len(candidates)), replace=False)
    held = np.zeros(len(sizes), bool)
    held[drawn[np.cumsum(sizes[drawn]) <= wanted]] = True
    return held[groups]


def _group_numbers(questions: NDArray[np.object_]) -> NDArray[np.intp]:
    """A number for each question. A row without one is a group of its own."""
    first_row: dict[object, int] = {}
    numbers = (
        row if question is None else first_row.setdefault(question, row)
        for row, question in enumerate(questions.tolist())
    )
    return np.fromiter(numbers, np.intp, len(questions))
