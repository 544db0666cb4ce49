"""A served study's answers, as `Answers` and as a table in nearer's own layout."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.checks import are_passed
from nearer.data.kinds import SIDES, Kind, kind_named
from nearer.data.labels import numbered_labels
from nearer.data.rows import write_rows
from nearer.errors import InputError
from nearer.io.store.database import Database
from nearer.io.store.location import open_database
from nearer.io.write.tidy import answers_table

_ROWS_AT_ONCE = 20_000
_COLUMNS: dict[str, Any] = {
    "participant": pl.Int32,
    "kind": pl.Categorical,
    "items": pl.String,
    "choice": pl.String,
    "sampler": pl.Categorical,
    "seconds": pl.Float64,
}


def stored_answers(database: Database, latest: int | None = None) -> Answers | None:
    """Return a study's answers, or only about so many of the `latest`. None means there are none.

    Practice is left out, and attention checks count only in each participant's totals.
    """
    last, blocks = database.one("SELECT MAX(id) FROM questions")[0] or 0, []
    query = (
        f"SELECT {', '.join(_COLUMNS)} FROM questions WHERE id > ? AND id <= ? "
        "AND choice IS NOT NULL AND sampler <> 'practice' ORDER BY id"
    )
    for first in range(max(last - (latest or last), 0), last, _ROWS_AT_ONCE):
        blocks.append(_parsed(database.run(query, first, first + _ROWS_AT_ONCE)))
    # These are read last, so that they have everyone and everything that the answers mention.
    people = pl.DataFrame(
        database.run("SELECT id, label, condition FROM participants"),
        {"id": pl.Int32, "label": pl.String, "condition": pl.String},
        orient="row",
    )
    items = database.run("SELECT id, label FROM items")
    if not blocks:
        return None
    table = pl.concat(blocks).filter(pl.col("participant").is_in(people["id"].implode()))
    checks, table = (table.filter((pl.col("sampler") == "check") == own) for own in (True, False))
    if table.is_empty():
        return None

    labels, places = numbered_labels([label for _, label in items])
    place_of = np.zeros(max(own for own, _ in items) + 1, np.int32)
    place_of[[own for own, _ in items]] = places
    parts = list(_by_kind(table))
    rows = np.empty((len(table), max(kind.width for kind, *_ in parts)), np.int32)
    kind_of, sides = np.zeros(len(table), np.uint16), np.zeros(len(table), np.int32)
    for number, (kind, where, shown, picks) in enumerate(parts):
        write_rows(rows, where, kind.answered(place_of[shown], picks))
        kind_of[where], sides[where] = number, picks[:, 0] + 2 * (kind.n_options > 2)

    whose, n_ids = table["participant"].to_numpy(), int(people["id"].to_numpy().max()) + 1
    met, failed = np.zeros((2, n_ids))
    for kind, where, shown, picks in _by_kind(checks):
        who = checks["participant"].to_numpy()[where]
        met += np.bincount(who, minlength=n_ids)
        failed += np.bincount(who, ~are_passed(kind, shown, picks), n_ids)
    row_of = np.zeros(n_ids, np.intp)
    row_of[people["id"].to_numpy()] = np.arange(len(people))
    names, conditions = (
        Categorical.of(people[own].to_numpy())[row_of[whose]] for own in ("label", "condition")
    )
    return Answers(
        np.array(labels, object),
        rows,
        participant=names,
        sampler=Categorical.of(table["sampler"].cast(pl.String).to_numpy()),
        side=Categorical(SIDES, sides),
        response_time=table["seconds"].to_numpy(),
        attention_checks=met[whose] if len(checks) else None,
        failed_checks=failed[whose] if len(checks) else None,
        kinds=tuple(kind for kind, *_ in parts),
        kind_of=kind_of if len(parts) > 1 else None,
        kept={"condition": conditions} if len(conditions.labels) else {},
        column_order="confirmed",
    )


def answers_csv(database: Database) -> bytes | None:
    """Return the answers in nearer's own layout, or None if there are none."""
    answers = stored_answers(database)
    return None if answers is None else answers_table(answers).write_csv().encode()


def answers_frame(folder: Path) -> pl.DataFrame:
    """Return a study's answers in nearer's own layout, with times whose unit needs no guess."""
    with open_database(folder) as database:
        if (answers := stored_answers(database)) is None:
            raise InputError(f"The study {folder} has no answers yet.")
    times = (1e6 * pl.col("response_time")).round().cast(pl.Int64).cast(pl.Duration("us"))
    return answers_table(answers, str).with_columns(response_time=times)


def _parsed(rows: list[Any]) -> pl.DataFrame:
    lists = pl.col("items", "choice").str.split(",").cast(pl.List(pl.Int32))
    return pl.DataFrame(rows, _COLUMNS, orient="row").with_columns(lists)


def _by_kind(
    table: pl.DataFrame,
) -> Iterator[tuple[Kind, NDArray[np.intp], NDArray[Any], NDArray[Any]]]:
    """Yield each kind, its rows, their items as they were shown, and their picks."""
    for name in table["kind"].unique(maintain_order=True):
        kind = kind_named(name)
        where = (table["kind"] == name).arg_true().to_numpy().astype(np.intp)
        shown, picks = (
            table[column].gather(where).list.to_array(width).to_numpy()
            for column, width in (("items", kind.width), ("choice", kind.n_picks))
        )
        yield kind, where, shown, picks
