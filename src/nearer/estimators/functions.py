"""The public functions that take a fitted estimator or plan a study."""

import warnings
from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.analysis.plausible_maps import aligned_draws
from nearer.analysis.results import MAX_FAILED_CHECKS
from nearer.data.answers import Answers
from nearer.data.labels import Labels
from nearer.design import asking, planning
from nearer.engine.workers import workers_of
from nearer.errors import FitWarning, InputError
from nearer.estimators.base import Estimator
from nearer.estimators.catalogue import estimator_named
from nearer.io.arrays import as_answers
from nearer.io.item_list import as_items
from nearer.io.write.tidy import questions_table
from nearer.methods import fitting
from nearer.methods.base import Method, Seed
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.settings import check_settings, generator
from nearer.methods.unjudged import judged_only
from nearer.model.feature_matching import refuse_other_features
from nearer.workflow.features import features_of_pilot, with_features
from nearer.workflow.results import Analysis
from nearer.workflow.scoring import score_tables
from nearer.workflow.study import item_pictures, run_study

_ROWS_CHECKED = 5000


def analyse(
    answers: Any,
    model: Estimator | None = None,
    *,
    y: Any = None,
    features: Any = None,
    drop_flagged: bool = False,
    max_failed_checks: float = MAX_FAILED_CHECKS,
    images: str | PathLike[str] | None = None,
    client: Any = None,
) -> Analysis:
    """Find all that `nearer fit` does: accuracy, participants, uncertainty and the report.

    Parameters
    ----------
    answers : Answers, data frame or array
        The answers, as for `fit`.
    model : estimator, optional
        One that was fitted to these answers, or one to fit. By default `OrdinalEmbedding`.
    y : array of shape (n_answers,), optional
        Which option was nearer, as for `fit`.
    features : path, data frame or array, or a list of those, optional
        What is known about the items, as for `fit`. By default, those that the model was given.
    drop_flagged : bool, default=False
        Refit without the participants who are flagged as careless.
    max_failed_checks : float, default=0.25
        Flag those who fail more than this share of their attention checks.
    images : str or path, optional
        A folder of pictures that are named after the items.
    client : distributed.Client, optional
        Run on this Dask cluster.

    Returns
    -------
    Analysis
        The results, which `save` writes as a folder.

    Examples
    --------
    >>> analysis = nearer.analyse(nearer.read("examples/colours.csv"))
    >>> analysis.summary["holdout_accuracy"]
    """
    model = _estimator(estimator_named("OrdinalEmbedding")() if model is None else model)
    own = type(model)(**model.settings())
    fit = model._fitted() if hasattr(model, "embedding_") else None
    if own.random_state is None:  # a methods section needs a seed
        own.random_state = 0
    study = (
        _answers_for(model, answers, y) if fit else as_answers(answers, y, usual=model.array_kinds)
    )
    if fit:
        study = study.among(judged_only(fit, study.items[study.uses() > 0]).map.items)
    study = workers_of(client).keep(study)
    method = _method_of(model, own, features, study) if fit else with_features(own, features, study)
    pictures = item_pictures(images, study.items, method)
    with own._reporting():
        analysis = run_study(
            study, method, None, drop_flagged, pictures, None, fit, max_failed_checks
        )
    for note in analysis.findings.notes:
        if not fit or note not in fit.notes:
            warnings.warn(note, FitWarning, stacklevel=2)
    analysis.model = own._adopt(
        analysis.findings.fit, method.features.given if method.features else None
    )
    return analysis


