"""Answers from columns of labels, whether they come from a data frame or a file."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from nearer.answers import DETAIL_COLUMNS, TRIPLET_COLUMNS, Answers, Place, row_number
from nearer.errors import InputError
from nearer.labels import Labels, as_text, name_some, sort_naturally

Layout = tuple[str, ...]

ANSWER_LAYOUTS: list[Layout] = [TRIPLET_COLUMNS]
QUESTION_LAYOUTS: list[Layout] = [
    TRIPLET_COLUMNS,
    ("anchor", "a", "b"),
    ("anchor", "left", "right"),
]


def plain_name(column: object) -> str:
    return str(column).strip().casefold()


def find_layout(names: Sequence[str], layouts: Sequence[Layout]) -> Layout | None:
    return next((layout for layout in layouts if set(layout) <= set(names)), None)


def missing_columns(source: str, found: Sequence[object], layouts: Sequence[Layout]) -> InputError:
    wanted = " or ".join(", ".join(layout) for layout in layouts)
    return InputError(
        f"{source} must have the columns {wanted}. "
        f"Found: {name_some(np.array(list(map(str, found)), object), most=20)}."
    )


def refuse_repeated_columns(source: str, names: Sequence[str], used: Sequence[str]) -> None:
    for name in used:
        if names.count(name) > 1:
            raise InputError(f"{source} has more than one column named {name!r}.")


def from_frame(frame: Any, *, is_answered: bool) -> Answers:
    """From pandas or Polars. Columns are found by name, or by position if they have none."""
    columns = list(frame.columns)
    names = [plain_name(column) for column in columns]
    if names in (["0", "1", "2"], ["column_0", "column_1", "column_2"]):
        names = list(TRIPLET_COLUMNS)
    layouts = ANSWER_LAYOUTS if is_answered else QUESTION_LAYOUTS
    layout = find_layout(names, layouts)
    if layout is None:
        raise missing_columns("The data frame", columns, layouts)
    refuse_repeated_columns("The data frame", names, layout + DETAIL_COLUMNS)
    by_name = {name: frame[column] for name, column in zip(names, columns, strict=True)}
    details = {name: by_name[name] for name in DETAIL_COLUMNS if name in by_name}
    return from_columns([by_name[name] for name in layout], details)


def from_columns(
    columns: Sequence[Any],
    details: Mapping[str, Any] = {},
    place: Place = row_number,
    tidy_labels: Callable[[list[str]], list[str]] = list,
) -> Answers:
    """`tidy_labels` may respell the distinct labels. Those that it makes equal are one item."""
    series = [_as_series(column) for column in columns]
    if not len(series[0]):
        raise InputError("There are no answers.")
    if any(column.has_nulls() for column in series):
        row = int(np.argmax(np.any([column.is_null() for column in series], axis=0)))
        raise InputError(f"An item is missing (empty or NaN) in {place(row)}.")
    series = [_whole_where_possible(column) for column in series]
    cells = pl.concat([s.to_frame("cell") for s in series], how="vertical_relaxed")["cell"]
    items: Labels
    if cells.dtype == pl.String:
        typed = cells.unique().to_list()
        labels = tidy_labels(typed)
        items = np.array(sort_naturally(list(set(labels))), object)
        position = {label: number for number, label in enumerate(items.tolist())}
        numbers = np.array([position[label] for label in labels], np.int32)
        ids = numbers[cells.cast(pl.Enum(typed)).to_physical().to_numpy()]
    else:
        items = cells.unique().sort().to_numpy()
        ids = np.searchsorted(items, cells.to_numpy()).astype(np.int32)
    rows = np.ascontiguousarray(ids.reshape(len(series), -1).T)
    described = {name: _detail(name, _as_series(column)) for name, column in details.items()}
    return Answers(items, rows, place=place, **described)


def _as_series(column: Any) -> pl.Series:
    """Integers, floats or text, with null for whatever is missing."""
    if not isinstance(column, pl.Series):
        values: Any = np.asarray(column)
        if values.dtype.kind not in "iuf":
            cells = column.to_numpy(object, na_value=None) if hasattr(column, "isna") else values
            values = [
                None if cell is None or cell != cell else as_text(cell) for cell in cells.tolist()
            ]
        column = pl.Series(values)
    if column.dtype.is_float():
        return column.cast(pl.Float64).fill_nan(None)
    if column.dtype.is_integer():
        return column.cast(pl.Int64)
    text = column.cast(pl.String)
    return text.replace("", None) if (text == "").any() else text


def _whole_where_possible(cells: pl.Series) -> pl.Series:
    """Ids that a table library turned into floats are still the same ids."""
    if cells.dtype.is_float() and ((cells == cells.floor()) & (cells.abs() < 2**53)).all():
        return cells.cast(pl.Int64)
    return cells


def _detail(name: str, column: pl.Series) -> Labels:
    """An object array whose equal labels share one string."""
    text = column.cast(pl.String)
    typed = text.drop_nulls().unique().to_list()
    labels = [plain_name(label) if name == "sampler" else label.strip() for label in typed]
    codes = text.cast(pl.Enum(typed)).to_physical().cast(pl.UInt32).fill_null(len(typed))
    return np.array([*labels, None], object)[codes.to_numpy()]
