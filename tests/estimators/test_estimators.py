"""The public interface: cblearn's conventions, scikit-learn's, predictions and saved models."""

import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from reference import distances, losses, shape_agreement, study
from scipy.optimize import minimize_scalar
from scipy.special import expit
from scipy.stats import cauchy, norm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import nearer
from nearer.io.arrays import as_answers

ALL = ["OrdinalEmbedding", "RankPGD", "NuclearPGD", "STE", "TSTE", "CKL", "GNMDS", "SOE"]
TRUTH, ROWS = study(14, 2, 3000, scale=2)
COLUMNS = ["anchor", "near", "far"]


@pytest.fixture(scope="module", params=ALL)
def model(request):
    return getattr(nearer, request.param)(random_state=0).fit(ROWS)


def test_the_embedding_has_a_standard_pose(model):
    points = model.embedding_
    scatter = points.T @ points
    np.testing.assert_allclose(points.mean(axis=0), 0, atol=1e-9)
    assert abs(scatter[0, 1]) < 1e-9 * scatter[0, 0]
    assert scatter[0, 0] >= scatter[1, 1]
    assert ((points**3).sum(axis=0) > 0).all()


def test_predictions_follow_the_distances(model):
    near, far = distances(model.embedding_, ROWS)
    probabilities = model.choice_probabilities(ROWS)
    expected = np.where((near < far)[:, None], ROWS, ROWS[:, [0, 2, 1]])
    np.testing.assert_array_equal(model.predict(ROWS), expected)
    np.testing.assert_array_equal(model.predict(ROWS, result_format="list-boolean"), near < far)
    np.testing.assert_array_equal(probabilities[:, 0] > 0.5, near < far)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(
        model.choice_probabilities(ROWS[:, [0, 2, 1]]), probabilities[:, ::-1]
    )
    assert model.score(ROWS) == pytest.approx((near < far).mean())


def test_saving_cloning_and_pickling(model, tmp_path):
    model.save(tmp_path / "model.npz")
    for copy in (
        nearer.load(tmp_path / "model.npz"),
        pickle.loads(pickle.dumps(model)),
        clone(model).fit(ROWS),
    ):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        assert (copy.stress_, copy.n_iter_) == (model.stress_, model.n_iter_)
        np.testing.assert_array_equal(copy.items_, model.items_)
        np.testing.assert_array_equal(
            copy.choice_probabilities(ROWS), model.choice_probabilities(ROWS)
        )
        np.testing.assert_array_equal(getattr(copy, "gram_", 0), getattr(model, "gram_", 0))


@pytest.mark.parametrize(("name", "settings"), [("STE", {}), ("TSTE", {}), ("CKL", {"mu": 0.2})])
def test_probabilities_are_the_published_ones(name, settings):
    model = getattr(nearer, name)(**settings).fit(ROWS)
    expected = np.exp(-losses(name, model.embedding_, ROWS, **settings))
    np.testing.assert_allclose(model.choice_probabilities(ROWS)[:, 0], expected, rtol=1e-9)


@pytest.mark.parametrize(("name", "power"), [("GNMDS", 1), ("SOE", 0.5)])
def test_hinge_methods_get_the_best_logistic_scale(name, power):
    model = getattr(nearer, name)(random_state=0).fit(ROWS)
    near, far = distances(model.embedding_, ROWS)
    margins = far**power - near**power
    gain = minimize_scalar(lambda gain: np.logaddexp(0, -gain * margins).mean()).x
    np.testing.assert_allclose(
        model.choice_probabilities(ROWS)[:, 0], expit(gain * margins), atol=2e-3
    )


@pytest.mark.parametrize(("link", "cdf"), [("probit", norm.cdf), (cauchy.cdf, cauchy.cdf)])
def test_a_link_survives_saving(link, cdf, tmp_path):
    nearer.RankPGD(loss=link).fit(ROWS).save(tmp_path / "model.npz")
    loaded = nearer.load(tmp_path / "model.npz")
    near, far = distances(loaded.embedding_, ROWS)
    np.testing.assert_allclose(loaded.choice_probabilities(ROWS)[:, 0], cdf(far - near), atol=1e-6)
    np.testing.assert_array_equal(clone(loaded).fit(ROWS).embedding_, loaded.embedding_)


