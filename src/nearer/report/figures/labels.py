"""Labels and pictures on a still map, none over another."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from numpy.typing import NDArray
from PIL import Image

from nearer.data.labels import Labels
from nearer.report.figures.fonts import families_for
from nearer.report.figures.label_room import Room
from nearer.report.figures.style import INK, MUTED
from nearer.report.short_labels import short_labels

ALL_LABELLED = 130  # up to this many items, each is labelled, however far from its dot

_MOST_TRIES = 400
_SHRINKINGS = 1, 0.85, 0.72, 0.6


def fix_layout(figure: Figure) -> None:
    """Lay the figure out for good, since its scale tells what overlaps."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axes in figure.axes:
        if axes.get_adjustable() == "datalim":  # each round of the layout has widened its limits
            axes.autoscale_view()
            axes.apply_aspect()


def pictures_among[Picture](
    pictures: Mapping[int, Picture], shown: NDArray[np.intp]
) -> dict[int, Picture]:
    """Return the pictures of the `shown` items, by their positions among those."""
    return {at: pictures[item] for at, item in enumerate(shown.tolist()) if item in pictures}


def pixels_of(picture: bytes) -> NDArray[np.uint8]:
    """Return a thumbnail as an array."""
    return np.asarray(Image.open(io.BytesIO(picture)))


def add_labels(
    axes: Axes,
    points: NDArray[np.float64],
    items: Labels,
    pictures: Mapping[int, bytes],
    groups: Sequence[NDArray[np.intp]],
    *,
    is_line: bool = False,
    slanted: NDArray[np.bool_] | None = None,
    bold: NDArray[np.bool_] | None = None,
    dots: NDArray[np.float64] | None = None,
    lines: NDArray[np.float64] | None = None,
) -> None:
    """Label the points, with a line to any label that is far off. The layout must be fixed.

    In a crowd, those that have room beside them are labelled, one of the `groups` after another,
    and the panel says how many. `pictures` are by position among the points. Labels keep clear of
    further `dots` and of any text in the panel, and if they can of `lines`, each a pair of points.
    """
    slanted, bold = (np.zeros(len(points), bool) if own is None else own for own in (slanted, bold))
    spots, shows_all = axes.transData.transform(points), len(points) <= ALL_LABELLED
    order = (
        _crowded_first(spots)
        if shows_all
        else [at for own in groups for at in own[_far_apart_first(spots[own])]]
    )
    names, per_point = short_labels(items), axes.figure.dpi / 72
    fonts = families_for(names[at] for at in order if at not in pictures)
    images = {at: pixels_of(pictures[at]) for at in order if at in pictures}
    spacing = float(np.sqrt(axes.bbox.width * axes.bbox.height / len(points))) / per_point
    ends = [np.asarray(arrow.get_path().vertices)[[0, -2]] for arrow in axes.patches]
    ends += [] if lines is None else [own for own in lines if not np.isnan(own).any()]
    crossed = list(map(axes.transData.transform, ends))
    for shrinking in _SHRINKINGS:
        side = shrinking * (np.clip(0.46 * spacing, 12, 52) if shows_all else 22)
        size = shrinking * float(np.clip(spacing / 6, 7, 9))
        texts = {
            at: Text(
                text=names[at],
                size=size,
                family=fonts,
                color=INK,
                ha="center",
                va="center",
                parse_math=False,
                zorder=4,
                style="italic" if slanted[at] else "normal",
                weight="bold" if bold[at] else "normal",
                figure=axes.figure,
            )
            for at in order
            if at not in images
        }
        sizes = {
            at: (own.get_window_extent().width + 5, 1.12 * size * per_point)
            for at, own in texts.items()
        }
        for at, image in images.items():
            height, width = np.multiply(image.shape[:2], side * per_point / max(image.shape[:2]))
            sizes[at] = width + 2, height + 2
        kept_clear = spots if dots is None else np.vstack([spots, axes.transData.transform(dots)])
        boxes = _placed(
            axes,
            spots,
            {at: sizes[at] for at in order},
            kept_clear if shows_all else None,
            crossed,
            is_line,
        )
        if len(boxes) == len(points) or not shows_all:
            break
    to_data, leaders = axes.transData.inverted().transform, []
    for at, box in boxes.items():
        x, y = to_data(box.get_points().mean(axis=0))
        # A line also tells whose label it is, where another dot is about as near.
        gaps = np.linalg.norm(spots.clip(box.p0, box.p1) - spots, axis=1) if shows_all else None
        if gaps is not None and (gaps[at] > 11 or np.count_nonzero(gaps < gaps[at] + 8) > 1):
            leaders.append([points[at], to_data(spots[at].clip(box.p0 + 1, box.p1 - 1))])
        if at in texts:
            texts[at].set(position=(x, y), transform=axes.transData, clip_on=False)
            if not shows_all:
                texts[at].set_bbox({"fc": "white", "alpha": 0.7, "lw": 0, "pad": 0.5})
            axes.add_artist(texts[at])
            continue
        picture = OffsetImage(images[at], zoom=side / max(images[at].shape[:2]))
        axes.add_artist(AnnotationBbox(picture, (x, y), frameon=False, pad=0, zorder=4))
        if slanted[at]:
            near, far = to_data(box.get_points())
            axes.add_artist(
                Rectangle(near, *far - near, ec=MUTED, fc="none", ls="--", lw=0.6, zorder=5)
            )
    axes.add_collection(
        LineCollection(leaders, color=INK, lw=0.45, alpha=0.75, zorder=4.5 if images else 2.5),
        autolim=False,
    )
    if len(boxes) < len(points):
        own = points[list(boxes)]
        axes.scatter(own[:, 0], own[:, 1], 12, "none", ec=INK, lw=0.5, zorder=3.5)
        corner: dict[str, Any] = {
            "xycoords": "axes fraction",
            "textcoords": "offset points",
            "ha": "right",
            "va": "top",
        }
        axes.annotate(
            f"{len(boxes):,} of {len(points):,} items are labelled",
            (1, 0),
            (0, -21),
            size=7,
            color=MUTED,
            **corner,
        )


