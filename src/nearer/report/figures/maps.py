"""The map as a still figure, and a panel of it for each attribute."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from nearer.analysis.attributes import Relation
from nearer.analysis.uncertainty import Uncertainty
from nearer.report.figures import style
from nearer.report.figures.label_room import Room
from nearer.report.figures.labels import ALL_LABELLED, add_labels, fix_layout, pictures_among
from nearer.report.meaning import SHORTEST_ARROW, directions_of, variance_shares

Doubles = NDArray[np.float64]

_MOST_REGIONS, _MOST_ARROWS, _MOST_PANELS = 300, 8, 6
_LETTERS, _LETTERS_IN_A_PANEL = 90, 46  # across a legend


def draw_map(
    uncertainty: Uncertainty,
    shown: tuple[int, ...],
    pictures: Mapping[int, bytes],
    relations: Sequence[Relation] = (),
    colour: Relation | None = None,
) -> Figure:
    """Draw the `shown` axes with each item's region and its label or picture.

    The `relations` get arrows, and one of them may `colour` the items.
    """
    regions = uncertainty.regions(shown) / uncertainty.unit**2
    placed, points = _plane(uncertainty, shown)
    regions, is_line, count = regions[placed], len(shown) == 1, len(placed)
    reach = np.sqrt(np.einsum("ijj->ij", regions)) * (count <= _MOST_REGIONS)
    spans = np.ptp(points, axis=0) + 2 * np.median(reach, axis=0) + 1e-9
    least = 3 + min(count, ALL_LABELLED) / 30  # the labels need room, however flat the map
    height = 1.2 + 0.15 * count if is_line else 0.8 + 6.7 * spans[1] / spans[0]
    most = 10 if is_line and count <= ALL_LABELLED else 7.5
    key = style.legend_height(colour.attribute.categories, _LETTERS) if colour else 0
    figure = style.new_figure((7.5, float(np.clip(height, least, most)) + key))
    axes = _add_axes(figure, uncertainty, shown)
    is_predicted = uncertainty.predicted[placed]
    colours = _add_dots(axes, points, is_predicted, colour, uncertainty.items[placed])
    if is_line:
        ends = points[:, 0] - reach[:, 0], points[:, 0] + reach[:, 0]
        axes.hlines(
            points[:, 1], *ends, style.pale(colours).tolist(), lw=np.clip(300 / count, 1, 5)
        )
    elif count <= _MOST_REGIONS:
        _add_ellipses(axes, points, regions, style.pale(colours), has_edges=bool(pictures))
        # A very wide region is cut off, or it would shrink the whole map.
        room = reach.clip(max=np.maximum(reach / 2, spans.max() / 8))
        axes.update_datalim(np.vstack([points - room, points + room]))
    axes.margins(0.14 if is_line else 0.1, 0.03 + 0.4 / count if is_line else 0.08)
    fix_layout(figure)
    _add_arrows(axes, uncertainty, shown, relations, colour)
    groups = [np.flatnonzero(~is_predicted), np.flatnonzero(is_predicted)]
    add_labels(
        axes,
        points,
        uncertainty.items[placed],
        pictures_among(pictures, placed),
        groups[: 1 + (0 < is_predicted.sum() <= _MOST_REGIONS)],
        is_line=is_line,
        slanted=is_predicted,
    )
    return figure


def draw_attributes(uncertainty: Uncertainty, relations: Sequence[Relation]) -> Figure | None:
    """Colour the map by each of the best predicted attributes, on the axes that show it best."""
    if not (chosen := [own for own in relations if own.p_value][:_MOST_PANELS]):
        return None
    n_columns, n_rows = min(len(chosen), 2), -(-len(chosen) // 2)
    keys = [style.legend_height(own.attribute.categories, _LETTERS_IN_A_PANEL) for own in chosen]
    heights = [3.7 + max(keys[2 * row : 2 * row + 2]) for row in range(n_rows)]
    figure, panels = style.new_figure((4.2 * n_columns, sum(heights))), []
    parts = figure.subfigures(n_rows, n_columns, squeeze=False, height_ratios=heights)
    for part, relation in zip(parts.flat, chosen, strict=False):
        shown = tuple(sorted(relation.axes[:2]))
        axes = _add_axes(part, uncertainty, shown)
        placed, points = _plane(uncertainty, shown)
        score = f"R² = {relation.r_squared:.2f}" + (
            "" if relation.is_clear else ", no clear relation"
        )
        _add_dots(
            axes, points, uncertainty.predicted[placed], relation, uncertainty.items[placed], score
        )
        axes.margins(0.1)
        panels.append((axes, shown, relation))
    fix_layout(figure)
    for axes, shown, relation in panels:
        _add_arrows(axes, uncertainty, shown, [relation] * relation.is_clear, relation)
    return figure


def _plane(uncertainty: Uncertainty, shown: tuple[int, ...]) -> tuple[NDArray[np.intp], Doubles]:
    """Return the items that have a place, and that. On a line, they stand in their order."""
    placed = np.flatnonzero(~np.isnan(uncertainty.points[:, 0]))
    points = uncertainty.points[placed][:, shown] / uncertainty.unit
    ranks = points.argsort(axis=0).argsort(axis=0)
    return placed, np.hstack([points, ranks]) if len(shown) == 1 else points


def _add_axes(figure: Figure | SubFigure, uncertainty: Uncertainty, shown: tuple[int, ...]) -> Axes:
    shares = variance_shares(uncertainty.points[~uncertainty.predicted])
    names = [
        f"Dimension {axis + 1}" + f" ({shares[axis]:.0%} of variance)" * (len(shares) > 1)
        for axis in shown
    ]
    axes = style.add_panel(figure, (1, 1, 1), names[0], "".join(names[1:]))
    if len(shown) == 1:
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
    else:
        axes.set_aspect("equal", "datalim")
    return axes


def _add_dots(
    axes: Axes,
    points: Doubles,
    is_predicted: NDArray[np.bool_],
    relation: Relation | None,
    items: Any,
    remark: str = "",
) -> Doubles:
    """Draw the items, with a key to any attribute's colours. Return the colour of each."""
    attribute = relation and relation.attribute
    values = attribute.of(items) if attribute else np.zeros(len(points))
    names, is_gap = attribute.categories if attribute else (), np.isnan(values)
    codes = np.where(is_gap, -1, values if names else 0).astype(int)
    colours = to_rgba_array([*style.GROUP_COLOURS])[codes % len(style.GROUP_COLOURS)]
    (title,), font = style.as_written([attribute.name if attribute else ""])
    title += f" ({remark})" * bool(remark)
    if attribute and not names:
        low, high = style.colour_range(values)
        key = ScalarMappable(Normalize(low, high), style.SHADES)
        colours = key.to_rgba(np.nan_to_num(values))
        is_beyond = np.nanmin(values) < low, np.nanmax(values) > high
        ends = ("neither", "min", "max", "both")[int(is_beyond[0]) + 2 * int(is_beyond[1])]
        bar = axes.figure.colorbar(
            key, ax=axes, extend=ends, location="top", shrink=0.5, aspect=25, pad=0.01
        )
        bar.set_label(title, **font)
        bar.ax.tick_params(labelsize=8)
    colours[is_gap] = to_rgba_array(style.NO_VALUE)
    for is_hollow in (True, False):
        area = float(np.clip(4000 / (len(points) if is_hollow else (~is_predicted).sum()), 0.5, 22))
        for code in np.unique(codes[is_predicted == is_hollow]):
            own = (codes == code) & (is_predicted == is_hollow)
            look: dict[str, Any] = {"c": colours[own], "lw": 0}
            if is_hollow:
                look = {"c": "none", "ec": colours[own], "lw": max(0.13 * area**0.5, 0.2)}
            marker = style.group_style(max(code, 0))["marker"]
            axes.scatter(
                points[own, 0],
                points[own, 1],
                s=area,
                marker=marker,
                zorder=3,
                rasterized=len(points) > 5000,
                **look,
            )
    entries = {name: style.group_style(code) for code, name in enumerate(names) if code in codes}
    if is_gap.any() and names:
        entries["no value"] = {"color": style.NO_VALUE, "marker": "o"}
    if is_predicted.any():
        entries["Predicted, not judged"] = {"color": style.MUTED, "marker": "o", "mfc": "none"}
    if entries:
        keys = [axes.plot([], [], ls="", ms=5, **look)[0] for look in entries.values()]
        style.add_legend(axes, keys, list(entries), _LETTERS_IN_A_PANEL if remark else _LETTERS)
        if names and (legend := axes.get_legend()):
            legend.set_title(title, FontProperties(**font, weight="bold"))
    return colours


