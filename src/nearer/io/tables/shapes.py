"""Which kind of question each row is, from the columns that it fills."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.kinds import MAX_OPTIONS, Kind, kind_named, parse_kind
from nearer.data.labels import plain_name
from nearer.data.rows import Rows, Selection
from nearer.errors import InputError
from nearer.io.formats.codebook import Codes
from nearer.io.tables.cells import Cells
from nearer.io.tables.layouts import own_columns


class Shape(NamedTuple):
    """Rows that fill the same columns."""

    where: Selection
    columns: list[int]  # of `Cells.items`, in the kind's order
    kind: Kind | None  # None if they make no question. With a choice, it has one pick so far

    def items(self, cells: Cells) -> Rows:
        items = cells.items[self.where]
        return items if self.columns == list(range(items.shape[1])) else items[:, self.columns]


def shapes_in(cells: Cells, is_question: NDArray[np.bool_]) -> Iterator[Shape]:
    """Yield the rows in groups that fill the same columns, each with its kind.

    Rows that may be a question, by `is_question`, must keep to the limit of options.
    """
    layout, width = cells.layout, cells.items.shape[1]
    if width > MAX_OPTIONS + 1:
        _refuse_too_many_options(cells, is_question)
    if layout.origin == "own" and layout.kind is None:
        names = [plain_name(cells.table.names[at]) for at in layout.items]
        for where, filled in _by_filled_columns(cells.items):
            name, order = own_columns([names[at] for at in filled]) or (None, [])
            kind = _kind_or_none(name, len(order)) if name else None
            yield Shape(where, [names.index(column) for column in order] or filled, kind)
        return
    if not cells.may_hold_lists:
        try:
            kind_named(cells.kind_name, width)
        except InputError as error:
            raise InputError(
                f"{error} Check --kind and --columns for {cells.table.source}."
            ) from None
    named = parse_kind(cells.kind_name)
    name = "pick" if layout.choice and named.has_any_width else cells.kind_name
    for where, filled in _by_filled_columns(cells.items):
        # Some questions may offer fewer options. Without a choice, a gap would shift the rest.
        may_have_gaps = bool(layout.choice) and named.has_any_width and filled[:1] == [0]
        is_whole = may_have_gaps or filled == list(range(len(filled)))
        yield Shape(where, filled, _kind_or_none(name, len(filled)) if is_whole else None)


def _refuse_too_many_options(cells: Cells, is_question: NDArray[np.bool_]) -> None:
    is_past = is_question & (np.count_nonzero(cells.items >= 0, axis=1) > MAX_OPTIONS + 1)
    if is_past.any():
        raise InputError(
            f"The question in {cells.table.place(int(is_past.argmax()))} has more options than "
            f"the limit of {MAX_OPTIONS}."
        )


def _kind_or_none(name: str, width: int) -> Kind | None:
    try:
        return kind_named(name, width)
    except InputError:
        return None


def _by_filled_columns(items: Codes) -> Iterator[tuple[Selection, list[int]]]:
    if not items.size or items.min() >= 0:
        if len(items):
            yield slice(None), list(range(items.shape[1]))
        return
    patterns: NDArray[np.integer] = np.zeros(len(items), np.uint8)
    for begin in range(0, items.shape[1], 8):  # number the patterns, eight columns at a time
        columns = enumerate(items.T[begin : begin + 8])
        bits = sum((column >= 0).view(np.uint8) << at for at, column in columns)
        keys = 256 * patterns.astype(np.intp) + bits if begin else np.asarray(bits)
        numbers = np.cumsum(np.bincount(keys) > 0) - 1
        patterns = numbers.astype(np.min_scalar_type(numbers[-1]))[keys]
    groups = np.split(np.argsort(patterns, kind="stable"), np.cumsum(np.bincount(patterns))[:-1])
    for where in sorted(groups, key=lambda rows: rows[0]):
        yield where, np.flatnonzero(items[where[0]] >= 0).tolist()
