"""Everything that is found out about one study. Each part is worked out when it is first needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from nearer.answers import Answers
from nearer.errors import InputError
from nearer.labels import as_text
from nearer.model.fitted import DimensionCurve, Fit
from nearer.model.threads import thread_count
from nearer.study import fitting, learning
from nearer.study.assessment import Assessment, assess
from nearer.study.draws import aligned_draws
from nearer.study.methods import Auto, Method
from nearer.study.participants import participant_table
from nearer.study.repeats import Ceiling, noise_ceiling
from nearer.study.settings import generator
from nearer.study.uncertainty import Uncertainty

_MOST_DRAWS, _LEAST_DRAWS, _DRAWS_TIMES_ANSWERS = 200, 40, 2e7


@dataclass(frozen=True, eq=False)
class Findings:
    answers: Answers
    method: Method
    fit: Fit
    before_dropping: "Findings | None" = None

    @cached_property
    def assessment(self) -> Assessment:
        return assess(self.answers, self.method, self.fit)

    @cached_property
    def participants(self) -> pl.DataFrame | None:
        """Those who were dropped stay in the table."""
        if self.before_dropping:
            return self.before_dropping.participants
        verdicts = self.assessment.by_other_people
        return participant_table(self.answers, verdicts, self.fit.participant_weights)

    @property
    def flagged(self) -> list[str]:
        table = self.participants
        return [] if table is None else table.filter("flagged")["participant"].to_list()

    @cached_property
    def ceiling(self) -> Ceiling | None:
        return noise_ceiling(self.answers, self.assessment.test)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        shown, random = self.fit.leading_map, generator(self.method.random_state)
        count = int(np.clip(_DRAWS_TIMES_ANSWERS / len(self.answers), _LEAST_DRAWS, _MOST_DRAWS))
        draws = aligned_draws(shown, self.answers, count, random, thread_count(self.method.n_jobs))
        return Uncertainty(shown.items, shown.points, draws)

    @cached_property
    def dimension_curve(self) -> DimensionCurve:
        """The default method's, which also shows what a given dimension leaves out, if cheaply."""
        curve = self.fit.curve
        if not (curve and (curve.is_binding or len(self.answers) > learning.COSTLY_ANSWERS)):
            curve = fitting.fit(
                self.answers, Auto(n_jobs=self.method.n_jobs), must_connect=False
            ).curve
        assert curve
        return curve

    @cached_property
    def learning_curve(self) -> list[learning.Stage]:
        if not (test := self.assessment.test):
            return []
        random = generator(self.method.random_state)
        return learning.learning_curve(self.answers, self.method, *test, random)

    @cached_property
    def calibration(self) -> list[learning.Bin]:
        test = self.assessment.test
        return learning.calibration(test.map, test.scored) if test else []

    def without_flagged(self) -> "Findings":
        people = self.answers.participant
        if people is None:
            raise InputError("Nobody can be dropped, as the answers do not say who gave them.")
        if not (flagged := set(self.flagged)):
            return self
        is_kept = np.array(
            [*(as_text(name) not in flagged for name in people.labels.tolist()), True]
        )
        if not is_kept[people.codes].any():
            raise InputError(
                "Every participant is flagged, so dropping them would leave no answers."
            )
        kept = self.answers[is_kept[people.codes]]
        return Findings(kept, self.method, fitting.fit(kept, self.method), self)
