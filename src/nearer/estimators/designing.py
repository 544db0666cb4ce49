"""The public functions that choose questions and plan a study."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from nearer.data.conventions import RANDOM_SHARE
from nearer.data.labels import Labels
from nearer.design import asking, planning
from nearer.design.costs import Terms
from nearer.engine.workers import workers_of
from nearer.errors import InputError
from nearer.estimators.arguments import answers_for, checked_estimator, method_of
from nearer.estimators.base import Estimator
from nearer.io.arrays import as_answers
from nearer.io.item_list import as_items
from nearer.io.write.tidy import questions_table
from nearer.methods import fitting
from nearer.methods.base import Seed
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.settings import check_settings, generator
from nearer.workflow.features import features_of_pilot, with_features


def next_questions(
    model: Estimator | None = None,
    answers: Any = None,
    count: int = 100,
    *,
    y: Any = None,
    features: Any = None,
    items: Any = None,
    kind: str | None = None,
    as_table: bool = False,
    random_share: float | None = None,
    random_state: Seed = None,
) -> Labels | pl.DataFrame:
    """Choose the questions to ask next.

    Parameters
    ----------
    model : estimator, optional
        A model of the study so far. By default the answers are fitted.
    answers : Answers, data frame or array, optional
        The answers so far. Without them, the result is a balanced random design.
    count : int, default=100
        How many questions.
    y : array of shape (n_answers,), optional
        Which option was nearer, as for `fit`.
    features : path, data frame or array, or a list of those, optional
        What is known about the items, if the answers are to be fitted. A model brings its own.
    items : int, labels or path, optional
        The items, which are added to any in the study.
    kind : str, optional
        The kind of question. By default the study's commonest, or else triplets.
    as_table : bool, default=False
        Return a Polars frame, whose `sampler` column marks the random questions.
    random_share : float, optional
        The share that is random, to keep held-out accuracy honest. By default a tenth of a
        table, and none of an array, which could not mark them.
    random_state : int or numpy.random.Generator
        Seeds what is drawn at random.

    Returns
    -------
    ndarray or polars.DataFrame
        A row of labels for each question: (anchor, a, b) for triplets.

    Examples
    --------
    >>> first = nearer.next_questions(items=["red", "pink", "blue", "teal"], count=20)
    >>> later = nearer.next_questions(model, answers, count=50)
    """
    check_settings(random_state=random_state)
    random, labels = generator(random_state), None if items is None else as_items(items)
    if answers is None:
        if features is not None:
            raise InputError(asking.FEATURES_NEED_ANSWERS)
        if labels is None or model is not None:
            raise InputError("Pass a model and its answers, or `items` for a first design.")
        questions = asking.first_questions(labels, kind, count, random)
    else:
        if model is None:
            study = as_answers(answers, y)
            method = with_features(OrdinalEmbedding(), features, study)
            fit, n_jobs = fitting.fit(study, method, must_connect=False), None
        else:
            fit, n_jobs = checked_estimator(model)._fitted(), model.n_jobs
            study = answers_for(model, answers, y)
            if features is not None:
                method_of(model, OrdinalEmbedding(), features, study)  # they must be the model's
        share = RANDOM_SHARE * as_table if random_share is None else random_share
        questions = asking.next_questions(fit, study, count, random, labels, kind, share, n_jobs)
    return questions_table(questions) if as_table else np.asarray(questions)


def plan(
    pilot: Any = None,
    *,
    y: Any = None,
    features: Any = None,
    n_items: int | None = None,
    dimension: int | None = None,
    noise: float | None = None,
    observer: str | None = None,
    kind: str | None = None,
    budgets: Sequence[int] | None = None,
    per_person: int | None = None,
    seconds: float | None = None,
    hourly_pay: float | None = None,
    random_state: Seed = 0,
    client: Any = None,
) -> pl.DataFrame:
    """Estimate the accuracy and the map error that each number of answers would give.

    Parameters
    ----------
    pilot : Answers, data frame or array, optional
        Answers from which to learn the items, their dimension and the noise.
    y : array of shape (n_answers,), optional
        Which option was nearer, as for `fit`.
    features : path, data frame or array, or a list of those, optional
        What is known about the pilot's items, as for `fit`.
    n_items : int, optional
        Without a pilot, the number of items.
    dimension : int, default=3
        Their dimension.
    noise : float, default=0.2
        The share of triplet answers that disagree with the true map.
    observer : {"ratio", "paper"}, default="ratio"
        Whether people judge ratios of distances, as most do, or their squares.
    kind : str, optional
        The kind of question, if not triplets.
    budgets : sequence of int, optional
        Total numbers of answers.
    per_person : int, default=100
        The questions that each person gets, attention checks included.
    seconds : float, optional
        The time for one answer. By default the pilot's, or 4.
    hourly_pay : float, default=12
        In any currency, which is then that of the column `cost`.
    random_state : int or numpy.random.Generator
        Seeds what is drawn at random.
    client : distributed.Client, optional
        Run on this Dask cluster.

    Returns
    -------
    polars.DataFrame
        A row for each budget.

    Examples
    --------
    >>> nearer.plan(n_items=30, dimension=2, budgets=[500, 2000])
    """
    check_settings(random_state=random_state)
    study = None if pilot is None else as_answers(pilot, y)
    basis = planning.basis_of(
        study, n_items=n_items, dimension=dimension, noise=noise, observer=observer, kind=kind
    )
    totals = None if budgets is None else np.ravel(budgets).tolist()
    space = features_of_pilot(features, study)
    terms = Terms(study, per_person, seconds, hourly_pay)
    return terms.added_to(
        planning.plan(basis, totals, generator(random_state), workers_of(client), space)
    )
