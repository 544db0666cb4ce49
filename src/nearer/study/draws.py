"""Plausible maps: draws from the default model's posterior, around any fitted map.

The posterior takes answers for independent. Where one person's answers err alike, participants are
also resampled, by random weights. A full bootstrap would count the answers' own noise a second
time, so the weights vary only as much as it takes to make up the difference.
"""

from collections.abc import Iterator
from functools import partial
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from nearer.answers import Answers
from nearer.memory import refuse_beyond_memory
from nearer.model import prior
from nearer.model.fitted import Map
from nearer.model.geometry import aligned
from nearer.model.joined import engine_for
from nearer.model.threads import serial_blas
from nearer.solvers.chain import Chain
from nearer.solvers.opening import opening
from nearer.solvers.start import off_the_saddle
from nearer.study.default.design_effect import design_effect
from nearer.study.default.reweighing import Weights, balanced, reweigh
from nearer.study.jobs import workers_for_jobs

_MOST_STEPS, _LEAST_STEPS, _STEPS_TIMES_ANSWERS = 9, 3, 4e5  # between draws
_WARM_UP, _DRAWS_PER_CHAIN = 11, 50  # both in draws
_WIDENING = 1.05  # no truth follows the prior exactly. Without it, 95% intervals cover 94%
_LEAST_VARIANCE_OF_WEIGHTS = 0.03
_DRAWS_PER_RESAMPLE, _STEPS_TO_SETTLE = 2, 9


def plausible_maps(fitted: Map, answers: Answers, seed: int, n_threads: int) -> Iterator[Map]:
    """Without end, each with its own observer, pose and scale. Unasked items follow the prior."""
    answers = answers.among(fitted.items)
    weights = balanced(answers)
    engine = engine_for(weights.on(answers), n_threads)
    n_steps = int(np.clip(_STEPS_TIMES_ANSWERS / len(answers), _LEAST_STEPS, _MOST_STEPS))
    start = off_the_saddle(np.nan_to_num(fitted.points[:, : len(fitted.items) - 1]), 1.0)
    chain = Chain(
        engine, *opening(engine, start, prior.observer_of(fitted), is_width_fixed=True), seed
    )
    chain.run(_WARM_UP * n_steps)
    weights = reweigh(chain, answers, weights, 3 * n_steps)
    variance = _variance_of_weights(answers, chain.as_map(answers.items), weights)
    random = np.random.default_rng(seed)
    while True:
        if variance > _LEAST_VARIANCE_OF_WEIGHTS:
            chain.switch_to(engine_for(_resampled(answers, weights, variance, random), n_threads))
            chain.run(_STEPS_TO_SETTLE)
        for _ in range(_DRAWS_PER_RESAMPLE):
            chain.run(n_steps)
            yield chain.as_map(answers.items)


def chain_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**20))


def aligned_draws(
    fitted: Map, answers: Answers, n_draws: int, random: np.random.Generator, n_threads: int
) -> NDArray[np.float32]:
    """(draws, items, dimensions), each turned and scaled to match the fitted map."""
    refuse_beyond_memory(8 * n_draws * fitted.points.size, f"Drawing {n_draws:,} maps")
    counts = list(map(len, np.array_split(range(n_draws), max(n_draws // _DRAWS_PER_CHAIN, 1))))
    workers, shared = workers_for_jobs(answers, len(counts))
    draw = partial(_aligned_chain, fitted, workers.threads_for(len(counts)) or n_threads)
    chains = workers.run(draw, repeat(shared), counts, [chain_seed(random) for _ in counts])
    draws = np.concatenate(chains) if len(chains) > 1 else np.require(chains[0], requirements="W")
    is_placed = ~np.isnan(fitted.points[:, 0])
    mean, target = draws.mean(axis=0)[is_placed], fitted.points[is_placed]
    with serial_blas():
        for each in draws:
            each[is_placed] = aligned(mean + _WIDENING * (each[is_placed] - mean), target)
    return draws


def _aligned_chain(
    fitted: Map, n_threads: int, answers: Answers, count: int, seed: int
) -> NDArray[np.float32]:
    is_placed = ~np.isnan(fitted.points[:, 0])
    draws = np.full((count, *fitted.points.shape), np.nan, np.float32)
    with serial_blas():
        for draw, plausible in zip(
            draws, plausible_maps(fitted, answers, seed, n_threads), strict=False
        ):
            draw[is_placed] = aligned(plausible.points[is_placed], fitted.points[is_placed])
    return draws


def _variance_of_weights(answers: Answers, draw: Map, weights: Weights) -> float:
    """A bootstrap adds `effect` times the posterior's variance, where `effect` - 1 is lacking."""
    if not (people := answers.people):
        return 0.0
    effect, n_people = design_effect(answers, people, draw) * weights.overall, len(people.in_use())
    # The fit balances the people's pulls, which hides one person's worth of them.
    return max(1 - 1 / effect, 0.0) * n_people / (n_people - 1)


def _resampled(
    answers: Answers, weights: Weights, variance: float, random: np.random.Generator
) -> Answers:
    assert answers.participant is not None
    shares = random.gamma(1 / variance, variance, len(answers.participant.labels) + 1) + 1e-3
    shares /= shares[answers.participant.codes].mean()
    own = 1 if weights.participants is None else weights.participants
    return weights._replace(participants=own * shares).on(answers)
