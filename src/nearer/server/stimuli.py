"""A study's items. It keeps its own copy of each file, so that none changes under the answers."""

import hashlib
import secrets
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearer.data.labels import as_text, name_some
from nearer.errors import InputError
from nearer.io.images import SUFFIXES, read_image
from nearer.io.item_list import as_items, notes_on_heading
from nearer.io.media import MEDIA_TYPES, NOT_IN_BROWSERS, files_in
from nearer.io.store.database import Database
from nearer.io.store.location import STIMULI_NAME
from nearer.io.write.atomic import write_atomically

MAX_ITEMS, MAX_FILE_BYTES, MAX_TEXT = 100_000, 200 << 20, 5000

_SLOW_BYTES = 3 << 20


class Item(NamedTuple):
    """An item as the server knows it."""

    id: int
    label: str
    digest: str | None  # of its file. A text has none
    address: str  # random, so that it tells nothing of the label
    is_asked: bool

    @property
    def media_type(self) -> str:
        """That of its file."""
        return MEDIA_TYPES[Path(self.label).suffix.lower()]

    @property
    def shown(self) -> dict[str, str]:
        """What the API says of it."""
        if self.digest is None:
            return {"text": self.label}
        return {"url": f"/stimuli/{self.address}", "type": self.media_type.partition("/")[0]}


def stored_items(database: Database) -> list[Item]:
    """Return every item that the study has or had."""
    return [
        Item(*row)
        for row in database.run(f"SELECT {', '.join(Item._fields)} FROM items ORDER BY id")
    ]


def file_at(address: str, database: Database) -> Item | None:
    """Return the item whose file has this address, if there is one."""
    query = f"SELECT {', '.join(Item._fields)} FROM items WHERE address = ? AND digest IS NOT NULL"
    row = database.one(query, address) if address.isalnum() else None
    return row and Item(*row)


def items_in(source: Path, notes: list[str]) -> dict[str, str | None]:
    """Return the label of each item in a folder or a list, with the digest of any file."""
    if not source.exists():
        raise InputError(f"There is no folder or file {source}.")
    if not source.is_dir():
        labels = list(map(as_text, as_items(source).tolist()))
        _refuse_too_many(labels, source)
        if long := [own for own in labels if len(own) > MAX_TEXT]:
            raise InputError(
                f"A text may have {MAX_TEXT:,} characters, and {long[0][:40]!r} in {source} has "
                "more."
            )
        notes += notes_on_heading(source, labels)
        return dict.fromkeys(labels)
    if others := files_in(source, NOT_IN_BROWSERS):
        raise InputError(
            f"Not all browsers can show {_some(others)} in {source}. Save pictures as PNG or "
            "JPEG, sounds as WAV or MP3, and videos as MP4."
        )
    if not (paths := files_in(source, MEDIA_TYPES)):
        raise InputError(
            f"{source} has no pictures, sounds or videos. For texts, give a file with one on each "
            "line."
        )
    _refuse_too_many(paths, source)
    if unfit := [path for path in paths if not 0 < path.stat().st_size <= MAX_FILE_BYTES]:
        raise InputError(
            f"A stimulus must not be empty or over {MAX_FILE_BYTES >> 20} MiB, as {_some(unfit)} "
            "is."
        )
    if slow := [path for path in paths if path.stat().st_size > _SLOW_BYTES]:
        notes.append(
            f"These files have over {_SLOW_BYTES >> 20} MiB, and may keep participants waiting: "
            f"{_some(slow)}."
        )
    return {path.relative_to(source).as_posix(): _digest(path) for path in paths}


def refuse_damaged(source: Path, labels: list[str]) -> None:
    """Raise `InputError` if one of these files is a picture that cannot be read."""
    for label in labels:
        if Path(label).suffix.lower() in SUFFIXES and source.is_dir():
            read_image(source / label, 32)


def update_items(
    database: Database, folder: Path, source: Path, wanted: dict[str, str | None]
) -> list[str]:
    """Make the `wanted` items of the source those that the study asks about. Return any notes."""
    known = {own.label: own for own in stored_items(database)}
    changed = [label for label in wanted if label in known and known[label].digest != wanted[label]]
    if shown := [label for label in changed if _was_shown(database, known[label])]:
        raise InputError(
            f"Participants have been shown {name_some(np.array(shown, object))}, which {source} "
            f"now has with other content. Put it back from {folder / STIMULI_NAME}, or give the "
            "new one another name."
        )
    new = [label for label in wanted if label not in known]
    refuse_damaged(source, new + changed)
    for label, digest in wanted.items():
        copy = folder / STIMULI_NAME / label
        if digest and not (copy.exists() and _digest(copy) == digest):
            keep_copy(source / label, copy)
    gone = [own.label for own in known.values() if own.is_asked and own.label not in wanted]
    back = [own.label for own in known.values() if not own.is_asked and own.label in wanted]
    with database.writing():
        stored = {own.label for own in stored_items(database)}  # another server may be starting
        for label in new:
            if label not in stored:
                query = "INSERT INTO items (digest, address, label, is_asked) VALUES (?, ?, ?, 1)"
                database.run(query, wanted[label], secrets.token_hex(16), label)
        for label in changed:
            query = "UPDATE items SET digest = ?, address = ?, n_failures = 0 WHERE label = ?"
            database.run(query, wanted[label], secrets.token_hex(16), label)
        for label in (*gone, *back):
            database.run(
                "UPDATE items SET is_asked = ? WHERE label = ?", int(label in wanted), label
            )
        if gone:
            database.run("UPDATE study SET pool_size = 0")
    changes = (
        ("These items are new", new if known else []),
        ("These are no longer asked about, though their answers stay", gone),
    )
    return [f"{what}: {name_some(np.array(labels, object))}." for what, labels in changes if labels]


def keep_copy(source: Path, copy: Path) -> None:
    """Copy a file, so that the copy is either whole or not there."""
    with source.open("rb") as original:
        write_atomically({copy: partial(shutil.copyfileobj, original)})


def refuse_altered_copies(database: Database, folder: Path) -> None:
    """Raise `InputError` unless the study's own copies are the files that it began with."""
    for item in stored_items(database):
        path = folder / STIMULI_NAME / item.label
        if item.digest and item.is_asked and not (path.exists() and _digest(path) == item.digest):
            raise InputError(
                f"{path} is missing, or is not the file that participants were shown. Put that "
                "back."
            )


def _was_shown(database: Database, item: Item) -> bool:
    return bool(
        database.one(
            "SELECT 1 FROM questions WHERE ',' || items || ',' LIKE ? LIMIT 1", f"%,{item.id},%"
        )
    )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _refuse_too_many(items: list[str] | list[Path], source: Path) -> None:
    if len(items) > MAX_ITEMS:
        raise InputError(
            f"{source} has {len(items):,} items. A served study may have {MAX_ITEMS:,}."
        )


def _some(paths: list[Path]) -> str:
    return name_some(np.array([path.name for path in paths], object), 3)
