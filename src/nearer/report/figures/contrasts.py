"""The figures of people and groups: weights, each cluster's map, and maps drawn together.

Each is None where the study has nothing to show.
"""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator
from numpy.typing import NDArray

from nearer.analysis.groups.results import Contrast
from nearer.analysis.results import Findings
from nearer.data.labels import positions
from nearer.report.figures.labels import ALL_LABELLED, add_labels, fix_layout, pictures_among
from nearer.report.figures.style import (
    INK,
    MUTED,
    add_legend,
    add_panel,
    group_style,
    new_figure,
    new_panel,
)
from nearer.report.meaning import MOST_AXES_SHOWN
from nearer.report.people import weights_table
from nearer.report.wording import counted

Pictures = Mapping[int, bytes]

_FEW_NAMED = 80  # so many labels can keep clear of every group's dots
_MOST_PEOPLE, _MANY_POINTS, _MOST_JOINED, _LEAST_WEIGHT = 400, 2000, 20, 1 / 64


def draw_weights(findings: Findings) -> Figure | None:
    """Draw a line through each participant's weights, in the colour of their cluster."""
    if (table := weights_table(findings)) is None:
        return None
    figure, axes = new_panel(
        "Axis of the shared map", "Weight (1 is the average person's)", (6.4, 3.8)
    )
    names = [own for own in table.columns if own.startswith("dim")][:MOST_AXES_SHOWN]
    places, alpha = (
        1 + np.arange(len(names)),
        float(np.clip(2.5 / min(len(table), _MOST_PEOPLE) ** 0.5, 0.1, 0.6)),
    )
    for (number,), part in table.group_by("cluster", maintain_order=True):
        weights, style = part.select(names).to_numpy().clip(_LEAST_WEIGHT), group_style(number - 1)
        some = weights[:: 1 + len(table) // _MOST_PEOPLE]
        axes.plot(
            places,
            some.T,
            lw=0.8,
            alpha=alpha,
            color=style["color"],
            marker="." if len(names) == 1 else "",
        )
        label = f"Cluster {number} ({len(part):,})" if len(part) < len(table) else "Median"
        axes.plot(
            places,
            np.median(weights, axis=0),
            lw=2.5,
            mec="white",
            ms=8,
            zorder=3,
            label=label,
            **style,
        )
    axes.set_yscale("log")
    axes.update_datalim([(1, 0.5), (1, 2)])
    axes.autoscale_view()
    axes.yaxis.set(
        major_locator=LogLocator(2),
        minor_locator=NullLocator(),
        major_formatter=FormatStrFormatter("%.3g"),
    )
    axes.set_xticks(places)
    axes.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    return figure


def draw_clusters(findings: Findings, pictures: Pictures) -> Figure | None:
    """Draw the first two axes of each cluster's own map."""
    if not findings.differences or not (maps := findings.differences.cluster_maps):
        return None
    n_rows, items = -(-len(maps) // 2), findings.answers.items
    figure, panels = new_figure((11, 5 * n_rows)), []
    for at, whole in enumerate(maps):
        placed, is_line = np.flatnonzero(~np.isnan(whole[:, 0])), whole.shape[1] == 1
        axes, points = (
            add_panel(figure, (n_rows, 2, at + 1), "Dimension 1", ""),
            _plane(whole[None, placed])[0],
        )
        _frame(axes, is_line)
        axes.set_title(f"Cluster {at + 1}: {counted(whole.shape[1], 'dimension')}", color=INK)
        axes.scatter(
            points[:, 0],
            points[:, 1],
            _area(len(points)),
            lw=0,
            rasterized=len(points) > _MANY_POINTS,
            **group_style(at),
        )
        panels.append((axes, points, placed, is_line))
    fix_layout(figure)
    rows = positions(items, findings.fit.map.items)
    for axes, points, placed, is_line in panels:
        add_labels(
            axes,
            points,
            items[placed],
            pictures_among(pictures, rows[placed]),
            [np.arange(len(placed))],
            is_line=is_line,
        )
    return figure


def draw_contrast(
    contrast: Contrast, pictures: Pictures, shown: tuple[int, ...] | None = None
) -> Figure:
    """Draw the groups' maps together, with a line from each item's mean place to each of its own.

    `pictures` are by position among the contrast's items.
    """
    shown = shown or telling_axes(contrast)
    placed = np.flatnonzero(~np.isnan(contrast.maps[:, :, 0]).all(axis=0))
    maps, is_line = _plane(contrast.maps[:, placed][:, :, shown]), len(shown) == 1
    centres = np.nanmean(maps, axis=0)
    is_moved = contrast.test.is_moved[placed] if contrast.test else np.zeros(len(placed), bool)
    figure, axes = new_panel(f"Dimension {shown[0] + 1}", "", (8, 7))
    _frame(axes, is_line, shown[-1])
    is_large, faint = (
        maps[:, :, 0].size > _MANY_POINTS,
        float(np.clip(5 / len(placed) ** 0.5, 0.15, 0.6)),
    )
    # In a crowd, a line and a label for every item would only make a tangle.
    is_joined = ~is_moved
    if len(placed) > ALL_LABELLED:
        shifts = np.nan_to_num(contrast.shifts[placed])
        is_joined &= shifts >= np.sort(shifts)[-_MOST_JOINED]
    for at, points in enumerate(maps):
        lines = np.stack([centres, points], axis=1)
        axes.add_collection(
            LineCollection(
                list(lines[is_joined]), color=MUTED, lw=0.6, alpha=faint, rasterized=is_large
            )
        )
        axes.add_collection(
            LineCollection(list(lines[is_moved]), color=INK, lw=1.2, rasterized=is_large)
        )
        sizes = np.where(is_moved, 2, 1) * _area(len(placed))
        axes.scatter(
            points[:, 0],
            points[:, 1],
            sizes,
            lw=0,
            alpha=np.where(is_moved | is_joined, 1, 0.3).tolist(),
            zorder=3,
            rasterized=is_large,
            **group_style(at),
        )
    keys = [axes.plot([], [], ls="", **group_style(at))[0] for at in range(len(maps))]
    keys += [axes.plot([], [], color=MUTED, lw=0.6)[0], axes.plot([], [], color=INK, lw=1.2)[0]]
    names = [*contrast.names, "One item's places", *["It clearly moves"] * bool(is_moved.any())]
    add_legend(axes, keys[: len(names)], names, 100)
    fix_layout(figure)
    anchors = np.where(np.isnan(maps[0]), centres, maps[0])
    anchors = np.nanmax(maps, axis=0) if is_line else anchors  # clear of the item's own line
    named = np.flatnonzero(is_moved | is_joined)
    add_labels(
        axes,
        anchors[named],
        contrast.items[placed[named]],
        pictures_among(pictures, placed[named]),
        [np.flatnonzero(is_moved[named]), np.flatnonzero(is_joined[named])],
        is_line=is_line,
        bold=is_moved[named],
        dots=maps[:, named if len(named) <= _FEW_NAMED else is_moved].reshape(-1, 2),
        lines=np.vstack([np.stack([centres, own], axis=1)[is_moved] for own in maps]),
    )
    return figure


def telling_axes(contrast: Contrast) -> tuple[int, ...]:
    """Return the two axes along which the named items move most, or else the first two."""
    scatter = np.zeros(contrast.maps.shape[2])
    if contrast.test and contrast.test.is_moved.any():
        scatter = np.nanvar(contrast.maps[:, contrast.test.is_moved], axis=0).sum(axis=0)
    return tuple(sorted(np.argsort(-scatter, kind="stable")[:2].tolist()))


def _plane(maps: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return two columns of each map. On a line, items stand above one another in their order."""
    if maps.shape[2] > 1:
        return maps[:, :, :2]
    ranks = np.nanmean(maps, axis=0).argsort(axis=0).argsort(axis=0)
    return np.concatenate([maps, np.broadcast_to(ranks, maps.shape)], axis=2)


def _frame(axes: Axes, is_line: bool, up: int = 1) -> None:
    axes.margins(0.15, 0.07)
    if is_line:
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
    else:
        axes.set_ylabel(f"Dimension {up + 1}")
        axes.set_aspect("equal", "datalim")


def _area(n_points: int) -> float:
    return float(np.clip(3000 / n_points, 1, 26))
