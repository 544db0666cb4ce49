"""Which way each unit's answers pull each item of the pooled map.

A pull is the gradient of the unit's log-likelihood. If groups share a map, their pulls differ only
by chance. The pooled map knows no labels, so the pulls serve for every arrangement of them, and no
permutation needs a fit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.splits import Mask
from nearer.engine.factory import engine_for
from nearer.model.choice_model import Map
from nearer.model.geometry import squared_norms
from nearer.runtime.jit import Floats
from nearer.solvers.descent import Descent
from nearer.solvers.lbfgs import Preconditioner, minimize

_ROWS_PER_BLOCK = 300_000
_ENOUGH = 0.05  # of the answers
_FAINT = 0.01  # the weight of an answer that only keeps a sharpness defined
_INFORMATION = 0.1  # of an answer about a log sharpness, roughly


class Pulls(NamedTuple):
    """An entry for each unit and each item that it was asked about, in the order of the items."""

    units: NDArray[np.int32]
    items: NDArray[np.int32]
    vectors: Floats  # each column at the same overall scale
    information: Floats  # in proportion to the pull that a small shift of the item would cause


def _unit_sharpness(
    answers: Answers,
    unit_of: NDArray[np.int32],
    pooled: Map,
    weights: Floats | None,
    n_threads: int,
) -> Floats:
    """Return the sharpness that suits each unit, so that noise does not pass for another map."""
    engine = engine_for(answers, n_threads, weights, owners=unit_of)
    sizes, total = np.bincount(unit_of, answers.counts), engine.n_answers

    def function(logs: Floats) -> tuple[float, Floats]:
        views = _views(np.exp(logs[0].clip(-20, 20)), pooled)
        found = engine.evaluate(pooled.points, pooled.transform, pooled.link, views)
        assert found.view_gradient is not None
        return found.loss + float(np.vdot(logs, logs)) / 2 / total, found.view_gradient[
            :, -1
        ] + logs / total

    steps = (total / (1 + _INFORMATION * sizes))[None].astype(np.float32)
    descent = Descent(1e-3 * len(sizes) / total, 30)
    return np.exp(minimize(function, 0 * steps, Preconditioner(steps), descent)[0])


def find_pulls(
    answers: Answers,
    unit_of: NDArray[np.int32],
    is_heard: Mask,
    pooled: Map,
    width: int,
    n_threads: int,
    ranks: NDArray[np.intp] | None = None,
) -> Pulls:
    """Return the pulls of the units that are heard, along the first `width` axes.

    With `ranks` for the items, an answer pulls only on its item of the lowest rank, and on none if
    two share that. The sharpness then comes from answers about the last rank alone, if those are
    enough, as items that move also change a map's size.
    """
    weights = None
    if ranks is not None:
        is_touched = np.concatenate(answers.map_parts(_has_any, ranks < ranks.max()))
        if np.mean(~is_touched) > _ENOUGH:
            weights = np.where(is_touched, _FAINT, 1).astype(np.float32)
    sharpness = _unit_sharpness(answers, unit_of, pooled, weights, n_threads) * is_heard
    order = np.argsort(unit_of, kind="stable")
    ends = np.searchsorted(unit_of[order], unit_of[order[_ROWS_PER_BLOCK::_ROWS_PER_BLOCK]])
    parts = [
        _pulls_of(answers[rows].in_memory(), unit_of[rows], sharpness, pooled, width, ranks)
        for rows in np.split(order, ends)
        if len(rows)
    ]
    by_item = np.argsort(np.concatenate([part.items for part in parts]), kind="stable")
    found = Pulls(*(np.concatenate(column)[by_item] for column in zip(*parts, strict=True)))
    found.vectors[:] /= np.sqrt(
        np.einsum("ij,ij->j", found.vectors, found.vectors) / max(len(by_item), 1) + 1e-30
    )
    return found


def _pulls_of(
    answers: Answers,
    unit_of: NDArray[np.int32],
    sharpness: Floats,
    pooled: Map,
    width: int,
    ranks: NDArray[np.intp] | None,
) -> Pulls:
    """Give each unit its own copy of the items, whose gradients are then its pulls."""
    n_items, rows = len(answers.items), answers.rows
    is_ignored = np.zeros(rows.shape, bool)
    if ranks is not None:  # a row may hold one item twice
        is_first = ranks[rows] == ranks[rows].min(axis=1, keepdims=True)
        lowest, highest = (np.where(is_first, rows, own) for own in (n_items, -1))
        is_ignored = (rows != lowest.min(axis=1)[:, None]) | (rows != highest.max(axis=1)[:, None])
    keys = 2 * (unit_of[:, None].astype(np.int64) * n_items + rows) + is_ignored
    keys, copies = np.unique(keys, return_inverse=True)
    units, items = np.divmod(keys // 2, n_items)
    copied = replace(
        answers, items=np.arange(len(keys)), rows=copies.astype(np.int32), is_checked=True
    )
    engine, views = engine_for(copied, owners=unit_of), _views(sharpness, pooled)
    gradient = engine.evaluate(pooled.points[items], pooled.transform, pooled.link, views).gradient
    vectors, exposure = -gradient[:, :width], engine.totals.exposure
    # Every unit pulls as hard for each answer, or sharp and noisy people could not change places.
    squares = np.bincount(units, squared_norms(vectors)) / np.bincount(units, exposure).clip(1e-9)
    sizes = engine.n_answers * np.sqrt(squares + 1e-60)[units]
    vectors *= engine.n_answers / sizes[:, None]
    columns = (
        units.astype(np.int32),
        items.astype(np.int32),
        vectors,
        (exposure * sizes).astype(np.float32),
    )
    return Pulls(*(column[keys % 2 == 0] for column in columns))


def _has_any(answers: Answers, suspects: Mask) -> Mask:
    return np.logical_or.reduce(suspects[answers.rows], axis=1)


def _views(sharpness: Floats, pooled: Map) -> Floats:
    return np.column_stack(
        [np.ones((len(sharpness), pooled.points.shape[1]), np.float32), sharpness]
    )
