"""Writing results so that a failure or an interrupt leaves the earlier ones whole."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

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


def write_atomically(writers: Mapping[Path, Writer], outdated: Iterable[Path] = ()) -> None:
    """Write the files and remove the `outdated` ones, or else change none of them."""
    check_outputs(writers)
    drafts: dict[Path, Path | None] = {path.resolve(): _beside(path) for path in writers}
    try:
        for path, write in writers.items():
            (draft := cast(Path, drafts[path.resolve()])).parent.mkdir(parents=True, exist_ok=True)
            with _naming(path), draft.open("xb") as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
        # Ctrl-C reaches only the main thread, so it cannot part new files from old ones.
        with ThreadPoolExecutor(1) as mover:
            mover.submit(_move_in, dict.fromkeys(outdated) | drafts).result()
    finally:
        for draft in filter(None, drafts.values()):
            draft.unlink(missing_ok=True)


def _move_in(drafts: Mapping[Path, Path | None]) -> None:
    """Put each draft in its place, where None removes the file. If one fails, undo the others."""
    copies = {path: _beside(path) for path in list(drafts)[:-1] if path.is_file()}
    done = []
    try:
        for path, copy in copies.items():
            with _naming(path):
                shutil.copy2(path, copy)
        for path, draft in drafts.items():
            with _naming(path):
                draft.replace(path) if draft else path.unlink(missing_ok=True)
            done.append(path)
    except OSError:
        for path in done:
            copies[path].replace(path) if path in copies else path.unlink(missing_ok=True)
        raise
    finally:
        for copy in copies.values():
            copy.unlink(missing_ok=True)


def _beside(path: Path) -> Path:
    return path.resolve().with_name(f".{path.name}.{secrets.token_hex(4)}.part")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Name the file in any error. A full disk does not say which one it stopped."""
    try:
        yield
    except OSError as error:
        advice = " If another program has it open, close it." * isinstance(error, PermissionError)
        reason = f"Cannot write {path}: {error.strerror or error}. Nothing was replaced.{advice}"
        raise OSError(reason) from error
