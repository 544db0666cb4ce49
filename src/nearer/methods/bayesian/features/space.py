"""A study's features, scaled and reduced once for all its fits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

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
_SKETCH_RANK = 48  # enough to test a block


class Reduction(NamedTuple):
    """Some blocks in one basis. The kernel of the b-th is nearly `basis @ kernels[b] @ basis.T`."""

    basis: Floats  # orthonormal columns, the strongest first
    overlaps: list[NDArray[np.float64]]  # of the basis with each block's columns

    @classmethod
    def of(cls, matrices: Sequence[Floats]) -> Reduction:
        """Return the directions in which the rows of these matrices differ most."""
        basis = _spanning(matrices, _RANK + _SPARE_RANK, 2)
        overlaps = [(basis.T @ own).astype(np.float64) for own in matrices]
        mixes = np.linalg.eigh(sum(own @ own.T for own in overlaps))[1][:, ::-1][:, :_RANK]
        return cls(basis @ mixes.astype(np.float32), [mixes.T @ own for own in overlaps])

    def kernels(self, rank: int) -> NDArray[np.float64]:
        """Return each block's kernel in the first columns of the basis."""
        return np.array([own[:rank] @ own[:rank].T for own in self.overlaps])

    def projection(self, weights: NDArray[np.float64]) -> Projection:
        """Return the projection onto the strongest mixtures. Only its own blocks have weight."""
        roots = np.sqrt(weights[weights > 0])
        weighted = [root * own for root, own in zip(roots, self.overlaps, strict=True)]
        scales = np.repeat(roots, [own.shape[1] for own in weighted])
        loadings = (scales[:, None] * orthonormal(np.hstack(weighted).T)).astype(np.float32)
        return Projection(weights, loadings, np.zeros(loadings.shape[1], np.float32))


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """The features of a study's items, as the default method takes them."""

    given: Features  # also of items beyond the study
    notes: tuple[str, ...]  # from reading them, which each fit passes on
    items: Labels
    scalings: tuple[Scaling, ...]
    blocks: tuple[tuple[Floats, Floats], ...]  # each one's scaled values, and share of gaps
    sketches: tuple[Floats, ...]  # few columns that keep most of each block's distances
    may_be_ignored: bool = True  # a block that is not clearly related to the answers
    _reductions: dict[bytes, Reduction] = field(default_factory=dict)

    @classmethod
    def of(cls, features: Features, answers: Answers, notes: Sequence[str] = ()) -> FeatureSpace:
        """Return the space of the answers' items, less any with neither answers nor features."""
        is_known = answers.uses() > 0
        for block in features:
            is_known |= positions(answers.items, block.items) >= 0
        items = answers.items if is_known.all() else answers.items[is_known]
        scalings = tuple(Scaling.of(block, items) for block in features)
        pairs = list(zip(scalings, features, strict=True))
        blocks = tuple(own.apply(block, items) for own, block in pairs)
        notes = (*notes, *(note for own, block in pairs for note in own.notes_on_outliers(block)))
        with serial_blas():
            sketches = tuple(_sketch(values) for values, _ in blocks)
        return cls(features, notes, items, scalings, blocks, sketches)

    def reduced(self, is_used: NDArray[np.bool_]) -> Reduction:
        """Return the reduction of these blocks alone, so that no other takes up its basis."""
        if (key := is_used.tobytes()) not in self._reductions:
            matrices = [self.blocks[at][0] for at in np.flatnonzero(is_used)]
            self._reductions[key] = Reduction.of(matrices)
        return self._reductions[key]

    def projected(self, projection: Projection) -> tuple[Floats, Floats]:
        """Return the factors and residuals of all its items."""
        used = [own for own, weight in zip(self.blocks, projection.weights, strict=True) if weight]
        return projection.apply(used, len(self.items))


def _spanning(matrices: Sequence[Floats], width: int, n_iterations: int) -> Floats:
    """Return orthonormal columns that span most of the matrices' own, by subspace iteration."""
    n_rows = len(matrices[0])
    if (width := min(width, sum(own.shape[1] for own in matrices))) >= n_rows:
        return np.eye(n_rows, dtype=np.float32)
    basis = np.random.default_rng(0).standard_normal((n_rows, width), np.float32)
    for _ in range(n_iterations):
        image = sum(own @ (own.T @ basis) for own in matrices)
        basis = orthonormal(np.asarray(image, np.float64)).astype(np.float32)
    return basis


def _sketch(values: Floats) -> Floats:
    if min(values.shape) <= _RANK:
        return values
    return values @ _spanning([values.T], _SKETCH_RANK, 1)
