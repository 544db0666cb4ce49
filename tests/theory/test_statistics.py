"""Bounds, risks and predictions, against worked values and simulation."""

import numpy as np
import polars as pl
import pytest
import stated_confidence
from reference import distances, study
from scipy.linalg import orthogonal_procrustes
from scipy.special import expit
from scipy.stats import binom, norm

import nearer
from nearer import theory
from nearer.design.paper_experiment import medians_of, run_trial

SETTING = {"n_items": 64, "radius": 31.5, "max_diagonal": 2.24, "delta": 0.05}


@pytest.mark.parametrize(
    ("n_answers", "forms"), [(10**4, (2.12, 1.01)), (1e5, (0.665, 0.318)), (10**7, (0.066, 0.032))]
)
def test_theorem_one_at_worked_values(n_answers, forms):
    both = theory.prediction_bound_forms(n_answers=n_answers, **SETTING)
    bound = theory.prediction_bound(n_answers=n_answers, **SETTING)
    assert both == pytest.approx(forms, rel=0.005, abs=0.0005)
    assert (type(bound), bound) == (float, min(both))
    assert theory.prediction_bound(n_answers=n_answers, lipschitz=3, **SETTING) == pytest.approx(
        3 * bound
    )


def test_the_other_bounds_follow_from_it():
    setting = {**SETTING, "n_answers": 10**6}
    ratio = theory.prediction_bound(**setting) / (expit(8.96) * expit(-8.96) / 2)
    assert theory.difference_bound(**setting) == pytest.approx(ratio)
    assert theory.centered_distance_bound(**setting) == pytest.approx(ratio * 62 / 64)
    assert theory.gram_bound(n_components=2, **setting) == pytest.approx(ratio * 124_992 / 244)
    assert theory.difference_bound(curvature=0.5, **setting) == 2 * theory.prediction_bound(
        **setting
    )

    rank = {"n_items": 64, "n_answers": 10**6, "max_diagonal": 2.24}
    first_form = theory.prediction_bound_forms(radius=2**0.5 * 64 * 2.24, **rank)[0]
    assert first_form < theory.rank_bound(n_components=2, **rank) < 2 * first_form
    assert theory.rank_bound(n_components=2, **{**rank, "n_answers": 1}) == np.inf


@pytest.mark.parametrize("error", [1e-4, 0.1, 50])
@pytest.mark.parametrize(
    ("bound", "setting"),
    [
        (theory.prediction_bound, SETTING),
        (theory.centered_distance_bound, SETTING),
        (theory.gram_bound, {**SETTING, "n_components": 2}),
        (theory.rank_bound, {"n_items": 5000, "max_diagonal": 1, "n_components": 3}),
    ],
)
def test_answers_needed_is_the_fewest(bound, setting, error):
    needed = theory.answers_needed(bound, error, **setting)
    assert bound(n_answers=needed, **setting) <= error < bound(n_answers=needed - 1, **setting)


@pytest.mark.parametrize(
    "wrong",
    [
        {"n_items": 2},
        {"n_answers": 0},
        {"n_answers": 2.5},
        {"radius": -1},
        {"delta": 1},
        {"max_diagonal": np.nan},
        {"lipschitz": 0},
    ],
)
def test_parameters_out_of_range(wrong):
    with pytest.raises(nearer.InputError, match=f"{next(iter(wrong))} must be"):
        theory.prediction_bound(**{**SETTING, "n_answers": 100, **wrong})


@pytest.mark.parametrize(("link", "cdf"), [("logistic", expit), ("probit", norm.cdf)])
def test_risks_match_many_simulated_answers(link, cdf):
    truth, rows = study(15, 2, 400_000, link=cdf)
    estimate = truth[:, :1] * 0.5
    near, far = distances(estimate, rows)
    true_near, true_far = distances(truth, rows)
    for loss, observed in [
        (None, -np.log(cdf(far - near))),
        ("0-1", near > far),
        ("hinge", (1 + near - far).clip(0)),
    ]:
        assert theory.true_risk(estimate, truth, link=link, loss=loss) == pytest.approx(
            observed.mean(), abs=0.003
        )
    assert theory.bayes_error(truth, link=link) == pytest.approx(
        (true_near > true_far).mean(), abs=0.002
    )
    assert theory.excess_risk_of_guessing(truth, link=link) == pytest.approx(
        np.log(2 * cdf(true_far - true_near)).mean(), abs=0.003
    )


def test_risk_of_many_items_comes_from_a_sample():
    truth, rows = study(3000, 2, 300_000)
    near, far = distances(truth, rows)
    assert theory.bayes_error(truth) == pytest.approx((near > far).mean(), abs=0.003)


