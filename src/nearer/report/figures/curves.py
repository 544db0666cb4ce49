"""The figures that answer a reviewer: dimension, amount of data, calibration and participants.

Each is None where the study has nothing to show.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from nearer.analysis.results import Curves, Findings
from nearer.data.conventions import Z_TWO_SIDED
from nearer.report.figures.style import ACCENT, MUTED, WARNING, add_panel, new_figure


def _panel(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    """Return a panel with fixed margins, which draws in half the time that laying it out takes."""
    figure = new_figure((5.2, 3.4))
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.15, 0.15, 0.96, 0.91)
    return figure, add_panel(figure, (1, 1, 1), xlabel, ylabel)


def draw_dimension(findings: Findings, curves: Curves) -> Figure | None:
    """Draw the held-out accuracy of each number of axes."""
    if not curves.dimension:
        return None
    figure, axes = _panel("Dimensions", "Held-out comparisons predicted")
    axes.plot(range(len(curves.dimension) + 1), [0.5, *curves.dimension], "o-", color=ACCENT, ms=4)
    ring: dict[str, Any] = {
        "ms": 12,
        "mfc": "none",
        "color": WARNING,
        "label": f"Enough: {curves.enough}",
    }
    axes.plot(curves.enough, curves.dimension[curves.enough - 1], "o", **ring)
    axes.annotate("guessing", (0, 0.5), (8, -3), textcoords="offset points", color=MUTED)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False, loc="lower right")
    return figure


def draw_learning(findings: Findings, curves: Curves) -> Figure | None:
    """Draw held-out accuracy against the number of answers."""
    if not curves.learning:
        return None
    figure, axes = _panel("Answers fitted", "Held-out accuracy")
    lines: list[tuple[Any, str, str]] = [(curves.learning, ACCENT, "With features")]
    if curves.learning_without_features:
        lines.append((curves.learning_without_features, MUTED, "Without"))
    for stages, colour, label in lines:
        sizes, accuracies, errors = np.array(stages).T[:3]
        style: dict[str, Any] = {"fmt": "o-", "color": colour, "ms": 4, "elinewidth": 1}
        axes.errorbar(sizes, accuracies, Z_TWO_SIDED * errors, label=label, **style)
    if len(lines) > 1:
        axes.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    counts = [stage.n_answers for stage in curves.learning]
    axes.set_xscale("log")
    axes.set_xticks(counts, [f"{count:,.0f}" for count in counts])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def draw_calibration(findings: Findings, curves: Curves) -> Figure | None:
    """Draw held-out accuracy against the map's confidence."""
    if not curves.calibration:
        return None
    figure, axes = _panel("Predicted chance of being right", "Share right, held out")
    confidence, accuracy, errors = np.array(curves.calibration).T
    span = float(findings.answers.chance.min()), 1
    axes.plot(span, span, color=MUTED, lw=1, ls="--", label="Perfect calibration")
    axes.errorbar(
        confidence, accuracy, Z_TWO_SIDED * errors, fmt="o", color=ACCENT, ms=4, elinewidth=1
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_ylim(top=1.02)
    axes.legend(frameon=False, loc="upper left")
    return figure


def draw_participants(findings: Findings, curves: Curves) -> Figure | None:
    """Draw each participant's agreement with the others' map."""
    table = findings.participants
    if table is None or (table := table.drop_nulls("agreement")).is_empty():
        return None
    figure, axes = _panel("Participants, by agreement", "Agreement with the others' map")
    table = table.sort("agreement").with_row_index("place", 1)
    for is_flagged, colour, marker, label in [
        (False, ACCENT, "o", None),
        (True, WARNING, "x", "Flagged"),
    ]:
        if len(rows := table.filter(flagged=is_flagged)):
            size = float(np.clip(3000 / len(table), 5, 28))
            axes.scatter(
                rows["place"],
                rows["agreement"],
                size,
                colour,
                marker=marker,
                label=label,
                rasterized=len(table) > 2000,
            )
    axes.axhline(findings.answers.chance.mean(), color=MUTED, lw=1, ls="--", label="Guessing")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False)
    return figure


CURVE_FIGURES = {
    "dimension": draw_dimension,
    "learning": draw_learning,
    "calibration": draw_calibration,
    "participants": draw_participants,
}
