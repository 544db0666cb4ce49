"""How far to trust each block of features, learned while the chain warms up.

Near the chain's place, the answers act like a noisy measurement of each coordinate. How the
gradient changes with the place gives its noise, and where the gradient would vanish gives its
value. The weights are those under which such measurements are likeliest, as in a mixed model.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.labels import positions
from nearer.engine.protocol import Engine, Evaluation
from nearer.engine.wrapped import WrappedEngine
from nearer.methods.bayesian.features.screening import relevance
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.methods.bayesian.model import POINTS_PRIOR
from nearer.model.feature_model import Projection
from nearer.model.feature_prior import FeaturePrior
from nearer.runtime.jit import Floats
from nearer.solvers.sampler import Chain
from nearer.solvers.subspace import Matrix

Doubles = NDArray[np.float64]

_RELEVANT = 2.5  # standard errors
_ROUNDS, _NEWTON_STEPS, _LEAST_STEPS = 3, 2, 12
_RANK, _AXES, _MOST_ITEMS = 48, 6, 3000  # that suffice to learn a few weights
# Odds are a block's variance over that of the noise. Before any answer, their sum is about this.
_USUAL_ODDS, _DOUBT_OF_LOG_ODDS, _MOST_ODDS = 8.0, 1.5, 50.0
_LONGEST_STEP = 1.5


class Measurements(NamedTuple):
    """What the answers alone say of the strongest axes. Both have a row for each axis."""

    values: Doubles
    variances: Doubles


def warm_up(
    chain: Chain, space: FeatureSpace | None, answers: Answers, n_steps: int
) -> Projection | None:
    """Run the chain for about this many steps, and return what it learned of any features.

    It goes on under their prior, unless no block is clearly related to the answers.
    """
    if space is not None:
        rows = positions(answers.items, space.items)
        is_used = np.ones(len(space.blocks), bool)
        if space.may_be_ignored:
            is_used = relevance(answers, space.basis[rows], space.kernels()) > _RELEVANT
        if is_used.any():
            return _learn_weights(chain, space, rows, is_used, n_steps)
    chain.run(n_steps)
    return None if space is None else space.projection(np.zeros(len(space.blocks)))


def _learn_weights(
    chain: Chain,
    space: FeatureSpace,
    rows: NDArray[np.intp],
    is_used: NDArray[np.bool_],
    n_steps: int,
) -> Projection:
    sample = np.arange(0, len(rows), 1 + len(rows) // _MOST_ITEMS)
    basis = space.basis[rows[sample], :_RANK].astype(np.float64)
    kernels = space.kernels(_RANK)[is_used]
    # What the basis misses of a block, and its gaps, count as noise of each item's own.
    gaps = np.array([own for _, own in space.blocks])[is_used]
    missed = 1 - gaps.mean(axis=1) - np.trace(kernels, axis1=1, axis2=2) / len(space.items)
    noises = gaps[:, rows[sample]] + missed.clip(0)[:, None]
    log_odds = np.full(len(kernels), np.log(_USUAL_ODDS / len(kernels)))
    weights = np.zeros(len(is_used))
    for _ in range(_ROUNDS):
        found = _measured(chain, max(n_steps // _ROUNDS, _LEAST_STEPS), sample)
        log_odds = likeliest_odds(found, basis, kernels, noises, log_odds)
        weights[is_used] = np.exp(log_odds) / (1 + np.exp(log_odds).sum())
        projection = space.projection(weights.copy())
        factors, residuals = space.projected(projection)
        projection = projection._replace(centre=factors[rows].mean(axis=0))
        chain.set_prior("points", prior_of(factors[rows] - projection.centre, residuals[rows]))
    chain.run(_LEAST_STEPS)
    return projection


def prior_of(factors: Floats, residuals: Floats) -> FeaturePrior:
    """Return the default model's prior for items with these factors and residuals."""
    return FeaturePrior(factors, residuals, POINTS_PRIOR.concentration)


