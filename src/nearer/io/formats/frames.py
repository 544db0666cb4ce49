"""Data frames and arrays: tables whose columns have types."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import Place, row_number
from nearer.data.labels import as_text, well_formed
from nearer.io.formats.sheets import Select, Sheet, Table, numbered, sheet_of

_DEFAULT_NAMES = re.compile(r"(column_)?0,(column_)?1(,(column_)?\d+)*")


def frame_sheet(frame: Any, source: str = "the data frame", place: Place = row_number) -> Sheet:
    """Return a pandas or Polars frame as a sheet, whose rows `place` names in messages."""
    names = [str(column) for column in frame.columns]
    by_position = (
        frame.to_series if isinstance(frame, pl.DataFrame) else lambda at: frame.iloc[:, at]
    )
    table = Table(source, names, place, selecting(by_position), is_from_memory=True)
    return sheet_of(table, has_header=are_given(names))


def as_matrix(frame: Any, columns: list[int], precision: type[np.floating]) -> NDArray[Any] | None:
    """Return a copy of these columns of a frame, or None unless all are of numbers."""
    if isinstance(frame, pl.DataFrame):
        cells = frame[:, columns]
        is_numeric = all(dtype.is_float() or dtype.is_integer() for dtype in set(cells.dtypes))
    else:
        cells = frame.iloc[:, columns]
        is_numeric = all(
            isinstance(own, np.dtype) and own.kind in "iuf" for own in set(cells.dtypes)
        )
    with np.errstate(over="ignore"):
        return np.array(cells.to_numpy(), precision) if is_numeric else None


def array_sheet(array: NDArray[Any], file: str | None = None, name: str = "") -> Sheet:
    """Return a matrix or a record array as a sheet."""
    fields = list(array.dtype.names or ())
    columns = [array[field] for field in fields] or list(array.T)
    table = table_of_columns(columns, fields or numbered(len(columns)), file, name)
    return sheet_of(table, has_header=bool(fields), name=name)


def table_of_columns(
    columns: Sequence[Any], names: list[str], file: str | None, name: str
) -> Table:
    """Return the table of these arrays, which have this `name` in a file or else are in memory."""
    source = f"{name!r} in {file}" if name else file or "the array"
    place = (lambda row: f"row {row + 1} of {source}") if file else row_number
    return Table(source, names, place, selecting(columns.__getitem__), is_from_memory=file is None)


def are_given(names: Sequence[str]) -> bool:
    """Whether someone named the columns, and not the library."""
    return not _DEFAULT_NAMES.fullmatch(",".join(names))


def selecting(column_at: Callable[[int], Any]) -> Select:
    """Return a table's `select`, given a function from a position to that column."""
    return lambda columns, count: pl.LazyFrame(
        {str(at): as_series(getattr(own := column_at(at), "iloc", own)[:count]) for at in columns}
    )


def as_series(column: Any) -> pl.Series:
    """Return any column as a series: numbers and durations as they are, and the rest as text."""
    if isinstance(column, pl.Series) and column.dtype != pl.Object:
        return column
    if hasattr(column, "dtype") and (values := np.asarray(column)).dtype.kind in "iufUm":
        values = values.astype("m8[us]") if values.dtype.kind == "m" else values
        return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))
    if hasattr(column, "isna"):
        column = column.to_numpy(object, na_value=None)
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    return _text_series([cell if type(cell) is str else _as_cell(cell) for cell in cells])


def _text_series(cells: list[str | None]) -> pl.Series:
    try:
        return pl.Series(cells, dtype=pl.String)
    except UnicodeEncodeError:
        return pl.Series([cell and well_formed(cell) for cell in cells], dtype=pl.String)


def _as_cell(value: Any) -> str | None:
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value.tolist() if isinstance(value, np.ndarray) else value, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None or value != value else as_text(value)
