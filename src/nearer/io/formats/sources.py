"""From what a user hands over to sheets: folders, archives, and the reader for each format."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from nearer.data.labels import name_some, sort_naturally
from nearer.errors import InputError
from nearer.io.formats import delimited, matrices, parquet, records
from nearer.io.formats.files import File, gunzipped, is_table, refuse_oversized, unzipped
from nearer.io.formats.sheets import Sheet
from nearer.io.store.location import SETTINGS_NAME, is_study

PathName = str | PathLike[str]


def _excel_sheets(file: File) -> list[Sheet]:
    return import_module("nearer.io.formats.excel").sheets(file)


_READERS: dict[str, Callable[[File], list[Sheet]]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat"), delimited.sheets),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _excel_sheets),
    **dict.fromkeys(parquet.SUFFIXES, parquet.sheets),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), records.sheets),
    **dict.fromkeys((".npy", ".npz"), matrices.numpy_sheets),
    ".mat": matrices.matlab_sheets,
}
# A folder of answers often holds notes or settings with these endings.
MAYBE_TABLES = (".txt", ".dat", ".json")


class Found(NamedTuple):
    """A file, and whether it may be left out if it turns out to hold no answers."""

    file: File
    may_be_no_table: bool


def input_files(sources: Iterable[PathName]) -> dict[Path, bool]:
    """Return the files in the sources, each with whether it was only found in a folder."""
    files: dict[Path, bool] = {}
    seen = set()
    for path in map(Path, sources):
        for file in _tables_in(path) if path.is_dir() else [path]:
            if file.resolve() in seen:
                raise InputError(f"{file} is given twice, which would count its answers twice.")
            seen.add(file.resolve())
            files[file] = file != path
    return files


def _tables_in(folder: Path) -> list[Path]:
    """Return a folder's tables, or if it has none, those of the folders within it.

    A served study's settings stand for its answers.
    """
    if is_study(folder):
        return [folder / SETTINGS_NAME]
    if not (names := _table_names(folder, "*") or _table_names(folder, "**/*")):
        raise InputError(f"The folder {folder} has no files that end in {', '.join(_READERS)}.")
    return [folder / name for name in names]


def _table_names(folder: Path, pattern: str) -> list[str]:
    paths = (path.relative_to(folder) for path in folder.glob(pattern) if path.is_file())
    suffixes = {*_READERS, ".gz", ".zip"}
    return sort_naturally([str(path) for path in paths if is_table(PurePosixPath(path), suffixes)])


def notes_on_folders_skipped(path: Path) -> list[str]:
    """Return a note if the path is a folder whose inner folders hold tables that are not read."""
    if (
        path.is_dir()
        and not is_study(path)
        and (within := _table_names(path, "*/*"))
        and _table_names(path, "*")
    ):
        skipped = np.unique([Path(name).parts[0] for name in within])
        return [f"Folders within {path} were not read: {name_some(skipped)}."]
    return []


def unpacked(path: Path, *, is_from_folder: bool) -> Iterator[Found]:
    """Yield the file at the path, or the tables that it holds if it is an archive."""
    files = [File.at(path)]
    if files[0].suffix == ".zip":
        members = {member.name: member for member in unzipped(files[0], {*_READERS, ".gz"})}
        if not members:
            raise InputError(f"{path} holds no files that end in {', '.join(_READERS)}.")
        files, is_from_folder = [members[name] for name in sort_naturally(list(members))], True
    n_bytes = 0
    for file in files:
        plain = gunzipped(file) if file.suffix == ".gz" else file
        if len(files) > 1:
            n_bytes += len(plain.view())
            refuse_oversized(file, n_bytes, path.stat().st_size)
        yield Found(plain, is_from_folder and plain.suffix in MAYBE_TABLES)


def sheets_in(file: File) -> list[Sheet]:
    """Return the sheets of a file, read as its ending says."""
    if not len(file.view()):
        raise InputError(f"{file.source} is empty.")
    return reader_for(file)(file)


def reader_for(file: File) -> Callable[[File], list[Sheet]]:
    """Return the reader for the file's ending. An unknown one is taken for text."""
    return _READERS.get(file.suffix, delimited.sheets)
