"""Keeping participants' ids out of the files that people share."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from nearer.data.answers import Answers
from nearer.data.labels import as_text
from nearer.data.questions import pick_keys, scrambled

# The ids of Prolific, Mechanical Turk and SONA, universally unique ids, and e-mail addresses.
_PLATFORM_ID = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}|(?<![a-z0-9])a(?=[a-z]*[0-9])[a-z0-9]{11,}"
    r"|[0-9]{5,}|[\w.+-]{1,64}@[\w-]+",
    re.IGNORECASE,
)
_LONG_ID = 5  # characters. A shorter one counts only as a whole word of a file's name


def pseudonyms_of(answers: Answers) -> dict[str, str]:
    """Return a name such as "P07" for each participant's id.

    They are numbered in an order that comes from their answers, so that the same study always
    gives the same names, and a name tells nothing of its id.
    """
    if (people := answers.participant) is None:
        return {}
    marks = np.bincount(
        people.codes + 1, pick_keys(answers) >> np.uint64(44), len(people.labels) + 1
    )
    order = np.argsort(scrambled(marks[1:][people.sizes > 0].astype(np.int64)), kind="stable")
    ids, digits = people.in_use()[order].tolist(), len(str(len(order)))
    return {as_text(own): f"P{number:0{digits}}" for number, own in enumerate(ids, 1)}


def scrubber(ids: Iterable[str]) -> Callable[[str], str]:
    """Return a function that hides these ids, and any that look like a platform's, in a text."""
    known = {own.casefold() for own in ids}
    lengths = sorted({len(own) for own in known} - {0}, reverse=True)

    def is_id_at(text: str, begin: int, end: int) -> bool:
        if end > len(text) or text[begin:end].casefold() not in known:
            return False
        if end - begin >= _LONG_ID:
            return True
        word = text[text.rfind(" ", 0, begin) + 1 :].partition(" ")[0]
        sides = (
            (text[max(begin - 1, 0) : begin], text[begin]),
            (text[end : end + 1], text[end - 1]),
        )
        is_whole = not any(
            (beside.isdigit() and own.isdigit()) or (beside.isalpha() and own.isalpha())
            for beside, own in sides
        )
        return is_whole and bool(re.search(r"\.[a-zA-Z]", word))

    def scrub(text: str) -> str:
        pieces, begin = [], 0
        while begin < len(text):
            length = next((own for own in lengths if is_id_at(text, begin, begin + own)), 0)
            pieces.append("[id]" if length else text[begin])
            begin += length or 1
        return re.sub(
            r"\S*\.[a-zA-Z]\S*|\S{12,}",
            lambda word: _PLATFORM_ID.sub("[id]", word[0]),
            "".join(pieces),
        )

    return scrub
