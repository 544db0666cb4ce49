"""Keeping only some rows, as `--where` asks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from nearer.data.labels import as_text, is_number, name_some, plain_name
from nearer.data.reading_log import Reason
from nearer.errors import InputError
from nearer.io.options import Where
from nearer.io.reshaping.rows import Rows, texts
from nearer.io.spelling import from_cell, is_missing_word


@dataclass
class Condition:
    """The values that a column must hold one of, or none of."""

    column: str
    is_negated: bool
    values: list[str] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)  # the column's cells in all tables so far

    def apply(self, rows: Rows, column: int) -> None:
        """Set aside the rows that fail it."""
        cells, wanted = texts(rows[column]).fill_null(""), set(map(_compared, self.values))
        distinct = cells.unique().to_list()
        self.seen.update(distinct)
        matches = [cell for cell in distinct if wanted & _meanings(cell)]
        rows.keep(cells.is_in(matches) != self.is_negated, Reason.EXCLUDED)


def conditions_of(where: Where | None) -> list[Condition]:
    """Return a condition for each column, and another if it also has values to leave out."""
    if isinstance(where, Mapping):
        where = [
            f"{column}={as_text('' if value is None else value)}"
            for column, values in where.items()
            for value in (values if isinstance(values, list | tuple | set | range) else [values])
        ]
    conditions: dict[tuple[str, bool], Condition] = {}
    for text in [where] if isinstance(where, str) else where or ():
        left, equals, value = str(text).partition("=")
        column, is_negated = left.removesuffix("!").strip(), left.endswith("!")
        if not (equals and column):
            raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {text!r}.")
        key = plain_name(column), is_negated
        conditions.setdefault(key, Condition(column, is_negated)).values.append(value.strip())
    return list(conditions.values())


def refuse_unmatched(conditions: Sequence[Condition]) -> None:
    """Raise `InputError` if no table has some value. A slip there would keep or lose rows."""
    for condition in conditions:
        known = set[object]().union(*map(_meanings, condition.seen))
        for value in condition.values:
            if _compared(value) not in known and value:
                cells = name_some(np.array(sorted(condition.seen), object), most=12)
                raise InputError(
                    f"No row has {value!r} in the column {condition.column!r}, which holds "
                    f"{cells}. Check --where, and repeat it for each value."
                )


def _compared(cell: str) -> object:
    """Letter case makes no difference, nor does 1.0 for 1. Leading zeros do."""
    plain = cell.casefold()
    return plain.rstrip("0").removesuffix(".") if "." in cell and is_number(cell) else plain


def _meanings(cell: str) -> set[object]:
    return {_compared(cell), _compared(from_cell(cell)), *([""] if is_missing_word(cell) else [])}
