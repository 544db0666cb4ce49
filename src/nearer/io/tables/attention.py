"""Attention checks are no answers, but each participant's totals are kept with their answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nearer.data.categorical import Categorical
from nearer.data.reading_log import Reason
from nearer.io.tables.triage import Triage


def add_attention_checks(triages: Sequence[Triage], *, are_people_separate: bool) -> None:
    """Give each answer its participant's totals of checks.

    Without participants, a table stands for one.
    """
    if are_people_separate:
        for triage in triages:
            add_attention_checks([triage], are_people_separate=False)
        return
    totals = {"attention_checks": Counter[object](), "failed_checks": Counter[object]()}
    for number, triage in enumerate(triages):
        rows = triage.rows_with(Reason.ATTENTION_CHECK)
        people = triage.cells.details.get("participant")
        who = np.full(len(rows), number) if people is None else np.asarray(people[rows])
        totals["attention_checks"].update(who.tolist())
        totals["failed_checks"].update(who[~triage.passed_checks[rows]].tolist())
    if not totals["attention_checks"]:
        return
    for number, triage in enumerate(triages):
        if (part := triage.answers) is None:
            continue
        people = part.participant or Categorical(
            np.array([number], object), np.zeros(len(part), np.int32)
        )
        columns: dict[str, Any] = {}
        for name, counts in totals.items():
            own = np.array([counts[who] for who in (*people.labels, None)], float)[people.codes]
            columns[name] = own + np.nan_to_num(part.details().get(name, 0))  # if converted
        triage.answers = replace(part, is_checked=True, **columns)
