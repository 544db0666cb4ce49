"""What every format is turned into: sheets, and once the header is known, a table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import Place, refuse_too_many
from nearer.data.reading_log import Reason, SetAside
from nearer.io.formats.codebook import Codebook, spelled

Grid = list[list[str]]
# Gives at least these columns, named by position, and at least so many first rows, or all.
Select = Callable[[list[int], int | None], pl.LazyFrame]

COMMENT = "# "


class Wanted(NamedTuple):
    """The columns to load from a table, by position."""

    coded: Sequence[Sequence[int]]  # groups of columns that share their labels
    numeric: Sequence[int] = ()
    precision: type[np.floating] = np.float64


class Loaded(NamedTuple):
    """The wanted columns, in the order of `Wanted`."""

    n_rows: int
    codebooks: list[Codebook]
    numbers: NDArray[Any]  # a row for each column, with NaN where a cell is no number
    empty_rows: NDArray[np.intp]


@dataclass
class Table:
    """Rows under known column names, which are read only when they are loaded."""

    source: str
    names: list[str]  # as typed; without a header, the positions from "1"
    place: Place
    select: Select
    is_from_memory: bool = False  # then its labels are taken exactly, and numbers stay numbers
    n_lines_above: int = 0  # such as a title, which were skipped
    ends_abruptly: bool = False  # as a file that was cut short does
    notes: list[str] = field(default_factory=list)  # for the user, from each step of reading it
    n_spare: int = 0  # last columns that only stand beside a matrix, and are no part of it
    name_lists: Mapping[str, list[str]] = field(default_factory=dict)  # stored in the same file
    # If it was reshaped: how many rows it had, and what was set aside on the way.
    n_source_rows: int | None = None
    set_aside: dict[Reason, SetAside] = field(default_factory=dict)

    def head(self, count: int) -> pl.DataFrame:
        """Return the first rows with all their columns, named by position."""
        return self.select(list(range(len(self.names))), count).head(count).collect()

    def frame(self, columns: list[int]) -> pl.DataFrame:
        """Return all rows of these columns, named by position."""
        return self.select(columns, None).select(map(str, columns)).collect()

    def load(self, wanted: Wanted) -> Loaded:
        """Read the wanted columns."""
        columns = sorted({*wanted.numeric, *(column for group in wanted.coded for column in group)})
        frame = self.select(columns, None)
        schema = frame.collect_schema()
        loaded = load_batches(
            wanted, schema, lambda hashes: frame.with_columns(hashes).collect_batches()
        )
        if len(loaded.empty_rows) and len(schema) < len(self.names):
            whole = self.frame(list(range(len(self.names))))
            return loaded._replace(empty_rows=np.flatnonzero(is_empty(whole)))
        return loaded


class View(NamedTuple):
    """One way to split a sheet into cells."""

    head: Callable[[int], Grid]  # up to this many first rows
    table: Callable[[int, list[str]], Table]  # from this row on, with these names


class Sheet(NamedTuple):
    """A grid of cells whose header, and perhaps whose separator, is still to be found."""

    source: str
    views: list[View]
    name: str = ""  # among those of its file
    has_header: bool | None = None  # where the format says; if so, it is the head's only row
    is_minor: bool = False  # too small or too fractional to be answers, if there are others


def sheet_of(table: Table, *, has_header: bool, name: str = "") -> Sheet:
    """Return the sheet of a format that keeps the column names apart from the rows."""
    view = View(lambda _: [table.names], lambda *_: table)
    return Sheet(table.source, [view], name, has_header)


def grid_sheet(cells: pl.DataFrame, source: str, name: str) -> Sheet:
    """Return the sheet of some columns of text, in whose rows the header is still to be found."""

    def head(count: int) -> Grid:
        return [list(row) for row in cells.head(count).fill_null("").rows()]

    def table(start: int, names: list[str]) -> Table:
        body = cells[start:].lazy().select(pl.nth(at).alias(str(at)) for at in range(cells.width))
        return Table(
            source, names, lambda row: f"row {start + 1 + row} of {source}", lambda *_: body
        )

    return Sheet(source, [View(head, table)], name)


def numbered(width: int) -> list[str]:
    """Return the names of columns without a header: "1", "2" and so on."""
    return [str(position) for position in range(1, width + 1)]


def load_batches(
    wanted: Wanted, schema: pl.Schema, batches: Callable[[list[pl.Expr]], Iterable[pl.DataFrame]]
) -> Loaded:
    """Load a table batch by batch.

    `batches` adds the expressions that it is given to the columns.
    """
    codebooks = [Codebook(columns) for columns in wanted.coded]
    hashes = {
        hashed.meta.output_name(): hashed for book in codebooks for hashed in book.hashes(schema)
    }
    numbers = [np.zeros((len(wanted.numeric), 0), wanted.precision)]
    n_rows, empty_rows = 0, [np.zeros(0, np.intp)]
    for batch in batches(list(hashes.values())):
        for codebook in codebooks:
            codebook.add(batch)
        numbers.append(_all_as_numbers(batch, wanted))
        if batch[str(wanted.coded[0][-1])].has_nulls():
            empty_rows.append(n_rows + np.flatnonzero(is_empty(batch.drop(hashes))))
        n_rows += batch.height
        refuse_too_many(n_rows)
    return Loaded(n_rows, codebooks, np.hstack(numbers), np.concatenate(empty_rows))


def is_empty(rows: pl.DataFrame) -> NDArray[np.bool_]:
    """Return a mask of the rows whose cells are all null."""
    return rows.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()


def _all_as_numbers(batch: pl.DataFrame, wanted: Wanted) -> NDArray[Any]:
    """Return `as_numbers` of each column as a row. Plain ones, often thousands, go at once."""
    if not wanted.numeric:
        return np.zeros((0, batch.height), wanted.precision)
    distinct, rows = np.unique(wanted.numeric, return_inverse=True)
    cells = batch[list(map(str, distinct))]
    others = [
        name for name, own in cells.schema.items() if not own.is_numeric() and own != pl.String
    ]
    plain = cells.with_columns(**dict.fromkeys(others)) if others else cells
    plain = plain.cast(pl.Float32 if wanted.precision is np.float32 else pl.Float64, strict=False)
    numbers = plain.to_numpy(order="fortran", writable=True).T
    for at in np.flatnonzero(np.greater(plain.null_count().row(0), cells.null_count().row(0))):
        numbers[at] = as_numbers(cells.to_series(int(at)))
    return numbers[rows]


def as_numbers(cells: pl.Series) -> NDArray[np.float64]:
    """Return cells as numbers, durations in seconds, and anything else as NaN."""
    if cells.dtype == pl.Duration:
        return (cells.dt.total_microseconds() / 1e6).to_numpy()
    if not cells.dtype.is_numeric():
        cells = spelled(cells)
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():  # spaced, in brackets, or with a decimal comma
        plain = cells.str.replace_all(r"[\s\[\]%]", "").str.replace(",", ".")
        numbers = plain.cast(pl.Float64, strict=False)
    return numbers.to_numpy()
