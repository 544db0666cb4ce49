"""The map as a still figure, with as many labels or pictures as fit."""

import io
from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.transforms import Bbox
from numpy.typing import NDArray
from PIL import Image

from nearer.analysis.uncertainty import Uncertainty
from nearer.data.labels import as_text
from nearer.report.style import ACCENT, INK, MUTED, new_panel

_MOST_REGIONS, _MOST_LABELS, _LONGEST_LABEL = 300, 150, 28
_SPOTS = [  # for a label: its offset in points, and its alignment
    ((0, 4), "center", "bottom"),
    ((0, -4), "center", "top"),
    ((5, 0), "left", "center"),
    ((-5, 0), "right", "center"),
]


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
    figure.draw_without_rendering()  # fixes the scale, which tells what overlaps
    figure.set_layout_engine("none")

    taken: list[Bbox] = []
    side = float(np.clip(230 / len(points) ** 0.5, 18, 44))
    pixels = axes.transData.transform(points)
    groups = [judged, np.flatnonzero(is_predicted)][: 1 + (0 < is_predicted.sum() <= _MOST_REGIONS)]
    for at in np.concatenate(
        [own[_far_apart_first(pixels[own], 3 * _MOST_LABELS)] for own in groups]
    ):
        item, (x, y) = int(placed[at]), points[at]
        if item in pictures:
            image = np.asarray(Image.open(io.BytesIO(pictures[item])))
            box = AnnotationBbox(
                OffsetImage(image, zoom=side / max(image.shape)),
                (x, y),
                frameon=bool(is_predicted[at]),
                bboxprops={"ec": MUTED, "fc": "none", "ls": "--", "lw": 0.6},
                pad=0.15 * is_predicted[at],
                zorder=4,
            )
            _keep_if_clear(axes.add_artist(box), taken, 0.6)
            continue
        label = as_text(uncertainty.items[item])
        label = label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
        for shift, across, up in _SPOTS[2:] if len(shown) == 1 else _SPOTS:
            text = axes.annotate(
                label,
                (x, y),
                shift,
                textcoords="offset points",
                ha=across,
                va=up,
                size=9 if len(points) <= 40 else 7,
                color=INK,
                style="italic" if is_predicted[at] else "normal",
                parse_math=False,
                zorder=4,
            )
            if _keep_if_clear(text, taken, 1.05):
                break
        if len(taken) == _MOST_LABELS:
            break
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


def _far_apart_first(points: NDArray[np.float64], most: int) -> list[int]:
    order, gaps = [], np.square(points - points.mean(axis=0)).sum(axis=1)
    for _ in range(min(most, len(points))):
        order.append(next_one := int(gaps.argmax()))
        gaps = np.minimum(gaps, np.square(points - points[next_one]).sum(axis=1))
        gaps[next_one] = -1
    return order


def _keep_if_clear(artist: Artist, taken: list[Bbox], room: float) -> bool:
    box = artist.get_window_extent().expanded(room, room)
    if box.count_overlaps(taken):
        artist.remove()
        return False
    taken.append(box)
    return True
