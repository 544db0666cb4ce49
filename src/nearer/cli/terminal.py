"""Results go to standard output or files; progress and notes go to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import polars as pl

from nearer.errors import InputError
from nearer.io.write.atomic import write_atomically
from nearer.runtime import progress

_QUIET_SECONDS = 1.0
_ROWS_PER_WRITE = 100_000
_OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".json", ".npy", ".npz", ".mat", ".zip", ".gz")


def note(message: str) -> None:
    """Print to standard error."""
    print(message, file=sys.stderr)


@contextmanager
def showing_status() -> Iterator[Callable[[str], None]]:
    """Yield a function that shows "task: detail".

    It is silent for short tasks, changes one line on a terminal, and writes a few lines to a log.
    """
    is_terminal, began = sys.stderr.isatty(), time.monotonic()
    next_time, topics = 0.0, set[str]()

    def show(status: str) -> None:
        nonlocal next_time
        now = time.monotonic()
        if (topic := status.rpartition(":")[0]) not in topics:  # two may take turns
            topics.add(topic)
            next_time = now + _QUIET_SECONDS  # from a task's first step, so after any compiling
        if now >= next_time:
            line = f"{status} ({now - began:.0f} s)"
            sys.stderr.write(f"{line:<78}\r" if is_terminal else f"{line}\n")
            sys.stderr.flush()
            next_time = now + (0.2 if is_terminal else 10.0)

    try:
        yield show
    finally:
        if is_terminal:
            print(" " * 78, end="\r", file=sys.stderr)


@contextmanager
def showing_progress(task: str = "Fitting") -> Iterator[None]:
    """Count the passes of whatever is fitted meanwhile. A loss would jump from fit to fit."""
    steps = count(1)
    with (
        showing_status() as show,
        progress.doing(task),
        progress.listening(lambda task, _: show(f"{task}: pass {next(steps):,}")),
    ):
        yield


def refuse_other_formats(paths: Iterable[Path | None]) -> None:
    """Raise `InputError` if a table's path promises another format than CSV."""
    for path in filter(None, paths):
        if path.suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"Cannot write {path}: the table is CSV, so end its name in .csv.")


def write_tables(tables: Mapping[Path | None, pl.DataFrame]) -> None:
    """Write each table to its file as CSV, or under the key None to standard output."""
    refuse_other_formats(tables)
    write_atomically({path: table.write_csv for path, table in tables.items() if path})
    if None in tables:
        # Python does the writing, so that a closed pipe is an error that Typer ends quietly on.
        for number, rows in enumerate(tables[None].iter_slices(_ROWS_PER_WRITE)):
            sys.stdout.buffer.write(rows.write_csv(include_header=number == 0).encode())
        sys.stdout.flush()
