"""From answers and a method to a fitted map: the one path that every method takes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.answers import Answers
from nearer.errors import InputError
from nearer.model.engine import Engine
from nearer.model.fitted import Fit, Map
from nearer.model.geometry import resized, standard_pose
from nearer.model.losses import LOGISTIC
from nearer.model.objective import Objective
from nearer.model.threads import serial_blas, thread_count
from nearer.solvers.descent import Ending, Solution, descend
from nearer.solvers.factored import factored_descent
from nearer.solvers.nuclear import solve_nuclear
from nearer.solvers.rank_pgd import rank_descent
from nearer.solvers.rescale import debias, logistic_gain
from nearer.solvers.start import random_start, spectral_starts
from nearer.solvers.subspace import Matrix
from nearer.study.coverage import answered_part
from nearer.study.holdout import choose_held_out
from nearer.study.methods import Method, NuclearPGD, Recipe
from nearer.study.notes import notes_on
from nearer.study.radius import choose_radius
from nearer.study.settings import check_settings, generator, settings_of

_STAGES = {"factored": factored_descent, "rank": rank_descent}
_LEAST_HELD_OUT = 10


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
    given = None if init is None else _given_starts(init, answered, dimension)

    with serial_blas():
        engine = Engine(part, thread_count(method.n_jobs))
        objective = Objective(engine, recipe.transform, recipe.loss, recipe.ridge)
        radius = None
        if isinstance(method, NuclearPGD):
            solution, radius = _solve_convex(objective, part, method, recipe, given)
        else:
            solution = _solve_from_each_start(objective, method, recipe, given)
        factor: Matrix = standard_pose(solution.points)
        if recipe.transform.is_scale_free:
            factor = resized(factor, 1.0)
        points = factor[:, :dimension]
        transform, link = recipe.transform, recipe.loss
        if not link.is_likelihood:
            transform, link = transform._replace(gain=logistic_gain(objective, points)), LOGISTIC

    penalty = objective.mean_ridge * float(np.square(factor).sum()) if recipe.ridge else 0.0
    return Fit(
        Map(answers.items, _with_gaps(points, answered, dimension), transform, link),
        loss=solution.value - penalty,
        stress=solution.value * (1 if recipe.stress_is_mean else engine.n_answers),
        n_iterations=solution.n_iterations,
        converged=solution.ending in (Ending.CONVERGED, Ending.SCALE_UNBOUNDED),
        notes=notes_on(solution, part.items[engine.times_picked == 0], method.max_iter),
        gram_factor=_with_gaps(factor, answered) if factor.shape[1] > dimension else None,
        radius=radius,
        duality_gap=solution.duality_gap,
    )


def held_out_accuracy(answers: Answers, method: Method) -> tuple[float, int] | None:
    """The accuracy of a fit on answers kept from it, and their number. None with too few."""
    held = choose_held_out(answers, generator(method.random_state))
    if held.sum() < _LEAST_HELD_OUT:
        return None
    training = answers[~held]
    if answered_part(training, must_connect=False)[1].sum() <= method.n_components:
        return None
    return fit(training, method, must_connect=False).map.accuracy(answers[held]), int(held.sum())


def _solve_from_each_start(
    objective: Objective, method: Method, recipe: Recipe, given: list[Matrix] | None
) -> Solution:
    starts = given or _own_starts(objective, method)
    solutions = (
        descend(
            _STAGES[recipe.solver],
            objective,
            start,
            recipe.tolerance,
            method.max_iter,
            dimension=method.n_components,
            smooth_first=given is None,
        )
        for start in starts
    )
    return min(solutions, key=lambda solution: solution.value)


def _own_starts(objective: Objective, method: Method) -> Iterator[Matrix]:
    """The spectral start, then a random one for each further `n_init`."""
    engine, length = objective.engine, objective.natural_size**0.5
    for start in spectral_starts(engine, method.n_components):
        yield length * start
    if further := getattr(method, "n_init", 1) - 1:
        random = generator(method.random_state)
        for _ in range(further):
            yield length * random_start(random, engine.n_items, method.n_components)


def _solve_convex(
    objective: Objective,
    answers: Answers,
    method: NuclearPGD,
    recipe: Recipe,
    given: list[Matrix] | None,
) -> tuple[Solution, float]:
    start = given[0] if given else next(_own_starts(objective, method))
    if method.radius == "auto":
        random = generator(method.random_state)
        radius, start = choose_radius(objective, answers, start, method.max_diagonal, random)
    else:
        radius = float(method.radius)
    convex = solve_nuclear(
        objective, start, radius, method.max_diagonal, method.tol, method.max_iter
    )
    if not method.debias:
        return convex, radius
    axes = standard_pose(convex.points)[:, : method.n_components]
    refitted = debias(objective, axes, recipe.tolerance)
    ending = refitted.ending if convex.ending is Ending.CONVERGED else convex.ending
    return convex._replace(points=refitted.points, value=refitted.value, ending=ending), radius


def _given_starts(init: ArrayLike, answered: NDArray[np.bool_], dimension: int) -> list[Matrix]:
    try:
        stack = np.array(init, np.float64, ndmin=3)
    except (TypeError, ValueError) as error:
        raise InputError(f"init must be an array of coordinates: {error}") from error
    if stack.shape[1:] != (len(answered), dimension) or not len(stack):
        raise InputError(
            f"init must have a row for each item and a column for each dimension, "
            f"{(len(answered), dimension)}, not the shape {np.shape(init)}."
        )
    stack = stack[:, answered]
    if not (np.abs(stack) < 1e8).all():
        raise InputError("init must be finite, and below 1e8 in size, for every item with answers.")
    if (np.ptp(stack, axis=1).max(axis=1) < 1e-8).any():
        raise InputError("init puts all items on one point, from which no direction is downhill.")
    return list(stack)


def _with_gaps(points: Matrix, answered: NDArray[np.bool_], width: int = 0) -> NDArray[np.float64]:
    """A row for every item, NaN if it has no answers, and zero columns up to `width`."""
    full = np.zeros((len(answered), max(width, points.shape[1])))
    full[answered, : points.shape[1]] = points
    full[~answered] = np.nan
    return full
