"""Delimited text, as people save it: its separator, and how wide its rows are."""

import codecs
import re
from collections import Counter
from functools import partial

from nearer.errors import InputError
from nearer.io.formats.files import File, decoded
from nearer.io.formats.sheets import COMMENT, Grid, Sheet, Table, View
from nearer.io.formats.text_table import HEAD_BYTES, TextTable, split_lines

_SEPARATORS = "\t;|, "  # those that are rare within cells come first
_TURKS_LAST_COLUMNS = ["approve", "reject"]


def sheets(file: File) -> list[Sheet]:
    """Return the file's one sheet, with a view for each separator that it may use."""
    head = _whole_lines(file)
    text = decoded(file.source, head)
    if not head.endswith(text.encode()):  # in another encoding than UTF-8
        file = file._replace(content=file.text().encode())
        text = _whole_lines(file).decode()
    if not text.strip():
        raise InputError(f"{file.source} is empty.")
    lines = re.split(r"\r\n|\r|\n", text)
    views = [
        View(partial(_head, lines, separator), partial(_table, file, lines, separator))
        for separator in _SEPARATORS
        if separator in text or separator == ","
    ]
    return [Sheet(file.source, views)]


def _whole_lines(file: File) -> bytes:
    """The head of the file, cut where no character is split."""
    data = file.view()
    if len(data) <= HEAD_BYTES or data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return data[:]
    head = data[:HEAD_BYTES]
    return head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head


def _head(lines: list[str], separator: str, count: int) -> Grid:
    """Line by line, so that a stray quote in a title stays there."""
    rows = []
    for line in lines[:count]:
        row: list[str] = next(
            split_lines([line.removeprefix(COMMENT)], separator, strict=False), []
        )
        # NumPy writes its header as a comment. The mark stays with the first cell.
        rows.append([COMMENT + row[0], *row[1:]] if row and line.startswith(COMMENT) else row)
    return rows


def _table(file: File, lines: list[str], separator: str, start: int, names: list[str]) -> Table:
    sample = lines[start : start + 200]
    rows = [row for row in _head(sample, separator, len(sample)) if row]
    if (
        rows
        and all(len(row) == len(names) + 1 and row[-1] for row in rows)
        and _are_row_names(rows)
    ):
        names = ["", *names]  # R's write.table gives the row names no header
    n_named = max((at + 1 for at, name in enumerate(names) if name.strip()), default=len(names))
    if sum(any(row[n_named:]) for row in rows) <= len(rows) // 2:
        names = names[:n_named]  # PsychoPy ends every line with a separator
    has_comments = separator == " " and file.view().find(f"\n{COMMENT}".encode()) >= 0
    is_regular = (
        not has_comments
        and all(
            "\r" not in line
            and f'{separator} "' not in line
            and not (separator == " " and re.search(r"^[ #]|  |\t| $", line))
            for line in sample
        )
        and (b"\n" in file.view()[:HEAD_BYTES])
    )
    # Mechanical Turk names two last columns, and leaves them out of its rows.
    usual, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    lacking = [name.strip() for name in names[usual:]]
    is_turks = [name.casefold() for name in lacking] == _TURKS_LAST_COLUMNS
    width = usual if usual > 2 and lacking and (is_turks or count == len(rows) > 2) else len(names)
    is_regular &= width == len(names)
    table = TextTable(file, lines, separator, start, names, width, is_regular=is_regular)
    if width < len(names) and not is_turks:
        table.notes.append(
            f"The rows of {file.source} are shorter than its header. They are taken to lack its "
            f"last columns, from {lacking[0][:40]!r}."
        )
    return table


def _are_row_names(rows: Grid) -> bool:
    firsts = [row[0] for row in rows]
    is_sure = len(firsts) > 5 or all(map(str.isdecimal, firsts))
    return len(set(firsts)) == len(firsts) > 1 and is_sure