@pytest.mark.parametrize(("link", "cdf"), [("logistic", expit), ("probit", norm.cdf)])
def test_fisher_predictions_match_repeated_studies(link, cdf):
    truth, rows = study(24, 2, 60 * 15_000, scale=0.7, link=cdf)
    fits = [nearer.STE(loss=link).fit_transform(part) for part in np.split(rows, 60)]
    prediction = theory.fisher_prediction(truth, 15_000, link=link)
    excess = np.mean([theory.true_risk(x, truth, link=link) for x in fits])
    excess -= theory.true_risk(truth, truth, link=link)
    gram_error = np.sqrt(np.mean([theory.gram_error(x, truth) ** 2 for x in fits]))
    spread = np.var([(x @ orthogonal_procrustes(x, truth)[0]).ravel() for x in fits], axis=0)
    variances = theory.fisher_covariance(truth, 15_000, link=link).diagonal()

    assert prediction.is_reliable
    assert prediction.excess_loss == pytest.approx(excess, rel=0.1)
    assert prediction.gram_error == pytest.approx(gram_error, rel=0.15)
    assert variances.sum() == pytest.approx(spread.sum(), rel=0.1)
    assert np.corrcoef(variances, spread)[0, 1] > 0.6
    assert not theory.fisher_prediction(truth, 500, link=link).is_reliable
    assert not theory.fisher_prediction(6 * truth, 15_000, link=link).is_reliable
    with pytest.raises(nearer.InputError, match="leave some coordinates free"):
        theory.fisher_covariance(truth, 100, triplets=rows[(rows != 0).all(axis=1)][:5000])


@pytest.mark.parametrize(("mistakes", "count"), [(0, 10), (3, 10), (220, 1000)])
def test_the_error_bound_is_where_so_few_mistakes_become_unlikely(mistakes, count):
    assert binom.cdf(mistakes, count, theory.error_bound(mistakes, count)) == pytest.approx(0.05)
    assert theory.error_bound(count, count) == 1


@pytest.mark.parametrize(
    "name", ["10 who differ, a tenth careless", "Each answer recorded 5 times"]
)
@pytest.mark.slow
def test_stated_confidence_holds_in_simulation(name):
    design = stated_confidence.DESIGNS[
        name
    ]  # the bounds do not depend on the method, so a quick one does
    held = [
        stated_confidence.accuracy_statements_hold(design, seed, nearer.STE) for seed in range(120)
    ]
    for count, promised in zip(np.sum(held, axis=0), (0.95, 0.95, 0.9), strict=True):
        assert binom.cdf(count, 120, promised) > 0.01 / 6  # not too few to be chance, in six tries


def test_the_certificate_holds_and_says_when_it_is_vacuous():
    assert sum(stated_confidence.certificate_holds(seed) for seed in range(30)) >= 28
    for n_items, n_answers, verdict in [(8, 50_000, "is better"), (64, 2000, "is no better")]:
        truth, rows = study(n_items, 2, 2 * n_answers, scale=1)
        model = nearer.STE().fit(rows[:n_answers])
        radius = np.square(truth).sum()
        assert verdict in str(
            theory.probability_certificate(model, rows[n_answers:], radius=radius)
        )


def test_the_certificate_refuses_a_radius_that_the_answers_refute():
    _, rows = study(8, 2, 10_000)
    with pytest.raises(nearer.InputError, match="radius is too small"):
        theory.probability_certificate(nearer.STE().fit(rows[:5000]), rows[5000:], radius=1)


@pytest.mark.slow
def test_the_experiment_gives_the_reference_medians():
    # Held-out error above that of the true points, which varies far less than the error itself,
    # and relative Frobenius error: rank-d PGD, nuclear norm, debiased.
    reference = {
        (2, 3000): ([0.017, 0.030, 0.019], [0.51, 0.57, 0.51]),
        (2, 10_000): ([0.005, 0.011, 0.005], [0.26, 0.37, 0.26]),
        (2, 100_000): ([0.001, 0.000, 0.002], [0.076, 0.136, 0.080]),
        (8, 10_000): ([0.034, 0.027, 0.031], [1.15, 0.72, 0.94]),
        (8, 100_000): ([0.002, 0.001, 0.003], [0.27, 0.30, 0.27]),
    }
    trials = [
        result
        for dimension, budgets in ((2, [3000, 10_000, 100_000]), (8, [10_000, 100_000]))
        for trial in range(12)
        for result in run_trial(64, 1.0, budgets, 0, None, trial, dimension)
    ]
    table = medians_of(pl.DataFrame(trials, orient="row"))
    for (dimension, answers), (excess, gram_error) in reference.items():
        rows = table.filter(dimension=dimension, answers=answers)[:3]
        np.testing.assert_allclose(
            rows["holdout_error"] - rows["true_points_error"], excess, atol=0.008
        )
        np.testing.assert_allclose(rows["gram_error"], gram_error, rtol=0.12)
    fewer, more = table.filter(dimension=2, method="rank-pgd")["gram_error"][1:]
    assert np.log10(more / fewer) == pytest.approx(-0.5, abs=0.06)
