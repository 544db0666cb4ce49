"""Which tables a user's sources hold: the right sheet of each file, and no notes or settings."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nearer.data.answers import Answers
from nearer.data.labels import is_frame, name_some
from nearer.errors import InputError
from nearer.io.checks.doubts import refuse_doubtful
from nearer.io.checks.duplicates import refuse_same_openings
from nearer.io.formats.frames import array_sheet, frame_sheet
from nearer.io.formats.parquet import as_one_sheet
from nearer.io.formats.sheets import Sheet
from nearer.io.formats.sources import (
    Found,
    PathName,
    input_files,
    notes_on_folders_skipped,
    sheets_in,
    unpacked,
)
from nearer.io.options import ReadOptions, listed
from nearer.io.reshaping.filtering import conditions_of, refuse_unmatched
from nearer.io.reshaping.reshape import reshaped
from nearer.io.store.export import answers_frame
from nearer.io.store.location import SETTINGS_NAME, is_study
from nearer.io.tables.headers import Recognised, UnknownLayoutError, recognise

_TELLING_ROWS = 100


def gather(
    sources: Sequence[Any], options: ReadOptions, notes: list[str]
) -> list[Recognised | Answers]:
    """Return the tables and `Answers` in the sources, in order.

    What is left out is added to `notes`.
    """
    entries = _entries(sources, options, notes)
    if not entries:
        raise InputError("There are no files to read.")
    conditions = conditions_of(options.where)
    if conditions and any(isinstance(entry, Answers) for entry in entries):
        raise InputError("`where` selects rows of tables. Index Answers with a mask instead.")
    tables: dict[int, list[Recognised | Answers]] = {}
    unknown: dict[int, UnknownLayoutError] = {}
    headers: list[list[str]] = []
    for number, entry in 2 * list(enumerate(entries)):  # again, with the others' headers
        if isinstance(entry, Answers):
            tables[number] = [entry]
        elif number not in tables and (headers or number not in unknown):
            siblings = headers if number in unknown else []
            try:
                found = _tables_of(entry, options, siblings, notes)
            except UnknownLayoutError as error:
                unknown[number] = error
                continue
            tables[number] = [reshaped(own, head, conditions) for own, head in found]
            headers += [names for own, _ in found if (names := own.table.names) not in headers]
    for number, why in unknown.items():
        entry = entries[number]
        if number not in tables:
            if not (tables and isinstance(entry, Found) and entry.may_be_no_table):
                why.sheets = sheets_in(entry.file) if isinstance(entry, Found) else [entry]  # type: ignore[list-item]
                raise why
            message = (
                f"{entry.file.source} was left out: it is no table of answers that nearer knows."
            )
            notes.append(message)
    refuse_unmatched(conditions)
    return [table for number in sorted(tables) for table in tables[number]]


def files_of_answers(sources: Sequence[PathName], options: ReadOptions) -> dict[Path, bool]:
    """Return `input_files`, less a file of labels that lies in one of the folders."""
    names = Path(options.labels).resolve() if isinstance(options.labels, str | PathLike) else None
    return {
        path: is_from_folder
        for path, is_from_folder in input_files(sources).items()
        if not (is_from_folder and path.resolve() == names)
    }


def _entries(
    sources: Sequence[Any], options: ReadOptions, notes: list[str]
) -> list[Found | Sheet | Answers]:
    input_files(source for source in sources if isinstance(source, str | PathLike))  # none twice
    entries: list[Found | Sheet | Answers] = []
    for number, source in enumerate(sources):
        if isinstance(source, str | PathLike):
            for path, is_from_folder in files_of_answers([source], options).items():
                if path.name == SETTINGS_NAME and is_study(path.parent):
                    entries.append(_study_sheet(path.parent))
                else:
                    entries += unpacked(path, is_from_folder=is_from_folder)
            notes += notes_on_folders_skipped(Path(source))
        elif isinstance(source, Answers):
            entries.append(source)
        elif isinstance(source, pl.LazyFrame) or is_frame(source):
            frame = source.collect() if isinstance(source, pl.LazyFrame) else source
            name = f"data frame {number}" if len(sources) > 1 else "the data frame"
            entries.append(frame_sheet(frame, name))
        elif isinstance(source, np.ndarray) and source.ndim == 2 - bool(source.dtype.names):
            entries.append(array_sheet(source))
        else:
            raise InputError(
                f"Expected a path, a data frame, a matrix or Answers, not {type(source).__name__}."
            )
    files = [entry.file for entry in entries if isinstance(entry, Found)]
    if len(files) == len(entries) and (sheet := as_one_sheet(files)):
        refuse_same_openings([Path(file.source) for file in files])
        return [sheet]
    return entries


def _tables_of(
    entry: Found | Sheet, options: ReadOptions, siblings: list[list[str]], notes: list[str]
) -> list[tuple[Recognised, pl.DataFrame]]:
    """Return the entry's tables of answers, each with its first rows."""

    def table_in(sheet: Sheet) -> tuple[Recognised, pl.DataFrame]:
        found = recognise(sheet, options, siblings)
        refuse_doubtful(found, head := found.table.head(_TELLING_ROWS), options)
        return found, head

    if isinstance(entry, Sheet):
        return [table_in(entry)]
    source, sheets = entry.file.source, sheets_in(entry.file)
    if not sheets:
        raise UnknownLayoutError(f"{source} holds no table.")
    if options.sheet is not None and sheets[0].name:
        pattern = options.sheet.casefold()
        chosen = [sheet for sheet in sheets if sheet.name.casefold() == pattern]
        chosen = chosen or [
            sheet for sheet in sheets if fnmatchcase(sheet.name.casefold(), pattern)
        ]
        if not chosen:
            raise InputError(f"{source} has no table {options.sheet!r}. It has {_names(sheets)}.")
        return list(map(table_in, chosen))
    # A matrix stands beside the others of its length, so one of them is enough.
    named = [sheet for sheet in sheets if sheet.name in listed(options.columns)]
    others = [
        sheet for sheet in sheets if sheet.name not in listed(options.votes) or not sheet.name
    ]
    sheets = named[:1] or [sheet for sheet in others if not sheet.is_minor] or sheets
    tables, errors = {}, []
    for number, sheet in enumerate(sheets):
        try:
            tables[number] = table_in(sheet)
        except UnknownLayoutError as error:
            errors.append(error)
    if len(tables) > 1:
        raise InputError(
            f"Several tables in {source} could hold answers: "
            f"{_names([sheets[at] for at in tables])}. Choose with --sheet NAME, or take all with "
            "--sheet '*'."
        )
    if not tables:
        raise errors[0]
    if errors:
        left_out = _names([sheet for at, sheet in enumerate(sheets) if at not in tables])
        notes.append(f"Left out of {source}, as no answers: {left_out}.")
    return list(tables.values())


def _names(sheets: Sequence[Sheet]) -> str:
    return name_some(np.array([sheet.name for sheet in sheets], object), most=20)


def _study_sheet(folder: Path) -> Sheet:
    return frame_sheet(
        answers_frame(folder), str(folder), lambda at: f"answer {at + 1} of {folder}"
    )
