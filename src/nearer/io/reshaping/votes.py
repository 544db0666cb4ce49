"""Counts of votes. They stay counts: a row for each option that got any."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.data.answers import MAX_ANSWERS
from nearer.data.kinds import kind_named
from nearer.data.reading_log import Reason
from nearer.errors import InputError
from nearer.io.formats.sheets import as_numbers
from nearer.io.reshaping.rows import Rows, texts
from nearer.io.spelling import as_list

_ROUNDING = 0.00501  # of a share that is written with two decimals


def count_votes(rows: Rows) -> None:
    """Give the rows a count, and where each option has its own votes, a choice."""
    layout = rows.layout
    rest = "the rest" if layout.total is None else f"the rest of {rows.names[layout.total].strip()}"
    words = ", ".join(rest if at is None else rows.names[at].strip() for at in layout.votes)
    votes = _votes(rows)
    has_votes = np.asarray(votes.any(axis=1))
    rows.keep(pl.Series(has_votes), Reason.UNANSWERED)
    order = np.argsort(-(votes := votes[has_votes]), kind="stable")  # the commonest comes first
    row, place = np.nonzero(np.take_along_axis(votes, order, axis=1))
    option = order[row, place]
    rows.frame = rows.frame[row]
    details = layout.details | {"counts": rows.add("count", pl.Series(votes[row, option]))}
    if votes.shape[1] == 1:
        rows.now_has(f"counts in {words}", votes=(), details=details)
        return
    _check_options(rows, votes.shape[1])
    rows.now_has(
        f"votes in {words}",
        votes=(),
        total=None,
        missing=(),  # the choices below are positions, and no codes of the user's
        details=details,
        choice=(rows.add("", pl.Series(option)),),
        choice_values=tuple(map(str, range(votes.shape[1]))),
        is_chosen_by_item=False,
        has_rival_choices=False,
    )


def _votes(rows: Rows) -> NDArray[np.float64]:
    """Return a column of counts for each option."""
    columns, total = rows.layout.votes, rows.layout.total
    if columns.count(None) > 1 or (None in columns and (total is None or len(columns) == 1)):
        raise InputError("One option's votes may be left out as '-', if --total names all votes.")
    totals = None if total is None else np.nan_to_num(_counts(rows, total)[:, :1])
    given = [_counts(rows, at, totals) for at in columns if at is not None]
    is_whole = ~np.isnan(np.hstack(given).sum(axis=1, keepdims=True))
    given = [np.nan_to_num(own) for own in given]
    votes = np.hstack(given)
    if totals is None:
        return votes
    if votes.shape[1] == 1 and None not in columns:
        name = rows.names[columns[0] or 0].strip()
        raise InputError(
            f"Say which option's votes {name!r} counts: --votes {name},- for the first, or "
            f"--votes -,{name} for the second."
        )
    rest = totals - votes.sum(axis=1, keepdims=True)
    if (is_wrong := rest < 0 if None in columns else rest != 0).any():
        row = int(is_wrong.argmax())
        raise InputError(
            f"The votes in {rows.place(row)} add up to {votes[row].sum():.0f}, and the total is "
            f"{votes[row].sum() + rest[row, 0]:.0f}."
        )
    if None not in columns:
        return votes
    given.insert(columns.index(None), rest)
    return np.hstack(given) * is_whole  # beside a blank, the rest is unknown too


def _counts(
    rows: Rows, column: int, totals: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """Return a column's whole numbers, with NaN for a blank. A list gives several columns.

    Beside the `totals`, it may hold shares of those.
    """
    cells = texts(rows[column])
    parts = [cells]
    if cells.str.starts_with("[").any():
        lists = [cell and (as_list(cell) or [cell]) for cell in cells]
        entries = pl.Series(lists, dtype=pl.List(pl.String)).list
        parts = [entries.get(at, null_on_oob=True) for at in range(max(entries.len().drop_nulls()))]
    counts = np.column_stack([as_numbers(part) for part in parts])
    for own, part in zip(counts.T, parts, strict=True):
        own[is_blank := rows.blanks(part)] = 0
        if totals is not None and (own % 1).any() and (own <= 1).all():
            exact = own * totals[:, 0]
            is_rounded = np.abs(exact - exact.round()) <= _ROUNDING * totals[:, 0]
            own[is_rounded] = exact.round()[is_rounded]
        # 1,000 and 1.000 are a thousand in some countries, and one in others.
        is_unclear = part.str.contains(r"^[1-9][0-9]{0,2}[.,][0-9]{3}$").fill_null(False).to_numpy()
        is_count = (own >= 0) & (own <= MAX_ANSWERS) & (own == np.floor(own)) & ~is_unclear
        if not is_count.all():
            row = int(is_count.argmin())
            raise InputError(
                f"{part[row][:40]!r} in {rows.names[column].strip()!r}, in {rows.place(row)}, is "
                f"no count of votes. That is a whole number up to {MAX_ANSWERS:,}, in digits alone."
            )
        own[is_blank] = np.nan
    return counts


def _check_options(rows: Rows, n_counts: int) -> None:
    layout, width = rows.layout, len(rows.layout.items)
    if width < 3 and rows.frame.height:  # the items are in lists
        firsts = (texts(rows[at].head(1))[0] or "" for at in layout.items)
        width = sum(len(as_list(cell) or [cell]) for cell in firsts)
    if width < 3:
        return
    kind = kind_named(layout.kind or ("triplet" if len(layout.items) >= 3 else "pick"), width)
    if kind.n_options != n_counts:
        raise InputError(
            f"--votes gives {n_counts} counts, and a question of the kind {kind} in "
            f"{rows.table.source} has {kind.n_options} options. Check --kind and --columns."
        )
