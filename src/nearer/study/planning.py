"""How many answers a study needs, by simulating it and fitting the default method."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearer.answers import MAX_ANSWERS, MAX_ITEMS, Answers, write_rows
from nearer.errors import InputError
from nearer.kinds import TRIPLET, kind_named
from nearer.model.engine import Engine
from nearer.model.fitted import Map
from nearer.model.geometry import aligned, principal_axes, squared_norms
from nearer.model.losses import LOGISTIC
from nearer.model.objective import Objective
from nearer.model.threads import serial_blas, thread_count
from nearer.model.transforms import SQUARED_DISTANCE, log_distance
from nearer.rules import Rule, enforce, number, whole
from nearer.solvers.rescale import logistic_gain
from nearer.study.crossfit import cross_fit
from nearer.study.draws import plausible_maps
from nearer.study.fitting import fit
from nearer.study.holdout import question_numbers, testable
from nearer.study.methods import Auto
from nearer.study.simulate import paper_observer, random_points, simulate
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
_TEST_ANSWERS = 40_000
_LEAST_PILOT = 50

Asker = Callable[[Map, int], Answers]


class _Outcome(NamedTuple):
    accuracy: float
    best_accuracy: float
    map_error: float
    excess_loss: float
    # Of the paper's model that is closest to the truth:
    mean_diagonal: float
    max_diagonal: float


class Design(NamedTuple):
    """What the user says of a study without a pilot."""

    n_items: Any
    dimension: Any
    noise: Any  # the share of triplet answers that disagree with the true map
    observer: Any
    kind: Any

    def filled(self) -> "Design":
        usual = (None, min(3, self.n_items - 1), 0.2, "ratio", "triplet")
        return Design(
            *(default if own is None else own for own, default in zip(self, usual, strict=True))
        )


def plan(
    pilot: Answers | None,
    design: Design,
    budgets: Sequence[int] | None,
    random: np.random.Generator,
) -> pl.DataFrame:
    given = {name: value for name, value in design._asdict().items() if value is not None}
    if pilot and given:
        raise InputError("A pilot shows the items, dimension, noise and observer. Leave those out.")
    if not pilot and "n_items" not in given:
        raise InputError("Give the number of items, or a pilot's answers.")
    enforce(_RULES, given)
    with serial_blas():
        return (
            _from_pilot(pilot, budgets, random)
            if pilot
            else _from_design(design.filled(), budgets, random)
        )


def _from_design(
    design: Design, budgets: Sequence[int] | None, random: np.random.Generator
) -> pl.DataFrame:
    (n_items, dimension, noise, observer, _), kind = design, kind_named(design.kind)

    if dimension >= n_items:
        raise InputError(f"{n_items} items span at most {n_items - 1} dimensions, not {dimension}.")
    n_simulated = min(n_items, max(_ENOUGH_ITEMS, 10 * dimension, kind.width))
    budgets = _checked(budgets or [each * n_items for each in _PER_ITEM], n_simulated / n_items)
    counts = [max(round(budget * n_simulated / n_items), 1) for budget in budgets]

    def truths() -> Iterator[Map]:
        while True:
            truth = paper_observer(*random_points(n_simulated, dimension, random))
            yield _with_noise(replace(truth, transform=_OBSERVERS[observer]), noise, random)

    ask = partial(simulate, random=random, kinds=[kind])
    outcomes = _simulated(truths(), n_simulated, dimension, ask, counts)
    return _table(budgets, n_items, outcomes, has_bound=kind == TRIPLET)


def _from_pilot(
    pilot: Answers, budgets: Sequence[int] | None, random: np.random.Generator
) -> pl.DataFrame:
    """Plausible maps serve as the truth, and the questions resemble the pilot's.

    People do not quite follow the model. So the simulation says only by what factor mistakes fall,
    and cross-validation on the pilot says from where.
    """
    if len(pilot) < _LEAST_PILOT:
        raise InputError(
            f"A pilot needs at least {_LEAST_PILOT} answers, and this has {len(pilot)}."
        )
    size = len(pilot) if pilot.counts is None else int(pilot.counts.sum())
    usual = [times * size for times in _TIMES_THE_PILOT if times * size <= MAX_SIMULATED]
    budgets, found = _checked(budgets or usual or [size], 1), fit(pilot, Auto(), must_connect=False)
    verdicts = cross_fit(pilot, Auto(), question_numbers(pilot), random)
    weights = testable(pilot) * (1 if pilot.counts is None else pilot.counts)
    mistakes = 1 - np.average(verdicts.credit, weights=weights)

    truths = islice(plausible_maps(found.map, pilot, random, thread_count(None)), 0, None, 5)
    counts = [max(round(size * verdicts.share_fitted), 1), *budgets]
    ask = partial(_asked_like, pilot, random)
    start, *outcomes = _simulated(truths, len(pilot.items), found.dimension, ask, counts)
    factor = mistakes / max(1 - start.accuracy, 1e-9)
    outcomes = [
        each._replace(
            accuracy=max(1 - factor * (1 - each.accuracy), float(pilot.chance.mean())),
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


def _asked_like(pilot: Answers, random: np.random.Generator, truth: Map, count: int) -> Answers:
    """The pilot's anchors with its options dealt out anew."""
    questions = Answers(
        pilot.items, pilot.rows, kinds=pilot.kinds, kind_of=pilot.kind_of, is_checked=True
    )
    questions = questions[random.integers(len(pilot), size=count)]
    dealt = questions.rows.copy()
    for kind, where, rows in questions.by_kind():
        own, first = rows.copy(), int(kind.has_anchor)
        own[:, first:] = random.permuted(rows[:, first:])
        write_rows(dealt, where, np.where(kind.repeats_an_item(own)[:, None], rows, own))
    return truth.answer(replace(questions, rows=dealt, is_checked=True), random)


