"""Fits with features of the items, against known truth and brute force."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from known_truth import covered_with_features, described_study
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

import nearer
from nearer.data.kinds import kind_named
from nearer.design.simulation import simulate
from nearer.methods.bayesian.features.screening import relevance
from nearer.methods.bayesian.features.trust import Measurements, likeliest_odds


def study(share=0.95, per_item=6, seed=0, n_items=100, **options):
    random = np.random.default_rng(seed)
    answers, truth, features = described_study(share, n_items, 3, per_item, random, **options)
    judged = replace(truth, items=answers.items, points=truth.points[: len(answers.items)])
    return answers, simulate(judged, 5000, random, noise_free=True), truth, features


def fitted(answers, features=None, **settings):
    return nearer.OrdinalEmbedding(**settings).fit(answers, features=features)


def table(items, values, prefix="f"):
    names = [f"{prefix}{at}" for at in range(values.shape[1])]
    return pl.DataFrame(values, names, orient="row").insert_column(0, pl.Series("item", items))


def test_relevance_is_the_z_score_over_all_shuffles_of_the_items():
    random = np.random.default_rng(0)
    rows = np.array([random.permutation(6)[:3] for _ in range(30)], np.int32)
    basis, root = random.standard_normal((6, 3)).astype("f4"), random.standard_normal((3, 3))

    def lead(order):
        anchor, near, far = (basis @ root)[list(order)][rows.T]
        return np.square(anchor - far).sum() - np.square(anchor - near).sum()

    leads = np.array(list(map(lead, permutations(range(6)))))
    (found,) = relevance(nearer.Answers(np.arange(6), rows), basis, (root @ root.T)[None])
    assert found == pytest.approx((leads[0] - leads.mean()) / leads.std(), rel=1e-3)


def test_the_odds_are_nearly_those_of_maximum_likelihood():
    random, n = np.random.default_rng(0), 300
    basis = random.standard_normal((n, 40))
    kernels = np.array([np.diag(np.arange(40) // 20 == block) / 20 for block in (0, 1)])
    variances = random.uniform(0.2, 0.5, n)

    def covariance(odds, scale=1.0):
        whole = basis @ np.tensordot(odds, kernels, 1) @ basis.T
        return scale * (np.eye(n) + whole) + np.diag(variances)

    values = random.multivariate_normal(np.zeros(n), covariance([6, 0.5]), 6)
    found, logs = Measurements(values, np.tile(variances, (6, 1))), np.zeros(2)
    for _ in range(6):
        logs = likeliest_odds(found, basis, kernels, np.zeros((2, n)), logs)

    def loss(x):
        return (
            -multivariate_normal(cov=covariance(np.exp(x[:2]), np.exp(x[2]))).logpdf(values).sum()
        )

    np.testing.assert_allclose(logs, minimize(loss, [1.8, -0.7, 0], tol=0.1).x[:2], atol=0.15)


@pytest.mark.parametrize("kind", ["triplet", "quadruplet", "odd-one-out", "most-central"])
def test_good_features_are_worth_twice_the_answers(kind):
    answers, test, _, features = study(per_item=16, kinds=[kind_named(kind)])
    guided = fitted(answers[: len(answers) // 2], features)
    assert guided.score(test) > fitted(answers).score(test)
    assert guided.feature_share_ > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_features_leave_the_map_as_it_was(seed):
    answers, _, _, features = study(per_item=20, seed=seed)
    model = fitted(answers, np.random.default_rng(seed).permutation(features[:80]))
    np.testing.assert_array_equal(model.embedding_, fitted(answers).embedding_)
    assert model.feature_share_ == 0


def test_answers_overrule_features_that_are_wrong_about_an_item():
    answers, _, truth, features = study(per_item=150)
    far = np.linalg.norm(truth.points[:80] - truth.points[0], axis=1).argmax()
    features[0] = features[far]
    points = fitted(answers, features).embedding_[:80]
    distances = [np.linalg.norm(own - own[0], axis=1) for own in (points, truth.points[:80])]
    assert np.corrcoef(distances)[0, 1] > 0.9


def test_each_block_earns_its_own_weight():
    answers, _, truth, features = study(per_item=40)
    random = np.random.default_rng(1)
    blocks = {
        "good": features,
        "blurred": truth.points + 2 * random.standard_normal(truth.points.shape),
        "noise": random.standard_normal(features.shape),
    }
    weights = fitted(answers, blocks).feature_weights_
    assert weights["good"] > 3 * weights["blurred"]
    assert weights["noise"] == 0


@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_the_share_is_what_the_features_truly_explain(share):
    found = [fitted(*study(share, 80, seed, 250)[::3]).feature_share_ for seed in range(2)]
    assert np.mean(found) == pytest.approx(share, abs=0.13)


def test_unjudged_items_are_placed_and_marked():
    answers, _, truth, features = study(per_item=30)
    model = fitted(answers, features)
    assert model.predicted_.tolist() == [False] * 80 + [True] * 20
    new = replace(truth, items=truth.items[80:], points=truth.points[80:])
    assert model.score(simulate(new, 2000, np.random.default_rng(0), noise_free=True)) > 0.8


def test_a_saved_model_places_items_as_the_fit_would_have(tmp_path):
    answers, test, truth, features = study(per_item=30)
    whole = table(truth.items, features)
    fitted(answers, whole[:80]).save(tmp_path / "model.npz")
    loaded, direct = nearer.load(tmp_path / "model.npz"), fitted(answers, whole)
    placed = loaded.place(features=whole[80:].select("item", *whole.columns[:0:-1]))
    np.testing.assert_allclose(placed.embedding_, direct.embedding_, atol=1e-4)
    assert (placed.predicted_ == direct.predicted_).all()
    assert (loaded.score(test), loaded.feature_share_) == (
        direct.score(test),
        direct.feature_share_,
    )
    assert nearer.sample_embeddings(placed, answers, 4).shape[1] == 100
    with pytest.raises(nearer.InputError, match="pass them as features="):
        nearer.analyse(answers, loaded)
    with pytest.raises(nearer.InputError, match="no table here has them all"):
        loaded.place(features=whole.drop("f3"))
    with pytest.raises(nearer.InputError, match="fitted without any"):
        fitted(answers).place(features=whole)


def test_answers_about_a_predicted_item_improve_on_the_prediction():
    answers, _, truth, features = study(0.7, per_item=40)
    model, further = fitted(answers, features), simulate(truth, 9000, np.random.default_rng(2))
    further = further[(further.rows >= 80).sum(axis=1) == 1]
    few, test = further[:120], further[120:]
    placed = model.place(few)
    assert not placed.predicted_.any()
    np.testing.assert_array_equal(placed.embedding_[:80], model.embedding_[:80])
    assert placed.score(test) > max(model.score(test), fitted(answers).place(few).score(test))


@pytest.mark.parametrize("share", [0.95, 0.5, 0])
def test_intervals_cover_judged_and_unjudged_items(share):
    with pytest.warns(nearer.FitWarning, match="centre") if not share else np.errstate():
        found = [
            covered_with_features(*described_study(share, 100, 2, 30, np.random.default_rng(seed)))
            for seed in range(5)
        ]
    assert np.mean(found, axis=0) == pytest.approx([0.94] * 5, abs=0.05)


def test_features_link_groups_that_no_question_does():
    answers, test, _, features = study(per_item=60)
    apart = answers[np.ptp(answers.rows % 2, axis=1) == 0]
    assert fitted(apart, features).score(test) > 0.8
    with pytest.raises(nearer.InputError, match="2 groups"):
        fitted(apart, np.random.default_rng(0).standard_normal((80, 5)))


def test_other_methods_refuse_features():
    answers, _, _, features = study()
    with pytest.raises(nearer.InputError, match="Only the default method"):
        nearer.STE().fit(answers, features=features)


def test_a_later_fit_forgets_the_features():
    answers, _, _, features = study()
    model = fitted(answers, features).fit(answers)
    assert (model.feature_share_, len(model.items_)) == (None, 80)


def test_questions_go_to_the_items_that_features_say_least_about():
    answers, _, truth, features = study(per_item=8, n_items=50)
    with pytest.warns(nearer.FitWarning, match="no row for 8 of the 40"):
        model = fitted(answers, table(truth.items, features)[8:])
    asked = nearer.next_questions(model, answers, 100, random_state=0)
    uses = np.bincount(asked.ravel().astype(int))
    assert len(uses) == 40
    assert uses[:8].mean() > 1.15 * uses[8:].mean()


def test_a_plan_with_features_expects_more_of_the_same_answers():
    answers, _, _, features = study(per_item=12, n_items=50)
    plain, guided = (nearer.plan(answers, features=own, budgets=[240]) for own in (None, features))
    assert guided["accuracy"][0] > plain["accuracy"][0] + 0.02
    assert guided["map_error"][0] < plain["map_error"][0]
