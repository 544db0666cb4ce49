"""Positions for items that nobody judged, from their features."""

from dataclasses import replace
from typing import cast

import numpy as np

from nearer.data.features import Features, described
from nearer.data.labels import Labels, positions
from nearer.methods.sparse.extending import with_weights_for
from nearer.model.feature_matching import factors_from
from nearer.model.feature_model import FeatureModel
from nearer.model.fit import Fit

_ANYWHERE = (
    "The features are not clearly related to the answers. So the {:,} items that nobody judged lie "
    "at the centre of the map, with regions that cover it."
)


def with_predicted_points(fit: Fit) -> Fit:
    """Return the fit with the rows of its predicted items filled in from their factors."""
    if not fit.features or not (is_predicted := fit.is_predicted).any():
        return fit
    points, coefficients = fit.map.points.copy(), fit.features.coefficients
    points[is_predicted] = 0
    factors = fit.features.rows_for(fit.map.items[is_predicted])[0]
    points[is_predicted, : coefficients.shape[1]] = factors @ coefficients
    return replace(fit, map=with_weights_for(replace(fit.map, points=points), is_predicted))


def judged_only(fit: Fit, items: Labels) -> Fit:
    """Return the fit without those predicted items that are not among these."""
    is_kept = ~fit.is_predicted | (positions(fit.map.items, items) >= 0)
    fitted = replace(fit.map, items=fit.map.items[is_kept], points=fit.map.points[is_kept])
    return fit if is_kept.all() else replace(fit, map=fitted)


def extended_to_features(fit: Fit, features: Features) -> tuple[Fit, Labels]:
    """Return the fit with all the items of these features that it lacks, and their labels."""
    model = cast(FeatureModel, fit.features)
    items = described(features)
    new = items[np.isnan(fit.map.points_of(items)[:, 0])]
    if not len(new):
        return fit, new
    fitted = fit.map.widened_to(new)
    new = fitted.items[np.sort(positions(new, fitted.items))]
    factors, residuals = factors_from(model, features, new)
    is_old = positions(model.items, new) < 0
    labels = np.concatenate([model.items[is_old].astype(object), new.astype(object)])
    model = replace(
        model,
        items=fitted.items[positions(labels, fitted.items)],
        factors=np.vstack([model.factors[is_old], factors]),
        residuals=np.concatenate([model.residuals[is_old], residuals]),
        is_predicted=np.append(model.is_predicted[is_old], np.ones(len(new), bool)),
    )
    step = f"{len(new):,} items that nobody judged were placed by their features alone."
    notes = (*fit.notes, *[_ANYWHERE.format(len(new))] * (not model.is_trusted))
    placed = replace(fit, map=fitted, features=model, steps=(*fit.steps, step), notes=notes)
    return with_predicted_points(placed), new
