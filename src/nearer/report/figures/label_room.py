"""Free room in a panel, for labels that must not overlap. room.js does so on the page."""

import math

import numpy as np
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

_CELL = 2  # pixels
_TAKEN, _PRICE_OF_A_LINE = (
    1000,
    25,
)  # a cell that a line crosses holds 1, and costs as a detour would


class Room:
    """A panel's area as a grid of cells, each free or taken. All lengths are in pixels."""

    def __init__(self, frame: Bbox) -> None:
        self._corner = frame.p0
        self._taken = np.zeros((int(frame.width / _CELL), int(frame.height / _CELL)), np.int32)

    def take(self, box: Bbox) -> None:
        """Mark a box as taken."""
        (left, bottom), (right, top) = ((box.get_points() - self._corner) / _CELL).clip(0).tolist()
        self._taken[int(left) : math.ceil(right), int(bottom) : math.ceil(top)] = _TAKEN

    def avoid(self, start: NDArray[np.float64], end: NDArray[np.float64]) -> None:
        """Mark a line, which labels cover only where they must."""
        spots = np.linspace(start, end, 2 + int(np.linalg.norm(end - start))) - self._corner
        cells = (spots / _CELL).astype(int).clip(0, np.subtract(self._taken.shape, 1))
        np.maximum.at(self._taken, tuple(cells.T), 1)

    def is_taken(self, x: float, y: float) -> bool:
        """Whether something lies on this spot."""
        column, row = (([x, y] - self._corner) / _CELL).astype(int)
        return bool(self._taken[column : column + 1, row : row + 1].sum() >= _TAKEN)

    def claim(
        self, x: float, y: float, size: tuple[float, float], reach: float, upright: float
    ) -> Bbox | None:
        """Take and return the free box of this size that is nearest to a spot, within reach.

        `upright` makes vertical moves dearer.
        """
        across, up = cells = np.ceil(np.divide(size, _CELL)).astype(int)
        spot = ([x, y] - self._corner) / _CELL
        low = (spot - cells - reach / _CELL).clip(0).astype(int)
        high = np.ceil(spot + cells + reach / _CELL).clip(0).astype(int)
        window = self._taken[low[0] : high[0], low[1] : high[1]]
        sums = np.zeros(np.add(window.shape, 1), np.int32)
        sums[1:, 1:] = window.cumsum(axis=0).cumsum(axis=1)
        covered = (
            sums[across:, up:] + sums[:-across, :-up] - sums[across:, :-up] - sums[:-across, up:]
        )
        if not len(free := np.argwhere(covered < _TAKEN)):
            return None
        offsets = np.abs(low + free + cells / 2 - spot)
        costs = np.square((offsets - cells / 2).clip(0)).sum(axis=1) + offsets**2 @ [0.01, upright]
        costs += _PRICE_OF_A_LINE * covered[covered < _TAKEN]
        corner = self._corner + _CELL * (low + free[costs.argmin()])
        self.take(box := Bbox([corner + 0.01, corner + size - 0.01]))
        return box
