"""The participants as the researcher sees them: their progress, their list, and erasing one."""

import json
import time
from collections import Counter
from datetime import UTC, datetime
from typing import Any, NamedTuple

from nearer.io.store.database import Database
from nearer.server.participants import PATIENCE
from nearer.server.results import ASSESSMENT, CHOOSING, FORECAST, result_named
from nearer.server.study import Study

_MOST_LISTED = 200


class _Person(NamedTuple):
    label: str
    condition: str | None
    parameters: str
    n_answers: int
    progress: float
    consented: float
    seen: float
    finished: float | None
    code: str | None  # once they have finished

    @property
    def status(self) -> str:
        if self.finished:
            return "finished"
        return "answering" if self.seen > time.time() - PATIENCE else "stopped"


def _people(study: Study, database: Database) -> list[_Person]:
    rows = database.run(
        "SELECT label, condition, parameters, n_answers, 1.0 * n_stored / length(plan), "
        "consented, seen, finished, code FROM participants ORDER BY id"
    )
    shared = study.settings.recruiting.completion_code
    return [_Person._make((*row[:-1], (shared or row[-1]) if row[-2] else None)) for row in rows]


def status_of(study: Study, text: str, database: Database) -> dict[str, Any]:
    """Return what the dashboard shows, with the people whose id or code holds `text`."""
    choosing, assessment, forecast = (
        json.loads(result_named(own, database) or "null")
        for own in (CHOOSING, ASSESSMENT, FORECAST)
    )
    flags, people = assessment.pop("flags") if assessment else {}, _people(study, database)
    wanted = text.strip().casefold()
    found = [own for own in people[::-1] if wanted in f"{own.label} {own.code or ''}".casefold()]
    listed = [
        {
            "participant": own.label,
            "condition": own.condition,
            "progress": float(own.progress),
            "status": own.status,
            "minutes": (own.seen - own.consented) / 60,
            "code": own.code,
            "flag": flags.get(own.label),
        }
        for own in sorted(found, key=lambda own: own.label not in flags)[:_MOST_LISTED]
    ]
    state, is_purging = database.one("SELECT state, n_purged < n_erased FROM study")
    query = (
        "SELECT label, n_failures FROM items WHERE n_failures > 0 AND is_asked = 1 "
        "ORDER BY n_failures DESC LIMIT 10"
    )
    return {
        "state": state,
        "is_purging": bool(is_purging),
        "unshown": database.run(query),
        "n_items": len(study.asked),
        "n_answers": sum(own.n_answers for own in people),
        "target": study.settings.design.people,
        "statuses": Counter(own.status for own in people),
        "conditions": Counter(
            own.condition for own in people if own.condition and own.status != "stopped"
        ),
        "n_found": len(found),
        "people": listed,
        "choosing": choosing,
        "assessment": assessment,
        "forecast": forecast,
    }


def people_csv(study: Study, database: Database) -> bytes:
    """Return a row for each participant, with the times, the code and the stored parameters."""
    import polars as pl

    from nearer.io.write.tidy import as_cells

    def moment(seconds: float | None) -> str | None:
        return datetime.fromtimestamp(int(seconds), UTC).isoformat() if seconds else None

    rows = []
    for own in _people(study, database):
        row = {
            "participant": own.label,
            "condition": own.condition,
            "answers": own.n_answers,
            "consented": moment(own.consented),
            "finished": moment(own.finished),
            "code": own.code,
        }
        given = json.loads(own.parameters)
        rows.append(row | {name: value for name, value in given.items() if name not in row})
    return as_cells(pl.DataFrame(rows, infer_schema_length=None)).write_csv().encode()


def erase(label: str, database: Database) -> bool:
    """Delete a participant, their answers and all that was made of those. Return if they exist."""
    query = "DELETE FROM participants WHERE label = ? RETURNING id"
    if not label.isprintable() or not (row := database.one(query, label)):
        return False
    database.run("DELETE FROM questions WHERE participant = ?", row[0])
    database.run("DELETE FROM results")
    database.run("UPDATE study SET n_erased = n_erased + 1, pool_size = 0")
    return True
