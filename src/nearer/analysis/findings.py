"""The further fits and draws that turn a fit into results."""

from dataclasses import replace
from typing import cast

import numpy as np

from nearer.analysis.accuracy import assess
from nearer.analysis.curves import COSTLY_ANSWERS, calibration, learning_curve
from nearer.analysis.noise_ceiling import noise_ceiling
from nearer.analysis.participants import participant_table
from nearer.analysis.plausible_maps import aligned_draws
from nearer.analysis.results import Curves, Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.data.answers import Answers
from nearer.data.labels import as_text
from nearer.errors import InputError
from nearer.methods import fitting
from nearer.methods.base import Method
from nearer.methods.bayesian.method import OrdinalEmbedding
from nearer.methods.settings import generator
from nearer.model.fit import Fit
from nearer.runtime.validation import is_whole

_MOST_DRAWS, _LEAST_DRAWS, _DRAWS_TIMES_ANSWERS = 200, 40, 2e7


def find(answers: Answers, method: Method, fit: Fit) -> Findings:
    """Judge a method's fit of these answers, and the people who gave them."""
    assessment, weights = assess(answers, method, fit), fit.details.get("participant_weights")
    return Findings(
        answers,
        method.name,
        int(cast(int, method.random_state)) if is_whole(method.random_state) else None,
        fit,
        assessment,
        noise_ceiling(answers, assessment.test),
        participant_table(answers, assessment.by_other_people, weights),
        answers.account,
    )


def without_flagged(findings: Findings, method: Method) -> Findings:
    """Fit and judge again, without the participants who were flagged."""
    people = findings.answers.participant
    if people is None:
        raise InputError("Nobody can be dropped, as the answers do not say who gave them.")
    if not (flagged := set(findings.flagged)):
        return findings
    is_kept = np.array([*(as_text(name) not in flagged for name in people.labels.tolist()), True])
    if not is_kept[people.codes].any():
        raise InputError("Every participant is flagged, so dropping them would leave no answers.")
    kept = findings.answers[is_kept[people.codes]]
    return replace(
        find(kept, method, fitting.fit(kept, method)),
        participants=findings.participants,
        account=findings.account,
        are_flagged_dropped=True,
    )


def find_uncertainty(findings: Findings, method: Method) -> Uncertainty:
    """Draw plausible maps around the fitted one; fewer for a large study."""
    shown, answers = findings.fit.leading_map, findings.answers
    count = int(np.clip(_DRAWS_TIMES_ANSWERS / len(answers), _LEAST_DRAWS, _MOST_DRAWS))
    draws = aligned_draws(shown, answers, count, generator(method.random_state), method.n_jobs)
    return Uncertainty(shown.items, shown.points, draws)


def find_curves(findings: Findings, method: Method) -> Curves:
    """Measure the curves. That of the dimension is the default method's, unless too costly."""
    answers, test, curve = findings.answers, findings.assessment.test, findings.fit.dimension_curve
    if not (curve and (curve.is_binding or len(answers) > COSTLY_ANSWERS)):
        default = OrdinalEmbedding(n_jobs=method.n_jobs)
        curve = fitting.fit(answers, default, must_connect=False).dimension_curve
    assert curve
    if not test:
        return Curves(curve, [], [])
    stages = learning_curve(answers, method, *test, generator(method.random_state))
    return Curves(curve, stages, calibration(test.map, test.scored))
