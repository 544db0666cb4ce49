"""As many labels or pictures on a still map as fit without overlapping."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.transforms import Bbox
from numpy.typing import NDArray
from PIL import Image

from nearer.data.labels import Labels, as_text
from nearer.report.style import INK, MUTED

_MOST_LABELS, _LONGEST_LABEL = 150, 28
_OVERHANG = 8  # pixels by which a label may stick out of its panel
_SPOTS = [  # for a label: its offset in points, and its alignment
    ((0, 4), "center", "bottom"),
    ((0, -4), "center", "top"),
    ((5, 0), "left", "center"),
    ((-5, 0), "right", "center"),
]


def fix_layout(figure: Figure) -> None:
    """Lay the figure out for good, since its scale tells what overlaps."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")


def pictures_among(pictures: Mapping[int, bytes], shown: NDArray[np.intp]) -> dict[int, bytes]:
    """Return the pictures of the `shown` items, by their positions among those."""
    return {at: pictures[item] for at, item in enumerate(shown.tolist()) if item in pictures}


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
) -> None:
    """Label the points in one of the `groups` after another. The figure's layout must be fixed.

    `pictures` are by position among the points. On a line, labels stand only to the sides.
    """
    slanted, bold = (np.zeros(len(points), bool) if own is None else own for own in (slanted, bold))
    taken: list[Bbox] = []
    side = float(np.clip(230 / len(points) ** 0.5, 18, 44))
    pixels = axes.transData.transform(points)
    for at in np.concatenate(
        [own[_far_apart_first(pixels[own], 3 * _MOST_LABELS)] for own in groups]
    ):
        x, y = points[at]
        if at in pictures:
            image = np.asarray(Image.open(io.BytesIO(pictures[at])))
            box = AnnotationBbox(
                OffsetImage(image, zoom=side / max(image.shape)),
                (x, y),
                frameon=bool(slanted[at]),
                bboxprops={"ec": MUTED, "fc": "none", "ls": "--", "lw": 0.6},
                pad=0.15 * slanted[at],
                zorder=4,
            )
            _keep_if_clear(axes.add_artist(box), taken, 0.6)
            continue
        label = as_text(items[at])
        label = label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
        for shift, across, up in _SPOTS[2:] if is_line else _SPOTS:
            text = axes.annotate(
                label,
                (x, y),
                shift,
                textcoords="offset points",
                ha=across,
                va=up,
                size=9 if len(points) <= 40 else 7,
                color=INK,
                style="italic" if slanted[at] else "normal",
                weight="bold" if bold[at] else "normal",
                parse_math=False,
                zorder=4,
            )
            if _keep_if_clear(text, taken, 1.05):
                break
        if len(taken) == _MOST_LABELS:
            break


def _far_apart_first(points: NDArray[np.float64], most: int) -> list[int]:
    if not len(points):
        return []
    order, gaps = [], np.square(points - points.mean(axis=0)).sum(axis=1)
    for _ in range(min(most, len(points))):
        order.append(next_one := int(gaps.argmax()))
        gaps = np.minimum(gaps, np.square(points - points[next_one]).sum(axis=1))
        gaps[next_one] = -1
    return order


def _keep_if_clear(artist: Artist, taken: list[Bbox], room: float) -> bool:
    box = artist.get_window_extent().expanded(room, room)
    frame = artist.axes.bbox.padded(_OVERHANG) if artist.axes else box
    if box.count_overlaps(taken) or box.x0 < frame.x0 or box.x1 > frame.x1:
        artist.remove()
        return False
    taken.append(box)
    return True
