"""Rows that stay with the workers who read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.engine.dask.cluster import Cluster, Handle


@dataclass(frozen=True, eq=False)
class ClusterRows:
    """What stands in for `Answers.rows` on a cluster. Using it as an array fetches all of it."""

    cluster: Cluster
    pieces: Sequence[Handle]
    lengths: Sequence[int]
    width: int
    dtype = np.int32

    @classmethod
    def of(cls, rows: NDArray[np.int32], cluster: Cluster) -> ClusterRows:
        """Send the rows to the cluster, a piece to each worker."""
        pieces = np.array_split(rows, min(cluster.count, len(rows)))
        return cls(cluster, cluster.deal(np.array, pieces), list(map(len, pieces)), rows.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def spans(self) -> list[slice]:
        """Where each piece stands among the rows."""
        return [slice(*ends) for ends in pairwise(accumulate(self.lengths, initial=0))]

    def compress(self, mask: NDArray[np.bool_], axis: int = 0) -> ClusterRows:
        """Return the rows that the mask selects, still on the cluster."""
        masks = [mask[span] for span in self.spans]
        kept = [at for at, own in enumerate(masks) if own.any()]
        pieces = self.cluster.start(
            _selected, (self.pieces[at] for at in kept), (np.packbits(masks[at]) for at in kept)
        )
        return ClusterRows(
            self.cluster, pieces, [int(np.count_nonzero(masks[at])) for at in kept], self.width
        )

    def take(self, chosen: NDArray[np.intp], axis: int = 0) -> NDArray[np.int32]:
        """Fetch the rows at these positions, and return them as an array."""
        mask = np.zeros(len(self), bool)
        mask[chosen] = True
        order = np.unique(chosen % len(self), return_inverse=True)[1]
        return np.asarray(self.compress(mask))[order]

    def evened(self) -> ClusterRows:
        """Return the rows cut into at least a piece for each worker, for which some move once."""
        if (n_each := -(-self.cluster.count // len(self.pieces))) == 1:
            return self
        cuts = [
            (piece, begin, end)
            for piece, length in zip(self.pieces, self.lengths, strict=True)
            for begin, end in pairwise(np.unique(np.arange(n_each + 1) * length // n_each).tolist())
        ]
        pieces = self.cluster.deal(_between, *zip(*cuts, strict=True))
        return ClusterRows(
            self.cluster, pieces, [end - begin for _, begin, end in cuts], self.width
        )

    @cached_property
    def _fetched(self) -> NDArray[np.int32]:
        nothing = np.empty((0, self.width), np.int32)
        return np.concatenate([nothing, *self.cluster.run(np.asarray, self.pieces)])

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[np.int32]:
        return np.array(self._fetched, dtype, copy=copy)

    def __getitem__(self, index: Any) -> Any:
        return self._fetched[index]

    def __len__(self) -> int:
        return sum(self.lengths)


def _selected(rows: NDArray[np.int32], bits: NDArray[np.uint8]) -> NDArray[np.int32]:
    return rows.compress(np.unpackbits(bits, count=len(rows)), axis=0)


def _between(rows: NDArray[np.int32], begin: int, end: int) -> NDArray[np.int32]:
    return rows[begin:end].copy()
