"""The reshapings, in their order. A table that needs none is not read here."""

from collections.abc import Sequence

import polars as pl

from nearer.io.reshaping.filtering import Condition
from nearer.io.reshaping.lists import parallel_lists, unfold
from nearer.io.reshaping.ranks import order_by_rank
from nearer.io.reshaping.rows import Rows
from nearer.io.reshaping.votes import count_votes
from nearer.io.reshaping.wide import unpivot_questions, unpivot_raters
from nearer.io.tables.headers import Recognised
from nearer.io.tables.names import Header


def reshaped(found: Recognised, head: pl.DataFrame, conditions: Sequence[Condition]) -> Recognised:
    """Return the table with a row for each answer that meets the conditions.

    `head` holds its first rows.
    """
    table, layout = found
    header = Header(table.source, table.names)
    # `participant` also names that detail, whatever its column is called.
    of_people = [
        own
        for own in conditions
        if own.column.casefold() == "participant"
        and not header.find(own.column)
        and (layout.raters or layout.questions or "participant" in layout.details)
    ]
    placed = [(own, header.find_all([own.column])[0]) for own in conditions if own not in of_people]
    lists = parallel_lists(found, head, [column for _, column in placed])
    steps = [
        (layout.raters, unpivot_raters),
        (layout.questions, unpivot_questions),
        (layout.ranks, order_by_rank),
        (layout.votes, count_votes),
    ]
    if not (conditions or lists or any(columns for columns, _ in steps)):
        return found
    rows = Rows.of(table, layout, [column for _, column in placed])
    for condition, column in placed:
        if column not in lists:
            condition.apply(rows, column)
    if lists:
        unfold(rows, lists)
    for condition, column in placed:
        if column in lists:
            condition.apply(rows, column)
    for columns, step in steps:
        if columns:
            step(rows)
    for condition in of_people:
        condition.apply(rows, rows.layout.details["participant"])
    return rows.finished()
