"""Admitting participants, and what they are told at the start and at the end."""

import json
import re
import secrets
import time
from collections import Counter
from functools import lru_cache
from hashlib import sha256
from random import SystemRandom
from typing import Any, NamedTuple
from urllib.parse import quote

from markdown_it import MarkdownIt
from starlette.exceptions import HTTPException

from nearer.design import sessions
from nearer.io.store.database import Database
from nearer.server.settings import PLACEHOLDER, Condition
from nearer.server.study import Study
from nearer.server.transactions import unavailable

PREVIEW = {"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"}  # of Mechanical Turk
PATIENCE = 30 * 60  # seconds, after which someone who has stopped no longer holds a place
PAUSED = "The study is paused for the moment."

_LONGEST_VALUE = 200
_UNFILLED = re.compile(r"\{\{.*\}\}|%\w+%|\$\{.*\}")  # as platforms write what they will fill in
_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none looks like another


class Participant(NamedTuple):
    """What a request needs to know of a participant."""

    id: int
    token: str
    parameters: str
    condition: str | None
    code: str
    plan: str
    n_given: int
    n_stored: int
    state: str  # of the study


_COLUMNS = ", ".join([*Participant._fields[:-1], "(SELECT state FROM study)"])


@lru_cache(maxsize=256)
def as_html(markdown: str) -> str:
    """Return Markdown as HTML. Any HTML within it stays text."""
    return MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)


def unknown_session() -> HTTPException:
    """Return the refusal of a token that is nobody's."""
    return HTTPException(
        401, "This session does not exist. It may have been erased.", {"WWW-Authenticate": "Bearer"}
    )


def holder_of(token: str, database: Database) -> Participant:
    """Return the participant with this token, or raise the refusal 401."""
    if not (row := database.one(f"SELECT {_COLUMNS} FROM participants WHERE token = ?", token)):
        raise unknown_session()
    return Participant(*row)


def admit(study: Study, given: dict[str, Any], key: str | None, database: Database) -> Participant:
    """Record someone's consent, or find their earlier session.

    `given` are their URL parameters. Without an id among those, the same `key` is the same person.
    """
    recruiting, design = study.settings.recruiting, study.settings.design
    if PREVIEW.items() <= given.items():
        raise HTTPException(403, "This is a preview. Accept the task to begin.")
    values = {name.lower(): own for name, own in given.items() if own not in (None, "")}
    parameters = {
        name: _checked(name, values[name.lower()])
        for name in recruiting.parameters
        if name.lower() in values
    }
    unnamed = f"anonymous-{sha256((key or secrets.token_hex()).encode()).hexdigest()[:16]}"
    label = parameters.get(recruiting.id_parameter, unnamed)
    if row := database.one(f"SELECT {_COLUMNS} FROM participants WHERE label = ?", label):
        return Participant(*row)
    if recruiting.require_id and label == unnamed:
        raise HTTPException(
            403, "Your link has no participant id. Please use the link that you were given."
        )
    if (state := database.one("SELECT state FROM study")[0]) != "open":
        raise (
            unavailable(PAUSED)
            if state == "paused"
            else HTTPException(403, "This study has closed.")
        )

    now, random, counts = time.time(), SystemRandom(), Counter[str | None]()
    if design.people or study.settings.conditions:
        query = (
            "SELECT condition, COUNT(*) FROM participants "
            "WHERE finished IS NOT NULL OR seen > ? GROUP BY condition"
        )
        counts.update(dict(database.run(query, now - PATIENCE)))
    if 0 < design.people <= counts.total():
        raise HTTPException(403, "This study has all the participants that it needs.")
    condition = min(
        study.settings.conditions, key=lambda own: (counts[own], random.random()), default=None
    )
    plan = sessions.PRACTICE * design.practice + sessions.session_plan(
        design.questions_per_person, *design.extras, random
    )
    row = database.one(
        "INSERT INTO participants (token, label, parameters, condition, code, plan, consented, "
        f"seen) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING {_COLUMNS}",
        secrets.token_urlsafe(24),
        label,
        json.dumps(parameters),
        condition,
        "".join(random.choices(_LETTERS, k=8)),
        plan,
        now,
        now,
    )
    return Participant(*row)


def _checked(name: str, value: Any) -> str:
    text = str(value).strip()
    if (
        isinstance(value, bool)
        or not isinstance(value, str | int)
        or not text.isprintable()
        or not 0 < len(text) <= _LONGEST_VALUE
    ):
        raise HTTPException(
            400, f"The parameter {name} must be plain text of 1 to {_LONGEST_VALUE} characters."
        )
    if _UNFILLED.fullmatch(text):  # everyone with that link would share one session
        raise HTTPException(
            400,
            f"Your link has a placeholder where its {name} should be. Please open the study from "
            "the recruiting site.",
        )
    return text


def session_of(study: Study, participant: Participant) -> dict[str, Any]:
    """Return what a page needs to start or to resume. It does not name the condition."""
    text = study.settings.text
    own = study.settings.conditions.get(participant.condition or "", Condition())
    n_practice = participant.plan.count(sessions.PRACTICE)
    return {
        "token": participant.token,
        "instructions": as_html(
            text.instructions if own.instructions is None else own.instructions
        ),
        "prompt": text.prompt if own.prompt is None else own.prompt,
        "n_practice": n_practice,
        "n_questions": len(participant.plan) - n_practice,
        "n_answered": participant.n_stored,
        "break_every": study.settings.design.break_every,
    }


def completion_of(study: Study, participant: Participant) -> dict[str, Any]:
    """Return the debrief, the code and any redirect, but only once every answer is stored."""
    if left := len(participant.plan) - participant.n_stored:
        raise HTTPException(409, f"The study is not finished. Answers to come: {left:,}.")
    recruiting, values = study.settings.recruiting, json.loads(participant.parameters)
    code = recruiting.completion_code or participant.code
    values = {"id": values.get(recruiting.id_parameter, ""), **values, "code": code}
    return {
        "debrief": as_html(study.settings.text.debrief),
        "code": code,
        "redirect": PLACEHOLDER.sub(
            lambda own: quote(values.get(own[1], ""), safe=""), recruiting.redirect
        )
        or None,
    }
