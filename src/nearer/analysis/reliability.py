"""Split-half reliability: how far the maps of two halves of a study agree."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.agreement import distance_correlation, leading_points
from nearer.data.answers import Answers
from nearer.data.splits import Mask, halves_of_people, random_questions
from nearer.methods.base import Method
from nearer.methods.fitting import fit_subsets
from nearer.methods.settings import generator
from nearer.model.choice_model import Map
from nearer.model.fit import Fit
from nearer.model.geometry import correlations

_SPLITS, _FEW_ANSWERS = 3, 200_000


class Reliability(NamedTuple):
    """The agreement of the distances from two random halves."""

    split_half: float  # Pearson's r, the mean over the splits
    spearman_brown: float  # 2r / (1 + r), which estimates it for two studies of the full size
    halves_of: Literal["participants", "questions"]
    n_splits: int
    of_sparse_dimensions: list[float] | None = None  # the r between the halves' versions of each


def find_reliability(
    answers: Answers,
    method: Method,
    fit: Fit,
    halves: Sequence[Map | None],
    *,
    do_people_differ: bool,
) -> Reliability | None:
    """Fit random halves from scratch, and correlate their distances. None means too few answers.

    Features are left out, as they would make the halves agree whatever the answers say. Where
    people differ, it matters who falls in which half, so a small study is split several times.
    Any `halves` are the method's maps of two halves of the people, which spare those fits.
    """
    if fit.map.sparse:  # left to choose, a half would have too few dimensions to compare
        method, halves = method.copy(n_components=fit.map.sparse.weights.shape[1]), ()
    by_people = True
    if method.features or not halves:
        random, masks = generator(method.random_state), list[Mask]()
        for _ in range(_SPLITS if do_people_differ and len(answers) <= _FEW_ANSWERS else 1):
            half = halves_of_people(answers, random)
            if half is None:
                half, by_people = random_questions(answers, 0.5, random), False
            masks += [half, ~half]
        halves = fit_subsets(answers, masks, method.briefly(fit.dimension).guided_by(None))
    maps = leading_points(halves, len(answers.items), fit.dimension)
    found = [
        own
        for own in map(distance_correlation, maps[::2], maps[1::2], strict=True)
        if own is not None
    ]
    if not found:
        return None
    positive = max(mean := float(np.mean(found)), 0)
    unit: Literal["participants", "questions"] = "participants" if by_people else "questions"
    of_sparse = None
    if fit.map.sparse:
        weights, pairs = (
            fit.map.sparse.of(answers.items),
            zip(halves[::2], halves[1::2], strict=True),
        )
        each = [_reproduced(weights, one, other) for one, other in pairs if one and other]
        of_sparse = np.mean(each, axis=0).tolist()
    return Reliability(mean, 2 * positive / (1 + positive), unit, len(found), of_sparse)


def _reproduced(weights: NDArray[np.float64], one: Map, other: Map) -> NDArray[np.float64]:
    """Return for each sparse dimension the correlation between its counterparts in two halves.

    A dimension of a half stands for at most one. Without a counterpart in both, the result is 0.
    """
    from scipy.optimize import linear_sum_assignment

    halves = one.embedding, other.embedding
    is_shared = ~np.isnan(weights[:, 0] + halves[0][:, 0] + halves[1][:, 0])
    counterparts = np.zeros((2, int(is_shared.sum()), weights.shape[1]))
    for found, half in zip(counterparts, halves, strict=True):
        likeness = correlations(weights[is_shared], half[is_shared])
        ours, theirs = linear_sum_assignment(likeness, maximize=True)
        found[:, ours] = half[is_shared][:, theirs]
    return correlations(*counterparts).diagonal()
