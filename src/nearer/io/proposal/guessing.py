"""The likeliest options for an unknown table, from the cells and the names of its columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from nearer.io.checks.doubts import VOTES
from nearer.io.formats.sheets import Table
from nearer.io.proposal.sample import Column, interpretations, item_columns, rows_where, sample_of
from nearer.io.spelling import as_list, items_in_name
from nearer.io.tables.names import Header
from nearer.io.tables.roles import DETAILS, NOT_GIVEN

Options = dict[str, Any]  # keywords of nearer.read, with lists of columns for names

_ANCHOR = r"anchor|ref|target|head|query|probe|cent(er|re)|standard|cue|sample|^top|root|base"
_NEAR, _FAR = r"near|pos|winner|chosen|similar|close", r"far|neg|loser|odd|distant|unchosen"
_CHOICE = r"choice|chos|resp|answer|key|pick|select|click|button|odd|winner|decision"
_PERSON = r"subj|partic|worker|user|rater|person|session|sona|prolific|observer|annotator"
_NO_ITEMS = (
    rf"{_PERSON}|^rt$|[._ ]rt$|time(?!s)|^trial[._ ]?(n|i|$)|^index$|^$|(?<![a-z])(round|block)"
)
_COUNT, _TOTAL = (
    rf"{VOTES.pattern}|times|^n[_( ]|^k$|^n$|total|asked|chose",
    r"total|asked|repeat|^n$",
)
_SECOND = r"second|right|[^a-z]b$|2$|>"
_PRACTICE = re.compile(r"prac|demo$|example|tutorial|warm.?up|^training$", re.IGNORECASE)
_KEYS_FROM_THE_LEFT = "1qaz2wsx3edc4rfv5tgb6yhn7ujm8ik,9ol.0p;/"


def likely_options(table: Table) -> Iterator[Options]:
    """Yield options under which the table may read, the likeliest first."""
    columns, extras = sample_of(table), Options()
    for column in columns:
        if len(column.uses) <= 12 and 0 < len(
            practice := sorted(filter(_PRACTICE.search, column.uses))
        ) < len(column.uses):
            extras["where"] = [f"{column.name or column.position + 1}!={own}" for own in practice]
            columns = rows_where(columns, [cell not in practice for cell in column.cells])
            break
    people = [own for own in columns if own.is_named(_PERSON)][:1]
    is_known = any(map(Header(table.source, table.names).has, DETAILS["participant"].split()))
    who = {"participant": people} if people and not is_known else {}
    for found in _wide_options(columns):
        yield found | who | extras
    for own in interpretations(columns):
        for found in _long_options(own):
            yield found | ({} if "raters" in found else who) | extras


def _wide_options(columns: list[Column]) -> Iterator[Options]:
    named = {own: items for own in columns if (items := items_in_name(own.name))}
    questions = [
        own
        for own, items in named.items()
        if as_list(own.name) or (own.uses and set(own.values) <= set(items))
    ]
    wording = set.intersection(*map(set, named.values())) if len(named) > 2 else ()
    if len(questions) < 2 or len(wording) > 1:  # the names are sentences
        return
    picks_first = any(named[own][0] in own.uses or "3" in own.uses for own in questions)
    kind = "pick" if len(named[questions[0]]) > 3 else "odd-one-out" if picks_first else "triplet"
    if not all(as_list(own.name) for own in questions):
        yield {"kind": kind, "question_columns": "*" if len(named) == len(questions) else questions}
    yield {"kind": kind}


def _long_options(columns: list[Column]) -> Iterator[Options]:
    items, echoes = item_columns([own for own in columns if not own.is_named(_NO_ITEMS)])
    numbered = [own for own in columns if own.is_named(rf"({_ANCHOR})\D?[0-9]+$")]
    if not items or (len(numbered) > 1 and not set(numbered) <= set(items)):  # several trials
        return
    others = [own for own in columns if own not in items and own not in echoes and own.uses]
    anchors = [own for own in items if own.is_named(_ANCHOR)]
    echoes = [own for own in echoes if not own.is_named("loser|unchosen|reject")]
    if echoes:
        anchors = [own for own in items if echoes[0].share_among([own]) < 0.1]
    if has_anchor := len(anchors) == 1:
        items = [*anchors, *(own for own in items if own not in anchors)]

    def asked(n_options: int, by: Sequence[Column]) -> Options:
        kind = "pick" if n_options == len(items) - 1 else "quadruplet"
        if len(items) == 3:
            is_central = any(own.is_named("cent(ral|er|re)") for own in by)
            kind = "triplet" if n_options == 2 else "most-central" if is_central else "odd-one-out"
        return {"columns": items} | ({} if kind == "triplet" else {"kind": kind})

    if ranks := _ranks(others, len(items) - 1):
        are_picks = ranks[0].is_named(f"first|1st|{_CHOICE}")
        yield {"columns": items} | (
            {"kind": "rank", "choice": ranks} if are_picks else {"ranks": ranks}
        )
    if votes := _votes(others, items[has_anchor:]):
        yield asked(max(len(votes["votes"]), 2), ()) | votes
    if echoes:
        is_rated = len(echoes) > 2 or (len(echoes) == 2 and _are_numbered(echoes))
        choice = {"raters": echoes} if is_rated else {"choice": echoes[:1]}
        yield asked(len(items) - has_anchor, echoes) | choice
    coded = [own for own in others if _may_be_choice(own, len(items))]
    coded.sort(key=lambda own: not own.is_named(_CHOICE))
    for first in coded[:3]:
        alike = [own for own in coded if set(own.values) <= set(first.values)]
        alike.sort(key=lambda own: own.position)
        is_rated = len(alike) > 1 and (not first.is_named(_CHOICE) or _are_numbered(alike))
        values = first.values
        if has_anchor and len(values) == len(items) and not first.is_named("odd|cent"):
            values = sorted(own for own, _ in first.uses.most_common(len(items) - 1))  # a timeout
        found = asked(len(values), [first]) | (
            {"raters": alike} if is_rated else {"choice": [first]}
        )
        if codes := sorted(set(first.values) - set(values)):
            found["missing"] = codes
        yield found
        yield found | {"choice_values": _from_the_left(values)}
    for own in others:  # picks in turn, as a list
        if own.is_named(_CHOICE) and len(as_list(next(iter(own.uses))) or ()) > 1:
            yield {"kind": "rank", "columns": items, "choice": [own]}
    if not any(own.is_named(_CHOICE) or own.are_shares for own in others):
        yield _in_order(items, has_anchor)


def _are_numbered(columns: list[Column]) -> bool:
    return len({re.sub("[0-9]+", "", own.name) for own in columns}) == 1


def _in_order(items: list[Column], has_anchor: bool) -> Options:
    """Return the options of a table whose columns' order is the answer."""
    rest = sorted(items[has_anchor:], key=lambda own: own.is_named(_FAR) - own.is_named(_NEAR))
    found: Options = {"columns": [*items[:has_anchor], *rest]}
    if len(items) > 3:
        return found | {"kind": "quadruplet" if len(items) == 4 and not has_anchor else "rank"}
    return found | ({"kind": "odd-one-out"} if rest[-1].is_named("odd") else {})


