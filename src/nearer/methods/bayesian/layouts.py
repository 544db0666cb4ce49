"""Other arrangements of a map's parts that fit the answers as well."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.study_design import StudyDesign, parts_of
from nearer.engine.protocol import Engine, Evaluation
from nearer.engine.wrapped import WrappedEngine
from nearer.methods.bayesian.dimension import Search
from nearer.methods.bayesian.mode import Mode
from nearer.methods.bayesian.model import new_chain, observer_model
from nearer.model.geometry import squared_norms
from nearer.runtime.jit import Floats
from nearer.solvers.sampler import Chain
from nearer.solvers.subspace import Matrix

_TRIES, _MOVES_PER_PART = 3, 8
_SHARE_OF_LINKS = 0.1
_MOST_OFFSET = 2.0  # the spread of the parts' centres, in spreads of the items within a part


def _shifted(offsets: Floats, engine: Engine, points: Matrix, *model: Any) -> Evaluation:
    """Evaluate the points moved, so that the prior centres each part on its offset."""
    return engine.evaluate(points + offsets, *model)


def other_layouts(
    engine: Engine, design: StudyDesign, fitted: Mode, random: np.random.Generator
) -> Iterator[tuple[Chain, Floats]]:
    """Yield new chains without end, each with the offsets to add to its points.

    A fit from scattered points turns and mirrors each part anew. It counts if its loss is as near
    the best as the posterior's draws are to one another.
    """
    search, parts = Search(engine, design, random), parts_of(design.questions)
    search.attempt(fitted.points, fitted.observer)
    leeway = 4 + fitted.points.size**0.5
    while True:
        for _ in range(_TRIES):
            mode, best = search.scattered(fitted.width), search.modes[fitted.width]
            if mode.loss < best.loss + leeway:
                break
        else:
            mode = best
        within, offsets = _moved_apart(engine, mode, parts, random)
        shifted = WrappedEngine(engine, partial(_shifted, offsets))
        yield new_chain(shifted, within, mode.observer, mode.width, random), offsets


def _moved_apart(
    engine: Engine, mode: Mode, parts: NDArray[np.intp], random: np.random.Generator
) -> tuple[Matrix, Floats]:
    """Shift whole parts by Metropolis steps. Return the points less their centres, and those.

    The prior alone would centre all parts on one spot, but parts are often kinds that lie apart.
    """
    model, sizes = observer_model(mode.observer), np.bincount(parts)
    centres = np.column_stack([np.bincount(parts, axis) / sizes for axis in mode.points.T])
    within, loss = mode.points - centres[parts], engine.evaluate(mode.points, *model).loss
    spread = _MOST_OFFSET * random.random() * within.std()
    for part in random.integers(len(sizes), size=_MOVES_PER_PART * len(sizes)):
        moved = centres.copy()
        moved[part] = random.normal(0, spread, mode.width)
        its_loss = engine.evaluate(within + moved[parts], *model).loss
        if (its_loss - loss) * engine.n_answers < random.exponential():
            centres, loss = moved, its_loss
    size = math.sqrt(squared_norms(within).mean()) or 1.0
    return within / size, (centres[parts] / size).astype(np.float32)


def align_parts(
    search: Search, answers: Answers, design: StudyDesign, dimension: int | None
) -> None:
    """Add maps to the search in which the parts were first turned to suit their few links.

    Those pull too weakly to turn a whole part, unless for a while they count for more.
    """
    is_link = np.concatenate(answers.map_parts(_are_links, parts_of(design.questions)))
    stress = max(_SHARE_OF_LINKS / max(is_link.mean(), 1e-6), 1)
    stressed = search.engine.reweighted(np.where(is_link, stress, 1))
    for _ in range(_TRIES):
        mode = Search(stressed, design, search.random).scattered(dimension or search.best.width)
        search.attempt(mode.points, mode.observer)
    if not dimension and search.best.width > 1:  # a part that was turned wrongly took an axis
        search.flattened(search.best, search.best.width - 1)


def _are_links(answers: Answers, parts: NDArray[np.intp]) -> NDArray[np.bool_]:
    return np.asarray(np.ptp(parts[answers.rows], axis=1) > 0)
