"""What a method is: a dataclass of settings that can fit a map.

The command line uses methods as they are, which spares it importing scikit-learn. An estimator is
a method with `Estimator` mixed in, so its parameters and its docstring are those of the method.
"""

from dataclasses import fields
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nearer.data.answers import Answers
from nearer.data.kinds import Kind
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.methods.registry import METHODS
from nearer.model.choice_model import Map
from nearer.model.fit import Fit
from nearer.solvers.subspace import Matrix

Seed = int | np.random.RandomState | np.random.Generator | None


class Start(NamedTuple):
    """Where a fit was asked to start."""

    maps: Matrix | None = None  # a stack of them, with a row for each item
    earlier: Map | None = None  # if they were taken from an earlier model
    dimension: int | None = None  # to take without a search, where none is given


class Method:
    """A subclass declares these fields itself, in the order that cblearn uses, and has `solve`."""

    n_components: Any
    verbose: bool
    random_state: Seed
    n_jobs: int | None

    chooses_dimension: ClassVar[bool] = False  # where `n_components` is None
    checks_swaps: ClassVar[bool] = False  # whether its estimator stops at swapped columns of a file
    array_kinds: ClassVar[tuple[Kind, ...]] = ()  # that it tells by an array's width
    takes_features: ClassVar[bool] = False
    needs_participants: ClassVar[bool] = False

    features: FeatureSpace | None = None  # no setting, but data that all fits of a study share
    is_brief = False  # see `briefly`
    likely_dimension: int | None = None

    def solve(self, answers: Answers, start: Start) -> Fit:
        """Fit checked answers, in which every item appears. The map is kept as it is turned."""
        raise NotImplementedError

    @property
    def given_dimension(self) -> int | None:
        """The dimension that the user asked the map to have, if any."""
        return self.n_components

    @property
    def is_papers_likelihood(self) -> bool:
        """Whether it maximises a likelihood of squared distances, as the paper's theory assumes."""
        return False

    @property
    def name(self) -> str:
        """Its name in the registry."""
        return next(
            name
            for name, entry in reversed(METHODS.items())
            if entry.class_name == self._own_class().__name__
            and all(getattr(self, key) == value for key, value in entry.settings.items())
        )

    def settings(self) -> dict[str, Any]:
        """Return the arguments that would make this method again."""
        return {field.name: getattr(self, field.name) for field in fields(self._own_class())}

    def copy(self, **changes: Any) -> Method:
        """Return just the method and its features, with any changed settings: no fit."""
        method = self._own_class()(**self.settings() | changes)
        method.features = self.features
        method.is_brief, method.likely_dimension = self.is_brief, self.likely_dimension
        return method

    def briefly(self, dimension: int | None = None) -> Method:
        """Return a copy for fits that only serve a figure of the analysis, and need less care.

        A method that samples does so for a shorter time. Told the `dimension` that more of the
        answers showed, it does not search for one. It still starts from its own answers alone.
        """
        method = self.copy()
        method.is_brief, method.likely_dimension = True, None if self.features else dimension
        return method

    def guided_by(self, features: FeatureSpace | None) -> Method:
        """Return a copy that uses these features of the items, or none."""
        method = self.copy()
        method.features = features
        return method

    def _own_class(self) -> Any:
        return next(each for each in type(self).__mro__ if "__dataclass_fields__" in vars(each))

    def _fitted(self) -> Fit:
        """Return an estimator's fit, from which properties such as `gram_` are read."""
        raise NotImplementedError