def _simulated(
    truths: Iterator[Map], n_items: int, dimension: int, ask: Asker, counts: list[int]
) -> list[_Outcome]:
    """The mean outcome at each count. Within a trial, larger studies extend the smaller ones."""
    wanted = min(_TRIALS_TIMES_ITEMS / n_items, _TRIALS_TIMES_ANSWERS / max(counts))
    trials = []
    for truth in islice(truths, int(np.clip(np.ceil(wanted), 1, _MOST_TRIALS))):
        answers, test = ask(truth, max(counts)), ask(truth, _TEST_ANSWERS)
        points = principal_axes(truth.points)
        gain = logistic_gain(Objective(Engine(test, 1), SQUARED_DISTANCE, LOGISTIC), points)[0]
        diagonal, chances = gain * squared_norms(points), truth.probabilities(test)
        outcomes = []
        for count in counts:
            fitted = fit(answers[:count], Auto(), must_connect=False).map
            predicted = fitted.probabilities(test)
            offsets = (aligned(np.nan_to_num(fitted.points), points) - points)[:, :dimension]
            outcomes.append(
                _Outcome(
                    fitted.accuracy(test),
                    truth.accuracy(test),
                    float(np.linalg.norm(offsets) / np.linalg.norm(points[:, :dimension])),
                    float(
                        (chances * np.log((chances + 1e-12) / (predicted + 1e-12)))
                        .sum(axis=1)
                        .mean()
                    ),
                    float(diagonal.mean()),
                    float(diagonal.max()),
                )
            )
        trials.append(outcomes)
    return [_Outcome(*means) for means in np.mean(trials, axis=0).tolist()]


def _table(
    budgets: list[int], n_items: int, outcomes: list[_Outcome], *, has_bound: bool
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
    return pl.DataFrame(outcomes, _Outcome._fields, orient="row").select(
        pl.Series("answers", budgets),
        pl.Series("answers_per_item", budgets) / n_items,
        *_Outcome._fields[:4],
        pl.Series("paper_bound", bounds, pl.Float64),
    )
