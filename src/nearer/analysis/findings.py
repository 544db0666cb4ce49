"""The further fits and draws that turn a fit into results."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from nearer.analysis.accuracy import assess
from nearer.analysis.cross_validation import Fold, fitted_folds, within_conditions
from nearer.analysis.curves import (
    accuracy_by_dimension,
    calibration,
    learning_curve,
    smallest_nearly_as_good,
)
from nearer.analysis.noise_ceiling import noise_ceiling
from nearer.analysis.open_parts import note_on_open_parts, open_parts
from nearer.analysis.participants import participant_table
from nearer.analysis.plausible_maps import aligned_draws
from nearer.analysis.results import Curves, Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.data.answers import Answers
from nearer.data.labels import as_text
from nearer.data.pseudonyms import pseudonyms_of
from nearer.data.study_design import StudyDesign, design_of
from nearer.data.study_size import COSTLY_ANSWERS
from nearer.errors import InputError
from nearer.methods import fitting
from nearer.methods.base import Method
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.bayesian.weights import weights_under
from nearer.methods.fitting import fit_subsets
from nearer.methods.settings import generator
from nearer.model.fit import Fit
from nearer.runtime import progress

_MOST_DRAWS, _LEAST_DRAWS, _DRAWS_TIMES_ANSWERS = 200, 40, 2e7


def find(
    answers: Answers,
    method: Method,
    max_failed_checks: float,
    init: Fit | None = None,
    fit: Fit | None = None,
    *,
    draws: bool = False,
) -> Findings:
    """Judge a method's fit of these answers, and the people who gave them.

    Without a `fit` they are fitted, from `init` if given. `draws` asks for the plausible maps
    now, where they cost less than later.
    """
    jobs: list[Callable[[], Any]] = [
        lambda: fit or fitting.fit(answers, method, init),
        partial(fitted_folds, answers, method, generator(method.random_state)),
    ]
    with progress.doing("Fitting all answers, and all but some"):
        whole, folds = answers.side_by_side(jobs, method.n_jobs)
    with progress.doing("Fitting parts of them, to judge the map"):
        design = design_of(answers)
        jobs = [
            partial(_judged, answers, method, whole, design, folds, max_failed_checks),
            lambda: (
                find_uncertainty(answers, method, whole) if draws or design.may_be_open else None
            ),
        ]
        findings, uncertainty = answers.side_by_side(jobs, method.n_jobs)
    parts = open_parts(design, uncertainty.among(answers.items)) if design.may_be_open else []
    notes = (*whole.notes, *([note_on_open_parts(parts)] if parts else []))
    return replace(findings, open_parts=parts, notes=notes, uncertainty=uncertainty)


def _judged(
    answers: Answers,
    method: Method,
    fit: Fit,
    design: StudyDesign,
    folds: list[Fold],
    max_failed_checks: float,
) -> Findings:
    names = pseudonyms_of(answers)
    if not fit.knows_participants:  # it was loaded, and its pseudonyms may not suit these answers
        weighed = weights_under(fit.map, answers).details(answers)
        fit = replace(fit, details={**fit.details, **weighed}, knows_participants=True)
    assessment = assess(answers, method, fit, design, folds)
    folds, least, accuracies = assessment.folds, fit.dimension, []
    if folds:
        accuracies = accuracy_by_dimension(
            folds, min(2 * fit.dimension + 2, fit.map.points.shape[1])
        )
        if method.given_dimension is None:
            least = smallest_nearly_as_good(accuracies[: fit.dimension])
    verdicts = assessment.by_other_people
    verdicts = verdicts and within_conditions(
        answers, method.briefly(), verdicts, generator(method.random_state)
    )
    return Findings(
        answers,
        method.name,
        replace(fit, pseudonyms=names) if names and fit.knows_participants else fit,
        assessment,
        noise_ceiling(answers, folds),
        participant_table(answers, verdicts, fit, names, max_failed_checks),
        answers.account,
        accuracies,
        least,
        max_failed_checks,
    )


def without_flagged(findings: Findings, method: Method) -> Findings:
    """Fit and judge again, without the participants who were flagged."""
    people = findings.answers.participant
    if people is None:
        raise InputError("Nobody can be dropped, as the answers do not say who gave them.")
    if not (flagged := set(findings.flagged())):
        return findings
    is_kept = np.array([*(as_text(name) not in flagged for name in people.labels.tolist()), True])
    if not is_kept[people.codes].any():
        raise InputError("Every participant is flagged, so dropping them would leave no answers.")
    kept = findings.answers[is_kept[people.codes]]
    found = find(kept, method, findings.max_failed_checks)
    table, weights = findings.participants, found.fit.details.get("participant_weights")
    if table is not None and weights:
        own = pl.col("participant").replace_strict(weights, default=None, return_dtype=pl.Float64)
        table = table.with_columns(weight=own)
    return replace(
        found,
        fit=replace(found.fit, pseudonyms=findings.fit.pseudonyms),
        participants=table,
        account=findings.account,
        are_flagged_dropped=True,
    )


@progress.doing("Drawing plausible maps")
def find_uncertainty(answers: Answers, method: Method, fit: Fit) -> Uncertainty:
    """Draw plausible maps around the fitted one; fewer for a large study."""
    shown = fit.leading_map
    count = int(np.clip(_DRAWS_TIMES_ANSWERS / len(answers), _LEAST_DRAWS, _MOST_DRAWS))
    draws = aligned_draws(fit, answers, count, generator(method.random_state), method.n_jobs)
    return Uncertainty(shown.items, shown.points, draws, fit.is_predicted, fit.distance_unit)


@progress.doing("Fitting fewer answers, for the curves")
def find_curves(findings: Findings, method: Method) -> Curves:
    """Measure the curves. If a dimension was given, the default method shows what it leaves out."""
    answers, folds = findings.answers, findings.assessment.folds
    if not folds:
        return Curves([], 0, [], [])
    accuracies, enough = findings.accuracy_by_dimension, findings.least_dimension
    if method.given_dimension is not None and len(answers) <= COSTLY_ANSWERS:
        default = OrdinalEmbedding(random_state=method.random_state, n_jobs=method.n_jobs)
        if free := fit_subsets(
            answers, [folds[0].training], default.guided_by(method.features).briefly()
        )[0]:
            most = max(min(free.points.shape[1], 12), method.given_dimension)
            accuracies = accuracy_by_dimension([folds[0]._replace(map=free)], most)
    if method.given_dimension is not None:
        enough = smallest_nearly_as_good(accuracies)
    if worth := findings.feature_worth:
        random = generator(method.random_state)
        plain = learning_curve(answers, method.guided_by(None), worth.folds_without, random)
        return Curves(accuracies, enough, worth.learning, calibration(folds), plain)
    stages = learning_curve(answers, method.briefly(), folds[:1], generator(method.random_state))
    return Curves(accuracies, enough, stages, calibration(folds))
