"""Reading the rows of delimited text.

Polars reads a regular file. It cannot tell a short row from empty cells, or say where a file goes
wrong, so any other goes through the `csv` module.
"""

import csv
import io
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from nearer.errors import InputError
from nearer.io.formats.files import File
from nearer.io.formats.sheets import COMMENT, Loaded, Table, Wanted, is_empty, load_batches

Batches = Callable[[list[pl.Expr]], Iterable[pl.DataFrame]]

HEAD_BYTES = 1 << 18

_ROWS_PER_BATCH, _CELLS_PER_BATCH = 50_000, 2_000_000
_BYTES_PER_BLOCK = 1 << 18

csv.field_size_limit(max(csv.field_size_limit(), 1 << 28))  # jsPsych stores whole images in cells


class _IrregularError(Exception):
    pass


def split_lines(lines: Iterable[str], separator: str, *, strict: bool) -> Any:
    """Return a `csv` reader of the lines. With spaces, any run of them separates."""
    if separator == " ":
        lines = (line.expandtabs(1).strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


@dataclass(init=False)
class TextTable(Table):
    """A table in a text file. Its rows have at least `least_width` fields."""

    def __init__(
        self,
        file: File,
        first_lines: list[str],
        separator: str,
        start: int,
        names: list[str],
        least_width: int,
        *,
        is_regular: bool,
    ) -> None:
        ends_abruptly = file.view()[-1:] not in (b"\n", b"\r")
        super().__init__(file.source, names, self._place, self._scan, ends_abruptly=ends_abruptly)
        self._file, self._separator, self._start = file, separator, start
        self._first_lines, self._least_width = first_lines, least_width
        self._is_regular = is_regular
        self._schema = pl.Schema({str(column): pl.String() for column in range(len(names))})
        self._lines = array("q")  # on which each row starts, unless each takes one

    def _place(self, row: int) -> str:
        return f"line {self._lines[row] if self._lines else self._start + 1 + row} of {self.source}"

    def head(self, count: int) -> pl.DataFrame:
        lines, width = self._first_lines[self._start :][:count], len(self.names)
        rows = split_lines((line + "\n" for line in lines), self._separator, strict=False)
        cells = [[cell or None for cell in (row + [""] * width)[:width]] for row in rows]
        return pl.DataFrame(cells, self._schema, orient="row")

    def load(self, wanted: Wanted) -> Loaded:
        columns = {*wanted.numeric, *(column for group in wanted.coded for column in group)}
        return self._read(columns, partial(load_batches, wanted, self._schema))

    def frame(self, columns: list[int]) -> pl.DataFrame:
        def joined(batches: Batches) -> pl.DataFrame:
            parts = [batch.select(map(str, columns)) for batch in batches([])]
            return pl.concat([self._schema.to_frame().select(map(str, columns)), *parts])

        return self._read(columns, joined)

    def _read[Result](self, columns: Collection[int], take: Callable[[Batches], Result]) -> Result:
        if self._is_regular:
            with suppress(pl.exceptions.PolarsError, _IrregularError):
                return take(self._quickly)
        return take(partial(self._carefully, columns))

    def _scan(self, *_: object) -> pl.LazyFrame:
        return pl.scan_csv(
            self._file.for_polars(),
            glob=False,
            has_header=False,
            skip_lines=self._start,
            separator=self._separator,
            schema=self._schema,
        )

    def _quickly(self, extras: list[pl.Expr]) -> Iterator[pl.DataFrame]:
        n_rows, n_empty, may_be_short = 0, 0, False
        # Every column is read, since Polars overlooks extra fields after one that it skips.
        for batch in self._scan().with_columns(extras).collect_batches():
            if n_blank_ends := batch[str(len(self.names) - 1)].null_count():
                n_empty += (empties := int(is_empty(batch.select(*self._schema)).sum()))
                may_be_short |= n_blank_ends > empties
            n_rows += batch.height
            yield batch
        data = self._file.view()
        if may_be_short:
            above = b"".join(data[:HEAD_BYTES].splitlines()[: self._start])
            n_separators = _count(data, self._separator) - above.count(self._separator.encode())
            if n_empty or n_separators != n_rows * (len(self.names) - 1):
                raise _IrregularError
        if data.find(b'"') >= 0 and _count(data, "\n") + self.ends_abruptly != self._start + n_rows:
            raise _IrregularError  # a cell runs over several lines, perhaps by mistake

    def _carefully(self, needed: Collection[int], extras: list[pl.Expr]) -> Iterator[pl.DataFrame]:
        rows, size = self._rows(needed), min(_ROWS_PER_BATCH, _CELLS_PER_BATCH // len(self.names))
        while batch := list(islice(rows, size + 1)):
            frame = pl.DataFrame(batch, self._schema, orient="row")
            yield frame.select(pl.all().replace("", None)).with_columns(extras)

    def _rows(self, needed: Collection[int]) -> Iterator[list[str]]:
        width, line = len(self.names), self._start + 1
        least = max(self._least_width, max(needed) + 1)
        self._lines = array("q")
        for row, n_lines in self._records(needed):
            if row is None:
                raise InputError(
                    f"A double quote in line {line} of {self.source} is not properly closed. "
                    "Write a quote within a quoted cell twice."
                )
            if len(row) != width:
                if any(map(str.strip, row if len(row) < least else row[width:])):
                    raise self._ragged(line, len(row))
                row = (row + [""] * width)[:width]
            self._lines.append(line)
            if n_lines > 1:
                self._note_if_swallowed(row, line)
            line += n_lines
            yield row

    def _records(self, needed: Collection[int]) -> Iterator[tuple[list[str] | None, int]]:
        """Yield each row with its number of lines, or None where the quotes make no sense."""
        text = io.TextIOWrapper(io.BytesIO(self._file.text().encode()), "utf-8")
        lines: Iterator[str] = islice(text, self._start, None)
        if self._separator == " ":
            lines = ("" if line.startswith(COMMENT) else line for line in lines)
        taken = list[str]()
        rows = split_lines(
            (taken.append(line) or line for line in lines),  # type: ignore[func-returns-value]
            self._separator,
            strict=True,
        )
        while True:
            taken.clear()
            try:
                row = next(rows)
            except StopIteration:
                return
            except csv.Error:
                row = _with_bare_quotes("".join(taken), self._separator, len(self.names), needed)
            yield row, len(taken)

    def _ragged(self, line: int, n_fields: int) -> InputError:
        hint = f"Put a label that contains {self._separator!r} in double quotes."
        return InputError(
            f"Line {line} of {self.source} has {n_fields} fields, and the table has "
            f"{len(self.names)}. {hint if n_fields > len(self.names) else 'Was it cut short?'}"
        )

    def _note_if_swallowed(self, row: list[str], line: int) -> None:
        """A stray quote in a free-text column takes the rows up to the next one into its cell."""
        inner_lines = (inner for cell in row for inner in cell.split("\n")[1:])
        if any(inner.count(self._separator) == len(self.names) - 1 for inner in inner_lines):
            self.notes.append(
                f"A quoted cell in line {line} of {self.source} runs on over lines that look like "
                "rows. If they are, remove the stray double quote."
            )


def _with_bare_quotes(
    line: str, separator: str, width: int, needed: Collection[int]
) -> list[str] | None:
    """Split a row whose free text has quotes that were not doubled, as PsychoPy writes it.

    Return None unless that gives the right width, and no needed cell is such a text.
    """
    cells, pieces, n_quotes = list[str](), list[str](), 0
    for piece in line.rstrip("\n").split(separator):
        pieces.append(piece)
        n_quotes += piece.count('"')
        if n_quotes % 2 and pieces[0].startswith('"'):
            continue
        cell, pieces, n_quotes = separator.join(pieces), [], 0
        cells.append(cell[1:-1] if cell[:1] == cell[-1:] == '"' else cell)
    is_whole = not pieces and len(cells) >= width and not any(cells[width:])
    return cells[:width] if is_whole and not any('"' in cells[at] for at in needed) else None


def _count(data: bytes, character: str) -> int:
    values = np.frombuffer(data, np.uint8)
    return sum(
        int(np.count_nonzero(values[begin : begin + _BYTES_PER_BLOCK] == ord(character)))
        for begin in range(0, len(values), _BYTES_PER_BLOCK)
    )
