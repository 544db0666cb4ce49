"""Difference scales against the physical level."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nearer.analysis.results import Scale, Scales
from nearer.report.figures import style
from nearer.report.scales import rows_of

MOST_PANELS = 48

_MOST_LINES, _MOST_NAMED, _WIDE_RANGE = 200, 35, 30


def draw_scale(found: Scales, unit: str) -> Figure:
    """Draw each pooled scale with its intervals, over a thin line for each of its observers."""
    figure, axes = style.new_panel("Physical level", f"Perceived magnitude ({unit})", (6, 4.4))
    numbers = {scale.group: number for number, scale in enumerate(found.pooled)}
    for scale in found.observers[:_MOST_LINES]:
        rows, colour = rows_of(scale), style.group_style(numbers.get(scale.group, 0))["color"]
        axes.plot(rows["level"], rows["value"], color=colour, lw=0.6, alpha=0.35)
    shown = found.pooled[:_MOST_LINES]
    keys = [_add_scale(axes, scale, style.group_style(at)) for at, scale in enumerate(shown)]
    if found.by and len(shown) <= _MOST_NAMED:
        style.add_legend(axes, keys, [scale.name for scale in shown], 70)
    if max(len(found.pooled), len(found.observers)) > _MOST_LINES:
        axes.set_title(f"The first {_MOST_LINES} scales are drawn", size=9, color=style.MUTED)
    return figure


def draw_observers(found: Scales, unit: str) -> Figure | None:
    """Draw a panel for each observer, beside the pooled scale of their group."""
    if not (shown := found.observers[:MOST_PANELS]):
        return None
    n_columns = len(shown) if len(shown) < 4 else 3 if len(shown) < 10 else 4
    n_rows, pooled = -(-len(shown) // n_columns), {own.group: own for own in found.pooled}
    figure, first = style.new_figure((7.5, 0.6 + 6 / n_columns * n_rows)), None
    names, font = style.as_written([scale.name for scale in shown])
    for number, (scale, name) in enumerate(zip(shown, names, strict=True), 1):
        axes = style.add_panel(figure, (n_rows, n_columns, number), "", "")
        if scale.group in pooled:
            rows = rows_of(pooled[scale.group])
            axes.plot(rows["level"], rows["value"], color=style.MUTED, lw=1)
        _add_scale(axes, scale, style.group_style(0))
        axes.set_title(name, **font)
        axes.sharey(first := first or axes)
    figure.supxlabel("Physical level", size=10)
    figure.supylabel(f"Perceived magnitude ({unit})", size=10)
    if len(shown) < len(found.observers):
        figure.suptitle(f"The first {len(shown)} of {len(found.observers):,} observers", size=10)
    return figure


def _add_scale(axes: Axes, scale: Scale, look: dict[str, Any]) -> Any:
    levels, values, lows, highs = rows_of(scale).drop("item").to_numpy().T
    # Levels such as contrasts are often spaced by ratios, and would crowd at one end.
    if (
        levels[0] > 0
        and levels[-1] > _WIDE_RANGE * levels[0]
        and np.median(levels) < levels[-1] / 4
    ):
        axes.set_xscale("log")
    return axes.errorbar(
        levels, values, [values - lows, highs - values], ms=4, elinewidth=1, **look
    )
