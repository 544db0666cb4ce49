"""Excel and OpenDocument workbooks."""

from functools import partial

import fastexcel
import polars as pl

from nearer.io.formats.files import File, opening, refuse_oversized_zip
from nearer.io.formats.sheets import Grid, Sheet, Table, View


def sheets(file: File) -> list[Sheet]:
    """Return the workbook's sheets that are not empty, with every cell as text."""
    with opening(file, "a workbook", fastexcel.FastExcelError):
        refuse_oversized_zip(file)
        book = fastexcel.read_excel(file.content)
        cells = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    found = []
    for name, frame in cells.items():
        source = f"sheet {name!r} of {file.source}"
        if frame.height:
            view = View(partial(_head, frame), partial(_table, source, frame))
            found.append(Sheet(source, [view], name))
    return found


def _head(frame: pl.DataFrame, count: int) -> Grid:
    return [list(row) for row in frame.head(count).fill_null("").rows()]


def _table(source: str, frame: pl.DataFrame, start: int, names: list[str]) -> Table:
    body = frame[start:].lazy().select(pl.nth(at).alias(str(at)) for at in range(frame.width))
    return Table(source, names, lambda row: f"row {start + 1 + row} of {source}", lambda _: body)
