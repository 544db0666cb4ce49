"""Reading on a cluster: each worker reads some of the files, and keeps their rows.

Where the reading of one file depends on another, one worker reads them all and shares the rows
out. So the result is that of reading in one process.
"""

import os
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nearer.account import Account, pooled_account
from nearer.answers import Answers, Rows
from nearer.errors import InputError
from nearer.io.duplicates import refuse_same_openings
from nearer.io.gathering import files_of_answers
from nearer.io.item_names import with_names
from nearer.io.options import ReadOptions
from nearer.io.pooling import pooled
from nearer.io.sources import MAYBE_TABLES, warn_of_folders_skipped
from nearer.spread import SpreadRows
from nearer.workers import Workers

Reader = Callable[[Sequence[Path], ReadOptions], Answers]
Notes = list[Warning | str]
Reading = tuple[Answers, Notes]

_LEAST_BYTES_TO_SHARE = 16_000_000
_SHARE_OF_A_SCRAP = 0.01  # of the largest file. It may hold no answers, so it is never read alone
_CATCHING = threading.Lock()  # a process has one record of warnings, whatever its threads


def read_on(
    workers: Workers, read: Reader, sources: Sequence[Path], options: ReadOptions
) -> Answers:
    """Workers must see the files under the same paths. Labels and details come to this process."""
    sources = [path.absolute() for path in sources]
    if isinstance(options.labels, str | PathLike):
        options = replace(options, labels=Path(options.labels).absolute())
    groups = _in_groups(files_of_answers(sources, options), workers.count)
    if len(groups) > 1:
        refuse_same_openings([path for group in groups for path in group])
        parts, notes = _read_groups(workers, read, groups, replace(options, labels=None))
        accounts = [part.account for part in parts if part.account]
        if _are_independent(accounts):
            for source in sources:
                warn_of_folders_skipped(source)
            whole = pooled(parts)
            whole = whole if options.labels is None else with_names(whole, options.labels)
            account = pooled_account(accounts, len(whole.items), whole.in_words(0))
            return _handed_over(replace(whole, account=account, is_checked=True), notes)
    (whole,), notes = _read_groups(workers, read, [sources], options)
    return _handed_over(whole, notes)


def _in_groups(files: dict[Path, bool], count: int) -> list[list[Path]]:
    """Runs of files with about as many bytes each."""
    paths = list(files)
    sizes = np.array([path.stat().st_size for path in paths])
    # Only beside the others can a table be told from notes.
    has_notes = any(files[path] and set(path.suffixes) & set(MAYBE_TABLES) for path in paths)
    if has_notes or sizes.sum() <= _LEAST_BYTES_TO_SHARE:
        return [paths]
    solid = np.flatnonzero(sizes > _SHARE_OF_A_SCRAP * sizes.max())
    homes = (np.cumsum(sizes[solid]) - sizes[solid] / 2) * count // sizes[solid].sum()
    return [list(group) for group in np.split(np.array(paths), solid[1:][np.diff(homes) > 0])]


def _are_independent(accounts: Sequence[Account]) -> bool:
    codings = {part.coding for account in accounts for part in account.parts} - {None}
    return len(codings) <= 1 and not any(account.compares_tables for account in accounts)


def _read_groups(
    workers: Workers, read: Reader, groups: Sequence[Sequence[Path]], options: ReadOptions
) -> tuple[list[Answers], Notes]:
    readings = workers.deal(_read, repeat(read), groups, repeat(options))
    pieces, parts, notes = workers.start(_rows_of, readings), [], Notes()
    for piece, (rest, shape, own) in zip(pieces, workers.run(_all_but_rows, readings), strict=True):
        rows: Any = SpreadRows(workers, [piece], [shape[0]], shape[1])
        parts.append(Answers(rows=rows, is_checked=True, **rest))
        notes += own
    return parts, notes


def _handed_over(answers: Answers, notes: Notes) -> Answers:
    for note in notes:
        warnings.warn(note, stacklevel=5)
    account = answers.account and answers.account.without_folder(f"{Path.cwd()}{os.sep}")
    return replace(answers, rows=answers.rows.evened(), account=account, is_checked=True)  # type: ignore[attr-defined]


def _read(read: Reader, paths: Sequence[Path], options: ReadOptions) -> Reading:
    if lacking := [path for path in paths if not path.exists()]:
        raise InputError(f"A worker cannot see {lacking[0]}. All must have it under that path.")
    with _CATCHING, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return read(paths, options), [warning.message for warning in caught]


def _rows_of(reading: Reading) -> Rows:
    return reading[0].rows


def _all_but_rows(reading: Reading) -> tuple[dict[str, Any], tuple[int, ...], Notes]:
    answers, notes = reading
    names = (field.name for field in fields(answers) if field.name != "rows")
    return {name: getattr(answers, name) for name in names}, answers.shape, notes
