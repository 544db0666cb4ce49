"""From answers and a method to a fitted map: the one path that every method takes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearer.answers import Answers
from nearer.errors import InputError
from nearer.memory import refuse_beyond_memory
from nearer.model.comparisons import suited_to
from nearer.model.engine import bytes_of_engine
from nearer.model.fitted import Fit, Map
from nearer.model.geometry import resized, standard_pose
from nearer.model.joined import engine_for
from nearer.model.losses import LOGISTIC
from nearer.model.objective import Objective
from nearer.model.threads import serial_blas, thread_count
from nearer.solvers.descent import Ending, Solution, descend
from nearer.solvers.factored import factored_descent
from nearer.solvers.nuclear import default_tolerance, solve_nuclear
from nearer.solvers.opening import FIRST_WIDTH
from nearer.solvers.rank_pgd import rank_descent
from nearer.solvers.rescale import debias, logistic_gain
from nearer.solvers.subspace import Matrix
from nearer.study import notes
from nearer.study.coverage import answered_part, unheld_items
from nearer.study.default.posterior import posterior_mean
from nearer.study.default.reweighing import balanced
from nearer.study.holdout import split_for_trial
from nearer.study.methods import Auto, Method, Minimiser, NuclearPGD, Recipe, Sketch, detached
from nearer.study.radius import choose_radius
from nearer.study.settings import check_settings, generator, settings_of
from nearer.study.starts import carried_over, checked_init, starts_for, wide_start
from nearer.workers import THIS_PROCESS

_BYTES_PER_COORDINATE = 200  # mostly the history of L-BFGS
_FEW_ANSWERS = 100_000  # for which one more start costs little
_LEAST_ANSWERS_TO_SHARE = 100_000  # with fewer, a pass takes far less time than a message
_STAGES = {"factored": factored_descent, "rank": rank_descent}


class _Outcome(NamedTuple):
    solution: Solution
    notes: list[str]
    radius: float | None = None


def fit(
    answers: Answers,
    method: Method,
    init: ArrayLike | Fit | None = None,
    *,
    must_connect: bool = True,
) -> Fit:
    if answers.workers is not THIS_PROCESS and len(answers) < _LEAST_ANSWERS_TO_SHARE:
        plain = detached(method, answers.workers.n_threads)
        whole_fit = partial(fit, answers.fetched(), plain, must_connect=must_connect)
        return answers.workers.run(whole_fit, [init])[0]
    dimension, settings = method.n_components, settings_of(method)
    if isinstance(method, Auto) and dimension is None:
        del settings["n_components"]
    check_settings(**settings)
    part, answered = answered_part(answers, must_connect=must_connect)
    if dimension is not None and dimension >= len(part.items):
        raise InputError(
            f"{len(part.items)} items span at most {len(part.items) - 1} dimensions, so the "
            f"dimension cannot be {dimension}."
        )
    given: Matrix | None
    _refuse_beyond_memory(part, method)
    if isinstance(init, Fit):
        given = carried_over(init, part.items, dimension)
    else:
        given = None if init is None else checked_init(init, answered, dimension)
    with serial_blas():
        if isinstance(method, Minimiser):
            found = _minimise(part, method, given)
        else:
            found = _sample(part, method, given, init.map if isinstance(init, Fit) else None)
    whole = replace(
        found.map,
        items=answers.items,
        points=_with_gaps(found.map.points, answered, dimension or 0),
    )
    factor = None if found.gram_factor is None else _with_gaps(found.gram_factor, answered)
    return replace(found, map=whole, gram_factor=factor)


def _refuse_beyond_memory(answers: Answers, method: Method) -> None:
    n_items, dimension = len(answers.items), method.n_components or FIRST_WIDTH
    n_bytes = _BYTES_PER_COORDINATE * n_items * dimension
    if answers.workers is THIS_PROCESS:
        n_bytes += bytes_of_engine(answers)
    work = f"Fitting {len(answers):,} answers about {n_items:,} items in {dimension} dimensions"
    refuse_beyond_memory(
        n_bytes, work, "Fewer dimensions need less, and a cluster can share the answers out."
    )


def _sample(answers: Answers, method: Method, given: Matrix | None, earlier: Map | None) -> Fit:
    split, dimension = split_for_trial(answers), method.n_components
    weights = balanced(split.training)
    engine = engine_for(weights.on(split.training), thread_count(method.n_jobs), split.among)
    if dimension is None:
        start = wide_start(engine, None if given is None else given[0])
    elif earlier and given is not None:
        start = given[0]
    else:  # in few dimensions a map can fold, and the chain would not undo that
        sketch = Sketch.of(dimension, len(answers))
        objective = Objective(engine, sketch.recipe().transform, LOGISTIC, sketch.recipe().ridge)
        starts = starts_for(objective, sketch, given)
        if given is None and dimension < FIRST_WIDTH and len(answers) < _FEW_ANSWERS:
            starts = chain(starts, [wide_start(engine, None)])
        start = _solve_from_each(
            objective, answers, sketch, starts, smooth_first=False
        ).solution.points
    found = posterior_mean(
        answers, split, weights, engine, start, earlier, is_width_fixed=dimension is not None
    )
    return Fit(
        found.map,
        loss=found.loss,
        stress=found.loss
        * (len(answers) if answers.counts is None else float(answers.counts.sum())),
        n_iterations=found.n_steps,
        converged=True,
        notes=(),
        kinds=answers.kinds,
        curve=found.curve,
        participant_weights=found.weights,
    )


def _minimise(answers: Answers, method: Minimiser, given: Matrix | None) -> Fit:
    recipe, dimension = method.recipe(), method.n_components
    suited = suited_to(recipe.loss, answers)
    engine = engine_for(suited, thread_count(method.n_jobs))
    objective = Objective(engine, recipe.transform, recipe.loss, recipe.ridge)
    starts = starts_for(objective, method, given)
    if isinstance(method, NuclearPGD):
        solution, remarks, radius = _solve_convex(objective, answers, method, recipe, next(starts))
    else:
        solution, remarks, radius = _solve_from_each(
            objective, answers, method, starts, smooth_first=given is None
        )
    factor: Matrix = standard_pose(solution.points)
    if recipe.transform.is_scale_free:
        factor = resized(factor, 1.0)
    points = factor[:, :dimension]
    transform, link = recipe.transform, recipe.loss
    if not link.is_likelihood:
        whole = engine if suited is answers else engine_for(answers, engine.n_threads)
        gain, is_finite = logistic_gain(replace(objective, engine=whole), points)
        transform, link = transform._replace(gain=gain), LOGISTIC
        remarks += [] if is_finite else [notes.SURE_OF_EVERY_ANSWER]

    penalty = objective.mean_ridge * float(np.square(factor).sum()) if recipe.ridge else 0.0
    if recipe.ridge and solution.value > 0.999 * objective.at_chance:
        remarks.append(notes.COLLAPSED)
    return Fit(
        Map(answers.items, np.asarray(points, np.float64), transform, link),
        loss=solution.value - penalty,
        stress=solution.value * (1 if recipe.stress_is_mean else engine.n_answers),
        n_iterations=solution.n_iterations,
        converged=solution.ending in (Ending.CONVERGED, Ending.SCALE_UNBOUNDED),
        notes=tuple(remarks),
        kinds=answers.kinds,
        gram_factor=np.asarray(factor, np.float64) if factor.shape[1] > dimension else None,
        radius=radius,
        duality_gap=solution.duality_gap,
    )


def _solve_from_each(
    objective: Objective,
    answers: Answers,
    method: Minimiser,
    starts: Iterator[Matrix],
    *,
    smooth_first: bool,
) -> _Outcome:
    recipe = method.recipe()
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
    if recipe.loss.has_corner and answers.workers is not THIS_PROCESS:
        raise InputError("The nuclear-norm method with a hinge cannot run on a cluster.")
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
