"""The default model's prior, and the scale that it works in.

The map has a mean squared norm near 1. Its axes share that variance by a Dirichlet distribution
that favours unequal shares, so axes that the answers do not need fade out. Given the shares, the
prior is a ridge on the points, as the paper's nuclear norm is, with lighter tails.

An observer is four numbers: the log of the transform's slope at D = 1, its power, the log of its
offset, and the log odds that an answer is a guess.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nearer.model.engine import Engine
from nearer.model.fitted import Map
from nearer.model.kernels import formulas
from nearer.model.kernels.jit import Floats
from nearer.model.losses import Loss
from nearer.model.transforms import Transform

Observer = NDArray[np.float64]

AXIS_CONCENTRATION = 0.1
SHELL = 1.5  # each item pays this times (its squared norm - 1)^2 / 4
OBSERVER_MEANS = np.array([1.0, 0.0, -3.5, -3.2])
OBSERVER_SPREADS = np.array([1.0, 0.5, 1.0, 1.0])
FIRST_OBSERVER = np.array([0.0, 0.3, -3.5, -3.2])  # vaguer than the mean, to fit a rough start

# Beyond these the likelihood is flat. Noise-free answers would lead past what float32 resolves.
_LOWEST, _HIGHEST = (-30.0, -2.0, -9.0, -30.0), (7.0, 2.5, 3.0, 3.0)


def observer_model(observer: NDArray[np.floating]) -> tuple[Transform, Loss]:
    return _model(_held_back(observer.tolist()))


def evaluate(
    engine: Engine, points: NDArray[np.floating], observer: NDArray[np.floating]
) -> tuple[float, Floats, Observer]:
    """The mean loss, and its gradients in the points and in the observer."""
    held = _held_back(given := observer.tolist())
    transform, link = _model(held)
    loss, gradient = engine.evaluate(points, transform, link)
    in_log_gain, in_power, in_offset, guesses = engine.observer_sums()
    offset = transform.offset
    slopes = np.array(
        (
            in_log_gain,
            in_power - in_log_gain * math.log1p(offset),
            offset * (in_offset + in_log_gain * (1 - transform.power) / (1 + offset)),
            link.lapse * engine.n_answers - guesses,
        )
    )
    if held != given:
        slopes *= np.equal(held, given)
    return loss, gradient, slopes / engine.n_answers


def _held_back(observer: Sequence[float]) -> list[float]:
    return list(map(min, map(max, observer, _LOWEST), _HIGHEST))


def _model(observer: Sequence[float]) -> tuple[Transform, Loss]:
    log_slope, power, log_offset, log_odds = observer
    offset = math.exp(log_offset)
    gain = math.exp(log_slope) * (1 + offset) ** (1 - power)
    link = Loss(formulas.LOGISTIC, lapse=1 / (1 + math.exp(-log_odds)))
    return Transform(formulas.POWER, gain, offset, power), link


def observer_of(fitted: Map) -> Observer:
    """For the map resized to a mean squared norm of 1. Other methods' maps say nothing of it."""
    transform, lapse = fitted.transform, fitted.link.lapse
    if transform.kind != formulas.POWER:
        return FIRST_OBSERVER
    size = max(float(np.nanvar(fitted.points, axis=0).sum()), 1e-6)
    logs = np.log([transform.slope(size) * size, transform.offset / size, lapse / (1 - lapse)])
    return np.array(_held_back(np.insert(logs, 1, transform.power).tolist()))


def at_unit_offset(
    points: NDArray[np.float64], transform: Transform
) -> tuple[NDArray[np.float64], Transform]:
    """The same model, rescaled so that h(D) = gain * ((1 + D)^power - 1) / power."""
    gain = transform.gain * transform.offset**transform.power
    return points / math.sqrt(transform.offset), transform._replace(gain=gain, offset=1.0)
