"""Transforms h of the squared distance D. Their formulas are in `formulas.py`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.model import formulas

# Keeps log and root differentiable where two items coincide, far below float32's resolution.
_TINY = 1e-14
_FORMULAS = {
    formulas.LINEAR: formulas.linear,
    formulas.LOGARITHMIC: formulas.logarithmic,
    formulas.ROOT: formulas.root,
}


class Transform(NamedTuple):
    """h(D) = gain * f(D + offset), where `kind` picks f."""

    kind: int
    gain: float = 1.0
    offset: float = 0.0
    power: float = 0.0  # for the learned family only

    @property
    def is_linear(self) -> bool:
        return self.kind == formulas.LINEAR

    @property
    def is_scale_free(self) -> bool:
        """Whether only ratios of distances count, so that the map's size means nothing."""
        return self.kind == formulas.LOGARITHMIC and self.offset <= _TINY

    @property
    def saturates(self) -> bool:
        """Whether margins approach limits, not infinity, as the map grows."""
        return self.kind == formulas.LOGARITHMIC

    def size_for(self, margin: float) -> float:
        """Roughly the mean squared norm of points whose answers have margins of this size."""
        if self.kind == formulas.LINEAR:
            return margin / self.gain
        if self.kind == formulas.ROOT:
            return (2 * margin / self.gain) ** 2
        return 1.0 if self.is_scale_free else 2 * self.offset

    def softened(self, size: float) -> Transform:
        """Return the transform without its spike at D = 0, which keeps items from passing
        one another.
        """
        is_spiked = self.kind != formulas.LINEAR and self.offset <= _TINY
        return self._replace(offset=0.1 * size) if is_spiked else self

    def __call__(self, distances: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.kind == formulas.POWER and abs(self.power) > 1e-12:
            return formulas.power_alone(distances, self.gain, self.offset, self.power)
        return self._with_slope(distances)[0]

    def slope(self, distance: float) -> float:
        """Return h'(D) at this squared distance."""
        return float(self._with_slope(distance)[1])

    def _with_slope(self, distances: Any) -> tuple[Any, ...]:
        if self.kind == formulas.POWER:
            return formulas.power(distances, self.gain, self.offset, self.power)
        return _FORMULAS[self.kind](distances, self.gain, self.offset)


SQUARED_DISTANCE = Transform(formulas.LINEAR)
DISTANCE = Transform(formulas.ROOT, offset=_TINY)
# With this an engine puts -2 x·y in place of the squared distance, so h is minus the dot product.
DOT_PRODUCT = Transform(formulas.PRODUCT, gain=0.5)


def log_distance(offset: float) -> Transform:
    """Return the transform log(D + offset), as in CKL."""
    return Transform(formulas.LOGARITHMIC, offset=max(offset, _TINY))


def student_t(dimension: int) -> Transform:
    """Return minus the log of t-STE's kernel in this dimension, up to a constant."""
    freedom = max(dimension - 1, 1)
    return Transform(formulas.LOGARITHMIC, gain=(freedom + 1) / 2, offset=freedom)
