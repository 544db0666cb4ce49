"""The default method's settings, its first map, and what it learns."""

from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import cast

from nearer.data.answers import Answers
from nearer.data.splits import split_for_trial
from nearer.engine.factory import engine_for
from nearer.engine.protocol import Engine
from nearer.methods.base import Method, Seed, Start
from nearer.methods.bayesian.posterior import posterior_mean
from nearer.methods.bayesian.weights import balanced
from nearer.methods.minimisers.sketch import Sketch
from nearer.methods.starts import FIRST_WIDTH, widened
from nearer.model.fit import DimensionCurve, Fit
from nearer.runtime.threads import thread_count
from nearer.solvers.start import off_the_saddle, spectral_starts
from nearer.solvers.subspace import Matrix

_FEW_ANSWERS = 100_000  # for which one more start costs little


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
        Seeds any held-out split, and `nearer.analyse`. No start depends on it.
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

    chooses_dimension = True

    def solve(self, answers: Answers, start: Start) -> Fit:
        split, weights = split_for_trial(answers), balanced(answers)
        first = weights.of_rows(answers, split.left)
        engine = engine_for(answers, thread_count(self.n_jobs), first, may_reweigh=True)
        points, is_fixed = (
            self._first_map(engine, start, len(answers)),
            self.n_components is not None,
        )
        return posterior_mean(
            answers, split, weights, engine, points, start.earlier, is_width_fixed=is_fixed
        )

    def _first_map(self, engine: Engine, start: Start, n_rows: int) -> Matrix:
        given, dimension = start.maps, self.n_components
        if dimension is None:
            return _wide_start(engine, None if given is None else given[0])
        if start.earlier and given is not None:
            return given[0]
        # In few dimensions a map can fold, and the chain would not undo that.
        sketch = Sketch.of(dimension, n_rows)
        starts = sketch.starts(objective := sketch.objective(engine), given)
        if given is None and dimension < FIRST_WIDTH and n_rows < _FEW_ANSWERS:
            starts = chain(starts, [_wide_start(engine, None)])
        return sketch.best_two(objective, starts, smooth_first=False)[0].points

    @property
    def dimension_(self) -> int:
        """int: The fewest dimensions that predict about as well as all of `embedding_`."""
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
    def participant_weights_(self) -> dict[str, float] | None:
        """dict or None: How much each participant's answers counted, from 0 to 1."""
        return self._fitted().details["participant_weights"]


def _wide_start(engine: Engine, given: Matrix | None) -> Matrix:
    """For a method that finds the dimension itself, and so needs axes to spare."""
    if given is None:
        return spectral_starts(engine, min(FIRST_WIDTH, engine.n_items - 1))[0]
    width = min((given.shape[1] // FIRST_WIDTH + 1) * FIRST_WIDTH, engine.n_items - 1)
    return widened(off_the_saddle(given, 1.0), width)
