"""Validated answers: the one form that everything else works on."""

from collections.abc import Callable
from dataclasses import InitVar, dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError
from nearer.labels import Labels, are_distinct, name_some

MAX_ITEMS = 10_000_000
MAX_ANSWERS = 1_000_000_000

CandidatePairs = tuple[tuple[int, int], ...]
Place = Callable[[int], str]  # names a row the way its source would: "line 7 of a.csv"

TRIPLET_COLUMNS = ("anchor", "near", "far")
DETAIL_COLUMNS = ("participant", "question", "sampler")


def row_number(row: int) -> str:
    return f"row {row}"


@dataclass(frozen=True, eq=False, repr=False)
class Answers:
    """Answers to "is the anchor more like this item or that one?".

    Attributes:
        items: The labels, sorted naturally.
        rows: (anchor, near, far) for each answer, as positions in `items`.
        counts: How often each row was given, if not once.
        participant, question, sampler: A label for each row, where the source has them.

    Indexing with a slice, a mask or positions selects answers and keeps all the items.
    """

    items: Labels
    rows: NDArray[np.int32]
    counts: NDArray[np.float32] | None = None
    participant: Labels | None = None
    question: Labels | None = None
    sampler: Labels | None = None
    place: InitVar[Place] = row_number

    # The pairs that an answer chooses among, as columns of a row. The one picked comes first.
    candidates: ClassVar[CandidatePairs] = ((0, 1), (0, 2))

    def __post_init__(self, place: Place) -> None:
        # The kernels check no index, so nothing invalid may get past this point.
        rows = self.rows
        if not isinstance(rows, np.ndarray) or rows.dtype != np.int32 or rows.shape[1:] != (3,):
            raise InputError("Answers.rows must be an int32 array with three columns.")
        if not len(rows):
            raise InputError("There are no answers.")
        if len(rows) > MAX_ANSWERS or len(self.items) > MAX_ITEMS:
            raise InputError(
                f"{len(rows):,} answers about {len(self.items):,} items are too many. "
                f"The limits are {MAX_ANSWERS:,} answers and {MAX_ITEMS:,} items."
            )
        if rows.view(np.uint32).max() >= len(self.items):
            raise InputError(f"Answers.rows must be positions among the {len(self.items)} items.")
        for name, column in self._columns().items():
            if column.shape != (len(rows),):
                raise InputError(f"Answers.{name} must have one entry for each row.")
        if self.counts is not None and not ((self.counts > 0) & (self.counts < np.inf)).all():
            raise InputError("Answers.counts must be positive and finite.")
        if not are_distinct(self.items):
            raise InputError("Answers.items must not name an item twice.")
        self._refuse_repeated_items(place)
        object.__setattr__(self, "rows", rows.view())
        self.rows.flags.writeable = False

    def reordered(self, keep: NDArray[np.bool_]) -> "Answers":
        """With near and far swapped in the rows that are not to be kept as they are."""
        return replace(self, rows=np.where(keep[:, None], self.rows, self.rows[:, [0, 2, 1]]))

    def _refuse_repeated_items(self, place: Place) -> None:
        anchor, near, far = self.rows.T
        repeats = (anchor == near) | (anchor == far) | (near == far)
        if repeats.any():
            first, others = int(repeats.argmax()), int(repeats.sum()) - 1
            raise InputError(
                f"The answer in {place(first)} repeats an item: "
                f"{name_some(self.items[self.rows[first]])}. A question needs three items."
                + (f" Rows after it with the same fault: {others:,}." if others else "")
            )

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns = {name: getattr(self, name) for name in ("counts", *DETAIL_COLUMNS)}
        return {name: column for name, column in columns.items() if column is not None}

    @property
    def shape(self) -> tuple[int, ...]:
        """With this, scikit-learn splits answers into folds as it would an array."""
        return self.rows.shape

    def __array__(self, dtype: Any = None, copy: Any = None) -> Labels:
        """The rows, as labels."""
        return np.asarray(self.items[self.rows], dtype)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, selection: Any) -> "Answers":
        chosen = np.atleast_1d(np.arange(len(self))[selection])
        columns: dict[str, Any] = {name: column[chosen] for name, column in self._columns().items()}
        return replace(self, rows=self.rows.take(chosen, axis=0), **columns)

    def __repr__(self) -> str:
        return f"<Answers: {len(self):,} triplets about {len(self.items):,} items>"
