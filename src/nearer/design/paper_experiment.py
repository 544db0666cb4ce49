"""The paper's experiment: its estimators on simulated answers, against the known truth."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from nearer import theory
from nearer.design.simulation import paper_observer, random_points, simulate
from nearer.errors import InputError
from nearer.methods.fitting import fit
from nearer.methods.registry import method_named
from nearer.model.choice_model import Map
from nearer.model.geometry import centred, squared_norms

COMPARED = ("rank-pgd", "nuclear", "nuclear-debiased", "ste")
_HELD_OUT = 10_000


class Trial(NamedTuple):
    """One method on one simulated study."""

    dimension: int
    answers: int
    method: str
    trial: int
    holdout_error: float
    gram_error: float  # Frobenius, relative to the true Gram matrix
    converged: bool
    seconds: float
    true_points_error: float  # on the same held-out answers
    bayes_error: float
    fisher_gram_error: float
    prediction_bound: float  # Theorem 1, at the true trace and largest squared norm
    excess_risk_of_guessing: float


def run_trial(
    n_items: int,
    scale: float,
    budgets: Sequence[int],
    seed: int,
    n_jobs: int | None,
    trial: int,
    dimension: int,
) -> list[Trial]:
    """Fit each method to one simulated study at each budget, which adds answers to the last."""
    if n_items <= dimension + 2:
        raise InputError(
            f"Answers determine the Gram matrix only with more than d + 2 items, and there are "
            f"{n_items} for d = {dimension}."
        )
    random = np.random.default_rng([seed, dimension, trial])
    items, points = random_points(n_items, dimension, random)
    truth = paper_observer(items, centred(points), scale)
    held_out, answers = (simulate(truth, count, random) for count in (_HELD_OUT, max(budgets)))
    norms = squared_norms(truth.points)
    limits = {"radius": float(norms.sum()), "max_diagonal": float(norms.max())}
    true_points_error = 1 - truth.accuracy(held_out)
    bayes_error = theory.bayes_error(truth.points)
    guessing = theory.excess_risk_of_guessing(truth.points, triplets=held_out.rows)
    trials = []
    for budget in budgets:
        training = answers[:budget]
        fisher = theory.fisher_prediction(truth.points, budget, triplets=held_out.rows)
        bound = theory.prediction_bound(n_items=n_items, n_answers=budget, **limits)
        for name in COMPARED:
            settings = {"radius": limits["radius"]} if name.startswith("nuclear") else {}
            method = method_named(name, n_components=dimension, n_jobs=n_jobs, **settings)
            began = time.perf_counter()
            result = fit(training, method, must_connect=False)
            seconds = time.perf_counter() - began
            # The paper judges the whole Gram matrix. An item without answers sits at the centre.
            factor = np.nan_to_num(result.gram_factor)
            error = 1 - Map(items, factor, truth.transform, truth.link).accuracy(held_out)
            record = Trial(
                dimension,
                budget,
                name,
                trial,
                error,
                theory.gram_error(factor, truth.points),
                result.converged,
                seconds,
                true_points_error,
                bayes_error,
                fisher.gram_error,
                bound,
                guessing,
            )
            trials.append(record)
    return trials


def medians_of(trials: pl.DataFrame) -> pl.DataFrame:
    """Return the medians over the trials, and quartiles of the two errors."""
    measures = Trial._fields[Trial._fields.index("seconds") :]
    spreads = [
        pl.col(error).quantile(share, "linear").alias(f"{error}{suffix}")
        for error in ("holdout_error", "gram_error")
        for share, suffix in ((0.5, ""), (0.25, "_q25"), (0.75, "_q75"))
    ]
    return (
        trials.group_by("dimension", "answers", "method", maintain_order=True)
        .agg(
            pl.len().alias("trials"),
            pl.col("converged").sum(),
            *spreads,
            pl.col(*measures).median(),
        )
        .with_columns(
            bound_beats_guessing=pl.col("prediction_bound") < pl.col("excess_risk_of_guessing")
        )
    )
