"""What the figures share."""

from typing import BinaryIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, MUTED, ACCENT, WARNING = "#1f2933", "#7b8794", "#0b6e99", "#c4511b"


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
    figure = _NotebookFigure(figsize=size, layout="constrained")
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(color=MUTED, labelsize=9)
    return figure, axes


def save_figure(figure: Figure, kind: str, file: BinaryIO) -> None:
    """Write a figure as svg, pdf or png: the same bytes each time, with fonts that
    journals accept.
    """
    no_date = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind, {})
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "nearer"}):
        figure.savefig(file, format=kind, dpi=200, metadata=no_date)
