"""Answers for a loss that only compares two pairs at a time."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.kinds import QUADRUPLET, TRIPLET, Kind
from nearer.errors import InputError
from nearer.model.losses import LOGISTIC, Loss


def suited_to(loss: Loss, answers: Answers) -> Answers:
    """Return the answers as they are for the logistic likelihood, or as `comparisons` for
    a hinge.
    """
    wide = [kind for kind in answers.kinds if kind.n_options > 2]
    if not wide or loss.kind == LOGISTIC.kind:
        return answers
    refuse_other_links(loss, wide[0])
    return comparisons(answers)


def refuse_other_links(loss: Loss, kind: Kind) -> None:
    """Raise `InputError` if the loss is a link that only chooses between two options."""
    if loss.is_likelihood and loss.kind != LOGISTIC.kind:
        raise InputError(
            f"A link other than the logistic chooses between two options, and questions of the "
            f"kind {kind} have {kind.n_options}. Use loss='logistic'."
        )


def comparisons(answers: Answers) -> Answers:
    """Return the triplets or quadruplets that the answers imply.

    Those of one answer share its weight.
    """
    kinds = (TRIPLET, QUADRUPLET) if QUADRUPLET in answers.kinds else (TRIPLET,)
    blocks, counts, kind_of = [], [], []
    for kind, where, rows in answers.by_kind():
        columns = _compared_columns(kind)[:, : kinds[-1].width]
        blocks.append(rows[:, columns].reshape(-1, columns.shape[1]))
        given = np.ones(len(rows), np.float32) if answers.counts is None else answers.counts[where]
        counts.append(np.repeat(given / len(columns), len(columns)))
        kind_of.append(np.full(len(blocks[-1]), kind == QUADRUPLET, np.uint16))
    others: dict[str, Any] = dict.fromkeys(answers.details())
    others |= {"counts": np.concatenate(counts), "kind_of": np.concatenate(kind_of), "kept": {}}
    return replace(answers, rows=np.concatenate(blocks), kinds=kinds, **others)


def rows_compared(answers: Answers) -> NDArray[np.intp]:
    """Return for each row of `comparisons` the answer that implies it."""
    numbers = np.arange(len(answers))
    return np.concatenate(
        [
            numbers[where].repeat(len(_compared_columns(kind)))
            for kind, where, _ in answers.by_kind()
        ]
    )


def _compared_columns(kind: Kind) -> np.ndarray:
    """A row of four columns for each: a quadruplet, or a triplet filled with its anchor."""
    if kind == QUADRUPLET:
        return np.array([range(4)])
    columns = []
    for turn, picked in enumerate(kind.candidates[: kind.n_picks]):
        for passed in kind.candidates[kind.n_picks if kind.is_unordered else turn + 1 :]:
            (anchor,) = set(picked) & set(passed)
            near, far = (sum(pair) - anchor for pair in (picked, passed)[:: kind.sign])
            columns.append([anchor, near, far, anchor])
    return np.array(columns)
