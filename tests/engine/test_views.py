"""Each owner's view of the map, against float64 formulas and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from reference import finite_differences
from scipy.special import logsumexp

from nearer.data.kinds import kind_named
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.engine.factory import engine_for
from nearer.methods.bayesian.model import observer_model
from nearer.methods.bayesian.people.start import turning_likelihood
from nearer.model.choice_model import Map
from nearer.model.people import People

OBSERVER = np.array([0.5, 0.4, -2.0, -2.5])
KINDS = ["triplet", "quadruplet", "odd-one-out", "most-central", "pick-1-of-4"]


def case(seed, dimension, kinds, n_answers=600, n_owners=4):
    random = np.random.default_rng(seed)
    items, points = random_points(7, dimension, random)
    answers = simulate(
        paper_observer(items, points), n_answers, random, kinds=list(map(kind_named, kinds))
    )
    answers = replace(answers, counts=random.integers(1, 4, n_answers).astype(np.float32))
    owners = random.integers(n_owners, size=n_answers).astype(np.int32)
    return answers, owners, points, random.lognormal(0, 0.5, (n_owners, dimension + 1))


def likelihoods(answers, owners, points, views):
    (transform, link), found = observer_model(OBSERVER), np.empty(len(answers))
    for kind, where, rows in answers.by_kind():
        own = views[owners[where]]
        squares = np.array(
            [
                (np.square(points[rows[:, a]] - points[rows[:, b]]) * own[:, :-1]).sum(axis=1)
                for a, b in kind.candidates
            ]
        )
        costs = kind.sign * own[:, -1] * transform.gain * (squares + transform.offset) ** 0.4 / 0.4
        attentive = np.exp(-costs[0] - logsumexp(-costs, axis=0))
        found[where] = (1 - link.lapse) * attentive + link.lapse / len(costs)
    return found


@pytest.mark.parametrize(
    ("dimension", "kinds"),
    [*((3, [own]) for own in KINDS), (1, KINDS), (6, KINDS), (18, KINDS[:1]), (66, KINDS[:1])],
)
def test_loss_gradients_and_predictions_follow_the_formula(dimension, kinds):
    answers, owners, points, views = case(dimension, dimension, kinds, 600 if dimension < 9 else 60)

    def loss(points, views):
        return np.average(
            -np.log(likelihoods(answers, owners, points, views)), weights=answers.counts
        )

    found = engine_for(answers, owners=owners).evaluate(points, *observer_model(OBSERVER), views)
    in_views = finite_differences(lambda own: loss(points, own), views)
    in_views[:, -1] *= views[:, -1]
    assert found.loss == pytest.approx(loss(points, views), rel=1e-5)
    np.testing.assert_allclose(
        found.gradient, finite_differences(lambda own: loss(own, views), points), atol=2e-6
    )
    np.testing.assert_allclose(found.view_gradient, in_views, atol=2e-6)

    people = People(tuple("0123"), views[:, :-1], views[:, -1])
    fitted = Map(answers.items, points, *observer_model(OBSERVER), people)
    predicted = fitted.likelihoods(replace(answers, participant=owners))
    np.testing.assert_allclose(predicted, likelihoods(answers, owners, points, views), rtol=1e-6)


@pytest.mark.parametrize("n_owners", [1, 3, 5000])
def test_even_views_give_the_pooled_loss_on_any_number_of_threads(n_owners):
    answers, owners, points, views = case(0, 3, KINDS[:3], 90_000, n_owners)
    model = points, *observer_model(OBSERVER)
    pooled = engine_for(answers).evaluate(*model)
    one, two = (
        engine_for(answers, own, owners=owners).evaluate(*model, 0 * views + 1) for own in (1, 2)
    )
    assert one.loss == pytest.approx(pooled.loss, rel=1e-5)
    np.testing.assert_allclose(one.gradient, pooled.gradient, atol=1e-6)
    assert np.array_equal(one.view_gradient, two.view_gradient)


def test_gradients_of_the_hierarchy_and_the_rotation():
    answers, owners, points, _ = case(0, 4, KINDS[:1])
    engine, random = engine_for(answers, owners=owners), np.random.default_rng(0)
    sizes = {"own": 4 * 5, "shared": 4 * 3, "loadings": 4 * 5, "turn": 3 * 3}
    given = {name: random.normal(0, 0.7, size) for name, size in sizes.items()} | {
        "observer": OBSERVER
    }
    gradients = turning_likelihood(points, engine, given)[1]
    for name, values in given.items():
        expected = finite_differences(
            lambda own, name=name: turning_likelihood(points, engine, given | {name: own})[0],
            values,
            1e-2,
        )
        np.testing.assert_allclose(gradients[name], expected, atol=0.01 * np.abs(expected).max())
