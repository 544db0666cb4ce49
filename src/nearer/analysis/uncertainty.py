"""What plausible maps say about positions, distances and comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri

from nearer.data.labels import Labels, name_some, positions
from nearer.errors import InputError
from nearer.model.geometry import pair_distances
from nearer.runtime.validation import enforce, number

_RULES = {"level": number(0.01, 0.999)}
_VALUES_PER_BLOCK = 1 << 20


def checked_axes(axes: Sequence[int], width: int) -> tuple[int, ...]:
    """Return the axes, or raise `InputError` unless they are one or two of so many columns."""
    if not 1 <= len(set(axes)) == len(axes) <= 2 or not set(axes) <= set(range(width)):
        raise InputError(
            f"axes must be one or two of the columns 0 to {width - 1}, not {tuple(axes)}."
        )
    return tuple(axes)


@dataclass(frozen=True, eq=False, repr=False)
class Uncertainty:
    """A map, and plausible ones that are aligned to it and have its size.

    Attributes
    ----------
    items : ndarray of shape (n_items,)
        The label of each row.
    points : ndarray of shape (n_items, d)
        The map, in as many dimensions as were asked for or found.
    draws : ndarray of shape (n_draws, n_items, d)
        The plausible maps.
    predicted : ndarray of shape (n_items,)
        True where features alone placed the item.
    unit : float
        The length among those points that intervals of distances call 1.
    """

    items: Labels
    points: NDArray[np.float64]
    wide_draws: NDArray[np.float32]  # with any further axes, which count in distances
    predicted: NDArray[np.bool_]
    unit: float = 1.0

    @property
    def draws(self) -> NDArray[np.float32]:
        """The plausible maps, in the dimensions of `points`."""
        return self.wide_draws[:, :, : self.points.shape[1]]

    def among(self, items: Labels) -> Uncertainty:
        """Return the same for only these items, in their order."""
        rows = positions(items, self.items)
        return Uncertainty(
            items, self.points[rows], self.wide_draws[:, rows], self.predicted[rows], self.unit
        )

    def regions(
        self, axes: Sequence[int] | None = None, level: float = 0.95
    ) -> NDArray[np.float64]:
        """Give an ellipse around each item that probably holds its true position.

        Parameters
        ----------
        axes : sequence of int, optional
            One or two columns of the map, from 0. By default the first.
        level : float, default=0.95
            The probability of holding the truth.

        Returns
        -------
        ndarray of shape (n_items, n_axes, n_axes)
            A matrix S for each item. Its region holds the offsets x with x' inv(S) x <= 1.
        """
        width = self.points.shape[1]
        axes = checked_axes(range(min(width, 2)) if axes is None else axes, width)
        return self.reach(len(axes), level) * self.second_moments(axes)

    def reach(self, n_axes: int, level: float = 0.95) -> float:
        """Hotelling's factor from a spread to a region, since the spread is only estimated."""
        enforce(_RULES, {"level": level})
        freedom = len(self.draws) - n_axes + 1
        return n_axes * len(self.draws) / freedom * float(fdtri(n_axes, freedom, level))

    def second_moments(self, axes: tuple[int, ...]) -> NDArray[np.float64]:
        """For each item, the draws' second moments about its point."""
        offsets = (self.draws[:, :, axes] - self.points[:, axes].astype(np.float32)).transpose(
            1, 2, 0
        )
        return (offsets @ offsets.transpose(0, 2, 1)).astype(np.float64) / len(self.draws)

    def distance_intervals(self, pairs: Any, level: float = 0.95) -> NDArray[np.float64]:
        """Give an interval for the distance of each pair.

        Parameters
        ----------
        pairs : array of shape (n_pairs, 2)
            Labels of items.
        level : float, default=0.95
            The probability of holding the truth.

        Returns
        -------
        ndarray of shape (n_pairs, 2)
            The low and the high ends, in the unit of `Analysis.distances`.
        """
        return self.intervals_at(self._positions(pairs, 2), level)

    def intervals_at(self, pairs: NDArray[np.integer], level: float = 0.95) -> NDArray[np.float64]:
        """Do as `distance_intervals`, for pairs of positions among the items."""
        enforce(_RULES, {"level": level})
        # At these ranks, one more draw falls inside with exactly that probability.
        if (rank := (len(self.draws) + 1) * (1 - level) / 2 - 1) < 0:
            raise InputError(
                f"{len(self.draws)} draws are too few for {level=}. sample_embeddings can give "
                "more."
            )
        ranks, share = np.minimum([int(rank), int(rank) + 1], len(self.draws) - 1), rank % 1
        ends = np.empty((len(pairs), 2))
        for block in self._blocks(len(pairs)):
            ordered = np.sort(self._distances(pairs[block]))
            for end, side in enumerate((ordered, ordered[:, ::-1])):
                ends[block, end] = side[:, ranks] @ [1 - share, share]
        # Another method's map may disagree with the draws, and then that is part of the doubt.
        own = np.sqrt(pair_distances(self.points, pairs.astype(np.int32), [(0, 1)])[0])
        return (
            np.column_stack([np.minimum(ends[:, 0], own), np.maximum(ends[:, 1], own)]) / self.unit
        )

    def probability_nearer(self, rows: Any) -> NDArray[np.float64]:
        """Give the probability that one distance is truly shorter than another.

        This is about the map. How often people say so is `choice_probabilities`.

        Parameters
        ----------
        rows : array of shape (n_rows, 3) or (n_rows, 4)
            Labels (anchor, a, b), or two pairs (a, b, c, d).

        Returns
        -------
        ndarray of shape (n_rows,)
            The share of the plausible maps in which the first distance is the shorter.
        """
        found = self._positions(rows, 3, 4)
        first, second = found[:, :2], found[:, [0, 2] if found.shape[1] == 3 else [2, 3]]
        gaps = (
            self._distances(second[block]) - self._distances(first[block])
            for block in self._blocks(len(found))
        )
        return np.concatenate(
            [(np.sign(gap).mean(axis=1) + 1) / 2 for gap in gaps], dtype=np.float64
        )

    def _distances(self, pairs: NDArray[np.integer]) -> NDArray[np.float32]:
        gaps = self.wide_draws.take(pairs[:, 0], axis=1) - self.wide_draws.take(pairs[:, 1], axis=1)
        return np.sqrt(np.einsum("spd,spd->ps", gaps, gaps))

    def _blocks(self, count: int) -> list[slice]:
        size = max(_VALUES_PER_BLOCK // self.wide_draws[:, 0].size, 1)
        return [slice(begin, begin + size) for begin in range(0, count, size)]

    def _positions(self, rows: Any, *widths: int) -> NDArray[np.intp]:
        labels = np.atleast_2d(np.asarray(rows, object))
        if labels.ndim != 2 or labels.shape[1] not in widths or not labels.size:
            expected = " or ".join(map(str, widths))
            raise InputError(f"Expected rows of {expected} labels, not the shape {labels.shape}.")
        found = positions(labels.ravel(), self.items)
        if (found < 0).any():
            raise InputError(f"The map lacks {name_some(labels.ravel()[found < 0])}.")
        return found.reshape(labels.shape)

    def __repr__(self) -> str:
        return "<Uncertainty: {:,} maps of {:,} items, d = {}>".format(*self.draws.shape)
