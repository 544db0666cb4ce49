"""A comparison's results, as tables, a figure, a page and a folder."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from nearer.analysis.groups.results import Contrast
from nearer.analysis.uncertainty import checked_axes
from nearer.data.labels import by_position
from nearer.errors import InputError
from nearer.io.write.atomic import Writer
from nearer.io.write.result_folder import Origin, check_folder, holds_a_model, write_folder
from nearer.report import groups
from nearer.runtime.version import __version__
from nearer.workflow.choices import FIGURE_FORMATS, check_format

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAGE = "comparison.html"
COMPARISON_NAMES = [PAGE, *groups.TABLES, *(f"comparison.{form}" for form in FIGURE_FORMATS)]


def check_comparison_folder(folder: Path, figures: str | None, inputs: Sequence[Path] = ()) -> None:
    """Raise `InputError` if writing a comparison there would harm other files."""
    check_format(figures)
    if holds_a_model(folder):
        raise InputError(
            f"{folder} holds the results of a fit. Choose another folder, or use `nearer fit "
            "--by` to have both in one."
        )
    check_folder(folder, [PAGE, *groups.TABLES, *[f"comparison.{figures}"] * bool(figures)], inputs)


class Comparison:
    """How maps differ, as `nearer.compare` returns it. Printing it gives the finding in words.

    Attributes
    ----------
    p_value : float or None
        Of the hypothesis that all groups have one map. None for saved maps.
    correlation : float or None
        Of the groups' distances; with more than two, the mean over the pairs.
    chance_correlation : float or None
        The same, when the labels are shuffled.
    items : polars.DataFrame
        The columns item, shift, q_value and moved, with the items that moved first.
    moved : list
        The labels of those, at a false discovery rate of 5%.
    pairs : polars.DataFrame
        The correlation and the adjusted p-value of each pair of groups.
    maps : dict
        Each group's points, aligned at one scale, with a row for each of `labels`.
    labels : ndarray
        The items.
    notes : tuple of str
        What was left out.
    summary : dict
        The contents of summary.json.
    """

    def __init__(
        self,
        contrast: Contrast,
        pictures: Mapping[str, bytes],
        origin: Origin,
        files: Sequence[str],
        notes: Sequence[str] = (),
    ) -> None:
        self._contrast, self._origin, self.labels = contrast, origin, contrast.items
        self._pictures = by_position(pictures, contrast.items)
        found = groups.summarize_contrast(contrast)
        self.summary = found | {
            "notes": [*notes, *contrast.notes],
            "files": list(files),
            "nearer_version": __version__,
        }
        self.notes = contrast.notes
        self.p_value, self.correlation = found["p_value"], found["correlation"]
        self.chance_correlation = found["chance_correlation"]
        self.items, self.pairs = groups.shifts_table(contrast), pl.DataFrame(found["pairs"])
        self.moved = contrast.items[contrast.order[: len(found["moved_items"] or ())]].tolist()
        self.maps = dict(zip(contrast.names, contrast.maps, strict=True))

    def figure(self, axes: Sequence[int] | None = None) -> "Figure":
        """Draw the maps together.

        Parameters
        ----------
        axes : sequence of int, optional
            One or two columns of the maps, from 0. By default, those along which items moved.

        Returns
        -------
        matplotlib.figure.Figure
            It shows in a notebook, and `savefig` writes it.
        """
        from nearer.report.figures.contrasts import draw_contrast

        shown = (
            None
            if axes is None
            else checked_axes(np.ravel(axes).tolist(), self._contrast.maps.shape[2])
        )
        return draw_contrast(self._contrast, self._pictures, shown)

    def html(self) -> str:
        """Write the comparison as one page that works offline.

        Returns
        -------
        str
            The contents of comparison.html.
        """
        from nearer.report.page import render_comparison

        return render_comparison(self._contrast, self.summary, self._pictures)

    def save(self, folder: str | PathLike[str], *, figures: str | None = None) -> list[Path]:
        """Write the folder that `nearer compare` does.

        Parameters
        ----------
        folder : str or path
            Where to write. It is created if need be.
        figures : {"svg", "pdf", "png"}, optional
            Also write the figure in this format.

        Returns
        -------
        list of Path
            The files that were written.
        """
        from nearer.report.figures.style import save_figure

        check_comparison_folder(Path(folder), figures)
        page = self.html().encode(errors="replace")
        writers: dict[str, Writer] = {PAGE: lambda file: file.write(page)}
        writers |= {
            name: own.write_csv for name, own in groups.contrast_tables(self._contrast).items()
        }
        if figures:
            writers[f"comparison.{figures}"] = partial(save_figure, self.figure(), figures)
        return write_folder(Path(folder), self.summary, writers, COMPARISON_NAMES, self._origin)

    def __str__(self) -> str:
        return "\n".join(groups.what_was_compared(self.summary))

    def __repr__(self) -> str:
        return f"<Comparison: {groups.comparison_headline(self.summary)}>"
