"""The strongest items of each sparse dimension, as a still figure."""

from collections.abc import Mapping
from textwrap import wrap

from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage

from nearer.analysis.results import Findings
from nearer.report.figures.fonts import families_for
from nearer.report.figures.labels import pixels_of
from nearer.report.figures.style import INK, MUTED, new_figure
from nearer.report.meaning import sparse_dimensions
from nearer.report.short_labels import short_labels

_WIDTH, _MARGIN, _SIDE, _LETTERS = 7.5, 1.35, 50, 105  # inches, inches, points, and in a line


def draw_sparse(findings: Findings, pictures: Mapping[int, bytes]) -> Figure | None:
    """Draw a row for each dimension, with its reproducibility and its items' pictures or labels."""
    if not (rows := sparse_dimensions(findings)):
        return None
    names = short_labels(findings.fit.map.items)
    fonts = families_for(names[at] for row in rows for at in row.top)
    figure = new_figure((_WIDTH, (0.76 if pictures else 0.24) * (len(rows) + 0.6) + 0.2))
    axes = figure.add_axes(
        (0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(len(rows) + 0.6, -0.2 if pictures else -0.7)
    )
    figure.set_layout_engine("none")
    axes.set_axis_off()
    for x, title in (
        (0.05, "Dimension"),
        (0.8, "r"),
        (_MARGIN, "Strongest items (r is split-half reproducibility)"),
    ):
        axes.text(x, 0.2 if pictures else 0, title, size=8, color=MUTED, va="center")
    for y, row in enumerate(rows, 1):
        axes.text(0.05, y, str(y), size=9, weight="bold", color=INK, va="center")
        if row.reproducibility is not None:
            axes.text(0.8, y, f"{row.reproducibility:.2f}", size=9, color=INK, va="center")
        look = {"color": INK, "va": "center", "family": fonts, "parse_math": False}
        if not pictures:
            words = [names[at] for at in row.top]
            while len(", ".join(words)) > _LETTERS:
                words.pop()
            axes.text(_MARGIN, y, ", ".join(words), size=7.5, **look)  # type: ignore[arg-type]
        for place, at in enumerate(row.top if pictures else ()):
            x = _MARGIN + (place + 0.5) * (_SIDE + 4) / 72
            if at in pictures:
                image = pixels_of(pictures[at])
                picture = OffsetImage(image, zoom=_SIDE / max(image.shape[:2]))
                axes.add_artist(AnnotationBbox(picture, (x, y), frameon=False, pad=0))
            else:
                axes.text(x, y, "\n".join(wrap(names[at], 11)), size=7, ha="center", **look)  # type: ignore[arg-type]
    return figure