def _add_ellipses(
    axes: Axes, points: Doubles, regions: Doubles, colours: Doubles, *, has_edges: bool
) -> None:
    """Shade the regions. Their edges are drawn over the pictures, which hide the shading."""
    squares, directions = np.linalg.eigh(regions)
    widths, heights = 2 * np.sqrt(squares.clip(0)).T
    angles = np.degrees(np.arctan2(directions[:, 1, 0], directions[:, 0, 0]))
    looks: list[dict[str, Any]] = [
        {"facecolor": colours, "alpha": 0.3, "lw": 0},
        {"facecolor": "none", "edgecolor": colours, "alpha": 0.7, "lw": 0.5, "zorder": 4.2},
    ]
    place: dict[str, Any] = {"units": "xy", "offsets": points, "offset_transform": axes.transData}
    for look in looks[: 1 + has_edges]:
        axes.add_collection(
            EllipseCollection(widths, heights, angles, **place, **look), autolim=False
        )


def _add_arrows(
    axes: Axes,
    uncertainty: Uncertainty,
    shown: tuple[int, ...],
    relations: Sequence[Relation],
    chosen: Relation | None,
) -> None:
    """Point to where each attribute rises. A length is how well the plane alone predicts it."""
    if len(shown) == 1:
        return
    spreads = np.sqrt(variance_shares(uncertainty.points[~uncertainty.predicted])[list(shown)])
    # The legend names the attribute of a chosen one's many categories.
    prefix = f"{chosen.attribute.name}: " if chosen and len(chosen.attribute.categories) > 2 else ""
    arrows = [
        (
            relation is chosen,
            length,
            name.removeprefix(prefix) if relation is chosen else name,
            own[list(shown)] / spreads.clip(1e-9),
        )
        for relation in relations
        for name, own in directions_of(relation).items()
        if (length := min(float(np.linalg.norm(own[list(shown)])), 1))
        and (relation is chosen or (relation.is_clear and length >= SHORTEST_ARROW))
    ]
    if len(arrows) > _MOST_ARROWS:
        remark = f"{_MOST_ARROWS} of {len(arrows)} arrows"
        axes.text(0.01, 0.01, remark, size=7, color=style.MUTED, transform=axes.transAxes)
    radius = 0.95 * np.abs([*axes.get_xlim(), *axes.get_ylim()]).min()
    arrows, room = (
        sorted(arrows, key=lambda own: own[:2], reverse=True)[:_MOST_ARROWS],
        Room(axes.bbox),
    )
    tips = [radius * length * own / np.linalg.norm(own) for _, length, _, own in arrows]
    dots = _plane(uncertainty, shown)[1][: None if len(uncertainty.points) <= ALL_LABELLED else 0]
    for spot in map(axes.transData.transform, [*tips, *dots]):
        room.take(Bbox([spot - 5, spot + 5]))
    for tip in tips:
        room.avoid(*axes.transData.transform([(0, 0), tip]))
    for (is_chosen, _, name, _), tip in zip(arrows, tips, strict=True):
        colour, ((text,), font) = style.INK if is_chosen else style.MUTED, style.as_written([name])
        arrow = FancyArrowPatch(
            (0, 0),
            tip,
            arrowstyle="->",
            mutation_scale=12,
            shrinkA=0,
            shrinkB=0,
            color=colour,
            lw=1.2,
            zorder=3.8,
        )
        axes.add_artist(arrow)
        label = axes.text(
            tip[0],
            tip[1],
            text,
            color=colour,
            weight="bold",
            ha="center",
            va="center",
            zorder=5,
            **font,
        )
        x, y = axes.transData.transform(tip)
        if (
            box := room.claim(x, y, label.get_window_extent().padded(1).size, 1e4, 0.01)
        ) is not None:
            x, y = axes.transData.inverted().transform(box.get_points().mean(axis=0))
            label.set_position((x, y))
