"""From answers and a method to a fitted map: the one path that every method takes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.answers import Answers
from nearer.errors import InputError
from nearer.model.comparisons import suited_to
from nearer.model.engine import Engine
from nearer.model.fitted import Fit, Map
from nearer.model.geometry import resized, standard_pose
from nearer.model.losses import LOGISTIC
from nearer.model.objective import Objective
from nearer.model.threads import serial_blas, thread_count
from nearer.solvers.descent import Ending, Solution, descend
from nearer.solvers.factored import factored_descent
from nearer.solvers.nuclear import default_tolerance, solve_nuclear
from nearer.solvers.rank_pgd import rank_descent
from nearer.solvers.rescale import debias, logistic_gain
from nearer.solvers.subspace import Matrix
from nearer.study import notes
from nearer.study.coverage import answered_part, unheld_items
from nearer.study.methods import Method, NuclearPGD, Recipe
from nearer.study.radius import choose_radius
from nearer.study.settings import check_settings, generator, settings_of
from nearer.study.starts import checked_init, starts_for

_STAGES = {"factored": factored_descent, "rank": rank_descent}


class _Outcome(NamedTuple):
    solution: Solution
    notes: list[str]
    radius: float | None = None


def fit(
    answers: Answers, method: Method, init: ArrayLike | None = None, *, must_connect: bool = True
) -> Fit:
    check_settings(**settings_of(method))
    recipe, dimension = method.recipe(), method.n_components
    part, answered = answered_part(answers, must_connect=must_connect)
    if dimension >= len(part.items):
        raise InputError(
            f"{len(part.items)} items span at most {len(part.items) - 1} dimensions, so the "
            f"dimension cannot be {dimension}."
        )
    given = None if init is None else checked_init(init, answered, dimension)

    with serial_blas():
        suited = suited_to(recipe.loss, part)
        engine = Engine(suited, thread_count(method.n_jobs))
        objective = Objective(engine, recipe.transform, recipe.loss, recipe.ridge)
        starts = starts_for(objective, method, given)
        if isinstance(method, NuclearPGD):
            solution, remarks, radius = _solve_convex(objective, part, method, recipe, next(starts))
        else:
            solution, remarks, radius = _solve_from_each(
                objective, part, method, recipe, starts, smooth_first=given is None
            )
        factor: Matrix = standard_pose(solution.points)
        if recipe.transform.is_scale_free:
            factor = resized(factor, 1.0)
        points = factor[:, :dimension]
        transform, link = recipe.transform, recipe.loss
        if not link.is_likelihood:
            whole = engine if suited is part else Engine(part, engine.n_threads)
            gain, is_finite = logistic_gain(replace(objective, engine=whole), points)
            transform, link = transform._replace(gain=gain), LOGISTIC
            remarks += [] if is_finite else [notes.SURE_OF_EVERY_ANSWER]

    penalty = objective.mean_ridge * float(np.square(factor).sum()) if recipe.ridge else 0.0
    if recipe.ridge and solution.value > 0.999 * objective.at_chance:
        remarks.append(notes.COLLAPSED)
    return Fit(
        Map(answers.items, _with_gaps(points, answered, dimension), transform, link),
        loss=solution.value - penalty,
        stress=solution.value * (1 if recipe.stress_is_mean else engine.n_answers),
        n_iterations=solution.n_iterations,
        converged=solution.ending in (Ending.CONVERGED, Ending.SCALE_UNBOUNDED),
        notes=tuple(remarks),
        kinds=answers.kinds,
        gram_factor=_with_gaps(factor, answered) if factor.shape[1] > dimension else None,
        radius=radius,
        duality_gap=solution.duality_gap,
    )


def _solve_from_each(
    objective: Objective,
    answers: Answers,
    method: Method,
    recipe: Recipe,
    starts: Iterator[Matrix],
    *,
    smooth_first: bool,
) -> _Outcome:
    leaders: list[Solution] = []
    for start in starts:
        solution = descend(
            _STAGES[recipe.solver],
            objective,
            start,
            recipe.tolerance,
            method.max_iter,
            dimension=method.n_components,
            smooth_first=smooth_first,
        )
        leaders = sorted([*leaders, solution], key=lambda leader: leader.value)[:2]
    best = leaders[0]
    unheld = answers.items[unheld_items(objective, method.n_components)]
    if len(unheld):
        best = best._replace(ending=Ending.NO_MINIMUM)
    remarks = notes.on_ending(best, method.max_iter, unheld)
    return _Outcome(best, remarks or notes.on_rivals(*leaders))


def _solve_convex(
    objective: Objective, answers: Answers, method: NuclearPGD, recipe: Recipe, start: Matrix
) -> _Outcome:
    if method.radius == "auto":
        random = generator(method.random_state)
        radius, start = choose_radius(objective, answers, start, method.max_diagonal, random)
    else:
        radius = float(method.radius)
    tolerance = method.tol or default_tolerance(len(answers.items))
    solution = solve_nuclear(
        objective, start, radius, method.max_diagonal, tolerance, method.max_iter
    )
    remarks = []
    if not recipe.loss.is_convex:
        solution, remarks = solution._replace(duality_gap=None), [notes.NOT_CONVEX]
    if method.debias:
        axes = standard_pose(solution.points)[:, : method.n_components]
        refitted = debias(objective, axes, recipe.tolerance)
        ending = refitted.ending if solution.ending is Ending.CONVERGED else solution.ending
        solution = solution._replace(points=refitted.points, value=refitted.value, ending=ending)
    return _Outcome(solution, notes.on_ending(solution, method.max_iter) + remarks, radius)


def _with_gaps(points: Matrix, answered: NDArray[np.bool_], width: int = 0) -> NDArray[np.float64]:
    """A row for every item, NaN if it has no answers, and zero columns up to `width`."""
    full = np.zeros((len(answered), max(width, points.shape[1])))
    full[answered, : points.shape[1]] = points
    full[~answered] = np.nan
    return full
