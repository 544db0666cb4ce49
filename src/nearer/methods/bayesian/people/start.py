"""Where the chain of people's views starts: which axes they weigh, and how widely they vary.

Pooled answers say nothing of how a map is turned, but weights hold only on the right axes. To turn
all points takes thousands of their own steps, so a short chain first moves a rotation instead.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from nearer.engine.factory import engine_for
from nearer.engine.protocol import Engine
from nearer.methods.bayesian.model import OBSERVER_PRIOR
from nearer.methods.bayesian.people.views import (
    INFORMATION,
    first_loadings,
    normal_block,
    people_likelihood,
    view_blocks,
)
from nearer.methods.bayesian.settling import Settled
from nearer.solvers.parameters import Parameters
from nearer.solvers.sampler import Block, Chain
from nearer.solvers.subspace import Matrix

_AMPLE_ANSWERS, _AMPLE_PEOPLE = 100_000, 100
_STEPS = 150


def people_chain(
    settled: Settled, engine: Engine, owners: NDArray[np.int32], sizes: NDArray[np.float64]
) -> Chain:
    """Go on from the pooled chain, with a view for each of the engine's owners.

    `sizes` are their weighted numbers of answers.
    """
    pooled, random = settled.chain.parameters, settled.random
    few, few_sizes = _some_people(settled, owners, sizes) or (engine, sizes)
    loadings, count = first_loadings(pooled["points"].shape[1], random), settled.mode.width
    blocks = view_blocks(loadings, few_sizes) | {
        "turn": normal_block(np.zeros((count, count)), 1, INFORMATION * few.n_answers),
        "observer": Block(pooled["observer"], OBSERVER_PRIOR, np.full(4, 4 + 0.1 * few.n_answers)),
    }
    short = Chain(few, partial(turning_likelihood, pooled["points"].copy()), blocks, random)
    short.run(_STEPS)
    found = short.parameters
    pooled["points"][:, :count] @= _rotation(found["turn"])
    pooled["observer"][:] = found["observer"]
    blocks = view_blocks(found["loadings"].reshape(loadings.shape), sizes)
    return settled.chain.extended(engine, people_likelihood, blocks, random)


def _some_people(
    settled: Settled, owners: NDArray[np.int32], sizes: NDArray[np.float64]
) -> tuple[Engine, NDArray[np.float64]] | None:
    """Return the engine and the sizes of enough random owners, or None if that takes all."""
    order = settled.random.permutation(len(sizes))
    count = max(int(np.searchsorted(np.cumsum(sizes[order]), _AMPLE_ANSWERS)), _AMPLE_PEOPLE)
    count //= 1 + (settled.is_brief and count < len(sizes))
    if count >= len(sizes):
        return None
    places = np.argsort(order).astype(np.int32)[owners]
    part = settled.answers[is_taken := places < count]
    weights = settled.weights.of_rows(part)
    engine = engine_for(part, settled.plain.n_threads, weights, owners=places[is_taken])
    return engine, sizes[order[:count]]


def turning_likelihood(
    points: Matrix, engine: Engine, parameters: Parameters
) -> tuple[float, Parameters]:
    """Do as `people_likelihood` for fixed points, whose first axes the block "turn" rotates."""
    rotation, turned = _rotation(parameters["turn"]), points.copy()
    count = len(rotation)
    turned[:, :count] @= rotation
    loss, slopes = people_likelihood(engine, {**parameters, "points": turned})
    both = rotation + np.eye(count)
    in_skew = both.T @ (points[:, :count].T @ slopes["points"][:, :count]) @ both.T / 2
    return loss, {**slopes, "turn": (in_skew - in_skew.T).ravel() / 2}


def _rotation(turn: Matrix) -> Matrix:
    """Return Cayley's transform of the skew part of a flattened square matrix."""
    square = turn.reshape(round(turn.size**0.5), -1)
    skew, identity = (square - square.T) / 2, np.eye(len(square))
    return np.linalg.solve(identity - skew, identity + skew)
