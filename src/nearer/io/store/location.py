"""Where a study's database is, and making a new one."""

import json
import os
import secrets
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from nearer.errors import InputError
from nearer.io.store import schema
from nearer.io.store.database import Database, Postgres, Sqlite

SETTINGS_NAME, STIMULI_NAME = "study.toml", "stimuli"

_SQLITE_NAME, _POSTGRES_NAME = "study.db", "database.json"


def is_study(path: Path) -> bool:
    """Whether this is the folder of a served study."""
    return (path / SETTINGS_NAME).is_file() and any(
        (path / own).exists() for own in (_SQLITE_NAME, _POSTGRES_NAME, STIMULI_NAME)
    )


def written_settings(folder: Path) -> dict[str, Any]:
    """Return the contents of a study's study.toml."""
    try:
        return tomllib.loads((folder / SETTINGS_NAME).read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {folder / SETTINGS_NAME}: {error}. It must be saved as UTF-8, with text "
            'in straight "quotes", true and false in lower case, and / in paths.'
        ) from error


def open_database(folder: Path) -> Database:
    """Connect to the database of a study that has been served before."""
    database = _connected(folder, _place(folder))
    try:
        if not database.has_tables():
            raise InputError(f"The database of {folder} does not hold that study.")
        if (version := database.one("SELECT version FROM study")[0]) > schema.VERSION:
            raise InputError(
                f"{folder} was served by a newer nearer (schema {version}). Upgrade to open it."
            )
    except BaseException:
        database.close()
        raise
    return database


def prepare_database(folder: Path, url: str | None) -> None:
    """Make a study's database if it has none: on the server at `url`, or else in its folder.

    A `url` for a study that is on a server already replaces the remembered one.
    """
    if url and not url.startswith(("postgresql://", "postgres://")):
        raise InputError("--database takes an address such as postgresql://USER@HOST/NAME.")
    if place := _place(folder):
        if url and url != place["url"]:
            with Postgres(url, place["schema"]) as database:
                if not database.has_tables():
                    raise InputError(f"The answers of {folder} are in another database than that.")
            _draft(folder, place | {"url": url}).replace(folder / _POSTGRES_NAME)
    elif (path := folder / _SQLITE_NAME).exists() and url:
        raise InputError(
            f"{folder} keeps its answers in {path}. Only a new study can take --database."
        )
    elif url:
        place = {"url": url, "schema": f"nearer_{secrets.token_hex(6)}"}
        with Postgres(url, place["schema"]) as database:
            database.run(f"CREATE SCHEMA {place['schema']}")
            _make_tables(database)
        with suppress(FileExistsError):  # another process was first, and its schema holds
            (folder / _POSTGRES_NAME).hardlink_to(draft := _draft(folder, place))
        draft.unlink()
    else:
        if not path.exists():
            path.touch(0o600)  # it will hold participants' ids
        with Sqlite(path) as database:
            database.run("PRAGMA journal_mode = WAL")
            _make_tables(database)


def _make_tables(database: Database) -> None:
    with database.writing():
        if not database.has_tables():
            for statement in database.tables:
                database.run(statement)
            values = schema.VERSION, secrets.token_urlsafe(24), secrets.token_hex(6)
            database.run("INSERT INTO study (version, secret, mark) VALUES (?, ?, ?)", *values)


def _place(folder: Path) -> dict[str, str] | None:
    path = folder / _POSTGRES_NAME
    return json.loads(path.read_bytes()) if path.exists() else None


def _connected(folder: Path, place: dict[str, str] | None) -> Database:
    return Postgres(place["url"], place["schema"]) if place else Sqlite(folder / _SQLITE_NAME)


def _draft(folder: Path, place: dict[str, str]) -> Path:
    """Write the place to a file that only its owner can read, as it may hold a password."""
    (path := folder / f".{os.getpid()}.part").touch(0o600)
    path.write_text(json.dumps(place))
    return path
