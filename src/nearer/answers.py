"""Validated answers: the one form that everything else works on."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, InitVar, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.account import Account
from nearer.errors import InputError
from nearer.kinds import TRIPLET, Kind, kind_named
from nearer.labels import Labels, are_distinct, name_some, positions
from nearer.tags import Tags

MAX_ITEMS = 10_000_000
MAX_ANSWERS = 1_000_000_000

Place = Callable[[int], str]  # names a row the way its source would: "line 7 of a.csv"
Rows = NDArray[np.int32]
Selection = slice | NDArray[np.intp]

TAGS = ("participant", "question", "sampler", "side")
MEASURES = ("response_time", "attention_checks", "failed_checks")


def row_number(row: int) -> str:
    return f"row {row}"


@dataclass(frozen=True, eq=False, repr=False)
class Answers:
    """Answers to questions about which items are alike.

    Attributes:
        items: The labels, sorted naturally.
        rows: The items of each answer, as positions in `items`, in the order of its kind's
            `columns`: (anchor, near, far) for a triplet. A short row is filled with its first.
        counts: How often each row was given, if not once.
        participant, question, sampler: A label for each row, where the source has them.
        side: Where the chosen option stood: "left" or "right", or its place among more, from "1".
        response_time: In seconds.
        attention_checks, failed_checks: How many the row's participant met, and failed.
        kinds: The kinds of question. With several, `kind_of` has a position in it for each row.
        account: How `nearer.read` understood the source, and what it set aside.

    Indexing with a slice, a mask or positions selects answers and keeps all the items.
    """

    items: Labels
    rows: Rows
    counts: NDArray[np.float32] | None = None
    participant: Tags | None = None
    question: Tags | None = None
    sampler: Tags | None = None
    _: KW_ONLY
    side: Tags | None = None
    response_time: NDArray[np.float64] | None = None
    attention_checks: NDArray[np.float64] | None = None
    failed_checks: NDArray[np.float64] | None = None
    kinds: tuple[Kind, ...] = (TRIPLET,)
    kind_of: NDArray[np.uint16] | None = None
    account: Account | None = None
    is_checked: InitVar[bool] = False  # only for rows that are known to be valid

    def __post_init__(self, is_checked: bool) -> None:
        # The kernels check no index, so nothing invalid may get past this point.
        kinds = tuple(kind if isinstance(kind, Kind) else kind_named(kind) for kind in self.kinds)
        object.__setattr__(self, "kinds", kinds)
        rows, width = self.rows, max(kind.width for kind in kinds)
        if not isinstance(rows, np.ndarray) or rows.dtype != np.int32 or rows.shape[1:] != (width,):
            raise InputError(f"Answers.rows must be an int32 array with {width} columns.")
        if not len(rows):
            raise InputError("There are no answers.")
        refuse_too_many(len(rows), len(self.items))
        for name in TAGS:
            if getattr(self, name) is not None:
                object.__setattr__(self, name, Tags.of(getattr(self, name)))
        for name, column in self.details().items():
            if column.shape != (len(rows),):
                raise InputError(f"Answers.{name} must have one entry for each row.")
        if self.counts is not None and not ((self.counts > 0) & (self.counts < np.inf)).all():
            raise InputError("Answers.counts must be positive and finite.")
        if len(self.kinds) > 1 and (
            np.shape(self.kind_of) != (len(rows),)  # type: ignore[arg-type]
            or not np.isin(self.kind_of, range(len(self.kinds))).all()  # type: ignore[arg-type]
        ):
            raise InputError("Answers.kind_of must have a position in `kinds` for each row.")
        is_safe = is_checked or (len(kinds) == 1 and not rows.flags.writeable)
        object.__setattr__(self, "rows", rows.view() if is_safe else rows.copy())
        if not is_checked:
            for _, where, own in self.by_kind() if len(kinds) > 1 else ():
                write_rows(self.rows, where, own)
            self._check_rows()
        self.rows.flags.writeable = False

    def _check_rows(self) -> None:
        if not are_distinct(self.items):
            raise InputError("Answers.items must not name an item twice.")
        if self.rows.view(np.uint32).max() >= len(self.items):
            raise InputError(f"Answers.rows must be positions among the {len(self.items)} items.")
        for kind, where, rows in self.by_kind():
            if (repeats := kind.repeats_an_item(rows)).any():
                first, *others = np.arange(len(self))[where][repeats]
                raise InputError(
                    f"The answer in row {first} repeats an item: "
                    f"{name_some(self.items[self.rows[first, : kind.width]])}."
                    + (f" So do {len(others):,} after it." if others else "")
                )

    def by_kind(self) -> Iterator[tuple[Kind, Selection, Rows]]:
        """Each kind that occurs, where its answers stand, and their rows at its own width."""
        if len(self.kinds) == 1:
            yield self.kinds[0], slice(None), self.rows
            return
        for number, kind in enumerate(self.kinds):
            if len(where := np.flatnonzero(self.kind_of == number)):
                yield kind, where, self.rows[where, : kind.width]

    def commonest(self) -> tuple[Kind, Selection, Rows]:
        return max(self.by_kind(), key=lambda part: len(part[2]))

    def answered(self, choose: Callable[[Kind, Rows], NDArray[np.integer]]) -> "Answers":
        """These questions, with the options that `choose` names for each row, in turn."""
        arranged = np.empty_like(self.rows)
        for kind, where, rows in self.by_kind():
            write_rows(arranged, where, kind.answered(rows, choose(kind, rows)))
        return replace(self, rows=arranged, is_checked=True)

    def reordered(self, keep: NDArray[np.bool_]) -> "Answers":
        """For one kind with two options: swapped in the rows that are not to be kept."""
        if [kind.n_options for kind in self.kinds] != [2]:
            raise InputError("y can only tell between the two options of triplets or quadruplets.")
        return self.answered(lambda *_: (~keep).view(np.int8)[:, None])

    def among(self, items: Labels) -> "Answers":
        """The same answers, numbered by another list that has every item they mention."""
        if items is self.items:
            return self
        rows = positions(self.items, items).astype(np.int32)[self.rows]
        if rows.min() < 0:
            lacking = self.items[np.unique(self.rows[rows < 0])]
            raise InputError(
                f"The answers are about items that the map lacks: {name_some(lacking)}."
            )
        return replace(self, items=items, rows=rows, is_checked=True)

    def swapped(self) -> "Answers":
        """What the answers say if near and far were mistaken. Kinds without an opposite stay."""
        reading = {kind: kind.opposite or (kind, list(range(kind.width))) for kind in self.kinds}
        arranged = np.empty_like(self.rows)
        for kind, where, rows in self.by_kind():
            write_rows(arranged, where, rows[:, reading[kind][1]])
        return replace(self, rows=arranged, kinds=tuple(kind for kind, _ in reading.values()))

    def in_words(self, row: int) -> str:
        kind = self.kinds[0 if self.kind_of is None else self.kind_of[row]]
        labels = self.items[self.rows[row, : kind.width]].tolist()
        return kind.in_words([repr(label)[:80] for label in labels])

    @property
    def chance(self) -> NDArray[np.float64]:
        """For each row, the accuracy of guessing."""
        chances = np.array([kind.chance for kind in self.kinds])
        return chances.repeat(len(self)) if self.kind_of is None else chances[self.kind_of]

    def details(self) -> dict[str, Any]:
        """The columns beside `rows` that these answers have."""
        columns = {name: getattr(self, name) for name in ("counts", *TAGS, *MEASURES)}
        return {name: column for name, column in columns.items() if column is not None}

    @property
    def shape(self) -> tuple[int, ...]:
        """With this, scikit-learn splits answers into folds as it would an array."""
        return self.rows.shape

    def __array__(self, dtype: Any = None, copy: Any = None) -> Labels:
        """The rows, as labels. Short ones end in None."""
        if len(self.kinds) == 1:
            return np.asarray(self.items[self.rows], dtype)
        labels = np.full(self.shape, None, object)
        for kind, where, rows in self.by_kind():
            labels[where, : kind.width] = self.items[rows]
        return np.asarray(labels, dtype)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, selection: Any) -> "Answers":
        if isinstance(selection, slice):
            chosen = np.arange(*selection.indices(len(self)))
        else:
            chosen = np.atleast_1d(np.arange(len(self))[selection])
        rows = self.rows.take(chosen, axis=0)
        changes = {name: column[chosen] for name, column in self.details().items()}
        if self.kind_of is not None and len(chosen):  # only the kinds that are left
            left, kind_of = np.unique(self.kind_of[chosen], return_inverse=True)
            changes["kinds"] = kinds = tuple(self.kinds[number] for number in left)
            changes["kind_of"] = kind_of.astype(np.uint16) if len(kinds) > 1 else None
            rows = np.ascontiguousarray(rows[:, : max(kind.width for kind in kinds)])
        return replace(self, rows=rows, account=None, is_checked=True, **changes)

    def __repr__(self) -> str:
        kinds = ", ".join(map(str, self.kinds))
        return f"<Answers: {len(self):,} about {len(self.items):,} items ({kinds})>"


def refuse_too_many(n_answers: int, n_items: int = 0) -> None:
    if n_answers > MAX_ANSWERS:
        raise InputError(f"{n_answers:,} answers are too many. The limit is {MAX_ANSWERS:,}.")
    if n_items > MAX_ITEMS:
        raise InputError(f"{n_items:,} items are too many. The limit is {MAX_ITEMS:,}.")


def write_rows(rows: Rows, where: Selection, own: Rows) -> None:
    """Put narrower rows in the selected ones, and fill what is left with their first item."""
    rows[where, : own.shape[1]] = own
    rows[where, own.shape[1] :] = own[:, :1]
