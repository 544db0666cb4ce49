"""From a table's columns to blocks: numbers by their names' prefix, and text as categories."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import MAX_ITEMS
from nearer.data.features import FeatureBlock
from nearer.data.labels import Labels, name_some
from nearer.errors import InputError
from nearer.io.features.header import count_row_numbers
from nearer.io.features.text_cells import block_of_text, refuse_thousands, texts_in
from nearer.io.formats.frames import as_matrix
from nearer.io.formats.sheets import Table, Wanted
from nearer.io.item_list import labels_in

_FEW_COLUMNS = 256  # more come from a program, and are kept in single precision
_ABOUT_A_MAP = "predicted", "radius"  # columns of embedding.csv that are no coordinates


class Columns(NamedTuple):
    """The cells of a table about items."""

    names: list[str]  # of all its columns
    columns: list[int]  # the positions of those that describe the items
    items: Labels
    numbers: NDArray[Any]  # a row for each of the `columns`, with NaN for all but numbers
    texts: dict[int, Labels]  # of the columns that hold text, with "" for a gap


def columns_in(table: Table, item: int, frame: Any = None) -> Columns:
    """Return the columns beside `item`. `frame` is the data frame behind the table, if any."""
    names = [own.strip() or f"column {at + 1}" for at, own in enumerate(table.names)]
    skipped = {item, *range(min(count_row_numbers(table), item))}
    if "dim1" in names:
        skipped |= {at for at, own in enumerate(names) if own in _ABOUT_A_MAP}
    columns = [at for at in range(len(names)) if at not in skipped]
    if twice := [own for own, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"{table.source} has more than one column {twice[0]!r}.")
    items, rows, numbers = _load(table, item, columns, frame)
    is_gap = np.isnan(numbers)
    gaps = {columns[place]: is_gap[place] for place in np.flatnonzero(is_gap.any(axis=1))}
    return Columns(names, columns, items, numbers, texts_in(table, gaps, rows))


def blocks_in(
    table: Table, item: int, name: str, frame: Any = None
) -> tuple[list[FeatureBlock], list[str]]:
    """Return the blocks of the columns beside `item`, and notes on gaps and text."""
    names, columns, items, numbers, texts = columns_in(table, item, frame)
    is_gap, place = np.isnan(numbers), {at: number for number, at in enumerate(columns)}
    has_gaps, is_blank = is_gap.any(axis=1), is_gap.all(axis=1)

    # A row without any value says as little as no row.
    is_filled = np.logical_or.reduce([~is_gap.all(axis=0), *(own != "" for own in texts.values())])
    kept = slice(None) if is_filled.all() else is_filled
    items, numbers = items[kept], numbers[:, kept]
    members, prefixes = defaultdict(list), [names[at].rpartition(":")[0] for at in columns]
    sizes = Counter(prefixes)
    for at, prefix, blank in zip(columns, prefixes, is_blank.tolist(), strict=True):
        if at not in texts and not blank:
            members[f"{name}:{prefix}" if prefix and sizes[prefix] > 1 else name].append(at)
    blocks = [
        FeatureBlock(
            key, tuple(names[at] for at in own), items, numbers[[place[at] for at in own]].T
        )
        for key, own in members.items()
    ]
    used, notes = {at for own in members.values() for at in own}, list(table.notes)
    if has_gaps.any() and (n_gaps := sum(int(np.isnan(own.values).sum()) for own in blocks)):
        notes.append(f"{table.source} has gaps ({n_gaps:,}). Each counts as its column's average.")
    for at, cells in texts.items():
        if block := block_of_text(name, names[at], items, cells[kept]):
            blocks.append(block)
            used.add(at)
    if not blocks:
        raise InputError(f"{table.source} has no column of numbers or categories beside its items.")
    if len(unused := np.array([names[at] for at in columns if at not in used], object)):
        notes.append(
            f"These columns of {table.source} hold neither numbers nor categories, and were left "
            f"out: {name_some(unused)}."
        )
    return blocks, notes


def _load(
    table: Table, item: int, columns: list[int], frame: Any
) -> tuple[Labels, NDArray[np.intp], NDArray[Any]]:
    """Return the items, their rows, and a row for each column with NaN for all but numbers."""
    precision = np.float64 if len(columns) <= _FEW_COLUMNS else np.float32
    if frame is not None and (matrix := as_matrix(frame, columns, precision)) is not None:
        # Thousands of columns would take longer to load one by one than the fit does.
        loaded = table.load(Wanted([[item]]))._replace(numbers=matrix.T)
    else:
        loaded = table.load(Wanted([[item]], columns, precision))
        if len(columns) <= _FEW_COLUMNS:
            refuse_thousands(table, columns)
    rows = np.delete(np.arange(loaded.n_rows), loaded.empty_rows)
    if not 0 < len(rows) <= MAX_ITEMS:
        raise InputError(f"{table.source} has {len(rows):,} rows. It needs 1 to {MAX_ITEMS:,}.")
    numbers = loaded.numbers[:, rows] if len(loaded.empty_rows) else loaded.numbers
    numbers[np.isinf(numbers)] = np.nan
    return labels_in(table, loaded, rows), rows, numbers
