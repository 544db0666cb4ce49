"""Split-half reliability: how far the maps of two halves of a study agree."""

from typing import Literal, NamedTuple

import numpy as np

from nearer.analysis.agreement import distance_correlation, points_of_parts
from nearer.data.answers import Answers
from nearer.data.splits import Mask, random_questions
from nearer.methods.base import Method
from nearer.methods.settings import generator

_LEAST_PEOPLE, _MOST_SHARE_OF_ONE = 4, 0.5
_SPLITS, _FEW_ANSWERS = 3, 200_000


class Reliability(NamedTuple):
    """The agreement of the distances from two random halves."""

    split_half: float  # Pearson's r, the mean over the splits
    spearman_brown: float  # 2r / (1 + r), which estimates it for two studies of the full size
    halves_of: Literal["participants", "questions"]
    n_splits: int


def find_reliability(
    answers: Answers, method: Method, dimension: int, *, do_people_differ: bool
) -> Reliability | None:
    """Fit random halves from scratch, and correlate their distances. None means too few answers.

    Features are left out, as they would make the halves agree whatever the answers say. Where
    people differ, it matters who falls in which half, so a small study is split several times.
    """
    random, people = generator(method.random_state), answers.people
    by_people = people is not None and (
        len(people.in_use()) >= _LEAST_PEOPLE
        and people.sizes.max() < _MOST_SHARE_OF_ONE * len(answers)
    )
    masks: list[Mask] = []
    for _ in range(_SPLITS if do_people_differ and len(answers) <= _FEW_ANSWERS else 1):
        half = random_questions(answers, 0.5, random)
        if people and by_people:
            sizes = people.sizes[order := random.permutation(len(people.sizes))]
            is_first = (np.cumsum(sizes) - sizes / 2 < sizes.sum() / 2)[np.argsort(order)]
            half = np.where(people.codes < 0, half, is_first[people.codes])
        masks += [half, ~half]
    maps = points_of_parts(answers, masks, method.guided_by(None), dimension)
    found = [
        own
        for own in map(distance_correlation, maps[::2], maps[1::2], strict=True)
        if own is not None
    ]
    if not found:
        return None
    positive = max(mean := float(np.mean(found)), 0)
    unit: Literal["participants", "questions"] = "participants" if by_people else "questions"
    return Reliability(mean, 2 * positive / (1 + positive), unit, len(found))