def _placed(
    axes: Axes,
    spots: NDArray[np.float64],
    sizes: Mapping[int, tuple[float, float]],
    dots: NDArray[np.float64] | None,
    lines: Sequence[NDArray[np.float64]],
    is_line: bool,
) -> dict[int, Bbox]:
    """Return a box for each label in turn. Without `dots` to keep clear, it is a crowd."""
    room, boxes = Room(axes.bbox), {}
    for own in (*axes.texts, *filter(None, [axes.get_legend()])):
        room.take(own.get_window_extent())
    for line in lines:
        room.avoid(*line)
    clearance = np.clip(np.sqrt(axes.bbox.width * axes.bbox.height / len(spots)) / 12, 4, 8)
    for dot in () if dots is None else dots[~np.isnan(dots).any(axis=1)]:
        room.take(Bbox([dot - clearance, dot + clearance]))
    for at, size in sizes.items():
        x, y = spots[at]
        if dots is None and room.is_taken(x, y):
            continue
        room.take(Bbox([spots[at] - 2, spots[at] + 2]))
        for reach in (6,) if dots is None else (24, 80, 1e4):
            if (box := room.claim(x, y, size, reach, 3 if is_line else 0.01)) is not None:
                boxes[at] = box
                room.avoid(spots[at], spots[at].clip(box.p0, box.p1))
                room.take(box.padded(5 * (dots is None)))
                break
    return boxes


def _crowded_first(spots: NDArray[np.float64]) -> list[int]:
    """Return an order in which the outer labels give way to the inner."""
    nearness = 1 / (900 + np.square(spots[:, None] - spots).sum(axis=2))
    return np.argsort(-nearness.sum(axis=1), kind="stable").tolist()


def _far_apart_first(points: NDArray[np.float64]) -> list[int]:
    if not len(points):
        return []
    order, gaps = [], np.square(points - points.mean(axis=0)).sum(axis=1)
    for _ in range(min(_MOST_TRIES, len(points))):
        order.append(next_one := int(gaps.argmax()))
        gaps = np.minimum(gaps, np.square(points - points[next_one]).sum(axis=1))
        gaps[next_one] = -1
    return order
