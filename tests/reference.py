"""The model in plain float64 NumPy, written apart from the package, and data to test it on."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.special import expit

import nearer

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"


def real_file(name):
    return _public(DATA / "tidy" / f"{name}.csv")


def real_export(name):
    return _public(DATA / "exports" / name)


def _public(path):
    if not path.exists():
        pytest.skip(f"the public study {path.name} is not in ../shared/data")
    return path


def real_answers(name):
    return nearer.read(real_file(name))


def distances(points, rows):
    """Squared distances from each anchor to its near and its far item."""
    anchor, near, far = (np.asarray(points, np.float64)[column] for column in rows.T)
    return np.square(anchor - near).sum(axis=1), np.square(anchor - far).sum(axis=1)


def losses(method, points, rows, mu=0.0, margin=0.1):
    """The loss of each answer, in the form that the method was published in."""
    near, far = distances(points, rows)
    if method in ("STE", "RankPGD", "NuclearPGD"):
        return np.logaddexp(0, near - far)
    if method == "TSTE":
        freedom = max(points.shape[1] - 1, 1)
        near, far = ((1 + side / freedom) ** (-(freedom + 1) / 2) for side in (near, far))
        return -np.log(near / (near + far))
    if method == "CKL":
        return -np.log((far + mu) / (near + far + 2 * mu))
    if method == "GNMDS":
        return np.maximum(near + 1 - far, 0)
    assert method == "SOE"
    return np.maximum(np.sqrt(near) + margin - np.sqrt(far), 0) ** 2


def finite_differences(function, points, step=1e-6):
    gradient = np.zeros(points.shape)
    for entry in np.ndindex(points.shape):
        nudge = np.zeros(points.shape)
        nudge[entry] = step
        gradient[entry] = (function(points + nudge) - function(points - nudge)) / (2 * step)
    return gradient


def random_questions(random, n_items, n_answers):
    rows = random.integers(n_items, size=(6 * n_answers + 50, 3))
    ordered = np.sort(rows, axis=1)
    return rows[(ordered[:, 1:] != ordered[:, :-1]).all(axis=1)][:n_answers]


def study(n_items, dimension, n_answers, seed=0, scale=4.0, link=expit):
    """Centred true points and answers simulated from them. `link=None` is free of noise."""
    random = np.random.default_rng(seed)
    points = random.normal(0, np.sqrt(scale / 2 / dimension), (n_items, dimension))
    rows = random_questions(random, n_items, n_answers)
    near, far = distances(points, rows)
    wrong = near > far if link is None else random.random(len(rows)) > link(far - near)
    rows[wrong] = rows[wrong][:, [0, 2, 1]]
    return points - points.mean(axis=0), rows


def shape_agreement(points, others):
    """The correlation of two maps' distances, which ignores pose and size."""
    return np.corrcoef(pdist(points), pdist(others))[0, 1]


def relative_error(estimate, truth):
    return np.linalg.norm(estimate - truth) / np.linalg.norm(truth)


def slow_but_first(*cases):
    """Parameters of a long test, of which only the first runs without `-m slow`."""
    values = [case if isinstance(case, tuple) else (case,) for case in cases]
    return [
        pytest.param(*own, marks=[pytest.mark.slow] * bool(at)) for at, own in enumerate(values)
    ]
