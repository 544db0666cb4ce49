"""Telling questions from other screens, where a table has a row for everything that was shown."""

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError
from nearer.io.tables.cells import Cells

_USES_OF_A_FAMILIAR_ITEM = 5


def are_other_screens(cells: Cells) -> NDArray[np.bool_]:
    """Return a mask of the rows that are no questions, such as a consent form's prose and
    buttons.
    """
    items = cells.items
    least = 3 if cells.layout.origin == "tool" else 1
    is_other: NDArray[np.bool_] = np.count_nonzero(items >= 0, axis=1) < least
    if len(cells.layout.items) == 1 or is_other.all():
        return is_other
    anchors = items[~is_other, 0]
    offers_an_anchor = np.isin(items[:, 1:], anchors[anchors >= 0]).any(axis=1) & ~is_other
    lengths = np.array([*map(len, cells.labels), 0])[items]
    has_spaces = np.array([*(" " in label for label in cells.labels), False])[items[:, 0]]
    signs = [has_spaces & (lengths[:, 0] > 2 * lengths[:, 1:].max(axis=1))]
    if (category := cells.details.get("sampler")) is not None:
        signs.append(category.codes < 0)
    for sign in signs:
        if sign[~is_other].mean() < 0.5:  # or else that is how this study's questions look
            is_other |= sign & ~offers_an_anchor
    if cells.layout.origin == "tool":
        is_other |= _are_strangers(items, offers_an_anchor)
    _check_questions(cells, items[~is_other], bool(offers_an_anchor.any()))
    return is_other


def _are_strangers(items: NDArray[np.int32], is_sure: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Rows that share no item with the sure questions, where no question would do so by chance."""
    used = items[is_sure]
    familiar, uses = np.unique(used[used >= 0], return_counts=True)
    is_stranger = np.count_nonzero(np.isin(items, familiar), axis=1) == 0
    if len(uses) and uses.mean() >= _USES_OF_A_FAMILIAR_ITEM:
        return is_stranger
    _, screen, showings = np.unique(items, axis=0, return_inverse=True, return_counts=True)
    return is_stranger & (showings[screen] >= _USES_OF_A_FAMILIAR_ITEM) & is_sure.any()


def _check_questions(cells: Cells, questions: NDArray[np.int32], offer_anchors: bool) -> None:
    source = cells.table.source
    if len(questions) <= 3 or offer_anchors:
        return
    if (questions[:, 1:] == questions[0, 1:]).all():
        offered = [cells.labels[label] for label in questions[0, 1:] if label >= 0]
        raise InputError(
            f"Every question in {source} offers {offered}, which look like keys or buttons. Name "
            "the columns that hold the items with --columns."
        )
    if (questions[:, 0] == questions[0, 0]).all():
        raise InputError(
            f"The questions in {source} have no anchor, or all the same. If the choices alone are "
            "the question, say which kind, as in --kind odd-one-out."
        )
    if len(questions) > len(cells.labels):
        message = f"No anchor in {source} is ever an option. Are the same items named in two ways?"
        cells.table.notes.append(message)
