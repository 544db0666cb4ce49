"""nearer's own tables: answers, questions and points."""

import re
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.answers import DETAIL_COLUMNS, TRIPLET_COLUMNS, Answers
from nearer.errors import InputError
from nearer.io.delimited import Table, read_table
from nearer.io.frames import ANSWER_LAYOUTS, QUESTION_LAYOUTS, from_columns
from nearer.io.spelling import (
    as_cell,
    as_meant,
    check_missing_values,
    refuse_half_float_ids,
    warn_of_lookalikes,
)
from nearer.labels import Labels, sort_naturally

Source = str | PathLike[str]

_LEAST_ROWS_OF_A_COPY = 20  # two people may well agree on fewer


def read(source: Source | Iterable[Source]) -> Answers:
    """Read answers from a CSV file, a list of files, or all the CSV and TSV files in a folder.

    A file has the columns `anchor`, `near` and `far`, and may have `participant`, `question`
    and `sampler`. Other columns are ignored.
    """
    tables = [read_table(path, ANSWER_LAYOUTS) for path in input_files(source)]
    if len(tables) > 1:
        _refuse_copies(tables)
    return _combine(tables)


def _refuse_copies(tables: Sequence[Table]) -> None:
    """A second download would be tested on the very answers that the fit saw in the first."""
    first_with: dict[bytes, Path] = {}
    for table in tables:
        if table.cells.height >= _LEAST_ROWS_OF_A_COPY:
            original = first_with.setdefault(
                table.cells.hash_rows().to_numpy().tobytes(), table.path
            )
            if original != table.path:
                raise InputError(
                    f"{table.path} holds the same rows as {original}. Leave one out, or if they "
                    "are different people's answers, add a `participant` column."
                )


def read_questions(path: Path) -> tuple[Answers, bool]:
    """The questions in a file, and whether their order is an answer."""
    table = read_table(path, QUESTION_LAYOUTS)
    return _combine([table]), table.layout in ANSWER_LAYOUTS


def input_files(source: Source | Iterable[Source]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in map(Path, [source] if isinstance(source, str | PathLike) else source):
        for file in _tables_in(path) if path.is_dir() else [path]:
            if file.resolve() in files:
                raise InputError(f"{file} is given twice, which would count its answers twice.")
            files[file.resolve()] = file
    if not files:
        raise InputError("There are no files to read.")
    return list(files.values())


def _tables_in(folder: Path) -> list[Path]:
    names = [
        path.name
        for path in folder.iterdir()
        if path.suffix.lower() in (".csv", ".tsv") and not path.name.startswith(".")
    ]
    if not names:
        raise InputError(f"The folder {folder} has no .csv or .tsv files.")
    return [folder / name for name in sort_naturally(names)]


def _combine(tables: Sequence[Table]) -> Answers:
    if not any(table.cells.height for table in tables):
        raise InputError(f"There are no answers under the header of {tables[0].path}.")

    def place(row: int) -> str:
        for table in tables:
            if row < table.cells.height:
                break
            row -= table.cells.height
        return f"line {table.lines[row]} of {table.path}"

    def joined(name: str) -> pl.Series:
        return pl.concat(
            table.column(name)
            if name in table.names
            else table.column("anchor").clear(table.cells.height)
            for table in tables
        )

    present = [name for name in DETAIL_COLUMNS if any(name in table.names for table in tables)]
    columns = [joined(name) for name in tables[0].layout]
    answers = from_columns(columns, {name: joined(name) for name in present}, place, as_meant)
    check_missing_values(answers, place)
    refuse_half_float_ids(answers, place)
    warn_of_lookalikes(answers.items)
    return answers


def read_points(path: Path) -> tuple[Labels, NDArray[np.float64]]:
    """Items and their coordinates, from a table like embedding.csv."""
    table = read_table(path, [("item", "dim1")])
    axes = [name for name in table.names if re.fullmatch("dim[0-9]+", name)]
    points = np.column_stack(
        [table.column(axis).str.replace(",", ".").cast(pl.Float64, strict=False) for axis in axes]
    )
    items = table.column("item")
    for is_wrong, fault in [
        (~np.isfinite(points).all(axis=1), "a coordinate that is not a number"),
        (items.is_null().to_numpy(), "no item"),
        (~items.is_first_distinct().to_numpy(), "an item that an earlier line has"),
    ]:
        if is_wrong.any():
            raise InputError(f"Line {table.lines[int(is_wrong.argmax())]} of {path} has {fault}.")
    return np.array(as_meant(items.to_list()), object), points


def points_table(items: Labels, points: NDArray[np.float64]) -> pl.DataFrame:
    axes = {f"dim{axis}": column for axis, column in enumerate(points.T, start=1)}
    return pl.DataFrame({"item": _cells(items), **axes})


def answers_table(items: Labels, rows: NDArray[np.int32]) -> pl.DataFrame:
    cells = _cells(items)
    return pl.DataFrame(
        {name: cells[ids] for name, ids in zip(TRIPLET_COLUMNS, rows.T, strict=True)}
    )


def _cells(items: Labels) -> pl.Series:
    return pl.Series([as_cell(label) for label in items.tolist()], dtype=pl.String)
