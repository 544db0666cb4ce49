"""Storing answers. Those that arrive together take three statements in all."""

import time
from collections import Counter
from typing import NamedTuple

from starlette.exceptions import HTTPException

from nearer.data.kinds import kind_named
from nearer.io.store.database import Database, marks
from nearer.server.participants import holder_of


class Answer(NamedTuple):
    """What a participant sent."""

    token: str
    question: int
    choice: list[int]
    seconds: float | None


def store_answers(answers: list[Answer], database: Database) -> list[HTTPException | None]:
    """Store each answer to a participant's own question, or return why it is refused.

    The same answer again changes nothing.
    """
    rows = database.run(
        "SELECT questions.id, token, participant, kind, sampler, choice FROM questions "
        "JOIN participants ON participants.id = participant "
        f"WHERE questions.id IN ({marks(len(answers))})",
        *(own.question for own in answers),
    )
    asked = {(number, token): others for number, token, *others in rows}
    refusals, new = list[HTTPException | None](), dict[int, tuple[str, float | None]]()
    n_stored, n_counted = Counter[int](), Counter[int]()
    for token, number, choice, seconds in answers:
        try:
            if (number, token) not in asked:
                holder_of(token, database)
                raise HTTPException(404, "You were given no such question.")
            participant, kind, sampler, earlier = asked[number, token]
            picks = _checked(kind, choice)
            if earlier is None:
                asked[number, token][-1], new[number] = picks, (picks, seconds)
                n_stored[participant] += 1
                n_counted[participant] += sampler not in ("practice", "check")
            elif earlier != picks:
                raise HTTPException(409, "This question has another answer already, which stands.")
            refusals.append(None)
        except HTTPException as refusal:
            refusals.append(refusal.with_traceback(None))
    if new:
        now = time.time()
        database.run(
            "UPDATE questions SET choice = column2, seconds = CAST(column3 AS DOUBLE PRECISION), "
            "answered = ?, reserved = NULL "
            f"FROM (VALUES {marks(len(new), '(?, ?, ?)')}) AS new WHERE id = column1",
            now,
            *(value for number, own in new.items() for value in (number, *own)),
        )
        database.run(
            "UPDATE participants SET n_stored = n_stored + column2, "
            "n_answers = n_answers + column3, seen = ?, "
            "finished = CASE WHEN n_stored + column2 = length(plan) THEN ? END "
            f"FROM (VALUES {marks(len(n_stored), '(?, ?, ?)')}) AS new WHERE id = column1",
            now,
            now,
            *(value for who in n_stored for value in (who, n_stored[who], n_counted[who])),
        )
    return refusals


def _checked(name: str, choice: list[int]) -> str:
    """Return the picks as they are stored, or raise a refusal if this kind has no such answer."""
    kind = kind_named(name)
    if kind.family == "rank" and sorted(choice) == list(range(kind.n_options)):
        choice = choice[: kind.n_picks]  # a whole ranking, which holds the places that count
    if not len(choice) == len(set(choice) & set(range(kind.n_options))) == kind.n_picks:
        raise HTTPException(
            400,
            f"choice must hold {kind.n_picks} of the positions 0 to {kind.n_options - 1}, none "
            "twice.",
        )
    return ",".join(map(str, sorted(choice) if kind.is_unordered else choice))
