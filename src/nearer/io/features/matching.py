"""Which row of a table is which item, where one says "img/Cat.jpg" and the other "cat"."""

import re
import unicodedata
from collections import Counter

import numpy as np

from nearer.data.labels import Labels, as_text, positions
from nearer.errors import InputError

_ENDING = re.compile(r"\.[a-z][a-z0-9]{1,3}$", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]{1,18}")


def relabelled(names: Labels, items: Labels, source: str) -> Labels:
    """Return a table's names, spelled as the study spells its items.

    A looser match counts only where no other name or item would do as well.
    """
    labels, spelled = list(map(as_text, items.tolist())), names.copy()
    found = positions(names, items)
    for key in (_without_ending, _bare, _plain) if (found < 0).any() else ():
        if np.count_nonzero(found >= 0) == len(items):
            break
        ours, theirs = list(map(key, labels)), list(map(key, names.tolist()))
        uses, rivals, taken = Counter(ours), Counter(theirs), set(found.tolist())
        free = {own: at for at, own in enumerate(ours) if uses[own] == 1 and at not in taken}
        for row in np.flatnonzero(found < 0):
            if rivals[theirs[row]] == 1:
                found[row] = free.get(theirs[row], -1)
    spelled[found >= 0] = [labels[at] for at in found[found >= 0]]
    _refuse_if_shifted(names.tolist(), labels, source)
    # Rows beyond the study's items get the folder and the ending that all of those have.
    frames = {own.partition(_bare(own))[::2] for own in spelled[found >= 0]}
    if len(frames) == 1 and (spelled != names).any():
        before, after = frames.pop()
        others = [before + _bare(name) + after for name in names[found < 0]]
        if len({*others, *labels}) == len(others) + len(labels):
            spelled[found < 0] = others
    return spelled


def _without_ending(label: str) -> str:
    return _ENDING.sub("", label.replace("\\", "/"))


def _bare(label: str) -> str:
    return _without_ending(label).rpartition("/")[2] or label


def _plain(label: str) -> str:
    text = unicodedata.normalize("NFC", _bare(label)).casefold().replace("_", " ")
    return str(int(text)) if _NUMBER.fullmatch(text) else text


def _refuse_if_shifted(names: list[str], labels: list[str], source: str) -> None:
    """Refuse numbers from 1 for items that count from 0, or the reverse: none would match truly."""
    if not all(map(_NUMBER.fullmatch, [*names, *labels])):
        return
    ours, theirs = (list(map(int, own)) for own in (labels, names))
    first, last = min(theirs), max(theirs)
    is_late = (first, min(ours)) == (1, 0) and last > max(ours)
    is_early = (first, min(ours)) == (0, 1) and last + 1 == max(ours)
    if (is_late or is_early) and last - first + 1 == len(theirs):
        raise InputError(
            f"{source} numbers the items from {first}, and the answers from {1 - first}. Number "
            "both alike."
        )
