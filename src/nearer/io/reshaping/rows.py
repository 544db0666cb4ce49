"""A table while it is being reshaped. Each row remembers where in the source it came from."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import refuse_too_many
from nearer.data.reading_log import Reason, SetAside
from nearer.io.formats.codebook import spelled
from nearer.io.formats.sheets import Table
from nearer.io.spelling import is_missing_word
from nearer.io.tables.headers import Recognised
from nearer.io.tables.roles import Layout

ROW, ENTRY, COLUMN = "row", "entry", "column"  # where a row came from; the last two count from 1


@dataclass
class Rows:
    """The columns that have a role, named by position. New ones go after the table's own."""

    table: Table
    layout: Layout
    frame: pl.DataFrame
    names: list[str]
    n_source_rows: int
    set_aside: dict[Reason, SetAside] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, layout: Layout, further: list[int]) -> Rows:
        """Load the layout's and some `further` columns, less empty rows and repeated headers."""
        columns = sorted({*layout.columns, *further})
        frame = table.frame(columns).with_row_index(ROW)
        is_row = pl.Series([False] * frame.height, dtype=pl.Boolean)
        is_header = is_row | (not table.is_from_memory)
        for at in columns:
            cells, name = texts(frame[str(at)]), table.names[at].strip()
            is_row |= cells.is_not_null()
            is_header &= (cells == name).fill_null(False) & (not name.isdecimal())
        frame = frame.filter(is_row & ~is_header)
        return cls(table, layout, frame, list(table.names), frame.height)

    def __getitem__(self, column: int) -> pl.Series:
        return self.frame[str(column)]

    def add(self, name: str, cells: Any) -> int:
        """Add a column, from a series or an expression, and return its position."""
        self.frame = self.frame.with_columns(**{str(len(self.names)): cells})
        self.names.append(name)
        return len(self.names) - 1

    def keep(self, is_kept: pl.Series, reason: Reason) -> None:
        """Set the other rows aside."""
        if count := (~is_kept).sum():
            self.count_aside(reason, int(count), self.place((~is_kept).arg_true()[0]))
            self.frame = self.frame.filter(is_kept)

    def blanks(self, cells: pl.Series, *codes: str) -> NDArray[np.bool_]:
        """Return a mask of the texts that stand for no value: NA, `codes`, or the user's codes."""
        gaps = {"", *codes, *map(str.casefold, self.layout.missing or ())}
        words = [
            word
            for word in cells.drop_nulls().unique()
            if is_missing_word(word) or word.casefold().removesuffix(".0") in gaps
        ]
        return (cells.is_null() | cells.is_in(words)).to_numpy()

    def count_aside(self, reason: Reason, count: int, place: str) -> None:
        """Record that this many were set aside, the first at this place."""
        earlier = self.set_aside.get(reason, SetAside(0, place))
        self.set_aside[reason] = earlier._replace(count=earlier.count + count)

    def place(self, row: int) -> str:
        """Name a row for a message. Columns go by number, as their names may be people's ids."""
        cells = self.frame.row(row, named=True)
        within = (f"{part} {cells[part]} of " for part in (ENTRY, COLUMN) if part in cells)
        return "".join(within) + self.table.place(cells[ROW])

    def now_has(self, words: str, **roles: Any) -> None:
        """Record a step in words for the account, and the roles that it changed."""
        steps = "; ".join(filter(None, [self.layout.reshaped, words]))
        self.layout = replace(self.layout, reshaped=steps, **roles)

    def finished(self) -> Recognised:
        """Return the table that is read like any other."""
        refuse_too_many(self.frame.height)
        empty = pl.lit(None, pl.String)
        absent = [str(at) for at in range(len(self.names)) if str(at) not in self.frame.schema]
        cells = self.frame.lazy().with_columns(empty.alias(name) for name in absent)
        table = Table(
            self.table.source,
            self.names,
            self.place,
            lambda columns, _: cells.select(map(str, columns)),
            is_from_memory=self.table.is_from_memory,
            n_lines_above=self.table.n_lines_above,
            notes=self.table.notes,
            name_lists=self.table.name_lists,
            n_source_rows=self.n_source_rows,
            set_aside=self.set_aside,
        )
        return Recognised(table, self.layout)


def texts(cells: pl.Series) -> pl.Series:
    """Return cells as text without spaces around it, and null where that leaves nothing."""
    return spelled(cells).str.strip_chars().str.strip_chars_start("\ufeff").replace("", None)
