"""The default method, step by step."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.pseudonyms import pseudonyms_of
from nearer.errors import FitWarning
from nearer.methods.base import Method, Seed, Start
from nearer.methods.bayesian.averaging import MOST_OF_THE_GAIN, Average, pooled_average
from nearer.methods.bayesian.features.prediction import with_feature_model
from nearer.methods.bayesian.settling import Settled, settle
from nearer.methods.bayesian.steps import describe_steps
from nearer.model.fit import IDS_UNKNOWN, DimensionCurve, Fit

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
        settled = settle(answers, self, start)
        return self._recorded(settled, pooled_average(settled), answers.n_votes)

    def _recorded(self, settled: Settled, average: Average, n_votes: int) -> Fit:
        answers, design, weights = settled.answers, settled.design, settled.weights
        fitted, dimension, losses, loss, chain, means, converged = average
        curve = DimensionCurve(dimension, losses, math.log(2), False, self.given_dimension is None)
        is_flat = design.is_difference_scale and (self.given_dimension or 1) > 1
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
                is_given=bool(settled.given),
                share_shown=MOST_OF_THE_GAIN if settled.is_guided else None,
            ),
            notes=(_NOT_SETTLED,) * (not converged) + (_ONE_AXIS,) * is_flat,
            details={
                "dimension_curve": curve._asdict(),
                "power": fitted.transform.power,
                "lapse": fitted.link.lapse,
                **weights.details(answers),
            },
            pseudonyms={} if self.is_brief else pseudonyms_of(answers),
        )
        if self.features is None or settled.projection is None:
            return found
        return with_feature_model(
            found, self.features, settled.projection, means, chain.parameters["points"]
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


def default_like(method: Method, kind: type[OrdinalEmbedding] = OrdinalEmbedding) -> Method:
    """Return the default method, or a `kind` of it, with another method's seed and features.

    It takes over a dimension only from one of its own kinds, as the others must always name one.
    """
    dimension = method.given_dimension if isinstance(method, OrdinalEmbedding) else None
    own = kind(dimension, random_state=method.random_state, n_jobs=method.n_jobs)
    return own.guided_by(method.features)
