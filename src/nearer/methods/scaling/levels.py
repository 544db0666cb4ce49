"""The physical level of each item, which orders them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.labels import Labels, as_text, is_number, name_some
from nearer.data.study_design import pairs_never_overlap
from nearer.errors import InputError

MAX_LEVELS = 1000


def levels_of(items: Labels, given: Mapping[Any, float] | None) -> NDArray[np.float64]:
    """Return each item's level: as given, or its label as a number, or else its rank from 1."""
    if len(items) > MAX_LEVELS:
        raise InputError(f"A scale can have {MAX_LEVELS:,} levels, not {len(items):,}.")
    labels = list(map(as_text, items.tolist()))
    if given is None:
        if not all(map(is_number, labels)):
            return np.arange(1, len(items) + 1, dtype=np.float64)
        given = dict(zip(labels, map(float, labels), strict=True))
    if not isinstance(given, Mapping):
        raise InputError(f"levels must map each item to a number, and is a {type(given).__name__}.")
    try:
        known = {as_text(item): float(level) for item, level in given.items()}
    except (TypeError, ValueError) as error:
        raise InputError(f"Every level must be a number: {error}.") from error
    levels = np.array([known.get(label, np.nan) for label in labels])
    if not np.isfinite(levels).all():
        raise InputError(f"There is no level for {name_some(items[~np.isfinite(levels)])}.")
    values, uses = np.unique(levels, return_counts=True)
    if uses.max() > 1:
        shared = values[uses.argmax()]
        raise InputError(
            f"The items {name_some(items[levels == shared])} all have the level {shared:g}, so "
            "their order is open. Give each its own."
        )
    return levels


def levels_for(answers: Answers, given: Mapping[Any, float] | None) -> NDArray[np.float64]:
    """Do as `levels_of`, but take names to be in order only where the questions bear that out."""
    items = answers.items
    is_guessed = given is None and not all(is_number(as_text(own)) for own in items.tolist())
    if is_guessed and not pairs_never_overlap(answers):
        raise InputError(
            "A difference scale needs the order of the items, which the names "
            f"{name_some(items, 3)} do not give. Pass a table of item and level as --levels, or "
            "levels= in Python. For "
            "items without an order, use `nearer fit`."
        )
    return levels_of(items, given)
