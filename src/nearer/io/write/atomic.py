"""Writing results so that a failure or an interrupt leaves the earlier ones whole."""

import os
import secrets
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

from nearer.errors import InputError

Writer = Callable[[BinaryIO], object]


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work is done, a place that cannot or must not be written."""
    sources = [path for path in inputs if path and path.exists()]
    seen = set()
    for output in filter(None, outputs):
        target = output.resolve()  # also through a folder that does not exist yet
        if target in seen:
            raise InputError(f"Two different results would both be written to {output}.")
        seen.add(target)
        if any(path.exists() and not path.is_file() for path in (output, target)):
            raise InputError(f"Cannot write {output}: it is a folder or a device, not a file.")
        if target.exists() and any(target.samefile(source) for source in sources):
            raise InputError(f"Writing {output} would overwrite an input. Choose another place.")
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {output}: {folder} is not a writable folder.")


def write_atomically(writers: Mapping[Path, Writer]) -> None:
    """Write every file beside its place, and only then move them all in."""
    check_outputs(writers)
    writers = {path.resolve(): write for path, write in writers.items()}
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}.part") for path in writers}
    try:
        for path, write in writers.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with drafts[path].open("xb") as file:
                    write(file)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError as error:  # a full disk does not say which file it stopped
                reason = f"Cannot write {path}: {error.strerror or error}. Nothing was replaced."
                raise OSError(reason) from error
        # Ctrl-C reaches only the main thread, so it cannot part new files from old ones.
        with ThreadPoolExecutor(1) as mover:
            mover.submit(lambda: [draft.replace(path) for path, draft in drafts.items()]).result()
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
