"""Telling questions from other screens, where a table has a row for everything that was shown."""

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError
from nearer.io.cells import Cells


def are_other_screens(cells: Cells) -> NDArray[np.bool_]:
    """A consent form also has a stimulus and choices, but they are prose and buttons."""
    items = cells.items
    is_other: NDArray[np.bool_] = np.count_nonzero(items >= 0, axis=1) < 3
    if len(cells.layout.items) == 1 or is_other.all():
        return is_other
    anchors = items[~is_other, 0]
    offers_an_anchor = np.isin(items[:, 1:], anchors[anchors >= 0]).any(axis=1)
    lengths = np.array([*map(len, cells.labels), 0])[items]
    has_spaces = np.array([*(" " in label for label in cells.labels), False])[items[:, 0]]
    signs = [has_spaces & (lengths[:, 0] > 2 * lengths[:, 1:].max(axis=1))]
    if (category := cells.details.get("sampler")) is not None:
        signs.append(category.codes < 0)
    for sign in signs:
        if sign[~is_other].mean() < 0.5:  # or else that is how this study's questions look
            is_other |= sign & ~offers_an_anchor
    _refuse_keys(cells, items[~is_other, 1:])
    return is_other


def _refuse_keys(cells: Cells, options: NDArray[np.int32]) -> None:
    if len(options) > 3 and (options == options[0]).all():
        offered = [cells.labels[label] for label in options[0] if label >= 0]
        raise InputError(
            f"Every question in {cells.table.source} offers {offered}, which look like keys or "
            "buttons. Name the columns that hold the items with --columns."
        )
