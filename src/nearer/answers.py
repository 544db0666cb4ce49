"""Validated answers: the one form that everything else works on."""

import math
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, InitVar, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.account import Account
from nearer.errors import InputError
from nearer.kinds import TRIPLET, Kind, kind_named
from nearer.labels import Labels, are_distinct, name_some, positions
from nearer.memory import refuse_beyond_memory
from nearer.spread import SpreadRows, renumbered
from nearer.tags import Tags
from nearer.workers import THIS_PROCESS, Handle, Workers

MAX_ITEMS = 10_000_000
MAX_ANSWERS = 1_000_000_000
_BYTES_PER_REPEAT = 60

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
        is_spread = isinstance(rows, SpreadRows)
        if not is_spread and (
            not isinstance(rows, np.ndarray) or rows.dtype != np.int32 or rows.shape[1:] != (width,)
        ):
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
        if is_spread:  # they were checked where they were read
            return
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
            yield self.kinds[0], slice(None), np.asarray(self.rows)
            return
        for number, kind in enumerate(self.kinds):
            if len(where := np.flatnonzero(self.kind_of == number)):
                yield kind, where, self.rows[where, : kind.width]

    def kind_counts(self) -> dict[Kind, int]:
        counts = [len(self)] if len(self.kinds) == 1 else np.bincount(self.kind_of).tolist()  # type: ignore[arg-type]
        return {kind: count for kind, count in zip(self.kinds, counts, strict=False) if count}

    @property
    def commonest_kind(self) -> Kind:
        return max(self.kind_counts().items(), key=lambda entry: entry[1])[0]

    @property
    def people(self) -> Tags | None:
        """`participant`, if it names more than one."""
        return self.participant if self.participant and len(self.participant.in_use()) > 1 else None

    def uses(self) -> NDArray[np.intp]:
        """How often each item stands in `rows`."""
        return sum(self.workers.run(_uses, self.parts()))  # type: ignore[return-value]

    def expanded(self) -> "Answers":
        """With a row for each repeat that `counts` stands for."""
        if self.counts is None:
            return self
        repeats = np.rint(self.counts).clip(1).astype(np.intp)
        refuse_beyond_memory(
            _BYTES_PER_REPEAT * repeats.sum(), f"A row for each of {repeats.sum():,} answers"
        )
        return replace(self, counts=None, is_checked=True)[np.arange(len(self)).repeat(repeats)]

    @property
    def workers(self) -> Workers:
        """Those who keep the rows."""
        return self.rows.workers if isinstance(self.rows, SpreadRows) else THIS_PROCESS

    def spread_over(self, workers: Workers) -> "Answers":
        if workers in (THIS_PROCESS, self.workers):
            return self
        return replace(self, rows=SpreadRows.of(np.asarray(self.rows), workers), is_checked=True)  # type: ignore[arg-type]

    def fetched(self) -> "Answers":
        """With the rows in this process."""
        return replace(self, rows=np.asarray(self.rows), is_checked=True)

    def parts(self) -> list[Handle]:
        """What each of the `workers` holds, in order. On a cluster it lacks labels and tags."""
        if not isinstance(rows := self.rows, SpreadRows):
            return [self]
        columns = (
            [None if own is None else own[span] for span in rows.spans]
            for own in (self.counts, self.kind_of)
        )
        return rows.workers.start(
            partial(_part, len(self.items), self.kinds), rows.pieces, *columns
        )

    def blocks(self, most_rows: int | None = None) -> list[slice]:
        """Even ones. Going block by block bounds the memory, and the wait after Ctrl-C."""
        # By default a block outweighs any work that it repeats for each item.
        count = -(-len(self) // (most_rows or max(1 << 19, 2 * len(self.items))))
        return [
            slice(at * len(self) // count, (at + 1) * len(self) // count) for at in range(count)
        ]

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
        return self.answered(lambda *_: (~keep).view(np.int8)[:, None]).spread_over(self.workers)

    def among(self, items: Labels) -> "Answers":
        """The same answers, numbered by another list that has every item they mention."""
        if items is self.items:
            return self
        found = positions(self.items, items).astype(np.int32)
        if np.array_equal(found, np.arange(len(found))):
            return replace(self, items=items, is_checked=True)
        if (found < 0).any() and len(lacking := self.items[(found < 0) & (self.uses() > 0)]):
            raise InputError(
                f"The answers are about items that the map lacks: {name_some(lacking)}."
            )
        rows = renumbered(self.rows, found)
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
        labels = self.items[self.rows.take(np.array([row]), axis=0)[0, : kind.width]].tolist()
        return kind.in_words([repr(label)[:80] for label in labels])

    @property
    def chance(self) -> NDArray[np.float64]:
        """For each row, the accuracy of guessing."""
        chances = np.array([kind.chance for kind in self.kinds])
        return np.broadcast_to(chances, len(self)) if len(chances) == 1 else chances[self.kind_of]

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
        if (
            self.workers is not THIS_PROCESS
            and isinstance(selection, slice)
            and (selection.step or 1) > 0
        ):
            span, selection = selection, np.zeros(len(self), bool)  # a mask leaves the rows there
            selection[span] = True
        chosen: Any = selection
        if isinstance(selection, slice) and self.workers is THIS_PROCESS:
            rows = np.ascontiguousarray(self.rows[selection])
        elif getattr(selection, "dtype", None) == np.bool_ and selection.shape == (len(self),):
            rows = self.rows.compress(selection, axis=0)
        else:
            is_positions = getattr(selection, "dtype", None) == np.intp and selection.ndim == 1
            chosen = selection if is_positions else np.atleast_1d(np.arange(len(self))[selection])
            rows = self.rows.take(chosen, axis=0)
        changes = {name: column[chosen] for name, column in self.details().items()}
        if self.kind_of is not None and len(rows):  # only the kinds that are left
            left, kind_of = np.unique(self.kind_of[chosen], return_inverse=True)
            changes["kinds"] = kinds = tuple(self.kinds[number] for number in left)
            changes["kind_of"] = kind_of.astype(np.uint16) if len(kinds) > 1 else None
            if (width := max(kind.width for kind in kinds)) < rows.shape[1]:
                rows = np.ascontiguousarray(rows[:, :width])
        return replace(self, rows=rows, account=None, is_checked=True, **changes)

    def __sizeof__(self) -> int:
        """Dask moves what is small to what is large."""
        return 4 * math.prod(self.shape)

    def __repr__(self) -> str:
        kinds = ", ".join(map(str, self.kinds))
        return f"<Answers: {len(self):,} about {len(self.items):,} items ({kinds})>"


def _part(n_items: int, kinds: tuple[Kind, ...], rows: Rows, counts: Any, kind_of: Any) -> Answers:
    return Answers(np.arange(n_items), rows, counts, kinds=kinds, kind_of=kind_of, is_checked=True)


def _uses(answers: Answers) -> NDArray[np.intp]:
    n_items = len(answers.items)
    blocks = (answers.rows[block].ravel() for block in answers.blocks())
    return sum(np.bincount(block, minlength=n_items) for block in blocks)  # type: ignore[return-value]


def refuse_too_many(n_answers: int, n_items: int = 0) -> None:
    if n_answers > MAX_ANSWERS:
        raise InputError(f"{n_answers:,} answers are too many. The limit is {MAX_ANSWERS:,}.")
    if n_items > MAX_ITEMS:
        raise InputError(f"{n_items:,} items are too many. The limit is {MAX_ITEMS:,}.")


def write_rows(rows: Rows, where: Selection, own: Rows) -> None:
    """Put narrower rows in the selected ones, and fill what is left with their first item."""
    rows[where, : own.shape[1]] = own
    rows[where, own.shape[1] :] = own[:, :1]
