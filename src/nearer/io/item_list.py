"""Tables about the items rather than the answers: lists of labels, and coordinates."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import MAX_ITEMS
from nearer.data.labels import Labels, as_text, name_some, sort_naturally
from nearer.errors import InputError
from nearer.io.formats.files import File
from nearer.io.formats.sheets import Loaded, Table, Wanted
from nearer.io.formats.sources import sheets_in
from nearer.io.item_names import names_in
from nearer.io.media import MEDIA_TYPES, NOT_IN_BROWSERS, files_in
from nearer.io.spelling import as_meant
from nearer.io.tables.headers import under_header
from nearer.io.tables.names import Header
from nearer.runtime.validation import enforce, is_whole, whole


def as_items(source: Any) -> Labels:
    """Return sorted labels from a number of items, labels, a file that lists them, or a folder."""
    if is_whole(source):
        enforce({"items": whole(1, MAX_ITEMS)}, {"items": source})
        return np.arange(source)
    where = str(source) if isinstance(source, str | PathLike) else "items"
    if isinstance(source, str | PathLike) and Path(source).is_dir():
        files = files_in(Path(source), {*MEDIA_TYPES, *NOT_IN_BROWSERS}) or [
            path for path in Path(source).iterdir() if path.is_file() and path.name[0] != "."
        ]
        source = [path.relative_to(source).as_posix() for path in files]
    names = names_in(source, where, needs_ids=False)
    names = list(names.values() if isinstance(names, Mapping) else names)
    labels = [label for name in names if (label := as_text(name).strip())]
    if not labels:
        raise InputError(f"{where} names no items.")
    label, uses = Counter(labels).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{where} names {label!r} more than once.")
    return np.sort(names) if all(map(is_whole, names)) else np.array(sort_naturally(labels), object)


def notes_on_heading(source: Any, labels: Sequence[str]) -> list[str]:
    """Return a note if `source` is a text file whose first line gave none of these labels."""
    if not (isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".txt"):
        return []
    first = File.at(Path(source)).text().strip().splitlines()[0].strip()
    if first in labels or (not first.isalpha() and any(own in first for own in labels)):
        return []
    return [
        f"The first line of {source}, {first[:40]!r}, is taken for a heading. "
        "If it is an item, move it down."
    ]


def read_points(path: Path) -> tuple[Labels, NDArray[np.float64]]:
    """Return the items and their coordinates from a table like embedding.csv."""

    def columns_of(header: Header) -> tuple[int, ...] | None:
        axes = [name for name in header.plain if re.fullmatch("dim[0-9]+", name)]
        return header.find_all(["item", *axes]) if header.has("item dim1") else None

    tables = (under_header(sheet, columns_of) for sheet in sheets_in(File.at(path)))
    if not (found := next(filter(None, tables), None)):
        raise InputError(f"{path} must have the columns item, dim1, dim2 and so on.")
    table, (item, *axes) = found
    loaded = table.load(Wanted([[item]], axes))
    rows = np.delete(np.arange(loaded.n_rows), loaded.empty_rows)
    items, points = labels_in(table, loaded, rows), loaded.numbers.T[rows]
    _refuse(table, rows[~np.isfinite(points).all(axis=1)], "a coordinate that is not a number")
    return items, points


def labels_in(table: Table, loaded: Loaded, rows: NDArray[np.intp]) -> Labels:
    """Return the item of each of these rows, from the one column that was loaded as labels."""
    labels = as_meant(loaded.codebooks[0].cells())
    items = np.array([*labels, ""], object)[loaded.codebooks[0].rows(range(len(labels)))[rows, 0]]
    _refuse(table, rows[items == ""], "no item")
    is_first = pl.Series(items.tolist(), dtype=pl.String).is_first_distinct().to_numpy()
    if not is_first.all():
        _refuse(table, rows[~is_first], f"a second row for {name_some(items[~is_first][:1])}")
    return items


def _refuse(table: Table, rows: NDArray[np.intp], fault: str) -> None:
    if len(rows):
        raise InputError(f"There is {fault} in {table.place(rows[0])}.")
