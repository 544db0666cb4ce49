"""A rank in a column for each option."""

import numpy as np
import polars as pl

from nearer.data.kinds import MAX_OPTIONS, parse_kind
from nearer.errors import InputError
from nearer.io.formats.sheets import as_numbers
from nearer.io.reshaping.rows import Rows, texts

_TIE = "tie"


def order_by_rank(rows: Rows) -> None:
    """Turn the ranks into choices, the lowest first. They count up to the first tie.

    The options stand in columns of their own, or else the columns of the ranks are named after
    them. Then an option without a rank was not offered.
    """
    layout, items = rows.layout, rows.layout.items
    kind, n_ranks = layout.kind or "rank", len(layout.ranks)
    if not parse_kind(kind).has_anchor or len(items) not in (1, 2, n_ranks + 1):
        raise InputError(
            f"--ranks gives {n_ranks} columns of {rows.table.source}. --columns must give the "
            "anchor and as many options, or the anchor alone if those are named after the items."
        )
    ranks = np.column_stack([_ranks(rows, at) for at in layout.ranks])
    names = np.array([rows.names[at].strip() for at in layout.ranks], object)
    if len(items) == 1:
        ranks[texts(rows[items[0]]).to_numpy()[:, None] == names] = np.nan  # the anchor itself
    order = np.argsort(ranks, kind="stable")[:, : MAX_OPTIONS + 1]
    ranks = np.take_along_axis(ranks, order, axis=1)
    order = order[:, : max(np.isfinite(ranks).sum(axis=1).max(initial=0), 2)]
    is_ranked = np.isfinite(ranks[:, : order.shape[1]])
    if len(items) == 1:
        options = np.where(is_ranked, names[order], "").T.tolist()
        items += tuple(rows.add("", pl.Series(own, dtype=pl.String)) for own in options)
        order = np.broadcast_to(np.arange(order.shape[1]), order.shape)
    is_tied = np.diff(ranks, append=np.nan)[:, : order.shape[1]] == 0
    is_pick = is_ranked & ~np.logical_or.accumulate(is_tied, axis=1)
    picks = [
        pl.Series(own).cast(pl.String).set(pl.Series(~is_made), None)
        for own, is_made in zip(order.T, is_pick.T, strict=True)
    ]
    picks[0] = picks[0].set(pl.Series(is_tied[:, 0]), _TIE)
    rows.now_has(
        f"{n_ranks:,} columns of ranks",
        ranks=(),
        missing=(),  # the choices below are positions, and no codes of the user's
        kind=kind,
        items=items,
        choice=tuple(rows.add("", own) for own in picks),
        choice_values=tuple(map(str, range(n_ranks))),
        is_chosen_by_item=False,
        has_rival_choices=False,
    )


def _ranks(rows: Rows, column: int) -> np.ndarray:
    cells = texts(rows[column])
    ranks = as_numbers(cells).copy()
    is_blank = rows.blanks(cells, "-")
    if (is_wrong := ~is_blank & ~(ranks >= 0)).any():
        row = int(is_wrong.argmax())
        raise InputError(
            f"{cells[row][:40]!r} in {rows.names[column].strip()!r}, in {rows.place(row)}, is no "
            "rank. If it stands for none, say so with --missing."
        )
    ranks[is_blank] = np.nan
    return ranks
