"""Parts of a map that are each well known, but whose arrangement the answers leave open."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nearer.analysis.uncertainty import Uncertainty
from nearer.data.labels import Labels, name_some
from nearer.data.study_design import StudyDesign, parts_of

_OPEN = 1.6  # times the doubt about distances within the parts
_ITEMS_PER_PART = 15  # enough to tell


def open_parts(design: StudyDesign, uncertainty: Uncertainty) -> list[Labels]:
    """Return the items of each part, the largest first, or none if the map holds together."""
    from scipy.sparse.csgraph import connected_components

    is_placed = ~np.isnan(uncertainty.points[:, 0])
    placed = np.flatnonzero(is_placed)
    parts = np.unique(parts_of(design.questions)[is_placed], return_inverse=True)[1]
    members = [placed[parts == part][:_ITEMS_PER_PART] for part in range(parts.max() + 1)]

    def distances(some: NDArray[np.intp], others: NDArray[np.intp]) -> NDArray[np.float32]:
        gaps = uncertainty.wide_draws[:, some, None] - uncertainty.wide_draws[:, None, others]
        return np.linalg.norm(gaps, axis=3)[:, some[:, None] != others]

    # Draws share one overall size, so the parts shrink in those that hold them far apart.
    sizes = np.hstack([distances(some, some) for some in members]).mean(axis=1, keepdims=True)

    def doubt(some: NDArray[np.intp], others: NDArray[np.intp]) -> float:
        spreads = (distances(some, others) / sizes).std(axis=0)
        return float(np.median(spreads)) if len(spreads) else np.inf

    doubts = np.array([[doubt(some, others) for others in members] for some in members])
    is_settled = doubts < _OPEN * np.maximum.outer(doubts.diagonal(), doubts.diagonal())
    count, joined = connected_components(is_settled)
    found = [uncertainty.items[placed[joined[parts] == part]] for part in range(count)]
    return sorted(found, key=len, reverse=True) if count > 1 else []


def note_on_open_parts(parts: Sequence[Labels]) -> str:
    """Return the warning that names the parts."""
    named = "; ".join(f"({at}) {name_some(part, 4)}" for at, part in enumerate(parts, 1))
    return (
        f"The answers leave open how {len(parts)} parts of the map lie relative to one another: "
        f"{named}. Distances between them are one guess among many, as their intervals show. "
        "The command “nearer ask” chooses questions that link them."
    )
