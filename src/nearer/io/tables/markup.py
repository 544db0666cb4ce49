"""Items that a web page showed in one way as the anchor, and in another as an option."""

from collections.abc import Sequence

import numpy as np

from nearer.data.labels import numbered_labels
from nearer.io.spelling import without_markup
from nearer.io.tables.cells import Cells


def drop_markup(tables: Sequence[Cells]) -> None:
    """Label items by what their HTML shows, if only that lets anchors and options match.

    All tables are judged together, as a short one cannot tell.
    """
    tables = [own for own in tables if own.may_hold_lists and own.layout.origin == "tool"]
    anchors, options = (
        {own.labels[at] for own in tables for at in np.unique(own.items[:, part]) if at >= 0}
        for part in (slice(1), slice(1, None))
    )
    if anchors & options:
        return
    bare = {label: without_markup(label) for label in {*anchors, *options}}
    for cells in tables if len(set(bare.values())) < len(bare) else ():
        cells.labels, positions = numbered_labels([bare.get(own, own) for own in cells.labels])
        cells.items = np.array([*positions, -1], np.int32)[cells.items]
