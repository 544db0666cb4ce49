"""A folder of results. Its summary lists what nearer wrote there, and nothing else is touched."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from nearer.errors import InputError
from nearer.io.write.atomic import Writer, check_outputs, write_atomically
from nearer.io.write.model_file import MODEL_NAME, SavedModel, model_path, write_model
from nearer.io.write.tidy import points_table

SUMMARY_NAME, EMBEDDING_NAME = "summary.json", "embedding.csv"

_ALWAYS = (EMBEDDING_NAME, SUMMARY_NAME, MODEL_NAME)


def check_folder(folder: Path, names: Iterable[str] = (), inputs: Iterable[Path] = ()) -> None:
    """Raise `InputError` if writing these results would replace an input, or a file that
    is not nearer's.
    """
    names, ours = list(dict.fromkeys([*_ALWAYS, *names])), _written_earlier(folder)
    check_outputs([folder / name for name in names], inputs)
    for name in names:
        if name not in ours and (folder / name).exists():
            raise InputError(
                f"{folder / name} is not from an earlier fit, and would be overwritten. "
                "Move it, or choose another folder."
            )


def write_folder(
    folder: Path,
    model: SavedModel,
    summary: dict[str, Any],
    writers: Mapping[str, Writer],
    known: Iterable[str] = (),
) -> list[Path]:
    """Write the results and return their paths.

    Earlier ones with `known` names that are not renewed are removed.
    """
    check_folder(folder, writers)
    stale = (_written_earlier(folder) & set(known)) - set(writers)
    fitted = model.fit.map
    writers = {
        EMBEDDING_NAME: points_table(fitted.items, fitted.points).write_csv,
        MODEL_NAME: partial(write_model, model),
        **writers,
    }
    text = json.dumps(summary | {"outputs": list(writers)}, indent=2) + "\n"
    files = {folder / name: writer for name, writer in writers.items()}
    files[folder / SUMMARY_NAME] = lambda file: file.write(text.encode())
    write_atomically(files)
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    return list(files)


def results_beside(model: Path) -> list[Path]:
    """A model's file, and what was written with it."""
    path = model_path(model)
    return [path, *(path.parent / name for name in _written_earlier(path.parent))]


def holds_more_than_a_map(folder: Path) -> bool:
    """Whether the folder has the results of a fit, beyond an embedding and its model."""
    return bool(_written_earlier(folder) - set(_ALWAYS))


def _written_earlier(folder: Path) -> set[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return {SUMMARY_NAME, *json.loads((folder / SUMMARY_NAME).read_bytes())["outputs"]}
    return set()
