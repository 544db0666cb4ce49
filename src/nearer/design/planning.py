"""How many answers a study needs, by simulating it and fitting the default method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from nearer.analysis.cross_validation import credit_by_question, fitted_folds
from nearer.data.answers import MAX_ANSWERS, MAX_ITEMS, Answers
from nearer.data.connectivity import answered_part
from nearer.data.conventions import Z_ONE_SIDED
from nearer.data.kinds import TRIPLET, kind_named
from nearer.data.splits import why_too_few
from nearer.design.simulated_study import Asker, Outcome, asked_like, simulated_outcomes
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.engine.workers import Workers
from nearer.errors import InputError
from nearer.methods.base import Method
from nearer.methods.bayesian.draws import plausible_maps
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.fitting import fit
from nearer.model.choice_model import Map
from nearer.model.transforms import SQUARED_DISTANCE, log_distance
from nearer.runtime.threads import serial_blas, thread_count
from nearer.runtime.validation import Rule, enforce, number, whole
from nearer.theory.bounds import prediction_bound

MAX_SIMULATED = 20_000_000

_OBSERVERS = {"ratio": log_distance(0.01), "paper": SQUARED_DISTANCE}
_RULES: dict[str, Rule] = {
    "n_items": whole(3, MAX_ITEMS),
    "dimension": whole(1, 100),
    "noise": number(0.01, 0.45),
    "observer": (lambda name: name in _OBSERVERS, "'ratio' or 'paper'"),
    "budget": whole(1, MAX_ANSWERS),
}
_PER_ITEM, _TIMES_THE_PILOT = (10, 20, 40, 80, 160, 320), (1, 2, 4, 8)
_ENOUGH_ITEMS = 300  # with more, the same answers per item give about the same errors
_MOST_TRIALS, _TRIALS_TIMES_ITEMS, _TRIALS_TIMES_ANSWERS = 12, 500, 600_000
_LEAST_PILOT = 50
_MOST_TRIALS_OF_A_PILOT = 6  # with more, the error of its own accuracy is all that remains


@dataclass(frozen=True)
class Design:
    """A study without a pilot."""

    n_items: int
    dimension: int = 3
    noise: float = 0.2  # the share of triplet answers that disagree with the true map
    observer: str = "ratio"
    kind: str = "triplet"


def basis_of(pilot: Answers | None, **settings: Any) -> Answers | Design:
    """Return the pilot, or a design from those settings that are not None."""
    given = {name: value for name, value in settings.items() if value is not None}
    if pilot and given:
        raise InputError("A pilot shows the items, dimension, noise and observer. Leave those out.")
    if not pilot and "n_items" not in given:
        raise InputError("Give a pilot's answers, or the number of items (--items N).")
    enforce(_RULES, given)
    return pilot or Design(**{"dimension": min(Design.dimension, given["n_items"] - 1), **given})


def plan(
    basis: Answers | Design,
    budgets: Sequence[int] | None,
    random: np.random.Generator,
    workers: Workers,
    features: FeatureSpace | None = None,
) -> pl.DataFrame:
    """Return the table of what to expect from each budget, which is a number of answers.

    Any `features` are those of a pilot's items.
    """
    if isinstance(basis, Design):
        return _from_design(basis, budgets, random, workers)
    method = OrdinalEmbedding().guided_by(features)
    with serial_blas():
        return _from_pilot(basis.in_memory().expanded(), method, budgets, random, workers)


def _from_design(
    design: Design, budgets: Sequence[int] | None, random: np.random.Generator, workers: Workers
) -> pl.DataFrame:
    n_items, dimension, kind = design.n_items, design.dimension, kind_named(design.kind)
    if dimension >= n_items:
        raise InputError(f"{n_items} items span at most {n_items - 1} dimensions, not {dimension}.")
    n_simulated = min(n_items, max(_ENOUGH_ITEMS, 10 * dimension, kind.width))
    budgets = _checked(budgets or [each * n_items for each in _PER_ITEM], n_simulated / n_items)
    counts = [max(round(budget * n_simulated / n_items), 1) for budget in budgets]

    def truths() -> Iterator[Map]:
        while True:
            truth = paper_observer(*random_points(n_simulated, dimension, random))
            yield _with_noise(
                replace(truth, transform=_OBSERVERS[design.observer]), design.noise, random
            )

    chosen = list(islice(truths(), _count_trials(n_simulated, counts)))
    outcomes = _mean_outcomes(
        OrdinalEmbedding(),
        chosen,
        partial(simulate, kinds=[kind]),
        counts,
        dimension,
        random,
        workers,
    )
    return _table(budgets, n_items, outcomes, has_bound=kind == TRIPLET)


def _from_pilot(
    pilot: Answers,
    method: Method,
    budgets: Sequence[int] | None,
    random: np.random.Generator,
    workers: Workers,
) -> pl.DataFrame:
    """Plausible maps serve as the truth, and the questions resemble the pilot's.

    People do not quite follow the model. So the simulation says only by what factor mistakes fall,
    and cross-validation on the pilot says from where.
    """
    pilot, size = answered_part(pilot, must_connect=False)[0], len(pilot)
    if size < _LEAST_PILOT:
        raise InputError(f"A pilot needs at least {_LEAST_PILOT} answers, and this has {size}.")
    usual = [times * size for times in _TIMES_THE_PILOT if times * size <= MAX_SIMULATED]
    budgets = _checked(budgets or usual or [size], 1)
    found = fit(pilot, method, must_connect=False)
    folds = fitted_folds(workers.keep(pilot), method.briefly(), random)
    credit, chance = credit_by_question(folds), float(pilot.chance.mean())
    if len(credit) < 2:
        raise InputError(f"This pilot is no basis for a plan, as {why_too_few(pilot)}.")
    if credit.mean() < chance + Z_ONE_SIDED * credit.std() / len(credit) ** 0.5:
        raise InputError(
            f"A map of this pilot predicts {credit.mean():.1%} of its answers, which may be "
            "chance, so it is no basis for a plan. Collect more, or plan from the number of "
            "items."
        )

    counts = [int(folds[0].training.sum()), *budgets]
    n_draws = 5 * min(_count_trials(len(pilot.items), counts), _MOST_TRIALS_OF_A_PILOT)
    fitted = replace(found.map.spatial, items=pilot.items, points=found.map.points_of(pilot.items))
    maps = plausible_maps(fitted, pilot, n_draws, random, thread_count(None), found.features)
    truths = list(islice(maps, 0, None, 5))
    start, *outcomes = _mean_outcomes(
        method.briefly(found.dimension),
        truths,
        partial(asked_like, pilot),
        counts,
        found.dimension,
        random,
        workers,
    )
    factor = (1 - credit.mean()) / max(1 - start.accuracy, 1e-9)
    outcomes = [
        each._replace(
            accuracy=max(1 - factor * (1 - each.accuracy), chance),
            best_accuracy=1 - factor * (1 - each.best_accuracy),
        )
        for each in outcomes
    ]
    return _table(budgets, len(pilot.items), outcomes, has_bound=pilot.kinds == (TRIPLET,))


def _checked(budgets: Sequence[int], share_simulated: float) -> list[int]:
    for budget in budgets:
        enforce(_RULES, {"budget": budget})
    if max(budgets) * share_simulated > MAX_SIMULATED:
        most = int(MAX_SIMULATED / share_simulated)
        raise InputError(
            f"{max(budgets):,} answers are too many to simulate. Here the limit is {most:,}."
        )
    return sorted(set(map(int, budgets)))


def _with_noise(truth: Map, noise: float, random: np.random.Generator) -> Map:
    from scipy.optimize import brentq

    questions = simulate(truth, 5000, random, noise_free=True)

    def sharpened(log_gain: float) -> Map:
        return replace(truth, transform=truth.transform._replace(gain=float(np.exp(log_gain))))

    return sharpened(
        brentq(lambda x: 1 - sharpened(x).likelihoods(questions).mean() - noise, -15, 25, xtol=1e-3)
    )


def _count_trials(n_items: int, counts: list[int]) -> int:
    wanted = min(_TRIALS_TIMES_ITEMS / n_items, _TRIALS_TIMES_ANSWERS / max(counts))
    return min(math.ceil(wanted), _MOST_TRIALS)


def _mean_outcomes(
    method: Method,
    truths: list[Map],
    ask: Asker,
    counts: list[int],
    dimension: int,
    random: np.random.Generator,
    workers: Workers,
) -> list[Outcome]:
    work = partial(
        simulated_outcomes,
        ask,
        counts,
        dimension,
        method.copy(n_jobs=workers.threads_for(len(truths))),
    )
    trials = workers.run(
        work, truths, np.random.default_rng(random.integers(2**32)).spawn(len(truths))
    )
    return [Outcome(*means) for means in np.mean(trials, axis=0).tolist()]


def _table(
    budgets: list[int], n_items: int, outcomes: list[Outcome], *, has_bound: bool
) -> pl.DataFrame:
    bounds = [
        prediction_bound(
            n_items=n_items,
            n_answers=budget,
            radius=max(n_items * each.mean_diagonal, 1e-9),
            max_diagonal=max(each.max_diagonal, 1e-9),
        )
        if has_bound
        else None
        for budget, each in zip(budgets, outcomes, strict=True)
    ]
    return pl.DataFrame(outcomes, Outcome._fields, orient="row").select(
        pl.Series("answers", budgets),
        pl.Series("answers_per_item", budgets) / n_items,
        *Outcome._fields[:4],
        pl.Series("paper_bound", bounds, pl.Float64),
    )
