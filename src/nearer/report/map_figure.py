"""The map as a still figure, with as many labels or pictures as fit."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from nearer.analysis.uncertainty import Uncertainty
from nearer.report.labels import add_labels, fix_layout, pictures_among
from nearer.report.style import ACCENT, MUTED, new_panel

_MOST_REGIONS = 300


def draw_map(
    uncertainty: Uncertainty, shown: tuple[int, ...], pictures: Mapping[int, bytes]
) -> Figure:
    """Draw the `shown` axes with each item's region, and its label or picture where there
    is room.
    """
    regions = uncertainty.regions(shown)
    placed = np.flatnonzero(~np.isnan(uncertainty.points[:, 0]))
    points, regions = uncertainty.points[placed][:, shown], regions[placed]
    names = [f"Dimension {axis + 1}" for axis in shown]
    spans = np.ptp(points, axis=0) + 2 * np.sqrt(np.median(np.einsum("ijj->ij", regions), axis=0))
    height = 0.8 + 6.7 * spans[1] / spans[0] if len(shown) > 1 else 1.2 + 0.17 * len(points)
    size = 7.5, float(np.clip(height, 3, 7.5))
    figure, axes = new_panel(names[0], names[1] if len(shown) > 1 else "", size)
    has_regions, alpha = (
        len(points) <= _MOST_REGIONS,
        float(np.clip(1.1 / len(points) ** 0.5, 0.05, 0.2)),
    )
    reach = np.sqrt(np.einsum("ijj->ij", regions)) * has_regions
    if len(shown) == 1:
        points, reach = (
            np.column_stack([points, points[:, 0].argsort().argsort()]),
            np.pad(reach, ((0, 0), (0, 1))),
        )
        axes.hlines(
            points[:, 1],
            points[:, 0] - reach[:, 0],
            points[:, 0] + reach[:, 0],
            ACCENT,
            lw=3,
            alpha=0.3,
        )
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
    else:
        axes.set_aspect("equal", "datalim")
        if has_regions:
            _add_ellipses(axes, points, regions, alpha)
    axes.update_datalim(np.vstack([points - reach / 2, points + reach / 2]))
    is_predicted = uncertainty.predicted[placed]
    area, judged = float(np.clip(4000 / len(points), 0.5, 22)), np.flatnonzero(~is_predicted)
    dots = partial(axes.scatter, zorder=3, rasterized=len(points) > 5000)
    if is_predicted.any():
        dots(
            points[is_predicted, 0],
            points[is_predicted, 1],
            s=area,
            c="none",
            ec=MUTED,
            lw=max(0.13 * area**0.5, 0.2),
            label="Predicted, not judged",
        )
        axes.legend(frameon=False, markerscale=(22 / area) ** 0.5)
    dots(
        points[judged, 0], points[judged, 1], s=np.clip(4000 / len(judged), 0.5, 22), c=ACCENT, lw=0
    )
    axes.margins(0.1, 0.06)
    fix_layout(figure)
    groups = [judged, np.flatnonzero(is_predicted)][: 1 + (0 < is_predicted.sum() <= _MOST_REGIONS)]
    add_labels(
        axes,
        points,
        uncertainty.items[placed],
        pictures_among(pictures, placed),
        groups,
        is_line=len(shown) == 1,
        slanted=is_predicted,
    )
    return figure


def _add_ellipses(
    axes: Axes, points: NDArray[np.float64], regions: NDArray[np.float64], alpha: float
) -> None:
    squares, directions = np.linalg.eigh(regions)
    widths, heights = 2 * np.sqrt(squares.clip(0)).T
    angles = np.degrees(np.arctan2(directions[:, 1, 0], directions[:, 0, 0]))
    axes.add_collection(
        EllipseCollection(
            widths,
            heights,
            angles,
            units="xy",
            offsets=points,
            offset_transform=axes.transData,
            facecolor=ACCENT,
            alpha=alpha,
            lw=0,
        ),
        autolim=False,
    )
