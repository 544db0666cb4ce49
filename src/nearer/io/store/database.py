"""A connection to a study's database: SQLite in its folder, or PostgreSQL."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from nearer.errors import InputError
from nearer.io.store import schema

_SECONDS_TO_WAIT = 5  # for a lock, or for a server


class StorageError(OSError):
    """The database is full, busy or out of reach. Nothing of the transaction counts as stored."""


def marks(count: int, mark: str = "?") -> str:
    """Return the list of marks for so many values, or rows of them, in a statement."""
    return ", ".join([mark] * count)


class Database:
    """One connection, for one thread at a time. Statements mark their values with "?"."""

    tables: list[str]  # the statements that make them
    _connection: Any
    _faults: tuple[type[Exception], ...]

    def run(self, statement: str, *values: Any) -> list[Any]:
        """Execute a statement, and return any rows."""
        try:
            cursor = self._connection.execute(self._spelled(statement), values)
            return cursor.fetchall() if cursor.description else []
        except self._faults as error:
            raise self._failure(error) from error

    def one(self, statement: str, *values: Any) -> Any:
        """Return the first row of a statement, or None."""
        return next(iter(self.run(statement, *values)), None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction, beside which no process writes. Once it has ended, it is on disk."""
        try:
            self._begin()
            yield
            self._commit()
        except BaseException:
            with suppress(StorageError):
                self.run("ROLLBACK")
            raise

    def has_tables(self) -> bool:
        """Whether a study's tables exist."""
        raise NotImplementedError

    def purge(self) -> None:
        """Remove erased participants from the database's files too, unless that has been done."""
        n_erased, n_purged = self.one("SELECT n_erased, n_purged FROM study")
        if n_purged < n_erased:
            self._rewrite()
            with self.writing():
                self.run("UPDATE study SET n_purged = ? WHERE n_purged < ?", n_erased, n_erased)

    def _rewrite(self) -> None:
        raise NotImplementedError

    def _begin(self) -> None:
        raise NotImplementedError

    def _commit(self) -> None:
        self.run("COMMIT")

    def _spelled(self, statement: str) -> str:
        return statement

    def _failure(self, error: Exception) -> StorageError:
        reason = str(error).partition("\n")[0]
        return StorageError(f"The study's database cannot be used: {reason}")

    def close(self) -> None:
        """End the connection."""
        with suppress(*self._faults):
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Sqlite(Database):
    """A database in a file, which must exist."""

    tables, _faults = schema.FOR_SQLITE, (sqlite3.Error, OSError)

    def __init__(self, path: Path) -> None:
        try:
            self._path, self._file = path, path.stat().st_ino
            address = f"{path.resolve().as_uri()}?mode=rw"
            self._connection = sqlite3.connect(
                address, timeout=_SECONDS_TO_WAIT, uri=True, autocommit=True
            )
        except self._faults as error:
            raise self._failure(error) from error
        self.run("PRAGMA synchronous = FULL")
        self.run("PRAGMA secure_delete = ON")

    def has_tables(self) -> bool:
        return bool(self.one("SELECT 1 FROM sqlite_master WHERE name = 'study'"))

    def _rewrite(self) -> None:
        self._empty_the_log()  # if that cannot be done, the costly step would be in vain
        self.run("VACUUM")
        self._empty_the_log()

    def _empty_the_log(self) -> None:
        self.run("PRAGMA busy_timeout = 200")  # answers wait for as long as this does
        is_busy = self.one("PRAGMA wal_checkpoint(TRUNCATE)")[0]
        self.run(f"PRAGMA busy_timeout = {1000 * _SECONDS_TO_WAIT}")
        if is_busy:
            raise StorageError("Another program is reading the study's database.")

    def _begin(self) -> None:
        self.run("BEGIN IMMEDIATE")

    def _commit(self) -> None:
        # SQLite would go on writing to a file that was deleted, where nobody could find it again.
        if not self._path.exists() or self._path.stat().st_ino != self._file:
            raise StorageError(f"{self._path} has been moved or deleted.")
        super()._commit()


class Postgres(Database):
    """A schema of its own on a PostgreSQL server."""

    tables = schema.FOR_POSTGRES

    def __init__(self, url: str, name: str) -> None:
        try:
            import psycopg
        except ImportError as error:
            raise InputError('PostgreSQL needs nearer\'s extra: install ".[postgres]".') from error
        self._faults, self._name, wait = (psycopg.Error,), name, 1000 * _SECONDS_TO_WAIT
        try:
            self._connection = psycopg.connect(
                url,
                autocommit=True,
                connect_timeout=_SECONDS_TO_WAIT,
                tcp_user_timeout=wait,
                keepalives_idle=_SECONDS_TO_WAIT,
            )
        except psycopg.ProgrammingError:  # whose message would repeat any password
            raise InputError(
                "The database's address must look like postgresql://USER@HOST/NAME."
            ) from None
        except psycopg.Error as error:
            raise self._failure(error) from error
        settings = {
            "search_path": name,
            "synchronous_commit": "on",
            "lock_timeout": wait,
            "idle_in_transaction_session_timeout": 4 * wait,  # a frozen process must let go
        }
        for setting, value in settings.items():
            self.run("SELECT set_config(?, ?, false)", setting, str(value))

    def has_tables(self) -> bool:
        return self.one("SELECT to_regclass('study')")[0] is not None

    def _rewrite(self) -> None:
        self.run("VACUUM FULL participants, questions, results")

    def _begin(self) -> None:
        self.run("BEGIN")
        self.run("SELECT pg_advisory_xact_lock(?)", zlib.crc32(self._name.encode()))

    def _spelled(self, statement: str) -> str:
        return statement.replace("?", "%s")
