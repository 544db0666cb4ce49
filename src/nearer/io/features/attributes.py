"""Tables of attributes and of physical levels. They are laid out as tables of features are."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nearer.data.attributes import Attribute
from nearer.data.labels import Labels, is_frame, name_some, plain_name, positions, sort_naturally
from nearer.errors import InputError
from nearer.io.features.columns import columns_in
from nearer.io.features.header import item_column
from nearer.io.features.matching import relabelled
from nearer.io.features.reading import item_table
from nearer.io.item_list import as_items

MAX_ATTRIBUTES, MAX_CATEGORIES = 500, 100


def read_attributes(source: Any, items: Labels) -> tuple[list[Attribute], list[str]]:
    """Return the attributes in a file or frame whose first column names the items, and notes."""
    attributes, where, notes = _columns(source, items, "attributes")
    if len(lacking := items[positions(items, attributes[0].items) < 0]):
        notes.append(
            f"{where} has no row for {len(lacking):,} of the {len(items):,} items: "
            f"{name_some(lacking)}."
        )
    is_listed = positions(items, attributes[0].items) >= 0
    gaps = [
        f"{own.name!r} ({count:,})"
        for own in attributes
        if (count := np.isnan(own.of(items)[is_listed]).sum())
    ]
    if gaps:
        notes.append(
            f"Some items have no value in these columns of {where}, as their cell is empty or has "
            f"a word for that, such as NA: {', '.join(gaps[:6])}{' and more' * (len(gaps) > 6)}."
        )
    usable = [own for own in attributes if _tells_items_apart(own, items)]
    reason = (
        f"one value throughout, or text that few items share, or over {MAX_CATEGORIES} categories"
    )
    if not usable:
        raise InputError(f"{where} has no attribute. Each of its columns has {reason}.")
    if unused := [own.name for own in attributes if not any(own is each for each in usable)]:
        notes.append(
            f"These columns of {where} were left out, as they have {reason}: "
            f"{name_some(np.array(unused, object))}."
        )
    return usable, notes


def read_levels(source: Any, items: Labels | None) -> Mapping[Any, float] | None:
    """Return each item's level, from a mapping, or from a file or frame of item and level."""
    if source is None or isinstance(source, Mapping):
        return source
    columns, where, _ = _columns(source, items, "levels")
    named = [own for own in columns if plain_name(own.name) in ("level", "levels")] or columns
    if len(named) > 1 or named[0].categories:
        raise InputError(
            f"{where} must have the items, and one column of numbers or one that is called level."
        )
    return dict(zip(named[0].items.tolist(), named[0].values.tolist(), strict=True))


def _columns(
    source: Any, items: Labels | None, contents: str
) -> tuple[list[Attribute], str, list[str]]:
    if not (is_frame(source) or isinstance(source, str | PathLike)):
        raise InputError(
            f"The {contents} must be a file or a data frame whose first column names the items, "
            f"not a {type(source).__name__}."
        )
    if not is_frame(source) and Path(source).is_dir():
        raise InputError(f"{source} is a folder, not a table of {contents}.")
    known = np.array([], object) if items is None else items
    table, frame, where = item_table(source, f"The table of {contents}", known, contents)
    if len(table.names) > MAX_ATTRIBUTES + 1:
        raise InputError(
            f"{where} has {len(table.names):,} columns. The limit is {MAX_ATTRIBUTES} {contents}."
        )
    names, columns, labels, numbers, texts = columns_in(table, item_column(table, known), frame)
    if items is not None:
        labels = relabelled(labels, items, where)
        if (positions(labels, items) < 0).all():
            raise InputError(
                f"The first column of {where} must name the items. It has {name_some(labels, 3)}, "
                f"and the answers have {name_some(items, 3)}."
            )
    attributes = [
        _of_categories(names[at], labels, texts[at])
        if at in texts
        else Attribute(names[at], labels, own.astype(float))
        for at, own in zip(columns, numbers, strict=True)
    ]
    return attributes, where if frame is not None else Path(where).name, list(table.notes)


def _of_categories(name: str, items: Labels, cells: Labels) -> Attribute:
    """Number the categories. Spellings that differ only in case are one, under the commonest."""
    spellings: dict[str, str] = {}
    spelled = {
        cell: spellings.setdefault(unicodedata.normalize("NFC", cell).casefold(), cell)
        for cell, _ in Counter(cells.tolist()).most_common()
    }
    categories = sort_naturally([own for own in spellings.values() if own])
    codes = {category: code for code, category in enumerate(categories)}
    values = np.array([codes.get(spelled[cell], np.nan) for cell in cells.tolist()], float)
    return Attribute(name, items, values, tuple(categories))


def _tells_items_apart(attribute: Attribute, items: Labels) -> bool:
    values = attribute.of(items)
    sizes = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    is_text = len(attribute.categories) > MAX_CATEGORIES or 2 * (sizes == 1).sum() > sizes.sum()
    return len(sizes) > 1 and not (attribute.categories and is_text)


def read_scale_items(items: Any, levels: Any) -> tuple[Labels, Mapping[Any, float] | None]:
    """Return the items of a scale that is still to be asked about, and any levels of theirs."""
    labels = None if items is None else as_items(items)
    given = read_levels(levels, labels)
    if labels is None and given is None:
        raise InputError("Name the items of the scale, or give their levels.")
    return as_items(list(given or ())) if labels is None else labels, given
