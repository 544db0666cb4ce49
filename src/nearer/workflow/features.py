"""Giving a method the features of a study's items, with an account of what they lack."""

from typing import Any

import numpy as np

from nearer.data.answers import Answers
from nearer.data.features import FeatureBlock
from nearer.data.labels import is_number, name_some, positions
from nearer.errors import InputError
from nearer.io.features.reading import FeatureTable, read_features
from nearer.methods.base import Method
from nearer.methods.bayesian.features.space import FeatureSpace
from nearer.methods.bayesian.method import OrdinalEmbedding

_BARE_MATRIX = " A matrix without labels can be given as a .npy file, in the order of the items."
STARTED_WITH_FEATURES = (
    "The earlier model was fitted with features, and this fit has none. To go on using them, and "
    "to keep any predicted items, give them again."
)


def with_features(method: Method, given: Any, answers: Answers) -> Method:
    """Return a copy of the method that uses these features, or none if `given` is None."""
    if given is None:
        return method.guided_by(None)
    if not method.takes_features:
        raise InputError(f"Only the default method can use features, and {method.name} cannot.")
    tables = tables_for(given, answers)
    blocks = [block for table in tables for block in table.blocks]
    notes = [note for table in tables for note in table.notes]
    return method.guided_by(FeatureSpace.of(blocks, answers, notes))


def tables_for(given: Any, answers: Answers) -> list[FeatureTable]:
    """Read features, and note the judged items that a table lacks. One that has none is refused."""
    tables, judged = read_features(given, answers.items), answers.items[answers.uses() > 0]
    for table in tables:
        _drop_unshared_text(table)
        described = table.blocks[0].items
        if len(lacking := judged[positions(judged, described) < 0]) == len(judged):
            raise InputError(
                f"The first column of {table.name} must name the items. It has "
                f"{name_some(described, 3)}, and the answers have {name_some(judged, 3)}."
                + _BARE_MATRIX
                * all(map(is_number, described.tolist()))
            )
        if len(lacking):
            table.notes.append(
                f"{table.name} has no row for {len(lacking):,} of the {len(judged):,} items: "
                f"{name_some(lacking)}."
            )
    return tables


def _drop_unshared_text(table: FeatureTable) -> None:
    """Take out the columns of text in which most items have a value of their own, with a note."""
    shared, others = list[FeatureBlock](), list[FeatureBlock]()
    for block in table.blocks:
        is_own = block.are_categories and 2 * (np.nansum(block.values, axis=0) == 1).sum() > len(
            block.items
        )
        (others if is_own else shared).append(block)
    if not shared:
        raise InputError(f"{table.name} has no numbers, and no categories that its items share.")
    if others:
        table.blocks[:] = shared
        names = name_some(np.array([own.name for own in others], object))
        table.notes.append(
            f"These columns hold text that few items share, and were left out: {names}."
        )


def features_of_pilot(given: Any, pilot: Answers | None) -> FeatureSpace | None:
    """Return the features for a plan, which needs a pilot to tell what they are worth."""
    if given is None:
        return None
    if pilot is None:
        raise InputError("Only a pilot's answers can show what features are worth. Give some.")
    return with_features(OrdinalEmbedding(), given, pilot).features
