"""Delimited text, read as people save it."""

import csv
import io
import re
import warnings
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl
from bs4.dammit import UnicodeDammit

from nearer.errors import FitWarning, InputError
from nearer.io.frames import (
    Layout,
    find_layout,
    missing_columns,
    plain_name,
    refuse_repeated_columns,
)

MAX_FILE_BYTES = 8 << 30

_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 100


class Table(NamedTuple):
    path: Path
    layout: Layout
    names: list[str]  # in lower case; they may repeat
    cells: pl.DataFrame  # text, null where empty, without the empty rows
    lines: pl.Series  # the line on which each row starts

    def column(self, name: str) -> pl.Series:
        refuse_repeated_columns(str(self.path), self.names, [name])
        return self.cells.to_series(self.names.index(name))


def read_table(path: Path, layouts: Sequence[Layout]) -> Table:
    """The table under the first line that names the columns of one of the layouts."""
    text = _read_text(path)
    above, separator, names, layout = _find_header(path, text, layouts)
    data = _without_padding(text, above, separator).encode()
    del text
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            skip_lines=above,
            separator=separator,
            schema={str(column): pl.String for column in range(len(names))},
        )
    except pl.exceptions.PolarsError as error:
        raise _malformed(path, data.decode(), above, separator, len(names)) from error
    breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
    breaks_above = (breaks.cum_sum() - breaks) if b'"' in data else pl.lit(0)
    lines = pl.int_range(pl.len()) + above + 1 + breaks_above
    numbered = cells.select(pl.all().str.strip_chars(), line=lines)[1:]
    if numbered.select(pl.any_horizontal((pl.exclude("line").fill_null("") == "").any())).item():
        numbered = numbered.with_columns(pl.exclude("line").replace("", None))
        numbered = numbered.filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
    numbered = _without_repeated_header(numbered, {names.index(name): name for name in layout})
    if b'"' in data:
        _warn_of_swallowed_rows(path, numbered, separator)
    return Table(path, layout, names, numbered.drop("line"), numbered["line"])


def _without_padding(text: str, above: int, separator: str) -> str:
    """Drop spaces before an opening quote, and separators that trail a row under the header."""
    mark = re.escape(separator)
    if f"{separator} " in text and '"' in text:
        text = re.sub(f'{mark} +(?="[^"])', separator, text)
    if f"{separator}\n" in text or text.endswith(separator):
        *top, rows = f"{text}\n".split("\n", above + 1)
        text = "\n".join([*top, re.sub(f"(?<!{mark}){mark}+\n", "\n", rows)])
    return text


def _without_repeated_header(table: pl.DataFrame, names: dict[int, str]) -> pl.DataFrame:
    """Files that were joined end to end repeat their header, perhaps with a byte-order mark."""
    is_header = [
        pl.nth(column).str.contains(f"(?i)^\ufeff?{name}$").fill_null(False)
        for column, name in names.items()
    ]
    if not table.select(is_header[0].any()).item():
        return table
    return table.filter(~pl.all_horizontal(is_header))


def _warn_of_swallowed_rows(path: Path, table: pl.DataFrame, separator: str) -> None:
    """A stray quote in a free-text column can take the rows up to the next one into its cell."""
    like_a_row = f"\n([^\n{separator}]*[{separator}]){{{table.width - 2}}}"
    lines = table.filter(pl.any_horizontal(pl.exclude("line").str.contains(like_a_row)))["line"]
    if len(lines):
        warnings.warn(
            f"A quoted cell in line {lines[0]} of {path} runs on over lines that look like rows. "
            "If they are, remove the stray double quote.",
            FitWarning,
            stacklevel=5,
        )


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB a file.")
    data = path.read_bytes()
    # A byte-order mark decides. Without one, the first of the encodings that fits.
    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as CSV.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _find_header(
    path: Path, text: str, layouts: Sequence[Layout]
) -> tuple[int, str, list[str], Layout]:
    widest: list[str] = []
    for above, line in enumerate(text[: 1 << 16].split("\n")[:_MOST_TITLE_LINES]):
        for separator in _SEPARATORS:
            fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [plain_name(field) for field in fields]
            if layout := find_layout(names, layouts):
                return above, separator, names, layout
            widest = max(widest, fields, key=len)
    if not text.strip():
        raise InputError(f"{path} is empty.")
    raise missing_columns(str(path), widest, layouts)


def _malformed(path: Path, text: str, above: int, separator: str, width: int) -> InputError:
    """Polars does not say where a file goes wrong, so look again."""
    rows = csv.reader(islice(io.StringIO(text), above, None), delimiter=separator, strict=True)
    line = above + 1
    try:
        for row in rows:
            if len(row) > width:
                return InputError(
                    f"Line {line} of {path} has {len(row)} fields, and the header has {width}. "
                    f"Put a label that contains {separator!r} in double quotes."
                )
            line = above + rows.line_num + 1
    except csv.Error:
        return InputError(f"A double quote in line {line} of {path} is not properly closed.")
    odd = (number for number, row in enumerate(text.split("\n"), 1) if row.count('"') % 2)
    line = next((number for number in odd if number > above), 0)
    return InputError(
        f"{f'Line {line} of {path}' if line else path} has a stray double quote. "
        "Put that field in quotes, and write the quote twice."
    )
