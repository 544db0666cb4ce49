"""What a design says of the map before anyone has answered.

Options that were drawn from an anchor's neighbours lie nearer to it than other items, and the
levels of a difference scale mostly rise. The answers cannot show either, as they only ever compare
what the design put before people.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nearer.data.answers import Answers
from nearer.data.study_design import StudyDesign, asked_pairs, question_graph
from nearer.engine.factory import engine_for
from nearer.engine.protocol import Engine, Evaluation
from nearer.engine.wrapped import WrappedEngine
from nearer.model import formulas
from nearer.model.elementary import f32
from nearer.model.geometry import centred, resized
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import log_distance
from nearer.runtime.jit import Floats, kernel
from nearer.solvers.subspace import Matrix

# Minus the log density of some points, and its gradient.
Energy = Callable[[Matrix], tuple[float, Matrix]]

_STRANGERS_PER_PAIR = 2
_NEARNESS = log_distance(0.05)._replace(gain=4.0)  # how sharply neighbours differ from strangers
_COST_OF_A_FALL, _SOFTNESS = 2.0, 0.3  # in nats and in mean steps of the scale
_LANDMARKS = 60


def _with_energy(energy: Energy, engine: Engine, points: Matrix, *model: Any) -> Evaluation:
    found, (value, slope) = engine.evaluate(points, *model), energy(points)
    np.add(found.gradient, slope / engine.n_answers, out=found.gradient)
    return Evaluation(found.loss + value / engine.n_answers, *found[1:])


def with_design_prior(engine: Engine, design: StudyDesign, random: np.random.Generator) -> Engine:
    """Return the engine with the design's prior, if the design has one."""
    if design.is_difference_scale:
        return WrappedEngine(engine, partial(_with_energy, _rising_energy))
    if design.is_among_neighbours:
        energy = _neighbour_energy(design.questions, random)
        return WrappedEngine(engine, partial(_with_energy, energy))
    return engine


def _rising_energy(points: Matrix) -> tuple[float, Matrix]:
    """Charge for each fall from one level to the next. A few answers outweigh that."""
    gradient = np.zeros(points.shape, np.float32)
    return _charge_falls(np.ascontiguousarray(points[:, 0], np.float32), gradient[:, 0]), gradient


@kernel
def _charge_falls(scale: Floats, gradient: Floats) -> float:
    trend = energy = 0.0
    for level in range(len(scale)):
        trend += (level - (len(scale) - 1) / 2) * scale[level]
    unit = math.copysign(_SOFTNESS * 12**0.5 / len(scale), trend)
    for level in range(1, len(scale)):
        loss, slope = formulas.logistic(f32((scale[level] - scale[level - 1]) / unit))
        energy += _COST_OF_A_FALL * _SOFTNESS * loss
        gradient[level] += _COST_OF_A_FALL * _SOFTNESS * slope / unit
        gradient[level - 1] -= _COST_OF_A_FALL * _SOFTNESS * slope / unit
    return energy


def _neighbour_energy(questions: Answers, random: np.random.Generator) -> Energy:
    """Return the loss of one implied answer for each option that an anchor was given.

    It says that the option is nearer than a stranger, who was never offered with that anchor.
    Only options that were picked count, since a design may pair a neighbour with a filler.
    """
    n_items = len(questions.items)
    offered, picked = (
        np.unique(pairs.astype(np.int64) @ [n_items, 1])
        for pairs in (asked_pairs(questions), questions.rows[:, :2])
    )
    anchors, options = np.divmod(picked.repeat(_STRANGERS_PER_PAIR), n_items)
    strangers = random.integers(n_items, size=len(anchors))
    is_stranger = (strangers != anchors) & ~np.isin(anchors * n_items + strangers, offered)
    if not is_stranger.any():
        return lambda points: (0.0, 0 * points)
    rows = np.column_stack([anchors, options, strangers])[is_stranger].astype(np.int32)
    engine, weight = engine_for(Answers(questions.items, rows)), len(rows) / _STRANGERS_PER_PAIR

    def energy(points: Matrix) -> tuple[float, Matrix]:
        loss, gradient, *_ = engine.evaluate(points, _NEARNESS, LOGISTIC)
        return weight * loss, weight * gradient

    return energy


def graph_map(
    questions: Answers, width: int, random: np.random.Generator, local: Matrix | None = None
) -> Matrix:
    """Return the classical scaling of the shortest paths along asked pairs, from some landmarks.

    Each pair counts as one step, or as its distance in a map that is right in each `local` patch.
    """
    from scipy.sparse.csgraph import dijkstra

    graph = question_graph(questions)
    landmarks = random.permutation(graph.shape[0])[:_LANDMARKS]
    if local is not None:
        heads = np.arange(len(local)).repeat(np.diff(graph.indptr))
        graph.data = np.linalg.norm(local[heads] - local[graph.indices], axis=1) + 1e-9
    paths = dijkstra(graph, indices=landmarks, unweighted=local is None).T
    paths[np.isinf(paths)] = paths[np.isfinite(paths)].max() + 1
    squares = centred(centred(paths**2).T).T
    axes, strengths, _ = np.linalg.svd(squares, full_matrices=False)
    points = resized((axes * np.sqrt(strengths))[:, :width], 1.0)
    # A little noise parts items with equal paths, and fills any axis that is missing.
    noise = 0.02 * random.standard_normal((len(points), width))
    return np.pad(points, ((0, 0), (0, width - points.shape[1]))) + noise
