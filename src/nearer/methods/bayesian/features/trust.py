"""How far to trust each block of features, learned while the chain warms up.

Near the chain's place, the answers act like a noisy measurement of each coordinate. How the
gradient changes with the place gives its noise, and where the gradient would vanish gives its
value. The weights are those under which such measurements are likeliest, as in a mixed model.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.labels import positions
from nearer.engine.protocol import Engine, Evaluation
from nearer.engine.wrapped import WrappedEngine
from nearer.methods.bayesian.features.mixed_model import (
    USUAL_ODDS,
    Doubles,
    Measurements,
    likeliest_odds,
)
from nearer.methods.bayesian.features.screening import are_relevant
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.methods.bayesian.model import prior_of
from nearer.model.feature_model import Projection
from nearer.solvers.sampler import Chain
from nearer.solvers.subspace import Matrix

_TRUSTING = 50.0  # odds
_ROUNDS, _LEAST_STEPS = 3, 12
_RANK, _AXES, _MOST_ITEMS = 48, 6, 3000  # that suffice to learn a few weights


def warm_up(
    chain: Chain, space: FeatureSpace | None, answers: Answers, n_steps: int, *, is_open: bool
) -> Projection | None:
    """Run the chain for about this many steps, and return what it learned of any features.

    It goes on under their prior, unless no block is clearly related to the answers. `is_open`
    says that few questions link some parts of the map.
    """
    if space is not None:
        rows = positions(answers.items, space.items)
        assert (rows >= 0).all()
        is_used = np.array([own.any() for own in space.sketches])
        if space.may_be_ignored:
            blocks = zip(space.sketches, space.blocks, strict=True)
            is_used = are_relevant(answers, [(own[rows], gaps[rows]) for own, (_, gaps) in blocks])
        if is_used.any():
            return _learn_weights(chain, space, rows, is_used, n_steps, is_open)
    chain.run(n_steps)
    return None if space is None else Projection.ignoring(len(space.blocks))


def _learn_weights(
    chain: Chain,
    space: FeatureSpace,
    rows: NDArray[np.intp],
    is_used: NDArray[np.bool_],
    n_steps: int,
    is_open: bool,
) -> Projection:
    sample = np.arange(0, len(rows), 1 + len(rows) // _MOST_ITEMS)
    reduction = space.reduced(is_used)
    basis, kernels = reduction.basis[rows[sample], :_RANK].astype(float), reduction.kernels(_RANK)
    # What the basis misses of a block, and its gaps, count as noise of each item's own.
    gaps = np.array([own for _, own in space.blocks])[is_used]
    missed = 1 - gaps.mean(axis=1) - np.trace(kernels, axis1=1, axis2=2) / len(space.items)
    noises = gaps[:, rows[sample]] + missed.clip(0)[:, None]
    log_odds = np.full(len(kernels), np.log(USUAL_ODDS / len(kernels)))

    def adopt(odds: Doubles) -> Projection:
        weights = np.zeros(len(is_used))
        weights[is_used] = odds / (1 + odds.sum())
        factors, residuals = space.projected(projection := reduction.projection(weights))
        centre = factors[rows].mean(axis=0)
        chain.set_prior("points", prior_of(factors[rows] - centre, residuals[rows]))
        return projection._replace(centre=centre)

    if is_open:  # or an arbitrary layout of the parts would count against the features
        adopt(np.full(len(kernels), _TRUSTING / len(kernels)))
        chain.run(n_steps)
    for _ in range(_ROUNDS):
        found = _measured(chain, max(n_steps // _ROUNDS, _LEAST_STEPS), sample)
        log_odds = likeliest_odds(found, basis, kernels, noises, log_odds)
        projection = adopt(np.exp(log_odds))
    chain.run(_LEAST_STEPS)
    return projection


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
