"""Adding up what became of the rows, and stopping a reading that loses too many."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from nearer.data.answers import Answers
from nearer.data.labels import name_some
from nearer.data.reading_log import Part, ReadingLog, Reason, SetAside
from nearer.errors import InputError
from nearer.io.checks.numbering import count_shared_participants
from nearer.io.tables.triage import ANSWER, NO_ROW, REASONS, Triage

# A right reading leaves few rows with these faults.
FAULTS = (Reason.MISSING_ITEM, Reason.REPEATED_ITEM, Reason.NO_OPTION)

_MOST_FAULTY_SHARE, _FEW_ROWS = 0.1, 2
_LEAST_ANSWERED_SHARE = 0.5
_MOST_PLACES = 5


def tally(triage: Triage) -> Counter[Reason]:
    """Return how many of a table's rows were set aside for each reason."""
    aside = triage.fates[triage.fates != ANSWER]
    counts = np.bincount(aside, minlength=NO_ROW).tolist()
    return +Counter(dict(zip(REASONS, counts, strict=False)))


def log_of(
    answers: Answers, triages: Sequence[Triage], starts: Sequence[int], *, is_swapped: bool
) -> ReadingLog:
    """Return the log of a reading.

    `starts` has the position in `answers` at which each table's begin.
    """
    set_aside = _set_aside(triages)
    n_aside = sum(aside.count for aside in set_aside.values())
    reshaped = [triage for triage in triages if triage.cells.table.n_source_rows is not None]
    n_rows = len(answers) + n_aside
    for triage in reshaped:
        table = triage.cells.table
        n_rows += (table.n_source_rows or 0) - len(triage.answers or ()) - tally(triage).total()
        n_rows -= sum(aside.count for aside in table.set_aside.values())
    parts = tuple(
        Part(
            triage.cells.table.source,
            _in_words(triage),
            slice(start, start + len(triage.answers or ())),
            triage.coding,
            _count_unused_columns(triage),
        )
        for triage, start in zip(triages, starts, strict=True)
    )
    layouts = [triage.cells.layout for triage in triages]
    first = next(at for at, triage in enumerate(triages) if triage.answers is not None)
    return ReadingLog(
        parts=parts,
        example=_example(answers, starts[first]),
        example_place=triages[first].cells.table.place(
            int((triages[first].fates == ANSWER).argmax())
        ),
        n_rows=n_rows,
        n_answers=answers.n_votes,
        n_shared_participants=count_shared_participants([triage.answers for triage in triages]),
        n_items=len(answers.items),
        n_lines_above=sum(triage.cells.table.n_lines_above for triage in triages),
        set_aside=set_aside,
        are_questions=any(layout.origin == "questions" for layout in layouts),
        is_swapped=is_swapped,
        compares_tables=Reason.ATTENTION_CHECK in set_aside
        or answers.counts is not None
        or any(layout.origin == "tool" or "query_id" in layout.details for layout in layouts),
    )


def _set_aside(triages: Sequence[Triage]) -> dict[Reason, SetAside]:
    """Return for each reason the count and the first place, those of reshaping included."""
    total, found = sum(map(tally, triages), Counter[Reason]()), {}
    for why in REASONS:
        early = [own for t in triages if (own := t.cells.table.set_aside.get(why))]
        if count := total[why] + sum(own.count for own in early):
            found[why] = SetAside(
                count, early[0].first_place if early else _places(triages, why)[0]
            )
    return found


def _example(answers: Answers, row: int) -> str:
    if answers.counts is None:
        return answers.in_words(row)
    count = float(answers.counts[row])
    return f"{answers.in_words(row)} ({count:,.0f} vote{'s' * (count != 1)})"


def _count_unused_columns(triage: Triage) -> int:
    layout, names = triage.cells.layout, triage.cells.table.names
    return sum(bool(names[at].strip()) for at in {*layout.unused} - {*layout.columns})


def _in_words(triage: Triage) -> str:
    layout, names = triage.cells.layout, triage.cells.table.names

    def named(columns: Sequence[int]) -> str:
        return ", ".join(filter(None, (names[column].strip() for column in columns)))

    parts = [layout.reshaped] if layout.reshaped else []
    parts.append(f"items in {named(layout.item_names[0] if triage.cells.names else layout.items)}")
    if triage.coding and named(layout.choice):
        parts.append(f"the choice in {named(layout.choice)}, as {triage.coding}")
    parts += [
        f"{role.replace('_', ' ')} in {names[at].strip()}"
        for role, at in layout.details.items()
        if role not in (names[at], "counts")
    ]
    return f"{layout.title} ({'; '.join(parts)})"


