"""A certificate for a model's probabilities, from held-out answers.

For any class that holds the truth, with probability 1 - delta,

    mean (p - p*)^2 <= the model's held-out log-loss - the class's least + 2 log(1 / delta) / h.

The class is the trace ball, where the duality gap bounds the least loss from below.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nearer.engine.factory import engine_for
from nearer.engine.objective import Objective
from nearer.errors import InputError
from nearer.io.arrays import as_questions
from nearer.model.links import Link
from nearer.model.transforms import SQUARED_DISTANCE
from nearer.runtime.threads import serial_blas, thread_count
from nearer.solvers.nuclear import solve_nuclear
from nearer.solvers.subspace import fixed_probes
from nearer.theory.bounds import describe_bound
from nearer.theory.checks import check
from nearer.theory.risk import as_link


class Certificate(NamedTuple):
    bound: float  # on the mean squared error of the probabilities
    guessing: float  # the error of always saying one half, were the model right

    def __str__(self) -> str:
        return f"The probabilities' mean squared error is {describe_bound(*self)}."


def probability_certificate(
    model: Any, held_out: Any, *, radius: float, link: str | Link = "logistic", delta: float = 0.05
) -> Certificate:
    """Bound the error of a fitted model's `choice_probabilities`.

    It holds only if the answers truly follow `link` from a G whose trace is at most `radius`,
    are independent, and took no part in fitting or choosing the model.

    Parameters
    ----------
    model : estimator
        A fitted model.
    held_out : Answers, data frame or array
        Answers to questions with two options.
    radius : float
        The bound on the trace of the Gram matrix.
    link : {"logistic", "probit"} or callable, default="logistic"
        How a difference of squared distances becomes a probability.
    delta : float, default=0.05
        The probability that the statement fails.

    Returns
    -------
    Certificate
        The `bound` on the mean squared error, and the error of `guessing`.
    """
    check(radius=radius, delta=delta)
    answers = as_questions(held_out, model.items_, is_answered=True)
    if any(kind.n_options > 2 for kind in answers.kinds):
        raise InputError("The certificate is for questions with two options.")
    probabilities = model.choice_probabilities(answers)[:, 0]
    if not (likelihood := as_link(link)).is_convex:
        raise InputError("The certificate needs a log-concave link, whose likelihood is convex.")
    with serial_blas():
        engine = engine_for(answers, thread_count(None))
        objective = Objective(engine, SQUARED_DISTANCE, likelihood)
        best = solve_nuclear(objective, fixed_probes(engine.n_items, 2), radius, None, 1e-5, 5000)
    with np.errstate(divide="ignore"):
        loss = np.average(-np.log(probabilities), weights=answers.counts)
    least = best.value - (best.duality_gap or 0)
    bound = loss - least + 2 * math.log(1 / delta) / engine.n_answers
    if bound < 0:
        raise InputError(
            f"The model predicts these answers better than any Gram matrix of radius {radius:g} "
            "can. The radius is too small, the link is wrong, or the model was fitted on them."
        )
    guessing = np.average((probabilities - 0.5) ** 2, weights=answers.counts)
    return Certificate(float(bound), float(guessing))
