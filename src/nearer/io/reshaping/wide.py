"""Tables with a column of choices for each participant, or for each question."""

import json
from collections.abc import Sequence

import polars as pl

from nearer.data.reading_log import Reason
from nearer.io.reshaping.rows import COLUMN, ROW, Rows, texts
from nearer.io.spelling import items_in_name


def unpivot_raters(rows: Rows) -> None:
    """Give each participant's choice a row of its own. The column's name says who it was."""
    raters = rows.layout.raters
    choice = _unpivot(rows, raters)
    names = {at + 1: rows.names[at].strip() or str(at + 1) for at in raters}
    who = rows.add("participant", pl.col(COLUMN).replace_strict(names, return_dtype=pl.String))
    rows.now_has(
        f"{len(raters):,} columns of participants' choices",
        raters=(),
        choice=(choice,),
        details=rows.layout.details | {"participant": who},
    )


def unpivot_questions(rows: Rows) -> None:
    """Give each choice a row of its own. The column's name lists the items; a row is a person."""
    questions, details = rows.layout.questions, rows.layout.details
    # Qualtrics repeats the header in words, and then in JSON.
    is_import_id = texts(rows[questions[0]].head(2)).str.starts_with('{"ImportId"')
    n_headers = max(is_import_id.arg_true(), default=-1) + 1
    rows.keep(pl.int_range(rows.frame.height, eager=True) >= n_headers, Reason.OTHER_SCREEN)
    if "participant" not in details:
        places = pl.Series(list(map(rows.table.place, rows.frame[ROW])), dtype=pl.String)
        details = details | {"participant": rows.add("participant", places)}
    choice = _unpivot(rows, questions)
    lists = {at + 1: json.dumps(items_in_name(rows.names[at])) for at in questions}
    items = rows.add("their names", pl.col(COLUMN).replace_strict(lists, return_dtype=pl.String))
    rows.now_has(
        f"{len(questions):,} columns of questions",
        questions=(),
        items=(items,),
        choice=(choice,),
        details=details,
    )


def _unpivot(rows: Rows, columns: Sequence[int]) -> int:
    """Stack these columns' filled cells, row by row, and return the position of the new column.

    A blank is a question that someone was not asked, and most cells may be.
    """
    filled, first_blank = [], None
    for at in columns:
        cells = texts(rows[at])
        is_blank = pl.Series(rows.blanks(cells))
        places = (~is_blank).arg_true()
        number = pl.repeat(at + 1, len(places), dtype=pl.Int32, eager=True)
        filled.append(pl.DataFrame({"place": places, COLUMN: number, "cell": cells[places]}))
        if is_blank.any():
            blank = is_blank.arg_true()[0], at + 1
            first_blank = min(blank, first_blank or blank)
    stacked = pl.concat(filled, how="vertical_relaxed").sort("place", COLUMN)
    if first_blank:
        place = f"{COLUMN} {first_blank[1]} of {rows.table.place(rows.frame[ROW][first_blank[0]])}"
        rows.count_aside(Reason.UNANSWERED, rows.frame.height * len(columns) - len(stacked), place)
    others = rows.frame.drop(map(str, columns))
    rows.frame = others[stacked["place"]].with_columns(stacked[COLUMN])
    return rows.add("those columns", stacked["cell"])
