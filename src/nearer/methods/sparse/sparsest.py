"""How many weights can be zero before predictions suffer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.data.answers import Answers
from nearer.methods.sparse.factoring import factored
from nearer.methods.sparse.similarity import Similarity
from nearer.model.choice_model import Map
from nearer.model.sparse_dimensions import SparseDimensions
from nearer.runtime.jit import Floats

_SHARES_BELOW_ZERO = 0.5, 0.4, 0.3, 0.2, 0.1, 0.01  # the more, the sparser
_PRICE_OF_ZEROS, _PRICE_OF_FEW_DIMENSIONS = 0.003, 0.006  # in accuracy


def with_weights(fitted: Map, weights: Floats) -> Map:
    """Return the map, predicting by these weights of its items."""
    return replace(fitted, sparse=SparseDimensions(fitted.items, weights.astype(np.float64)))


class Judge(NamedTuple):
    """Scores weights on some questions, whose answers it takes to have these `chances`."""

    spatial: Map
    questions: Answers
    chances: NDArray[np.float64]

    @classmethod
    def between(cls, spatial: Map, weights: Floats, share: float, questions: Answers) -> Judge:
        """Return one that believes the weights by this share, and the map by the rest."""
        own, other = (
            each.probabilities(questions) for each in (with_weights(spatial, weights), spatial)
        )
        return cls(spatial, questions, share * own + (1 - share) * other)

    def accuracy(self, weights: Floats | None = None) -> float:
        """Return the expected accuracy of the weights, or without any, of the spatial map."""
        predictor = self.spatial if weights is None else with_weights(self.spatial, weights)
        own = predictor.probabilities(self.questions)
        is_best = own == own.max(axis=1, keepdims=True)
        return float(((self.chances * is_best).sum(axis=1) / is_best.sum(axis=1)).mean())

    def is_nearly_as_good(self, weights: Floats) -> bool:
        """Whether the weights predict about as well as the spatial map."""
        return self.accuracy(weights) >= self.accuracy() - _PRICE_OF_FEW_DIMENSIONS


def sparsest(similarity: Similarity, start: Floats, judge: Judge) -> Floats:
    """Return the sparsest factors that predict nearly as well as the spatial map, or as any do.

    No answer depends on a constant added to all similarities. But dot products cannot be negative,
    so lowering the similarities is a penalty that sets weights to zero.
    """
    weights, ample = start, judge.accuracy() - _PRICE_OF_ZEROS
    found, accuracies = list[Floats](), []
    for share in _SHARES_BELOW_ZERO:
        found.append(weights := factored(similarity.above(share), weights, 15 if found else 40))
        accuracies.append(judge.accuracy(weights))
        if accuracies[-1] >= ample:
            break
    least = min(max(accuracies) - _PRICE_OF_ZEROS, ample)
    return next(own for own, accuracy in zip(found, accuracies, strict=True) if accuracy >= least)
