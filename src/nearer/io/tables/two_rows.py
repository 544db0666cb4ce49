"""Tables with two rows for each trial: one when it is shown, and one when it is answered."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.io.spelling import is_missing_word
from nearer.io.tables.cells import Cells

_USUAL = 0.8  # the share of the answers that must have such a second row


def join_showings(cells: Cells) -> NDArray[np.bool_]:
    """Return a mask of the rows that only show a trial, whose answer is in another row.

    If the answer's row does not repeat the items, they are copied into it.
    """
    is_showing = np.zeros(len(cells.items), bool)
    if not cells.layout.choice or not cells.choices.shape[1]:
        return is_showing
    is_word = [not is_missing_word(word) or word in cells.labels for word in cells.words]
    has_choice = np.array([*is_word, False])[cells.choices[:, 0]]
    if (
        np.count_nonzero(~has_choice) < _USUAL * np.count_nonzero(has_choice)
        or not has_choice.any()
    ):
        return is_showing
    people = cells.details.get("participant")
    who = np.zeros(len(has_choice), np.int32) if people is None else people.codes
    has_items = np.count_nonzero(cells.items >= 0, axis=1) >= 3
    rows = np.flatnonzero(has_items | has_choice)
    rows = rows[np.argsort(who[rows], kind="stable")]

    def bare_answers(shown: NDArray[np.intp], answered: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return the pairs of these rows in which one has only items, and one only a choice."""
        is_pair = (who[shown] == who[answered]) & ~has_choice[shown] & has_choice[answered]
        return np.stack([shown, answered])[:, is_pair & (cells.items[answered] < 0).all(axis=1)]

    # The answer mostly follows. Where it leads, that order leaves fewer rows without a partner.
    orders = bare_answers(rows[:-1], rows[1:]), bare_answers(rows[1:], rows[:-1])
    shown, answered = max(orders, key=np.size)
    if not (has_items & has_choice).any() and len(shown) >= _USUAL * has_items.sum():
        cells.items[answered] = cells.items[shown]
        is_showing[shown] = True
        return is_showing
    trials = pl.DataFrame(np.column_stack([who, cells.items]), orient="row")
    keys = trials.hash_rows().to_numpy()
    is_answer, is_open = has_items & has_choice, has_items & ~has_choice
    if is_answer.any() and np.isin(keys[is_answer], keys[is_open]).mean() >= _USUAL:
        is_showing = is_open & np.isin(keys, keys[is_answer])
    return is_showing
