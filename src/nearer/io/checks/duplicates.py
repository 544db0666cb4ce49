"""Answers that were recorded twice. A fit would be tested on the very answers that it had seen."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.reading_log import Reason
from nearer.errors import InputError
from nearer.io.formats import parquet
from nearer.io.formats.files import File
from nearer.io.pooling import pooled, pooled_categories
from nearer.io.tables.triage import ANSWER, Triage

_LEAST_ROWS_OF_A_COPY = 20  # two people may well agree on fewer
_LEAST_BYTES_OF_A_COPY = 2000  # more than a header
_ROWS_OF_AN_OPENING, _BYTES_OF_AN_OPENING = 1000, 10_000
_ADVICE = "Leave one out, or if different people answered, add a `participant` column."


def set_aside_resent(triages: Sequence[Triage]) -> None:
    """Set aside each row that has the query id, the participant and the items of an
    earlier answer.
    """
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
    keys = keys.with_columns(query=pooled_categories(ids, list(map(len, ids))).groups())
    if whole.participant is not None:
        keys = keys.with_columns(participant=whole.participant.codes)
    is_first = keys.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    for triage, part, rows in tables:
        is_kept, is_first = is_first[: len(rows)], is_first[len(rows) :]
        if not is_kept.all():
            triage.set_aside(rows, ~is_kept, Reason.RESENT)
            triage.answers = part[is_kept] if is_kept.any() else None


def refuse_copies(triages: Sequence[Triage]) -> None:
    """Raise `InputError` if a table is part of another: a second download, or a merged file."""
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
                        f"{tables[outer][0]} holds the same rows as {tables[inner][0]}. {_ADVICE}"
                    )


def refuse_same_openings(paths: Sequence[Path]) -> None:
    """Raise `InputError` if two files start alike.

    This serves where they are too large to compare whole.
    """
    seen: dict[bytes, Path] = {}
    for path in paths:
        if path.suffix.lower() in parquet.SUFFIXES:
            rows = parquet.first_rows(File.at(path), _ROWS_OF_AN_OPENING)
            is_telling, opening = (
                len(rows) >= _LEAST_ROWS_OF_A_COPY,
                rows.hash_rows().to_numpy().tobytes(),
            )
        else:
            with path.open("rb") as file:
                opening = file.read(_BYTES_OF_AN_OPENING)
            is_telling = len(opening) >= _LEAST_BYTES_OF_A_COPY
        if is_telling and (other := seen.setdefault(sha256(opening).digest(), path)) != path:
            raise InputError(f"{path} opens with the same rows as {other}. {_ADVICE}")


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
