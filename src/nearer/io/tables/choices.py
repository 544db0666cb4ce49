"""What a column of choices means: an item, a position, a column's name, a side or a key."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nearer.data.kinds import parse_kind
from nearer.data.reading_log import Reason
from nearer.errors import InputError
from nearer.io.formats.codebook import Codes
from nearer.io.spelling import is_missing_word
from nearer.io.tables.cells import Cells

# Besides positions among the options:
NOTHING, TIE, NO_OPTION = -1, -2, -3

BY_ITEM = "the item itself"
_TIES = {"tie", "tied", "equal", "same", "both", "draw", "0.5"}
_SIDES = [
    ("left", "right"),
    ("arrowleft", "arrowright"),
    ("leftarrow", "rightarrow"),
    ("37", "39"),  # the same keys, in jsPsych 6
    ("l", "r"),
    ("1", "-1"),  # as in cblearn
    ("true", "false"),
    ("left", "middle", "right"),
]


def option_columns(cells: Cells) -> range:
    """Where the options stand among the items. A quadruplet's are pairs, and stand nowhere."""
    named = parse_kind(cells.kind_name)
    return range(named.has_anchor, 0 if named.family == "quadruplet" else cells.items.shape[1])


def _codings(cells: Cells) -> dict[str, Sequence[str]]:
    """Return the ways in which choices may be coded, by description, with the word for
    each option.
    """
    if given := cells.layout.choice_values:
        return {_described(given): given}
    if cells.layout.is_chosen_by_item:
        return {BY_ITEM: ()}
    columns = option_columns(cells)
    count = len(columns) or 2
    codings: dict[str, Sequence[str]] = {BY_ITEM: ()} if columns else {}
    for first in (0, 1):
        codings[f"its position from {first}"] = [str(first + at) for at in range(count)]
    sides = [
        words
        for words in _SIDES
        if len(words) == count or (cells.may_hold_lists and len(words) < count)
    ]
    if columns and not cells.may_hold_lists:
        names = [cells.table.names[cells.layout.items[at]] for at in columns]
        codings["the name of its column"] = names
        if "right" in names[0].casefold() and "left" in names[-1].casefold():
            sides = [words[::-1] if words[0] not in ("1", "true") else words for words in sides]
    return codings | {_described(words): words for words in sides}


def _described(words: Sequence[str]) -> str:
    return " or ".join(map(repr, words))


def _plain(word: str) -> str:
    return word.strip().casefold().removesuffix(".0")


def picks_under(cells: Cells, coding: str) -> Codes:
    """For each choice of each row, a position among the options, or why there is none."""
    words = [_plain(word) for word in _codings(cells)[coding]]
    ties = _TIES | ({"0"} if sorted(words) == ["-1", "1"] else set())
    meaning = dict.fromkeys(ties, TIE) | {word: at for at, word in enumerate(words)}
    if sorted(words) == ["0", "1"] and cells.layout.choice_values:  # R's logicals
        meaning |= {"true": meaning["1"], "false": meaning["0"]}
    meanings = [
        meaning.get(word, NOTHING if is_missing_word(word) else NO_OPTION)
        for word in map(_plain, cells.words)
    ]
    picks = np.array([*meanings, NOTHING], np.int32)[cells.choices]
    if coding == BY_ITEM:
        label = {text: at for at, text in enumerate(cells.labels)}
        known = [label.get(word, label.get(word.removesuffix(".0"), -2)) for word in cells.words]
        chosen = np.array([*known, -2], np.int32)[cells.choices]
        for position, column in enumerate(option_columns(cells)):
            np.putmask(picks, chosen == cells.items[:, column, None], position)
    return picks


def among_offered(picks: Codes, cells: Cells, filled: list[int]) -> Codes:
    """Return the picks as positions among only the options in the `filled` columns."""
    if not picks.shape[1]:
        return np.full((len(picks), 1), NOTHING, np.int32)
    offered = [at for at, column in enumerate(option_columns(cells)) if column in filled] or [0, 1]
    # The negative codes index the end.
    position = np.full(max(int(picks.max(initial=0)), *offered) + 4, NO_OPTION, np.int32)
    position[offered], position[[NOTHING, TIE]] = range(len(offered)), [NOTHING, TIE]
    return position[picks]


def faults_of(picks: Codes, n_options: int, kind: str) -> dict[Reason, NDArray[np.bool_]]:
    """Return a mask of the rows for each reason why their picks are no answer."""
    named, is_made = parse_kind(kind), picks >= 0
    is_wrong, is_tied = (picks == NO_OPTION).any(axis=1), (picks == TIE).any(axis=1)
    is_too_many = np.zeros(len(picks), bool)
    if picks.shape[1] > 1:
        ordered, n_chosen = np.sort(picks), is_made.sum(axis=1)
        is_wrong |= ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1)
        is_wrong |= (is_made[:, 1:] & ~is_made[:, :-1]).any(axis=1)  # after a gap
        is_tied |= (n_chosen == n_options) & (named.family != "rank")
        is_too_many = (n_chosen > 1) & (not named.has_any_width)
    return {
        Reason.UNANSWERED: (picks == NOTHING).all(axis=1),
        Reason.TIED: is_tied & ~is_wrong,
        Reason.NO_OPTION: is_wrong | is_too_many,
    }


def best_coding(tables: Sequence[Cells], asked: Sequence[NDArray[np.bool_]]) -> str:
    """Return the coding that explains most choices.

    Tables are judged together, as one may show too few.
    """
    explained: Counter[str] = Counter()
    for cells, is_asked in zip(tables, asked, strict=True):
        uses = np.bincount(cells.choices[is_asked].ravel() + 1, minlength=len(cells.words) + 1)[1:]
        plain = [_plain(word) for word in cells.words]
        for coding, words in _codings(cells).items():
            if coding == BY_ITEM:
                explained[coding] += int((picks_under(cells, coding)[is_asked] >= 0).sum())
            else:
                explained[coding] += int(uses[np.isin(plain, list(map(_plain, words)))].sum())
    codings = [coding for coding in explained if all(coding in _codings(cells) for cells in tables)]
    best, *rivals = sorted(codings, key=lambda coding: -explained[coding])
    for rival in rivals:
        if explained[rival] == explained[best] > 0 and any(
            (picks_under(cells, best) != picks_under(cells, rival))[is_asked].any()
            for cells, is_asked in zip(tables, asked, strict=True)
        ):
            raise InputError(
                f"A choice in {tables[0].table.source} could be {best} or {rival}. Give the value "
                "for each option in turn, as in --choice-values 0,1."
            )
    return best
