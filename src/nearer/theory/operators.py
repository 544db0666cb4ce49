"""The linear maps from a matrix to its triplets' differences, and their adjoints."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from nearer.errors import InputError
from nearer.theory.checks import Array, check, finite, symmetric
from nearer.theory.distances import gram_to_distances, shifted
from nearer.theory.triplets import Triplets, count_triplets, given_triplets, triplets_by_anchor

_MOST_STORED = 250_000_000


class DistanceOperator:
    """The paper's Delta, which maps a hollow symmetric D to the differences D_ij - D_ik.

    Without `triplets` it covers all those with j < k, in lexicographic order. Only calling it
    and `triplets()` store something for each; the rest works in O(n^2) memory. Adjoints are for
    the Frobenius inner product.

    Parameters
    ----------
    n_items : int
        The number of items, n.
    triplets : array of shape (m, 3), optional
        Row numbers of the questions to use, in place of all triplets.
    """

    def __init__(self, n_items: int, triplets: ArrayLike | None = None) -> None:
        check(n_items=n_items)
        self.n_items = int(n_items)
        self._given = None if triplets is None else given_triplets(triplets, self.n_items)

    def __len__(self) -> int:
        return count_triplets(self.n_items) if self._given is None else len(self._given)

    def triplets(self) -> Triplets:
        """List the triplets, in the order of the differences.

        Returns
        -------
        ndarray of shape (len(self), 3)
            Rows (i, j, k).
        """
        self._refuse_to_store_too_many()
        return np.concatenate(list(self._row_blocks()))

    def __call__(self, matrix: ArrayLike) -> Array:
        self._refuse_to_store_too_many()
        return np.concatenate(list(self.blocks(matrix)))

    def blocks(self, matrix: ArrayLike) -> Iterator[Array]:
        """Apply the operator an anchor at a time.

        Parameters
        ----------
        matrix : array of shape (n_items, n_items)
            D, or for a `GramOperator`, G.

        Returns
        -------
        iterator of ndarray
            The differences, in order.
        """
        distances = self._distances(matrix)
        for rows in self._row_blocks():
            yield distances[rows[:, 0], rows[:, 1]] - distances[rows[:, 0], rows[:, 2]]

    def adjoint(self, differences: ArrayLike) -> Array:
        """Apply the adjoint.

        Parameters
        ----------
        differences : array of shape (len(self),)
            A value for each triplet.

        Returns
        -------
        ndarray of shape (n_items, n_items)
            A symmetric matrix.
        """
        values = finite(differences, "differences")
        if values.shape != (len(self),):
            raise InputError(f"Expected {len(self):,} differences, not the shape {values.shape}.")
        sums, begin = np.zeros((self.n_items, self.n_items)), 0
        for rows in self._row_blocks():
            block, begin = values[begin : begin + len(rows)], begin + len(rows)
            np.add.at(sums, (rows[:, 0], rows[:, 1]), block)
            np.add.at(sums, (rows[:, 0], rows[:, 2]), -block)
        return self._pull_back((sums + sums.T) / 2)

    def normal(self, matrix: ArrayLike) -> Array:
        """Apply the operator and then its adjoint, in closed form over all triplets.

        Parameters
        ----------
        matrix : array of shape (n_items, n_items)
            D, or for a `GramOperator`, G.

        Returns
        -------
        ndarray of shape (n_items, n_items)
            A symmetric matrix.
        """
        if self._given is not None:
            return self.adjoint(self(matrix))
        distances = self._distances(matrix)
        halves = distances.sum(axis=1) / 2
        return self._pull_back(
            shifted((self.n_items - 1) * distances - halves[:, None] - halves, 0)
        )

    def squared_norm(self, matrix: ArrayLike) -> float:
        """Sum the squared differences, without storing them.

        Parameters
        ----------
        matrix : array of shape (n_items, n_items)
            D, or for a `GramOperator`, G.

        Returns
        -------
        float
            The sum.
        """
        return float(np.vdot(self.normal(matrix), np.asarray(matrix, np.float64)))

    def _distances(self, matrix: ArrayLike) -> Array:
        distances = symmetric(matrix, "D", hollow=True)
        if len(distances) != self.n_items:
            raise InputError(f"Expected a matrix of {self.n_items} items, not {len(distances)}.")
        return distances

    def _pull_back(self, hollow: Array) -> Array:
        """The adjoint of `_distances`."""
        return hollow

    def _row_blocks(self) -> Iterator[Triplets]:
        return triplets_by_anchor(self.n_items) if self._given is None else iter([self._given])

    def _refuse_to_store_too_many(self) -> None:
        if self._given is None and len(self) > _MOST_STORED:
            raise InputError(
                f"{self.n_items:,} items have {len(self):,} triplets, and the limit for storing "
                f"them is {_MOST_STORED:,}. Use blocks, normal or squared_norm."
            )


class GramOperator(DistanceOperator):
    """The paper's script L, which maps a symmetric G to the same differences.

    Parameters
    ----------
    n_items : int
        The number of items, n.
    triplets : array of shape (m, 3), optional
        Row numbers of the questions to use, in place of all triplets.
    """

    def _distances(self, matrix: ArrayLike) -> Array:
        return super()._distances(gram_to_distances(matrix))

    def _pull_back(self, hollow: Array) -> Array:
        return 2 * (np.diag(hollow.sum(axis=1)) - hollow)


def triplet_matrix(n_items: int, triplet: ArrayLike) -> Array:
    """Give the paper's L_t for one triplet.

    Parameters
    ----------
    n_items : int
        The number of items, n.
    triplet : sequence of 3 int
        The row numbers (i, j, k).

    Returns
    -------
    ndarray of shape (n_items, n_items)
        The matrix for which <L_t, G> = D_ij - D_ik.
    """
    return GramOperator(n_items, np.asarray(triplet)[None]).adjoint([1.0])
