"""Results go to standard output or files; progress and notes go to standard error."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from nearer import progress
from nearer.io.atomic import write_atomically

_QUIET_SECONDS = 1.0
_ROWS_PER_WRITE = 100_000


def note(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def showing_progress(task: str) -> Iterator[None]:
    """Silent for short work. Then one changing line on a terminal, or a few lines in a log."""
    is_terminal = sys.stderr.isatty()
    began, steps = time.monotonic(), 0
    next_time = began + _QUIET_SECONDS

    def show(loss: float) -> None:
        nonlocal next_time, steps
        steps += 1
        if steps > 1 and (now := time.monotonic()) >= next_time:
            line = f"{task}: step {steps:,}, loss {loss:.5f}, {now - began:.0f} s"
            print(
                f"{line:<78}" if is_terminal else line,
                end="\r" if is_terminal else "\n",
                file=sys.stderr,
            )
            next_time = now + (0.2 if is_terminal else 10.0)

    try:
        with progress.listening(show):
            yield
    finally:
        if is_terminal:
            print(" " * 78, end="\r", file=sys.stderr)


def write_tables(tables: Mapping[Path | None, pl.DataFrame]) -> None:
    """Each to its file, or to standard output under the key None."""
    write_atomically({path: table.write_csv for path, table in tables.items() if path})
    if None in tables:
        # Python does the writing, so that a closed pipe is an error that Typer ends quietly on.
        for number, rows in enumerate(tables[None].iter_slices(_ROWS_PER_WRITE)):
            sys.stdout.buffer.write(rows.write_csv(include_header=number == 0).encode())
        sys.stdout.flush()
