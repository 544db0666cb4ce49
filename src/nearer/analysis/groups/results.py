"""A finished comparison, as plain data."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.labels import Labels

LEVEL = 0.05  # of the tests, and of false discoveries among the items


class Pair(NamedTuple):
    """Two of several groups."""

    first: str
    second: str
    correlation: float | None
    p_value: float | None  # adjusted for the number of pairs, by Holm's method


class GroupTest(NamedTuple):
    """The permutation test of a column."""

    by: str
    design: Literal["between", "within", "mixed"]
    n_participants: list[int]  # in each group
    n_answers: list[int]
    p_value: float
    n_permutations: int
    is_exact: bool  # whether those were all that there are
    chance_correlations: list[float]  # of the maps, when the labels are shuffled
    q_values: NDArray[np.float64]  # for each item
    is_moved: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Contrast:
    """Several maps of the same items, aligned at one scale."""

    names: list[str]
    items: Labels
    maps: NDArray[np.float64]  # by group, item and axis. NaN where a group lacks an item
    pairs: list[Pair]
    correlation: float | None  # of the distances, the mean over the pairs
    test: GroupTest | None  # None for saved maps, which come without answers
    notes: tuple[str, ...]

    @property
    def shifts(self) -> NDArray[np.float64]:
        """For each item, the root mean square distance between its places in two groups."""
        places = np.ma.masked_invalid(self.maps)
        return np.sqrt(2 * places.var(axis=0, ddof=1).sum(axis=1)).filled(np.nan)

    @property
    def stretch_share(self) -> float:
        """The share of the maps' differences that a linear change of their mean map explains."""
        maps = self.maps[:, ~np.isnan(self.maps[:, :, 0]).any(axis=0)]
        if maps.shape[1] < 4 * (1 + maps.shape[2]):  # so few items would fit any such change
            return 0.0
        mean = maps.mean(axis=0)
        axes, gaps = np.column_stack([mean, np.ones(len(mean))]), np.hstack(list(maps - mean))
        return float(
            np.square(axes @ np.linalg.lstsq(axes, gaps)[0]).sum()
            / (np.square(gaps).sum() + 1e-300)
        )

    @property
    def order(self) -> NDArray[np.intp]:
        """The items' positions, those that moved first, and then by their shifts."""
        return np.lexsort([-self.shifts, *([~self.test.is_moved] if self.test else [])])
