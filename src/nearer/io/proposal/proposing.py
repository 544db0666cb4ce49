"""An error that shows how an unknown table could be read, and what it would then say."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from nearer.data.answers import Answers
from nearer.data.labels import is_number
from nearer.errors import InputError
from nearer.io.formats.sheets import Table
from nearer.io.options import ReadOptions
from nearer.io.proposal.guessing import likely_options, spelled_out
from nearer.io.proposal.sample import sample_of
from nearer.io.tables.headers import UnknownLayoutError, any_table

_MOST_TRIES = 8


def with_proposal(
    error: UnknownLayoutError,
    options: ReadOptions,
    read: Callable[[ReadOptions], Answers],
) -> InputError:
    """Return the error with the first likely options under which `read` succeeds, if any do."""
    for found in islice(_candidates(error, options), _MOST_TRIES):
        with suppress(InputError):
            if log := read(replace(options, **found)).account:
                return InputError(
                    f"{error}\n\nThe likeliest reading has {log.n_answers:,} answers about "
                    f"{log.n_items:,} items, and by it {log.example_place} says:\n  {log.example}\n"
                    f"If that is right, {_how_to_run(found, options)}"
                )
    return InputError(str(error))


def _candidates(error: UnknownLayoutError, options: ReadOptions) -> Iterator[dict[str, Any]]:
    """Yield options to add. Those that the user gave stand."""
    sheets = [sheet for sheet in error.sheets if not sheet.is_minor]
    for sheet in sheets:
        with suppress(InputError):
            table, has_header = any_table(sheet, options)
            if not has_header and options.header is None and _opens_with_names(table):
                table, has_header = any_table(sheet, replace(options, header=True))
            for found in likely_options(table):
                spelled: dict[str, Any] = spelled_out(found, table)
                if len(sheets) > 1 and sheet.name:
                    spelled["sheet"] = sheet.name
                if sheet.has_header is None and spelled.get("columns", "x")[:1].isdecimal():
                    spelled["header"] = has_header
                yield {key: own for key, own in spelled.items() if getattr(options, key) is None}


def _opens_with_names(table: Table) -> bool:
    """Whether most cells of the first row are words that do not recur. "left" may, as a choice."""
    columns = sample_of(table)
    firsts = [own for own in columns if own.cells and own.cells[0] and not is_number(own.cells[0])]
    return sum(own.uses[own.cells[0] or ""] == 1 for own in firsts) > max(0.7 * len(columns), 3)


def _how_to_run(found: dict[str, Any], options: ReadOptions) -> str:
    if not options.command:
        keywords = ", ".join(f"{key}={value!r}" for key, value in found.items())
        return f"add these to nearer.read:\n  {keywords}"
    words = list(options.command)
    for key, value in found.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            for own in [value] if isinstance(value, str) else value:
                words += [f"--{flag}", own]
    return f"run:\n  {subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)}"
