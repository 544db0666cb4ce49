"""The posterior of a model in which people choose by the dot products of sparse weights.

Each weight is the square of a normal variable, so it is rarely far from zero and never below.
Each dimension learns its own variance, and those that the answers do not need fade out.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.engine.protocol import Engine
from nearer.model import formulas
from nearer.model.losses import Loss
from nearer.model.priors import NormalPrior, Pull
from nearer.model.transforms import DOT_PRODUCT
from nearer.runtime.jit import Floats
from nearer.solvers.parameters import Parameters
from nearer.solvers.sampler import Block, Chain

# Scarce answers can all be fitted, and without a bound the weights would then grow for ever.
_LEAST_VARIANCE, _MOST_VARIANCE = 1e-4, 1.0
_LAPSE_PRIOR = NormalPrior(means=[-3.2], spreads=[1.0])  # of its log odds, as in the default model
_STEPS_PER_DRAW = 5
_MOST_DRAWS, _LEAST_DRAWS, _DRAWS_TIMES_ANSWERS = 200, 60, 6e6
_HIGHEST_START = 2.0  # from far higher, wrong answers would pass for guesses, and pull no more


class Posterior(NamedTuple):
    """The mean of the sampled weights, and what the draws say of it."""

    weights: Floats
    signal: Floats  # the share of each dimension's variance that is between items, not draws
    doubt: float  # the variance over the draws of a typical pair's similarity


class _OwnVariances:
    """Normal values, with the likeliest variance for each column."""

    def pull(self, values: NDArray[Any], out: Pull) -> None:
        mean_squares = np.einsum("ij,ij->j", values, values) / len(values)
        out.variances[:] = np.minimum(mean_squares + _LEAST_VARIANCE, _MOST_VARIANCE)
        out.curvatures[:] = 1 / out.variances
        np.multiply(values, out.curvatures, out=out.gradient)


def _link(log_odds: NDArray[Any]) -> Loss:
    return Loss(formulas.LOGISTIC, lapse=float(1 / (1 + np.exp(-log_odds[0].clip(-30, 3)))))


def _likelihood(engine: Engine, parameters: Parameters) -> tuple[float, Parameters]:
    roots = parameters["roots"]
    found = engine.evaluate(roots * roots, DOT_PRODUCT, _link(parameters["lapse"]))
    in_lapse = np.array(found.observer_gradient[-1:])
    return found.loss, {"roots": 2 * roots * found.gradient, "lapse": in_lapse}


def sample_weights(engine: Engine, start: Floats, random: np.random.Generator) -> Posterior:
    """Run a chain from these weights on the engine's answers."""
    roots = np.sqrt(start.clip(0.01, _HIGHEST_START))
    blocks = {
        "roots": Block(roots, _OwnVariances(), 1 + engine.totals.exposure),
        "lapse": Block(np.array([-4.0]), _LAPSE_PRIOR, np.array([4 + 0.01 * engine.n_answers])),
    }
    chain = Chain(engine, _likelihood, blocks, random)
    # Small studies cost little. In rich ones the steps are short, so spare dimensions fade slowly.
    wanted = _DRAWS_TIMES_ANSWERS / engine.n_answers, engine.n_answers / engine.n_items / 2
    n_draws = int(np.clip(max(wanted), _LEAST_DRAWS, _MOST_DRAWS))
    chain.run(n_draws * _STEPS_PER_DRAW // 2)
    mean, mean_square = np.zeros_like(start), np.zeros_like(start)
    for _ in range(n_draws):
        chain.run(_STEPS_PER_DRAW)
        draw = np.square(chain.parameters["roots"])
        mean += draw / n_draws
        mean_square += draw * draw / n_draws
    signal = mean.var(axis=0) / (mean_square.mean(axis=0) - mean.mean(axis=0) ** 2 + 1e-12)
    doubt = np.sum(mean_square.mean(axis=0) ** 2 - np.square(mean).mean(axis=0) ** 2)
    return Posterior(mean, signal.astype(np.float32), float(doubt))
