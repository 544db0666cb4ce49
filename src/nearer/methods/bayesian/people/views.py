"""The model of how people's views vary, as further blocks of a chain.

A view is a weight on each axis and a sharpness. Their logs are normal across people, with a spread
of their own and a few common factors, so that one who favours an axis may tend to neglect another.
Spreads and factors are sampled too, which shrinks the views as far as people prove alike. Each
column of views is scaled to a mean of 1, so the points remain the average person's map.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.engine.protocol import Engine
from nearer.methods.bayesian.model import likelihood
from nearer.model.priors import NormalPrior
from nearer.runtime.jit import Floats
from nearer.solvers.parameters import Parameters
from nearer.solvers.sampler import Block
from nearer.solvers.subspace import Matrix

_FACTORS = 3
_USUAL_SPREAD, _FIRST_SPREAD, _FIRST_LOADING = 0.5, 0.3, 0.1
_MOST_LOG = 12.0  # keeps a wild step finite
INFORMATION = 0.01  # of an answer about a standard score, as a first guess


def first_loadings(width: int, random: np.random.Generator) -> Matrix:
    """Return a start for the spread of each column of views, above its loading on each factor."""
    loadings = random.normal(0, _FIRST_LOADING, (1 + _FACTORS, width + 1))
    loadings[0] = _FIRST_SPREAD
    return loadings


def view_blocks(loadings: Matrix, sizes: NDArray[Any]) -> dict[str, Block]:
    """Return the blocks of people with these numbers of answers, who all start as average."""
    information = INFORMATION * sizes[:, None]
    return {
        "own": normal_block(np.zeros((len(sizes), loadings.shape[1])), 1, information),
        "shared": normal_block(np.zeros((len(sizes), _FACTORS)), 1, information),
        "loadings": normal_block(loadings, _USUAL_SPREAD, 3 * information.sum()),
    }


def normal_block(start: Matrix, spread: float, information: Any) -> Block:
    """Return a block of the flattened `start`, whose entries are normal around zero."""
    prior = NormalPrior(np.zeros(start.size), np.full(start.size, spread))
    return Block(
        start.ravel(), prior, np.broadcast_to(information + spread**-2, start.shape).ravel()
    )


def views_of(parameters: Parameters) -> Floats:
    """Return a row for each person, as `Engine.evaluate` takes them."""
    own, shared, loadings = _unpacked(parameters)
    logs = own * loadings[0] + shared @ loadings[1:]
    views = np.exp(logs.clip(-_MOST_LOG, _MOST_LOG), dtype=np.float32)
    return views / _mean(views)


def people_likelihood(engine: Engine, parameters: Parameters) -> tuple[float, Parameters]:
    """Return the mean loss of the owners' answers, and its gradient in every block."""
    views, (own, shared, loadings) = views_of(parameters), _unpacked(parameters)
    loss, slopes = likelihood(engine, {**parameters, "views": views})
    in_logs = slopes["views"]
    in_logs[:, :-1] *= views[:, :-1]
    in_logs = (in_logs - views * _mean(in_logs)).astype(np.float64)
    return loss, slopes | {
        "own": (in_logs * loadings[0]).ravel(),
        "shared": (in_logs @ loadings[1:].T).ravel(),
        "loadings": np.vstack([np.einsum("pk,pk->k", own, in_logs), shared.T @ in_logs]).ravel(),
    }


def _unpacked(parameters: Parameters) -> tuple[Matrix, Matrix, Matrix]:
    loadings = parameters["loadings"].reshape(1 + _FACTORS, -1)
    own = parameters["own"].reshape(-1, loadings.shape[1])
    return own, parameters["shared"].reshape(-1, _FACTORS), loadings


def _mean(rows: Floats) -> Floats:
    return np.full(len(rows), 1 / len(rows), np.float32) @ rows
