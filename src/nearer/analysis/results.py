"""What was found out about a study, as finished data. The report is written from these alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from nearer.analysis.groups.results import Contrast
from nearer.analysis.uncertainty import Uncertainty
from nearer.data.answers import Answers
from nearer.data.labels import Labels
from nearer.data.reading_log import ReadingLog
from nearer.model.fit import Fit

if TYPE_CHECKING:
    from nearer.analysis.accuracy import Assessment
    from nearer.analysis.attributes import Relation
    from nearer.analysis.curves import Bin, Stage
    from nearer.analysis.differences import Differences
    from nearer.analysis.feature_worth import FeatureWorth
    from nearer.analysis.noise_ceiling import Ceiling
    from nearer.analysis.reliability import Reliability


@dataclass(frozen=True, eq=False)
class Findings:
    """A fit, and all that its summary says of it."""

    answers: Answers  # without those of anyone who was dropped
    method: str
    fit: Fit
    assessment: "Assessment"
    ceiling: "Ceiling | None"
    participants: pl.DataFrame | None  # with those who were dropped
    account: ReadingLog | None
    accuracy_by_dimension: list[float]  # of the first 1, 2, ... axes, on held-out questions
    least_dimension: int  # the fewest axes that do nearly as well there as the fit's dimension
    max_failed_checks: float
    seed: int | None = None
    open_parts: Sequence[Labels] = ()
    notes: tuple[str, ...] = ()  # of the fit and of the analysis
    uncertainty: Uncertainty | None = None  # this and the next, if they have been needed yet
    curves: "Curves | None" = None
    are_flagged_dropped: bool = False
    feature_worth: "FeatureWorth | None" = None  # if it was asked for, and could be measured
    differences: "Differences | None" = None  # between participants
    reliability: "Reliability | None" = None
    contrast: Contrast | None = None  # of the groups that were asked for
    relations: Sequence["Relation"] = ()  # of any attributes to the map

    def flagged(self, column: str = "participant") -> list[str]:
        """Return the ids, or the pseudonyms, of the participants who seem careless."""
        table = self.participants
        return [] if table is None else table.filter("flagged")[column].to_list()


class Curves(NamedTuple):
    """What the report's figures show beside the map."""

    dimension: list[float]  # held-out accuracy of the first 1, 2, ... axes
    enough: int  # of those axes
    learning: list["Stage"]
    calibration: list["Bin"]
    learning_without_features: Sequence["Stage"] = ()


class Scale(NamedTuple):
    """One fitted scale, and whose it is."""

    fit: Fit
    n_answers: int
    group: str | None  # as results that are shared may name it
    observer: str | None  # a pseudonym

    @property
    def name(self) -> str:
        """What a legend calls it."""
        return ", ".join(filter(None, [self.group, self.observer])) or "All answers"


class Scales(NamedTuple):
    """All that `nearer scale` finds."""

    answers: Answers
    by: str | None
    pooled: list[Scale]  # one for each group, or one in all
    observers: list[Scale]  # if any of those has several
    pseudonyms: dict[str, str]
    group_labels: dict[str, str]  # for each group's shared name, the user's own
    n_left_out: int  # groups and observers whose answers gave no scale
    notes: list[str]
