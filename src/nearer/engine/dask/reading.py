"""Reading on a cluster: each worker reads some of the files, and keeps their rows.

Where the reading of one file depends on another, one worker reads them all and shares the rows
out. So the result is that of reading in one process.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nearer.data.answers import Answers
from nearer.data.reading_log import ReadingLog, pooled_log
from nearer.data.rows import Rows
from nearer.engine.dask.answers import ClusterAnswers, fields_of
from nearer.engine.dask.cluster import Cluster
from nearer.engine.dask.rows import ClusterRows
from nearer.errors import InputError
from nearer.io.checks.duplicates import refuse_same_openings
from nearer.io.checks.numbering import count_shared_participants
from nearer.io.formats.sources import MAYBE_TABLES, notes_on_folders_skipped
from nearer.io.gathering import files_of_answers
from nearer.io.item_names import with_names
from nearer.io.options import ReadOptions
from nearer.io.pooling import pooled
from nearer.io.reading import read_sources

Reading = tuple[Answers, list[str]]

_LEAST_BYTES_TO_SHARE = 16_000_000
_SHARE_OF_A_SCRAP = 0.01  # of the largest file. It may hold no answers, so it is never read alone


def read_on(cluster: Cluster, sources: Sequence[Path], options: ReadOptions) -> Reading:
    """Read files that the workers see under the same paths. Return the answers and the notes."""
    sources = [path.absolute() for path in sources]
    if isinstance(options.labels, str | PathLike):
        options = replace(options, labels=Path(options.labels).absolute())
    groups = _in_groups(files_of_answers(sources, options), cluster.count)
    if len(groups) > 1 and not (options.where or options.separate_participants):
        refuse_same_openings([path for group in groups for path in group])
        parts, notes = _read_groups(cluster, groups, replace(options, labels=None))
        logs = [part.account for part in parts if part.account]
        if _are_independent(logs) and _agree_on_zero(parts):
            notes += [note for source in sources for note in notes_on_folders_skipped(source)]
            whole = pooled(parts)
            whole = whole if options.labels is None else with_names(whole, options.labels, notes)
            log = pooled_log(
                logs, len(whole.items), count_shared_participants(parts), whole.in_words(0)
            )
            return _handed_over(replace(whole, account=log)), notes
    (whole,), notes = _read_groups(cluster, [sources], options)
    return _handed_over(whole), notes


def _in_groups(files: dict[Path, bool], count: int) -> list[list[Path]]:
    """Split the files into `count` runs of about as many bytes each."""
    paths = list(files)
    sizes = np.array([path.stat().st_size for path in paths])
    # Only beside the others can a table be told from notes.
    has_notes = any(files[path] and set(path.suffixes) & set(MAYBE_TABLES) for path in paths)
    if has_notes or sizes.sum() <= _LEAST_BYTES_TO_SHARE:
        return [paths]
    solid = np.flatnonzero(sizes > _SHARE_OF_A_SCRAP * sizes.max())
    homes = (np.cumsum(sizes[solid]) - sizes[solid] / 2) * count // sizes[solid].sum()
    return [list(group) for group in np.split(np.array(paths), solid[1:][np.diff(homes) > 0])]


def _are_independent(accounts: Sequence[ReadingLog]) -> bool:
    codings = {part.coding for account in accounts for part in account.parts} - {None}
    return len(codings) <= 1 and not any(account.compares_tables for account in accounts)


def _agree_on_zero(parts: Sequence[Answers]) -> bool:
    """If only some have an item 0, they may count differently, which one reading finds out."""
    return len({"0" in part.items[:1].tolist() for part in parts}) == 1


def _read_groups(
    cluster: Cluster, groups: Sequence[Sequence[Path]], options: ReadOptions
) -> tuple[list[Answers], list[str]]:
    readings = cluster.deal(_read, groups, repeat(options))
    pieces, parts, notes = cluster.start(_rows_of, readings), list[Answers](), list[str]()
    for piece, (rest, shape, own) in zip(pieces, cluster.run(_all_but_rows, readings), strict=True):
        rows = ClusterRows(cluster, [piece], [shape[0]], shape[1])
        rest |= {"rows": rows, "cluster": cluster}
        parts.append(ClusterAnswers(**rest))
        notes += own
    return parts, notes


def _handed_over(answers: Any) -> Answers:
    log = answers.account and answers.account.without_folder(f"{Path.cwd()}{os.sep}")
    return replace(answers, rows=answers.rows.evened(), account=log)


def _read(paths: Sequence[Path], options: ReadOptions) -> Reading:
    if lacking := [path for path in paths if not path.exists()]:
        raise InputError(f"A worker cannot see {lacking[0]}. All must have it under that path.")
    return read_sources(paths, options)


def _rows_of(reading: Reading) -> Rows:
    return reading[0].rows


def _all_but_rows(reading: Reading) -> tuple[dict[str, Any], tuple[int, ...], list[str]]:
    answers, notes = reading
    return fields_of(answers, rows=None), answers.shape, notes
