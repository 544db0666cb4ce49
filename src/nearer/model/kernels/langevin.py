"""One step of Langevin dynamics on the points and on the observer's parameters.

The steps are Leimkuhler and Matthews's BAOAB, which is exact for a Gaussian whatever their size.
They are taken in units of each coordinate's curvature. In equilibrium a squared gradient averages
to that curvature, so `stiffness` learns it by keeping the scaled gradients at a fixed size.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.model.kernels.elementary import at_least, f32
from nearer.model.kernels.jit import Floats, formula, kernel, stage

Doubles = NDArray[np.float64]

_STEP = 0.5
_PERSISTENCE = 0.9  # of the momentum, per step
_TOP_SPEED = 4.0  # in standard deviations. It takes the energy out of a bad start
_ADAPTATION = 0.02
_LEAST_VARIANCE = 1e-5
_SAFE_CURVATURE = 6.0  # in those units; a step is unstable above 16


@formula
def _noise(counter: int) -> np.float32:
    """Uniform with variance 1, from a hash. The momentum sums enough of them to be normal."""
    bits = np.uint32(counter)
    bits = np.uint32((bits ^ bits >> np.uint32(16)) * np.uint32(0x7FEB352D))
    bits = np.uint32((bits ^ bits >> np.uint32(15)) * np.uint32(0x846CA68B))
    return f32(np.int32(bits ^ bits >> np.uint32(16))) * f32(3**0.5 / 2**31)


@formula
def _baoab(momentum: f32, force: f32, noise: f32) -> tuple[f32, f32]:
    """The new momentum, and the move."""
    kicked = -at_least(-at_least(momentum - f32(_STEP) * force, f32(-_TOP_SPEED)), f32(-_TOP_SPEED))
    stirred = f32(_PERSISTENCE) * kicked + f32((1 - _PERSISTENCE**2) ** 0.5) * noise
    return stirred, f32(_STEP / 2) * (kicked + stirred)


@formula
def _adapted(stiffness: Any, mean_square: Any) -> float:
    return stiffness * (1 + _ADAPTATION * (min(mean_square, 25.0) - 1))


@stage
def _axis_variances(points: Floats, concentration: float, out: Floats) -> None:
    """The likeliest share of each axis. To pull with those is to integrate them out."""
    for axis in range(len(out)):
        out[axis] = 0
    for item in range(len(points)):
        for axis in range(len(out)):
            out[axis] += points[item, axis] * points[item, axis]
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


@kernel
def advance(
    state: Floats,
    stiffness: Floats,
    observer: Doubles,
    gradient: Floats,
    observer_gradient: Doubles,
    n_answers: float,
    prior: Doubles,
    step: int,
    scratch: Floats,
) -> None:
    """Move by one step, given the gradients of the mean loss.

    `state` holds the points, their momenta and their running sum. `observer` has a column for each
    parameter, and rows for their values, momenta, stiffness, prior means and prior spreads.
    `prior` holds the axes' concentration and the shell's strength.
    """
    variances, pulls, scales = scratch[0], scratch[1], scratch[2]
    width, shell, n_values = len(variances), f32(prior[1]), state[0].size
    _axis_variances(state[0], prior[0], variances)
    for axis in range(width):
        pulls[axis] = 1 / variances[axis]
    counter = step * (n_values + observer.shape[1])
    for item in range(len(stiffness)):
        point, momentum, sums, slope = (
            state[0, item],
            state[1, item],
            state[2, item],
            gradient[item],
        )
        own, norm, outward, squares, shares = stiffness[item], f32(0), f32(0), f32(0), f32(0)
        misfit = f32(2) * np.sqrt(own)  # what the answers' noise adds along every axis
        for axis in range(width):
            scales[axis] = f32(1) / np.sqrt(
                own * variances[axis] + misfit + pulls[axis] + f32(2) * shell
            )
            norm += point[axis] * point[axis]
            outward += (point[axis] * scales[axis]) ** 2
        # In many dimensions, moving straight out changes all of an item's distances at once.
        caution = f32(1) / np.sqrt(max(f32(1), f32(0.5 / _SAFE_CURVATURE) * own * outward))
        inward, first = shell * (norm - f32(1)), counter + item * width
        for axis in range(width):
            scale = scales[axis]
            force = (f32(n_answers) * slope[axis] + point[axis] * (pulls[axis] + inward)) * scale
            momentum[axis], move = _baoab(momentum[axis], caution * force, _noise(first + axis))
            sums[axis] += point[axis]
            point[axis] += caution * scale * move
            share = (own * variances[axis] + misfit) * scale * scale
            squares, shares = squares + share * force * force, shares + share
        stiffness[item] = max(_adapted(own, squares / shares), 1.0)
    for which in range(observer.shape[1]):
        value, own, precision = observer[0, which], observer[2, which], observer[4, which] ** -2
        pull = (value - observer[3, which]) * precision
        force = (n_answers * observer_gradient[which] + pull) / np.sqrt(own)
        noise = _noise(counter + n_values + which)
        observer[1, which], move = _baoab(f32(observer[1, which]), f32(force), noise)
        observer[0, which] = value + move / np.sqrt(own)
        observer[2, which] = max(_adapted(own, force * force), precision)
