"""Every transform and every loss, written once, with its derivative.

Each formula takes a float32 inside a kernel, or a float64 array in Python. A loss is a function
of an answer's margin: h(D) of the pair passed over, minus h(D) of the pair picked.
"""

from typing import Any

import numpy as np

from nearer.model.kernels.elementary import decay, f32, log, log1p
from nearer.model.kernels.jit import formula

LINEAR, LOGARITHMIC, ROOT = range(3)
LOGISTIC, HINGE, SQUARED_HINGE, TABULATED = range(4)


@formula
def linear(distance: Any, gain: Any, offset: Any) -> tuple[Any, Any]:
    return gain * (distance + offset), gain


@formula
def logarithmic(distance: Any, gain: Any, offset: Any) -> tuple[Any, Any]:
    return gain * log(distance + offset), gain / (distance + offset)


@formula
def root(distance: Any, gain: Any, offset: Any) -> tuple[Any, Any]:
    length = np.sqrt(distance + offset)
    return gain * length, f32(0.5) * gain / length


@formula
def logistic(margin: Any) -> tuple[Any, Any]:
    tail = decay(margin)
    slope = -np.maximum(tail, f32(margin < 0)) / (f32(1) + tail)
    return np.maximum(-margin, f32(0)) + log1p(tail), slope


@formula
def hinge(margin: Any, wanted: Any, rounding: Any) -> tuple[Any, Any]:
    """The hinge, with its corner replaced by a parabola of width `rounding`."""
    shortfall = wanted - margin
    pull = np.minimum(np.maximum(shortfall / rounding + f32(0.5), f32(0)), f32(1))
    return pull * (shortfall + f32(0.5) * rounding * (f32(1) - pull)), -pull


@formula
def squared_hinge(margin: Any, wanted: Any) -> tuple[Any, Any]:
    shortfall = np.maximum(wanted - margin, f32(0))
    return shortfall * shortfall, f32(-2) * shortfall


@formula
def tabulated(margin: Any, unit: Any, reach: Any, cubics: Any) -> tuple[Any, Any]:
    """A cubic spline on an even grid of ±log(1 + |margin| / unit), straight past ±`reach`."""
    inside = np.minimum(np.maximum(margin, -reach), reach)
    pieces = f32(cubics.shape[1])
    density = f32(0.5) * pieces / log(f32(1) + reach / unit)
    place = f32(0.5) * pieces + np.copysign(density * log(f32(1) + np.abs(inside) / unit), inside)
    piece = np.uint32(np.fmin(np.fmax(place, f32(0)), pieces - f32(1)))
    t = place - f32(piece)
    a, b, c, d = cubics[0][piece], cubics[1][piece], cubics[2][piece], cubics[3][piece]
    slope = ((f32(3) * a * t + f32(2) * b) * t + c) * density / (unit + np.abs(inside))
    return ((a * t + b) * t + c) * t + d + slope * (margin - inside), slope
