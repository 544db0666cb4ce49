"""Tables that have the columns of a known layout, but whose first rows say something else."""

import re

import numpy as np
import polars as pl

from nearer.io.formats.sheets import as_numbers
from nearer.io.options import ReadOptions
from nearer.io.tables.headers import Recognised, UnknownLayoutError
from nearer.io.tables.names import Header

VOTES = re.compile(r"(?<![a-z])votes?(?![a-z])|^(n?_?counts?|freq|frequency|tally)(?![a-z])")

_LEAST_ROWS = 5


def refuse_doubtful(found: Recognised, head: pl.DataFrame, options: ReadOptions) -> None:
    """Raise `UnknownLayoutError` if reading the table as its layout says would be a guess."""
    table, layout = found
    header = Header(table.source, table.names)

    def numbers(columns: list[int]) -> np.ndarray:
        cells = np.column_stack([as_numbers(head[str(at)]) for at in columns])
        return cells[~np.isnan(cells).any(axis=1)]

    is_answered = layout.choice or layout.raters or layout.ranks or layout.questions
    if not (is_answered or layout.votes or options.may_be_unanswered) and options.votes is None:
        for at, name in enumerate(header.names):
            is_count = VOTES.search(name.casefold()) and head[str(at)].is_not_null().any()
            if is_count and at not in layout.columns:
                raise UnknownLayoutError(
                    f"{table.source} has a column {name!r}, which may count votes. Name the "
                    'counts with --votes, or pass --votes "" to leave them out.'
                )
    ranked = [at for at in layout.items if header.plain[at].startswith("rank")]
    if layout.origin == "own" and len(ranks := numbers(ranked or [0])) >= _LEAST_ROWS and ranked:
        ordered = np.sort(ranks)
        if (ordered == ordered[0]).all() and (np.diff(ordered[0]) == 1).all() and len(ranked) > 1:
            raise UnknownLayoutError(
                f"In nearer's own layout `rank1` is the item that came first, but in "
                f"{table.source} it seems to be an option's rank. Name such columns with --ranks."
            )
    if "MLDS" in layout.title and not header.has("resp") and len(layout.items) == 3:
        middle, one, other = numbers(list(layout.items)).T
        if not len(middle) or ((middle - one) * (middle - other) < 0).mean() < 0.9:
            raise UnknownLayoutError(
                f"{table.source} has the columns of MLDS, but s2 does not lie between s1 and s3."
            )
