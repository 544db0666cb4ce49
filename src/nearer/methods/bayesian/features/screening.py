"""Whether a block of features has anything to do with the answers.

Do the pairs that people passed over lie further apart in the features than those that they picked?
Shuffling the items gives the null distribution, whose mean and variance are known in closed form:
it is Mantel's test. Distances enter by their logarithms, so that questions among near items count
as much as those among far ones.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from nearer.data.answers import Answers
from nearer.model.comparisons import comparisons
from nearer.model.geometry import pair_distances, squared_norms
from nearer.runtime.jit import Floats

_CLEAR, _CLEAR_ALONE = 2.5, 4.5  # standard errors, for a block and for one of its columns
_FEW_COLUMNS = 32
_AMPLE_ANSWERS, _AMPLE_PER_ITEM = 20_000, 3
_AMPLE_ITEMS = 300  # to tell how the distances vary
_SOFTENING = 1e-3  # of the mean squared distance, for items whose features are the same


def are_relevant(answers: Answers, blocks: Sequence[tuple[Floats, Floats]]) -> NDArray[np.bool_]:
    """Return a mask of the blocks that are clearly related to the answers.

    Each has a row for each item, and the share of that row which is gaps.
    """
    if len(answers.items) < 4:
        return np.zeros(len(blocks), bool)
    test = MantelTest(answers)

    def passes(values: Floats, gaps: Floats) -> bool:
        # Among a few measurements, one that matters can be drowned by the others.
        columns = values.T if 1 < values.shape[1] <= _FEW_COLUMNS else values.T[:0]
        return test.score(values, gaps) > _CLEAR or any(
            test.score(own[:, None], (own == 0) * own.var()) > _CLEAR_ALONE for own in columns
        )

    return np.array([passes(*block) for block in blocks])


class MantelTest:
    """The test on one set of answers."""

    def __init__(self, answers: Answers) -> None:
        self._pairs, self._weights = _votes(answers)
        degrees = np.bincount(self._pairs.ravel(), self._weights.repeat(2), len(answers.items))
        self._variation = _variation(degrees, 2 * float(self._weights @ self._weights))
        self._sample = np.sort(np.random.default_rng(0).permutation(len(degrees))[:_AMPLE_ITEMS])

    def score(self, values: Floats, doubts: Floats) -> float:
        """Return by how many standard errors these rows fit the answers better than shuffled.

        `doubts` are the variance of what each row lacks, which adds to its distances.
        """
        n, some = len(values), values[self._sample]
        norms = squared_norms(some) + doubts[self._sample]
        table = (norms[:, None] + norms - 2 * some @ some.T).clip(0)
        np.fill_diagonal(table, 0)
        least = _SOFTENING * table.mean() + 1e-12
        if len(some) == n:
            distances = table[*self._pairs.T]
        else:
            distances = pair_distances(values, self._pairs, [(0, 1)])[0]
            distances += doubts[self._pairs].sum(axis=1)
        table = np.log1p(table / least)
        by_item, by_pair = np.multiply(
            self._variation, _variation(table.sum(axis=1), np.vdot(table, table))
        )
        variance = (n - 1) * (n - 2) ** 2 * by_item + n * (n - 3) / 2 * by_pair
        return float(self._weights @ np.log1p(distances / least) / np.sqrt(max(variance, 1e-6)))


def _votes(answers: Answers) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Return the pairs that were compared, and how much oftener each lost than it won."""
    step = 1 + len(answers) // max(_AMPLE_ANSWERS, _AMPLE_PER_ITEM * len(answers.items))
    implied = comparisons(answers[np.arange(0, len(answers), step)].in_memory())
    assert implied.counts is not None
    pairs, weights = [], []
    for kind, where, rows in implied.by_kind():
        pairs += [rows[:, list(pair)] for pair in kind.candidates]
        weights += [-implied.counts[where], implied.counts[where]]
    ends = tuple(np.sort(np.vstack(pairs)).T)
    graph = coo_array((np.concatenate(weights, dtype=float), ends)).tocsr().tocoo()
    return np.column_stack(graph.coords).astype(np.int32), graph.data


def _variation(row_sums: NDArray[Any], squares: float) -> tuple[float, float]:
    """Return the variance of the items' own effects in a symmetric table, and of what they leave.

    The table is given by its rows' sums and its sum of squares, without the diagonal.
    """
    n, total = len(row_sums), float(row_sums.sum())
    effects = float(np.square(row_sums - total / n).sum()) / (n - 2) ** 2
    rest = squares - total**2 / (n * (n - 1)) - 2 * (n - 2) * effects
    return effects / (n - 1), max(rest, 0) / (n * (n - 3))
