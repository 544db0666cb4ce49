"""Every kind of question, against its likelihood written out by enumeration."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from reference import finite_differences, shape_agreement, slow_but_first
from scipy.special import softmax
from scipy.stats import chisquare
from stated_confidence import assessed

import nearer
from nearer.data.kinds import kind_named
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.engine.factory import engine_for
from nearer.engine.objective import Objective
from nearer.methods.fitting import fit

KINDS = ["triplet", "quadruplet", "odd-one-out", "most-central"]
KINDS += ["pick-1-of-4", "rank-2-of-4", "rank-3-of-4", "pick-2-of-4", "pick-3-of-5"]


def utilities(name, points, rows, transform=lambda distance: distance):
    """The log odds of each option, in the order of the row."""

    def h(a, b):
        return transform(np.square(points[rows[:, a]] - points[rows[:, b]]).sum(axis=1))

    if name == "quadruplet":
        return -np.column_stack([h(0, 1), h(2, 3)])
    if name in ("odd-one-out", "most-central"):
        return np.column_stack([h(1, 2), h(0, 2), h(0, 1)]) * (1 if name == "most-central" else -1)
    return -np.column_stack([h(0, option) for option in range(1, rows.shape[1])])


def likelihoods(name, points, rows, transform=lambda distance: distance):
    odds = softmax(utilities(name, points, rows, transform), axis=1)
    picks = [2] if name == "odd-one-out" else range(int(name[5]) if "-of-" in name else 1)
    total = 0
    for order in permutations(picks) if name.startswith("pick") else [picks]:
        left, product = odds.copy(), 1
        for pick in order:
            product, left[:, pick] = product * left[:, pick] / left.sum(axis=1), 0
        total += product
    return total


def simulated(names, n_items=15, n_answers=6000, seed=0, scale=6, **options):
    random = np.random.default_rng(seed)
    truth = paper_observer(*random_points(n_items, 2, random), scale)
    kinds = [kind_named(name) for name in names]
    return truth.points, simulate(truth, n_answers, random, kinds=kinds, **options)


@pytest.mark.parametrize("names", [*([name] for name in KINDS), KINDS])
@pytest.mark.parametrize(("n_items", "n_answers"), [(7, 300), (25, 40)])
def test_loss_and_gradient(names, n_items, n_answers):
    points, answers = simulated(names, n_items, n_answers)
    points = (points / 2).astype(np.float32).astype(float)
    recipe = nearer.CKL(mu=0.3).recipe()

    def formula(x):
        parts = [
            likelihoods(str(kind), x, rows, lambda distance: np.log(distance + 0.3))
            for kind, _, rows in answers.by_kind()
        ]
        return -np.log(np.concatenate(parts)).mean()

    objective = Objective(engine_for(answers, 1), recipe.transform, recipe.loss)
    value, gradient = objective(points)
    expected = finite_differences(formula, points)
    assert value == pytest.approx(formula(points), rel=1e-6)
    assert objective.at_chance == pytest.approx(formula(0 * points))
    np.testing.assert_allclose(gradient, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("name", ["odd-one-out", "most-central", "quadruplet", "rank-2-of-4"])
@pytest.mark.parametrize("n_items", [40, 200, 3000])
def test_many_answers_on_any_number_of_threads(name, n_items):
    points, answers = simulated([name], n_items, 90_000)
    recipe = nearer.STE().recipe()
    one, two = (
        engine_for(answers, n).evaluate(points, recipe.transform, recipe.loss) for n in (1, 2)
    )
    direction = np.random.default_rng(1).normal(size=points.shape) * 1e-5
    before, after = (
        -np.log(likelihoods(name, points + side * direction, answers.rows)).mean()
        for side in (-1, 1)
    )
    assert one[0] == two[0] == pytest.approx((before + after) / 2, rel=1e-6)
    np.testing.assert_array_equal(one[1], two[1])
    assert np.vdot(one[1], direction) == pytest.approx((after - before) / 2, rel=1e-3)


@pytest.mark.parametrize("name", KINDS)
def test_simulated_answers_follow_the_likelihood(name):
    kind = kind_named(name)
    points, answers = simulated([name], kind.width, 60_000, scale=1)
    distinct, counts = np.unique(answers.rows, axis=0, return_counts=True)
    # Rows that differ only in an order that says nothing are equally likely, so pool by value.
    chances = likelihoods(name, points, distinct)
    assert len(distinct) == len(list(permutations(range(kind.width))))
    assert chisquare(counts, chances / chances.sum() * 60_000).pvalue > 1e-4


@pytest.mark.parametrize("name", KINDS)
def test_fit_probabilities_predict_and_score(name, tmp_path):
    points, answers = simulated([name])
    nearer.STE().fit(answers.rows, kind=name).save(tmp_path / "model.npz")
    model = nearer.load(tmp_path / "model.npz")
    rows = simulated([name], seed=1)[1].rows[:500]
    expected = softmax(utilities(name, model.embedding_, rows), axis=1)
    winners = [2] if name == "odd-one-out" else range(int(name[5]) if name[:4] == "pick" else 1)

    assert shape_agreement(model.embedding_, points) > 0.99
    np.testing.assert_allclose(model.choice_probabilities(rows), expected, atol=1e-12)
    assert model.score(rows) == pytest.approx(np.isin(expected.argmax(axis=1), winners).mean())
    predicted = model.predict(rows)
    assert model.score(predicted) == 1
    np.testing.assert_array_equal(np.sort(predicted), np.sort(rows))
    assert (
        likelihoods(name, model.embedding_, predicted)
        >= likelihoods(name, model.embedding_, rows) - 1e-12
    ).all()
    with pytest.warns(nearer.FitWarning, match="not in the map"):
        assert model.score(rows[:1] + 100) == pytest.approx(len(winners) / expected.shape[1])


@pytest.mark.parametrize(
    "estimator",
    [
        nearer.OrdinalEmbedding(),
        nearer.RankPGD(),
        nearer.RankPGD(loss="hinge"),
        nearer.NuclearPGD(random_state=0),
        nearer.NuclearPGD(radius=20, loss="hinge", tol=1e-3),
        nearer.GNMDS(),
        nearer.SOE(),
    ],
)
def test_every_method_takes_mixed_kinds(estimator):
    points, answers = simulated(KINDS)
    model = estimator.fit(answers)
    probabilities = model.choice_probabilities(answers)
    assert shape_agreement(model.embedding_, points) > 0.95
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (probabilities[0, 2:] == 0).all()


def test_a_selection_has_only_its_own_kinds():
    answers = simulated(KINDS)[1]
    triplets = answers[:: len(KINDS)]
    assert (triplets.kinds, triplets.shape[1]) == ((kind_named("triplet"),), 3)
    np.testing.assert_array_equal(triplets, np.asarray(answers)[:: len(KINDS), :3])


def test_other_links_refuse_more_than_two_options():
    with pytest.raises(nearer.InputError, match="odd-one-out have 3"):
        nearer.STE(loss="probit").fit(simulated(["triplet", "odd-one-out"])[1])


def test_arrays_and_frames_say_their_kind():
    rows = simulated(["odd-one-out"])[1].rows
    frame = pd.DataFrame(rows, columns=["first", "second", "odd"])
    model = nearer.STE().fit(frame[["odd", "first", "second"]])
    np.testing.assert_array_equal(
        model.embedding_, nearer.STE().fit_transform(rows, kind="odd one out")
    )
    assert model.choice_probabilities(rows, kind="triplet").shape == (len(rows), 2)
    assert model.choice_probabilities(frame.set_axis(list("abc"), axis=1)).shape == (len(rows), 3)
    mixed = nearer.read([nearer.read(rows[:5]), frame[:7]])
    assert [(str(kind), len(block)) for kind, _, block in mixed.by_kind()] == [
        ("triplet", 5),
        ("odd-one-out", 7),
    ]
    with pytest.raises(nearer.InputError, match="rows of 4 items"):
        nearer.STE().fit([[0, 1, 2, 3]])


@pytest.mark.parametrize("names", [["odd-one-out"], ["pick-2-of-4"], KINDS])
@pytest.mark.slow
def test_the_held_out_bound_holds(names):
    held = 0
    for seed in range(40):
        _, answers = simulated(names, 12, 20_600, seed)
        study, method = answers[:600], nearer.STE(2, random_state=seed)
        whole = fit(study, method)
        accuracy = assessed(study, method, whole).new_questions
        held += whole.map.accuracy(answers[600:]) >= accuracy.at_least
        assert accuracy.estimate - accuracy.at_least < 0.1
    assert held >= 35
    assert accuracy.chance == pytest.approx(answers.chance.mean(), abs=0.03)


@pytest.mark.parametrize("names", slow_but_first(KINDS, *([name] for name in KINDS)))
def test_simulate_convert_fit_predict(run, tmp_path, names):
    kinds = [part for name in names for part in ("--kind", name)]
    run("simulate", *kinds, "--items", 12, "--answers", 2000, "--scale", 6, "-o", "a.csv")
    assert run("convert", "a.csv")[1] == (tmp_path / "a.csv").read_text()
    assert list(map(str, nearer.read(tmp_path / "a.csv").kinds)) == names
    assert run("fit", "a.csv")[1].startswith("Mapped 12 items")
    assert run("predict", "a-map", "a.csv", "-o", "best.csv")[0] == 0
    expected = nearer.load(tmp_path / "a-map" / "model.npz").choice_probabilities(
        nearer.read(tmp_path / "a.csv")
    )
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "best.csv")["probability"], expected.max(axis=1)
    )
    assert (
        nearer.load(tmp_path / "a-map" / "model.npz").score(nearer.read(tmp_path / "best.csv")) == 1
    )
