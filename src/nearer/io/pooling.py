"""Joining answers from several sources, and renaming their items."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import CATEGORICAL, MEASURES, Answers
from nearer.data.categorical import Categorical
from nearer.data.labels import as_text, numbered_labels, plain_name, positions, sort_naturally
from nearer.io.spelling import unified

_OPENING_ROWS = 50_000  # which usually mention every item


def relabelled(answers: Answers, names: Sequence[str]) -> Answers:
    """Return the answers with a new name for each item, less the items that none mentions."""
    is_used = answers[:_OPENING_ROWS].uses() > 0
    is_used = is_used if is_used.all() else answers.uses() > 0
    labels = np.array(names, object)
    if is_used.all() and (labels == answers.items).all():
        return answers
    items = np.array(sort_naturally(labels[is_used].tolist()), object)
    new = positions(labels, items).astype(np.int32)
    return answers.renumbered(items, new)


def pooled(parts: Sequence[Answers]) -> Answers:
    """Return the parts as one study, in order. Items with the same label are the same item."""
    if len(parts) == 1:
        return parts[0]
    spelled = [list(map(as_text, part.items.tolist())) for part in parts]
    distinct = list({label for labels in spelled for label in labels})
    labels, numbers = numbered_labels(unified(distinct))
    position = dict(zip(distinct, numbers, strict=True))
    kinds = tuple(dict.fromkeys(kind for part in parts for kind in part.kinds))

    lengths, details = list(map(len, parts)), dict[str, Any]()
    for name in {name for part in parts for name in part.details()}:
        columns = [getattr(part, name) for part in parts]
        if name in CATEGORICAL:
            details[name] = pooled_categories(columns, lengths)
        else:
            details[name] = _filled(columns, lengths, np.nan if name in MEASURES else np.float32(1))
    kept = [{plain_name(name): own for name, own in part.kept.items()} for part in parts]
    names = {plain_name(name): name for part in parts for name in part.kept}
    details["kept"] = {
        name: pooled_categories([own.get(plain) for own in kept], lengths)
        for plain, name in names.items()
    }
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
    parts = [
        part.renumbered(items, np.array([position[label] for label in own], np.int32))
        for part, own in zip(parts, spelled, strict=True)
    ]
    return parts[0].joined(parts, kinds=kinds, **details)


def pooled_categories(columns: Sequence[Categorical | None], lengths: Sequence[int]) -> Categorical:
    """Return the columns end to end. One that is None gives its length of rows without a label."""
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
    return Categorical(np.array(labels, object), _filled(codes, lengths, np.int32(-1)))


def _filled(
    columns: Sequence[NDArray[Any] | None], lengths: Sequence[int], gap: Any
) -> NDArray[Any]:
    pairs = zip(columns, lengths, strict=True)
    return np.concatenate([np.full(length, gap) if own is None else own for own, length in pairs])


def as_numbers(labels: Sequence[str]) -> NDArray[Any]:
    """Return labels that spell numbers as integers, or else as floats."""
    is_whole = all(label.lstrip("-").isdecimal() for label in labels)
    return np.array(list(map(int if is_whole else float, labels)))
