"""The paper's rank-d projected gradient descent on the Gram matrix.

Each iteration steps from G against its gradient and projects onto centred PSD matrices of rank
d, by keeping the top d eigenvalues and clipping negative ones. G stays factored, and the
projection is one block Lanczos step from the previous eigenvectors. Step lengths follow Barzilai
and Borwein under a non-monotone line search, and items are weighted by their share of the
answers so that rarely seen ones keep up. When answers have little noise the loss is far flatter
along G itself than across it, so that direction gets a longer step: its curvature is about the
size of the loss.
"""

from collections import deque

import numpy as np

from nearer.engine.objective import Objective, Operator
from nearer.solvers.descent import MOST_TRIALS, ROUNDING_NOISE, Descent
from nearer.solvers.subspace import Matrix, Subspace, extend

_VALUES_REMEMBERED = 8


def rank_descent(objective: Objective, start: Matrix, descent: Descent) -> Matrix:
    """Return a factor of the best Gram matrix found, of the rank that `start` has."""
    engine, dimension = objective.engine, start.shape[1]
    shares = engine.totals.exposure / engine.totals.exposure.sum()
    scale = np.sqrt(engine.n_items * shares)[:, None]

    def linearize(factor: Matrix) -> tuple[float, Matrix, Operator]:
        (value, gradient, *_), laplacian = objective.linearize(factor / scale)
        return value, gradient / scale, lambda vectors: laplacian(vectors / scale) / scale

    factor = (start - shares @ start) * scale
    basis = np.linalg.qr(factor)[0]
    value, gradient, laplacian = linearize(factor)
    step = (engine.n_items * objective.natural_size) ** 2 / 4
    recent = deque([value], _VALUES_REMEMBERED)
    best, best_value, promise = factor, value, np.inf
    while not descent.halts_at(factor, value, promise):
        image = laplacian(basis)
        subspace = extend(Subspace(basis, image), laplacian, image, depth=1)
        inside = subspace.basis.T @ factor
        gram, slope = inside @ inside.T, subspace.compressed()
        outward = float(np.vdot(slope, gram))
        growth = float(np.clip(-outward / (2 * value), -0.3, 0.5))
        for _ in range(MOST_TRIALS):
            grown = (1 + growth) * gram
            eigenvalues, eigenvectors = np.linalg.eigh(grown - step * slope)
            top = eigenvectors[:, -dimension:]
            moved = _turned_towards(top * np.sqrt(eigenvalues[-dimension:].clip(0)), inside)
            distance = float(np.square(moved @ moved.T - grown).sum()) - step * growth * outward
            trial = subspace.basis @ moved
            value, new_gradient, new_laplacian = linearize(trial)
            if value <= max(recent) * (1 + ROUNDING_NOISE) - 1e-4 * distance / step:
                break
            step, growth = step / 3, growth / 3
        else:
            break  # nothing lower that float32 can resolve
        promise = distance / step
        curvature = float(np.vdot(trial - factor, new_gradient - gradient))
        step = min(distance / curvature, 100 * step) if curvature > 0 < distance else 2 * step
        factor, basis = trial, subspace.basis @ top
        gradient, laplacian = new_gradient, new_laplacian
        recent.append(value)
        if value <= best_value:
            best, best_value = factor, value
    return best / scale


def _turned_towards(factor: Matrix, target: Matrix) -> Matrix:
    """The factor of the same Gram matrix that is nearest to `target`."""
    left, _, right = np.linalg.svd(factor.T @ target)
    return factor @ (left @ right)
