"""Codes for "no answer" that stand where an item should, such as 999 after a timeout."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nearer.data.labels import is_number, plain_name
from nearer.data.reading_log import Reason
from nearer.errors import InputError
from nearer.io.tables.triage import Triage

_WORDS = re.compile(
    r"timed?out|too(slow|late)|no(resp(onse)?|answer|choice)|miss(ed|ing)?|skip(ped)?|unanswered"
    r"|na|nan|none|null|undefined"
)
_NUMBERS = re.compile(r"0|-[0-9]+|9{2,}")
_MOST_SUSPECTS = 3
_BY_CHANCE = 1e-3
_OPENING_ROWS = 50_000  # in which most items have already lost once


def set_aside_timeouts(triages: Sequence[Triage]) -> None:
    """Set aside the rows whose pick is such a code, or ask if it might be an item.

    Its sign is that it only ever wins: it is never an anchor, and never passed over.
    """
    triages = [
        triage
        for triage in triages
        if not triage.cells.layout.choice
        and triage.cells.layout.missing is None
        and triage.cells.layout.origin != "questions"
    ]
    labels, cleared = {label for own in triages for label in own.cells.labels}, set[str]()
    for count in (_OPENING_ROWS, None):
        for triage in triages if cleared < labels else ():
            cleared |= _in_other_places(triage, count)
    wins = sum((_wins(triage, labels - cleared) for triage in triages), Counter[str]())
    if not 0 < len(wins) <= min(_MOST_SUSPECTS, len(cleared) / 4):
        return
    numbers = [float(label) for label in cleared if is_number(label)]
    are_numbered = len(numbers) == len(cleared)
    has_anchor = all(kind.has_anchor for own in triages for kind, _ in own.questions)
    uses = 3 * sum(len(triage.fates) for triage in triages) / len(labels)
    for label, count in wins.items():
        is_word = bool(_WORDS.fullmatch(plain_name(label)))
        is_code = is_word or bool(_NUMBERS.fullmatch(label))
        is_apart = not is_number(label) or not min(numbers, default=0) - 1 <= float(
            label
        ) <= 2 * max(numbers, default=0)
        is_telling = count > math.log(len(labels) / _BY_CHANCE, 3)
        if (
            is_code and ((is_telling and has_anchor) or (is_apart and (is_telling or uses > 10)))
        ) or (are_numbered and not is_number(label) and uses > 10):
            _set_aside(triages, label, count)
        elif is_telling and has_anchor:  # an item may well be the odd one every time
            cells = next(own.cells for own in triages if label in own.cells.labels)
            raise InputError(
                f"{label!r}, as in {cells.first_use(cells.labels.index(label))}, is picked in all "
                f"{count:,} rows that have it, and is never an anchor. If it stands for no answer, "
                'name it with --missing. If it is an item, pass --missing "".'
            )


def _in_other_places(triage: Triage, n_rows: int | None) -> set[str]:
    """Return the labels that stand anywhere but as the first pick, in this many rows."""
    is_seen = np.zeros(len(triage.cells.labels), bool)
    for kind, shape in triage.questions:
        items = shape.items(triage.cells)[:n_rows]
        for column in np.delete(np.arange(kind.width), kind.picked_columns):
            is_seen[items[:, column]] = True
    return set(np.array(triage.cells.labels, object)[is_seen])


def _wins(triage: Triage, suspects: set[str]) -> Counter[str]:
    if not suspects:
        return Counter()
    counts = np.zeros(len(triage.cells.labels), int)
    for kind, shape in triage.questions:
        picked = shape.items(triage.cells)[:, kind.picked_columns]
        counts += np.bincount(picked.ravel(), minlength=len(counts))
    pairs = zip(triage.cells.labels, counts.tolist(), strict=True)
    return Counter({label: count for label, count in pairs if count and label in suspects})


def _set_aside(triages: Sequence[Triage], label: str, count: int) -> None:
    for triage in triages:
        triage.set_aside(slice(None), triage.cells.mention([label]), Reason.UNANSWERED)
    triages[0].cells.table.notes.append(
        f"{label!r} is only ever the pick, so it is taken to mean no answer, in {count:,} rows. If "
        'it is an item, pass --missing "".'
    )
