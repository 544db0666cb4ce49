"""Validated answers: the one form that everything else works on."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, InitVar, dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nearer.data.categorical import Categorical
from nearer.data.kinds import TRIPLET, Kind, kind_named
from nearer.data.labels import Labels, are_distinct, name_some, plain_name, positions
from nearer.data.reading_log import ReadingLog
from nearer.data.rows import Rows, Selection, renumbered, widened_rows, write_rows
from nearer.errors import InputError
from nearer.runtime.memory import refuse_beyond_memory

MAX_ITEMS = 10_000_000
MAX_ANSWERS = 1_000_000_000
_BYTES_PER_REPEAT = 60
_MOST_VOTES_OVER_TYPICAL = 10

Place = Callable[[int], str]  # names a row the way its source would: "line 7 of a.csv"

CATEGORICAL = ("participant", "question", "sampler", "side")
MEASURES = ("response_time", "attention_checks", "failed_checks")


def row_number(row: int) -> str:
    """Name a row of an array or a frame for a message."""
    return f"row {row}"


@dataclass(frozen=True, eq=False, repr=False)
class Answers:
    """Answers to questions about which items are alike, as `nearer.read` returns them.

    Indexing with a slice, a mask or positions selects answers and keeps all the items.

    Attributes
    ----------
    items : ndarray of shape (n_items,)
        The labels, sorted naturally.
    rows : ndarray of shape (n_answers, width)
        The items of each answer, as positions in `items`, in the order of its kind's `columns`:
        (anchor, near, far) for a triplet. A short row is filled with its first.
    counts : ndarray or None
        How often each row was given, if not once.
    participant, question, sampler : Categorical or None
        A label for each row, where the source has them.
    side : Categorical or None
        Where the chosen option stood: "left" or "right", or its place among more, from "1".
    response_time : ndarray or None
        In seconds.
    attention_checks, failed_checks : ndarray or None
        How many the row's participant met, and failed.
    kinds : tuple of Kind
        The kinds of question. With several, `kind_of` has a position in it for each row.
    kept : mapping
        Further columns by name. See `column`.
    account : ReadingLog or None
        How `nearer.read` understood the source, and what it set aside.

    Examples
    --------
    >>> answers = nearer.read("examples/colours.csv")
    >>> first_half = answers[: len(answers) // 2]
    """

    items: Labels
    rows: Rows
    counts: NDArray[np.float32] | None = None
    participant: Categorical | None = None
    question: Categorical | None = None
    sampler: Categorical | None = None
    _: KW_ONLY
    side: Categorical | None = None
    response_time: NDArray[np.float64] | None = None
    attention_checks: NDArray[np.float64] | None = None
    failed_checks: NDArray[np.float64] | None = None
    kinds: tuple[Kind, ...] = (TRIPLET,)
    kind_of: NDArray[np.uint16] | None = None
    kept: Mapping[str, Categorical] = field(default_factory=dict)
    account: ReadingLog | None = None
    # Whether near and far are "unconfirmed" columns of a file, or the user has "confirmed" them.
    column_order: Literal["unconfirmed", "confirmed"] | None = None
    is_checked: InitVar[bool] = False  # only for rows that are known to be valid

    def __post_init__(self, is_checked: bool) -> None:
        # The kernels check no index, so nothing invalid may get past this point.
        kinds = tuple(kind if isinstance(kind, Kind) else kind_named(kind) for kind in self.kinds)
        object.__setattr__(self, "kinds", kinds)
        rows, width = self.rows, max(kind.width for kind in kinds)
        if getattr(rows, "dtype", None) != np.int32 or rows.shape[1:] != (width,):
            raise InputError(f"Answers.rows must be an int32 array with {width} columns.")
        if not len(rows):
            raise InputError("There are no answers.")
        refuse_too_many(len(rows), len(self.items))
        for name in CATEGORICAL:
            if getattr(self, name) is not None:
                object.__setattr__(self, name, Categorical.of(getattr(self, name)))
        kept = {name: Categorical.of(column) for name, column in self.kept.items()}
        object.__setattr__(self, "kept", kept)
        for name, column in (kept | self.details()).items():
            if column.shape != (len(rows),):
                raise InputError(f"Answers.{name} must have one entry for each row.")
        if self.counts is not None and not ((self.counts > 0) & (self.counts < np.inf)).all():
            raise InputError("Answers.counts must be positive and finite.")
        if len(self.kinds) > 1 and (
            np.shape(self.kind_of) != (len(rows),)  # type: ignore[arg-type]
            or not np.isin(self.kind_of, range(len(self.kinds))).all()  # type: ignore[arg-type]
        ):
            raise InputError("Answers.kind_of must have a position in `kinds` for each row.")
        self._secure_rows(is_checked)

    def _secure_rows(self, is_checked: bool) -> None:
        """Check the rows, and make sure that nobody can change them afterwards."""
        rows, kinds = self.rows, self.kinds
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
        """Yield each kind that occurs, where its answers stand, and their rows at its own width."""
        if len(self.kinds) == 1:
            yield self.kinds[0], slice(None), np.asarray(self.rows)
            return
        for number, kind in enumerate(self.kinds):
            if len(where := np.flatnonzero(self.kind_of == number)):
                yield kind, where, self.rows[where, : kind.width]

    @property
    def n_votes(self) -> int:
        """int: The number of answers, where a row counts as often as it was given."""
        return len(self) if self.counts is None else round(self.counts.sum(dtype=np.float64))

    def kind_counts(self) -> dict[Kind, int]:
        """Return the number of answers of each kind that occurs."""
        if self.kind_of is None or len(self.kinds) == 1:
            return {self.kinds[0]: self.n_votes}
        counts = np.bincount(
            self.kind_of, np.ones(len(self)) if self.counts is None else self.counts
        )
        return {kind: round(own) for kind, own in zip(self.kinds, counts, strict=False) if own}

    @property
    def commonest_kind(self) -> Kind:
        """The kind with the most answers."""
        return max(self.kind_counts().items(), key=lambda entry: entry[1])[0]

    @property
    def people(self) -> Categorical | None:
        """`participant`, if it names more than one."""
        return self.participant if self.participant and len(self.participant.in_use()) > 1 else None

    def uses(self) -> NDArray[np.intp]:
        """Return how often each item stands in `rows`."""
        return sum(self.map_parts(_uses))  # type: ignore[return-value]

    def expanded(self) -> Answers:
        """Return the answers with a row for each repeat that `counts` stands for."""
        if self.counts is None:
            return self
        repeats = np.rint(self.counts).clip(1).astype(np.intp)
        refuse_beyond_memory(
            _BYTES_PER_REPEAT * int(repeats.sum()), f"A row for each of {repeats.sum():,} answers"
        )
        return replace(self, counts=None, is_checked=True)[np.arange(len(self)).repeat(repeats)]

    def with_even_votes(self) -> Answers:
        """Return the answers with no question's votes adding up to more than ten typical ones'.

        People's shares never fit a map exactly, so one question could otherwise bend it at will.
        """
        if self.counts is None or self.question is None:
            return self
        totals = np.bincount(groups := self.question.groups(), self.counts)
        most = _MOST_VOTES_OVER_TYPICAL * np.median(totals[totals > 0])
        counts = self.counts * np.minimum(most / totals[groups], 1)
        return replace(self, counts=counts.astype(np.float32), is_checked=True)

    def map_parts[Result](self, work: Callable[..., Result], *shared: Any) -> list[Result]:
        """Return `work(part, *shared)` for each part of the answers in turn. Here there is one."""
        return [work(self, *shared)]

    def run_jobs[Result](
        self, work: Callable[..., Result], n_jobs: int | None, *columns: Sequence[Any]
    ) -> list[Result]:
        """Return `work(answers, n_jobs, *entries)` for each entry of the columns, as `map` does.

        The jobs must not depend on one another, as they may run side by side.
        """
        jobs = [partial(work, self, n_jobs, *entries) for entries in zip(*columns, strict=True)]
        return self.side_by_side(jobs, n_jobs)

    def side_by_side(self, jobs: Sequence[Callable[[], Any]], n_jobs: int | None) -> list[Any]:
        """Return the result of each job on these answers. They run in this process."""
        from nearer.runtime.jobs import side_by_side  # reading loads no compiler

        return side_by_side(jobs, n_jobs, len(self), len(self.items))

    def bare(self) -> Answers:
        """Return the rows and their kinds, without any other column."""
        rows = np.asarray(self.rows)
        return Answers(self.items, rows, kinds=self.kinds, kind_of=self.kind_of, is_checked=True)

    def in_memory(self) -> Answers:
        """Return these answers with all their rows in this process."""
        return self

    def renumbered(self, items: Labels, numbering: NDArray[np.int32]) -> Answers:
        """Return the same answers about `items`, among which item i stands at `numbering[i]`."""
        is_same = np.array_equal(numbering, np.arange(len(numbering)))
        rows = self.rows if is_same else renumbered(self.rows, numbering)
        return replace(self, items=items, rows=rows, is_checked=True)

    def joined(self, parts: Sequence[Answers], **columns: Any) -> Answers:
        """Return the rows of `parts`, which are numbered as these are, with these `columns`."""
        width = max(kind.width for kind in columns["kinds"])
        rows = np.concatenate([widened_rows(np.asarray(part.rows), width) for part in parts])
        return Answers(self.items, rows, is_checked=True, **columns)

    def blocks(self, most_rows: int | None = None) -> list[slice]:
        """Return even spans of rows.

        Working span by span bounds the memory, and the wait after Ctrl-C.
        """
        # By default a block outweighs any work that it repeats for each item.
        count = -(-len(self) // (most_rows or max(1 << 19, 2 * len(self.items))))
        return [
            slice(at * len(self) // count, (at + 1) * len(self) // count) for at in range(count)
        ]

    def answered(self, choose: Callable[[Kind, Rows], NDArray[np.integer]]) -> Answers:
        """Return answers to these questions.

        `choose` takes a kind and its rows, and returns the picks of each.
        """
        arranged = np.empty_like(self.rows)
        for kind, where, rows in self.by_kind():
            write_rows(arranged, where, kind.answered(rows, choose(kind, rows)))
        return replace(self, rows=arranged, is_checked=True)

    def reordered(self, keep: NDArray[np.bool_]) -> Answers:
        """Return the answers with their two options swapped in the rows where `keep` is False."""
        if [kind.n_options for kind in self.kinds] != [2]:
            raise InputError("y can only tell between the two options of triplets or quadruplets.")
        return self.answered(lambda *_: (~keep).view(np.int8)[:, None])

    def among(self, items: Labels) -> Answers:
        """Return the same answers, numbered by another list that has every item they mention."""
        if items is self.items:
            return self
        found = positions(self.items, items).astype(np.int32)
        if (found < 0).any() and len(lacking := self.items[(found < 0) & (self.uses() > 0)]):
            raise InputError(
                f"The answers are about items that the map lacks: {name_some(lacking)}."
            )
        return self.renumbered(items, found)

    def swapped(self) -> Answers:
        """Return what the answers say if near and far were mistaken.

        Kinds without an opposite stay.
        """
        reading = {kind: kind.opposite or (kind, list(range(kind.width))) for kind in self.kinds}
        arranged = np.empty_like(self.rows)
        for kind, where, rows in self.by_kind():
            write_rows(arranged, where, rows[:, reading[kind][1]])
        return replace(self, rows=arranged, kinds=tuple(kind for kind, _ in reading.values()))

    def in_words(self, row: int) -> str:
        """Return one answer as a sentence."""
        kind = self.kinds[0 if self.kind_of is None else self.kind_of[row]]
        labels = self.items[self.rows.take(np.array([row]), axis=0)[0, : kind.width]].tolist()
        return kind.in_words([repr(label)[:80] for label in labels])

    @property
    def chance(self) -> NDArray[np.float64]:
        """For each row, the accuracy of guessing."""
        chances = np.array([kind.chance for kind in self.kinds])
        return np.broadcast_to(chances, len(self)) if len(chances) == 1 else chances[self.kind_of]

    def details(self) -> dict[str, Any]:
        """Return by name whichever of `counts` and the details, such as `participant`, exist."""
        columns = {name: getattr(self, name) for name in ("counts", *CATEGORICAL, *MEASURES)}
        return {name: column for name, column in columns.items() if column is not None}

    def column(self, name: str) -> Labels:
        """Return a column of the answers.

        Parameters
        ----------
        name : str
            A column that `nearer.read` kept, such as "group", or a detail such as "participant".

        Returns
        -------
        ndarray of shape (n_answers,)
            The cells of a kept column as text, with None where one is empty.

        Examples
        --------
        >>> answers = nearer.read("answers.csv", keep=["age"])
        >>> children = answers[answers.column("age").astype(float) < 12]
        """
        return np.array(self.stored_column(name))

    def stored_column(self, name: str) -> Any:
        """Do as `column`, but leave labels as a `Categorical`."""
        columns = {**self.kept, **self.details()}
        for own in sorted(columns, key=lambda own: own != name):
            if plain_name(own) == plain_name(name):
                return columns[own]
        raise InputError(
            f"These answers have no column {name!r}. They have {', '.join(columns) or 'none'}. "
            f"To keep one, read them with keep=[{name!r}]."
        )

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

    def __getitem__(self, selection: Any) -> Answers:
        return replace(self, is_checked=True, **self._selected(selection))

    def _selected(self, selection: Any) -> dict[str, Any]:
        """Return the fields that change when only these answers are taken."""
        chosen: Any = selection
        is_mask = getattr(selection, "dtype", None) == np.bool_ and selection.shape == (len(self),)
        if isinstance(selection, slice):
            rows = np.ascontiguousarray(self.rows[selection])
        elif is_mask:
            rows = self.rows.compress(selection, axis=0)
        else:
            is_positions = getattr(selection, "dtype", None) == np.intp and selection.ndim == 1
            chosen = selection if is_positions else np.atleast_1d(np.arange(len(self))[selection])
            rows = self.rows.take(chosen, axis=0)
        changes = {name: column[chosen] for name, column in self.details().items()}
        changes["kept"] = {name: column[chosen] for name, column in self.kept.items()}
        if self.kind_of is not None and len(rows):  # only the kinds that are left
            left, kind_of = np.unique(self.kind_of[chosen], return_inverse=True)
            changes["kinds"] = kinds = tuple(self.kinds[number] for number in left)
            changes["kind_of"] = kind_of.astype(np.uint16) if len(kinds) > 1 else None
            if (width := max(kind.width for kind in kinds)) < rows.shape[1]:
                rows = np.ascontiguousarray(rows[:, :width])
        return changes | {"rows": rows, "account": None}

    def __sizeof__(self) -> int:
        """Dask moves what is small to what is large."""
        return 4 * math.prod(self.shape)

    def __repr__(self) -> str:
        kinds = ", ".join(map(str, self.kinds))
        return f"<Answers: {len(self):,} about {len(self.items):,} items ({kinds})>"


def _uses(answers: Answers) -> NDArray[np.intp]:
    n_items = len(answers.items)
    blocks = (answers.rows[block].ravel() for block in answers.blocks())
    return sum(np.bincount(block, minlength=n_items) for block in blocks)  # type: ignore[return-value]


def refuse_too_many(n_answers: int, n_items: int = 0) -> None:
    """Raise `InputError` past the limits on answers and items."""
    if n_answers > MAX_ANSWERS:
        raise InputError(f"{n_answers:,} answers are too many. The limit is {MAX_ANSWERS:,}.")
    if n_items > MAX_ITEMS:
        raise InputError(f"{n_items:,} items are too many. The limit is {MAX_ITEMS:,}.")
