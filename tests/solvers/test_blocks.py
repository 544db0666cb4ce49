"""The sampler and L-BFGS on named blocks, with models whose answer is known in closed form."""

from types import SimpleNamespace

import numpy as np

from nearer.model.priors import NormalPrior
from nearer.solvers.descent import Descent
from nearer.solvers.lbfgs import minimize_blocks
from nearer.solvers.sampler import Block, Chain

CENTRES = {"points": np.arange(12.0).reshape(4, 3) / 6, "bias": np.array([3.0, -1.0])}


def bowl(parameters):
    offsets = {name: parameters[name] - centre for name, centre in CENTRES.items()}
    value = sum(float(np.square(own).sum()) for own in offsets.values()) / 2
    return value, {name: own.astype(parameters[name].dtype) for name, own in offsets.items()}


class Ridge:
    def pull(self, values, out):
        out.gradient[:], out.variances[:], out.curvatures[:] = 4 * values, 0.25, 4


def test_the_chain_samples_the_posterior_under_whatever_priors_it_is_given():
    blocks = {
        "points": Block(np.zeros((4, 3)), Ridge(), np.ones(4)),
        "bias": Block(np.zeros(2), NormalPrior([1, 1], [1, 0.5]), np.full(2, 8)),
    }
    chain = Chain(
        SimpleNamespace(n_answers=4.0),
        lambda _, values: bowl(values),
        blocks,
        np.random.default_rng(0),
    )
    draws = {name: [] for name in blocks}
    for _ in range(4000):
        chain.run(5)
        for name, values in chain.parameters.items():
            draws[name].append(values.copy())
    for name, mean, precision in [("points", 0, 4), ("bias", 1, np.array([1, 4]))]:
        expected = (4 * CENTRES[name] + precision * mean) / (4 + precision)
        np.testing.assert_allclose(np.mean(draws[name], axis=0), expected, atol=0.04)
        np.testing.assert_allclose(np.var(draws[name], axis=0) * (4 + precision), 1, atol=0.2)


def test_lbfgs_finds_the_minimum_in_every_block():
    start = {name: np.zeros_like(centre) for name, centre in CENTRES.items()}
    steps = {name: np.full(centre.shape, 0.3) for name, centre in CENTRES.items()}
    radial = np.full((4, 3), 0.1, np.float32)
    found = minimize_blocks(bowl, start, steps, radial, Descent(1e-12, 100))
    for name, centre in CENTRES.items():
        np.testing.assert_allclose(found[name], centre, atol=1e-4)


def test_the_mean_of_a_short_run_is_better_than_that_of_the_points_it_visits():
    centres = np.random.default_rng(0).standard_normal((2000, 3))

    def likelihood(_, values):
        return 0.0, {"points": (values["points"] - centres).astype(np.float32)}

    truth, block = 400 / 404 * centres, Block(centres, Ridge(), np.full(2000, 400))
    chain = Chain(
        SimpleNamespace(n_answers=400.0),
        likelihood,
        {"points": block},
        np.random.default_rng(1),
    )
    chain.run(500)
    visited, means = [], []
    for _ in range(15):
        visited.append(block.values.copy())
        means.append(chain.run(1)["points"])
    plain, corrected = (np.mean(own, axis=0) - truth for own in (visited, means))
    assert corrected.std() < plain.std() / 2
    assert abs(np.vdot(corrected, truth) / np.vdot(truth, truth)) < 1e-3  # and it has no bias