@pytest.mark.parametrize(
    ("name", "leading"),
    [
        ("STE", {"heavy_tailed": False, "verbose": False, "random_state": None, "max_iter": 1000}),
        ("TSTE", {"verbose": False, "random_state": None, "max_iter": 1000}),
        ("CKL", {"mu": 0.0, "verbose": False, "random_state": None, "max_iter": 2000}),
        ("GNMDS", {"lambd": 0.0, "verbose": False, "random_state": None, "max_iter": 2000}),
        ("SOE", {"margin": 0.1, "n_init": 10, "verbose": False, "random_state": None}),
    ],
)
def test_arguments_have_cblearns_order_and_defaults(name, leading):
    estimator = getattr(nearer, name)
    marks = [object() for _ in leading]
    assert estimator().get_params().items() >= {"n_components": 2, **leading}.items()
    assert [estimator(2, *marks).get_params()[key] for key in leading] == marks


def test_stress_is_on_cblearns_scale():
    for name in ("STE", "TSTE", "CKL"):
        model = getattr(nearer, name)().fit(ROWS)
        assert model.stress_ == pytest.approx(losses(name, model.embedding_, ROWS).sum(), rel=1e-5)
    model = nearer.GNMDS(lambd=5).fit(ROWS)
    summed = losses("GNMDS", model.embedding_, ROWS).sum()
    assert model.stress_ == pytest.approx(summed + 5 * np.square(model.embedding_).sum(), rel=1e-5)
    assert model.loss_ == pytest.approx(summed / len(ROWS), rel=1e-5)
    model = nearer.SOE(margin=2, random_state=np.random.RandomState(0)).fit(ROWS)
    assert model.stress_ == pytest.approx(
        losses("SOE", model.embedding_, ROWS, margin=2).mean(), 1e-5
    )


def test_heavy_tailed_is_tste():
    points = nearer.STE(heavy_tailed=True).fit_transform(ROWS, n_objects=14)
    np.testing.assert_array_equal(points, nearer.TSTE().fit(ROWS).transform(None))


def test_responses_flip_and_count_rows():
    random = np.random.default_rng(0)
    keep, repeats = random.random(len(ROWS)) < 0.5, random.integers(1, 4, len(ROWS))
    shuffled = np.where(keep[:, None], ROWS, ROWS[:, [0, 2, 1]])
    plain = nearer.STE().fit(ROWS)
    for y in (keep, keep.astype(int), np.where(keep, 1, -1)):
        np.testing.assert_array_equal(nearer.STE().fit(shuffled, y).embedding_, plain.embedding_)
        assert plain.score(shuffled, y) == plain.score(ROWS)
    y, unrolled = np.where(keep, repeats, -repeats), np.repeat(ROWS, repeats, axis=0)
    counted, repeated = nearer.STE().fit(shuffled, y), nearer.STE().fit(unrolled)
    np.testing.assert_allclose(counted.embedding_, repeated.embedding_, atol=1e-5)
    assert counted.score(shuffled, y) == pytest.approx(counted.score(unrolled))


def test_a_given_start_is_used():
    cold = nearer.STE().fit(ROWS)
    warm = nearer.STE().fit(ROWS, init=cold.embedding_)
    assert warm.n_iter_ <= 2 < cold.n_iter_
    assert shape_agreement(nearer.SOE().fit_transform(ROWS, init=[TRUTH, -TRUTH]), TRUTH) > 0.95


