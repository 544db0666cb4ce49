"""What was found out about a study, as finished data. The report is written from these alone."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from nearer.data.answers import Answers
from nearer.data.reading_log import ReadingLog
from nearer.model.fit import DimensionCurve, Fit

if TYPE_CHECKING:
    from nearer.analysis.accuracy import Assessment
    from nearer.analysis.curves import Bin, Stage
    from nearer.analysis.noise_ceiling import Ceiling

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Findings:
    """A fit, and all that its summary says of it."""

    answers: Answers  # without those of anyone who was dropped
    method: str
    seed: int | None
    fit: Fit
    assessment: "Assessment"
    ceiling: "Ceiling | None"
    participants: pl.DataFrame | None  # with those who were dropped
    account: ReadingLog | None
    are_flagged_dropped: bool = False

    @property
    def flagged(self) -> list[str]:
        """The participants who seem careless."""
        table = self.participants
        return [] if table is None else table.filter("flagged")["participant"].to_list()


class Curves(NamedTuple):
    """What the report's figures show beside the map."""

    dimension: DimensionCurve
    learning: list["Stage"]
    calibration: list["Bin"]
