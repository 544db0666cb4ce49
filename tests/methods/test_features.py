"""Fits with features of the items, against known truth and brute force."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from known_truth import covered_with_features, described_study, unit_distances
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

import nearer
from nearer.data.kinds import kind_named
from nearer.design.simulation import simulate
from nearer.methods.bayesian.features.mixed_model import Measurements, likeliest_odds
from nearer.methods.bayesian.features.screening import MantelTest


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
    block = random.standard_normal((6, 3)).astype("f4")
    distances = np.square(block[:, None] - block).sum(axis=2)
    logs = np.log(distances + 1e-3 * distances.mean())

    def lead(order):
        anchor, near, far = np.array(order)[rows.T]
        return (logs[anchor, far] - logs[anchor, near]).sum()

    leads = np.array(list(map(lead, permutations(range(6)))))
    found = MantelTest(nearer.Answers(np.arange(6), rows)).score(block, np.zeros(6))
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
    with pytest.raises(nearer.InputError, match="no table here has just those"):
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
@pytest.mark.slow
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
    with pytest.warns(nearer.FitWarning, match="rests on the features alone"):
        assert fitted(apart, features).score(test) > 0.8
    with pytest.raises(nearer.InputError, match="2 groups"):
        fitted(apart, table(np.arange(0, 80, 2), features[:80:2]))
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


def clustered(seed):
    """Four distant clusters, and about 20 of 550 questions that link them."""
    random = np.random.default_rng(seed)
    points, others = (
        6 * random.standard_normal((4, 2)).repeat(15, axis=0) + random.standard_normal((60, 2))
        for _ in range(2)
    )
    truth = replace(study(n_items=60)[2], points=points)
    answers = simulate(truth, 10_000, random)
    answers = answers[(np.ptp(answers.rows // 15, axis=1) == 0) | (np.arange(10_000) < 20)]
    return answers, simulate(truth, 2000, random, noise_free=True), points, others


@pytest.mark.parametrize("seed", range(3))
def test_features_are_trusted_where_questions_stay_within_clusters(seed):
    answers, test, points, _ = clustered(seed)
    assert fitted(answers, points).score(test) > 0.93


@pytest.mark.slow
def test_intervals_cover_where_features_misplace_the_clusters():
    shares = []
    for answers, _, points, others in map(clustered, range(6)):
        draws = nearer.sample_embeddings(fitted(answers, points + others / 2), answers, 100)
        low, high = np.percentile(list(map(unit_distances, draws)), [2.5, 97.5], axis=0)
        shares.append(np.mean((low <= unit_distances(points)) & (unit_distances(points) <= high)))
    assert np.mean(shares) > 0.88


def test_one_measurement_that_matters_is_found_among_others():
    answers, _, truth, _ = study(per_item=60, n_items=40)
    values = np.column_stack([truth.points[:, 0], np.random.default_rng(5).normal(size=(40, 25))])
    assert fitted(answers, values).feature_weights_["features"] > 0


def test_useless_blocks_do_not_crowd_out_a_good_one():
    answers, test, _, features = study(per_item=10, n_items=400, n_columns=150)
    noises = list(np.random.default_rng(3).standard_normal((20, 400, 8)))
    alone, among = (fitted(answers, [features, *own]).score(test) for own in ([], noises))
    assert among > alone - 0.003


def test_an_outlier_is_named_and_a_large_offset_is_harmless():
    answers, test, truth, _ = study(per_item=10)
    clean, values = fitted(answers, truth.points).score(test), truth.points + 1e8
    values[7, 1] = -999
    with pytest.warns(nearer.FitWarning, match="-999 for 7 in '1'"):
        assert fitted(answers, values).score(test) > clean - 0.03


def test_placing_pairs_tables_in_order_and_refuses_other_features():
    answers, _, truth, features = study(per_item=30)
    noise = np.random.default_rng(0).standard_normal(features.shape)
    useless, good = (table(truth.items, own) for own in (noise, features))
    model = fitted(answers, {"a": useless[:80], "b": good[:80]})
    placed = model.place(features={"c": useless[80:], "d": good[80:]})
    np.testing.assert_allclose(
        placed.embedding_, fitted(answers, [useless, good]).embedding_, atol=1e-4
    )
    for tables, message in [
        ({"d": good[80:]}, "unclear which table"),
        ({"b": table(truth.items, 100 * features)[80:]}, "far beyond"),
        ({"b": table(truth.items, features[:, ::-1])}, "otherwise than those"),
    ]:
        with pytest.raises(nearer.InputError, match=message):
            model.place(features=tables)
    with pytest.raises(nearer.InputError, match="otherwise than those"):
        nearer.analyse(answers, model, features={"b": useless})


@pytest.mark.slow
def test_the_saving_is_near_the_true_one():
    claims, truths = [], []
    for seed in range(8):
        answers, _, truth, features = study(per_item=25, seed=seed)
        needed = nearer.analyse(answers, features=features[:80]).summary["answers_needed"]
        test = simulate(
            replace(truth, items=truth.items[:80], points=truth.points[:80]),
            9000,
            np.random.default_rng(9),
        )
        parts = np.arange(3 * needed["with_features"]).reshape(3, -1) % len(answers)
        claims += [fitted(answers[rows], features).score(test) for rows in parts]
        truths.append(fitted(answers[: needed["without"]]).score(test))
    assert np.mean(claims) == pytest.approx(np.mean(truths), abs=0.01)
