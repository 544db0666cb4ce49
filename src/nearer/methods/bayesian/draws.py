"""Plausible maps: draws from the default model's posterior, around any fitted map.

The posterior takes answers for independent. Where one person's answers err alike, participants are
also resampled, by random weights. A full bootstrap would count the answers' own noise a second
time, so the weights vary only as much as it takes to make up the difference.

A chain cannot turn or mirror a whole part of the map. So where few questions link the parts, it
starts again every few draws, from another layout that fits as well.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.connectivity import answered_part
from nearer.data.questions import MOST_ROWS_TO_SORT, in_canonical_order, question_keys
from nearer.data.study_design import design_of
from nearer.data.study_size import MANY_ANSWERS
from nearer.engine.factory import engine_for
from nearer.methods.bayesian.design_effect import design_effect
from nearer.methods.bayesian.design_prior import with_design_prior
from nearer.methods.bayesian.dimension import Search
from nearer.methods.bayesian.layouts import other_layouts
from nearer.methods.bayesian.mode import Mode
from nearer.methods.bayesian.model import current_map, new_chain, observer_of, prior_of
from nearer.methods.bayesian.weights import Weights, balanced, reweigh
from nearer.model.choice_model import Map
from nearer.model.feature_model import FeatureModel
from nearer.model.feature_prior import FeaturePrior
from nearer.model.geometry import centred, trend
from nearer.solvers.start import off_the_saddle
from nearer.solvers.subspace import Matrix

_MOST_STEPS, _LEAST_STEPS, _STEPS_TIMES_ANSWERS = 9, 3, 4e5  # between draws
_WARM_UP = 11  # in draws
_LEAST_VARIANCE_OF_WEIGHTS = 0.03
_DRAWS_PER_RESAMPLE, _STEPS_TO_SETTLE = 2, 9
_DRAWS_PER_LAYOUT = 5


def plausible_maps(
    fitted: Map,
    answers: Answers,
    count: int,
    random: np.random.Generator,
    n_threads: int,
    features: FeatureModel | None = None,
) -> Iterator[Map]:
    """Yield draws as wide as the map, each with its own observer, pose and scale.

    Items that no answer mentions follow the prior, which any `features` of the fit shape.
    """
    answers = answers.among(fitted.items)
    if features is None:
        yield from _draws(fitted, answers, count, random, n_threads, None)
        return
    part, is_judged = answered_part(answers, must_connect=False)
    judged = replace(fitted, items=part.items, points=fitted.points[is_judged])
    prior, others = prior_of(*features.rows_for(part.items)), fitted.items[~is_judged]
    factors, residuals = features.rows_for(others)
    for draw in _draws(
        judged, part, count, random, n_threads, prior if features.is_trusted else None
    ):
        points = np.empty((len(fitted.items), draw.points.shape[1]))
        points[is_judged] = centred(draw.points)
        points[~is_judged] = prior.draw_others(points[is_judged], factors, residuals, random)
        yield replace(draw, items=fitted.items, points=points)


def _draws(
    fitted: Map,
    answers: Answers,
    count: int,
    random: np.random.Generator,
    n_threads: int,
    prior: FeaturePrior | None,
) -> Iterator[Map]:
    answers = in_canonical_order(answers).with_even_votes()
    start = off_the_saddle(np.nan_to_num(fitted.points[:, : len(fitted.items) - 1]), 1.0)
    design, weights, ties = design_of(answers), balanced(answers), _tied_rows(answers)
    if start.shape[1] > 1 or abs(trend(start)) < 0.5:
        design = design._replace(is_difference_scale=False)
    plain = engine_for(answers, n_threads, weights.of_rows(answers), may_reweigh=True)
    engine = with_design_prior(plain, design, random)
    mode = Mode(start, observer_of(fitted), 0.0)
    if prior is None:  # a search without the features would lose what they showed
        mode = Search(engine, design, random).attempt(mode.points, mode.observer)
    chain = new_chain(engine, mode.points, mode.observer, mode.width, random)
    if prior:
        chain.set_prior("points", prior)
    n_steps = int(np.clip(_STEPS_TIMES_ANSWERS / len(answers), _LEAST_STEPS, _MOST_STEPS))
    # It starts at the mode with the right energy, so a large study needs no long run to settle.
    chain.run(_WARM_UP * n_steps // (1 + (len(answers) > MANY_ANSWERS and prior is None)))
    weights = reweigh(chain, answers, ties, weights, 3 * n_steps, random)
    draw, seed = current_map(chain, answers.items), int(random.integers(2**32))
    variance = _variance_of_weights(answers, draw, weights, seed)
    may_be_open = design.may_be_open
    layouts = other_layouts(chain.engine, answers, design, mode, random) if may_be_open else None
    offsets: Matrix | float = 0.0
    for number in range(count):
        if layouts and number % _DRAWS_PER_LAYOUT == 0:
            chain, offsets = next(layouts)
            if prior:
                chain.set_prior("points", prior)
            chain.run(_DRAWS_PER_LAYOUT * n_steps)
        if variance > _LEAST_VARIANCE_OF_WEIGHTS and number % _DRAWS_PER_RESAMPLE == 0:
            chain.switch_to(chain.engine.reweighted(_resampled(answers, weights, variance, random)))
            chain.run(_STEPS_TO_SETTLE)
        chain.run(n_steps)
        draw = current_map(chain, answers.items)
        yield replace(draw, points=draw.points + offsets)


def _variance_of_weights(answers: Answers, draw: Map, weights: Weights, seed: int) -> float:
    """Return the variance of the random weights.

    A full bootstrap would add the design effect times the posterior's variance, where only the
    effect less 1 is lacking.
    """
    if not (people := answers.people):
        return 0.0
    effect, n_people = (
        design_effect(answers, people, draw, seed) * weights.overall,
        len(people.in_use()),
    )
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


def _tied_rows(answers: Answers) -> Categorical | None:
    """Return which rows may err alike: those of one `question`, or else many repeats of one."""
    if answers.question is not None or len(answers) > MOST_ROWS_TO_SORT:
        return answers.question
    keys = question_keys(answers)
    if np.count_nonzero(np.diff(np.sort(keys))) > 0.8 * len(keys):
        return None
    distinct, codes = np.unique(keys, return_inverse=True)
    return Categorical(distinct, codes.astype(np.int32))
