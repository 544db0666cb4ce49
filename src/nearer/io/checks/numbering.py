"""Files whose numbers do not mean the same: items counted from 0 and from 1, and people."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from nearer.data.answers import Answers
from nearer.data.categorical import Categorical
from nearer.data.labels import as_text
from nearer.errors import InputError
from nearer.io.spelling import is_id
from nearer.io.tables.triage import Triage

_TELLING_USES = 6  # an item that is due this often is absent by chance once in 400 times


def refuse_shifted_ids(triages: Sequence[Triage]) -> None:
    """Raise `InputError` if some tables number the items from 0, and others the same from 1."""
    tables = [(own.cells.table.source, own.answers) for own in triages if own.answers is not None]
    if len(tables) < 2:
        return
    ids = [set(map(as_text, answers.items.tolist())) for _, answers in tables]
    if "0" not in (every := set().union(*ids)) or not all(map(is_id, every)):
        return
    last = max(every, key=float)
    from_0, from_1 = (
        [table for table, own in zip(tables, ids, strict=True) if end in own] for end in ("0", last)
    )
    if any("0" in own and last in own for own in ids) or len(every) < 0.9 * float(last):
        return
    for group in (from_0, from_1):
        mentioned = {label for _, answers in group for label in answers.items.tolist()}
        n_uses = sum(answers.rows.size for _, answers in group)
        if len(mentioned) < 0.9 * (len(every) - 1) or n_uses < _TELLING_USES * len(every):
            return
    raise InputError(
        f"{from_0[0][0]} numbers its items from 0 and lacks item {last}, while {from_1[0][0]} "
        f"numbers them from 1 to {last}. Pooled, the same number would be two different items. "
        "Name each file's items with `nearer convert FILE --labels NAMES`, and pool the results. "
        "If the numbers do agree, give --labels here."
    )


def separate_participants(triages: Sequence[Triage]) -> None:
    """Put each table's name before its participants'. One that names nobody is one person."""
    sources = [triage.cells.table.source for triage in triages]
    names = [PurePath(source).name for source in sources]
    names = names if len(set(names)) == len(names) else sources
    for triage, name in zip(triages, names, strict=True):
        if (answers := triage.answers) is not None:
            people = Categorical(np.array([name], object), np.zeros(len(answers), np.int32))
            if own := answers.participant:
                people = replace(
                    own, labels=np.array([f"{name}: {id}" for id in own.labels], object)
                )
            triage.answers = replace(answers, participant=people, is_checked=True)


def count_shared_participants(parts: Sequence[Answers | None]) -> int:
    """Return how many participants' labels occur in several of the parts."""
    if len(parts) < 2:
        return 0
    uses = Counter(
        label for part in parts if part and part.participant for label in part.participant.in_use()
    )
    return sum(count > 1 for count in uses.values())
