"""Excel and OpenDocument workbooks."""

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from nearer.io.formats.files import File, opening, refuse_oversized_zip
from nearer.io.formats.frames import as_series
from nearer.io.formats.sheets import Sheet, grid_sheet


def sheets(file: File) -> list[Sheet]:
    """Return the workbook's sheets that are not empty, with every cell as text."""
    with opening(file, "a workbook", CalamineError), file.open() as stream:
        refuse_oversized_zip(file)
        book = CalamineWorkbook.from_filelike(stream)
        has_merges = file.suffix != ".ods"  # for which the library cannot read them
        cells = {
            name: _cells(book.get_sheet_by_name(name, load_merged_cells=has_merges))
            for name in book.sheet_names
        }
    return [
        grid_sheet(frame, f"sheet {name!r} of {file.source}", name)
        for name, frame in cells.items()
        if frame.height
    ]


def _cells(sheet: CalamineSheet) -> pl.DataFrame:
    """Return the columns from the first that is in use. A merged cell counts in all its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    columns = list(zip(*rows, strict=True))[(sheet.start or (0, 0))[1] :]
    return pl.DataFrame([as_series(column).replace("", None) for column in columns])
