"""The studies that the benchmarks run on, and plain float64 measures of a map."""

from pathlib import Path
from typing import NamedTuple

import _tests_path  # noqa: F401
import numpy as np
from known_truth import margins

import nearer
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.model.choice_model import Map
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import SQUARED_DISTANCE

TIDY = Path(__file__).resolve().parents[2] / "shared" / "data" / "tidy"
REAL_SETS = ("glyphs16 fruit30 faces36 shoes85 materials100 fruit300 music400").split()  # noqa: SIM905

# Items, dimension, answers, and the variance of the points as a multiple of the paper's.
SIZES = [
    (64, 2, 10_000, 1),
    (100, 4, 100_000, 4),
    (1_000, 10, 500_000, 4),
    (1_854, 16, 1_000_000, 4),
    (10_000, 4, 2_000_000, 4),
]


class Study(NamedTuple):
    name: str
    dimension: int
    training: np.ndarray
    held_out: np.ndarray
    true_trace: float | None = None


def simulated(row: int, seed: int) -> Study:
    n_items, dimension, n_answers, scale = SIZES[row]
    random = np.random.default_rng([seed, row])
    truth = paper_observer(*random_points(n_items, dimension, random), scale)
    training, held_out = (
        simulate(truth, count, random).rows.astype(np.int64) for count in (n_answers, 100_000)
    )
    trace = float(truth.points.var(axis=0).sum() * n_items)
    return Study(f"{n_items:,}, {dimension}, {n_answers:,}", dimension, training, held_out, trace)


def real(name: str, seed: int) -> Study:
    answers = nearer.read(TIDY / f"{name}.csv")
    held = held_rows(answers, np.random.default_rng(seed), 0.2)
    rows = answers.rows.astype(np.int64)
    return Study(name, 2, rows[~held], rows[held])


def logistic_loss(points: np.ndarray, rows: np.ndarray) -> float:
    return float(np.logaddexp(0, -margins(points, rows)).mean())


def accuracy(points: np.ndarray, study: Study) -> float:
    """On the held-out answers. One about an item without training answers counts half."""
    seen = np.unique(study.training)
    known = np.full((max(len(points), study.held_out.max() + 1), points.shape[1]), np.nan)
    known[seen] = points[seen]
    return float(np.sign(np.nan_to_num(margins(known, study.held_out))).mean() + 1) / 2


def held_rows(answers: nearer.Answers, random: np.random.Generator, share: float) -> np.ndarray:
    """A mask of this share of the rows, in which those of one `question` stay together."""
    groups = np.arange(len(answers)) if answers.question is None else answers.question.groups()
    groups = np.unique(groups, return_inverse=True)[1]
    return (random.permutation(groups.max() + 1) < share * (groups.max() + 1))[groups]


def split(name: str, seed: int, share: float = 0.2) -> tuple[nearer.Answers, nearer.Answers]:
    """A real study's answers to learn from, shuffled, and a share of its questions to test on."""
    answers, random = nearer.read(TIDY / f"{name}.csv"), np.random.default_rng(seed)
    is_held = held_rows(answers, random, share)
    return answers[random.permutation(np.flatnonzero(~is_held))], answers[is_held]


def accuracy_of(points: np.ndarray, answers: nearer.Answers) -> float:
    """From distances alone, for any kind of question. An item without a position scores chance."""
    return Map(answers.items, points, SQUARED_DISTANCE, LOGISTIC).accuracy(answers)
