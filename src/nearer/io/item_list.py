"""The items of a study that has no answers yet."""

from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nearer.answers import MAX_ITEMS
from nearer.errors import InputError
from nearer.io.item_names import names_in
from nearer.labels import Labels, as_text, sort_naturally
from nearer.rules import enforce, is_whole, whole


def as_items(source: Any) -> Labels:
    """From a number of items, labels, a file that lists them, or a folder of their files."""
    if is_whole(source):
        enforce({"items": whole(1, MAX_ITEMS)}, {"items": source})
        return np.arange(source)
    where = str(source) if isinstance(source, str | PathLike) else "items"
    if isinstance(source, str | PathLike) and Path(source).is_dir():
        source = [
            path.name for path in Path(source).iterdir() if path.is_file() and path.name[0] != "."
        ]
    names = names_in(source, where)
    names = list(names.values() if isinstance(names, Mapping) else names)
    labels = [label for name in names if (label := as_text(name).strip())]
    if not labels:
        raise InputError(f"{where} names no items.")
    label, uses = Counter(labels).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{where} names {label!r} more than once.")
    return np.sort(names) if all(map(is_whole, names)) else np.array(sort_naturally(labels), object)
