"""Positions for items that nobody judged, from their features."""

from dataclasses import replace
from typing import cast

import numpy as np

from nearer.data.features import FeatureBlock, Features, described
from nearer.data.labels import Labels, positions
from nearer.errors import InputError
from nearer.methods.placing import widened_to
from nearer.model.feature_model import FeatureModel, Scaling
from nearer.model.fit import Fit
from nearer.runtime.threads import serial_blas

_ANYWHERE = (
    "The features are not clearly related to the answers. So the {:,} items that nobody judged lie "
    "at the centre of the map, with regions that cover it."
)


def with_predicted_points(fit: Fit) -> Fit:
    """Return the fit with a position for each of its items that has only features."""
    if not fit.features or not (is_predicted := fit.is_predicted).any():
        return fit
    points, coefficients = fit.map.points.copy(), fit.features.coefficients
    points[is_predicted] = 0
    factors = fit.features.rows_for(fit.map.items[is_predicted])[0]
    points[is_predicted, : coefficients.shape[1]] = factors @ coefficients
    return replace(fit, map=replace(fit.map, points=points))


def judged_only(fit: Fit, items: Labels) -> Fit:
    """Return the fit without those predicted items that are not among these."""
    is_kept = ~fit.is_predicted | (positions(fit.map.items, items) >= 0)
    fitted = replace(fit.map, items=fit.map.items[is_kept], points=fit.map.points[is_kept])
    return fit if is_kept.all() else replace(fit, map=fitted)


def with_unjudged(fit: Fit, features: Features) -> tuple[Fit, Labels]:
    """Return the fit with all the items of these features that it lacks, and their labels."""
    model = cast(FeatureModel, fit.features)
    items = described(features)
    new = items[np.isnan(fit.map.points_of(items)[:, 0])]
    if not len(new):
        return fit, new
    used = [
        own for own, weight in zip(model.scalings, model.projection.weights, strict=True) if weight
    ]
    unused = list(features)
    with serial_blas():
        blocks = [own.apply(_taken_for(own, unused), new) for own in used]
        factors, residuals = model.projection.apply(blocks, len(new))
    fitted, is_old = widened_to(fit.map, new), positions(model.items, new) < 0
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


def _taken_for(scaling: Scaling, blocks: list[FeatureBlock]) -> FeatureBlock:
    """Remove and return the block that has the scaling's columns. Names decide between several."""

    def suits(block: FeatureBlock) -> bool:
        if block.are_categories:
            return block.columns[0].partition("=")[0] == scaling.columns[0].partition("=")[0]
        return set(block.columns) >= set(scaling.columns)

    def distance(at: int) -> tuple[bool, int]:
        return blocks[at].name != scaling.name, len(blocks[at].columns)

    if not (suited := [at for at, block in enumerate(blocks) if suits(block)]):
        raise InputError(
            f"The map relies on the {len(scaling.columns):,} features of {scaling.name}, from "
            f"{scaling.columns[0]!r} to {scaling.columns[-1]!r}, and no table here has them all."
        )
    return blocks.pop(min(suited, key=distance))
