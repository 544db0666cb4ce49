"""Parquet files, streamed in batches. Many large ones with the same columns are one table."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl

from nearer.data.answers import refuse_too_many
from nearer.io.formats.files import File, opening
from nearer.io.formats.frames import are_given
from nearer.io.formats.sheets import Loaded, Sheet, Table, Wanted, sheet_of
from nearer.runtime.memory import refuse_beyond_memory

SUFFIXES = (".parquet", ".pq")

_MANY_ROWS = 2_000_000  # with fewer, each file can afford to be checked and labelled alone
_BYTES_PER_CELL, _BYTES_PER_RESHAPED_CELL = 6, 40


def sheets(file: File) -> list[Sheet]:
    """Return the file's one sheet."""
    return [_sheet([file], [_shape(file)])]


def as_one_sheet(files: Sequence[File]) -> Sheet | None:
    """Return many large Parquet files with the same columns as one sheet, or else None."""
    if len(files) < 2 or not all(
        file.suffix in SUFFIXES and isinstance(file.content, Path) for file in files
    ):
        return None
    schemas, lengths = zip(*(shapes := list(map(_shape, files))), strict=True)
    is_one = sum(lengths) > _MANY_ROWS and all(schema == schemas[0] for schema in schemas)
    return _sheet(files, shapes) if is_one else None


def first_rows(file: File, count: int) -> pl.DataFrame:
    """Return this many rows from the start of the file."""
    with _opening(file):
        return _scan([file]).head(count).collect()


def _opening(file: File) -> AbstractContextManager[None]:
    return opening(file, "a Parquet file", pl.exceptions.PolarsError, OSError)


def _scan(files: Sequence[File]) -> pl.LazyFrame:
    sources: list[Any] = [file.for_polars() for file in files]
    return pl.scan_parquet(sources, glob=False, hive_partitioning=False)


def _shape(file: File) -> tuple[pl.Schema, int]:
    with _opening(file):
        frame = _scan([file])
        return frame.collect_schema(), frame.select(pl.len()).collect().item()


def _sheet(files: Sequence[File], shapes: Sequence[tuple[pl.Schema, int]]) -> Sheet:
    names, frame = shapes[0][0].names(), _scan(files)
    starts = list(accumulate((length for _, length in shapes), initial=0))
    whole = files[0]._replace(
        source=files[0].source + f" and {len(files) - 1:,} more files" * (len(files) > 1)
    )

    class ParquetTable(Table):
        def load(self, wanted: Wanted) -> Loaded:
            n_cells = starts[-1] * (sum(map(len, wanted.coded)) + 2 * len(wanted.numeric))
            refuse_too_many(starts[-1])
            refuse_beyond_memory(
                _BYTES_PER_CELL * n_cells,
                f"Reading {starts[-1]:,} rows",
                "A cluster can share them out.",
            )
            with _opening(whole):
                return super().load(wanted)

        def frame(self, columns: list[int]) -> pl.DataFrame:
            refuse_too_many(starts[-1])
            refuse_beyond_memory(
                _BYTES_PER_RESHAPED_CELL * starts[-1] * len(columns), f"Reading {starts[-1]:,} rows"
            )
            with _opening(whole):
                return super().frame(columns)

        def head(self, count: int) -> pl.DataFrame:
            with _opening(whole):
                return super().head(count)

    def place(row: int) -> str:
        number = min(bisect_right(starts, row), len(files)) - 1
        return f"row {row - starts[number] + 1} of {files[number].source}"

    table = ParquetTable(
        whole.source,
        names,
        place,
        lambda columns, _: frame.select(pl.nth(at).alias(str(at)) for at in columns),
    )
    return sheet_of(table, has_header=are_given(names))
