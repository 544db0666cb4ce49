"""Applying a fit's `FeatureModel` to tables, and telling whether they are of the kind it knows."""

from collections import defaultdict

import numpy as np

from nearer.data.features import FeatureBlock, Features
from nearer.data.labels import Labels, positions
from nearer.errors import InputError
from nearer.model.feature_model import FeatureModel, Scaling
from nearer.runtime.jit import Floats
from nearer.runtime.threads import serial_blas

_COMPARED = 200
_MOST_CHANGE = 0.1  # of a known item's factors, relative to their size
_MOST_SQUARED_NORM = 9  # of a typical item's scaled row, where the judged ones have 1


def factors_from(model: FeatureModel, features: Features, items: Labels) -> tuple[Floats, Floats]:
    """Return the factors and residuals of these items."""
    with serial_blas():
        blocks = [own.apply(block, items) for own, block in _paired(model, features)]
        return model.projection.apply(blocks, len(items))


def refuse_other_features(model: FeatureModel, features: Features) -> None:
    """Raise `InputError` if the features are not made and measured as the model's were."""
    known, advice = model.items, "Use the same network, or the same units, as for the fit."
    for scaling, block in _paired(model, features):
        known = known[positions(known, block.items) >= 0]
        sample = block.items[:: 1 + len(block.items) // _COMPARED]
        unbounded = scaling._replace(lows=np.array(-np.inf), highs=np.array(np.inf))
        sizes = np.square(unbounded.apply(block, sample)[0]).sum(axis=1)
        if not block.are_categories and np.median(sizes) > _MOST_SQUARED_NORM:
            raise InputError(
                f"The values of {block.name} lie far beyond those of {scaling.name}, which the map "
                f"was fitted with. {advice}"
            )
    then, now = (
        model.rows_for(known := known[:_COMPARED])[0],
        factors_from(model, features, known)[0],
    )
    changes, sizes = (np.linalg.norm(own, axis=1) for own in (now - then, then))
    if len(known) and np.median(changes) > _MOST_CHANGE * np.median(sizes):
        raise InputError(
            f"These features describe {known.tolist()[changes.argmax()]!r} and other items of the "
            f"map otherwise than those that it was fitted with. {advice}"
        )


def _paired(model: FeatureModel, features: Features) -> list[tuple[Scaling, FeatureBlock]]:
    """Return each scaling that has weight with its block.

    Blocks with the same columns are told apart by their names, or else by their order.
    """
    given, fitted, pairs = defaultdict(list), defaultdict(list), dict[int, FeatureBlock]()
    for block in features:
        given[_signature(block.columns)].append(block)
    for at, scaling in enumerate(model.scalings):
        fitted[_signature(scaling.columns)].append(at)
    for signature, places in fitted.items():
        by_name = {block.name: block for block in given[signature]}
        used = [at for at in places if model.projection.weights[at]]
        if all(model.scalings[at].name in by_name for at in used):
            pairs |= {at: by_name[model.scalings[at].name] for at in used}
        elif len(given[signature]) == len(places):
            pairs |= {
                at: own for at, own in zip(places, given[signature], strict=True) if at in used
            }
        else:
            own = model.scalings[used[0]]
            raise InputError(
                f"The map relies on the {len(own.columns):,} features of {own.name}, from "
                f"{own.columns[0]!r} to {own.columns[-1]!r}, and "
                + (
                    "it is unclear which table has them. Give all of the fit's, in their order."
                    if given[signature]
                    else "no table here has just those."
                )
            )
    return [(model.scalings[at], pairs[at]) for at in sorted(pairs)]


def _signature(columns: tuple[str, ...]) -> frozenset[str]:
    """Return what a block keeps from table to table. The categories in a column may differ."""
    return frozenset("".join(name.partition("=")[:2]) for name in columns)
