"""Handing out questions."""

import logging
import time
from random import Random
from typing import Any

from starlette.exceptions import HTTPException

from nearer.data.kinds import Kind, kind_named
from nearer.design import sessions
from nearer.design.sessions import Question
from nearer.io.store.database import Database, marks
from nearer.server.participants import PAUSED, Participant, holder_of
from nearer.server.pool import take_from_the_pool
from nearer.server.stimuli import stored_items
from nearer.server.study import Study
from nearer.server.transactions import unavailable

_SAMPLERS = {
    sessions.PRACTICE: "practice",
    sessions.CHECK: "check",
    sessions.VALIDATION: "validation",
}
_random = Random()


def open_questions(
    study: Study, token: str, count: int, database: Database
) -> list[dict[str, Any]]:
    """Return a participant's next unanswered questions. Asking again gives the same ones."""
    participant = holder_of(token, database)
    if participant.state == "paused" and participant.n_stored < len(participant.plan):
        raise unavailable(PAUSED)
    rows, n_open = [], participant.n_given - participant.n_stored
    if n_open:
        query = (
            "SELECT id, kind, items, sampler FROM questions "
            "WHERE participant = ? AND choice IS NULL ORDER BY id LIMIT ?"
        )
        rows = database.run(query, participant.id, count)
    if places := range(participant.n_given, len(participant.plan))[: count - len(rows)]:
        rows += _new_questions(study, participant, places, database)
    return [_shown(study, database, *row) for row in rows]


def _new_questions(
    study: Study, participant: Participant, places: range, database: Database
) -> list[Any]:
    """Store the questions for these places in a participant's plan, and return their rows."""
    design, questions = study.settings.design, list[tuple[Question, str, str | None]]()
    is_chosen = [
        participant.plan[place] == sessions.ORDINARY and _random.random() >= design.random_share
        for place in places
    ]
    pool = take_from_the_pool(design.asked_kind, sum(is_chosen), database)
    for place, wants_one in zip(places, is_chosen, strict=True):
        if wants_one and pool:
            reserved, question = pool.popitem()
            questions.append((question, "adaptive", reserved))
        else:
            questions.append((*_unchosen(study, participant, place), None))
    query = "UPDATE participants SET n_given = n_given + ?, seen = ? WHERE id = ?"
    database.run(query, len(places), time.time(), participant.id)
    return _stored(design.asked_kind, participant, questions, database)


def replace_question(
    study: Study, token: str, number: int, position: int, database: Database
) -> dict[str, Any]:
    """Return another question for an open one whose item at `position` a browser could not show."""
    participant, kind = holder_of(token, database), study.settings.design.asked_kind
    query = (
        "SELECT items, sampler FROM questions WHERE id = ? AND participant = ? AND choice IS NULL"
    )
    if not (row := database.one(query, number, participant.id)) or position > row[0].count(","):
        raise HTTPException(404, "You have no such open question, or it has no such item.")
    broken, sampler = int(row[0].split(",")[position]), row[1]
    query = "UPDATE items SET n_failures = n_failures + 1 WHERE id = ? RETURNING label, n_failures"
    label, n_failures = database.one(query, broken)
    if n_failures == 1:
        logging.getLogger("nearer").warning("A participant's browser could not show %r.", label)
    if len(others := [own for own in study.asked if own != broken]) < kind.width:
        raise HTTPException(409, "This browser cannot show the items. Please tell the researcher.")
    if sampler == "check":
        question = sessions.check_question(kind, others, _random)
    else:
        question = _random.sample(others, kind.width)
    sampler = sampler if sampler in ("check", "practice") else "random"
    database.run("DELETE FROM questions WHERE id = ?", number)
    (row,) = _stored(kind, participant, [(question, sampler, None)], database)
    return _shown(study, database, *row)


def _stored(
    kind: Kind,
    participant: Participant,
    questions: list[tuple[Question, str, str | None]],
    database: Database,
) -> list[Any]:
    """Store questions, each with its sampler and any key that reserves it. Return their rows."""
    values = list[Any]()
    for question, sampler, reserved in questions:
        items = ",".join(map(str, sessions.on_random_sides(kind, question, _random)))
        values += participant.id, str(kind), items, sampler, reserved
    query = (
        "INSERT INTO questions (participant, kind, items, sampler, reserved) VALUES "
        f"{marks(len(questions), '(?, ?, ?, ?, ?)')} RETURNING id, kind, items, sampler"
    )
    return sorted(database.run(query, *values))


def _unchosen(study: Study, participant: Participant, place: int) -> tuple[Question, str]:
    """Return a question for this place in a participant's plan, and its sampler."""
    kind, role = study.settings.design.asked_kind, participant.plan[place]
    if role == sessions.CHECK:
        question = sessions.check_question(kind, study.asked, _random)
    elif role == sessions.VALIDATION:
        order = Random(participant.token).sample(study.validation, len(study.validation))
        question = order[participant.plan.count(role, 0, place) % len(order)]
    else:
        question = _random.sample(study.asked, kind.width)
    return question, _SAMPLERS.get(role, "random")


def _shown(
    study: Study, database: Database, number: int, kind: str, items: str, sampler: str
) -> dict[str, Any]:
    ids = list(map(int, items.split(",")))
    if not all(own in study.items for own in ids):  # another server has added items
        study.items.update({own.id: own for own in stored_items(database)})
    question = {
        "id": number,
        "kind": kind,
        "items": [study.items[own].shown for own in ids],
        "picks": kind_named(kind).n_picks,
    }
    return question | {"practice": True} if sampler == "practice" else question
