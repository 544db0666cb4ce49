"""Handing out questions, and storing their answers."""

import time
from array import array
from collections.abc import Iterator
from functools import lru_cache
from random import Random
from typing import Any

from starlette.exceptions import HTTPException

from nearer.data.kinds import kind_named
from nearer.design import sessions
from nearer.design.sessions import Question
from nearer.io.store.database import Database
from nearer.server.participants import PAUSED, Participant, holder_of
from nearer.server.results import POOL
from nearer.server.stimuli import stored_items
from nearer.server.study import Study
from nearer.server.transactions import unavailable

_SAMPLERS = {
    sessions.PRACTICE: "practice",
    sessions.CHECK: "check",
    sessions.VALIDATION: "validation",
}
_random, _kind_named = Random(), lru_cache(kind_named)


def open_questions(
    study: Study, token: str, count: int, database: Database
) -> list[dict[str, Any]]:
    """Return a participant's next unanswered questions. Asking again gives the same ones."""
    participant = holder_of(token, database)
    state, pool_kind, pool_size, pool_used = database.one(
        "SELECT state, pool_kind, pool_size, pool_used FROM study"
    )
    if state == "paused" and participant.n_stored < len(participant.plan):
        raise unavailable(PAUSED)
    query = (
        "SELECT id, kind, items, sampler FROM questions "
        "WHERE participant = ? AND choice IS NULL ORDER BY id LIMIT ?"
    )
    rows = database.run(query, participant.id, count)
    if roles := participant.plan[participant.n_given :][: count - len(rows)]:
        design = study.settings.design
        is_chosen = [
            role == sessions.ORDINARY and _random.random() >= design.random_share for role in roles
        ]
        n_taken = (
            min(sum(is_chosen), pool_size - pool_used) if pool_kind == str(design.asked_kind) else 0
        )
        pool = _from_the_pool(study, pool_used, n_taken, database)
        for place, wants_one in enumerate(is_chosen, participant.n_given):
            chosen = next(pool, None) if wants_one else None
            rows.append(
                (chosen and _given(study, participant, chosen, "adaptive", database))
                or _given(study, participant, *_unchosen(study, participant, place), database)
            )
        query = "UPDATE participants SET n_given = n_given + ?, seen = ? WHERE id = ?"
        database.run(query, len(roles), time.time(), participant.id)
    return [_shown(study, database, *row) for row in rows]


def _from_the_pool(study: Study, first: int, count: int, database: Database) -> Iterator[Question]:
    if count <= 0:
        return iter(())
    width = study.settings.design.asked_kind.width
    database.run("UPDATE study SET pool_used = pool_used + ?", count)
    query = (
        "SELECT substr(content, CAST(? AS INTEGER), CAST(? AS INTEGER)) FROM results WHERE name = ?"
    )
    items = array(
        "i", database.one(query, 1 + 4 * width * first, 4 * width * count, POOL)[0]
    ).tolist()
    return (items[begin : begin + width] for begin in range(0, len(items), width))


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


def _given(
    study: Study, participant: Participant, question: Question, sampler: str, database: Database
) -> Any:
    """Store a question and return its row, or None if it is a chosen one that someone has open."""
    kind = study.settings.design.asked_kind
    reserved = (
        f"{kind} {_text(sessions.in_fixed_order(kind, question))}"
        if sampler == "adaptive"
        else None
    )
    return database.one(
        "INSERT INTO questions (participant, kind, items, sampler, reserved) VALUES (?, ?, ?, ?, "
        "?) ON CONFLICT DO NOTHING RETURNING id, kind, items, sampler",
        participant.id,
        str(kind),
        _text(sessions.on_random_sides(kind, question, _random)),
        sampler,
        reserved,
    )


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
        "picks": _kind_named(kind).n_picks,
    }
    return question | {"practice": True} if sampler == "practice" else question


def store_answer(
    token: str, number: int, choice: list[int], seconds: float | None, database: Database
) -> None:
    """Store an answer to one of the participant's own questions. The same again changes nothing."""
    row = database.one(
        "SELECT participant, kind, sampler, choice FROM questions JOIN participants ON "
        "participants.id = participant WHERE questions.id = ? AND token = ?",
        number,
        token,
    )
    if not row:
        holder_of(token, database)
        raise HTTPException(404, "You were given no such question.")
    participant, name, sampler, earlier = row
    kind = _kind_named(name)
    if kind.family == "rank" and sorted(choice) == list(range(kind.n_options)):
        choice = choice[:-1]  # a whole ranking, whose last place follows from the others
    if not len(choice) == len(set(choice) & set(range(kind.n_options))) == kind.n_picks:
        raise HTTPException(
            400,
            f"choice must hold {kind.n_picks} of the positions 0 to {kind.n_options - 1}, none "
            "twice.",
        )
    picks = _text(sorted(choice) if kind.is_unordered else choice)
    if earlier is not None:
        if earlier != picks:
            raise HTTPException(409, "This question has another answer already, which stands.")
        return
    now = time.time()
    query = (
        "UPDATE questions SET choice = ?, seconds = ?, answered = ?, reserved = NULL WHERE id = ?"
    )
    database.run(query, picks, seconds, now, number)
    database.run(
        "UPDATE participants SET n_stored = n_stored + 1, n_answers = n_answers + ?, seen = ?, "
        "finished = CASE WHEN n_stored + 1 = length(plan) THEN ? END WHERE id = ?",
        int(sampler not in ("practice", "check")),
        now,
        now,
        participant,
    )


def _text(numbers: list[int]) -> str:
    return ",".join(map(str, numbers))
