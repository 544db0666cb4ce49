"""Whether a table of features has a header, and which of its columns names the items."""

import numpy as np

from nearer.data.labels import Labels, is_number, plain_name, positions
from nearer.errors import InputError
from nearer.io.formats.codebook import spelled
from nearer.io.formats.sheets import Sheet, Table
from nearer.io.options import ReadOptions
from nearer.io.spelling import is_missing_word
from nearer.io.tables.headers import any_table

MAX_COLUMNS = 20_000

_ROW_NUMBERS = "", "unnamed0", "x", "index"  # as pandas and R head them
_ITEMS = "item", "name", "label", "id", "file", "filename", "image", "word", "stimulus"


def table_in(sheet: Sheet, items: Labels) -> Table:
    """Return the sheet's rows. The study's `items` help to tell the first of them from a header."""
    table = any_table(sheet, ReadOptions(header=True))[0]
    if not 1 < len(table.names) <= MAX_COLUMNS + 1:
        raise InputError(
            f"{table.source} must have a column of items, and then from 1 to {MAX_COLUMNS:,} of "
            f"features. It has {len(table.names):,} in all."
        )
    if sheet.has_header is not None or _has_header(table, items):
        return table
    return any_table(sheet, ReadOptions(header=False))[0]


def _has_header(table: Table, items: Labels) -> bool:
    first, *names = (name.strip() for name in table.names)
    is_item = positions(np.array([first], object), items)[0] >= 0
    if not is_item and plain_name(first) in (*_ROW_NUMBERS, *_ITEMS):
        return True
    words = [at for at, name in enumerate(names) if name and not is_number(name)]
    below = table.head(200)
    # A category recurs in its column, and a name does not.
    return any(
        not is_missing_word(names[at]) and names[at] not in below.to_series(at + 1) for at in words
    )


def item_column(table: Table) -> int:
    """Return the column called item, or else the first, unless that only numbers the rows."""
    if "item" in (names := [name.strip().casefold() for name in table.names]):
        return names.index("item")
    names = list(map(plain_name, names[:3]))
    if len(names) > 2 and names[0] in _ROW_NUMBERS:
        head = table.head(200).drop_nulls("1")
        numbers, seconds = (spelled(head[own]).fill_null("").to_list() for own in ("0", "1"))
        are_labels = len(set(seconds)) == len(seconds) and not all(map(is_number, seconds))
        return int(all(map(str.isdecimal, numbers)) and (are_labels or names[1] in _ITEMS))
    return 0
