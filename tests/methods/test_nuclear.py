"""The convex estimator against CVXPY, and its certificate against dense linear algebra."""

import cvxpy as cp
import numpy as np
import pytest
from reference import distances, losses, relative_error, study
from scipy.optimize import minimize
from scipy.special import expit

import nearer


def gram_differences(gram, rows):
    anchor, near, far = rows.T
    return gram[near, near] - 2 * gram[anchor, near] - gram[far, far] + 2 * gram[anchor, far]


def gram_loss(gram, rows, loss="logistic"):
    differences = gram_differences(gram, rows)
    return (
        np.logaddexp(0, differences) if loss == "logistic" else (1 + differences).clip(0)
    ).mean()


def cvxpy_optimum(rows, n_items, radius, max_diagonal, loss):
    # Centred by construction, so that the problem keeps an interior.
    basis = np.linalg.svd(np.eye(n_items) - 1 / n_items)[0][:, :-1]
    gram = basis @ cp.Variable((n_items - 1, n_items - 1), PSD=True) @ basis.T
    differences = gram_differences(gram, rows)
    terms = cp.logistic(differences) if loss == "logistic" else cp.pos(1 + differences)
    constraints = [cp.trace(gram) <= radius]
    if max_diagonal:
        constraints.append(cp.diag(gram) <= max_diagonal)
    return cp.Problem(cp.Minimize(cp.sum(terms) / len(rows)), constraints).solve(solver="CLARABEL")


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize(
    ("n_items", "n_answers", "radius", "max_diagonal"),
    [
        (12, 600, 20.0, None),
        (12, 600, 20.0, 2.0),  # both bounds hold it
        (12, 600, 20.0, 0.5),  # only the diagonal does
        (8, 1500, 200.0, None),  # neither does
        (16, 150, 30.0, None),
        (16, 400, 0.5, 0.04),
    ],
)
def test_matches_cvxpy(n_items, n_answers, radius, max_diagonal, loss):
    _, rows = study(n_items, 2, n_answers, seed=n_answers, scale=2)
    model = nearer.NuclearPGD(radius=radius, max_diagonal=max_diagonal, loss=loss).fit(rows)
    gram = model.gram_
    excess = gram_loss(gram, rows, loss) - cvxpy_optimum(rows, n_items, radius, max_diagonal, loss)

    assert abs(excess) < 1e-5
    assert excess <= model.duality_gap_ + 2e-7
    assert model.loss_ == pytest.approx(gram_loss(gram, rows, loss), abs=1e-6)
    assert np.trace(gram) <= radius * (1 + 1e-9)
    assert gram.diagonal().max() <= (max_diagonal or np.inf) * (1 + 1e-9)
    np.testing.assert_allclose(gram.sum(axis=1), 0, atol=1e-9)


def test_the_partial_eigensolver_reports_the_true_gap():
    truth, rows = study(600, 3, 60_000)
    radius = np.square(truth).sum()
    model = nearer.NuclearPGD(3, radius=radius).fit(rows)
    gram, (anchor, near, far) = model.gram_, rows.T
    slopes = expit(gram_differences(gram, rows)) / len(rows)
    weights = np.zeros_like(gram)
    np.add.at(weights, (anchor, near), slopes)
    np.add.at(weights, (anchor, far), -slopes)
    weights += weights.T
    gradient = np.diag(weights.sum(axis=1)) - weights
    gap = np.vdot(gradient, gram) - radius * min(np.linalg.eigvalsh(gradient)[0], 0)
    assert model.converged_
    assert gap < 6e-6
    assert gap == pytest.approx(model.duality_gap_, abs=1e-6)


def test_debiasing_refits_the_top_eigenvalues_and_nothing_else():
    truth, rows = study(40, 2, 20_000, scale=1)
    radius = np.square(truth).sum()
    plain, debiased = (nearer.NuclearPGD(radius=radius, debias=d).fit(rows) for d in (False, True))
    vectors = np.linalg.eigh(plain.gram_)[1][:, -2:]
    best = minimize(
        lambda s: losses("STE", vectors * np.sqrt(s), rows).mean(),
        [5.0, 5.0],
        bounds=[(0, None)] * 2,
        tol=1e-14,
    )
    assert relative_error(debiased.gram_, vectors * best.x @ vectors.T) < 2e-3
    assert np.linalg.matrix_rank(plain.gram_, 1e-6) > 2
    assert relative_error(debiased.gram_, truth @ truth.T) < relative_error(
        plain.gram_, truth @ truth.T
    )


@pytest.mark.parametrize("scale", [0.5, 20.0])
def test_the_chosen_radius_is_about_the_best_in_hindsight(scale):
    truth, rows = study(30, 2, 54_000, scale=scale)
    training, fresh = rows[:4000], rows[4000:]
    chosen = nearer.NuclearPGD(random_state=0).fit(training)
    radii = np.square(truth).sum() * 2.0 ** np.arange(-2, 2, 0.5)
    best = min(gram_loss(nearer.NuclearPGD(radius=r).fit(training).gram_, fresh) for r in radii)
    assert gram_loss(chosen.gram_, fresh) < best + 0.004
    assert np.trace(chosen.gram_) == pytest.approx(chosen.radius_, rel=1e-4)


def test_the_chosen_radius_is_the_same_for_counted_repeats():
    _, rows = study(10, 2, 20_000)
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    counted = nearer.NuclearPGD(random_state=0).fit(distinct, counts)
    assert counted.loss_ == pytest.approx(
        nearer.NuclearPGD(random_state=0).fit(rows).loss_, abs=1e-3
    )


def test_predictions_come_from_the_embedding():
    _, rows = study(20, 3, 3000)
    model = nearer.NuclearPGD(2, radius=30).fit(rows)
    near, far = distances(model.embedding_, rows)
    assert model.score(rows) == pytest.approx((near < far).mean())
    top = np.linalg.eigvalsh(model.gram_)[::-1][:2]
    np.testing.assert_allclose(np.square(model.embedding_).sum(axis=0), top)
