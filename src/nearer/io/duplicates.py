"""Answers that were recorded twice. A fit would be tested on the very answers that it had seen."""

import filecmp
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.account import Reason
from nearer.answers import Answers
from nearer.errors import InputError
from nearer.io.pooling import pooled, pooled_tags
from nearer.io.triage import ANSWER, Triage

_LEAST_ROWS_OF_A_COPY = 20  # two people may well agree on fewer
_LEAST_BYTES_OF_A_COPY = 500


def set_aside_resent(triages: Sequence[Triage]) -> None:
    """A row is resent if an earlier answer has its query id, its participant and its items."""
    tables = [
        (triage, triage.answers, np.flatnonzero(triage.fates == ANSWER))
        for triage in triages
        if triage.answers is not None and "query_id" in triage.cells.details
    ]
    if not tables:
        return
    whole = pooled([part for _, part, _ in tables])
    ids = [triage.cells.details["query_id"][rows] for triage, _, rows in tables]
    keys = pl.DataFrame(np.sort(whole.rows), orient="row")
    keys = keys.with_columns(query=pooled_tags(ids, list(map(len, ids))).groups())
    if whole.participant is not None:
        keys = keys.with_columns(participant=whole.participant.codes)
    is_first = keys.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    for triage, part, rows in tables:
        is_kept, is_first = is_first[: len(rows)], is_first[len(rows) :]
        if not is_kept.all():
            triage.set_aside(rows, ~is_kept, Reason.RESENT)
            triage.answers = part[is_kept] if is_kept.any() else None


def refuse_copies(triages: Sequence[Triage]) -> None:
    """A table must not be part of another: a second download, or a file that merges the others."""
    tables = [
        (triage.cells.table.source, triage.answers)
        for triage in triages
        if triage.answers is not None and len(triage.answers) >= _LEAST_ROWS_OF_A_COPY
    ]
    if len(tables) < 2:
        return
    marks = [_fingerprints(part) for _, part in tables]
    # Sums over a window of rows find where a table's opening comes again.
    openings = np.array([own[:_LEAST_ROWS_OF_A_COPY].sum() for own in marks])
    for outer, own in enumerate(marks):
        sums = np.cumsum(np.append(np.uint64(0), own))
        windows = sums[_LEAST_ROWS_OF_A_COPY:] - sums[:-_LEAST_ROWS_OF_A_COPY]
        for start in np.flatnonzero(pl.Series(windows).is_in(pl.Series(openings).implode()))[:1000]:
            for inner in np.flatnonzero(openings == windows[start]):
                if inner != outer and np.array_equal(
                    own[start:][: len(marks[inner])], marks[inner]
                ):
                    raise InputError(
                        f"{tables[outer][0]} holds the same rows as {tables[inner][0]}. Leave one "
                        "out, or if different people answered, add a `participant` column."
                    )


def refuse_identical_files(paths: Sequence[Path]) -> None:
    """For files too many or too far apart to compare row by row."""
    of_size: defaultdict[int, list[Path]] = defaultdict(list)
    for path in paths:
        size = path.stat().st_size
        for other in of_size[size] if size > _LEAST_BYTES_OF_A_COPY else ():
            if filecmp.cmp(path, other, shallow=False):
                raise InputError(f"{path} holds the same rows as {other}. Leave one out.")
        of_size[size].append(path)


def _fingerprints(answers: Answers) -> NDArray[np.uint64]:
    """A number for each row, equal where items, participant and response time are."""

    def of_labels(labels: list[object]) -> NDArray[np.uint64]:
        return pl.Series([*map(str, labels), ""]).hash().to_numpy()

    items = of_labels(answers.items.tolist())
    columns = [items[column] for column in answers.rows.T]
    if answers.participant is not None:
        columns.append(of_labels(answers.participant.labels.tolist())[answers.participant.codes])
    if answers.response_time is not None:
        columns.append(answers.response_time.round(3).view(np.uint64))
    return pl.DataFrame(columns).hash_rows().to_numpy()