def sample_embeddings(
    model: Estimator,
    answers: Any,
    n_draws: int = 200,
    *,
    y: Any = None,
    random_state: Seed = 0,
    client: Any = None,
) -> NDArray[np.float32]:
    """Draw plausible maps: other maps that the answers would also allow.

    Parameters
    ----------
    model : estimator
        A fitted model.
    answers : Answers, data frame or array
        The answers that the model was fitted to.
    n_draws : int, default=200
        How many maps.
    y : array of shape (n_answers,), optional
        Which option was nearer, as for `fit`.
    random_state : int or numpy.random.Generator
        Seeds what is drawn at random.
    client : distributed.Client, optional
        Run on this Dask cluster.

    Returns
    -------
    ndarray of shape (n_draws, n_items, n_components)
        Each is aligned to `model.embedding_` and has its size. Where the model chose `dimension_`
        itself, the columns after that many are zero in half of them or more.

    Examples
    --------
    >>> spread = nearer.sample_embeddings(model, answers).std(axis=0)
    """
    check_settings(n_draws=n_draws, random_state=random_state)
    fit, random = _estimator(model)._fitted(), generator(random_state)
    study = workers_of(client).keep(_answers_for(model, answers, y))
    draws = aligned_draws(fit, study, n_draws, random, model.n_jobs)
    draws = np.pad(draws, ((0, 0), (0, 0), (0, fit.map.points.shape[1] - draws.shape[2])))
    draws[:, np.isnan(fit.map.points[:, 0])] = np.nan
    return draws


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
            fit, n_jobs = _estimator(model)._fitted(), model.n_jobs
            study = _answers_for(model, answers, y)
            if features is not None:
                _method_of(model, OrdinalEmbedding(), features, study)  # they must be the model's
        share = asking.RANDOM_SHARE * as_table if random_share is None else random_share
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
    return planning.plan(basis, totals, generator(random_state), workers_of(client), space)


def score_features(
    features: Any, answers: Any, *, y: Any = None, random_state: Seed = 0
) -> pl.DataFrame:
    """Rank embeddings of the items by how well they predict people's answers.

    Parameters
    ----------
    features : path, data frame or array, or a list or a dict by name of those
        The embeddings, such as a network's features or any tool's embedding.csv.
    answers : Answers, data frame or array
        The answers, as for `fit`.
    y : array of shape (n_answers,), optional
        Which option was nearer, as for `fit`.
    random_state : int or numpy.random.Generator
        Seeds the choice of held-out items.

    Returns
    -------
    polars.DataFrame
        A row for each `embedding`, the best first, and then for nearer's own map and any noise
        ceiling. `accuracy` is by Euclidean distance, `cosine` by angle, and `learned` after a
        linear transform that was fitted on other items. Columns that end in `_low` and `_high`
        give 95% intervals.

    Examples
    --------
    >>> nearer.score_features(["clip.csv", "word2vec.csv"], nearer.read("answers.csv"))
    """
    check_settings(random_state=random_state)
    table, notes = score_tables(features, as_answers(answers, y), generator(random_state))
    for note in notes:
        warnings.warn(note, FitWarning, stacklevel=2)
    return table


def _method_of(model: Estimator, unfitted: Method, features: Any, answers: Answers) -> Method:
    """Return the method that repeats a model's fit on parts of its answers."""
    if not (learned := model._fitted().features) and features is not None:
        raise InputError(
            "This model was fitted without features. Pass them to `fit`, or leave the model out."
        )
    if not (learned and learned.is_trusted):
        return unfitted
    if features is None and model._features:
        return unfitted.guided_by(FeatureSpace.of(model._features, answers))
    if not (space := (method := with_features(unfitted, features, answers)).features):
        raise InputError(
            "This model was fitted with features, and no longer has their tables. To judge it on "
            "held-out questions, pass them as features=."
        )
    refuse_other_features(learned, space.given)
    return method


def _estimator(model: object) -> Estimator:
    if not isinstance(model, Estimator):
        raise InputError(f"Expected an estimator such as nearer.OrdinalEmbedding(), not {model!r}.")
    return model


def _answers_for(model: Estimator, source: Any, y: Any) -> Answers:
    """Rows that were fitted with a `y` say nothing without it."""
    fit, answers = model._fitted(), model._answers(source, y)
    if fit.details.get("participant_weights") is None:
        sample = answers[np.arange(0, len(answers), 1 + len(answers) // _ROWS_CHECKED)]
        gains = np.log(fit.map.likelihoods(sample).clip(0.01) / sample.chance)
        if gains.sum() < -4 * np.linalg.norm(gains):
            raise InputError(
                "The model predicts these answers worse than guessing does, so it was not fitted "
                "to them. If `fit` had a `y`, pass it here too."
            )
    return answers
