"""The kernels against float64 formulas, and their gradients against finite differences."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from reference import distances, finite_differences, losses, random_questions
from scipy.special import expit, log_ndtr
from scipy.stats import cauchy, norm

import nearer
from nearer.data.connectivity import connected_groups
from nearer.data.kinds import kind_named
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.engine.factory import engine_for
from nearer.engine.objective import Objective
from nearer.io.arrays import as_answers
from nearer.model import elementary


def objective_of(method, rows, y=None, n_threads=1):
    recipe = method.recipe()
    engine = engine_for(as_answers(rows, y), n_threads)
    return Objective(engine, recipe.transform, recipe.loss, recipe.ridge)


def case(seed, n_items, dimension, n_answers):
    random = np.random.default_rng(seed)
    rows = random_questions(random, n_items, n_answers)
    points = random.normal(0, dimension**-0.5, (rows.max() + 1, dimension))
    return points.astype(np.float32).astype(np.float64), rows


def assert_matches(objective, formula, points, tolerance=1e-5):
    value, gradient = objective(points)
    expected = finite_differences(formula, points)
    assert value == pytest.approx(formula(points), rel=1e-6)
    np.testing.assert_allclose(gradient, expected, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("dimension", [1, 2, 5, 17])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("STE", {}),
        ("TSTE", {}),
        ("CKL", {}),
        ("CKL", {"mu": 0.3}),
        ("GNMDS", {}),
        ("SOE", {"margin": 0.4}),
    ],
)
def test_loss_and_gradient_of_each_method(name, settings, dimension):
    points, rows = case(dimension, 9, dimension, 400)
    objective = objective_of(getattr(nearer, name)(dimension, **settings), rows)
    assert_matches(objective, lambda x: losses(name, x, rows, **settings).mean(), points)


@pytest.mark.parametrize(
    ("link", "log_probability"),
    [
        ("probit", log_ndtr),
        (norm.cdf, log_ndtr),
        (cauchy.cdf, cauchy.logcdf),
        (lambda z: 1 / (1 + np.exp(z)), lambda z: -np.logaddexp(0, -z)),  # the paper's direction
        (lambda z: 0.1 + 0.8 * expit(5 * z), lambda z: np.log(0.1 + 0.8 * expit(5 * z))),
    ],
)
def test_loss_and_gradient_of_links(link, log_probability):
    points, rows = case(0, 9, 3, 400)
    points *= 0.5

    def formula(x):
        near, far = distances(x, rows)
        return -log_probability(far - near).mean()

    assert_matches(objective_of(nearer.STE(loss=link), rows), formula, points, tolerance=1e-4)


def test_ridge_and_rounded_hinge():
    points, rows = case(1, 9, 2, 400)
    objective = objective_of(nearer.GNMDS(lambd=7.0), rows)

    def formula(x):
        near, far = distances(x, rows)
        shortfall = near + 1 - far
        rounded = np.where(abs(shortfall) < 0.25, (shortfall + 0.25) ** 2, shortfall.clip(0))
        return (rounded.sum() + 7 * np.square(x - x.mean(axis=0)).sum()) / len(rows)

    assert_matches(replace(objective, loss=objective.loss.rounded(0.5)), formula, points)


@pytest.mark.parametrize("seed", range(25))
def test_any_size_and_width_gives_the_laplacian_of_the_formula(seed):
    random = np.random.default_rng(seed)
    n_items = int(random.choice([3, 4, 20, 150, 1200]))
    dimension = int(random.choice([1, 3, 4, 5, 8, 9, 16, 17, 49, 64, 65, 90]))
    points, rows = case(seed, n_items, dimension, int(random.choice([1, 30, 1025, 40_000])))
    counts = random.integers(1, 4, len(rows))
    (value, gradient, *_), times = objective_of(nearer.STE(), rows, counts, 2).linearize(points)

    near, far = distances(points, rows)
    slopes = counts * expit(near - far) / counts.sum()
    weights = np.zeros((len(points), len(points)))
    np.add.at(weights, (rows[:, 0], rows[:, 1]), slopes)
    np.add.at(weights, (rows[:, 0], rows[:, 2]), -slopes)
    weights += weights.T
    laplacian = np.diag(weights.sum(axis=1)) - weights
    vectors = random.normal(size=(len(points), 6))

    assert value == pytest.approx(np.average(losses("STE", points, rows), weights=counts), 1e-6)
    for ours, expected in [
        (gradient, 2 * laplacian @ points),
        (times(vectors), laplacian @ vectors),
    ]:
        np.testing.assert_allclose(ours, expected, atol=2e-5 * np.abs(expected).max())


def test_repeats_merge_and_memory_follows_the_answers():
    _, rows = case(0, 6, 1, 5000)
    panels = engine_for(as_answers(rows), 1).blocks[0].panels
    _, counts = np.unique(rows, axis=0, return_counts=True)
    assert sorted(panels.counts) == sorted(counts)
    assert len(panels.partners) == 6 * 5

    _, rows = case(0, 50_000, 1, 1000)
    assert engine_for(as_answers(rows), 1).n_pairs <= 2000


def test_counts_past_float32_lose_no_answer():
    rows, y = np.tile([0, 1, 2], (101, 1)), [2**24, *[1] * 100]
    assert (
        engine_for(as_answers(rows, y), 1).blocks[0].panels.counts.sum(dtype=float) == 2**24 + 100
    )


def test_polynomials_match_numpy():
    @numba.njit
    def compiled(positive, unit, signed):
        return [
            (elementary.log(positive[i]), elementary.log1p(unit[i]), elementary.exp(signed[i]))
            for i in range(len(unit))
        ]

    positive = np.geomspace(1e-14, 1e20, 5000, dtype=np.float32)
    unit = np.geomspace(1e-17, 1, 5000, dtype=np.float32)
    signed = np.linspace(-40, 40, 5000, dtype=np.float32)
    logs, log1ps, exps = np.array(compiled(positive, unit, signed)).T
    np.testing.assert_allclose(logs, np.log(positive.astype(float)), rtol=3e-7, atol=1e-7)
    np.testing.assert_allclose(log1ps, np.log1p(unit.astype(float)), rtol=4e-7)
    np.testing.assert_allclose(exps, np.exp(signed.astype(float)), rtol=3e-6)


@pytest.mark.parametrize("loss", ["logistic", "hinge", "probit"])
def test_an_overflowing_step_is_not_mistaken_for_a_good_one(loss):
    points, rows = case(0, 9, 2, 400)
    assert not objective_of(nearer.STE(loss=loss), rows)(points * 1e30)[0] < 1e30


@pytest.mark.parametrize("seed", range(10))
def test_groups_match_scipy(seed):
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = random_questions(np.random.default_rng(seed), 60, 8 + 12 * seed).astype(np.int32)
    edges = (rows[:, [0, 0]].ravel(), rows[:, 1:].ravel())
    _, expected = connected_components(coo_array((np.ones(2 * len(rows)), edges), (60, 60)))
    lowest = np.array([np.flatnonzero(expected == group)[0] for group in expected])
    lowest[np.setdiff1d(np.arange(60), rows)] = -1
    np.testing.assert_array_equal(connected_groups(rows, 60), lowest)


@pytest.mark.parametrize("kinds", [["triplet"], ["odd-one-out"], ["rank-2-of-4", "quadruplet"]])
def test_other_weights_give_what_other_counts_would_on_the_same_panels(kinds, monkeypatch):
    monkeypatch.setattr("nearer.engine.numba.engine._MOST_ANSWERS_PER_BLOCK", 2000)
    random = np.random.default_rng(0)
    truth = paper_observer(*random_points(9, 3, random))
    answers = simulate(truth, 5000, random, kinds=list(map(kind_named, kinds)))
    answers = replace(answers, counts=random.integers(1, 4, 5000).astype(np.float32))
    weights = random.random(5000) * (random.random(5000) < 0.7)
    model = truth.points, truth.transform, truth.link

    first = engine_for(answers, 2, weights == 0, may_reweigh=True)
    before, second = first.evaluate(*model), first.reweighted(weights)
    counts = (answers.counts * weights)[weights > 0].astype(np.float32)
    fresh = engine_for(replace(answers[weights > 0], counts=counts))
    for found, expected in zip(
        (*second.evaluate(*model)[:2], *second.totals),
        (*fresh.evaluate(*model)[:2], *fresh.totals),
        strict=True,
    ):
        np.testing.assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())
    assert first.evaluate(*model).loss == before.loss != second.evaluate(*model).loss
    assert second.blocks[0].panels.slots is first.blocks[0].panels.slots


@pytest.mark.parametrize("dimension", [65, 140])
def test_a_map_that_outgrows_the_cache_gets_the_same_result_strip_by_strip(dimension, monkeypatch):
    points, rows = case(0, 200, dimension, 60_000)
    objective = objective_of(nearer.STE(), rows, n_threads=2)
    whole, times = objective.linearize(points)
    product = times(points)
    monkeypatch.setattr("nearer.engine.numba.engine._MOST_IN_CACHE", 0)
    loss, gradient = objective(points)
    assert loss == whole.loss
    np.testing.assert_allclose(gradient, whole.gradient, atol=1e-5 * np.abs(gradient).max())
    np.testing.assert_allclose(times(points), product, atol=1e-5 * np.abs(product).max())
