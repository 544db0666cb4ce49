"""Labels that are short enough to draw, and still tell the items apart."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from nearer.data.labels import Labels, as_text

LONGEST_LABEL, _LONG_FILE_NAME = 28, 18

_ENDING = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,3}$")
_BETWEEN_WORDS = re.compile(r"(?<=[\s_/.-])(?=[^\s_/.-])")


def short_labels(items: Labels) -> list[str]:
    """Return each label without the folders and ending that tell nothing, and cut if it is long."""
    labels = list(map(as_text, items.tolist()))
    names = [" ".join(own.split()) for own in labels]
    if all(map(_ENDING.search, names)) or max(map(len, names)) > LONGEST_LABEL:
        names = _without_folders(names)
        if len({match and match[0].casefold() for match in map(_ENDING.search, names)}) == 1:
            names = [_ENDING.sub("", own) for own in names]
    if all(map(_ENDING.search, labels)) and max(map(len, names)) > _LONG_FILE_NAME:
        names = [own.strip("…_-. ") for own in _without_shared_words(names)]
    if long := [at for at, own in enumerate(names) if len(own) > LONGEST_LABEL]:
        for at, own in zip(
            long, _cut(_without_shared_words([names[at] for at in long])), strict=True
        ):
            names[at] = own
    uses = Counter(names)
    return [
        own if own and uses[own] == 1 else label for own, label in zip(names, labels, strict=True)
    ]


def _without_folders(names: list[str]) -> list[str]:
    """Drop the folders that all paths share. Of a long path keep the name, if no other has it."""
    paths = [
        re.split(r"[\\/]", own) if _ENDING.search(own) or " " not in own else [own] for own in names
    ]
    shared, uses = _shared_length(*(own[:-1] for own in paths)), Counter(own[-1] for own in paths)
    rests = ["/".join(own[shared:]) for own in paths]
    return [
        path[-1] if len(rest) > LONGEST_LABEL and uses[path[-1]] == 1 else rest
        for path, rest in zip(paths, rests, strict=True)
    ]


def _without_shared_words(names: list[str]) -> list[str]:
    """Put an ellipsis for the words that all of several names have."""
    words = list(map(_BETWEEN_WORDS.split, names))
    shared = set.intersection(*map(set, words)) if len(names) > 2 else set()
    return [
        re.sub("…+", "…", "".join("…" if word in shared else word for word in own)) for own in words
    ]


def _cut(names: list[str]) -> list[str]:
    """Keep the start of each name, and if another starts alike, also where they part."""
    order, found, half = (
        sorted(range(len(names)), key=names.__getitem__),
        names.copy(),
        LONGEST_LABEL // 2,
    )
    for place, at in enumerate(order):
        if len(name := names[at]) > LONGEST_LABEL:
            beside = [names[own] for own in order[max(place - 1, 0) : place + 2] if own != at]
            parting = max((_shared_length(name, own) for own in beside), default=0)
            begin = min(parting - half // 2, len(name) - half)
            later = name[begin : begin + half] + "…" * (begin + half < len(name))
            is_early = parting < LONGEST_LABEL - 2
            found[at] = (
                f"{name[: LONGEST_LABEL - 1]}…" if is_early else f"{name[: half - 2]}…{later}"
            )
    return found


def _shared_length(*sequences: Sequence[str]) -> int:
    """Return for how many entries all the sequences start alike."""
    return len(list(takewhile(lambda own: len(set(own)) == 1, zip(*sequences, strict=False))))
