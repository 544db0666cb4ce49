"""Answers whose rows stay on a cluster.

They override the few methods through which other code reaches the rows in bulk, so that no code
outside this folder asks where the rows are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import repeat
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.kinds import Kind
from nearer.data.labels import Labels
from nearer.data.rows import Rows, renumbered, widened_rows
from nearer.engine.dask.cluster import Cluster, Handle
from nearer.engine.dask.rows import ClusterRows

_LEAST_ANSWERS_TO_SHARE = 100_000  # with fewer, a pass takes far less time than a message
_MOST_ANSWERS_OF_A_JOB = 500_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClusterAnswers(Answers):
    """Labels and details are in this process. Rows that are passed as an array are sent away."""

    rows: Any
    cluster: Cluster

    def _secure_rows(self, is_checked: bool) -> None:
        if not isinstance(self.rows, ClusterRows):  # those were checked where they were read
            super()._secure_rows(is_checked)
            object.__setattr__(self, "rows", ClusterRows.of(self.rows, self.cluster))

    def parts(self) -> list[Handle]:
        """Return a handle on the answers in each piece of the rows, without labels or details."""
        columns = (self.in_pieces(own) for own in (self.counts, self.kind_of))
        make = partial(_part, len(self.items), self.kinds)
        return self.cluster.start(make, self.rows.pieces, *columns)

    def in_pieces(self, column: NDArray[Any] | None) -> list[Any]:
        """Split a column where the rows are split."""
        return [None if column is None else column[span] for span in self.rows.spans]

    def map_parts[Result](self, work: Callable[..., Result], *shared: Any) -> list[Result]:
        handles = (repeat(self.cluster.share(each)) for each in shared)
        return self.cluster.run(work, self.parts(), *handles)

    def run_jobs[Result](
        self, work: Callable[..., Result], n_jobs: int | None, *columns: Sequence[Any]
    ) -> list[Result]:
        """Give each worker whole jobs on a small study. A job on a large one takes them all."""
        cluster, count = self.cluster, len(columns[0])
        if len(self) >= (_MOST_ANSWERS_OF_A_JOB if count > 1 else _LEAST_ANSWERS_TO_SHARE):
            return super().run_jobs(work, n_jobs, *columns)
        shared = repeat(cluster.share(self.in_memory()))
        return cluster.run(work, shared, repeat(cluster.threads_for(count)), *columns)

    def side_by_side(self, jobs: Sequence[Callable[[], Any]], n_jobs: int | None) -> list[Any]:
        return [job() for job in jobs]  # each has the whole cluster

    def in_memory(self) -> Answers:
        return Answers(**fields_of(self, rows=np.asarray(self.rows)), is_checked=True)

    def renumbered(self, items: Labels, numbering: NDArray[np.int32]) -> Answers:
        pieces = self.cluster.start(
            renumbered, self.rows.pieces, repeat(self.cluster.share(numbering))
        )
        return replace(self, items=items, rows=replace(self.rows, pieces=pieces))

    def joined(self, parts: Sequence[Answers], **columns: Any) -> Answers:
        if not all(getattr(part, "cluster", None) == self.cluster for part in parts):
            return super().joined(parts, **columns)
        width, lengths = max(part.shape[1] for part in parts), list[int]()
        pieces: list[Handle] = []
        for rows in (cast(ClusterRows, part.rows) for part in parts):
            pieces += self.cluster.start(widened_rows, rows.pieces, repeat(width))
            lengths += rows.lengths
        joined = ClusterRows(self.cluster, pieces, lengths, width)
        return ClusterAnswers(self.items, rows=joined, cluster=self.cluster, **columns)

    def __getitem__(self, selection: Any) -> Answers:
        if isinstance(selection, slice) and (selection.step or 1) > 0:
            span, selection = selection, np.zeros(len(self), bool)  # a mask leaves the rows there
            selection[span] = True
        changes = self._selected(selection)
        if isinstance(changes["rows"], ClusterRows):
            return replace(self, **changes)
        return Answers(**fields_of(self, **changes), is_checked=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Answers, is_checked=True, **fields_of(self.in_memory())), ()


def fields_of(answers: Answers, **changes: Any) -> dict[str, Any]:
    """Return the arguments that would make these answers again."""
    return {field.name: getattr(answers, field.name) for field in fields(Answers)} | changes


def _part(n_items: int, kinds: tuple[Kind, ...], rows: Rows, counts: Any, kind_of: Any) -> Answers:
    return Answers(np.arange(n_items), rows, counts, kinds=kinds, kind_of=kind_of, is_checked=True)
