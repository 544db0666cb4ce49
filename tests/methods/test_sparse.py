"""Sparse dimensions, against known truth and brute force."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from reference import ROOT, study
from scipy.special import softmax
from sparse_truth import dot_product_answers, recovery, sparse_truth

import nearer
from nearer.data.kinds import MOST_CENTRAL, ODD_ONE_OUT, QUADRUPLET, TRIPLET, kind_named
from nearer.engine.factory import engine_for
from nearer.methods.sparse.factoring import factored, first_weights
from nearer.methods.sparse.similarity import Similarity, similarities, similarity_of
from nearer.model.losses import LOGISTIC
from nearer.model.transforms import DOT_PRODUCT


@cache
def fitted(n_items=60, count=4, kind=ODD_ONE_OUT):
    truth = sparse_truth(n_items, count, random := np.random.default_rng(count))
    answers = dot_product_answers(truth, 200 * n_items, random, kind)
    return truth, answers, nearer.SparseEmbedding().fit(answers)


def products(weights, answers):
    (kind,), rows = answers.kinds, answers.rows
    return kind.sign * np.array(
        [(weights[rows[:, a]] * weights[rows[:, b]]).sum(1) for a, b in kind.candidates]
    )


@pytest.mark.parametrize("width", [3, 20, 70])
@pytest.mark.parametrize(
    "kind", [TRIPLET, QUADRUPLET, ODD_ONE_OUT, MOST_CENTRAL, kind_named("pick", 5)]
)
def test_the_engine_on_dot_products_matches_finite_differences(kind, width):
    random = np.random.default_rng(0)
    weights, direction = random.random((2, 12, width)) / width**0.25
    answers = dot_product_answers(weights, 500, random, kind)

    def loss(own):
        return -np.log(softmax(products(own, answers), axis=0)[0]).mean()

    found = engine_for(answers).evaluate(weights, DOT_PRODUCT, LOGISTIC)
    slope = (loss(weights + 1e-5 * direction) - loss(weights - 1e-5 * direction)) / 2e-5
    assert found.loss == pytest.approx(loss(weights), rel=1e-4)
    assert np.vdot(found.gradient, direction) == pytest.approx(slope, rel=1e-2, abs=1e-5)


@pytest.mark.parametrize("case", [(), (80, 6, TRIPLET), (40, 3, kind_named("rank-2", 6))])
def test_the_number_is_right_and_each_dimension_is_recovered(case):
    truth, _, model = fitted(*case)
    assert model.embedding_.shape == truth.shape
    assert model.dimension_ == truth.shape[1]
    assert recovery(truth, model.embedding_).min() > 0.9
    assert model.embedding_.min() == 0
    assert (model.embedding_ == 0).mean() > 0.3


def test_it_predicts_by_dot_products_also_once_saved(tmp_path):
    truth, _, model = fitted()
    further = dot_product_answers(truth, 3000, np.random.default_rng(9))
    is_best = (values := products(model.embedding_, further)) == values.max(axis=0)
    model.save(tmp_path / "model.npz")
    for own in (model, again := nearer.load(tmp_path / "model.npz")):
        assert own.score(further) == pytest.approx((is_best[0] / is_best.sum(axis=0)).mean())
    np.testing.assert_array_equal(again.transform(), model.embedding_)


def test_a_given_number_and_items_without_answers():
    answers = fitted()[1]
    model = nearer.SparseEmbedding(7).fit(answers[(answers.rows != 5).all(axis=1)])
    assert model.embedding_.shape == (60, 7)
    assert np.isnan(model.embedding_).any(axis=1).nonzero()[0].tolist() == [5]
    with pytest.raises(nearer.InputError, match="at most 60 sparse"):
        nearer.SparseEmbedding(61).fit(answers)


@pytest.mark.parametrize("by_features", [False, True])
def test_new_items_get_weights(by_features):
    truth, answers, _ = fitted()
    is_old = (answers.rows < 52).all(axis=1)
    model = nearer.SparseEmbedding().fit(
        answers[is_old], features=truth**0.5 if by_features else None
    )
    larger = model if by_features else model.place(answers[~is_old])
    np.testing.assert_array_equal(larger.embedding_[:52], model.embedding_[:52])
    new, true = (own[52:] @ own[:52].T for own in (larger.embedding_, truth))
    assert larger.embedding_.min() == 0
    assert np.corrcoef(new.ravel(), true.ravel())[0, 1] > 0.7


def test_exact_similarities_are_factored_whatever_their_diagonal():
    truth = sparse_truth(50, 4, random := np.random.default_rng(0)).astype(np.float32)
    matrix = truth @ truth.T + np.diag(random.normal(0, 9, 50)).astype(np.float32)
    similarity = Similarity(matrix, np.eye(50, dtype=np.float32))
    found = factored(similarity, first_weights(similarity, 4, random), 300)
    assert recovery(truth, found).min() > 0.999


def test_the_factors_of_a_maps_similarities_match_them():
    spatial = fitted()[2]._fitted().map
    left, right = similarity_of(spatial, np.random.default_rng(0))
    exact = similarities(spatial, spatial.points, spatial.points)
    assert np.std(left @ right.T - exact) < 0.01 * exact.std()


def test_true_dimensions_are_reproducible_and_spare_ones_are_not():
    truth, answers, _ = fitted()
    analysis = nearer.analyse(answers, nearer.SparseEmbedding(7))
    table, weights = analysis.sparse_dimensions, analysis.model.embedding_
    is_true = (
        np.nan_to_num(np.corrcoef(weights.T + 1e-9 * np.arange(60), truth.T)[:7, 7:]).max(axis=1)
        > 0.9
    )
    assert is_true.sum() == 4
    assert table["reproducibility"].filter(is_true).min() > 0.85
    assert table["reproducibility"].filter(~is_true).mean() < 0.5
    assert table["top_items"][0].split("; ")[0] == str(weights[:, 0].argmax())


def test_the_command_writes_the_weights_and_shows_them(run, tmp_path):
    arguments = "--method", "sparse", "--figures", "svg", "--by", "group", "-o", "out"
    status, printed, _ = run("fit", ROOT / "examples" / "squares.csv", *arguments)
    assert not status
    weights = pl.read_csv("out/embedding.csv").drop("item").to_numpy()
    np.testing.assert_allclose(weights, nearer.load("out").embedding_)
    assert weights.min() == 0
    assert f"in {weights.shape[1]} sparse dimensions" in printed
    assert len(pl.read_csv("out/sparse_dimensions.csv")) == weights.shape[1]
    assert (tmp_path / "out" / "sparse.svg").exists()


@pytest.mark.parametrize("per_item", [5, 10, 20])
def test_scarce_answers_predict_about_as_well_as_on_the_map(per_item):
    rows = study(60, 2, 6000)[1]
    training, test = rows[: 60 * per_item], rows[60 * per_item :]
    default, sparse = (
        own().fit(training) for own in (nearer.OrdinalEmbedding, nearer.SparseEmbedding)
    )
    assert sparse.score(test) > default.score(test) - 0.02
    assert sparse.embedding_.max() < 20
