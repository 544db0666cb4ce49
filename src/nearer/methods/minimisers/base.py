"""Minimising a transform, a loss and a ridge from several starts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.study_design import design_of
from nearer.engine.factory import engine_for
from nearer.engine.objective import Objective
from nearer.engine.protocol import Engine
from nearer.methods.base import Method, Start
from nearer.methods.minimisers import notes
from nearer.model import losses, transforms
from nearer.model.choice_model import Map
from nearer.model.comparisons import suited_to
from nearer.model.fit import Fit
from nearer.model.geometry import resized, standard_pose, trend
from nearer.model.losses import Loss
from nearer.model.transforms import Transform
from nearer.runtime.threads import thread_count
from nearer.solvers import descent
from nearer.solvers.descent import Ending, Solution, descend
from nearer.solvers.factored import factored_descent
from nearer.solvers.rescale import logistic_gain
from nearer.solvers.start import off_the_saddle, scattered_start, spare_starts, spectral_starts
from nearer.solvers.subspace import Matrix


@dataclass(frozen=True)
class Recipe:
    """The objective of a minimiser, and the solver that descends on it."""

    transform: Transform = transforms.SQUARED_DISTANCE
    loss: Loss = losses.LOGISTIC
    ridge: float = 0.0
    solver: descent.Stage = factored_descent
    stress_is_mean: bool = False

    @property
    def is_papers_likelihood(self) -> bool:
        return self.transform.is_linear and self.loss.is_likelihood

    @property
    def tolerance(self) -> float:
        """The gain per iteration at which to stop, as a share of the loss at chance.

        The paper's likelihood is smooth and converges fast. The others have corners or long flat
        valleys, where the last digits cost many iterations and change no prediction.
        """
        return 1e-7 if self.is_papers_likelihood else 2e-6


class Minimiser(Method):
    """A subclass has a `recipe`, and a `title` by which a paper would cite it."""

    n_components: int
    max_iter: int
    title: ClassVar[str]

    def recipe(self) -> Recipe:
        """Return what to minimise under the current settings."""
        raise NotImplementedError

    @property
    def is_papers_likelihood(self) -> bool:
        return self.recipe().is_papers_likelihood

    def objective(self, engine: Engine) -> Objective:
        """Return the recipe's objective on these answers."""
        recipe = self.recipe()
        return Objective(engine, recipe.transform, recipe.loss, recipe.ridge)

    def solve(self, answers: Answers, start: Start) -> Fit:
        objective = self._objective_on(answers)
        starts, is_own = self.starts(objective, start.maps), start.maps is None
        leaders = self.best_two(objective, starts, smooth_first=is_own)
        unheld = answers.items[_unheld_items(objective, self.n_components)]
        best = leaders[0]._replace(ending=Ending.NO_MINIMUM) if len(unheld) else leaders[0]
        remarks = notes.on_ending(best, self.max_iter, unheld) or notes.on_rivals(*leaders)
        return self._as_fit(answers, objective, best, remarks)

    def starts(self, objective: Objective, given: Matrix | None) -> Iterator[Matrix]:
        """Yield the given maps; or those from the answers, and one for each further `n_init`."""
        engine, size = objective.engine, objective.natural_size
        if given is not None:
            yield from (off_the_saddle(start, size) for start in given)
            return
        for starts in (spectral_starts, spare_starts):
            yield from (size**0.5 * start for start in starts(engine, self.n_components))
        for number in range(1, getattr(self, "n_init", 1)):
            yield size**0.5 * scattered_start(number, engine.n_items, self.n_components)

    def best_two(
        self, objective: Objective, starts: Iterable[Matrix], *, smooth_first: bool
    ) -> list[Solution]:
        """Descend from each start, and return the lowest ending and any runner-up."""
        recipe, leaders = self.recipe(), list[Solution]()
        limits = recipe.tolerance, self.max_iter
        for start in starts:
            solution = descend(
                recipe.solver, objective, start, *limits, self.n_components, smooth_first
            )
            leaders = sorted([*leaders, solution], key=lambda leader: leader.value)[:2]
        return leaders

    def _objective_on(self, answers: Answers) -> Objective:
        suited = suited_to(self.recipe().loss, answers)
        return self.objective(engine_for(suited, thread_count(self.n_jobs)))

    def _as_fit(
        self, answers: Answers, objective: Objective, solution: Solution, remarks: list[str]
    ) -> Fit:
        engine, transform, link = objective.engine, objective.transform, objective.loss
        factor = standard_pose(solution.points)
        factor = np.asarray(resized(factor, 1.0), np.float64) if transform.is_scale_free else factor
        if self.n_components == 1 and design_of(answers).is_difference_scale:
            factor = factor * math.copysign(1, trend(factor))
        points = factor[:, : self.n_components]
        if not link.is_likelihood:
            is_split = any(kind.n_options > 2 for kind in answers.kinds)  # into comparisons
            whole = engine_for(answers, engine.n_threads) if is_split else engine
            gain, is_finite = logistic_gain(replace(objective, engine=whole), points)
            transform, link = transform._replace(gain=gain), losses.LOGISTIC
            remarks += [] if is_finite else [notes.SURE_OF_EVERY_ANSWER]
        penalty = objective.mean_ridge * float(np.square(factor).sum()) if objective.ridge else 0.0
        if objective.ridge and solution.value > 0.999 * objective.at_chance:
            remarks.append(notes.COLLAPSED)
        return Fit(
            Map(answers.items, points, transform, link),
            self.n_components,
            answers.kinds,
            loss=solution.value - penalty,
            stress=solution.value * (1 if self.recipe().stress_is_mean else engine.n_answers),
            n_iterations=solution.n_iterations,
            converged=solution.ending in (Ending.CONVERGED, Ending.SCALE_UNBOUNDED),
            steps=(
                f"The map was fitted by {self.title}.",
                f"Its dimension was set to {self.n_components}.",
            ),
            notes=tuple(remarks),
            details={"gram_factor": factor} if factor.shape[1] > self.n_components else {},
        )


class GramMinimiser(Minimiser):
    """A minimiser whose model is linear in the Gram matrix."""

    @property
    def gram_(self) -> NDArray[np.float64]:
        """ndarray of shape (n_items, n_items): The Gram matrix, built on each access."""
        factor = self._fitted().gram_factor
        return factor @ factor.T


def _unheld_items(objective: Objective, dimension: int) -> NDArray[np.bool_]:
    """Items that gain by moving away for ever, which no descent would live to see.

    Only being near holds an item back. As an anchor it can flee along a direction that agrees
    with all its answers, unless they outnumber the dimensions or only ratios count.
    """
    engine = objective.engine
    can_flee = engine.totals.times_anchor <= (0 if objective.transform.saturates else dimension)
    return (engine.totals.times_near == 0) & can_flee & objective.may_run_away
