"""A number of answers in people, minutes and money."""

import numpy as np
import polars as pl

from nearer.data.answers import Answers
from nearer.design.sessions import MAX_PER_PERSON, PER_PERSON, extras_for
from nearer.runtime.validation import enforce, number, whole

SECONDS, HOURLY_PAY, MINUTES_OF_READING = 4.0, 12.0, 2

_RULES = {
    "per_person": whole(1, MAX_PER_PERSON),
    "seconds": number(0.01, 3600),
    "hourly_pay": number(0, 1e9),
}


class Terms:
    """How long each participant works, and for what pay. None stands for the default."""

    def __init__(
        self,
        pilot: Answers | None,
        per_person: int | None,
        seconds: float | None,
        hourly_pay: float | None,
    ) -> None:
        given = {"per_person": per_person, "seconds": seconds, "hourly_pay": hourly_pay}
        enforce(_RULES, {name: own for name, own in given.items() if own is not None})
        self.per_person, self.seconds = per_person or PER_PERSON, seconds or _pace(pilot)
        self.hourly_pay = HOURLY_PAY if hourly_pay is None else hourly_pay
        self.checks = extras_for(self.per_person, None, None)[0]
        self.minutes = MINUTES_OF_READING + self.per_person * self.seconds / 60

    def added_to(self, plan: pl.DataFrame) -> pl.DataFrame:
        """Return a plan's table with the people, the minutes of each, and the pay of all."""
        people = (pl.col("answers") / (self.per_person - self.checks)).ceil().cast(pl.Int64)
        cost = people * self.minutes / 60 * self.hourly_pay
        return plan.with_columns(people=people, minutes=self.minutes, cost=cost)


def _pace(pilot: Answers | None) -> float:
    """Return a pilot's mean response time, in which someone's lunch counts as a slow answer."""
    times = np.zeros(0) if pilot is None or pilot.response_time is None else pilot.response_time
    times = times[times > 0]
    return float(times.clip(max=5 * np.median(times)).mean()) if len(times) else SECONDS
