"""A list of questions for each participant, for experiments that run without a server."""

from random import Random

import numpy as np
import polars as pl

from nearer.data.answers import Answers
from nearer.data.labels import as_text
from nearer.design import sessions
from nearer.design.asking import MAX_QUESTIONS
from nearer.errors import InputError
from nearer.io.write.tidy import question_columns


def count_to_choose(n_people: int, per_person: int, extras: tuple[int, int]) -> int:
    """Return how many questions the lists need, besides their checks and validation questions."""
    if n_people * per_person > MAX_QUESTIONS:
        raise InputError(
            f"{n_people * per_person:,} questions are too many. The limit is {MAX_QUESTIONS:,}."
        )
    return n_people * (per_person - sum(extras))


def first_free_number(answers: Answers) -> int:
    """Return where a new wave's numbers start, so that nobody passes for an earlier participant.

    A number far above the count of people is a platform's id, of which a list must tell nothing.
    """
    labels = list(map(as_text, answers.participant.labels)) if answers.participant else []
    numbers = [int(own) for own in labels if own.isdecimal() and len(own) < 10]
    return 1 + max((own for own in numbers if own <= 100 + 10 * len(labels)), default=0)


def person_lists(
    chosen: Answers,
    first_person: int,
    n_people: int,
    per_person: int,
    extras: tuple[int, int],
    generator: np.random.Generator,
) -> pl.DataFrame:
    """Return each participant's questions in order. The `chosen` ones are dealt out in turn.

    `extras` are the numbers of checks and of validation questions in each list.
    """
    checks, validation = extras
    random = Random(generator.bytes(16))
    (kind,), items = chosen.kinds, range(len(chosen.items))
    samplers = chosen.sampler.tolist() if chosen.sampler else ["random"] * len(chosen)
    ordinary = zip(chosen.rows.tolist(), samplers, strict=True)
    shared = [random.sample(items, kind.width) for _ in range(validation)]
    rows, marks = [], []
    for _ in range(n_people):
        own = iter(random.sample(shared, len(shared)))
        for role in sessions.session_plan(per_person, checks, validation, random):
            if role == sessions.ORDINARY:
                question, mark = next(ordinary)
            else:
                mark = "check" if role == sessions.CHECK else "validation"
                question = (
                    sessions.check_question(kind, items, random)
                    if role == sessions.CHECK
                    else next(own)
                )
                question = sessions.on_random_sides(kind, question, random)
            rows.append(question)
            marks.append(mark)
    people = np.arange(first_person, first_person + n_people).repeat(per_person)
    return pl.DataFrame(
        {
            "participant": people,
            **question_columns(kind, chosen.items, np.array(rows)),
            "sampler": marks,
        }
    )
