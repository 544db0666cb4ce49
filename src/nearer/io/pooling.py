"""Joining answers from several sources, and renaming their items."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.answers import MEASURES, TAGS, Answers, Rows
from nearer.io.spelling import unified
from nearer.labels import as_text, numbered_labels, positions, sort_naturally
from nearer.spread import SpreadRows, renumbered
from nearer.tags import Tags

_OPENING_ROWS = 50_000  # which usually mention every item


def relabelled(answers: Answers, names: Sequence[str]) -> Answers:
    """With a new name for each item, and without the items that no answer mentions."""
    is_used = answers[:_OPENING_ROWS].uses() > 0
    is_used = is_used if is_used.all() else answers.uses() > 0
    labels = np.array(names, object)
    if is_used.all() and (labels == answers.items).all():
        return answers
    items = np.array(sort_naturally(labels[is_used].tolist()), object)
    new = positions(labels, items).astype(np.int32)
    is_same = (new == np.arange(len(new))).all()
    rows = answers.rows if is_same else renumbered(answers.rows, new)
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

    numberings = [np.array([position[label] for label in own], np.int32) for own in spelled]
    rows = _pooled_rows(
        [part.rows for part in parts], numberings, max(kind.width for kind in kinds)
    )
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
    if len(kinds) > 1:
        places = (np.array(list(map(kinds.index, part.kinds)), np.uint16) for part in parts)
        details["kind_of"] = np.concatenate(
            [
                own.repeat(len(part)) if len(own) == 1 else own[part.kind_of]
                for own, part in zip(places, parts, strict=True)
            ]
        )
    return Answers(items, rows, kinds=kinds, is_checked=True, **details)


def _pooled_rows(pieces: Sequence[Any], numberings: Sequence[Rows], width: int) -> Any:
    """Rows that are all on one cluster stay there."""
    lengths, new = list(map(len, pieces)), map(renumbered, pieces, numberings)
    if all(isinstance(own, SpreadRows) and own.workers == pieces[0].workers for own in pieces):
        workers, handles = pieces[0].workers, [handle for own in new for handle in own.pieces]
        lengths = [length for own in pieces for length in own.lengths]
        return SpreadRows(workers, workers.start(_widened, handles, repeat(width)), lengths, width)
    rows = np.empty((sum(lengths), width), np.int32)
    for own, end in zip(new, accumulate(lengths), strict=True):
        rows[end - len(own) : end] = _widened(np.asarray(own), width)
    return rows


def _widened(rows: Rows, width: int) -> Rows:
    """A short row is filled with its first item."""
    return (
        rows
        if rows.shape[1] == width
        else np.hstack([rows, rows[:, [0] * (width - rows.shape[1])]])
    )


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
