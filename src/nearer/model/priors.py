"""Priors on a block of parameters, in the form that a sampler needs."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.runtime.jit import Floats, kernel, stage

_LEAST_VARIANCE = 1e-5


class Pull(NamedTuple):
    """What a prior says of some values."""

    gradient: NDArray[Any]  # of minus the log density, in the shape of the values
    variances: NDArray[Any]  # that it expects in each column, or of each entry of a vector
    curvatures: NDArray[Any]  # of minus the log density, likewise


class Prior(Protocol):
    """A distribution over one block of parameters."""

    def pull(self, values: NDArray[Any], out: Pull) -> None:
        """Write to `out` the prior's gradient at these values, and the scales that suit it."""


class NormalPrior:
    """Independent normal distributions, one for each entry of a vector."""

    def __init__(self, means: ArrayLike, spreads: ArrayLike) -> None:
        self.means, self.variances = np.array(means), np.square(spreads)
        self.precisions = 1 / self.variances

    def pull(self, values: NDArray[Any], out: Pull) -> None:
        _pull_to_means(values, self.means, self.variances, *out)


class AxisShrinkagePrior(NamedTuple):
    """Points of mean squared norm near 1, whose axes share that variance unequally.

    The shares follow a Dirichlet distribution, and with a low `concentration` the axes that the
    answers do not need fade out. Given the shares, this is a ridge on the points, as the paper's
    nuclear norm is.
    """

    concentration: float

    def pull(self, values: NDArray[Any], out: Pull) -> None:
        shrink_axes(values, values, self.concentration, *out)


@kernel
def _pull_to_means(
    values: Any, means: Any, own: Any, gradient: Any, variances: Any, curvatures: Any
) -> None:
    for at in range(len(values)):
        gradient[at] = (values[at] - means[at]) / own[at]
        variances[at], curvatures[at] = own[at], 1 / own[at]


@kernel
def shrink_axes(
    points: Floats,
    pulled: Floats,
    concentration: float,
    gradient: Floats,
    variances: Floats,
    curvatures: Floats,
) -> None:
    """Fill in a `Pull`. `pulled` is the points times the precision matrix of the items."""
    _axis_variances(points, pulled, concentration, variances)
    for axis in range(len(variances)):
        curvatures[axis] = 1 / variances[axis]
    for item in range(len(points)):
        for axis in range(len(variances)):
            gradient[item, axis] = pulled[item, axis] * curvatures[axis]


@stage
def _axis_variances(points: Floats, pulled: Floats, concentration: float, out: Floats) -> None:
    """The likeliest share of each axis. To pull with those is to integrate them out."""
    for axis in range(len(out)):
        out[axis] = 0
    for item in range(len(points)):
        for axis in range(len(out)):
            out[axis] += points[item, axis] * pulled[item, axis]
    summed = squared = 0.0
    for axis in range(len(out)):
        summed, squared = summed + out[axis], squared + out[axis] ** 2
    # The half offsets the chain's lingering where an axis is thin and its steps are short.
    excess = max(len(points) / 2 - concentration - 0.5, 0.5)
    # Lagrange's multiplier for shares that add up to 1, to first order.
    multiplier = max((summed / 2 - excess) * summed**2 / squared, -excess / 2)
    for axis in range(len(out)):
        root = np.sqrt(max(excess**2 + 2 * multiplier * out[axis], 0.0))
        out[axis] = out[axis] / (excess + root) + _LEAST_VARIANCE
