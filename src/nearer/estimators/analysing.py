"""The public functions that say how far to trust a map."""

import warnings
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.plausible_maps import aligned_draws
from nearer.data.conventions import MAX_FAILED_CHECKS
from nearer.engine.workers import workers_of
from nearer.errors import FitWarning
from nearer.estimators.arguments import answers_for, checked_estimator, method_of, with_column
from nearer.estimators.base import Estimator
from nearer.estimators.catalogue import estimator_named
from nearer.io.arrays import as_answers
from nearer.methods.base import Seed
from nearer.methods.settings import check_settings, generator
from nearer.methods.unjudged import judged_only
from nearer.workflow.features import with_features
from nearer.workflow.results import Analysis
from nearer.workflow.study import item_pictures, run_study


def analyse(
    answers: Any,
    model: Estimator | None = None,
    *,
    y: Any = None,
    features: Any = None,
    drop_flagged: bool = False,
    max_failed_checks: float = MAX_FAILED_CHECKS,
    images: str | PathLike[str] | None = None,
    by: str | None = None,
    attributes: Any = None,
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
    by : str, optional
        A column whose groups or conditions to compare, as `compare` does.
    attributes : path or data frame, optional
        A table whose first column names the items, and whose others hold numbers or categories.
        The analysis says how well the map predicts each. They play no part in the fit.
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
    model = checked_estimator(estimator_named("OrdinalEmbedding")() if model is None else model)
    answers = with_column(answers, by) if y is None else answers
    own = type(model)(**model.settings())
    fit = model._fitted() if hasattr(model, "embedding_") else None
    if own.random_state is None:  # a methods section needs a seed
        own.random_state = 0
    study = (
        answers_for(model, answers, y) if fit else as_answers(answers, y, usual=model.array_kinds)
    )
    if fit:
        study = study.among(judged_only(fit, study.items[study.uses() > 0]).map.items)
    study = workers_of(client).keep(study)
    method = method_of(model, own, features, study) if fit else with_features(own, features, study)
    pictures = item_pictures(images, study.items, method)
    with own._reporting():
        analysis = run_study(
            study,
            method,
            None,
            drop_flagged,
            pictures,
            None,
            fit,
            max_failed_checks,
            by=by,
            attributes=attributes,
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
        itself, the columns after that many are zero in half of them or more. For
        `SparseEmbedding`, they are draws of its spatial `map_`.

    Examples
    --------
    >>> spread = nearer.sample_embeddings(model, answers).std(axis=0)
    """
    check_settings(n_draws=n_draws, random_state=random_state)
    fit, random = checked_estimator(model)._fitted(), generator(random_state)
    study = workers_of(client).keep(answers_for(model, answers, y))
    draws = aligned_draws(fit, study, n_draws, random, model.n_jobs)
    draws = np.pad(draws, ((0, 0), (0, 0), (0, fit.map.points.shape[1] - draws.shape[2])))
    draws[:, np.isnan(fit.map.points[:, 0])] = np.nan
    return draws