def refuse_wrong_reading(triages: Sequence[Triage]) -> None:
    """Raise `InputError` if so many rows were set aside that the layout is probably wrong."""
    if not triages:
        return
    for triage in triages:
        if triage.cells.layout.origin == "questions":
            refuse_any_loss(triage)
    n_answers = [int(np.count_nonzero(triage.fates == ANSWER)) for triage in triages]
    tallies = list(map(tally, triages))
    for triage, answered, counts in zip(triages, n_answers, tallies, strict=True):
        n_questions = answered + counts.total() - counts[Reason.OTHER_SCREEN]
        # NEXT gives each query an id of its own, where others may number a question that recurs.
        column = triage.cells.layout.details.get("query_id")
        is_unique = column is None or "uid" in triage.cells.table.names[column].casefold()
        faults = [*FAULTS, *([] if is_unique else [Reason.RESENT])]
        if triage.cells.layout.origin != "tool" and triage.cells.layout.choice_values:
            faults.remove(Reason.NO_OPTION)  # the user has said that other values are no choice
        if sum(counts[why] for why in faults) > max(_MOST_FAULTY_SHARE * n_questions, _FEW_ROWS):
            raise _wrong_reading([triage], faults, n_questions)
    total = sum(tallies, Counter[Reason]())
    lost = [why for why in REASONS if why not in (Reason.OTHER_SCREEN, Reason.RESENT)]
    if all(triage.cells.layout.lists_unasked for triage in triages):
        lost.remove(Reason.UNANSWERED)
    n_lost = sum(total[why] for why in lost)
    if n_lost > _FEW_ROWS and sum(n_answers) < _LEAST_ANSWERED_SHARE * (sum(n_answers) + n_lost):
        raise _wrong_reading(triages, lost, sum(n_answers) + n_lost)
    if not sum(n_answers):
        if total:
            raise _wrong_reading(triages, REASONS, total.total())
        are_excluded = Reason.EXCLUDED in _set_aside(triages)
        raise InputError(
            f"There are no answers in {triages[0].cells.table.source}"
            + (" that meet all of --where." if are_excluded else ".")
        )


def refuse_any_loss(triage: Triage, advice: str = "") -> None:
    """Raise `InputError` if any row was set aside, for a caller who matches results to rows."""
    is_lost = triage.fates != ANSWER
    if not triage.cells.table.is_from_memory:  # a blank line of a file is no row
        is_lost &= triage.fates != NO_ROW
    if len(rows := np.flatnonzero(is_lost)):
        fate, cells = triage.fates[rows[0]], triage.cells
        reason = (
            REASONS[fate]
            if fate != NO_ROW and REASONS[fate] != Reason.OTHER_SCREEN
            else Reason.MISSING_ITEM
        )
        items = [cells.labels[label] if label >= 0 else None for label in cells.items[rows[0]]]
        raise InputError(
            f"Cannot use {cells.table.place(int(rows[0]))} ({name_some(np.array(items, object))}): "
            f"{reason.value}.{advice}"
        )


def _wrong_reading(triages: Sequence[Triage], reasons: Sequence[Reason], n_rows: int) -> InputError:
    cells, total = triages[0].cells, sum(map(tally, triages), Counter[Reason]())
    source = cells.table.source if len(triages) == 1 else f"{len(triages):,} tables"
    lines = [
        f"{sum(total[why] for why in reasons):,} of {n_rows:,} rows in {source} cannot be used, so "
        f"it is probably wrong to read it as {cells.layout.title}.",
        *(
            f"  {total[why]:,}: {why.value}, as in {'; '.join(_places(triages, why))}"
            for why in reasons
            if total[why]
        ),
    ]
    if len(rows := triages[0].rows_with(Reason.NO_OPTION)):
        words = [cells.words[word] for word in np.unique(cells.choices[rows]) if word >= 0]
        lines.append(
            f"The choices there are {name_some(np.array(words, object))}. If those are keys or "
            "codes, give the one for each option in turn, as in --choice-values f,j or 1,2."
        )
    if Reason.UNANSWERED in reasons and total[Reason.UNANSWERED] and cells.layout.choice:
        column = cells.table.names[cells.layout.choice[0]].strip()
        lines.append(f"If those were never asked, leave them out with --where {column + '!='!r}.")
    if Reason.RESENT in reasons and total[Reason.RESENT]:
        lines.append('If rows with the same query id are genuine repeats, pass --query-id "".')
    return InputError("\n".join([*lines, "Check --kind, --columns and --choice."]))


def _places(triages: Sequence[Triage], reason: Reason) -> list[str]:
    places: list[str] = []
    for triage in triages:
        rows = triage.rows_with(reason)
        places += map(triage.cells.table.place, rows[: _MOST_PLACES - len(places)].tolist())
        if len(places) == _MOST_PLACES:
            break
    return places
