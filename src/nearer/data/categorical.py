"""A label for each row, stored as a number: who answered, or which question it was."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.labels import Labels


@dataclass(frozen=True, eq=False, repr=False)
class Categorical:
    """A column that reads like an array of labels, with None where a row has none."""

    labels: Labels  # distinct objects, not all of them in use
    codes: NDArray[np.int32]  # positions in `labels`, or -1

    @classmethod
    def of(cls, values: Any) -> Categorical:
        """Return the values as a categorical column. Its codes do not depend on their order."""
        if isinstance(values, Categorical):
            return values
        cells = np.ravel(values).tolist()
        labels = sorted(set(cells) - {None}, key=str)
        codes = {label: code for code, label in enumerate([None, *labels], -1)}
        return cls(np.array(labels, object), np.array(list(map(codes.get, cells)), np.int32))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def in_use(self) -> Labels:
        """Return the labels that some row has."""
        return self.labels[self.sizes > 0]

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """The number of rows with each label."""
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    def groups(self) -> NDArray[np.intp]:
        """Return each row's code, with a number of its own for a row that has no label."""
        return np.where(self.codes < 0, len(self.labels) + np.arange(len(self)), self.codes)

    def rows_by_label(self) -> list[NDArray[np.intp]]:
        """Return the rows of each label that is in use. Any rows without one come first."""
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, 1 + np.flatnonzero(np.diff(self.codes[order])))

    def tolist(self) -> list[Any]:
        return np.asarray(self).tolist()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Labels:
        return np.asarray(np.append(self.labels, [None])[self.codes], dtype)

    def __eq__(self, label: object) -> NDArray[np.bool_]:  # type: ignore[override]
        if np.ndim(label):  # type: ignore[arg-type]
            return np.asarray(self) == np.asarray(label)
        return np.append(self.labels == label, label is None)[self.codes]

    def __ne__(self, label: object) -> NDArray[np.bool_]:  # type: ignore[override]
        return ~(self == label)

    def __getitem__(self, selection: Any) -> Any:
        codes = self.codes[selection]
        if codes.ndim:
            return Categorical(self.labels, codes)
        return None if codes < 0 else self.labels[codes]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"Categorical({np.asarray(self)})"
