"""From a settled chain to the one map that stands for it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearer.engine.factory import engine_for
from nearer.methods.bayesian.calibration import PredictedAnswers, calibrate
from nearer.methods.bayesian.layouts import spread_parts
from nearer.methods.bayesian.mode import Mode
from nearer.methods.bayesian.model import Observer, at_unit_offset, observer_model
from nearer.methods.bayesian.posterior import mean_map, sample
from nearer.methods.bayesian.settling import Settled
from nearer.model.choice_model import Map
from nearer.model.geometry import trend
from nearer.solvers.sampler import Chain
from nearer.solvers.subspace import Matrix

MOST_OF_THE_GAIN = 0.95
SHARE_OF_THE_MODE = 0.15  # the best map of `dimension_` axes, beside the mean of the wide chain


class Average(NamedTuple):
    """The mean of a chain's maps, and how it came about."""

    map: Map
    dimension: int
    log_losses: tuple[float, ...]  # of its first 1, 2, ... axes
    loss: float  # the mean over the weighted answers
    chain: Chain
    means: list[Matrix]  # of the chain's stretches
    is_settled: bool


def pooled_average(settled: Settled) -> Average:
    """Sample the chain, and return its mean map with the observer who suits that."""
    chain, least = settled.chain, settled.mode.width
    predicted = PredictedAnswers(chain.engine, settled.design, settled.n_stretches, settled.random)
    means, is_settled = sample(chain, predicted)
    points, observer, losses = calibrate(
        blended_mean(settled, means), engine_for(predicted.answers()), predicted.observers, least
    )
    # Features show more axes than the search of the answers alone found.
    is_open = settled.is_guided and not settled.given
    dimension = max(least, axes_that_count(losses) if is_open else 0)
    fitted = finished_map(settled, points, observer)
    loss = settled.plain.evaluate(fitted.points, fitted.transform, fitted.link).loss
    return Average(fitted, dimension, losses, loss, chain, means, is_settled)


def blended_mean(settled: Settled, means: list[Matrix]) -> Matrix:
    """Return the mean of the stretches' maps, with a little of the likeliest map."""
    is_alone = settled.given or settled.is_guided
    extras = [] if is_alone else [SHARE_OF_THE_MODE**0.5 * settled.mode.points]
    return mean_map(means, extras, settled.given or 2 * means[0].shape[1])


def finished_map(settled: Settled, points: Matrix, observer: Observer) -> Map:
    """Return the map of these points, laid out as the design asks and in the model's unit."""
    design, width = settled.design, settled.mode.width
    if design.is_difference_scale:
        points = points * math.copysign(1, trend(points))
    if design.may_be_open and not settled.is_guided:
        leading = Mode(points[:, :width], observer, 0.0)
        points[:, :width] = spread_parts(leading, settled.answers, design, settled.random)
    transform, link = observer_model(observer)
    return Map(settled.answers.items, *at_unit_offset(points, transform), link)


def axes_that_count(losses: Sequence[float]) -> int:
    """Return the fewest axes that give most of the map's gain over guessing."""
    gains = math.log(2) - np.array(losses)
    return 1 + int(np.argmax(gains >= MOST_OF_THE_GAIN * gains.max()))
