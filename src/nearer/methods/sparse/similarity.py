"""The similarity of all pairs of items, kept as two thin factors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.model.choice_model import Map
from nearer.model.geometry import squared_norms
from nearer.runtime.jit import Floats
from nearer.solvers.subspace import Matrix

_LANDMARKS, _MOST_RANK, _PAIRS_SAMPLED = 400, 128, 5000


class Similarity(NamedTuple):
    """The symmetric matrix `left @ right.T`. Only its entries off the diagonal mean anything."""

    left: Floats
    right: Floats

    def times(self, vectors: Floats, diagonal: Floats) -> Floats:
        """Multiply vectors by the matrix, with this diagonal in place of its own."""
        change = diagonal - np.einsum("ij,ij->i", self.left, self.right)
        return self.left @ (self.right.T @ vectors) + change[:, None] * vectors

    def sample(self) -> Floats:
        """Return the similarities of random pairs of different items, always the same ones."""
        n_items, random = len(self.left), np.random.default_rng(0)
        one = random.integers(n_items, size=min(_PAIRS_SAMPLED, 4 * n_items**2))
        other = (one + random.integers(1, n_items, len(one))) % n_items
        return np.einsum("ij,ij->i", self.left[one], self.right[other])

    def above(self, share: float) -> Similarity:
        """Return the similarities shifted so that this share of them is negative."""
        ones = np.ones((len(self.left), 1), np.float32)
        shift = float(np.quantile(self.sample(), share))
        return Similarity(np.hstack([self.left, ones]), np.hstack([self.right, -shift * ones]))

    def mixed_with(self, weights: Floats, share: float) -> Similarity:
        """Return the average with the dot products of the weights, which get this share."""
        return Similarity(
            np.hstack([self.left, weights]),
            np.hstack([(1 - share) * self.right, share * weights]),
        )


def similarities(fitted: Map, points: Matrix, others: Matrix) -> NDArray[np.float64]:
    """Return minus h(D) between each of the points and each of the others."""
    distances = squared_norms(points)[:, None] + squared_norms(others) - 2 * points @ others.T
    return -fitted.transform(distances.clip(0))


def similarity_of(fitted: Map, random: np.random.Generator) -> Similarity:
    """Return a map's similarities, by Nyström's approximation from some of its items."""
    points = fitted.points
    landmarks = points[random.permutation(len(points))[:_LANDMARKS]]
    among = similarities(fitted, landmarks, landmarks)
    values, vectors = np.linalg.eigh(among - (middle := among.mean()))
    strongest = np.argsort(-np.abs(values))[:_MOST_RANK]
    kept = strongest[np.abs(values[strongest]) >= 1e-5 * np.abs(values).max()]
    values, vectors = values[kept], vectors[:, kept] / np.sqrt(np.abs(values[kept]) + 1e-300)
    blocks = np.array_split(points, 1 + len(points) // 5000)
    left = np.vstack([(similarities(fitted, own, landmarks) - middle) @ vectors for own in blocks])
    return Similarity(left.astype(np.float32), (left * np.sign(values)).astype(np.float32))
