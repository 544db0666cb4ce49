"""nearer's own tables: answers as they are written, and points."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import CATEGORICAL, MEASURES, Answers
from nearer.data.kinds import TRIPLET, Kind
from nearer.data.labels import Labels
from nearer.io.spelling import as_cell
from nearer.model.fit import Fit


def answers_table(answers: Answers, spell: Callable[[Any], str] = as_cell) -> pl.DataFrame:
    """Return answers in nearer's own layout.

    With several kinds, each row fills the columns of its own. `spell` turns labels into text.
    """
    positions: dict[str, NDArray[np.int32]] = {}
    for kind, where, rows in answers.by_kind():
        for name, column in zip(kind.columns, rows.T, strict=True):
            positions.setdefault(name, np.full(len(answers), -1, np.int32))[where] = column
    items = _cells(answers.items, spell)
    columns = {name: items[column] for name, column in positions.items()}
    for name, values in answers.details().items():
        if name in CATEGORICAL:
            columns[name] = _cells(values.labels, spell)[values.codes]
        elif name == "counts":
            columns["count"] = pl.Series(values).round().cast(pl.Int64)
        elif name in MEASURES:
            numbers = pl.Series(values, nan_to_null=True)
            columns[name] = (
                numbers if name == "response_time" else numbers.cast(pl.Int64, strict=False)
            )
    for name, values in answers.kept.items():
        columns[spell(name)] = _cells(values.labels, spell)[values.codes]
    return pl.DataFrame(columns)


def questions_table(questions: Answers) -> pl.DataFrame:
    """Return questions of one kind, under the column names that `nearer predict` reads."""
    (kind,) = questions.kinds
    columns = question_columns(kind, questions.items, questions.rows)
    if sampler := questions.sampler:
        columns["sampler"] = pl.Series(sampler.labels.tolist())[sampler.codes]
    return pl.DataFrame(columns)


def question_columns(kind: Kind, items: Labels, rows: NDArray[np.integer]) -> dict[str, pl.Series]:
    """Return the labels in each place of these questions, under that place's name."""
    labels = pl.Series(items.tolist())
    names = ["anchor", *(f"option{place}" for place in range(1, kind.width))]
    if kind == TRIPLET or not kind.has_anchor:
        names = ["anchor", "left", "right"] if kind == TRIPLET else list("abcd"[: kind.width])
    return {name: labels[column] for name, column in zip(names, rows.T, strict=True)}


def as_cells(table: pl.DataFrame) -> pl.DataFrame:
    """Return the table with text that a spreadsheet will not take for a formula."""
    for column in table.select(pl.col(pl.String)):
        texts = column.drop_nulls().unique().to_list()
        if changes := {text: cell for text in texts if (cell := as_cell(text)) != text}:
            table = table.with_columns(column.replace(changes))
    return table


def embedding_table(fit: Fit) -> pl.DataFrame:
    """Return the rows of embedding.csv. If features alone placed some items, it marks them."""
    table = points_table(fit.map.items, fit.map.embedding)
    if not fit.features or not (is_predicted := fit.is_predicted).any():
        return table
    radii = pl.Series(fit.features.radii(fit.map.items), nan_to_null=True)
    return table.with_columns(predicted=is_predicted, radius=radii)


def points_table(items: Labels, points: NDArray[np.float64]) -> pl.DataFrame:
    """Return a table with the columns item, dim1, dim2 and so on."""
    axes = {f"dim{axis}": column for axis, column in enumerate(points.T, start=1)}
    return pl.DataFrame({"item": _cells(items)[:-1], **axes})


def maps_table(
    column: str, names: Iterable[str | int], items: Labels, maps: Sequence[NDArray[np.float64]]
) -> pl.DataFrame:
    """Return several maps below one another, with their names in a first column.

    An item that a map lacks has no row for it, and a narrower map has zeros.
    """
    width = max(own.shape[1] for own in maps)
    return pl.concat(
        points_table(items, np.pad(points, ((0, 0), (0, width - points.shape[1]))))
        .filter(pl.col("dim1").is_not_nan())
        .select(pl.lit(as_cell(name)).alias(column), pl.all())
        for name, points in zip(names, maps, strict=True)
    )


def _cells(labels: Labels, spell: Callable[[Any], str] = as_cell) -> pl.Series:
    """Return the labels as cells, and one empty cell after them for position -1."""
    return pl.Series([*map(spell, labels.tolist()), None], dtype=pl.String)
