"""Many trials in a row, as parallel lists in its cells."""

from collections.abc import Sequence
from itertools import permutations

import polars as pl

from nearer.errors import InputError
from nearer.io.reshaping.rows import ENTRY, Rows, texts
from nearer.io.spelling import BRACKETS, as_list, notation_of
from nearer.io.tables.headers import Recognised
from nearer.io.tables.roles import Layout

Notations = dict[int, str]  # for each column that holds such lists


def parallel_lists(found: Recognised, head: pl.DataFrame, further: Sequence[int]) -> Notations:
    """Return the columns whose cells list a trial after another, judging by the first rows.

    The items and choices must all do so. Details and the `further` columns may.
    """
    table, layout = found
    needed = [*layout.items, *layout.choice]
    if layout.has_rival_choices or layout.raters or layout.questions or layout.ranks or not needed:
        return {}
    is_asked = layout.choice or layout.origin == "named"
    if not (is_asked and notation_of(texts(head[str(needed[0])]).drop_nulls())):
        return {}
    head = head.filter(*(texts(head[str(at)]).is_not_null() for at in layout.items))
    cells = {at: texts(head[str(at)]) for at in {*layout.columns, *further}}
    notations = {at: own for at in cells if (own := notation_of(cells[at].drop_nulls()))}
    if not set(layout.items) <= set(notations):
        return {}
    lists = {at: _split(cells[at], notations[at]) for at in notations}
    n_trials = _filled_length(lists[needed[0]])
    parallel = {
        at: notations[at]
        for at in lists
        if (_fits(lists[at], n_trials).filter(n_trials > 1).mean() or 0) > 0.5  # type: ignore[operator]
        and at != layout.details.get("participant")
    }
    if not set(needed) <= set(parallel):
        return {}
    if len(layout.items) < 3:  # one trial's options are a list too, so it takes lists of lists
        entries = lists[layout.items[-1]].explode().drop_nulls()
        return parallel if all(map(as_list, entries)) else {}
    if _are_labels(cells, lists, layout):
        return {}
    if not layout.choice:  # among very many items, it takes all rows to see their labels recur
        whole = table.frame(list(layout.items))
        return {} if _recur([texts(own) for own in whole]) else parallel
    return parallel


def _are_labels(cells: dict[int, pl.Series], lists: dict[int, pl.Series], layout: Layout) -> bool:
    """Whether the cells are labels of several words, such as "item 12", and no lists."""
    if layout.choice:  # which must list choices too, so a label would be the chosen item's
        chosen = cells[layout.choice[0]]
        return 2 * sum((chosen == cells[at]).sum() for at in layout.items) > chosen.count()
    firsts = [lists[at].list.first() for at in layout.items]
    later = set(lists[layout.items[-1]].list.slice(1).explode())
    return (
        2 * (firsts[-1] == firsts[-2]).sum() > len(firsts[-1])
        or not later & set(firsts[-1]).union(firsts[-2])
        or _recur([cells[at] for at in layout.items])
    )


def _recur(columns: Sequence[pl.Series]) -> bool:
    """Whether most whole cells of some column are also in another, as labels are."""
    return any(
        2 * one.is_in(other.implode()).sum() > one.count()
        for one, other in permutations(columns, 2)
    )


def unfold(rows: Rows, notations: Notations) -> None:
    """Give each trial a row of its own."""
    lists = {at: _split(texts(rows[at]), notation) for at, notation in notations.items()}
    first = rows.layout.items[0]
    n_trials = _filled_length(lists[first])
    for at, own in lists.items():
        if len(wrong := (~_fits(own, n_trials) & own.is_not_null()).arg_true()):
            raise InputError(
                f"The lists in {rows.place(wrong[0])} differ in length: {n_trials[wrong[0]]} in "
                f"{rows.names[first]!r}, and {len(own[wrong[0]])} in {rows.names[at]!r}."
            )
    trials = pl.int_ranges(0, n_trials.clip(1), eager=True)
    columns = (
        own.list.gather(trials, null_on_oob=True).alias(str(at)) for at, own in lists.items()
    )
    padded = (
        own.fill_null(trials.list.eval(pl.element().cast(pl.String) + None)) for own in columns
    )
    rows.frame = rows.frame.with_columns(
        *padded, **{ENTRY: trials.list.eval(pl.element() + 1)}
    ).explode(ENTRY, *map(str, lists))
    rows.now_has("lists of trials in its cells")


def _split(cells: pl.Series, notation: str) -> pl.Series:
    if notation == BRACKETS:
        lists = [cell and ([cell] if (own := as_list(cell)) is None else own) for cell in cells]
        entries = pl.Series(lists, dtype=pl.List(pl.String))
    else:
        entries = cells.str.extract_all(r"\S+") if notation == " " else cells.str.split(notation)
    return entries.list.eval(pl.element().str.strip_chars().replace("", None))


def _filled_length(lists: pl.Series) -> pl.Series:
    """Return each list's length, less the blanks that trailing separators leave."""
    last = pl.element().is_not_null().arg_true().max().cast(pl.Int64) + 1
    return lists.list.eval(last).list.first().fill_null(0)


def _fits(lists: pl.Series, n_trials: pl.Series) -> pl.Series:
    return ((_filled_length(lists) <= n_trials) & (n_trials <= lists.list.len())).fill_null(False)
