"""Joining answers from several sources, and renaming their items."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.answers import MEASURES, TAGS, Answers, write_rows
from nearer.io.spelling import unified
from nearer.labels import as_text, numbered_labels, positions, sort_naturally
from nearer.tags import Tags

_ROWS_PER_BLOCK = 1 << 15


def relabelled(answers: Answers, names: Sequence[str]) -> Answers:
    """With a new name for each item, and without the items that no answer mentions."""
    is_used = np.zeros(len(names), bool)
    for begin in range(0, len(answers), _ROWS_PER_BLOCK):
        is_used[answers.rows[begin : begin + _ROWS_PER_BLOCK]] = True
        if is_used.all():
            break
    labels = np.array(names, object)
    if is_used.all() and (labels == answers.items).all():
        return answers
    items = np.array(sort_naturally(labels[is_used].tolist()), object)
    new = positions(labels, items).astype(np.int32)
    rows = answers.rows if (new == np.arange(len(new))).all() else new[answers.rows]
    return replace(answers, items=items, rows=rows, is_checked=True)


def pooled(parts: Sequence[Answers]) -> Answers:
    """In order. Items with the same label are the same item."""
    if len(parts) == 1:
        return parts[0]
    spelled = [list(map(as_text, part.items.tolist())) for part in parts]
    distinct = list({label for labels in spelled for label in labels})
    labels, numbers = numbered_labels(unified(distinct))
    position = dict(zip(distinct, numbers, strict=True))
    kinds = tuple(dict.fromkeys(kind for part in parts for kind in part.kinds))

    n_rows, begin = sum(map(len, parts)), 0
    rows = np.empty((n_rows, max(kind.width for kind in kinds)), np.int32)
    kind_of = np.zeros(n_rows, np.uint16)
    for part, own in zip(parts, spelled, strict=True):
        new, span = (
            np.array([position[label] for label in own], np.int32),
            slice(begin, begin + len(part)),
        )
        for kind, where, block in part.by_kind():
            write_rows(rows[span], where, new[block])
            kind_of[span][where] = kinds.index(kind)
        begin = span.stop

    lengths, details = list(map(len, parts)), dict[str, Any]()
    for name in {name for part in parts for name in part.details()}:
        columns = [getattr(part, name) for part in parts]
        if name in TAGS:
            details[name] = pooled_tags(columns, lengths)
        else:
            details[name] = _filled(columns, lengths, np.nan if name in MEASURES else np.float32(1))
    items = np.array(labels, object)
    if all(part.items.dtype.kind in "iuf" for part in parts):
        items = as_numbers(labels)
    return Answers(items, rows, kinds=kinds, kind_of=kind_of if len(kinds) > 1 else None, **details)


def pooled_tags(columns: Sequence[Tags | None], lengths: Sequence[int]) -> Tags:
    labels = sorted(
        {label for tags in columns if tags is not None for label in tags.labels}, key=str
    )
    position = {label: at for at, label in enumerate(labels)}
    codes = [
        None
        if tags is None
        else np.array([*map(position.get, tags.labels), -1], np.int32)[tags.codes]
        for tags in columns
    ]
    return Tags(np.array(labels, object), _filled(codes, lengths, np.int32(-1)))


def _filled(
    columns: Sequence[NDArray[Any] | None], lengths: Sequence[int], gap: Any
) -> NDArray[Any]:
    pairs = zip(columns, lengths, strict=True)
    return np.concatenate([np.full(length, gap) if own is None else own for own, length in pairs])


def as_numbers(labels: Sequence[str]) -> NDArray[Any]:
    is_whole = all(label.lstrip("-").isdecimal() for label in labels)
    return np.array(list(map(int if is_whole else float, labels)))
