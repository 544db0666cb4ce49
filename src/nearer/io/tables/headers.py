"""Finding the table in a sheet: its separator, its header if it has one, and its layout."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from nearer.data.kinds import MAX_OPTIONS
from nearer.data.labels import is_number
from nearer.errors import InputError
from nearer.io.formats.sheets import COMMENT, Grid, Sheet, Table, View, numbered
from nearer.io.options import ReadOptions, listed
from nearer.io.spelling import is_missing_word
from nearer.io.tables.layouts import assumed_layout, layout_under, named_layout
from nearer.io.tables.names import Header
from nearer.io.tables.roles import Layout

_MOST_TITLE_LINES = 100
_ROWS_TO_JUDGE_A_HEADER = 20_000

_HOW_TO_NAME = """Say what they mean, by name or by number from 1:
  --kind KIND          triplet, quadruplet, odd-one-out, most-central, rank or pick
  --columns A,B,C      the items: anchor,near,far; or first,second,odd; or central,first,second
  --choice COLUMN      what was chosen, if the order of the columns does not say
  --participant COLUMN who answered
  --no-header          if the first row is an answer
`nearer convert --help` has the options for votes, ranks and wide tables.
In Python these are keywords of nearer.read."""


class UnknownLayoutError(InputError):
    """A sheet is no table of answers that nearer knows."""

    sheets: Sequence[Sheet] = ()  # those of its source, once the reading gives up


class Recognised(NamedTuple):
    """A table, and what its columns mean."""

    table: Table
    layout: Layout


def recognise(sheet: Sheet, options: ReadOptions, siblings: Sequence[list[str]] = ()) -> Recognised:
    """Find the table in a sheet.

    `siblings` are the other tables' headers, which can fill a blank name.
    """
    columns = listed(options.columns)
    has_header = options.header if sheet.has_header is None else sheet.has_header
    is_by_number = bool(columns) and all(map(str.isdecimal, columns))
    may_have_names = sheet.has_header or (has_header is not False and not is_by_number)
    match = partial(layout_under, options=options)
    if may_have_names and (found := under_header(sheet, match, siblings)):
        return Recognised(*found)

    view, start, first = _first_row(sheet)
    (table, has_header), is_text = any_table(sheet, options), sheet.has_header is None
    header = Header(sheet.source, table.names)
    if missing := [name for name in columns if not header.find(name)]:
        listing = Header(sheet.source, first).listing()
        raise UnknownLayoutError(f"{sheet.source} has no column {missing[0]!r}. {listing}")
    if columns:
        return Recognised(table, named_layout(header, options))
    if has_header:
        unanswered = "If these are questions, add the answers in a column `choice`.\n"
        raise UnknownLayoutError(
            f"{sheet.source} has no layout that nearer knows. {header.listing()}\n"
            + unanswered * header.has("anchor left right")
            + _HOW_TO_NAME
        )
    layout = assumed_layout(header, options, table.n_spare)
    if len(layout.items) < 3 or (layout.kind is None and len(layout.items) != 3):
        raise UnknownLayoutError(
            f"{sheet.source} has no header that nearer knows, and {len(first):,} columns where a "
            "triplet has 3. "
            f"{'Its first row is' if is_text else 'They are'} "
            f"{', '.join(repr(cell)[:40] for cell in first[:12])}."
            + " If each column is an answer, transpose it." * (len(first) > MAX_OPTIONS)
            + f"\n{_HOW_TO_NAME}"
        )
    if (
        is_text
        and options.header is None
        and _is_a_list(view.head(_ROWS_TO_JUDGE_A_HEADER)[start:])
    ):
        raise UnknownLayoutError(
            f"{sheet.source} has no header, and does not look like answers: no label is in more "
            "than one of its columns. If it holds answers, pass --no-header."
        )
    if is_text and first == ["0", "1", "2"] and options.header is None:
        table.notes.append(
            f"The first row of {sheet.source}, 0,1,2, is read as an answer. If it is the header "
            "that pandas writes, pass --header --columns 0,1,2."
        )
    return Recognised(table, layout)


def any_table(sheet: Sheet, options: ReadOptions) -> tuple[Table, bool]:
    """Return the table in a sheet whose columns may be any, and whether it has a header."""
    view, start, first = _first_row(sheet)
    has_header = options.header if sheet.has_header is None else sheet.has_header
    if has_header is None:
        has_header = _looks_like_header(view.head(_ROWS_TO_JUDGE_A_HEADER)[start:], len(first))
    names = first if has_header or sheet.has_header is not None else numbered(len(first))
    return _table_at(view, start, names, has_header=has_header), has_header


def under_header[Match](
    sheet: Sheet, match: Callable[[Header], Match | None], siblings: Sequence[list[str]] = ()
) -> tuple[Table, Match] | None:
    """The table under the first row that `match` accepts as its header."""
    for count in (1, _MOST_TITLE_LINES + 1):
        heads = [view.head(count) for view in sheet.views]
        for start, rows in enumerate(zip(*heads, strict=True)):
            for view, row in zip(sheet.views, rows, strict=True):
                names = _with_blanks_filled(row, siblings)
                if len(names) > 1 and match(Header(sheet.source, names)):
                    table = _table_at(view, start, names, has_header=True)
                    if found := match(Header(sheet.source, table.names)):  # they may be fewer
                        return table, found
    return None


def _table_at(view: View, start: int, names: list[str], *, has_header: bool) -> Table:
    table = view.table(start + has_header, names)
    table.n_lines_above = sum(any(map(str.strip, row)) for row in view.head(start)[:start])
    return table


def _with_blanks_filled(row: list[str], siblings: Sequence[list[str]]) -> list[str]:
    for names in siblings:
        differences = [own for own, name in zip(row, names, strict=False) if own != name]
        if len(names) == len(row) > len(differences) and not any(map(str.strip, differences)):
            return names
    return row


def _first_row(sheet: Sheet) -> tuple[View, int, list[str]]:
    """The view whose rows agree best on a width, and the first row that has it."""

    def filled_width(row: list[str]) -> int:
        return max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)

    def usual_width(rows: Grid) -> tuple[int, int]:
        counts = Counter(len(row) for row in rows if filled_width(row))
        return max(counts.items(), key=lambda pair: pair[::-1], default=(0, 0))

    def agreement(view: View) -> tuple[bool, bool, int]:
        width, count = usual_width(rows := view.head(2 * _MOST_TITLE_LINES))
        # Split at a separator within quoted cells, a row keeps the quotes between them.
        n_misquoted = sum(row[0].count('"') % 2 for row in rows if row)
        return width > 1, 2 * n_misquoted <= count, count

    view = max(sheet.views, key=agreement)
    rows = view.head(2 * _MOST_TITLE_LINES)
    if sheet.has_header is not None:
        return view, 0, rows[0]
    usual = usual_width(rows)[0]
    width = max((filled_width(row) for row in rows if len(row) == usual), default=0)
    if not width:
        raise UnknownLayoutError(f"{sheet.source} has no table in its first lines.")
    uses = Counter(cell.strip() for row in rows for cell in row)
    for start, row in enumerate(rows):
        cells = [cell.strip() for cell in row if cell.strip()]
        if row and row[0].startswith(COMMENT):
            continue
        # A title has fewer cells than the table. So has a damaged row, which must not be skipped.
        if len(cells) >= min(width, 3) and len(row) >= width - 1:
            return view, start, row[: max(width, filled_width(row))]
        if cells and all(is_number(cell) or uses[cell] > 1 for cell in cells):
            return view, start, [*row, *[""] * width][:width]
    return view, 0, [""] * width


def _is_a_list(rows: Grid) -> bool:
    """Whether each column has values of its own, as in a list of people."""
    rows = [row for row in rows if any(row)]
    columns = [set(map(str.strip, column)) - {""} for column in zip(*rows, strict=False)]
    return (
        1 < len(rows) == max(map(len, columns))
        and sum(map(len, columns)) == len(set().union(*columns))
        and not all(is_number(cell) for column in columns for cell in column)
    )


def _looks_like_header(rows: Grid, width: int) -> bool:
    """Whether the first row holds names, which are no numbers and, unlike items, do not recur."""
    first, *others = ([cell.strip() for cell in row[:width]] for row in rows)
    names = {cell for cell in first if cell and not is_number(cell) and not is_missing_word(cell)}
    others = [row for row in others if row != first and any(row)]
    uses = Counter(cell for row in others for cell in row)
    if not names or any(uses[name] for name in names):
        return False
    if all(is_number(cell) or is_missing_word(cell) or not cell for cell in uses):
        return True
    if len(names) < min(3, width):  # one new name among numbers or known items is a participant's
        return False
    # Among very many items, most rows are as new as the first.
    is_sparse = sum(all(uses[cell] == 1 for cell in row) for row in others) > max(
        len(others) / 500, 20
    )
    return not (is_sparse and all(any(map(str.isdigit, name)) for name in names))
