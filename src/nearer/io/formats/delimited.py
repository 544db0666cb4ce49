"""Delimited text, read as people save it.

Polars reads a regular file. It cannot tell a short row from empty cells, or say where a file goes
wrong, so any other goes through the `csv` module.
"""

import codecs
import csv
import io
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from nearer.errors import InputError
from nearer.io.formats.files import File, decoded
from nearer.io.formats.sheets import (
    COMMENT,
    Grid,
    Loaded,
    Sheet,
    Table,
    View,
    Wanted,
    is_empty,
    load_batches,
)

_SEPARATORS = "\t;|, "  # those that are rare within cells come first
_HEAD_BYTES = 1 << 18
_ROWS_PER_BATCH = 50_000
_BYTES_PER_BLOCK = 1 << 18

csv.field_size_limit(max(csv.field_size_limit(), 1 << 28))  # jsPsych stores whole images in cells


class _IrregularError(Exception):
    pass


def sheets(file: File) -> list[Sheet]:
    """Return the file's one sheet, with a view for each separator that it may use."""
    head = _whole_lines(file)
    text = decoded(file.source, head)
    if not head.endswith(text.encode()):  # in another encoding than UTF-8
        file = file._replace(content=file.text().encode())
        text = _whole_lines(file).decode()
    if not text.strip():
        raise InputError(f"{file.source} is empty.")
    lines = re.split(r"\r\n|\r|\n", text)
    views = [
        View(partial(_head, lines, separator), partial(_table, file, lines, separator))
        for separator in _SEPARATORS
        if separator in text or separator == ","
    ]
    return [Sheet(file.source, views)]


def _whole_lines(file: File) -> bytes:
    """The head of the file, cut where no character is split."""
    data = file.view()
    if len(data) <= _HEAD_BYTES or data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return data[:]
    head = data[:_HEAD_BYTES]
    return head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head


def _head(lines: list[str], separator: str, count: int) -> Grid:
    """Line by line, so that a stray quote in a title stays there."""
    rows = []
    for line in lines[:count]:
        row: list[str] = next(_cells([line.removeprefix(COMMENT)], separator, strict=False), [])
        # NumPy writes its header as a comment. The mark stays with the first cell.
        rows.append([COMMENT + row[0], *row[1:]] if row and line.startswith(COMMENT) else row)
    return rows


def _cells(lines: Iterable[str], separator: str, *, strict: bool) -> Any:
    if separator == " ":
        lines = (line.expandtabs(1).strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _table(file: File, lines: list[str], separator: str, start: int, names: list[str]) -> Table:
    sample = lines[start : start + 200]
    rows = [row for row in _head(sample, separator, len(sample)) if row]
    if (
        rows
        and all(len(row) == len(names) + 1 and row[-1] for row in rows)
        and _are_row_names(rows)
    ):
        names = ["", *names]  # R's write.table gives the row names no header
    n_named = max((at + 1 for at, name in enumerate(names) if name.strip()), default=len(names))
    if sum(any(row[n_named:]) for row in rows) <= len(rows) // 2:
        names = names[:n_named]  # PsychoPy ends every line with a separator
    has_comments = separator == " " and file.view().find(f"\n{COMMENT}".encode()) >= 0
    is_regular = (
        not has_comments
        and all(
            "\r" not in line
            and f'{separator} "' not in line
            and not (separator == " " and re.search(r"^[ #]|  |\t| $", line))
            for line in sample
        )
        and (b"\n" in file.view()[:_HEAD_BYTES])
    )
    return _TextTable(file, separator, start, names, is_regular=is_regular)


def _are_row_names(rows: Grid) -> bool:
    firsts = [row[0] for row in rows]
    return len(set(firsts)) == len(firsts) > 1 and all(map(str.isdecimal, firsts))


@dataclass(init=False)
class _TextTable(Table):
    def __init__(
        self, file: File, separator: str, start: int, names: list[str], *, is_regular: bool
    ) -> None:
        ends_abruptly = file.view()[-1:] not in (b"\n", b"\r")
        super().__init__(file.source, names, self._place, self._scan, ends_abruptly=ends_abruptly)
        self._file, self._separator, self._start = file, separator, start
        self._is_regular = is_regular
        self._schema = pl.Schema({str(column): pl.String() for column in range(len(names))})
        self._lines = array("q")  # on which each row starts, unless each takes one

    def _place(self, row: int) -> str:
        return f"line {self._lines[row] if self._lines else self._start + 1 + row} of {self.source}"

    def load(self, wanted: Wanted) -> Loaded:
        if self._is_regular:
            with suppress(pl.exceptions.PolarsError, _IrregularError):
                return load_batches(wanted, self._schema, self._quickly)
        return load_batches(wanted, self._schema, self._carefully)

    def _scan(self, columns: list[int]) -> pl.LazyFrame:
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
        for batch in self._scan([]).with_columns(extras).collect_batches():
            if n_blank_ends := batch[str(len(self.names) - 1)].null_count():
                n_empty += (empties := int(is_empty(batch.select(*self._schema)).sum()))
                may_be_short |= n_blank_ends > empties
            n_rows += batch.height
            yield batch
        data = self._file.view()
        if may_be_short:
            above = b"".join(data[:_HEAD_BYTES].splitlines()[: self._start])
            n_separators = _count(data, self._separator) - above.count(self._separator.encode())
            if n_empty or n_separators != n_rows * (len(self.names) - 1):
                raise _IrregularError
        if data.find(b'"') >= 0 and _count(data, "\n") + self.ends_abruptly != self._start + n_rows:
            raise _IrregularError  # a cell runs over several lines, perhaps by mistake

    def _carefully(self, extras: list[pl.Expr]) -> Iterator[pl.DataFrame]:
        rows = self._rows()
        while batch := list(islice(rows, _ROWS_PER_BATCH)):
            frame = pl.DataFrame(batch, self._schema, orient="row")
            yield frame.select(pl.all().replace("", None)).with_columns(extras)

    def _rows(self) -> Iterator[list[str]]:
        text = io.TextIOWrapper(io.BytesIO(self._file.text().encode()), "utf-8")
        lines: Iterable[str] = islice(text, self._start, None)
        if self._separator == " ":
            lines = ("" if line.startswith(COMMENT) else line for line in lines)
        rows = _cells(lines, self._separator, strict=True)
        width, line = len(self.names), self._start + 1
        try:
            for row in rows:
                if len(row) != width:
                    if any(map(str.strip, row[width:] if len(row) > width else row)):
                        raise self._ragged(line, len(row))
                    row = (row + [""] * width)[:width]
                self._lines.append(line)
                if self._start + rows.line_num > line:
                    self._note_if_swallowed(row, line)
                line = self._start + rows.line_num + 1
                yield row
        except csv.Error as error:
            raise InputError(
                f"A double quote in line {line} of {self.source} is not properly closed. "
                "Write a quote within a quoted cell twice."
            ) from error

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


def _count(data: bytes, character: str) -> int:
    values = np.frombuffer(data, np.uint8)
    return sum(
        int(np.count_nonzero(values[begin : begin + _BYTES_PER_BLOCK] == ord(character)))
        for begin in range(0, len(values), _BYTES_PER_BLOCK)
    )
