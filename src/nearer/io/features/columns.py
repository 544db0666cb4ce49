"""From a table's columns to blocks: numbers by their names' prefix, and text as categories."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import MAX_ITEMS
from nearer.data.features import FeatureBlock
from nearer.data.labels import Labels, name_some, plain_name
from nearer.errors import InputError
from nearer.io.formats.codebook import spelled
from nearer.io.formats.frames import as_matrix
from nearer.io.formats.sheets import Table, Wanted
from nearer.io.item_list import labels_in
from nearer.io.spelling import is_missing_word

Rows = NDArray[np.intp]

_MOST_CATEGORIES = 500
_COLUMNS_AT_ONCE = 256
_ABOUT_A_MAP = "predicted", "radius"  # columns of embedding.csv that are no coordinates


def blocks_in(
    table: Table, item: int, name: str, frame: Any = None
) -> tuple[list[FeatureBlock], list[str]]:
    """Return the blocks of the columns beside `item`, and notes on gaps and text.

    `frame` is the data frame behind the table, if there is one.
    """
    names = [own.strip() for own in table.names]
    columns = [at for at in range(len(names)) if at != item and (at > item or names[at])]
    if "dim1" in names:
        columns = [at for at in columns if names[at] not in _ABOUT_A_MAP]
    if item and plain_name(names[0]) in ("unnamed0", "x", "index"):
        columns = columns[1:]
    names = [own or f"column {at + 1}" for at, own in enumerate(names)]
    if twice := [own for own, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"{table.source} has more than one column {twice[0]!r}.")
    items, rows, numbers = _load(table, item, columns, frame)
    gaps = dict(zip(columns, np.isnan(numbers).sum(axis=1).tolist(), strict=True))
    place = {at: number for number, at in enumerate(columns)}
    texts = _texts(table, {at: numbers[place[at]] for at in columns if gaps[at]}, rows)

    members, prefixes = defaultdict(list), Counter(_prefix(names[at]) for at in columns)
    for at in columns:
        if at not in texts and gaps[at] < len(rows):
            prefix = _prefix(names[at])
            members[f"{name}:{prefix}" if prefix and prefixes[prefix] > 1 else name].append(at)
    blocks = [
        FeatureBlock(
            key, tuple(names[at] for at in own), items, numbers[[place[at] for at in own]].T
        )
        for key, own in members.items()
    ]
    used = {at for own in members.values() for at in own}
    n_gaps = sum(gaps[at] for at in used)
    for at, cells in texts.items():
        if block := _categories(name, names[at], items, cells):
            blocks.append(block)
            used.add(at)
    if not blocks:
        raise InputError(f"{table.source} has no column of numbers or categories beside its items.")
    notes = list(table.notes)
    if n_gaps:
        notes.append(f"{table.source} has gaps ({n_gaps:,}). Each counts as its column's average.")
    if len(unused := np.array([names[at] for at in columns if at not in used], object)):
        notes.append(
            f"These columns of {table.source} hold neither numbers nor categories that items "
            f"share, and were left out: {name_some(unused)}."
        )
    return blocks, notes


def _prefix(column: str) -> str:
    return column.rpartition(":")[0]


def _load(
    table: Table, item: int, columns: list[int], frame: Any
) -> tuple[Labels, Rows, NDArray[np.float32]]:
    """Return the items, their rows, and a row for each column with NaN for all but numbers."""
    if frame is not None and (matrix := as_matrix(frame, columns)) is not None:
        # Thousands of columns would take longer to load one by one than the fit does.
        loaded = table.load(Wanted([[item]]))._replace(numbers=matrix.T)
    else:
        loaded = table.load(Wanted([[item]], columns, np.float32))
    rows = np.delete(np.arange(loaded.n_rows), loaded.empty_rows)
    if not 0 < len(rows) <= MAX_ITEMS:
        raise InputError(f"{table.source} has {len(rows):,} rows. It needs 1 to {MAX_ITEMS:,}.")
    numbers = loaded.numbers[:, rows] if len(loaded.empty_rows) else loaded.numbers
    numbers[np.isinf(numbers)] = np.nan
    return labels_in(table, loaded, rows), rows, numbers


def _texts(
    table: Table, numbers: dict[int, NDArray[np.float32]], rows: Rows
) -> dict[int, list[str]]:
    """Return the cells of those of these columns that hold text. Text among numbers is refused."""
    texts, columns = {}, list(numbers)
    for begin in range(0, len(columns), _COLUMNS_AT_ONCE):
        frame = table.frame(some := columns[begin : begin + _COLUMNS_AT_ONCE])
        for at in some:
            others = rows[np.isnan(numbers[at])]
            cells = _filled(frame[str(at)].gather(others))
            if not (n_words := sum(map(bool, cells))):
                continue
            if n_words < len(rows) - len(others):
                first = next(place for place, cell in enumerate(cells) if cell)
                raise InputError(
                    f"The column {table.names[at]!r} holds numbers, but {cells[first][:40]!r} in "
                    f"{table.place(others[first])}. Leave the cell empty if the value is unknown."
                )
            texts[at] = _filled(frame[str(at)].gather(rows))
    return texts


def _filled(cells: pl.Series) -> list[str]:
    """Return the cells as text, with "" for a gap. A category may well be called none."""
    texts = [cell.strip() for cell in spelled(cells).fill_null("")]
    gaps = set(filter(is_missing_word, set(texts)))
    if set(texts) - gaps - {""}:
        gaps = {cell for cell in gaps if cell.casefold() != "none"}
    return ["" if cell in gaps else cell for cell in texts]


def _categories(table: str, column: str, items: Labels, cells: list[str]) -> FeatureBlock | None:
    levels, codes, sizes = np.unique(
        [cell.casefold() for cell in cells], return_inverse=True, return_counts=True
    )
    kept = np.flatnonzero(levels != "")
    if len(kept) > _MOST_CATEGORIES:
        kept = kept[sizes[kept] > 1]
    if not 0 < len(kept) <= _MOST_CATEGORIES or (len(items) > 2 and sizes[kept].max() == 1):
        return None
    values = (codes[:, None] == kept).astype(np.float32)
    values[levels[codes] == ""] = np.nan
    columns = tuple(f"{column}={level}" for level in levels[kept])
    return FeatureBlock(f"{table}:{column}", columns, items, values, are_categories=True)
