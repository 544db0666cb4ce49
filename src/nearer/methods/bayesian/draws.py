"""Plausible maps: draws from the default model's posterior, around any fitted map.

The posterior takes answers for independent. Where one person's answers err alike, participants are
also resampled, by random weights. A full bootstrap would count the answers' own noise a second
time, so the weights vary only as much as it takes to make up the difference.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.splits import Split
from nearer.engine.factory import engine_for
from nearer.methods.bayesian.design_effect import design_effect
from nearer.methods.bayesian.model import current_map, new_chain, observer_of
from nearer.methods.bayesian.start import chain_start
from nearer.methods.bayesian.weights import Weights, balanced, reweigh
from nearer.model.choice_model import Map
from nearer.solvers.start import off_the_saddle

_MOST_STEPS, _LEAST_STEPS, _STEPS_TIMES_ANSWERS = 9, 3, 4e5  # between draws
_WARM_UP = 11  # draws
_LEAST_VARIANCE_OF_WEIGHTS = 0.03
_DRAWS_PER_RESAMPLE, _STEPS_TO_SETTLE = 2, 9


def plausible_maps(fitted: Map, answers: Answers, seed: int, n_threads: int) -> Iterator[Map]:
    """Without end, each with its own observer, pose and scale. Unasked items follow the prior."""
    answers = answers.among(fitted.items)
    weights = balanced(answers)
    engine = engine_for(answers, n_threads, weights.of_rows(answers), may_reweigh=True)
    n_steps = int(np.clip(_STEPS_TIMES_ANSWERS / len(answers), _LEAST_STEPS, _MOST_STEPS))
    start = off_the_saddle(np.nan_to_num(fitted.points[:, : len(fitted.items) - 1]), 1.0)
    chain = new_chain(
        engine, *chain_start(engine, start, observer_of(fitted), is_width_fixed=True), seed
    )
    chain.run(_WARM_UP * n_steps)
    weights = reweigh(chain, answers, Split(None, None), weights, 3 * n_steps)
    variance = _variance_of_weights(answers, current_map(chain, answers.items), weights)
    random = np.random.default_rng(seed)
    while True:
        if variance > _LEAST_VARIANCE_OF_WEIGHTS:
            chain.switch_to(engine.reweighted(_resampled(answers, weights, variance, random)))
            chain.run(_STEPS_TO_SETTLE)
        for _ in range(_DRAWS_PER_RESAMPLE):
            chain.run(n_steps)
            yield current_map(chain, answers.items)


def chain_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**20))


def _variance_of_weights(answers: Answers, draw: Map, weights: Weights) -> float:
    """A bootstrap adds `effect` times the posterior's variance, where `effect` - 1 is lacking."""
    if not (people := answers.people):
        return 0.0
    effect, n_people = design_effect(answers, people, draw) * weights.overall, len(people.in_use())
    # The fit balances the people's pulls, which hides one person's worth of them.
    return max(1 - 1 / effect, 0.0) * n_people / (n_people - 1)


def _resampled(
    answers: Answers, weights: Weights, variance: float, random: np.random.Generator
) -> NDArray[Any] | None:
    assert answers.participant is not None
    shares = random.gamma(1 / variance, variance, len(answers.participant.labels) + 1) + 1e-3
    shares /= shares[answers.participant.codes].mean()
    own = 1 if weights.participants is None else weights.participants
    return weights._replace(participants=own * shares).of_rows(answers)
