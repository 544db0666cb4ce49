"""Names for numbered items, from a list or a table of numbers and names."""

import csv
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

from nearer.data.answers import Answers
from nearer.data.labels import as_text, is_frame, is_number, plain_name
from nearer.errors import InputError
from nearer.io.formats import delimited
from nearer.io.formats.codebook import spelled
from nearer.io.formats.files import File, opening
from nearer.io.formats.frames import frame_sheet
from nearer.io.formats.sheets import Grid, Sheet
from nearer.io.formats.sources import reader_for, sheets_in
from nearer.io.options import ItemNames
from nearer.io.pooling import relabelled
from nearer.io.spelling import from_cell

Names = Sequence[Any] | Mapping[Any, Any]

_NAME_HEADERS = ("name", "names", "label", "labels", "filename", "file", "word", "stimulus", "item")
_ID_HEADERS = ("id", "itemid", "number", "index", "idx", "item", "")  # a blank is pandas' index
_END_OF_A_TITLE = re.compile(r'[\s"]*|#.*|sep=.')
_QUOTED = re.compile(r'"([^"]|"")*"[,\s]*')  # as a whole, and so not a sentence that quotes


def with_names(answers: Answers, given: ItemNames, notes: list[str]) -> Answers:
    """Return the answers with names in place of their numbered items.

    Doubts are added to `notes`.
    """
    source = str(given) if isinstance(given, str | PathLike) else "labels"
    labels = list(map(as_text, answers.items.tolist()))
    if named := [label for label in labels if not is_number(label)]:
        raise InputError(f"{source} is for numbered items, and one here is called {named[0]!r}.")
    ids, known = list(map(float, labels)), names_in(given, source)
    if not isinstance(known, Mapping):
        known = dict(enumerate(known, _first_id(ids, len(known), source, notes)))
    by_id = {float(number): str(name) for number, name in known.items() if is_number(str(number))}
    names = [by_id.get(number, "") for number in ids]
    if "" in names:
        raise InputError(f"{source} has no name for item {labels[names.index('')]}.")
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        sharing = [label for label, own in zip(labels, names, strict=True) if own == name]
        raise InputError(f"{source} calls both item {sharing[0]} and item {sharing[1]} {name!r}.")
    return relabelled(answers, names)


def names_in(given: Any, source: str, *, needs_ids: bool = True) -> Names:
    """Return the names in a file, frame or collection: a list, or a mapping from numbers.

    Without `needs_ids`, a line such as "3 apples" is a name, unless the lines count upward.
    """
    if is_frame(given):
        return _in_grid(_grid_of(frame_sheet(given)), source)
    if not isinstance(given, str | PathLike):
        # A pandas series has its ids in its index, unless that only counts its rows.
        is_indexed = hasattr(given, "items") and list(given.keys()) != list(range(len(given)))
        return dict(given.items()) if is_indexed or isinstance(given, Mapping) else list(given)
    file = File.at(Path(given))
    if reader_for(file) is delimited.sheets:
        return _in_grid(_split(file.text().strip().splitlines(), needs_ids), source)
    if file.suffix == ".json":
        with opening(file, "JSON"):
            content = json.loads(file.text())
        entries = content.values() if isinstance(content, dict) else content
        if isinstance(content, dict | list) and all(isinstance(name, str) for name in entries):
            return content
    if len(sheets := sheets_in(file)) != 1:
        raise InputError(f"{source} must hold one table of names, not {len(sheets)}.")
    return _in_grid(_grid_of(sheets[0]), source)


def _grid_of(sheet: Sheet) -> Grid:
    (view,) = sheet.views
    table = view.table(0, view.head(1)[0])
    cells = table.frame(list(range(len(table.names))))
    rows = zip(*(spelled(column).fill_null("") for column in cells), strict=True)
    return [table.names] * bool(sheet.has_header) + list(map(list, rows))


