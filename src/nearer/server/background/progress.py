"""How far a study has come, and storing what was made of it."""

import json
import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

from nearer.errors import InputError
from nearer.io.store.database import Database


class Progress(NamedTuple):
    """The counts by which the background work tells whether it is up to date."""

    n_answers: int
    n_erased: int

    @classmethod
    def of(cls, database: Database) -> Progress:
        """Return those of this moment."""
        query = "SELECT (SELECT COALESCE(SUM(n_answers), 0) FROM participants), n_erased FROM study"
        return cls(*map(int, database.one(query)))

    def store(self, results: Mapping[str, Any], database: Database) -> bool:
        """Within a transaction, store bytes or JSON, unless someone has been erased meanwhile."""
        if database.one("SELECT n_erased FROM study")[0] != self.n_erased:
            return False
        for name, own in results.items():
            query = (
                "INSERT INTO results VALUES (?, ?) "
                "ON CONFLICT (name) DO UPDATE SET content = excluded.content"
            )
            database.run(query, name, own if isinstance(own, bytes) else json.dumps(own).encode())
        return True


def reason_for(error: Exception) -> str:
    """Return why a fit failed, for the dashboard. An unforeseen fault is also logged."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("nearer").error("A fit in the background failed.", exc_info=error)
    return f"The fit failed with {type(error).__name__}."
