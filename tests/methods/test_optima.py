"""Fits reach the optimum, the same one every time, and say so when there is none."""

import warnings

import numpy as np
import pytest
from reference import losses, real_answers, relative_error, shape_agreement, slow_but_first, study
from scipy.optimize import minimize
from scipy.stats import cauchy, norm

import nearer

PUBLISHED = ["STE", "TSTE", "CKL", "GNMDS", "SOE"]
ALL = [*PUBLISHED, "RankPGD", "NuclearPGD", "OrdinalEmbedding"]
lenient = pytest.mark.filterwarnings("ignore::nearer.errors.FitWarning")


@pytest.mark.parametrize("name", [*PUBLISHED, "RankPGD"])
def test_scipy_finds_nothing_lower_from_the_true_points(name):
    truth, rows = study(10, 3, 2000, scale=2)
    unit = 0.1**2 if name == "SOE" else 1
    start = truth * (0.2 if name == "SOE" else 1)
    oracle = minimize(lambda x: losses(name, x.reshape(10, 3), rows).mean() / unit, start.ravel())
    model = getattr(nearer, name)(3, random_state=0).fit(rows)
    assert model.converged_
    assert model.loss_ == pytest.approx(losses(name, model.embedding_, rows).mean(), rel=1e-5)
    assert model.loss_ / unit < oracle.fun + (1e-6 if name in ("STE", "RankPGD") else 1e-4)


@pytest.mark.parametrize("name", ALL)
def test_recovers_the_true_map(name):
    truth, rows = study(40, 3, 40_000)
    model = getattr(nearer, name)(3, random_state=0).fit(rows)
    assert shape_agreement(model.embedding_, truth) > 0.96


@pytest.mark.parametrize("loss", ["logistic", "probit", "hinge"])
@pytest.mark.parametrize(
    ("n_items", "dimension", "n_answers"), [(30, 2, 20_000), (400, 5, 300_000)]
)
def test_rank_pgd_and_the_factored_method_agree(n_items, dimension, n_answers, loss):
    _, rows = study(n_items, dimension, n_answers)
    projected = nearer.RankPGD(dimension, loss=loss).fit(rows)
    factored = nearer.STE(dimension, loss=loss).fit(rows)
    assert relative_error(projected.gram_, factored.gram_) < (0.02 if loss == "hinge" else 0.003)
    assert np.linalg.matrix_rank(projected.gram_, 1e-8) == dimension


def test_the_right_link_recovers_the_scale():
    truth, rows = study(20, 2, 60_000, scale=1, link=norm.cdf)
    for link in ("probit", norm.cdf):
        assert relative_error(nearer.RankPGD(loss=link).fit(rows).gram_, truth @ truth.T) < 0.05


@pytest.mark.parametrize("name", slow_but_first(*reversed(ALL)))
def test_threads_change_nothing(name):
    _, rows = study(120, 2, 150_000)
    one, *others = (
        getattr(nearer, name)(random_state=1, n_jobs=n_jobs).fit(rows).embedding_
        for n_jobs in (1, 2, 5)
    )
    for other in others:
        np.testing.assert_array_equal(one, other)


@lenient
@pytest.mark.parametrize("name", ["STE", "TSTE", "CKL", "GNMDS", "SOE", "RankPGD"])
@pytest.mark.parametrize("data", ["fruit30", "fruit300"])
def test_one_dimension_on_real_answers_has_no_fold(data, name):
    answers = real_answers(data)
    estimator = getattr(nearer, name)
    model, other = (estimator(1, random_state=seed).fit(answers) for seed in (0, 1))
    spikiness = [int(label.strip("i.png")) for label in model.items_]
    random = np.random.default_rng(0)
    from_random = estimator(1).fit(answers, init=random.normal(size=(5, len(spikiness), 1)))

    assert abs(np.corrcoef(model.embedding_[:, 0], other.embedding_[:, 0])[0, 1]) > 0.999
    assert abs(np.corrcoef(model.embedding_[:, 0], spikiness)[0, 1]) > 0.9
    assert model.loss_ < from_random.loss_ * 1.001


