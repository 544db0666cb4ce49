"""`nearer.read`: from files, frames and arrays to answers, with an account of every row."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from nearer.account import Account
from nearer.answers import Answers
from nearer.errors import FitWarning, InputError
from nearer.io import accounting, details
from nearer.io.cells import Cells
from nearer.io.choices import best_coding
from nearer.io.gathering import gather
from nearer.io.headers import Recognised
from nearer.io.item_names import with_names
from nearer.io.options import ReadOptions
from nearer.io.pooling import as_numbers, pooled
from nearer.io.spelling import is_missing_word, warn_of_lookalikes
from nearer.io.triage import ANSWER, Triage
from nearer.kinds import parse_kind

_LEAST_ROWS_OF_A_COPY = 20  # two people may well agree on fewer


def read(source: Any, **options: Any) -> Answers:
    """Read answers from a file, a folder, a data frame, an array or `Answers`, or a list of them.

    Exports of Salmon, NEXT, tripletTools, jsPsych and MLDS, nearer's own layouts, and three
    columns without a header need no options. `answers.account` says how the source was read.
    Columns are given by name, by number from 1, or by a pattern such as "stim*".

    Args:
        kind: "triplet", "quadruplet", "odd-one-out", "most-central", "rank" or "pick".
        columns: Those of the items. Without `choice`, their order is the answer.
        choice: The column that says which option was chosen, or which ones in turn.
        choice_values: What it holds for each option, such as the keys ["f", "j"].
        participant, question, sampler, response_time, query_id: Their columns, if the names are
            not the usual ones. "" leaves one out.
        header: Whether the first row names the columns, where that cannot be told.
        sheet: The sheets of a workbook or the variables of a MATLAB file, by name or pattern.
        labels: Names for numbered items: a file, a list or a mapping.
        swap: Whether to read near as far and far as near.
    """
    answers = read_with(source, ReadOptions(**options))
    aside = answers.account.set_aside if answers.account else {}
    if faults := [
        f"{aside[why].count:,} where {why.value}" for why in accounting.FAULTS if why in aside
    ]:
        message = (
            f"Rows were set aside: {'; '.join(faults)}. Print `answers.account` for the places."
        )
        warnings.warn(message, FitWarning, stacklevel=2)
    return answers


def read_with(source: Any, options: ReadOptions) -> Answers:
    if options.kind is not None:
        parse_kind(options.kind)  # a misspelt one is refused before anything is read
    is_one = isinstance(source, str | PathLike) or hasattr(source, "shape")
    entries = gather([source] if is_one else list(source), options)
    triages, codings = examine([entry for entry in entries if isinstance(entry, Recognised)])
    found = [answers_in(triage, coding) for triage, coding in zip(triages, codings, strict=True)]
    _refuse_copies(triages, found)
    found = details.without_resent(triages, found)
    if triages:
        accounting.refuse_wrong_reading(triages)
    found = details.with_attention_checks(triages, found)
    for triage, part in zip(triages, found, strict=True):
        if triage.cells.layout.origin == "questions":
            accounting.refuse_any_loss(triage)
        if part is not None:
            _warn_of_missing_words(triage, part)

    in_turn = iter(found)
    parts = [next(in_turn) if isinstance(entry, Recognised) else entry for entry in entries]
    answers = pooled([part for part in parts if part is not None])
    if options.labels is not None:
        answers = with_names(answers, options.labels)
    if options.swap:
        answers = answers.swapped()
    if not triages:
        return answers
    if not all(triage.cells.table.is_from_memory for triage in triages):
        warn_of_lookalikes(answers.items)
    # The example is the first answer that came from a table.
    first = next(
        at
        for at, part in enumerate(parts)
        if part is not None and isinstance(entries[at], Recognised)
    )
    example = answers.in_words(sum(len(part) for part in parts[:first] if part is not None))
    triage = next(triage for triage, part in zip(triages, found, strict=True) if part is not None)
    account = Account(
        sources=tuple(triage.cells.table.source for triage in triages),
        layouts=tuple(dict.fromkeys(map(_in_words, triages, codings))),
        example=example,
        example_place=triage.cells.table.place(int((triage.fates == ANSWER).argmax())),
        n_answers=len(answers),
        n_items=len(answers.items),
        set_aside=accounting.set_aside(triages),
        origins=frozenset(triage.cells.layout.origin for triage in triages),
        is_swapped=bool(options.swap),
    )
    return replace(answers, account=account, is_checked=True)


def examine(tables: Sequence[Recognised]) -> tuple[list[Triage], list[str | None]]:
    """Each table's questions, and how its choices are coded if it has any."""
    triages = [Triage.of_questions(Cells.of(*table)) for table in tables]
    titles = [triage.cells.layout.choice and triage.cells.layout.title for triage in triages]
    codings = {}
    for title in set(filter(None, titles)):
        alike = [triage for triage, own in zip(triages, titles, strict=True) if own == title]
        asked = [triage.fates == ANSWER for triage in alike]
        codings[title] = best_coding([triage.cells for triage in alike], asked)
    return triages, [codings[title] if title else None for title in titles]


def answers_in(triage: Triage, coding: str | None) -> Answers | None:
    answers, cells = triage.answers(coding), triage.cells
    answers = answers and details.in_seconds(answers)
    if answers is not None and cells.table.is_from_memory and not cells.names:
        types = cells.table.select(list(cells.layout.items)).collect_schema().dtypes()
        if all(dtype.is_numeric() for dtype in types):
            return replace(answers, items=as_numbers(answers.items.tolist()), is_checked=True)
    return answers


def _refuse_copies(triages: Sequence[Triage], found: Sequence[Answers | None]) -> None:
    """A second download would be tested on the very answers that the fit saw in the first."""
    first_with: dict[tuple[Any, ...], int] = {}
    for number, part in enumerate(found if len(found) > 1 else ()):
        if part is not None and len(part) >= _LEAST_ROWS_OF_A_COPY:
            people = () if part.participant is None else part.participant.in_use()
            times = b"" if part.response_time is None else part.response_time.tobytes()
            key = part.rows.tobytes(), times, *part.items.tolist(), *people
            if (original := first_with.setdefault(key, number)) != number:
                raise InputError(
                    f"{triages[number].cells.table.source} holds the same rows as "
                    f"{triages[original].cells.table.source}. Leave one out, or if they are "
                    "different people's answers, add a `participant` column."
                )


def _warn_of_missing_words(triage: Triage, answers: Answers) -> None:
    cells = triage.cells
    if not cells.table.is_from_memory:
        for label in set(filter(is_missing_word, answers.items)) & set(cells.labels):
            place = cells.first_use(cells.labels.index(label))
            message = f"{label!r} in {place} is read as an item, not as a missing value."
            warnings.warn(message, FitWarning, stacklevel=4)


def _in_words(triage: Triage, coding: str | None) -> str:
    layout, names = triage.cells.layout, triage.cells.table.names

    def named(columns: Sequence[int]) -> str:
        return ", ".join(names[column].strip() for column in columns)

    parts = [f"items in {named(layout.item_names if triage.cells.names else layout.items)}"]
    if coding:
        parts.append(f"the choice in {named(layout.choice)}, as {coding}")
    parts += [
        f"{role.replace('_', ' ')} in {names[at].strip()}"
        for role, at in layout.details.items()
        if role != names[at]
    ]
    return f"{layout.title} ({'; '.join(parts)})"
