"""Answers from what a Python caller holds: an array, a list, a data frame or `Answers`."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import MAX_ANSWERS, MAX_ITEMS, Answers
from nearer.data.kinds import Kind, kind_for, kind_named
from nearer.data.labels import Labels, is_frame
from nearer.errors import InputError

# What the numbers in an array are: row numbers, whole numbers from 0 up, or any labels.
Numbers = Literal["rows", "ids", "labels"]


def as_answers(
    source: Any,
    y: Any = None,
    n_objects: int | None = None,
    kind: str | None = None,
    usual: Sequence[Kind] = (),
) -> Answers:
    """Return answers to fit. Integer ids are row numbers: the items are 0 to the largest id."""
    answers = _convert(source, y, is_answered=y is None, numbers="rows", kind=kind, usual=usual)
    if n_objects is None or n_objects == len(answers.items):
        return answers
    if isinstance(source, Answers) or is_frame(source) or answers.items.dtype.kind != "i":
        raise InputError(
            f"n_objects={n_objects!r} applies to arrays of ids. These answers have "
            f"{len(answers.items):,} labelled items."
        )
    if (
        not isinstance(n_objects, int | np.integer)
        or not len(answers.items) < n_objects <= MAX_ITEMS
    ):
        raise InputError(
            f"n_objects must be a whole number above the largest id, {answers.items[-1]}, and at "
            f"most {MAX_ITEMS:,}, not {n_objects!r}."
        )
    return replace(answers, items=np.arange(n_objects))


def as_questions(
    source: Any,
    known: Labels,
    y: Any = None,
    *,
    is_answered: bool = False,
    kind: str | None = None,
    usual: Sequence[Kind] = (),
) -> Answers:
    """Rows to put to a map of the `known` items. Ids are labels like any other here.

    Rows that do not say what kind they are have the `usual` kind of their width, or are triplets.
    """
    has_ids = known.dtype.kind == "i" and known.min() >= 0
    return _convert(
        source,
        y,
        is_answered=is_answered,
        numbers="ids" if has_ids else "labels",
        kind=kind,
        usual=usual,
    )


def _convert(
    source: Any,
    y: Any,
    *,
    is_answered: bool,
    numbers: Numbers,
    kind: str | None,
    usual: Sequence[Kind] = (),
) -> Answers:
    if isinstance(source, Answers):
        if kind is not None and source.kinds != (kind_named(kind, source.shape[1]),):
            raise InputError(f"kind={kind!r} contradicts {source!r}.")
        answers = source
    elif isinstance(source, str | PathLike):
        raise InputError(f"Expected answers, not a path. Pass nearer.read({str(source)!r}).")
    elif is_frame(source):
        from nearer.io.in_memory import from_labels  # Polars loads only where labels need it

        answers = from_labels(source, kind, is_answered=is_answered, usual=usual)
    else:
        table = _as_table(source)
        answers = _from_array(table, numbers, kind_for(table.shape[1], kind, usual))
    return answers if y is None else _with_responses(answers, y)


def _as_table(source: Any) -> NDArray[Any]:
    try:
        table = np.asarray(source)
    except ValueError as error:
        raise InputError(
            "Every row must hold as many items as the others: three items for a triplet."
        ) from error
    if table.ndim == 0:
        raise InputError(
            f"Expected an array, a data frame or Answers, not {type(source).__name__}."
        )
    if table.size == 0:
        raise InputError("There are no answers.")
    if table.ndim != 2 or table.shape[1] < 3:
        raise InputError(
            f"Expected a row (anchor, near, far) for each answer, not the shape {table.shape}."
        )
    if table.dtype == object and not any(isinstance(cell, str) for cell in table.flat):
        try:
            return table.astype(np.float64)  # None becomes NaN, and is reported as that
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"Items must be ids or text labels: {error}") from error
    return table


def _from_array(table: NDArray[Any], numbers: Numbers, kind: Kind) -> Answers:
    if table.dtype.kind in "UOT" or (numbers == "labels" and table.dtype.kind in "iuf"):
        from nearer.io.in_memory import from_labels

        return from_labels(table, str(kind), is_answered=True)
    if table.dtype.kind not in "iuf":
        raise InputError(f"Items must be ids or text labels, not {table.dtype}.")
    if table.dtype.kind == "f":
        _refuse(table, ~np.isfinite(table), "is not an id")
        _refuse(table, table != np.floor(table), "is not a whole number")
    if table.min() < 0:
        _refuse(table, table < 0, "is negative")
    largest = int(table.max())
    if numbers == "rows" or largest < min(table.size, MAX_ITEMS):
        if largest >= MAX_ITEMS:
            _refuse(
                table,
                table >= MAX_ITEMS,
                f"is too large to be a row number (the limit is {MAX_ITEMS - 1:,}). "
                "Pass a data frame to treat ids as labels",
            )
        rows = table.astype(np.int32, order="C")
        rows.flags.writeable = False  # or Answers would copy them again
        return Answers(np.arange(largest + 1), rows, kinds=(kind,))
    _refuse(table, table >= 2**63, "is too large to be an id")
    items, places = np.unique(table.astype(np.int64), return_inverse=True)
    return Answers(items, places.reshape(table.shape).astype(np.int32), kinds=(kind,))


def _refuse(table: NDArray[Any], is_wrong: NDArray[np.bool_], fault: str) -> None:
    if is_wrong.any():
        row, column = divmod(int(is_wrong.argmax()), table.shape[1])
        value = "NaN" if np.isnan(table[row, column]) else table[row, column]
        raise InputError(f"In row {row}, column {column}, {value} {fault}.")


def _with_responses(answers: Answers, y: Any) -> Answers:
    """As in cblearn: the sign of y says which option is nearer, and its size counts repeats."""
    responses = np.asarray(y)
    if responses.shape != (len(answers),) or responses.dtype.kind not in "biuf":
        raise InputError(
            f"y must hold a boolean or a number for each of the {len(answers):,} rows, "
            f"not {responses.dtype} of shape {responses.shape}."
        )
    responses = responses.astype(np.float64)
    if ((responses == 0) | (responses == 1)).all():
        responses = 2 * responses - 1
    if responses.max() == 2 and np.isin(responses, (1, 2)).all():
        raise InputError(
            "y holds only 1 and 2, which could be the chosen option or a count of repeats. For "
            "the option, pass y == 1. For counts, pass np.repeat(X, y, axis=0) and no y."
        )
    counts = np.abs(responses)
    is_count = (counts >= 1) & (counts <= MAX_ANSWERS) & (counts == np.floor(counts))
    if not is_count.all():
        row = int(is_count.argmin())
        raise InputError(
            f"y[{row}] is {responses[row]:g}. It must be True or +1 if column 1 is nearer, False "
            "or -1 if column 2 is, or a whole multiple for repeats. Leave undecided rows out."
        )
    if answers.counts is not None:
        counts *= answers.counts
    return replace(answers.reordered(responses > 0), counts=counts.astype(np.float32))
