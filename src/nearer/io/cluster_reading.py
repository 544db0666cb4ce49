"""Reading on a cluster: each worker reads some of the files, and keeps their rows."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nearer.account import pooled_account
from nearer.answers import Answers, Rows
from nearer.errors import InputError
from nearer.io.duplicates import refuse_identical_files
from nearer.io.options import ReadOptions
from nearer.io.pooling import pooled
from nearer.io.sources import input_files
from nearer.spread import SpreadRows
from nearer.workers import Workers

Reader = Callable[[Sequence[Path], ReadOptions], Answers]
Reading = tuple[Answers, list[Warning | str]]

_ALWAYS_TABLES = (".csv", ".tsv", ".parquet", ".pq", ".npy", ".gz")


def read_on(
    workers: Workers, read: Reader, sources: Sequence[Path], options: ReadOptions
) -> Answers:
    """Workers must see the files under the same paths. Labels and details come to this process."""
    files = input_files(sources)
    if any(
        is_found and path.suffix.lower() not in _ALWAYS_TABLES for path, is_found in files.items()
    ):
        groups = [
            [path.absolute() for path in sources]
        ]  # only reading it all tells tables from notes
    else:
        refuse_identical_files(list(files))
        groups = _in_groups([path.absolute() for path in files], workers.count)
    if isinstance(options.labels, str | PathLike):
        options = replace(options, labels=Path(options.labels).absolute())
    readings = workers.deal(_read, repeat(read), groups, repeat(options))
    pieces, parts = workers.start(_rows_of, readings), []
    for piece, (rest, shape, notes) in zip(
        pieces, workers.run(_all_but_rows, readings), strict=True
    ):
        rows: Any = SpreadRows(workers, [piece], [shape[0]], shape[1])
        parts.append(Answers(rows=rows, is_checked=True, **rest))
        for note in notes:
            warnings.warn(note, stacklevel=3)
    whole = pooled(parts)
    account = pooled_account([part.account for part in parts if part.account], len(whole.items))
    return replace(whole, rows=whole.rows.evened(), account=account, is_checked=True)  # type: ignore[attr-defined]


def _in_groups(paths: list[Path], count: int) -> list[list[Path]]:
    """Runs of files with about as many bytes each."""
    sizes = np.array([path.stat().st_size + 1 for path in paths])
    homes = ((np.cumsum(sizes) - sizes / 2) * count // sizes.sum()).tolist()
    return [
        [path for path, own in zip(paths, homes, strict=True) if own == home]
        for home in sorted(set(homes))
    ]


def _read(read: Reader, paths: list[Path], options: ReadOptions) -> Reading:
    if lacking := [path for path in paths if not path.exists()]:
        raise InputError(f"A worker cannot see {lacking[0]}. All must have it under that path.")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return read(paths, options), [warning.message for warning in caught]


def _rows_of(reading: Reading) -> Rows:
    return reading[0].rows


def _all_but_rows(reading: Reading) -> tuple[dict[str, Any], tuple[int, ...], list[Warning | str]]:
    answers, notes = reading
    rest = {
        field.name: getattr(answers, field.name)
        for field in fields(answers)
        if field.name != "rows"
    }
    return rest, answers.shape, notes
