"""A study's features, reduced once to the directions in which its items differ most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.data.features import Features
from nearer.data.labels import Labels, positions
from nearer.model.feature_model import Projection, Scaling
from nearer.runtime.jit import Floats
from nearer.runtime.threads import serial_blas
from nearer.solvers.subspace import orthonormal

_RANK, _SPARE_RANK = 128, 16


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """Block b's kernel is nearly `basis @ kernels[b] @ basis.T`. All fits of a study share it."""

    given: Features
    notes: tuple[str, ...]  # from reading them, which each fit passes on
    items: Labels
    scalings: tuple[Scaling, ...]
    blocks: tuple[tuple[Floats, Floats], ...]  # each one's scaled values, and share of gaps
    basis: Floats  # orthonormal columns, the strongest first
    overlaps: tuple[NDArray[np.float64], ...]  # of the basis with each block's columns
    may_be_ignored: bool = True  # a block that is not clearly related to the answers

    @classmethod
    def of(cls, features: Features, answers: Answers, notes: Sequence[str] = ()) -> "FeatureSpace":
        """Return the space of the answers' items, less any with neither answers nor features."""
        is_known = answers.uses() > 0
        for block in features:
            is_known |= positions(answers.items, block.items) >= 0
        items = answers.items if is_known.all() else answers.items[is_known]
        scalings = tuple(Scaling.of(block, items) for block in features)
        blocks = tuple(
            own.apply(block, items) for own, block in zip(scalings, features, strict=True)
        )
        matrices, random = [values for values, _ in blocks], np.random.default_rng(0)
        width = min(_RANK + _SPARE_RANK, len(items), sum(own.shape[1] for own in matrices))
        basis = random.standard_normal((len(items), width), np.float32)
        with serial_blas():
            if width == len(items):
                basis = np.eye(width, dtype=np.float32)
            for _ in range(2 * (width < len(items))):  # subspace iteration
                image = sum(own @ (own.T @ basis) for own in matrices)
                basis = orthonormal(np.asarray(image, np.float64)).astype(np.float32)
            overlaps = [(basis.T @ own).astype(np.float64) for own in matrices]
            mixes = np.linalg.eigh(sum(own @ own.T for own in overlaps))[1][:, ::-1][:, :_RANK]
            basis = basis @ mixes.astype(np.float32)
            overlaps = [mixes.T @ own for own in overlaps]
        return cls(features, tuple(notes), items, scalings, blocks, basis, tuple(overlaps))

    def kernels(self, rank: int = _RANK) -> NDArray[np.float64]:
        """Return each block's kernel in the first columns of the basis."""
        return np.array([own[:rank] @ own[:rank].T for own in self.overlaps])

    def projection(self, weights: NDArray[np.float64]) -> Projection:
        """Return the projection onto the strongest mixtures of the blocks, so weighted."""
        roots = np.sqrt(weights)
        weighted = [root * own for root, own in zip(roots, self.overlaps, strict=True) if root]
        if not weighted:
            return Projection(weights, np.zeros((0, 0), np.float32), np.zeros(0, np.float32))
        directions = orthonormal(np.hstack(weighted).T)
        scales = np.repeat(roots[roots > 0], [own.shape[1] for own in weighted])
        loadings = (scales[:, None] * directions).astype(np.float32)
        return Projection(weights, loadings, np.zeros(loadings.shape[1], np.float32))

    def projected(self, projection: Projection) -> tuple[Floats, Floats]:
        """Return the factors and residuals of all its items."""
        used = [own for own, weight in zip(self.blocks, projection.weights, strict=True) if weight]
        return projection.apply(used, len(self.items))
