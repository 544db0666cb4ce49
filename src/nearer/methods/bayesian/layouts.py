"""Other arrangements of a map's parts that fit the answers as well."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.study_design import StudyDesign, parts_of
from nearer.engine.factory import engine_for
from nearer.engine.protocol import Engine, Evaluation
from nearer.engine.wrapped import WrappedEngine
from nearer.methods.bayesian.dimension import Search
from nearer.methods.bayesian.mode import Mode
from nearer.methods.bayesian.model import new_chain, observer_model
from nearer.model.geometry import centred, squared_norms, standard_pose
from nearer.runtime.jit import Floats
from nearer.solvers.sampler import Chain
from nearer.solvers.subspace import Matrix

_TRIES, _MOVES_PER_PART = 3, 24
_LAYOUTS_COMPARED, _CLEARLY_WIDER = 3, 1.3
_SHARE_OF_LINKS = 0.1
_OFFSETS = (0.3, 10.0)  # the spread of the parts' centres, in spreads of the items within a part


def _shifted(offsets: Floats, engine: Engine, points: Matrix, *model: Any) -> Evaluation:
    """Evaluate the points moved, so that the prior centres each part on its offset."""
    return engine.evaluate(points + offsets, *model)


def other_layouts(
    engine: Engine, answers: Answers, design: StudyDesign, fitted: Mode, random: np.random.Generator
) -> Iterator[tuple[Chain, Floats]]:
    """Yield new chains without end, each with the offsets to add to its points.

    A fit from scattered points turns and mirrors each part anew. It counts if its loss is as near
    the best as the posterior's draws are to one another.
    """
    search, parts = Search(engine, design, random), parts_of(design.questions)
    search.attempt(fitted.points, fitted.observer)
    links, leeway = _links(answers, parts), 4 + fitted.points.size**0.5
    while True:
        for _ in range(_TRIES):
            mode, best = search.scattered(fitted.width), search.modes[fitted.width]
            if mode.loss < best.loss + leeway:
                break
        else:
            mode = best
        within, offsets = _moved_apart(links, mode, parts, random)
        shifted = WrappedEngine(engine, partial(_shifted, offsets))
        yield new_chain(shifted, within, mode.observer, mode.width, random), offsets


def _moved_apart(
    links: Engine | None, mode: Mode, parts: NDArray[np.intp], random: np.random.Generator
) -> tuple[Matrix, Floats]:
    """Shift whole parts by Metropolis steps. Return the points less their centres, and those.

    The prior alone would centre all parts on one spot, but parts are often kinds that lie apart.
    So their centres have a spread of their own, and only the answers that link them can tell it.
    """
    model, centres = observer_model(mode.observer), _centres(mode.points, parts)
    within = mode.points - centres[parts]

    def loss_at(centres: Matrix) -> float:
        points = within + centres[parts]
        return links.evaluate(points, *model).loss * links.n_answers if links else 0.0

    def new_spread() -> float:
        return float(within.std() * np.exp(random.uniform(*np.log(_OFFSETS))))

    loss, spread = loss_at(centres), max(float(centres.std()), _OFFSETS[0] * within.std())
    for part in random.integers(-1, len(centres), size=_MOVES_PER_PART * len(centres)):
        its_spread = new_spread() if part < 0 else spread
        moved = centres * its_spread / spread
        if part >= 0:
            moved[part] = random.normal(0, spread, mode.width)
        if (its_loss := loss_at(moved)) - loss < random.exponential():
            centres, loss, spread = moved, its_loss, its_spread
    size = math.sqrt(squared_norms(within).mean()) or 1.0
    return within / size, (centres[parts] / size).astype(np.float32)


def spread_parts(
    fitted: Mode, answers: Answers, design: StudyDesign, random: np.random.Generator
) -> Matrix:
    """Return the points with their parts as little further apart as the linking answers allow."""
    parts = parts_of(design.questions)
    links = _links(answers, parts)
    layouts = [_moved_apart(links, fitted, parts, random) for _ in range(_LAYOUTS_COMPARED)]
    within, offsets = min(layouts, key=lambda own: float(centred(own[1]).std()))
    points = within + offsets
    points *= np.linalg.norm(
        fitted.points - _centres(fitted.points, parts)[parts]
    ) / np.linalg.norm(within)
    is_wider = centred(points).std() > _CLEARLY_WIDER * fitted.points.std()
    return standard_pose(points) if is_wider else fitted.points


def _centres(points: Matrix, parts: NDArray[np.intp]) -> Matrix:
    return np.column_stack([np.bincount(parts, axis) / np.bincount(parts) for axis in points.T])


def _links(answers: Answers, parts: NDArray[np.intp]) -> Engine | None:
    """Return an engine for the answers that are about several parts, if there are any."""
    is_link = np.concatenate(answers.map_parts(_are_links, parts))
    return engine_for(answers[is_link].in_memory()) if is_link.any() else None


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
