"""The nuclear-norm estimator of Jain et al.."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

from nearer.data.answers import Answers
from nearer.methods.base import Seed, Start
from nearer.methods.minimisers import notes
from nearer.methods.minimisers.base import GramMinimiser, Recipe
from nearer.methods.minimisers.radius import choose_radius
from nearer.methods.settings import generator
from nearer.model.fit import Fit
from nearer.model.geometry import standard_pose
from nearer.model.links import Link, resolve_loss
from nearer.model.losses import Loss
from nearer.solvers.descent import Ending
from nearer.solvers.nuclear import default_tolerance, solve_nuclear
from nearer.solvers.rescale import debias


@dataclass(eq=False, repr=False)
class NuclearPGD(GramMinimiser):
    """The convex estimator of Jain et al. (2016): the best Gram matrix of bounded trace.

    `gram_` and `loss_` belong to the solution at whatever rank it has. `embedding_` holds its
    top `n_components` axes, and predictions come from those.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map.
    radius : float or "auto", default="auto"
        The bound on the trace. "auto" chooses it on held-out answers.
    max_diagonal : float, optional
        A bound on each item's squared norm, the paper's gamma.
    debias : bool, default=False
        Keep the top `n_components` eigenvectors and refit their eigenvalues, which neither
        bound then limits.
    loss : {"logistic", "hinge", "probit"} or callable, default="logistic"
        A callable is a link: it maps differences of squared distances to probabilities.
    tol : float, optional
        The duality gap at which to stop, in mean loss. By default 5e-6, and past 2,000 items
        more in proportion.
    verbose : bool, default=False
        Print the loss at each step to standard error.
    random_state : int or numpy.random.Generator, optional
        Seeds any held-out split, and `nearer.analyse`. No start depends on it.
    max_iter : int
        The most iterations from one start.
    n_jobs : int, optional
        Threads; by default every allotted core. The result does not depend on it.

    Examples
    --------
    >>> model = nearer.NuclearPGD(2, debias=True).fit(nearer.read("examples/colours.csv"))
    """

    n_components: int = 2
    _: KW_ONLY
    radius: float | Literal["auto"] = "auto"
    max_diagonal: float | None = None
    debias: bool = False
    loss: str | Link | Loss = "logistic"
    tol: float | None = None
    verbose: bool = False
    random_state: Seed = None
    max_iter: int = 10_000
    n_jobs: int | None = None

    title = "the nuclear-norm estimator of Jain et al. (2016)"

    def recipe(self) -> Recipe:
        return Recipe(loss=resolve_loss(self.loss))

    def solve(self, answers: Answers, start: Start) -> Fit:
        objective = self._objective_on(answers)
        first, bound = next(self.starts(objective, start.maps)), self.max_diagonal
        if self.radius == "auto":
            random = generator(self.random_state)
            radius, first = choose_radius(objective, answers, first, bound, random)
        else:
            radius = float(self.radius)
        tolerance = self.tol or default_tolerance(len(answers.items))
        solution = solve_nuclear(objective, first, radius, bound, tolerance, self.max_iter)
        steps = [f"The trace was bounded by {radius:.4g}."]
        if self.radius == "auto":
            steps.append("That bound was chosen on held-out answers.")
        if not (is_convex := objective.loss.is_convex):
            solution = solution._replace(duality_gap=None)
        if self.debias:
            axes = standard_pose(solution.points)[:, : self.n_components]
            points, value, _, ending, _ = debias(objective, axes, self.recipe().tolerance)
            ending = ending if solution.ending is Ending.CONVERGED else solution.ending
            solution = solution._replace(points=points, value=value, ending=ending)
            steps.append("The map was then debiased, by refitting its leading eigenvalues.")
        remarks = notes.on_ending(solution, self.max_iter) + [notes.NOT_CONVEX] * (not is_convex)
        fit = self._as_fit(answers, objective, solution, remarks)
        details = {**fit.details, "radius": radius, "duality_gap": solution.duality_gap}
        return replace(fit, steps=(*fit.steps, *steps), details=details)

    @property
    def radius_(self) -> float:
        """float: The bound on the trace that was used."""
        return self._fitted().details["radius"]

    @property
    def duality_gap_(self) -> float | None:
        """float or None: How far the convex solution's mean loss can be above the optimum."""
        return self._fitted().details["duality_gap"]
