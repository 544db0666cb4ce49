"""The first rows of an unknown table, and which of its columns seem to hold the items."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import median

from nearer.io.formats.sheets import Table
from nearer.io.reshaping.rows import texts
from nearer.io.spelling import BRACKETS, as_list, is_missing_word, notation_of

_ROWS, _MOST_CELLS, _MOST_COMPARED = 3000, 300_000, 150
_SHARE = re.compile(r"0(\.[0-9]+)?|1(\.0+)?")
_ECHO = 0.8  # of the rows, in which a column of chosen items repeats one of the others


@dataclass(frozen=True, eq=False)
class Column:
    """Some cells as text, with None for a blank. Several may come from one column of lists."""

    position: int
    name: str
    cells: Sequence[str | None]

    @cached_property
    def uses(self) -> Counter[str]:
        return Counter(filter(None, self.cells))

    @cached_property
    def values(self) -> list[str]:
        """The cells that are not rare, sorted."""
        return sorted(cell for cell, count in self.uses.items() if 12 * count > self.uses.total())

    @cached_property
    def counts(self) -> list[int] | None:
        """The cells as whole numbers from 0, if they all are such."""
        are_whole = all(re.fullmatch(r"[0-9]{1,9}(\.0+)?", cell) for cell in self.uses)
        return [int(float(cell or 0)) for cell in self.cells] if self.uses and are_whole else None

    @cached_property
    def are_shares(self) -> bool:
        """Whether the cells are numbers from 0 to 1, and not all whole."""
        return not self.counts and bool(self.uses) and all(map(_SHARE.fullmatch, self.uses))

    def is_named(self, pattern: str) -> bool:
        """Whether its name, in lower case, holds this regular expression."""
        return re.search(pattern, self.name.casefold()) is not None

    def share_among(self, others: Sequence[Column]) -> float:
        """Return the share of its filled cells that one of the others has in the same row."""
        rows = zip(self.cells, *(other.cells for other in others), strict=True)
        return sum(bool(own) and own in rest for own, *rest in rows) / max(self.uses.total(), 1)


def sample_of(table: Table) -> list[Column]:
    """Return the columns of a table's first rows."""
    head = table.head(min(_ROWS, _MOST_CELLS // max(len(table.names), 1) + 5))
    columns = []
    for at, name in enumerate(table.names):
        cells = texts(head[str(at)]).to_list()
        gaps = set(filter(is_missing_word, set(cells) - {None}))
        columns.append(Column(at, name.strip(), [None if own in gaps else own for own in cells]))
    return columns


def rows_where(columns: Sequence[Column], is_kept: Sequence[bool]) -> list[Column]:
    """Return the columns with only these rows."""
    return [
        replace(own, cells=[cell for cell, kept in zip(own.cells, is_kept, strict=True) if kept])
        for own in columns
    ]


def interpretations(columns: list[Column]) -> Iterator[list[Column]]:
    """Yield the columns as they are; with a column for each entry of a list; and with a row."""
    yield columns
    lists = {own: _lists(own) for own in columns}
    lists = {own: entries for own, entries in lists.items() if entries}
    spread = []
    for own in columns:
        if own not in lists:
            spread.append(own)
            continue
        width = Counter(map(len, filter(None, lists[own]))).most_common(1)[0][0]
        rows = [row if len(row) == width else [None] * width for row in lists[own]]
        spread += [replace(own, cells=cells) for cells in zip(*rows, strict=True)][:12]
    lengths = Counter(tuple(map(len, entries)) for entries in lists.values())
    for shape, count in lengths.most_common(1):
        if count >= 3:
            yield [
                replace(own, cells=[entry for row in entries for entry in row][:_ROWS])
                for own, entries in lists.items()
                if tuple(map(len, entries)) == shape
            ]
        yield spread


def _lists(column: Column) -> list[list[str]]:
    if not (notation := notation_of(column.uses)):
        return []
    if notation == BRACKETS:
        lists = [as_list(cell or "") or [] for cell in column.cells]
    else:
        lists = [cell.split(notation.strip() or None) if cell else [] for cell in column.cells]
    return [[entry.strip() for entry in row] for row in lists] if any(lists) else []


def item_columns(columns: Sequence[Column]) -> tuple[list[Column], list[Column]]:
    """Return the largest set of columns that share their labels, in two parts.

    The second has those that repeat one of the first in each row, as a chosen item does.
    """
    varied = [own for own in columns if len(own.uses) >= 3][:_MOST_COMPARED]
    groups = {own: {own} for own in varied}
    for one, other in combinations(varied, 2):
        if _draws_on(one, other) and _draws_on(other, one):
            joined = groups[one] | groups[other]
            groups |= dict.fromkeys(joined, joined)

    def merit(group: set[Column]) -> tuple[int, bool]:
        labels = {label for own in group for label in own.uses}
        return len(labels), not all(own.counts for own in group)

    best = max((own for own in groups.values() if len(own) >= 3), key=merit, default=set())
    items, echoes = [own for own in varied if own in best], list[Column]()
    usual = median(len(own.uses) for own in items) if items else 0
    if len(alike := [own for own in items if len(own.uses) < 1.5 * usual]) >= 3:
        items = alike  # a counter passes through the ids too, and goes on
    for own in items[::-1]:  # choices mostly come last
        others = [other for other in items if other is not own]
        if len(others) >= 3 and own.share_among(others) > _ECHO:
            items, echoes = others, [own, *echoes]
    # Numbers may be shared by chance, but the items of one question differ.
    while len(items) > 3:
        shares = {
            own: own.share_among([other for other in items if other is not own]) for own in items
        }
        worst = max(items[::-1], key=shares.__getitem__)
        if shares[worst] < 0.1:
            break
        items.remove(worst)
    return items, echoes


def _draws_on(one: Column, other: Column) -> bool:
    """Whether one's labels are in the other about as often as they recur in itself."""
    shared = sum(count for label, count in one.uses.items() if label in other.uses)
    recurring = sum(count for count in one.uses.values() if count > 1)
    return shared > 0.6 * recurring and shared > 0
