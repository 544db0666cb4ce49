"""Simulated studies: random questions, answered from known points."""

import numpy as np

from nearer.answers import MAX_ANSWERS, MAX_ITEMS, Answers
from nearer.errors import InputError
from nearer.labels import Labels
from nearer.model.fitted import Map
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import SQUARED_DISTANCE
from nearer.solvers.subspace import Matrix
from nearer.study.settings import check_settings
from nearer.theory.triplets import random_triplets

_MOST_COORDINATES = 500_000_000


def random_points(
    n_items: int, dimension: int, random: np.random.Generator
) -> tuple[Labels, Matrix]:
    """Numbered items at the paper's points, x ~ N(0, I / (2d))."""
    check_settings(n_components=dimension)
    most_items = min(MAX_ITEMS, _MOST_COORDINATES // dimension)
    if not 3 <= n_items <= most_items:
        raise InputError(f"The number of items must be from 3 to {most_items:,}, not {n_items:,}.")
    return np.arange(n_items), random.normal(0, (2 * dimension) ** -0.5, (n_items, dimension))


def paper_observer(items: Labels, points: Matrix, scale: float = 1.0) -> Map:
    """Picks b over c for anchor a with probability 1 / (1 + exp(scale * (D_ab - D_ac)))."""
    if not 0 < scale < 1e12:
        raise InputError(f"The scale must be above 0 and below 1e12, not {scale}.")
    return Map(items, np.asarray(points, np.float64) * scale**0.5, SQUARED_DISTANCE, LOGISTIC)


def simulate(
    truth: Map, n_answers: int, random: np.random.Generator, *, noise_free: bool = False
) -> Answers:
    """Answers to uniformly random questions about the items that have a position."""
    if not 1 <= n_answers <= MAX_ANSWERS:
        raise InputError(
            f"The number of answers must be from 1 to {MAX_ANSWERS:,}, not {n_answers:,}."
        )
    placed = np.flatnonzero(~np.isnan(truth.points[:, 0])).astype(np.int32)
    if len(placed) < 3:
        raise InputError(f"A question needs three items, and there are {len(placed)}.")
    questions = Answers(truth.items, placed[random_triplets(len(placed), n_answers, random)])
    verdicts = truth.margins(questions)
    if not noise_free:
        verdicts = truth.probabilities(verdicts)[:, 0] - random.random(n_answers)
    return questions.reordered(verdicts >= 0)
