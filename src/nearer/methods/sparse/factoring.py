"""Non-negative weights W whose dot products WW' come close to given similarities."""

import numpy as np

from nearer.methods.sparse.similarity import Similarity
from nearer.runtime.jit import Floats


def first_weights(similarity: Similarity, width: int, random: np.random.Generator) -> Floats:
    """Return a start: in turn, the strongest non-negative direction of what is left over."""
    n_items = len(similarity.left)
    weights = np.zeros((n_items, width), np.float32)

    def rest_times(vectors: Floats) -> Floats:
        return similarity.times(vectors, np.square(weights).sum(axis=1)) - weights @ (
            weights.T @ vectors
        )

    for column in range(width):
        tries = (np.arange(n_items)[:, None] == random.integers(n_items, size=8)).astype(np.float32)
        for _ in range(4):
            tries = rest_times(tries).clip(1e-9)
            tries /= np.linalg.norm(tries, axis=0)
        strengths = (tries * rest_times(tries)).sum(axis=0)
        weights[:, column] = tries[:, strengths.argmax()] * max(strengths.max(), 1e-3) ** 0.5
    return weights


def factored(similarity: Similarity, start: Floats, n_rounds: int) -> Floats:
    """Lower the squared error of WW' off the diagonal, by rounds of coordinate descent.

    Two copies of W take turns, each held near the other (Zhu, Li, Liu and Li, 2018).
    """
    one, other = np.array(start, order="F"), np.array(start, order="F")
    for _ in range(2 * n_rounds):
        gram = other.T @ other
        bond = gram.diagonal().max() / 2 + 1e-9
        targets = similarity.times(other, (one * other).sum(axis=1)) + bond * other
        gram[np.diag_indices_from(gram)] += bond
        for column, (target, overlaps) in enumerate(zip(targets.T, gram, strict=True)):
            moved = one[:, column] + (target - one @ overlaps) / overlaps[column]
            one[:, column] = np.maximum(moved, 0)
        one, other = other, one
    return np.ascontiguousarray(other)