def _may_be_choice(column: Column, n_items: int) -> bool:
    """Whether it has a few values that keep changing, unlike a block's or a participant's."""
    cells = list(filter(None, column.cells))
    n_changes = sum(one != other for one, other in pairwise(cells))
    n_usual = sum(column.uses[value] for value in column.values)
    return (
        2 <= len(column.values) <= n_items
        and n_usual > 0.8 * len(cells)
        and (column.is_named(_CHOICE) or 0.1 < n_changes / len(cells) < 0.9)
    )


def _from_the_left(values: list[str]) -> list[str]:
    """Return keys as they lie on a keyboard. Letters from a, and other codes, stay sorted."""
    keys = "".join(values).casefold()
    if (
        len(keys) > len(values)
        or "abcdefgh".startswith(keys)
        or set(keys) - set(_KEYS_FROM_THE_LEFT)
    ):
        return values
    return sorted(values, key=lambda key: _KEYS_FROM_THE_LEFT.index(key.casefold()))


def _ranks(columns: list[Column], n_options: int) -> list[Column]:
    numeric = [own for own in columns if own.counts and max(own.counts) <= n_options]
    for start in range(len(numeric) - n_options + 1 if n_options > 2 else 0):
        rows = list(zip(*(own.counts or () for own in numeric[start:][:n_options]), strict=True))
        if sum(len(set(row)) == n_options for row in rows) > 0.8 * len(rows):
            return numeric[start:][:n_options]
    named = [own for own in numeric if own.is_named("rank")]
    return named if len(named) == n_options else []


def _votes(columns: list[Column], options: list[Column]) -> Options:
    numeric = [own for own in columns if own.counts]
    counts = [own for own in numeric if own.is_named(_COUNT)]
    words = {own: set(re.findall("[a-z]+|[0-9]+", own.name.casefold())) for own in counts}
    named = [[own for own in counts if option.name.casefold() in words[own]] for option in options]
    if all(len(own) == 1 for own in named):
        return {"votes": [own[0] for own in named]}
    if len(counts) == 1 and (shares := [own for own in columns if own.are_shares]):
        return {"votes": [NOT_GIVEN, shares[0]], "total": counts}
    if len(numeric) == len(columns) == 2 and all(own.name.isdecimal() for own in numeric):
        counts = numeric if max(numeric[0].counts or ()) > 1 else []
    totals = [
        own
        for own in counts[1:] + counts[:1]
        if len(counts) > 1
        and (own.is_named(_TOTAL) or own.name.isdecimal())
        and all(
            most >= count
            for other in counts
            for most, count in zip(own.counts or (), other.counts or (), strict=True)
        )
    ][:1]
    if len(votes := [own for own in counts if own not in totals]) != 1 or not totals:
        return {"votes": votes} if votes else {}
    order = -1 if votes[0].is_named(_SECOND) else 1
    return {"votes": [votes[0], NOT_GIVEN][::order], "total": totals}


def spelled_out(options: Options, table: Table) -> dict[str, str | list[str]]:
    """Return the options as a user would type them. A column goes by name if that finds it."""
    header = Header(table.source, table.names)

    def name_of(column: Column | str) -> str:
        if isinstance(column, str):
            return column
        is_plain = column.name.isprintable() and "," not in column.name and column.name[:1] != "-"
        is_clear = is_plain and column.name and header.names.count(column.name) == 1
        return column.name if is_clear else str(column.position + 1)

    def names_of(columns: list[Any]) -> str:
        columns = list({getattr(own, "position", own): own for own in columns}.values())
        names = list(map(name_of, columns))
        pattern = re.sub("[0-9].*", "", names[0]) + "*"
        is_many = len(names) > 3 and all(isinstance(own, Column) for own in columns)
        if is_many and header.find(pattern) == [own.position for own in columns]:
            return pattern
        return ",".join(names)

    return {
        key: value if isinstance(value, str) or key == "where" else names_of(value)
        for key, value in options.items()
    }
