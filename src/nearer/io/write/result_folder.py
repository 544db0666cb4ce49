"""A folder of results. Its summary lists what nearer wrote there, and nothing else is touched."""

import itertools
import json
import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from nearer.data.reading_log import ReadingLog
from nearer.errors import InputError
from nearer.io.formats.sources import input_files
from nearer.io.write.atomic import Writer, check_outputs, write_atomically
from nearer.io.write.model_file import MODEL_NAME, SavedModel, model_path, write_model
from nearer.io.write.tidy import embedding_table

SUMMARY_NAME, EMBEDDING_NAME, PARTICIPANTS_NAME = (
    "summary.json",
    "embedding.csv",
    "participants.csv",
)

MODELS_IDS = f"model.{PARTICIPANTS_NAME}"  # for a model that needs them, without that table

SCALE_NAME = "scale.csv"

_ALWAYS = (EMBEDDING_NAME, SUMMARY_NAME, MODEL_NAME)


class Origin(NamedTuple):
    """Where a run's answers came from."""

    paths: Sequence[Path] = ()
    selection: Any = None  # which of their sheets and rows, if not all

    def checksum(self, folder: Path) -> str | None:
        """Return a checksum of it as seen from a folder of results, or None without paths."""
        base = folder.resolve()
        # On Windows there is no relative path to another drive.
        places = sorted(
            os.path.relpath(path, base if path.drive == base.drive else path.anchor)
            for path in map(Path.resolve, self.paths)
        )
        return (
            f"{zlib.crc32(json.dumps([places, self.selection]).encode()):08x}" if places else None
        )


def check_folder(folder: Path, names: Iterable[str] = (), inputs: Iterable[Path] = ()) -> None:
    """Raise `InputError` if writing these results would replace an input, or a file that
    is not nearer's.
    """
    names, ours = list(dict.fromkeys([*_ALWAYS, *names])), _written_earlier(folder)
    if SCALE_NAME in ours and SCALE_NAME not in names:
        raise InputError(f"{folder} holds the results of `nearer scale`. Choose another folder.")
    check_outputs([folder / name for name in names], inputs)
    for name in names:
        if name not in ours and (folder / name).exists():
            raise InputError(
                f"{folder / name} is not from an earlier fit, and would be overwritten. "
                "Move it, or choose another folder."
            )


def model_writers(model: SavedModel) -> dict[str, Writer]:
    """Return what writes a model and its embedding, by the file's name."""
    return {
        EMBEDDING_NAME: embedding_table(model.fit).write_csv,
        MODEL_NAME: partial(write_model, model),
    }


def write_folder(
    folder: Path,
    summary: dict[str, Any],
    writers: Mapping[str, Writer],
    known: Iterable[str],
    origin: Origin,
) -> list[Path]:
    """Write the results and return their paths.

    Earlier ones with `known` names that are not renewed are removed.
    """
    check_folder(folder, writers)
    stale = (_written_earlier(folder) & set(known)) - set(writers)
    summary = summary | {"sources_checksum": origin.checksum(folder)}
    text = json.dumps(summary | {"outputs": list(writers)}, indent=2) + "\n"
    files = {folder / name: writer for name, writer in writers.items()}
    files[folder / SUMMARY_NAME] = lambda file: file.write(text.encode())
    write_atomically(files, [folder / name for name in stale])
    return list(files)


def results_beside(model: Path) -> list[Path]:
    """A model's file, and what was written with it."""
    path = model_path(model)
    return [path, *(path.parent / name for name in _written_earlier(path.parent))]


def holds_a_model(folder: Path) -> bool:
    """Whether the folder has the results of a fit, or of placing items."""
    return MODEL_NAME in _written_earlier(folder)


def holds_more_than_a_map(folder: Path) -> bool:
    """Whether the folder has the results of a fit, beyond an embedding and its model."""
    return bool(_written_earlier(folder) - {*_ALWAYS, MODELS_IDS})


def default_folder(name: str, origin: Origin, update: Path | None = None) -> Path:
    """Return the folder of this name, or one with a number if it holds other answers' results.

    The folder of the model to `update` counts as these answers' own.
    """
    for number in itertools.count(1):
        folder = Path(name if number == 1 else f"{name}-{number}")
        summary, mark = summary_in(folder), origin.checksum(folder)
        is_update = update is not None and model_path(update).parent.resolve() == folder.resolve()
        if not summary or is_update or summary.get("sources_checksum") == mark:
            break
    return folder


def summary_in(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads((folder / SUMMARY_NAME).read_bytes())
        return summary | {"outputs": list(summary["outputs"])}
    return {}


def _written_earlier(folder: Path) -> set[str]:
    summary = summary_in(folder)
    return {SUMMARY_NAME, *map(str, summary["outputs"])} if summary else set()


def files_used(origin: Origin, account: ReadingLog | None) -> list[str]:
    """Return the names of the inputs that gave answers. Others may name someone who is left out."""
    parts = account.parts if account else ()
    unused = {Path(own.source).name for own in parts if own.answers.start == own.answers.stop}
    return [path.name for path in input_files(origin.paths) if path.name not in unused]
