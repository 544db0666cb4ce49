"""Item labels: their order, finding them, and naming them in messages."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[Any]  # numbers, or Python strings

_DIGITS = re.compile(r"([0-9]{1,30})")
_ID = re.compile(r"0|[1-9][0-9]{0,17}")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


def is_frame(source: object) -> bool:
    """Whether it is a table with named columns, from pandas or Polars."""
    return hasattr(source, "to_numpy") and hasattr(source, "columns")


def is_number(label: str) -> bool:
    """Whether the text spells a decimal number."""
    return _NUMBER.fullmatch(label) is not None


def sort_naturally(labels: Sequence[str]) -> list[str]:
    """Return labels in the order that people expect: 2 before 10, also inside a name."""
    if all(map(is_number, labels)):
        return sorted(sorted(labels), key=float)

    def parts(label: str) -> list[str | int]:
        pieces = _DIGITS.split(label.casefold())
        return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]

    return sorted(sorted(labels), key=parts)


def numbered_labels(
    cells: Sequence[str], sort: Callable[[list[str]], list[str]] = sort_naturally
) -> tuple[list[str], list[int]]:
    """Return the distinct labels in order, and each cell's position among them. A blank is -1."""
    labels = sort(list(set(cells) - {""}))
    position = {label: at for at, label in enumerate(labels)}
    return labels, [position.get(cell, -1) for cell in cells]


def are_distinct(labels: Labels) -> bool:
    """Whether no label occurs twice."""
    return _is_ascending(labels) or len(set(labels.tolist())) == len(labels)


def positions(labels: Labels, among: Labels) -> NDArray[np.intp]:
    """Return where each label stands in `among`, or -1.

    The numbers 7 and 7.0 and the text "7" match.
    """
    if labels is among:
        return np.arange(len(labels))
    if not len(among):
        return np.full(len(labels), -1)
    if labels.dtype.kind in "iuf" and _is_ascending(among):
        found = np.searchsorted(among, labels).clip(max=len(among) - 1)
        return np.where(among[found] == labels, found, -1)
    place_of = {as_text(label): place for place, label in enumerate(among.tolist())}
    return np.array([place_of.get(as_text(label), -1) for label in labels.tolist()], np.intp)


def by_position[Value](by_label: Mapping[str, Value], among: Labels) -> dict[int, Value]:
    """Return the same values, each under the position of its label in `among`, or under -1."""
    found = positions(np.array(list(by_label), object), among)
    return dict(zip(found.tolist(), by_label.values(), strict=True))


def united(labels: Labels, others: Labels) -> Labels:
    """Return all the labels of both, in natural order."""
    if not len(new := others[positions(others, labels) < 0]):
        return labels
    texts = list(map(as_text, new.tolist()))
    if labels.dtype.kind == "i" and all(map(_ID.fullmatch, texts)):
        return np.union1d(labels, list(map(int, texts)))
    return np.array(sort_naturally([*map(as_text, labels.tolist()), *texts]), object)


def as_text(label: object) -> str:
    """Return a label as text, without the ".0" of a whole number."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def _is_ascending(labels: Labels) -> bool:
    return labels.dtype.kind in "iuf" and bool((labels[1:] > labels[:-1]).all())


def name_some(labels: Labels, most: int = 6) -> str:
    """Return the first few labels for a message, quoted so that none can pass for part of it."""
    named = ", ".join(repr(label)[:80] for label in labels[:most].tolist())
    return named if len(labels) <= most else f"{named} and {len(labels) - most:,} more"


def plain_name(column: str) -> str:
    """Return a column's name in lower case and without punctuation, which R and people vary."""
    return re.sub(r"[\W_]+", "", column).casefold()


def well_formed(text: str) -> str:
    """Return text that UTF-8 can hold. Half an emoji, as JavaScript may cut one, is spelled out."""
    return text.encode(errors="backslashreplace").decode()
