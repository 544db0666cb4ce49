"""The cells of a table that its layout gives a meaning: items, choices and details."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import MEASURES, refuse_too_many
from nearer.data.categorical import Categorical
from nearer.data.kinds import MAX_OPTIONS, parse_kind
from nearer.data.labels import numbered_labels, plain_name
from nearer.errors import InputError
from nearer.io.formats.codebook import Codebook, Codes
from nearer.io.formats.sheets import Table, Wanted
from nearer.io.spelling import (
    as_list,
    as_meant,
    half_float_ids,
    is_id,
    is_missing_word,
    notation_of,
)
from nearer.io.tables.roles import Layout

_JSPSYCHS_BLANK = '"'  # in version 6
_NUMERIC = (*MEASURES, "counts")
# In NEXT and Salmon, "Test" is any name for a sampler. Its rows show if it was random.
TOOLS_TEST = "test, of a tool"


@dataclass
class Cells:
    """A table's items, choices and details, as numbers that point into their distinct texts."""

    table: Table
    layout: Layout
    labels: list[str]  # sorted naturally
    items: Codes  # positions in `labels`, or -1; a list in a cell takes several columns
    may_hold_lists: bool
    words: list[str]  # what the choices say
    choices: Codes  # positions in `words`, or -1
    names: dict[str, str]  # for the labels, where the table has them
    details: dict[str, Any]
    kept: dict[str, Categorical]
    no_rows: NDArray[np.intp]  # empty ones, and repeats of the header

    @classmethod
    def of(cls, table: Table, layout: Layout) -> Cells:
        """Load the columns that the layout names."""
        measures = {role: at for role, at in layout.details.items() if role in _NUMERIC}
        tagged = {role: at for role, at in layout.details.items() if role not in _NUMERIC}
        choice_groups = (
            [[at] for at in layout.choice] if layout.has_rival_choices else [layout.choice]
        )
        groups = [
            layout.items,
            *choice_groups,
            *layout.item_names,
            *([at] for at in (*tagged.values(), *layout.kept.values())),
        ]
        loaded = table.load(Wanted(groups, list(measures.values())))
        books = iter(loaded.codebooks)

        # Elsewhere "[1]" is a label.
        may_hold_lists = len(layout.items) < 3 and layout.origin != "own"
        labels, items = _entries(next(books), table, split=may_hold_lists, by_separator=True)
        refuse_too_many(0, len(labels))
        no_rows = np.union1d(loaded.empty_rows, _repeated_headers(table, layout, labels, items))
        items[no_rows] = -1

        has_several = layout.kind is not None and parse_kind(layout.kind).has_any_width
        rivals = [
            _entries(next(books), table, split=True, labels=labels, by_separator=has_several)
            for _ in choice_groups
        ]
        blanks = [*(layout.missing or ()), *[_JSPSYCHS_BLANK] * ("jsPsych" in layout.title)]
        for words, codes in rivals if blanks else ():
            codes[np.isin(codes, _positions_of(blanks, words))] = -1
        is_question = (items[:, 2:] >= 0).any(axis=1) if len(rivals) > 1 else slice(0)
        best = int(np.argmax([(codes[is_question, :1] >= 0).sum() for _, codes in rivals]))
        layout = replace(layout, choice=tuple(choice_groups[best]))
        cells = cls(
            table, layout, labels, items, may_hold_lists, *rivals[best], {}, {}, {}, no_rows
        )
        cells._blank_missing_words()
        cells._refuse_slips()

        for columns in layout.item_names:
            book = next(books)
            if not cells.names and (names := _names(book, cells)):
                cells.names, cells.layout = names, replace(layout, item_names=(columns,))
        cells.details = {role: _categorical(next(books), role, layout) for role in tagged}
        cells._fill_participants_down()
        cells.kept = {name: _categorical(next(books), "kept", layout) for name in layout.kept}
        for role, numbers in zip(measures, loaded.numbers, strict=True):
            cells.details[role] = numbers.astype(np.float32) if role == "counts" else numbers
        return cells

    @property
    def kind_name(self) -> str:
        return self.layout.kind or ("pick" if self.may_hold_lists else "triplet")

    def first_use(self, label: int) -> str:
        """Return the place of the first row that has the label at this position."""
        return self.table.place(int((self.items == label).argmax()) // self.items.shape[1])

    def mention(self, labels: Sequence[str]) -> NDArray[np.bool_]:
        """Return a mask of the rows that have any of these labels among their items."""
        return np.asarray(np.isin(self.items, _positions_of(labels, self.labels)).any(axis=1))

    def _fill_participants_down(self) -> None:
        """Merged cells that were saved as text leave each name only on its first row."""
        if (people := self.details.get("participant")) is None or people.codes.min(initial=0) >= 0:
            return
        rows = np.flatnonzero((self.items >= 0).any(axis=1))
        named = np.flatnonzero(people.codes >= 0)
        if 0 < 3 * len(named) <= len(rows) and named[0] <= rows[0] and people.sizes.max() == 1:
            above = np.searchsorted(named, np.arange(len(people)), "right").clip(1) - 1
            self.details["participant"] = people[named[above]]
            self.table.notes.append(
                f"Each participant of {self.table.source} is named only once, so the rows below "
                "that are taken to be theirs."
            )

    def _blank_missing_words(self) -> None:
        """NA is a gap among numbered items, and twice in one row. Otherwise it is a name."""
        suspects = [at for at, label in enumerate(self.labels) if is_missing_word(label)]
        if not suspects:
            return
        is_suspect = np.isin(self.items, suspects)
        others = np.unique(self.items[~is_suspect & (self.items >= 0)])
        if all(is_id(self.labels[label]) for label in others.tolist()):
            self.items[is_suspect] = -1
            return
        for suspect in suspects:
            is_it = self.items == suspect
            self.items[is_it & (is_it.sum(axis=1) > 1)[:, None]] = -1

    def _refuse_slips(self) -> None:
        if twins := half_float_ids(self.labels):
            raise InputError(
                f"Ids are written in two ways, such as {twins[0]!r} in "
                f"{self.first_use(self.labels.index(twins[0]))} and {twins[0][:-2]!r} elsewhere. "
                "Save all the item columns as whole numbers."
            )
        last_column, n_rows = len(self.table.names) - 1, len(self.items)
        if not self.table.ends_abruptly or self.may_hold_lists or n_rows < 2:
            return
        for columns, texts, codes in (
            (self.layout.items, self.labels, self.items),
            (self.layout.choice, self.words, self.choices),
        ):
            if last_column not in columns or n_rows - 1 in self.no_rows:
                continue
            code = codes[-1, columns.index(last_column)]
            stub = texts[code] if code >= 0 else ""
            is_prefix = any(text.startswith(stub) and text != stub for text in texts)
            if is_prefix and n_rows > 5 * len(texts) and np.count_nonzero(codes == code) == 1:
                raise InputError(
                    f"The file seems cut short: it stops at {stub!r} in "
                    f"{self.table.place(n_rows - 1)}. If it is whole, end that line."
                )


def _positions_of(wanted: Sequence[str], labels: Sequence[str]) -> list[int]:
    plain = {own.casefold() for own in wanted}
    return [at for at, label in enumerate(labels) if label.casefold().removesuffix(".0") in plain]


def _entries(
    book: Codebook,
    table: Table,
    *,
    split: bool,
    labels: Sequence[str] = (),
    by_separator: bool = False,
) -> tuple[list[str], Codes]:
    """Return the distinct entries, sorted, and each row's. A blank is -1.

    To `split`, lists in brackets take a column for each entry. Where there are none, and
    `by_separator`, so do lists like "a,b" in the last column. `labels` are never split.
    """
    cells, whole = book.cells(), set(labels)
    lists = [None if cell in whole else as_list(cell) for cell in cells] if split else []
    is_plain = not any(entries is not None for entries in lists)
    if is_plain and not (split and by_separator and notation_of(set(cells) - whole)):
        distinct, positions = _sorted_labels(cells, table)
        return distinct, book.rows(positions)
    columns = book.rows(np.arange(len(cells), dtype=np.int32)).T
    if is_plain:
        last = np.setdiff1d(columns[-1], [-1, *np.unique(columns[:-1])]).tolist()
        last = [at for at in last if cells[at].strip() not in whole]
        separator = notation_of(cells[at].strip() for at in last)
        for at in last if separator else ():
            lists[at] = list(map(str.strip, cells[at].split(separator.strip() or None)))  # type: ignore[union-attr]
    # One past the limit, which is then refused.
    entries = [
        [cell] if found is None else found[: MAX_OPTIONS + 2]
        for cell, found in zip(cells, lists, strict=True)
    ]
    distinct, positions = _sorted_labels([entry for row in entries for entry in row], table)
    lengths = np.array([*map(len, entries), 0])
    spread = np.full((len(lengths), max(lengths.max(), 1)), -1, np.int32)
    spread[np.arange(spread.shape[1]) < lengths[:, None]] = positions
    # Where two columns hold an anchor and its options, the anchor is one item whatever it holds.
    widths = [
        1 if at == 0 < len(columns) - 1 else lengths[codes].max()
        for at, codes in enumerate(columns)
    ]
    return distinct, np.hstack(
        [spread[codes, :width] for codes, width in zip(columns, widths, strict=True)]
    )


def _sorted_labels(cells: list[str], table: Table) -> tuple[list[str], list[int]]:
    return numbered_labels(cells if table.is_from_memory else as_meant(cells))


def _categorical(book: Codebook, role: str, layout: Layout) -> Categorical:
    meant = as_meant(book.cells())
    if "jsPsych" in layout.title:
        meant = ["" if label == _JSPSYCHS_BLANK else label for label in meant]
    if role == "sampler":
        meant = [_sampler(label, layout) for label in meant]
    if role not in ("participant", "kept"):  # NA may be initials, and None a condition
        meant = ["" if is_missing_word(label) else label for label in meant]
    labels, positions = numbered_labels(meant, sorted)
    return Categorical(np.array(labels, object), book.rows(positions)[:, 0])


def _sampler(label: str, layout: Layout) -> str:
    if layout.origin == "tool" and plain_name(label) in ("test", "testing"):
        return TOOLS_TEST
    names = {"random": "random", "randomsampling": "random", "validationsampling": "validation"}
    return names.get(plain_name(label), label.casefold())


def _names(book: Codebook, cells: Cells) -> dict[str, str]:
    """Return a name for each id, or none unless the names tell the items apart just as the
    ids do.
    """
    names, named = _entries(book, cells.table, split=False)
    pairs = pl.DataFrame({"id": cells.items.ravel(), "name": named.ravel()})
    pairs = pairs.filter(pl.col("id") >= 0).unique()
    n_ids, pairs = pairs["id"].n_unique(), pairs.filter(pl.col("name") >= 0)
    if pairs["id"].n_unique() < n_ids:
        return {}
    if not pairs["id"].n_unique() == pairs["name"].n_unique() == pairs.height:
        message = f"The names in {cells.table.source} do not match its ids, so the ids are used."
        cells.table.notes.append(message)
        return {}
    return {cells.labels[label]: names[name] for label, name in pairs.rows()}


def _repeated_headers(
    table: Table, layout: Layout, labels: Sequence[str], items: Codes
) -> NDArray[np.intp]:
    """Files that were joined end to end repeat their header, perhaps with a byte-order mark."""
    names = [table.names[at].strip().casefold() for at in layout.items]
    position = {name: at for at, name in enumerate(names) if not name.isdecimal()}
    meaning = [position.get(label.casefold(), -1) for label in labels]
    if (
        layout.origin == "questions"
        or table.is_from_memory
        or len(set(meaning) - {-1}) < len(names)
    ):
        return np.zeros(0, np.intp)
    columns = np.array([*meaning, -1], np.int32)[items[:, : len(names)]]
    rows = np.flatnonzero((columns >= 0).all(axis=1))
    if len(reordered := rows[(columns[rows] != np.arange(len(names))).any(axis=1)]):
        if len(rows) > len(items) / 50 + 1:  # the items have the names of the columns
            return np.zeros(0, np.intp)
        raise InputError(
            f"The header comes again in {table.place(int(reordered[0]))}, in another order. "
            "Read the files that were joined here one by one."
        )
    return rows
