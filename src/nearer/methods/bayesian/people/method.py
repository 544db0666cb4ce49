"""The default method, with a view of the map for each participant."""

import warnings
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.errors import FitWarning
from nearer.methods.base import Start
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.bayesian.people.averaging import individual_average
from nearer.methods.bayesian.people.clusters import find_clusters
from nearer.methods.bayesian.settling import settle
from nearer.model.fit import IDS_UNKNOWN, Fit
from nearer.model.people import People

_STEP = (
    "Each participant had their own weight on each axis, as in INDSCAL (Carroll and Chang, "
    "1970), and their own choice sensitivity. The logs of those were normal across participants, "
    "with an estimated covariance."
)


@dataclass(eq=False, repr=False)
class IndividualEmbedding(OrdinalEmbedding):
    """A shared map, on whose axes each participant has their own weights and sharpness.

    The weights are shrunk towards the average by as much as the answers show that people are
    alike. Predictions use each row's participant, and the population for anyone who is new.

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
    >>> model = nearer.IndividualEmbedding().fit(nearer.read("examples/squares.csv"))
    >>> dict(zip(model.participants_, model.axis_weights_[:, 0]))
    """

    needs_participants = True

    def solve(self, answers: Answers, start: Start) -> Fit:
        if not answers.people:  # a part of a study may have only one
            return super().solve(answers, start)
        settled = settle(answers, self, start)
        people = cast(Categorical, settled.answers.people)
        average = individual_average(settled, people)
        fit = self._recorded(settled, average, answers.n_votes)
        if self.is_brief:
            return fit
        sizes = people.sizes[people.sizes > 0] * settled.weights.attention(people)
        found = cast(People, fit.map.people)
        clusters = find_clusters(fit.map.points, found.weights, sizes, settled.random)
        numbers = dict(zip(found.names, clusters.numbers.tolist(), strict=True))
        details = {
            **fit.details,
            "participant_clusters": numbers,
            "clusters_have_gaps": clusters.have_gaps,
        }
        return replace(fit, steps=(*fit.steps, _STEP), details=details)

    def _people(self) -> People:
        if not (fit := self._fitted()).knows_participants:
            warnings.warn(IDS_UNKNOWN, FitWarning, stacklevel=3)
        return cast(People, fit.map.people)

    @property
    def participants_(self) -> list[str]:
        """list of str: The id of each row of `axis_weights_` and `sharpness_`."""
        return list(self._people().names)

    @property
    def axis_weights_(self) -> NDArray[np.float64]:
        """ndarray of shape (n_participants, n_components): Weights on the axes; 1 is usual."""
        return cast(People, self._fitted().map.people).weights

    @property
    def sharpness_(self) -> NDArray[np.float64]:
        """ndarray of shape (n_participants,): Factors on `gain_`. A guesser's is near 0."""
        return cast(People, self._fitted().map.people).sharpness

    @property
    def clusters_(self) -> dict[str, int]:
        """dict: Each participant's cluster of people with like weights, from 1 for the largest."""
        return {
            name: self._fitted().details["participant_clusters"][name]
            for name in self._people().names
        }
