"""From a finished map to the positions of items that nobody judged."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import fdtri

from nearer.data.labels import positions
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.methods.bayesian.model import prior_of
from nearer.model.feature_model import FeatureModel, Projection
from nearer.model.fit import Fit
from nearer.model.geometry import aligned, centred
from nearer.solvers.subspace import Matrix

_MAPS_COMPARED = 12


def with_feature_model(
    fit: Fit, space: FeatureSpace, projection: Projection, means: Sequence[Matrix], draw: Matrix
) -> Fit:
    """Return the fit with what it learned about the features.

    `means` are the chain's maps along the way, and `draw` is its last. Unlike the fitted map, a
    draw has all the scatter that the answers leave open.
    """
    factors, residuals = space.projected(projection)
    rows = positions(fit.map.items, space.items)
    prior, leading = prior_of(factors[rows], residuals[rows]), fit.leading_map.points
    coefficients = prior.coefficients(fit.map.points)
    others = means[:: max(len(means) // _MAPS_COMPARED, 1)]
    errors = [prior.coefficients(aligned(own, leading) - leading) for own in others]
    covariance = prior.axis_covariance(aligned(draw, leading))
    # A sum of unequal squares is about a chi-squared variable with this many degrees of freedom.
    variance = float(np.trace(covariance))
    freedom = variance**2 / float(np.vdot(covariance, covariance))
    reach = float(fdtri(freedom, freedom * (len(rows) - 1), 0.95))
    doubt = prior.root @ prior.root.T + sum(own @ own.T for own in errors) / len(errors) / variance
    is_predicted = np.ones(len(space.items), bool)
    is_predicted[rows] = False
    model = FeatureModel(
        space.scalings,
        projection,
        coefficients,
        doubt,
        (reach * variance) ** 0.5,
        space.items,
        factors,
        residuals,
        is_predicted,
    )
    missed = np.square(prior.left_out_errors(draw)[0]).sum() / np.square(centred(draw)).sum()
    share = max(1 - float(missed), 0.0) * model.is_trusted
    names = [own.name for own in space.scalings]
    weights = dict(zip(names, projection.weights.tolist(), strict=True))
    details = {**fit.details, "feature_share": share, "feature_weights": weights}
    step = (
        "Each axis had a Gaussian-process prior with a linear kernel on the items' features. The "
        "weight of each block of features was learned from the answers ("
        + "; ".join(f"{name}: {weight:.2f}" for name, weight in weights.items())
        + ")."
        if model.is_trusted
        else "Features of the items were tested, and left out as unrelated to the answers."
    )
    notes = (*fit.notes, *space.notes)
    return replace(fit, features=model, details=details, steps=(*fit.steps, step), notes=notes)
