"""From files, frames and arrays to answers, with an account of every row."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.kinds import parse_kind
from nearer.data.questions import question_keys, repeats_too_much
from nearer.errors import FitWarning, InputError
from nearer.io.checks.duplicates import refuse_copies, set_aside_resent
from nearer.io.checks.numbering import refuse_shifted_ids, separate_participants
from nearer.io.checks.tally import FAULTS, log_of, refuse_wrong_reading
from nearer.io.checks.timeouts import set_aside_timeouts
from nearer.io.gathering import gather
from nearer.io.item_names import with_names
from nearer.io.options import ReadOptions
from nearer.io.pooling import as_numbers, pooled
from nearer.io.proposal.proposing import with_proposal
from nearer.io.spelling import is_missing_word, notes_on_lookalikes
from nearer.io.tables.attention import add_attention_checks
from nearer.io.tables.cells import TOOLS_TEST, Cells
from nearer.io.tables.choices import best_coding
from nearer.io.tables.headers import Recognised, UnknownLayoutError
from nearer.io.tables.markup import drop_markup
from nearer.io.tables.times import put_times_in_seconds
from nearer.io.tables.triage import ANSWER, Triage


def read_sources(sources: Sequence[Any], options: ReadOptions) -> tuple[Answers, list[str]]:
    """Read and pool files, folders, frames, arrays and `Answers`. Also return any notes."""
    try:
        return _read(sources, options)
    except UnknownLayoutError as error:
        raise with_proposal(error, options, lambda own: _read(sources, own)[0]) from None


def _read(sources: Sequence[Any], options: ReadOptions) -> tuple[Answers, list[str]]:
    if options.kind is not None:
        parse_kind(options.kind)  # a misspelt one is refused before anything is read
    notes: list[str] = []
    entries = gather(sources, options, notes)
    triages = triaged([entry for entry in entries if isinstance(entry, Recognised)])
    set_aside_resent(triages)
    refuse_copies(triages)
    refuse_wrong_reading(triages)
    if options.labels is None:
        refuse_shifted_ids(triages)
    add_attention_checks(triages, are_people_separate=bool(options.separate_participants))
    if options.separate_participants:
        separate_participants(triages)
    labels = None if _with_own_names(triages, options.labels, notes) else options.labels
    _check_labels(triages)
    notes += [note for triage in triages for note in triage.cells.table.notes]

    in_turn = iter(triages)
    parts = [next(in_turn).answers if isinstance(entry, Recognised) else entry for entry in entries]
    answers = _with_tests_settled(pooled([part for part in parts if part is not None]))
    if any("counts" in triage.cells.details for triage in triages):
        answers = _with_votes_tied(answers)
    if labels is not None:
        answers = with_names(answers, labels, notes)
    if options.swap:
        if not any(kind.opposite for kind in answers.kinds):
            raise InputError(f"Answers of the kind {answers.kinds[0]} cannot be swapped.")
        answers = answers.swapped()
    if not triages:
        return answers, notes
    if not all(triage.cells.table.is_from_memory for triage in triages):
        notes += notes_on_lookalikes(answers.items)
    starts = accumulate((len(part or ()) for part in parts), initial=0)
    own = [
        start
        for start, entry in zip(starts, entries, strict=False)
        if isinstance(entry, Recognised)
    ]
    account = log_of(answers, triages, own, is_swapped=bool(options.swap))
    return replace(answers, account=account, is_checked=True), notes


def _with_own_names(triages: Sequence[Triage], labels: object, notes: list[str]) -> bool:
    """Name each table's items by a list in its own file, if `labels` is the name of that."""
    if not triages or not all(
        isinstance(labels, str) and labels in triage.cells.table.name_lists for triage in triages
    ):
        return False
    for triage in triages:
        names = triage.cells.table.name_lists[str(labels)]
        triage.answers = triage.answers and with_names(triage.answers, names, notes)
    return True


def _with_votes_tied(answers: Answers) -> Answers:
    """Give all the votes on a question one `question` label, unless the tables have their own."""
    if answers.question is not None:
        return answers
    _, firsts, codes = np.unique(question_keys(answers), return_index=True, return_inverse=True)
    numbers = (1 + np.argsort(np.argsort(firsts))).astype(str).astype(object)
    return replace(answers, question=Categorical(numbers, codes.astype(np.int32)), is_checked=True)


def _with_tests_settled(answers: Answers) -> Answers:
    """Mark a tool's test questions as random, or as validation if they came from a fixed list."""
    sampler = answers.sampler
    if sampler is None or TOOLS_TEST not in sampler.in_use():
        return answers
    meant = "validation" if repeats_too_much(answers[sampler == TOOLS_TEST]) else "random"
    labels = Categorical.of(np.where(sampler.labels == TOOLS_TEST, meant, sampler.labels))
    codes = np.append(labels.codes, np.int32(-1))[sampler.codes]
    return replace(answers, sampler=Categorical(labels.labels, codes), is_checked=True)


def warn_of(answers: Answers, notes: Sequence[str]) -> None:
    """Give a Python caller the notes of a reading, and its faulty rows, as warnings."""
    aside = answers.account.set_aside if answers.account else {}
    if faults := [f"{aside[why].count:,} where {why.value}" for why in FAULTS if why in aside]:
        lost = f"Rows were set aside: {'; '.join(faults)}. Print `answers.account` for the places."
        notes = [*notes, lost]
    for note in notes:
        warnings.warn(note, FitWarning, stacklevel=3)


def triaged(tables: Sequence[Recognised]) -> list[Triage]:
    """Sort each table's rows into answers and the rest.

    Tables of one layout are taken to code choices alike.
    """
    loaded = [Cells.of(*table) for table in tables]
    drop_markup(loaded)
    put_times_in_seconds(loaded)
    triages = list(map(Triage, loaded))
    set_aside_timeouts(triages)
    alike = defaultdict(list)
    for triage in triages:
        alike[triage.cells.layout.choice and triage.cells.layout.title].append(triage)
    for title, group in alike.items():
        asked = (triage.fates == ANSWER for triage in group)
        coding = best_coding([triage.cells for triage in group], list(asked)) if title else None
        for triage in group:
            triage.settle(coding)
            _keep_numbers(triage)
    return triages


def _keep_numbers(triage: Triage) -> None:
    answers, cells = triage.answers, triage.cells
    if answers is not None and cells.table.is_from_memory and not cells.names:
        columns = list(cells.layout.items)
        types = (
            cells.table.select(columns, None).select(map(str, columns)).collect_schema().dtypes()
        )
        if all(dtype.is_numeric() for dtype in types):
            numbers = as_numbers(answers.items.tolist())
            triage.answers = replace(answers, items=numbers, is_checked=True)


def _check_labels(triages: Sequence[Triage]) -> None:
    exports = [t.cells for t in triages if t.answers is not None and t.cells.layout.item_names]
    if len(named := {bool(cells.names): cells.table.source for cells in exports}) > 1:
        raise InputError(
            f"{named[True]} names its items and {named[False]} only numbers them, so they cannot "
            "be matched. Name the ids of both with --labels."
        )
    for triage in triages:
        cells = triage.cells
        if triage.answers is not None and not cells.table.is_from_memory:
            for label in set(filter(is_missing_word, triage.answers.items)) & set(cells.labels):
                place = cells.first_use(cells.labels.index(label))
                message = f"{label!r} in {place} is read as an item, not as a missing value."
                cells.table.notes.append(message)
