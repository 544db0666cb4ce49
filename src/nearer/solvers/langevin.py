"""One step of Langevin dynamics, for a block of points and for a block of single numbers.

The steps are Leimkuhler and Matthews's BAOAB, which is exact for a Gaussian whatever their size.
They are taken in units of each coordinate's curvature. In equilibrium a squared gradient averages
to that curvature, so `stiffness` learns it by keeping the scaled gradients at a fixed size.

Both kernels take the same arguments. `state` holds the values, their momenta, their running sum,
and the first two as they were before the step. For points, the sum has the force as a control
variate, so that a short run gives a good mean.
`gradient` is that of the mean loss, `pull` and the two after it are a prior's `Pull`, and
`counter` is where to enter the sequence of noise.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.model.elementary import at_least, f32
from nearer.runtime.jit import Floats, kernel, stage

Doubles = NDArray[np.float64]

_STEP = 0.5
_PERSISTENCE = 0.9  # of the momentum, per step
_TOP_SPEED = 4.0  # in standard deviations. It takes the energy out of a bad start
_ADAPTATION = 0.02
_SAFE_CURVATURE = 6.0  # in those units; a step is unstable above 16


@stage
def _noise(counter: int) -> np.float32:
    """Uniform with variance 1, from a hash. The momentum sums enough of them to be normal."""
    bits = np.uint32(counter)
    bits = np.uint32((bits ^ bits >> np.uint32(16)) * np.uint32(0x7FEB352D))
    bits = np.uint32((bits ^ bits >> np.uint32(15)) * np.uint32(0x846CA68B))
    return f32(np.int32(bits ^ bits >> np.uint32(16))) * f32(3**0.5 / 2**31)


@stage
def _limited(speed: f32) -> f32:
    return -at_least(-at_least(speed, f32(-_TOP_SPEED)), f32(-_TOP_SPEED))


@stage
def _baoab(momentum: f32, force: f32, noise: f32) -> tuple[f32, f32]:
    """The new momentum, and the move."""
    kicked = _limited(momentum - f32(_STEP) * force)
    stirred = f32(_PERSISTENCE) * kicked + f32((1 - _PERSISTENCE**2) ** 0.5) * noise
    return stirred, f32(_STEP / 2) * (kicked + stirred)


@stage
def _adapted(stiffness: Any, mean_square: Any) -> float:
    return stiffness * (1 + _ADAPTATION * (min(mean_square, 25.0) - 1))


@kernel
def advance_points(
    state: Floats,
    stiffness: Floats,
    gradient: Floats,
    n_answers: float,
    pull: Floats,
    variances: Floats,
    curvatures: Floats,
    counter: int,
) -> None:
    """Move a matrix with a row for each item. The coordinates of a row share one stiffness."""
    width = len(variances)
    scales = np.empty(width, np.float32)
    for item in range(len(stiffness)):
        point, momentum, sums = state[0, item], state[1, item], state[2, item]
        old_point, old_momentum = state[3, item], state[4, item]
        slope, inward, first = gradient[item], pull[item], counter + item * width
        own, outward, squares, shares = stiffness[item], f32(0), f32(0), f32(0)
        misfit = f32(2) * np.sqrt(own)  # what the answers' noise adds along every axis
        for axis in range(width):
            scales[axis] = f32(1) / np.sqrt(own * variances[axis] + misfit + curvatures[axis])
            outward += (point[axis] * scales[axis]) ** 2
        # In many dimensions, moving straight out changes all of an item's distances at once.
        caution = f32(1) / np.sqrt(max(f32(1), f32(0.5 / _SAFE_CURVATURE) * own * outward))
        for axis in range(width):
            scale = scales[axis]
            force = (f32(n_answers) * slope[axis] + inward[axis]) * scale
            old_point[axis], old_momentum[axis] = point[axis], momentum[axis]
            momentum[axis], move = _baoab(momentum[axis], caution * force, _noise(first + axis))
            # The force averages to zero, and tells how far the point has strayed from the mean.
            sums[axis] += point[axis] - caution * scale * _limited(caution * force)
            point[axis] += caution * scale * move
            share = (own * variances[axis] + misfit) * scale * scale
            squares, shares = squares + share * force * force, shares + share
        stiffness[item] = max(_adapted(own, squares / shares), 1.0)


@kernel
def advance_scalars(
    state: Doubles,
    stiffness: Doubles,
    gradient: Doubles,
    n_answers: float,
    pull: Doubles,
    variances: Doubles,
    curvatures: Doubles,
    counter: int,
) -> None:
    """Move a vector, whose entries each have a stiffness of their own."""
    for at in range(len(stiffness)):
        scale = 1 / np.sqrt(stiffness[at])
        force = (n_answers * gradient[at] + pull[at]) * scale
        state[3, at], state[4, at] = state[0, at], state[1, at]
        state[1, at], move = _baoab(f32(state[1, at]), f32(force), _noise(counter + at))
        state[2, at] += state[0, at]
        state[0, at] += move * scale
        stiffness[at] = max(_adapted(stiffness[at], force * force), curvatures[at])
