"""Every transform and every loss, written once, with its derivative.

Each formula takes a float32 inside a kernel, or a float64 array in Python. A loss is a function
of an answer's margin: h(D) of the pair passed over, minus h(D) of the pair picked.
"""

from typing import Any

import numpy as np

from nearer.model.elementary import at_least, exp, f32, log, log1p
from nearer.runtime.jit import stage

LINEAR, LOGARITHMIC, ROOT, POWER, PRODUCT = range(5)
LOGISTIC, HINGE, SQUARED_HINGE, TABULATED = range(4)


@stage
def _between(least: Any, x: Any, most: Any) -> Any:
    return -at_least(-at_least(x, least), -most)


@stage
def linear(distance: Any, gain: Any, offset: Any) -> tuple[Any, Any]:
    """Return gain * (D + offset), and its derivative."""
    return gain * (distance + offset), gain


@stage
def logarithmic(distance: Any, gain: Any, offset: Any) -> tuple[Any, Any]:
    """Return gain * log(D + offset), and its derivative."""
    return gain * log(distance + offset), gain / (distance + offset)


@stage
def root(distance: Any, gain: Any, offset: Any) -> tuple[Any, Any]:
    """Return gain * sqrt(D + offset), and its derivative."""
    length = np.sqrt(distance + offset)
    return gain * length, f32(0.5) * gain / length


@stage
def power(distance: Any, gain: Any, offset: Any, exponent: Any) -> tuple[Any, Any, Any]:
    """Return Box and Cox's transform, the logarithm at 0, and its derivatives in D and
    `exponent`.
    """
    logarithm = log(distance + offset)
    x = exponent * logarithm
    raised, is_small = exp(x), f32(np.abs(x) < 0.25)
    # (exp(x) - 1) / x and its derivative, by their series where the difference loses its digits.
    inverse = (f32(1) - is_small) / (x + is_small)
    tail = f32(1 / 24) + x * (f32(1 / 120) + x * (f32(1 / 720) + x * f32(1 / 5040)))
    ratio = (raised - f32(1)) * inverse + is_small * (
        f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x * tail))
    )
    bend = (raised - ratio) * inverse + is_small * (
        f32(1 / 2) + x * (f32(1 / 3) + x * (f32(1 / 8) + x * f32(1 / 30)))
    )
    return (
        gain * logarithm * ratio,
        gain * raised / (distance + offset),
        gain * logarithm * logarithm * bend,
    )


def power_alone(distance: Any, gain: float, offset: float, exponent: float) -> Any:
    """Return the first of `power` in a fifth of the time, in Python and for any exponent but 0."""
    return gain / exponent * np.expm1(exponent * np.log(distance + offset))


@stage
def logistic(margin: Any) -> tuple[Any, Any]:
    """Return log(1 + exp(-margin)), and its derivative."""
    tail = exp(-np.abs(margin))
    slope = -at_least(tail, f32(margin < 0)) / (f32(1) + tail)
    return at_least(-margin, f32(0)) + log1p(tail), slope


@stage
def hinge(margin: Any, wanted: Any, rounding: Any) -> tuple[Any, Any]:
    """Return the hinge and its derivative, with a parabola of width `rounding` for its corner."""
    shortfall = wanted - margin
    pull = _between(f32(0), shortfall / rounding + f32(0.5), f32(1))
    return pull * (shortfall + f32(0.5) * rounding * (f32(1) - pull)), -pull


@stage
def squared_hinge(margin: Any, wanted: Any) -> tuple[Any, Any]:
    """Return the squared shortfall from the `wanted` margin, and its derivative."""
    shortfall = at_least(wanted - margin, f32(0))
    return shortfall * shortfall, f32(-2) * shortfall


@stage
def tabulated(margin: Any, unit: Any, reach: Any, cubics: Any) -> tuple[Any, Any]:
    """A cubic spline in asinh(margin / unit). Straight below -`reach`, and level above it."""
    inside = _between(-reach, margin, reach)
    pieces = f32(cubics.shape[1])
    density = f32(0.5) * pieces / _asinh(reach / unit)[0]
    warped, warp_slope = _asinh(inside / unit)
    place = f32(0.5) * pieces + density * warped
    piece = np.uint32(np.fmin(np.fmax(place, f32(0)), pieces - f32(1)))  # in range even for NaN
    t = place - f32(piece)
    a, b, c, d = cubics[0, piece], cubics[1, piece], cubics[2, piece], cubics[3, piece]
    slope = ((f32(3) * a * t + f32(2) * b) * t + c) * density * warp_slope / unit
    return ((a * t + b) * t + c) * t + d - slope * at_least(inside - margin, f32(0)), slope


@stage
def _asinh(x: Any) -> tuple[Any, Any]:
    hypotenuse = np.sqrt(f32(1) + x * x)
    return np.copysign(log(np.abs(x) + hypotenuse), x), f32(1) / hypotenuse
