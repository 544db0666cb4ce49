"""The prior that features give, against dense matrices."""

import numpy as np
import pytest

from nearer.model.feature_prior import FeaturePrior


def case(seed, n=14, rank=5):
    random = np.random.default_rng(seed)
    factors = random.standard_normal((n, rank)).astype("f4") / 2
    residuals = random.uniform(0.1, 0.6, n).astype("f4")
    kernel = (factors @ factors.T + np.diag(residuals)).astype(float)
    return factors, residuals, kernel, random.standard_normal((n, 3))


@pytest.mark.parametrize("seed", range(4))
def test_coefficients_give_the_mean_of_the_gaussian_process(seed):
    factors, residuals, kernel, points = case(seed)
    found = factors[10:] @ FeaturePrior(factors[:10], residuals[:10], 0.1).coefficients(points[:10])
    expected = kernel[10:, :10] @ np.linalg.solve(kernel[:10, :10], points[:10])
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_left_out_errors_are_those_of_refitting_without_each_item(seed):
    factors, residuals, kernel, points = case(seed)
    errors, precisions = FeaturePrior(factors, residuals, 0.1).left_out_errors(points)
    kernel += 1e7  # a centre that may lie anywhere
    for item in range(len(points)):
        rest = np.arange(len(points)) != item
        weights = np.linalg.solve(kernel[rest][:, rest], kernel[item, rest])
        np.testing.assert_allclose(errors[item], points[item] - weights @ points[rest], atol=1e-3)
        variance = kernel[item, item] - weights @ kernel[item, rest]
        assert 1 / precisions[item, 0] == pytest.approx(variance, rel=1e-3)


def test_unjudged_points_scatter_as_the_gaussian_process_says():
    factors, residuals, kernel, points = case(0, n=204)
    prior, random = FeaturePrior(factors[4:], residuals[4:], 0.1), np.random.default_rng(1)
    draws = [prior.draw_others(points[4:], factors[:4], residuals[:4], random) for _ in range(4000)]
    weights = np.linalg.solve(kernel[4:, 4:], kernel[4:, :4]).T
    variances = np.diag(kernel[:4, :4] - weights @ kernel[4:, :4])
    np.testing.assert_allclose(np.mean(draws, axis=0), weights @ points[4:], atol=0.1)
    expected = np.outer(variances, np.diag(prior.axis_covariance(points[4:])))
    np.testing.assert_allclose(np.var(draws, axis=0), expected, rtol=0.12)
