"""Simulated studies: random questions, answered from known points."""

from collections.abc import Sequence

import numpy as np

from nearer.data.answers import MAX_ANSWERS, MAX_ITEMS, Answers
from nearer.data.kinds import TRIPLET, Kind
from nearer.data.labels import Labels
from nearer.errors import InputError
from nearer.methods.settings import check_settings
from nearer.model.choice_model import Map
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import SQUARED_DISTANCE
from nearer.solvers.subspace import Matrix
from nearer.theory.triplets import random_triplets

_MOST_COORDINATES = 500_000_000


def random_points(
    n_items: int, dimension: int, random: np.random.Generator
) -> tuple[Labels, Matrix]:
    """Return numbered items and their points, x ~ N(0, I / (2d)) as in the paper."""
    check_settings(n_components=dimension)
    most_items = min(MAX_ITEMS, _MOST_COORDINATES // dimension)
    if not 3 <= n_items <= most_items:
        raise InputError(f"The number of items must be from 3 to {most_items:,}, not {n_items:,}.")
    return np.arange(n_items), random.normal(0, (2 * dimension) ** -0.5, (n_items, dimension))


def paper_observer(items: Labels, points: Matrix, scale: float = 1.0) -> Map:
    """Return a map that picks b over c for anchor a with odds exp(scale * (D_ac - D_ab))."""
    if not 0 < scale < 1e12:
        raise InputError(f"The scale must be above 0 and below 1e12, not {scale}.")
    return Map(items, np.asarray(points, np.float64) * scale**0.5, SQUARED_DISTANCE, LOGISTIC)


def simulate(
    truth: Map,
    n_answers: int,
    random: np.random.Generator,
    *,
    noise_free: bool = False,
    kinds: Sequence[Kind] = (TRIPLET,),
) -> Answers:
    """Answers to uniformly random questions about the items that have a position.

    Several `kinds` take turns.
    """
    if not 1 <= n_answers <= MAX_ANSWERS:
        raise InputError(
            f"The number of answers must be from 1 to {MAX_ANSWERS:,}, not {n_answers:,}."
        )
    placed = np.flatnonzero(~np.isnan(truth.points[:, 0])).astype(np.int32)
    width = max(kind.width for kind in kinds)
    if len(placed) < width:
        raise InputError(f"A question needs {width} items, and there are {len(placed)}.")
    rows = placed[random_triplets(len(placed), n_answers, random, width)]
    kind_of = (np.arange(n_answers) % len(kinds)).astype(np.uint16) if len(kinds) > 1 else None
    questions = Answers(truth.items, rows, kinds=tuple(kinds), kind_of=kind_of)
    return truth.answer(questions, None if noise_free else random)
