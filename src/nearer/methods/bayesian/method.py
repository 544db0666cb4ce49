"""The default method, step by step."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.pseudonyms import pseudonyms_of
from nearer.data.questions import in_canonical_order
from nearer.data.study_design import StudyDesign, design_of
from nearer.engine.factory import engine_for
from nearer.engine.protocol import Engine
from nearer.errors import FitWarning
from nearer.methods.base import Method, Seed, Start
from nearer.methods.bayesian.calibration import calibrate
from nearer.methods.bayesian.design_search import search_in_design
from nearer.methods.bayesian.dimension import Search
from nearer.methods.bayesian.features.prediction import with_feature_model
from nearer.methods.bayesian.features.trust import warm_up
from nearer.methods.bayesian.layouts import spread_parts
from nearer.methods.bayesian.mode import Mode
from nearer.methods.bayesian.model import at_unit_offset, new_chain, observer_model
from nearer.methods.bayesian.posterior import (
    SETTLING,
    STRETCH,
    WARM_UP,
    count_stretches,
    mean_map,
    sample,
)
from nearer.methods.bayesian.steps import describe_steps
from nearer.methods.bayesian.weights import balanced, reweigh
from nearer.methods.settings import generator
from nearer.model.choice_model import Map
from nearer.model.fit import IDS_UNKNOWN, DimensionCurve, Fit
from nearer.model.geometry import trend
from nearer.runtime.threads import thread_count

# The chain gets spare axes, and this many in all while weak ones may hide among those of noise.
_SPARE_AXES, _SPARSE_WIDTH = 4, 16
_CLEARLY_LOW_DIMENSIONAL = 0.3  # the clustering of neighbours in up to about five dimensions
_AMPLE_NATS = 40  # per item, that the map gains over guessing
_ERR_ALIKE = 0.8  # if repeats count less than this, their shared noise may have passed for axes
_MOST_OF_THE_GAIN = 0.95
_SHARE_OF_THE_MODE = 0.15  # the best map of `dimension_` axes, beside the mean of the wide chain

_NOT_SETTLED = (
    "The sampler was still drifting when it stopped, so the map and its probabilities are rough. "
    "A second fit from this one, with init=, goes on from there."
)
_ONE_AXIS = (
    "These questions only compare intervals along one order of levels, which cannot show a second "
    "dimension. The further columns of the map are zero."
)


@dataclass(eq=False, repr=False)
class OrdinalEmbedding(Method):
    """The default method, which learns from the answers what other methods must be told.

    It is the posterior mean of the map, under a model that also learns how people judge
    distances, how many dimensions they use, and who answered carelessly.

    Parameters
    ----------
    n_components : int, optional
        The dimension. By default, `embedding_` has every axis that helps to predict.
    warm_start : bool, default=False
        Start each `fit` from the last one, as `init=` an earlier model does.
    verbose : bool, default=False
        Print the loss at each step to standard error.
    random_state : int or numpy.random.Generator, optional
        Seeds all that is arbitrary in the fit, and in `nearer.analyse`. None means 0.
    n_jobs : int, optional
        Threads; by default every allotted core. The result does not depend on it.

    Examples
    --------
    >>> model = nearer.OrdinalEmbedding().fit(nearer.read("examples/colours.csv"))
    >>> points = model.embedding_[:, : model.dimension_]
    """

    n_components: int | None = None
    _: KW_ONLY
    warm_start: bool = False
    verbose: bool = False
    random_state: Seed = None
    n_jobs: int | None = None

    chooses_dimension = checks_swaps = takes_features = True

    def solve(self, answers: Answers, start: Start) -> Fit:
        n_votes, random = answers.n_votes, generator(self.random_state or 0)
        answers = in_canonical_order(answers).with_even_votes()
        first, threads = balanced(answers), thread_count(self.n_jobs)
        design = design_of(answers)
        may_reweigh = bool(answers.people or answers.question or design.is_loose)
        plain = engine_for(answers, threads, first.of_rows(answers), may_reweigh=may_reweigh)
        design, search = search_in_design(plain, answers, design, start, self.n_components, random)

        given = 1 if design.is_difference_scale else self.n_components
        mode = search.modes[given] if given else search.best
        origin, width = (mode, mode.width) if given else _first_state(search, plain, design)
        chain = new_chain(search.engine, origin.points, origin.observer, width, random)
        length = count_stretches(answers, is_warm=start.earlier is not None)
        projection = warm_up(
            chain,
            self.features,
            answers,
            int(WARM_UP * length * STRETCH),
            is_open=design.may_be_open,
        )
        is_guided = projection is not None and bool(projection.weights.any())
        weights = reweigh(
            chain, answers, answers.question, first, int(SETTLING * length * STRETCH), random
        )
        if weights.overall < _ERR_ALIKE and not given:
            search = Search(chain.engine, design, random)
            search.attempt(mode.points, mode.observer)
            search.try_other_widths()
            mode = min(search.best, search.modes[mode.width], key=lambda own: own.width)

        n_stretches = round((1 - WARM_UP - SETTLING) * length)
        means, predicted, converged = sample(chain, n_stretches, design, random)
        extras = [] if given or is_guided else [_SHARE_OF_THE_MODE**0.5 * mode.points]
        mean = mean_map(means, extras, given or 2 * width)
        points, observer, losses = calibrate(mean, predicted, mode.width)
        # Features show more axes than the search of the answers alone found.
        dimension = max(mode.width, _axes_that_count(losses) if is_guided and not given else 0)
        if design.is_difference_scale:
            points = points * math.copysign(1, trend(points))
        if design.may_be_open and not is_guided:
            leading = Mode(points[:, : mode.width], observer, 0.0)
            points[:, : mode.width] = spread_parts(leading, answers, design, random)
        transform, link = observer_model(observer)
        fitted = Map(answers.items, *at_unit_offset(points, transform), link)
        final = plain if weights is first else plain.reweighted(weights.of_rows(answers))
        loss = final.evaluate(fitted.points, fitted.transform, link).loss
        curve = DimensionCurve(dimension, losses, math.log(2), False, self.n_components is None)
        is_flat = design.is_difference_scale and (self.n_components or 1) > 1
        found = Fit(
            fitted,
            dimension,
            answers.kinds,
            loss=loss,
            stress=loss * answers.n_votes,
            n_iterations=len(chain.losses),
            converged=converged,
            steps=describe_steps(
                fitted,
                design,
                weights,
                dimension,
                answers.n_votes / n_votes,
                is_given=bool(given),
                share_shown=_MOST_OF_THE_GAIN if is_guided else None,
            ),
            notes=(_NOT_SETTLED,) * (not converged) + (_ONE_AXIS,) * is_flat,
            details={
                "dimension_curve": curve._asdict(),
                "power": fitted.transform.power,
                "lapse": link.lapse,
                "participant_weights": weights.by_name(answers),
            },
            pseudonyms=pseudonyms_of(answers),
        )
        if self.features is None or projection is None:
            return found
        return with_feature_model(
            found, self.features, projection, means, chain.parameters["points"]
        )

    @property
    def dimension_(self) -> int:
        """int: How many dimensions the answers show. With more answers it may rise."""
        return self.dimension_curve_.dimension

    @property
    def dimension_curve_(self) -> DimensionCurve:
        """DimensionCurve: The `log_losses` of the first 1, 2, ... dimensions on further answers."""
        return cast(DimensionCurve, self._fitted().dimension_curve)

    @property
    def power_(self) -> float:
        """float: p in h(D) = gain ((1 + D)^p - 1) / p; 1 for squared distances, 0 for ratios."""
        return self._fitted().map.transform.power

    @property
    def gain_(self) -> float:
        """float: The gain in that formula. The higher it is, the more consistent the answers."""
        return self._fitted().map.transform.gain

    @property
    def lapse_(self) -> float:
        """float: The share of answers that the model takes for guesses."""
        return self._fitted().map.link.lapse

    @property
    def feature_share_(self) -> float | None:
        """float or None: How much of the map's variance features predict for left-out items."""
        return self._fitted().details.get("feature_share")

    @property
    def feature_weights_(self) -> dict[str, float] | None:
        """dict or None: Each block of features' share of the prior's variance, from 0 to 1."""
        return self._fitted().details.get("feature_weights")

    @property
    def predicted_(self) -> NDArray[np.bool_]:
        """ndarray of shape (n_items,): True where features alone placed the item."""
        return self._fitted().is_predicted

    @property
    def participant_weights_(self) -> dict[str, float] | None:
        """dict or None: How much each participant's answers counted, from 0 to 1."""
        if not (fit := self._fitted()).knows_participants:
            warnings.warn(IDS_UNKNOWN, FitWarning, stacklevel=2)
        return fit.details["participant_weights"]


def _first_state(search: Search, plain: Engine, design: StudyDesign) -> tuple[Mode, int]:
    """Return the map from which the chain starts, and the chain's number of axes."""
    mode, most = search.best, plain.n_items - 1
    is_sparse = plain.totals.log_outcomes - mode.loss < _AMPLE_NATS * plain.n_items
    origin = search.widest if is_sparse and not design.is_local else mode
    if (design.clustering or 0) > _CLEARLY_LOW_DIMENSIONAL:  # spare axes would let it crumple
        return origin, mode.width
    return origin, min(max(mode.width + _SPARE_AXES, _SPARSE_WIDTH * is_sparse), most)


def _axes_that_count(losses: Sequence[float]) -> int:
    """Return the fewest axes that give most of the map's gain over guessing."""
    gains = math.log(2) - np.array(losses)
    return 1 + int(np.argmax(gains >= _MOST_OF_THE_GAIN * gains.max()))
