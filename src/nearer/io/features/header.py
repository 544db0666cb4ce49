"""Whether a table of features has a header, and which of its columns names the items."""

import re
from itertools import takewhile

import numpy as np

from nearer.data.labels import Labels, is_number, plain_name, positions
from nearer.errors import InputError
from nearer.io.formats.codebook import spelled
from nearer.io.formats.sheets import Sheet, Table
from nearer.io.options import ReadOptions
from nearer.io.spelling import as_meant, is_id, is_missing_word
from nearer.io.tables.headers import any_table, under_header
from nearer.io.tables.names import Header

MAX_COLUMNS = 20_000

_ROW_NUMBERS = re.compile(r"(unnamed|x)[0-9]*|index|")  # as pandas and R head them
_ITEMS = "item", "name", "label", "id", "file", "filename", "image", "word", "stimulus"


def table_in(sheet: Sheet, items: Labels, contents: str) -> Table:
    """Return the sheet's rows. The study's `items` help to tell the first of them from a header."""
    table = any_table(sheet, ReadOptions(header=True))[0]
    if not 1 < len(table.names) <= MAX_COLUMNS + 1:
        raise InputError(
            f"{table.source} must have a column of items, and then from 1 to {MAX_COLUMNS:,} of "
            f"{contents}. It has {len(table.names):,} in all."
        )

    def is_indexed(header: Header) -> bool:
        first, *others = map(str.strip, header.names)
        return not first and len(others) == len(table.names) - 1 and all(others)

    # A short header that leaves its first cell blank, as pandas does, looks like a title.
    if table.n_lines_above and (found := under_header(sheet, is_indexed)):
        return found[0] if found[0].n_lines_above < table.n_lines_above else table
    if sheet.has_header is not None or _has_header(table, items):
        return table
    return any_table(sheet, ReadOptions(header=False))[0]


def _has_header(table: Table, items: Labels) -> bool:
    first, *names = (name.strip() for name in table.names)
    is_usual = plain_name(first) in _ITEMS or _ROW_NUMBERS.fullmatch(plain_name(first))
    if (is_item := positions(np.array([first], object), items)[0] >= 0) != bool(is_usual):
        return not is_item
    below = table.head(200)
    words = [at for at, name in enumerate(names) if name and not is_number(name)]
    if words:  # a category recurs in its column, and a name does not
        return any(
            not is_missing_word(names[at]) and names[at] not in below.to_series(at + 1)
            for at in words
        )
    counts_up = any(names == [str(at + start) for at in range(len(names))] for start in (0, 1))
    return (counts_up and len(names) > 1) or (
        not is_number(first) and all(map(is_number, below.to_series().drop_nulls()))
    )


def item_column(table: Table, items: Labels) -> int:
    """Return the column called item, or else the first after any that only number the rows."""
    if "item" in (names := [name.strip().casefold() for name in table.names]):
        return names.index("item")
    if not 0 < (after := count_row_numbers(table)) < len(names) - 1:
        return 0
    firsts, others = (
        np.array(as_meant(spelled(own).fill_null("").to_list()), object)
        for own in table.frame([0, after]).drop_nulls("0")
    )
    if not all(map(is_id, firsts)) or len(set(others)) < len(others):
        return 0
    if not all(map(is_number, others)) or plain_name(names[after]) in _ITEMS:
        return after
    n_known = [int((positions(own, items) >= 0).sum()) for own in (firsts, others)]
    return after if n_known[1] >= max(n_known[0], 1) else 0


def count_row_numbers(table: Table) -> int:
    """Return how many of the first columns are headed as pandas and R head the rows' numbers."""
    heads = (plain_name(name) for name in table.names)
    return len(list(takewhile(_ROW_NUMBERS.fullmatch, heads)))
