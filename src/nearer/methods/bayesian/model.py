"""The default model's observer, who turns distances into answers, and the model's priors.

An observer is four numbers: the log of the transform's slope at D = 1, its power, the log of its
offset, and the log odds that an answer is a guess. They refer to a map of mean squared norm 1.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.labels import Labels
from nearer.engine.protocol import Engine
from nearer.model import formulas
from nearer.model.choice_model import Map
from nearer.model.feature_prior import FeaturePrior
from nearer.model.geometry import resized
from nearer.model.losses import Loss
from nearer.model.priors import AxisShrinkagePrior, NormalPrior
from nearer.model.transforms import Transform
from nearer.runtime.jit import Floats
from nearer.solvers.parameters import Parameters
from nearer.solvers.sampler import Block, Chain
from nearer.solvers.subspace import Matrix

Observer = NDArray[np.float64]

POINTS_PRIOR = AxisShrinkagePrior(concentration=0.1)
OBSERVER_PRIOR = NormalPrior(means=[1.0, 0.3, -3.5, -3.2], spreads=[1.0, 0.5, 1.0, 1.0])
FIRST_OBSERVER = np.array([0.0, 0.3, -3.5, -3.2])  # vaguer than the mean, to fit a rough start

# Beyond these the likelihood is flat. Noise-free answers would lead past what float32 resolves.
_LOWEST, _HIGHEST = (-30.0, -2.0, -9.0, -30.0), (7.0, 2.5, 3.0, 3.0)


def observer_model(observer: NDArray[np.floating]) -> tuple[Transform, Loss]:
    """Return the transform and the link that an observer stands for."""
    return _model(_held_back(observer.tolist()))


def likelihood(engine: Engine, parameters: Parameters) -> tuple[float, dict[str, Any]]:
    """Return the mean loss, and its gradients in "points", "observer" and any "views"."""
    held = _held_back(given := parameters["observer"].tolist())
    transform, link = _model(held)
    found = engine.evaluate(parameters["points"], transform, link, parameters.get("views"))
    offset = transform.offset
    in_log_gain, in_power, in_offset, in_log_odds = found.observer_gradient
    slopes = np.array(
        (
            in_log_gain,
            in_power - in_log_gain * math.log1p(offset),
            offset * (in_offset + in_log_gain * (1 - transform.power) / (1 + offset)),
            in_log_odds,
        )
    )
    if held != given:
        slopes *= np.equal(held, given)
    return found.loss, {"points": found.gradient, "observer": slopes, "views": found.view_gradient}


def new_chain(
    engine: Engine, points: Matrix, observer: Observer, width: int, random: np.random.Generator
) -> Chain:
    """Return a chain over the posterior in `width` dimensions, which starts near these values."""
    transform, link = observer_model(observer)
    loss = engine.evaluate(points, transform, link).loss
    # An answer's information is about a third of its loss, and a typical D is 2.
    information = 1 + 2 * loss * transform.slope(2.0) ** 2 * engine.totals.exposure
    in_observer = 4 + np.array([0.5, 0.5, 0.02, 0.3 * link.lapse]) * loss * engine.n_answers
    # Noise, about as much as the answers leave open, fills any axis that is empty.
    spread = math.sqrt(0.1 / max(math.sqrt(information.mean()), width))
    points = np.pad(points[:, :width], ((0, 0), (0, max(width - points.shape[1], 0))))
    points += spread * (points.std(axis=0) < spread) * random.standard_normal(points.shape)
    blocks = {
        "points": Block(resized(points, 1.0), POINTS_PRIOR, information),
        "observer": Block(observer, OBSERVER_PRIOR, in_observer),
    }
    return Chain(engine, likelihood, blocks, random)


def prior_of(factors: Floats, residuals: Floats) -> FeaturePrior:
    """Return the prior of the points, for items whose features give these factors and residuals."""
    return FeaturePrior(factors, residuals, POINTS_PRIOR.concentration)


def current_map(chain: Chain, items: Labels) -> Map:
    """Return a copy of the map at which the chain stands."""
    points = chain.parameters["points"].astype(np.float64)
    return Map(items, points, *observer_model(chain.parameters["observer"]))


def _held_back(observer: Sequence[float]) -> list[float]:
    return list(map(min, map(max, observer, _LOWEST, strict=True), _HIGHEST, strict=True))


def _model(observer: Sequence[float]) -> tuple[Transform, Loss]:
    log_slope, power, log_offset, log_odds = observer
    offset = math.exp(log_offset)
    gain = math.exp(log_slope) * (1 + offset) ** (1 - power)
    link = Loss(formulas.LOGISTIC, lapse=1 / (1 + math.exp(-log_odds)))
    return Transform(formulas.POWER, gain, offset, power), link


def observer_of(fitted: Map) -> Observer:
    """Return a map's observer, for the map at a mean squared norm of 1.

    Other methods' maps say nothing of it.
    """
    transform, lapse = fitted.transform, fitted.link.lapse
    if transform.kind != formulas.POWER:
        return FIRST_OBSERVER
    size = max(float(np.nanvar(fitted.points, axis=0).sum()), 1e-6)
    logs = np.log([transform.slope(size) * size, transform.offset / size, lapse / (1 - lapse)])
    return np.array(_held_back(np.insert(logs, 1, transform.power).tolist()))


def at_unit_offset(points: Matrix, transform: Transform) -> tuple[NDArray[np.float64], Transform]:
    """Return the same model, rescaled so that h(D) = gain * ((1 + D)^power - 1) / power."""
    gain = transform.gain * transform.offset**transform.power
    return np.asarray(points, float) / math.sqrt(transform.offset), transform._replace(
        gain=gain, offset=1.0
    )
