"""New items on an existing map, whose other items and observer stay as they are."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.connectivity import connected_groups
from nearer.data.labels import Labels, name_some, positions
from nearer.data.splits import Mask
from nearer.engine.factory import engine_for
from nearer.engine.objective import Objective
from nearer.engine.protocol import Engine
from nearer.errors import InputError
from nearer.methods.sparse.extending import with_weights_for
from nearer.model.choice_model import Map
from nearer.model.fit import Fit
from nearer.model.transforms import SQUARED_DISTANCE
from nearer.runtime.jit import Floats
from nearer.runtime.threads import serial_blas, thread_count
from nearer.solvers.descent import Descent
from nearer.solvers.factored import inverse_curvature
from nearer.solvers.lbfgs import Preconditioner, minimize
from nearer.solvers.subspace import Matrix, fixed_probes

_TOLERANCE, _MOST_ITERATIONS = 1e-7, 300


def place(earlier: Fit, answers: Answers, n_jobs: int | None) -> tuple[Fit, Labels]:
    """Return the fit with the new items, and their labels.

    Answers about old items alone play no part.
    """
    asked = answers.items[answers.uses() > 0]
    fitted, features = earlier.map.widened_to(asked), earlier.features
    if features:  # answers about a predicted item replace the prediction
        is_judged = features.is_predicted & (positions(features.items, asked) >= 0)
        fitted.points[positions(features.items[is_judged], fitted.items)] = np.nan
        features = replace(features, is_predicted=features.is_predicted & ~is_judged)
    answers, points = answers.among(fitted.items).in_memory(), fitted.points
    is_old = ~np.isnan(points[:, 0])
    if (is_known := is_old[answers.rows].all(axis=1)).all():
        raise InputError(
            "Every item in these answers is already on the map, so there is none to place."
        )
    answers = answers[~is_known]
    groups = connected_groups(answers.rows, len(points))
    is_new = ~is_old & (groups >= 0)
    guesses, doubts = earlier.map.points_of(fitted.items), np.ones(len(points), np.float32)
    if features and features.is_trusted:
        doubts = features.doubts(fitted.items)
    is_anchored = ~np.isnan(guesses[:, 0]) if features and features.is_trusted else is_old
    if (is_adrift := is_new & ~np.isin(groups, groups[is_anchored])).any():
        raise InputError(
            "No question links these items to any that is on the map: "
            f"{name_some(fitted.items[is_adrift])}."
        )
    with serial_blas():
        engine = engine_for(answers, thread_count(n_jobs))
        points[is_new] = _positions(fitted, engine, is_old, is_new, guesses, doubts)[is_new]
    step = f"{is_new.sum():,} of the items were placed afterwards, with all others held fixed."
    placed = replace(
        earlier,
        map=with_weights_for(fitted, is_new),
        steps=(*earlier.steps, step),
        details=earlier.plain_details | {"distance_unit": earlier.distance_unit},
        features=features,
    )
    return placed, fitted.items[is_new]


def _positions(
    fitted: Map, engine: Engine, is_old: Mask, is_new: Mask, guesses: Matrix, doubts: Floats
) -> Matrix:
    """Return the likeliest points of the new items.

    Each is expected at its guess, or without one at the centre, with `doubts` times the variance
    of the old items.
    """
    centre, variances = fitted.points[is_old].mean(axis=0), fitted.points[is_old].var(axis=0)
    size = max(float(variances.sum()), 1e-12)
    variances = variances.clip(1e-6 * size)
    means = np.nan_to_num(guesses - centre)
    jitter = 0.01 * np.sqrt(variances) * fixed_probes(*fitted.points.shape)
    points: NDArray[np.floating] = np.where(is_old[:, None], fitted.points - centre, means + jitter)
    free = is_new[:, None].astype(np.float32)
    pulls = 1 / (doubts[:, None] * variances * engine.n_answers)
    # Under ratios an item can get stuck behind others. Squared distances let it pass.
    smooth = SQUARED_DISTANCE._replace(gain=fitted.transform.slope(2 * size))
    for transform in (smooth, fitted.transform):
        objective = Objective(engine, transform, fitted.link)

        def function(points: Floats, objective: Objective = objective) -> tuple[float, Floats]:
            (loss, gradient), offsets = objective(points), (points - means) * free
            pull = (pulls * offsets).astype(np.float32)
            return loss + float(np.vdot(pull, offsets)) / 2, free * gradient + pull

        steps = inverse_curvature(objective, points, 0.5, 0.0).diagonal
        steps = (free / (1 / steps + pulls)).astype(np.float32)
        descent = Descent(_TOLERANCE, _MOST_ITERATIONS)
        points = minimize(function, points.astype(np.float32), Preconditioner(steps), descent)
    return points + centre