@pytest.mark.parametrize("name", ["STE", "RankPGD", "TSTE"])
@pytest.mark.parametrize(
    ("n_items", "dimension", "n_answers", "link"),
    [(20, 2, 500, None), (30, 2, 30_000, None), (20, 3, 40, norm.cdf), (64, 8, 1000, norm.cdf)],
)
def test_a_missing_minimum_is_reported(name, n_items, dimension, n_answers, link):
    _, rows = study(n_items, dimension, n_answers, scale=0.5, link=link)
    with pytest.warns(nearer.FitWarning, match="no minimum"):
        model = getattr(nearer, name)(dimension).fit(rows)
    assert np.isfinite(model.embedding_[np.unique(rows)]).all()
    assert np.isfinite(model.choice_probabilities(rows)).all()
    assert name == "TSTE" or not model.converged_


def test_an_item_that_is_always_far_is_named():
    _, rows = study(10, 2, 2000)
    with pytest.warns(nearer.FitWarning, match="as near: 10"):
        nearer.STE().fit(np.vstack([rows, [[0, 1, 10], [2, 3, 10]]]))


def test_an_anchor_with_one_answer_is_named_but_debiasing_is_not_blamed():
    rows = np.vstack([study(10, 2, 2000)[1], [[10, 1, 2]]])
    with pytest.warns(nearer.FitWarning, match="as near: 10"):
        nearer.RankPGD().fit(rows)
    assert nearer.NuclearPGD(radius=20, debias=True).fit(rows).converged_


@pytest.mark.parametrize("name", ALL)
def test_a_tiny_or_flat_start_is_no_trap(name):
    _, rows = study(30, 2, 4000)
    estimator = getattr(nearer, name)(random_state=0)
    best = estimator.fit(rows).loss_
    start = estimator.embedding_
    assert estimator.fit(rows, init=1e-5 * start).loss_ < 1.02 * best
    assert estimator.fit(rows, init=start * [1, 0]).embedding_[:, 1].std() > 0.1 * start[:, 1].std()


def test_doubtful_results_say_so():
    _, rows = study(16, 2, 2000)
    for estimator, answers, message in [
        (nearer.GNMDS(lambd=1e4), rows, "almost a point"),
        (nearer.SOE(n_init=1), rows[:25], "agrees with every answer"),
        (nearer.NuclearPGD(radius=40, loss=cauchy.cdf), rows, "not convex"),
    ]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            estimator.fit(answers)
        assert any(message in str(warning.message) for warning in caught)
    assert estimator.duality_gap_ is None
    for link in ("probit", norm.cdf):
        assert nearer.NuclearPGD(radius=40, loss=link).fit(rows).duality_gap_ < 1e-5


def test_a_sparse_study_gets_one_map_and_a_warning_that_others_fit_too():
    answers = real_answers("music400")
    with pytest.warns(nearer.FitWarning, match="clearly different map"):
        one, other = (nearer.SOE(random_state=seed).fit_transform(answers) for seed in (0, 1))
    np.testing.assert_array_equal(one, other)


def test_a_distant_minimum_is_not_taken_for_a_missing_one():
    truth, rows = study(20, 2, 60_000, scale=100)
    for model in (nearer.STE().fit(rows), nearer.RankPGD().fit(rows)):
        assert model.converged_
        assert relative_error(model.gram_, truth @ truth.T) < 0.1


@pytest.mark.parametrize(("n_answers", "link"), [(15, norm.cdf), (3000, None)])
def test_the_default_always_has_a_minimum(n_answers, link):
    _, rows = study(8, 2, n_answers, link=link)
    assert nearer.OrdinalEmbedding().fit(rows).converged_


@lenient
@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("seed", range(12))
def test_tiny_and_contradictory_studies_end_finite(name, seed):
    random = np.random.default_rng(seed)
    n_items = int(random.integers(3, 6))
    _, rows = study(n_items, 2, int(random.choice([1, 2, 6, 40])), seed=seed)
    if seed % 3 == 0:
        rows = np.vstack([rows, rows[:, [0, 2, 1]]])
    answered = np.unique(rows)
    dimension = int(random.integers(1, len(answered)))
    model = getattr(nearer, name)(dimension, random_state=seed).fit(rows)
    assert model.embedding_.shape == (rows.max() + 1, dimension)
    assert np.isfinite(model.embedding_[answered]).all()
    assert np.isfinite(model.choice_probabilities(rows)).all()
    assert np.isfinite(model.stress_)


def test_running_out_of_iterations_is_reported():
    _, rows = study(30, 2, 5000)
    for estimator in (nearer.STE, nearer.RankPGD, nearer.NuclearPGD, nearer.GNMDS):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = estimator(max_iter=3, random_state=0).fit(rows)
        assert "max_iter=3" in str(caught[0].message)
        assert model.n_iter_ <= 3
        assert not model.converged_
