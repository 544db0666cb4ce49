"""Sparse weights for items that were put on the map after the fit."""

from dataclasses import replace

import numpy as np

from nearer.data.splits import Mask
from nearer.methods.sparse.similarity import similarities
from nearer.model.choice_model import Map
from nearer.model.sparse_dimensions import SparseDimensions

_MOST_COMPARED = 1000


def with_weights_for(fitted: Map, is_new: Mask) -> Map:
    """Give these items the weights that best match their similarities to the others on the map.

    A map without sparse dimensions is returned as it is.
    """
    if not fitted.sparse:
        return fitted
    from scipy.optimize import nnls

    weights = fitted.embedding
    known = np.flatnonzero(~is_new & ~np.isnan(weights[:, 0]))
    known = known[:: 1 + len(known) // _MOST_COMPARED]
    basis, points = weights[known], fitted.points[known]
    shift = (basis @ basis.T - similarities(fitted, points, points)).mean()
    rotation, triangle = np.linalg.qr(basis)
    for item in np.flatnonzero(is_new):
        targets = similarities(fitted, fitted.points[[item]], points)[0] + shift
        weights[item] = nnls(triangle, targets @ rotation)[0]
    return replace(fitted, sparse=SparseDimensions(fitted.items, weights))
