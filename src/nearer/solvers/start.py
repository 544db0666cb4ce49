"""First maps, computed from the answers alone.

Count how often each pair was picked, less how often it was passed over. Up to noise, that matrix
of net votes falls with distance, so classical scaling of it is already near the optimum. It saves
most iterations and avoids the folded maps that random starts get stuck in.
"""

import math

import numpy as np

from nearer.engine.objective import Objective
from nearer.engine.protocol import Engine
from nearer.model.geometry import principal_axes, resized, squared_norms
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import SQUARED_DISTANCE
from nearer.solvers.subspace import Matrix, Subspace, fixed_probes, orthonormal

_SPARE_DIMENSIONS = 2
_LEAST_PROBES = 8
_MOST_CRAMPED_DIMENSION = 6  # above it, local minima are rare
_CLEAR_GAP = 0.5  # the first axis left out, as a share of the last one kept
_CLEAR_GAP_WITHOUT_ANCHORS = 0.75  # such votes have a false axis: the distance from the centre
_FEW_ITEMS = 50  # so few can get stuck in one another's way
_WEAK_AXIS = 0.35  # of the first; a weaker one may be only a bend of it
_AMPLE_ANSWERS_PER_COORDINATE = 30
_MANY_ITEMS, _PLAIN_PER_ITEM = 1000, 150


def spectral_starts(engine: Engine, dimension: int, seed: int = 0) -> list[Matrix]:
    """One start, and a second with spare dimensions if few answers or unclear axes call for it.

    Their mean squared norm is about 1.
    """
    # Spare probes speed the iteration up, but may double the width of the kernels' vectors.
    n_spare = 0 if _is_plain(engine) and dimension > _MOST_CRAMPED_DIMENSION else _SPARE_DIMENSIONS
    probes = fixed_probes(engine.n_items, max(dimension + n_spare, _LEAST_PROBES), seed)
    votes, axes = _leading_axes(engine, probes)
    gap = (
        _CLEAR_GAP
        if not engine.totals.n_unanchored or engine.n_items <= _FEW_ITEMS
        else _CLEAR_GAP_WITHOUT_ANCHORS
    )
    is_clear = (
        engine.n_answers > _AMPLE_ANSWERS_PER_COORDINATE * engine.n_items * dimension
        and len(votes) > dimension
        and votes[dimension - 1] > max(votes[dimension] / gap, _WEAK_AXIS * votes[0])
    )
    starts = []
    for width in sorted({dimension, dimension if is_clear else _widened(dimension, len(axes))}):
        # A little noise parts items with equal votes, and fills dimensions left empty.
        start = 0.01 / math.sqrt(width) * probes[:, :width]
        start[:, : axes.shape[1]] += resized(axes[:, :width], 1.0)
        starts.append(start)
    return starts


def spare_starts(engine: Engine, dimension: int) -> list[Matrix]:
    """More, where votes are known to mislead and another start costs little.

    Difference scaling shows stimuli in their physical order, which folds the map of its votes. So
    one start puts the items on a line, in the order of their labels.
    """
    n_items = engine.n_items
    if n_items > _FEW_ITEMS or (not engine.totals.n_unanchored and dimension > 1):
        return []
    line = 0.1 / math.sqrt(dimension) * fixed_probes(n_items, dimension)
    line[:, 0] = np.linspace(-1.7, 1.7, n_items)
    numbers = () if not engine.totals.n_unanchored else range(3)
    return [line, *(scattered_start(2**32 + number, n_items, dimension) for number in numbers)]


def scattered_start(number: int, n_items: int, dimension: int) -> Matrix:
    """One of a fixed sequence of random maps of mean squared norm 1, with spare dimensions."""
    shape = n_items, _widened(dimension, n_items)
    return resized(np.random.default_rng(number).standard_normal(shape), 1.0)


def off_the_saddle(start: Matrix, size: float) -> Matrix:
    """A user's start, enlarged if tiny and thickened if flat: there the gradient vanishes."""
    axes: Matrix = principal_axes(start)
    if squared_norms(axes).mean() < 1e-2 * size:
        axes = resized(axes, 0.1 * size)
    spreads = axes.std(axis=0)
    return axes + fixed_probes(*axes.shape) * np.where(
        spreads < 1e-3 * spreads[0], 0.05 * spreads[0], 0
    )


def _is_plain(engine: Engine) -> bool:
    """Whether the votes of a large study stand so far above their noise that less care will do."""
    return engine.n_items >= _MANY_ITEMS and engine.n_answers >= _PLAIN_PER_ITEM * engine.n_items


def _widened(dimension: int, n_items: int) -> int:
    if dimension > _MOST_CRAMPED_DIMENSION:
        return dimension
    return min(dimension + _SPARE_DIMENSIONS, n_items - 1)


def _leading_axes(engine: Engine, probes: Matrix) -> tuple[Matrix, Matrix]:
    """Eigenvalues of the centred votes, the highest first, and coordinates along each."""
    n_items = engine.n_items
    # With all points at the origin, the logistic loss weighs each pair by its net votes.
    laplacian = Objective(engine, SQUARED_DISTANCE, LOGISTIC).linearize(np.zeros((n_items, 1)))[1]
    degrees = (engine.totals.net_votes / engine.n_answers)[:, None]
    # Evening out exposure keeps the eigenvectors from settling on the most asked-about items.
    shares = engine.totals.exposure / engine.totals.exposure.sum()
    stretch = shares[:, None] ** -0.5
    constant = 1 / stretch

    def without_constant(vectors: Matrix) -> Matrix:
        return vectors - constant @ (constant.T @ vectors)

    def votes_times(vectors: Matrix) -> Matrix:
        points = vectors * stretch
        return without_constant((degrees * points - laplacian(points)) * stretch)

    vectors = without_constant(probes)
    for _ in range(math.ceil(math.log(n_items) / (3 if _is_plain(engine) else 2.2))):
        vectors = orthonormal(votes_times(votes_times(vectors)))
    votes, directions = np.linalg.eigh(Subspace(vectors, votes_times(vectors)).compressed())
    # An axis with negative votes has no place in a Euclidean map, so it starts out thin.
    lengths = np.sqrt(np.maximum(votes, 0.01 * np.abs(votes)))
    return votes[::-1], (vectors @ (directions * lengths) * stretch)[:, ::-1]
