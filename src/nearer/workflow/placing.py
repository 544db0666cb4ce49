"""Adding items to a finished map: by answers about them, by their features, or by both."""

from typing import Any

import numpy as np

from nearer.data.answers import Answers
from nearer.data.labels import Labels, positions, united
from nearer.errors import InputError
from nearer.io.features.reading import read_features
from nearer.methods.placing import place
from nearer.methods.unjudged import extended_to_features
from nearer.model.feature_matching import refuse_other_features
from nearer.model.fit import Fit


def place_items(
    earlier: Fit, answers: Answers | None, features: Any, n_jobs: int | None
) -> tuple[Fit, Labels, list[str]]:
    """Return the larger fit, the items that it placed, and notes on the features."""
    if "levels" in earlier.details:
        raise InputError(
            "A difference scale has no place for further items. Fit it to all the answers."
        )
    if features is None:
        if answers is None:
            raise InputError("Give answers about the new items, or their features.")
        return *place(earlier, answers, n_jobs), []
    if not earlier.features or not earlier.features.is_trusted:
        raise InputError(
            "Features cannot place items on this map, as it was fitted "
            + ("with ones that proved unrelated." if earlier.features else "without any.")
        )
    items = earlier.map.items
    tables = read_features(features, items if answers is None else united(items, answers.items))
    blocks = [block for table in tables for block in table.blocks]
    refuse_other_features(earlier.features, blocks)
    fit, new = extended_to_features(earlier, blocks)
    if answers is not None:
        fit, judged = place(fit, answers, n_jobs)
        new = np.concatenate([new[positions(new, judged) < 0], judged], dtype=object)
    if not len(new):
        raise InputError("All items of these features are on the map already.")
    return fit, new, [note for table in tables for note in table.notes]
