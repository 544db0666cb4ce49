"""Losses of an answer's margin. Their formulas are in `kernels.formulas`."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from nearer.model import formulas

_NO_TABLE = np.zeros((4, 0), np.float32)
_SHARP = 1e-20  # a hinge's corner, rounded by less than any float32 margin can show


@dataclass(eq=False)  # not frozen, which would triple the time to make one at each step of a chain
class Loss:
    """A loss of the margin. Calling it on margins returns their losses."""

    kind: int
    unit: float = 1.0  # a margin of ordinary size; for a hinge, the margin that it asks for
    width: float = _SHARP  # of a hinge's rounded corner, or of a table to either side of zero
    cubics: NDArray[np.float32] = field(default_factory=lambda: _NO_TABLE)
    lapse: float = 0.0  # for the logistic: the share of answers that are guesses

    @property
    def is_likelihood(self) -> bool:
        return self.kind in (formulas.LOGISTIC, formulas.TABULATED)

    @property
    def has_corner(self) -> bool:
        return self.kind == formulas.HINGE

    @property
    def is_convex(self) -> bool:
        """Every loss is, but that of a link with heavy tails or a lapse rate."""
        if self.kind != formulas.TABULATED:
            return True
        slopes = self.with_slope(self.unit * np.sinh(np.linspace(-5, 5, 60)))[1]
        return bool((slopes >= np.maximum.accumulate(slopes) * 1.01 - 1e-4 / self.unit).all())

    def rounded(self, share: float) -> Loss:
        """Return the loss with its corner, if it has one, rounded over this share of the margin."""
        return replace(self, width=share * self.unit) if self.has_corner else self

    def __call__(self, margins: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.with_slope(margins)[0]

    def with_slope(
        self, margins: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the losses of the margins, and their derivatives."""
        if self.kind == formulas.LOGISTIC:
            return formulas.logistic(margins)
        if self.kind == formulas.HINGE:
            return formulas.hinge(margins, self.unit, self.width)
        if self.kind == formulas.SQUARED_HINGE:
            return formulas.squared_hinge(margins, self.unit)
        return formulas.tabulated(margins, self.unit, self.width, self.cubics)


LOGISTIC = Loss(formulas.LOGISTIC)
HINGE = Loss(formulas.HINGE)


def squared_hinge(margin: float) -> Loss:
    """Return SOE's loss, which asks for this margin."""
    return Loss(formulas.SQUARED_HINGE, unit=margin)
