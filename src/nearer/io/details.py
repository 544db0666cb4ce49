"""Details that span a study's tables: resent queries, attention checks, and units of time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from nearer.account import Reason
from nearer.answers import Answers
from nearer.io.pooling import pooled, pooled_tags
from nearer.io.triage import ANSWER, REASONS, Triage
from nearer.tags import Tags

Found = list[Answers | None]  # for each table

# Nobody takes this many seconds over a typical answer, or this few milliseconds.
_LEAST_MILLISECONDS = 100


def without_resent(triages: Sequence[Triage], found: Found) -> Found:
    """A row is resent if an earlier answer has its query id, its participant and its items."""
    with_ids = {
        number: part
        for number, part in enumerate(found)
        if part is not None and "query_id" in triages[number].cells.details
    }
    if not with_ids:
        return found
    kept = [np.flatnonzero(triages[number].fates == ANSWER) for number in with_ids]
    ids = [
        triages[number].cells.details["query_id"][rows]
        for number, rows in zip(with_ids, kept, strict=True)
    ]
    whole, queries = pooled(list(with_ids.values())), pooled_tags(ids, list(map(len, kept)))
    keys = pl.DataFrame(np.sort(whole.rows), orient="row").with_columns(query=queries.groups())
    if whole.participant is not None:
        keys = keys.with_columns(participant=whole.participant.codes)
    is_first = keys.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    found = list(found)
    for (number, part), rows in zip(with_ids.items(), kept, strict=True):
        is_kept, is_first = is_first[: len(rows)], is_first[len(rows) :]
        if not is_kept.all():
            triages[number].fates[rows[~is_kept]] = REASONS.index(Reason.RESENT)
            found[number] = part[is_kept] if is_kept.any() else None
    return found


def with_attention_checks(triages: Sequence[Triage], found: Found) -> Found:
    """Each answer gets its participant's totals. Without participants, a table stands for one."""
    met: Counter[object] = Counter()
    failed: Counter[object] = Counter()
    for number, triage in enumerate(triages):
        rows = np.flatnonzero(triage.fates == REASONS.index(Reason.ATTENTION_CHECK))
        people = triage.cells.details.get("participant")
        who = np.full(len(rows), number) if people is None else np.asarray(people[rows])
        met.update(who.tolist())
        failed.update(who[~triage.passed_checks[rows]].tolist())
    if not met:
        return found

    def with_totals(number: int, part: Answers) -> Answers:
        people = part.participant or Tags(np.array([number], object), np.zeros(len(part), np.int32))
        checks, failures = (
            np.array([totals[who] for who in (*people.labels, None)], float)[people.codes]
            for totals in (met, failed)
        )
        return replace(part, attention_checks=checks, failed_checks=failures, is_checked=True)

    return [part and with_totals(number, part) for number, part in enumerate(found)]


def in_seconds(answers: Answers) -> Answers:
    """Tools disagree on the unit, and one calls its milliseconds seconds."""
    if answers.response_time is None:
        return answers
    times = np.where(
        answers.response_time >= 0, answers.response_time, np.nan
    )  # Salmon's gap is -1
    sample = times[:: len(times) // 10_000 + 1]
    if np.count_nonzero(sample >= _LEAST_MILLISECONDS) > np.count_nonzero(
        sample < _LEAST_MILLISECONDS
    ):
        times /= 1000
    return replace(answers, response_time=times, is_checked=True)