def test_items_without_answers_have_no_position():
    rows = ROWS + (ROWS >= 5)
    model = nearer.RankPGD().fit(rows, n_objects=17)
    assert np.flatnonzero(np.isnan(model.embedding_[:, 0])).tolist() == [5, 15, 16]
    assert np.isnan(model.gram_[5]).all()
    np.testing.assert_array_equal(
        model.embedding_[np.unique(rows)], nearer.RankPGD().fit_transform(ROWS)
    )
    assert model.choice_probabilities([[0, 5, 1]]).tolist() == [[0.5, 0.5]]
    assert model.predict([[0, 5, 1]]).tolist() == [[0, 5, 1]]
    with pytest.warns(nearer.FitWarning, match="not in the map count as chance: 99"):
        assert model.score([[0, 5, 1], [0, 1, 99]]) == 0.5
    with pytest.warns(nearer.FitWarning, match="not in the map"):
        assert model.score([[97, 98, 99]]) == 0.5


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_are_fitted_on_their_labels(library):
    ids = ROWS * 1_000_000_007
    expected = nearer.STE().fit(ROWS)
    named = np.char.add("item ", ROWS.astype(str))
    for table in (ids, ids.astype(float), named):
        frame = library.DataFrame({"Far": table[:, 2], "anchor": table[:, 0], "near": table[:, 1]})
        model = nearer.STE().fit(frame)
        np.testing.assert_array_equal(model.embedding_, expected.embedding_)
        assert model.score(frame) == model.score(table) == expected.score(ROWS)
    assert model.items_[:3].tolist() == ["item 0", "item 1", "item 2"]
    assert (
        model.predict(named[:5]).tolist()
        == np.char.add("item ", expected.predict(ROWS[:5]).astype(str)).tolist()
    )


def test_labels_may_be_any_numbers_in_any_order_and_of_mixed_types():
    expected = nearer.STE().fit(ROWS).score(ROWS)
    levels = ROWS / 2 - 3
    model = nearer.STE().fit(pd.DataFrame(levels))
    assert model.score(levels) == model.score(levels.astype(object)) == expected
    assert model.score(model.predict(levels)) == 1
    shuffled = nearer.Answers(np.arange(14)[::-1], ROWS.astype(np.int32))
    assert nearer.STE().fit(shuffled).score(13 - ROWS) == expected
    mixed = pd.DataFrame(ROWS, columns=COLUMNS).astype({"near": float, "far": str})
    assert len(nearer.STE().fit(mixed).items_) == 14


def test_numbers_and_their_text_are_the_same_items(tmp_path):
    rows = ROWS * 3 + 1
    pd.DataFrame(rows, columns=COLUMNS).to_csv(tmp_path / "answers.csv", index=False)
    answers = nearer.read(tmp_path / "answers.csv")
    from_file, from_array = nearer.STE().fit(answers), nearer.STE().fit(rows)
    assert len(from_file.embedding_) == 14
    assert from_file.score(rows) == from_array.score(answers) == from_array.score(rows) > 0.65


@pytest.mark.parametrize("convert", [np.asarray, as_answers, pd.DataFrame])
def test_grid_search_finds_the_dimension(convert):
    search = GridSearchCV(nearer.STE(), {"n_components": [1, 2]}, cv=3).fit(convert(ROWS))
    assert search.best_params_ == {"n_components": 2}


def test_fits_on_several_threads_at_once():
    _, rows = study(100, 2, 100_000)
    with ThreadPoolExecutor(4) as pool:
        maps = list(pool.map(lambda _: nearer.STE().fit_transform(rows), range(8)))
    assert all(np.array_equal(points, maps[0]) for points in maps)


def test_verbose_prints_to_standard_error(capsys):
    model = nearer.STE(verbose=True).fit(ROWS)
    output = capsys.readouterr()
    assert not output.out
    assert f"loss {model.loss_:.7f}" in output.err


def test_unfitted_damaged_and_newer_models(tmp_path):
    with pytest.raises(NotFittedError):
        nearer.STE().predict(ROWS)
    path = tmp_path / "model.npz"
    nearer.STE().fit(ROWS).save(path)
    whole = path.read_bytes()
    for damaged in (
        b"",
        b"anchor,near,far",
        whole[: len(whole) // 2],
        whole[:300] + b"?" + whole[301:],
    ):
        path.write_bytes(damaged)
        with pytest.raises(nearer.InputError, match="damaged"):
            nearer.load(path)
    with np.load(io.BytesIO(whole)) as parts:
        np.savez(path, **{**parts, "embedding": parts["embedding"] + np.inf})
    with pytest.raises(nearer.InputError, match="damaged"):
        nearer.load(path)
    np.savez(path, header=json.dumps({"format_version": 99, "nearer_version": "9.0"}).encode())
    with pytest.raises(nearer.InputError, match="newer nearer"):
        nearer.load(path)
