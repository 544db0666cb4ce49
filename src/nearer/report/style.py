"""What the figures share."""

from typing import Any, BinaryIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, MUTED, ACCENT, WARNING = "#1f2933", "#7b8794", "#0b6e99", "#c4511b"
_GROUP_COLOURS = ("#0b6e99", "#d9730d", "#2f9e73", "#b5549b", "#56b4e9", "#7a5c1e", "#1f2933")
_GROUP_MARKERS = "os^Dv"


def group_style(number: int) -> dict[str, Any]:
    """Return the colour and marker of a group, from 0. Markers serve in print too."""
    colour, marker = (own[number % len(own)] for own in (_GROUP_COLOURS, _GROUP_MARKERS))
    return {"color": colour, "marker": marker}


class _NotebookFigure(Figure):
    """A figure that shows in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        import io

        self.savefig(file := io.BytesIO(), format="png", dpi=110)
        return file.getvalue()


def new_panel(
    xlabel: str, ylabel: str, size: tuple[float, float] = (5.2, 3.4)
) -> tuple[Figure, Axes]:
    """Return a figure of this size in inches, and its one pair of labelled axes."""
    figure = new_figure(size)
    return figure, add_panel(figure, (1, 1, 1), xlabel, ylabel)


def new_figure(size: tuple[float, float]) -> Figure:
    """Return an empty figure of this size in inches."""
    return _NotebookFigure(figsize=size, layout="constrained")


def add_panel(figure: Figure, place: tuple[int, int, int], xlabel: str, ylabel: str) -> Axes:
    """Add labelled axes, at a `place` of rows, columns and a number from 1."""
    axes = figure.add_subplot(*place, xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(color=MUTED, labelsize=9)
    return axes


def save_figure(figure: Figure, kind: str, file: BinaryIO) -> None:
    """Write a figure as svg, pdf or png: the same bytes each time, with fonts that
    journals accept.
    """
    no_date = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind, {})
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "nearer"}):
        figure.savefig(file, format=kind, dpi=200, metadata=no_date)
