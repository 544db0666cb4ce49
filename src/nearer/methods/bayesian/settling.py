"""From answers to a chain that has settled, with its dimension, priors and weights."""

from dataclasses import dataclass

import numpy as np

from nearer.data.answers import Answers
from nearer.data.questions import in_canonical_order
from nearer.data.study_design import StudyDesign, design_of
from nearer.engine.factory import engine_for
from nearer.engine.protocol import Engine
from nearer.methods.base import Method, Start
from nearer.methods.bayesian.design_search import search_in_design
from nearer.methods.bayesian.dimension import Search
from nearer.methods.bayesian.features.trust import warm_up
from nearer.methods.bayesian.mode import Mode
from nearer.methods.bayesian.model import new_chain
from nearer.methods.bayesian.posterior import SETTLING, STRETCH, WARM_UP, count_stretches
from nearer.methods.bayesian.weights import Weights, balanced, reweigh
from nearer.methods.settings import generator
from nearer.model.feature_model import Projection
from nearer.runtime.threads import thread_count
from nearer.solvers.sampler import Chain

# The chain gets spare axes, and this many in all while weak ones may hide among those of noise.
_SPARE_AXES, _SPARSE_WIDTH = 4, 16
_CLEARLY_LOW_DIMENSIONAL = 0.3  # the clustering of neighbours in up to about five dimensions
_AMPLE_NATS = 40  # per item, that the map gains over guessing
_ERR_ALIKE = 0.8  # if repeats count less than this, their shared noise may have passed for axes


@dataclass(frozen=True, eq=False)
class Settled:
    """A chain that is ready to be sampled, and what was learned on the way."""

    answers: Answers  # in canonical order, and with even votes
    design: StudyDesign
    chain: Chain
    mode: Mode  # the likeliest map of the dimension that was chosen or given
    given: int | None  # the dimension, if the user or the design fixed it
    weights: Weights
    plain: Engine  # under those weights, but without the design's prior
    projection: Projection | None  # of any features
    n_stretches: int  # that are still to be run
    is_brief: bool
    random: np.random.Generator

    @property
    def is_guided(self) -> bool:
        """Whether features shape the prior."""
        return self.projection is not None and bool(self.projection.weights.any())


def settle(answers: Answers, method: Method, start: Start) -> Settled:
    """Search for the dimension, start a chain there, and learn its priors and weights."""
    random = generator(method.random_state or 0)
    answers = in_canonical_order(answers).with_even_votes()
    first, threads = balanced(answers), thread_count(method.n_jobs)
    design = design_of(answers)
    may_reweigh = bool(answers.people or answers.question or design.is_loose)
    plain = engine_for(answers, threads, first.of_rows(answers), may_reweigh=may_reweigh)
    is_brief = method.is_brief and not design.is_local  # such a map needs all its time to unfold
    if is_brief and method.likely_dimension and not design.is_difference_scale:
        start = start._replace(dimension=min(method.likely_dimension, len(answers.items) - 1))
    design, search = search_in_design(plain, answers, design, start, method.given_dimension, random)

    given = 1 if design.is_difference_scale else method.given_dimension
    mode = search.modes[given] if given else search.best
    is_sparse = plain.totals.log_outcomes - mode.loss < _AMPLE_NATS * plain.n_items
    origin, width = (mode, mode.width) if given else _first_state(search, design, is_sparse)
    chain = new_chain(search.engine, origin.points, origin.observer, width, random)
    length = count_stretches(
        answers,
        is_warm=start.earlier is not None,
        is_brief=is_brief,
        is_sparse=is_sparse and not given,
    )
    projection = warm_up(
        chain,
        method.features,
        answers,
        int(WARM_UP * length * STRETCH),
        is_open=design.may_be_open,
    )
    weights = reweigh(
        chain, answers, answers.question, first, int(SETTLING * length * STRETCH), random
    )
    if weights.overall < _ERR_ALIKE and not given:
        search = Search(chain.engine, design, random)
        search.attempt(mode.points, mode.observer)
        search.try_other_widths()
        mode = min(search.best, search.modes[mode.width], key=lambda own: own.width)

    n_stretches = round((1 - WARM_UP - SETTLING) * length)
    final = (
        plain
        if weights.participants is first.participants and weights.overall == 1
        else plain.reweighted(weights.of_rows(answers))
    )
    return Settled(
        answers,
        design,
        chain,
        mode,
        given,
        weights,
        final,
        projection,
        n_stretches,
        is_brief,
        random,
    )


def _first_state(search: Search, design: StudyDesign, is_sparse: bool) -> tuple[Mode, int]:
    """Return the map from which the chain starts, and the chain's number of axes."""
    mode, most = search.best, search.engine.n_items - 1
    origin = search.widest if is_sparse and not design.is_local else mode
    if (design.clustering or 0) > _CLEARLY_LOW_DIMENSIONAL:  # spare axes would let it crumple
        return origin, mode.width
    return origin, min(max(mode.width + _SPARE_AXES, _SPARSE_WIDTH * is_sparse), most)
