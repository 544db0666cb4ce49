"""What the figures share."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap, to_rgba_array
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from numpy.typing import NDArray

from nearer.report.figures.fonts import families_for
from nearer.report.short_labels import short_labels

INK, MUTED, ACCENT, WARNING = "#1f2933", "#7b8794", "#0b6e99", "#c4511b"
NO_VALUE = "#c3cad2"
_SIDE_ROOM = 0.17  # inches, for a tick that comes to stand at the edge once the layout is fixed
GROUP_COLOURS = ("#0b6e99", "#d9730d", "#2f9e73", "#b5549b", "#56b4e9", "#7a5c1e", "#1f2933")
# Under Matplotlib's names and Bokeh's. With the colours they tell 35 groups apart.
GROUP_MARKERS = {
    "o": "circle",
    "s": "square",
    "^": "triangle",
    "D": "diamond",
    "v": "inverted_triangle",
}
SHADES = ListedColormap(
    matplotlib.colormaps["viridis"](np.linspace(0, 0.92, 64))
)  # yellow hardly shows


def group_style(number: int) -> dict[str, Any]:
    """Return the colour and marker of a group, from 0. Markers serve in print too."""
    colour, marker = (own[number % len(own)] for own in (GROUP_COLOURS, list(GROUP_MARKERS)))
    return {"color": colour, "marker": marker}


def pale(colours: Any) -> NDArray[np.float64]:
    """Return tints. However many regions of a tint overlap, together they are no darker than it."""
    return 0.7 + 0.3 * to_rgba_array(colours)


def colour_range(values: NDArray[np.float64]) -> tuple[float, float]:
    """Return the ends of a colour scale. A few extreme values must not leave all others alike."""
    least, low, high, most = np.nanquantile(values, [0, 0.05, 0.95, 1]).tolist()
    reach = (high - low) / 2 or np.inf
    return max(least, low - reach), min(most, high + reach)


def legend_height(texts: Sequence[str], letters: int) -> float:
    """Return in inches how high `add_legend` makes one of these entries and a title."""
    return 0.25 + 0.2 * -(-len(texts) // _legend_columns(texts, letters)) if texts else 0.4


def _legend_columns(texts: Sequence[str], letters: int) -> int:
    return max(letters // (6 + max(map(len, as_written(texts)[0]))), 1)


def as_written(texts: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """Return users' texts, escaped and cut for a legend or a title, and the font that has them."""
    names = [own.replace("$", r"\$") for own in short_labels(np.array(texts, object))]
    return names, {"family": families_for(names), "size": 9}


def add_legend(axes: Axes, keys: Sequence[Any], texts: Sequence[str], letters: int = 90) -> None:
    """Add a legend above a panel that is so many `letters` wide."""
    names, font = as_written(texts)
    axes.legend(
        keys,
        names,
        prop=font,
        frameon=False,
        ncols=_legend_columns(texts, letters),
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        handletextpad=0.3,
        columnspacing=1.2,
    )


class _NotebookFigure(Figure):
    """A figure that shows in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        import io

        self.savefig(file := io.BytesIO(), format="png", dpi=110)
        return file.getvalue()


def new_panel(xlabel: str, ylabel: str, size: tuple[float, float]) -> tuple[Figure, Axes]:
    """Return a figure of this size in inches, and its one pair of labelled axes."""
    figure = new_figure(size)
    return figure, add_panel(figure, (1, 1, 1), xlabel, ylabel)


def new_figure(size: tuple[float, float]) -> Figure:
    """Return an empty figure of this size in inches."""
    figure = _NotebookFigure(figsize=size, layout=ConstrainedLayoutEngine(w_pad=_SIDE_ROOM))
    FigureCanvasAgg(figure)  # or each measuring of a label would make a renderer of its own
    return figure


def add_panel(
    figure: Figure | SubFigure, place: tuple[int, int, int], xlabel: str, ylabel: str
) -> Axes:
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
    # Matplotlib embeds every font as TrueType, which those for other scripts often are not.
    has_others = any(
        len(own.get_fontfamily()) > len(families_for([])) for own in figure.findobj(Text)
    )
    with matplotlib.rc_context({"pdf.fonttype": 3 if has_others else 42, "svg.hashsalt": "nearer"}):
        figure.savefig(file, format=kind, dpi=300, metadata=no_date)
