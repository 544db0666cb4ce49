"""Partial eigenproblems of a symmetric operator, on a small subspace of the items."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.engine.objective import Operator

Matrix = NDArray[np.floating]

_MOST_ITEMS_DECOMPOSED = 1000


class Subspace(NamedTuple):
    """A few vectors, and what an operator makes of them."""

    basis: Matrix  # orthonormal columns
    image: Matrix  # the operator times the basis

    def compressed(self) -> Matrix:
        """The operator as a small symmetric matrix in this basis."""
        product = self.basis.T @ self.image
        return (product + product.T) / 2


def fixed_probes(n_items: int, width: int, seed: int = 0) -> Matrix:
    """Return arbitrary normal vectors to start from."""
    return np.random.default_rng(seed).standard_normal((n_items, width))


def orthonormal(vectors: Matrix) -> Matrix:
    """A basis of the columns' span, less directions too faint to tell from rounding."""
    strengths, directions = np.linalg.eigh(vectors.T @ vectors)
    faint = np.searchsorted(strengths, 1e-12 * strengths[-1:].sum(), side="right")
    return vectors @ (directions[:, faint:] / np.sqrt(strengths[faint:]))


def extend(subspace: Subspace, operator: Operator, block: Matrix, depth: int) -> Subspace:
    """Add the block Krylov space of `block`: what is new in it, in its image, and so on."""
    basis, image = subspace
    for _ in range(depth):
        block = orthonormal(block - basis @ (basis.T @ block))
        # A block that lay almost within the basis is mostly rounding error, and needs it again.
        if np.abs(overlap := basis.T @ block).max(initial=0) > 1e-13:
            block = block - basis @ overlap
            block = orthonormal(block[:, np.einsum("ij,ij->j", block, block) > 0.5])
        if not block.shape[1]:
            break
        basis, block = np.hstack([basis, block]), operator(block).astype(np.float64)
        image = np.hstack([image, block])
    return Subspace(basis, image)


def largest_eigenpairs(matrix: Matrix, count: int) -> tuple[Matrix, Matrix]:
    """Return the largest eigenvalues of a dense symmetric matrix, and their vectors.

    Large ones use block Lanczos: distance matrices have repeated eigenvalues, which ARPACK can skip
    and on which SciPy's LOBPCG breaks down.
    """
    n_items, width = len(matrix), count + 2
    subspace = Subspace(np.empty((n_items, 0)), np.empty((n_items, 0)))
    block, previous = fixed_probes(n_items, width), np.full(count, np.inf)
    while n_items > _MOST_ITEMS_DECOMPOSED and subspace.basis.shape[1] + 10 * width < n_items / 2:
        subspace = extend(subspace, matrix.__matmul__, block, depth=10)
        values, vectors = np.linalg.eigh(subspace.compressed())
        top = values[::-1][:count]
        if np.allclose(top, previous, rtol=1e-7, atol=1e-12 * np.abs(values).max()):
            return top, subspace.basis @ vectors[:, ::-1][:, :count]
        block, previous = subspace.image[:, -width:], top
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]