def _split(lines: list[str], needs_ids: bool) -> Grid:
    """Into columns only if every line has them, since a name may hold a comma."""
    for at, (above, line) in enumerate(pairwise(lines[:20]), 1):
        if plain_name(line) in _NAME_HEADERS and _END_OF_A_TITLE.fullmatch(above):
            lines = lines[at:]
            break
    filled = [line for line in lines if line.strip()]
    filled = filled[next((at for at, line in enumerate(filled[:20]) if _is_header(line)), 0) :]
    for separator in "\t;,":
        rows = list(csv.reader(filled, delimiter=separator, skipinitialspace=True))
        if rows and min(map(len, rows)) == max(map(len, rows)) > 1:
            has_numbers = any(map(is_number, rows[-1]))
            if has_numbers or set(map(plain_name, rows[0])) & set(_NAME_HEADERS):
                return rows
    if len(filled) > 1 and all(re.match(r"\s*\d+\s+\S", line) for line in filled[1:]):
        rows = [[cell.strip('"') for cell in line.strip().split(None, 1)] for line in filled]
        if needs_ids or {int(row[0]) - at for at, row in enumerate(rows[1:])} in ({0}, {1}, {2}):
            return rows
    return [next(csv.reader([line]))[:1] if _QUOTED.fullmatch(line) else [line] for line in lines]


def _is_header(line: str) -> bool:
    """Of numbers and names. Whatever stands above it is a title."""
    cells = [plain_name(cell.strip('" ')) for cell in re.split("[\t;,]", line) if cell]
    return len(cells) > 1 and cells[0] in _ID_HEADERS and bool(set(cells[1:]) & set(_NAME_HEADERS))


def _in_grid(grid: Grid, source: str) -> Names:
    if not grid or len({len(row) for row in grid}) > 1:
        raise InputError(f"{source} must have a name on each line, or a number and a name.")
    columns = [[from_cell(cell.strip()) for cell in column] for column in zip(*grid, strict=True)]
    header = [plain_name(column[0]) for column in columns]
    is_numeric = [all(map(is_number, column[1:] or column)) for column in columns]
    has_header = bool(set(header) & set(_NAME_HEADERS)) or any(
        numeric and not is_number(column[0])
        for numeric, column in zip(is_numeric, columns, strict=True)
    )

    def column_among(wanted: Sequence[str], *, numeric: bool) -> list[int]:
        fitting = [at for at in range(len(columns)) if is_numeric[at] == numeric]
        named = [at for name in wanted for at in fitting if has_header and header[at] == name]
        return named[:1] or [at for at in fitting if not (numeric and has_header and at)]

    names, ids = column_among(_NAME_HEADERS, numeric=False), column_among(_ID_HEADERS, numeric=True)
    if not names and len(columns) <= 2:  # names that are numbers, such as a stimulus's level
        names, ids = [len(columns) - 1], [0][: len(columns) - 1]
    if len(names) != 1 or len(ids) > 1:
        raise InputError(
            f"Which columns of {source} hold what is unclear. Head them `id` and `name`."
        )
    if not ids:
        return columns[names[0]][has_header:]
    numbers = list(map(float, columns[ids[0]][has_header:]))
    if len(set(numbers)) < len(numbers):
        raise InputError(f"{source} has more than one row for the same number.")
    return dict(zip(numbers, columns[names[0]][has_header:], strict=True))


def _first_id(ids: list[float], n_names: int, source: str, notes: list[str]) -> int:
    """Python counts from 0, and MATLAB and R from 1. The ids must show which."""
    low, high = min(ids), max(ids)
    numbered = f"{source} has {n_names:,} names, and the items are numbered {low:g} to {high:.0f}"
    remedy = "Give each name its number, in a table of two columns."
    if high - (low > 0) >= n_names:
        raise InputError(f"{numbered}.")
    if high == n_names - 2 and low <= 0:
        raise InputError(f"{numbered}, so the first could be a header. {remedy}")
    if low > 0 and high < n_names:
        raise InputError(f"{numbered}, so they could count from 0 or from 1. {remedy}")
    if low <= 0 and high < n_names - 1:
        notes.append(f"{numbered}. The first line names item 0.")
    return int(low > 0)
