"""How well a map predicts what is known about its items, and in which direction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.groups.results import LEVEL
from nearer.data.attributes import Attribute
from nearer.model.fit import Fit
from nearer.model.geometry import centred, correlations
from nearer.runtime.threads import serial_blas

Doubles = NDArray[np.float64]

N_SHUFFLES = 999
LEAST_ITEMS = 5

_MOST_ITEMS_SHUFFLED, _VALUES_PER_BLOCK, _MOST_FOLDS = 3000, 1 << 21, 50


class Relation(NamedTuple):
    """An attribute, and what the map has to do with it. With too few items, that is all None."""

    attribute: Attribute
    n_items: int  # that were judged, and have a value
    r_squared: float | None = None  # of predictions for items that are left out in turn
    accuracy: float | None = None  # of categories, cross-validated
    commonest_share: float | None = None  # what naming the commonest category scores
    p_value: float | None = None
    q_value: float | None = None  # the least false discovery rate at which it is related
    correlations: Doubles = np.zeros((0, 0))  # of the number or each category, with each axis

    @property
    def is_related(self) -> bool:
        return self.p_value is not None and self.p_value <= LEVEL

    @property
    def is_clear(self) -> bool:
        """Whether it is related even among so many, and the map predicts some of it."""
        return (self.q_value or 1) <= LEVEL and (self.r_squared or 0) > 0

    @property
    def axes(self) -> list[int]:
        """The axes, from that which the attribute follows most closely."""
        return np.argsort(-np.square(self.correlations).sum(axis=0), kind="stable").tolist()


def find_relations(
    fit: Fit, attributes: Sequence[Attribute], random: np.random.Generator
) -> list[Relation]:
    """Regress each attribute on the map's leading axes. Return them, the best predicted first."""
    from scipy.stats import false_discovery_control

    # A predicted item's place follows from its features, and shows nothing of the answers.
    is_judged = ~np.isnan(fit.map.points[:, 0]) & ~fit.is_predicted
    points, items = fit.leading_map.points[is_judged], fit.map.items[is_judged]
    with serial_blas():
        found = [_relation(own, points, own.of(items), random) for own in attributes]
    p_values = [own.p_value for own in found if own.p_value]
    q_values = iter(false_discovery_control(p_values).tolist() if p_values else ())
    found = [own._replace(q_value=next(q_values)) if own.p_value else own for own in found]
    return sorted(
        found, key=lambda own: (not own.is_clear, not own.is_related, -(own.r_squared or -np.inf))
    )


def _relation(
    attribute: Attribute, points: Doubles, values: Doubles, random: np.random.Generator
) -> Relation:
    points, values = points[~np.isnan(values)], values[~np.isnan(values)]
    if len(values) < LEAST_ITEMS or not np.ptp(values) or not np.ptp(points, axis=0).any():
        return Relation(attribute, len(values))
    points, n_categories = centred(points), len(attribute.categories)
    targets = values[:, None] == np.arange(n_categories) if n_categories else values[:, None]
    targets = centred(targets / np.abs(targets).max())
    basis = _ridge_basis(points)
    leverages = np.square(basis).sum(axis=1, keepdims=True) + 1 / len(values)
    errors = (targets - basis @ (basis.T @ targets)) / (1 - leverages)  # exact for leaving one out
    # The baseline is the mean of the others, so that knowing nothing scores 0.
    baseline = np.square(targets * len(values) / (len(values) - 1)).sum()
    codes = values.astype(np.intp) if n_categories else None
    return Relation(
        attribute,
        len(values),
        float(1 - np.square(errors).sum() / baseline),
        None if codes is None else _classified(points, codes, random),
        None if codes is None else float(np.bincount(codes).max() / len(codes)),
        _p_value(basis, targets, random),
        None,
        correlations(targets, points),
    )


def _ridge(points: Doubles) -> float:
    """Return a slight penalty, which keeps the weakest axes from fitting a small study's noise."""
    return float(np.square(points).sum() / len(points) / 20)


def _ridge_basis(points: Doubles) -> Doubles:
    """Return B, for which BB'y is the ridge regression of y on the centred points."""
    left, sizes, _ = np.linalg.svd(points, full_matrices=False)
    return left * sizes / np.sqrt(sizes**2 + _ridge(points))


def _p_value(basis: Doubles, targets: Doubles, random: np.random.Generator) -> float:
    """Return how often the regression explains as much when the items' values are shuffled."""
    rows = random.permutation(len(basis))[:_MOST_ITEMS_SHUFFLED]
    basis, targets = centred(basis[rows]), targets[rows]
    least = np.square(basis.T @ targets).sum() * (1 - 1e-9)
    # Either side may be shuffled, and the narrower is quicker.
    moved, fixed = sorted((basis, targets), key=lambda own: own.shape[1])
    n_as_high = 0
    for block in np.array_split(
        range(N_SHUFFLES), 1 + N_SHUFFLES * moved.size // _VALUES_PER_BLOCK
    ):
        orders = random.permuted(np.tile(np.arange(len(rows)), (len(block), 1)), axis=1)
        explained = np.square(np.tensordot(fixed, moved[orders.T], (0, 0))).sum(axis=(0, 2))
        n_as_high += int((explained >= least).sum())
    return (1 + n_as_high) / (1 + N_SHUFFLES)


def _classified(points: Doubles, codes: NDArray[np.intp], random: np.random.Generator) -> float:
    """Return the cross-validated accuracy of linear discriminant analysis."""
    n_folds, n_right = min(len(codes), _MOST_FOLDS if len(codes) < 1000 else 5), 0
    folds, members = random.permutation(len(codes)) % n_folds, np.eye(codes.max() + 1)[codes]
    for is_out in folds == np.arange(n_folds)[:, None]:
        known, sizes = points[~is_out], members[~is_out].sum(axis=0)
        means = members[~is_out].T @ known / sizes.clip(1)[:, None]
        offsets = known - means[codes[~is_out]]
        within = (offsets.T @ offsets + _ridge(points) * np.eye(points.shape[1])) / len(known)
        slopes = np.linalg.solve(within, means.T)
        scores = (
            points[is_out] @ slopes
            - (means.T * slopes).sum(axis=0) / 2
            + np.log(sizes.clip(1e-300))
        )
        n_right += int((scores.argmax(axis=1) == codes[is_out]).sum())
    return n_right / len(codes)