def _measured(chain: Chain, n_steps: int, sample: NDArray[np.intp]) -> Measurements:
    """Run the chain, and regress the gradient of the answers' loss on its place."""
    engine, places, slopes = chain.engine, list[Matrix](), list[Matrix]()

    def recorded(engine: Engine, points: Matrix, *model: Any) -> Evaluation:
        found = engine.evaluate(points, *model)
        places.append(points[sample])
        slopes.append(found.gradient[sample] * engine.n_answers)
        return found

    chain.run(n_steps // 3)  # to settle under a new prior
    chain.switch_to(WrappedEngine(engine, recorded))
    chain.run(n_steps - n_steps // 3)
    chain.switch_to(engine)
    mean: Doubles = np.array(places).mean(axis=0, dtype=np.float64)
    axes = np.linalg.eigh(mean.T @ mean)[1][:, ::-1][:, :_AXES]
    moves, pulls = (np.array(own) @ axes.astype(np.float32) for own in (places, slopes))
    moves -= moves.mean(axis=0)
    exposure = engine.totals.exposure[sample, None] + 1e-9
    rates = (moves * pulls).sum(axis=(0, 1)) / (exposure * np.square(moves).sum(axis=0)).sum(axis=0)
    precisions = exposure * rates.clip(1e-6)
    return Measurements((mean @ axes - pulls.mean(axis=0) / precisions).T, 1 / precisions.T)


def likeliest_odds(
    found: Measurements, basis: Doubles, kernels: Doubles, noises: Doubles, log_odds: Doubles
) -> Doubles:
    """Return better log odds, by Newton's method with the average information.

    An axis' measurements have the covariance s (I + sum of odds[b] K[b]) + diag(variances), where
    K[b] = basis kernels[b] basis' + diag(noises[b]), and s is the axis' own scale.
    """
    n_blocks, n_axes = len(kernels), len(found.values)
    # A first guess at each scale, from the variance beyond the noise, but no less than its error.
    precisions = 1 / (found.variances + np.median(found.values**2, axis=1, keepdims=True)) ** 2
    excess = np.average(found.values**2 - found.variances, axis=1, weights=precisions)
    scales = np.maximum(excess, np.sqrt(2 / precisions.sum(axis=1))) / (1 + np.exp(log_odds).sum())
    usual, logs = np.log(_USUAL_ODDS / n_blocks), np.concatenate([log_odds, np.log(scales)])
    holds = np.concatenate([np.full(n_blocks, _DOUBT_OF_LOG_ODDS**-2), np.full(n_axes, 0.25)])
    means = np.concatenate([np.full(n_blocks, usual), logs[n_blocks:]])
    for _ in range(_NEWTON_STEPS):
        slope, information = holds * (means - logs), np.diag(holds)
        odds = np.exp(logs[:n_blocks])
        for axis, scale in enumerate(np.exp(logs[n_blocks:])):
            parts, rests = scale * odds[:, None, None] * kernels, scale * odds[:, None] * noises
            parts = np.concatenate([parts, parts.sum(axis=0, keepdims=True)])
            rests = np.vstack([rests, scale + rests.sum(axis=0)])
            own = [*range(n_blocks), n_blocks + axis]
            gradient, curvature = _derivatives(
                found.values[axis], found.variances[axis], basis, parts, rests
            )
            slope[own] += gradient
            information[np.ix_(own, own)] += curvature
        step = np.linalg.solve(information, slope)
        logs += step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return logs[:n_blocks] - max(np.log(np.exp(logs[:n_blocks]).sum() / _MOST_ODDS), 0)


def _derivatives(
    values: Doubles, variances: Doubles, basis: Doubles, parts: Doubles, rests: Doubles
) -> tuple[Doubles, Doubles]:
    """Return the log-likelihood's gradient and average information in the logs of some factors.

    Factor k multiplies basis parts[k] basis' + diag(rests[k]). The last is the whole prior.
    """
    precisions = 1 / (variances + rests[-1])
    weighted = basis * precisions[:, None]
    gram = basis.T @ weighted
    inner = np.linalg.solve(np.eye(len(gram)) + parts[-1] @ gram, parts[-1])
    reach = weighted @ inner

    def solved(rows: Doubles) -> Doubles:
        return rows * precisions - rows @ reach @ weighted.T

    residuals = solved(values)
    changes = parts @ (residuals @ basis) @ basis.T + rests * residuals
    traces = np.tensordot(parts, gram - gram @ inner @ gram, 2)
    traces += rests @ (precisions - np.einsum("ij,ij->i", reach, weighted))
    return (changes @ residuals - traces) / 2, solved(changes) @ changes.T / 2
