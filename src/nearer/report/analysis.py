"""A study's results, as tables, figures, a page and a folder. Matplotlib loads only for figures."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from nearer.errors import InputError
from nearer.io.outputs.atomic import Writer
from nearer.io.outputs.model_file import SavedModel
from nearer.io.outputs.result_folder import write_folder
from nearer.io.outputs.tidy import as_cells
from nearer.report.distances import MAX_ROWS, distance_table
from nearer.report.summary import Summary, summarize
from nearer.rules import enforce, whole
from nearer.study.findings import Findings
from nearer.study.settings import settings_of
from nearer.study.uncertainty import Uncertainty

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURES = ("map", "dimension", "learning", "calibration", "participants")
FIGURE_FORMATS = ("svg", "pdf", "png")
REPORT, PARTICIPANTS, DISTANCES, NEIGHBOURS = (
    "report.html",
    "participants.csv",
    "distances.csv",
    "neighbours.csv",
)

_MOST_ITEMS_FOR_DISTANCES, _MOST_ITEMS_FOR_NEIGHBOURS = 300, 5000


def file_names(n_items: int, *, has_people: bool, report: bool, figures: str | None) -> list[str]:
    """What may be written beside the embedding, the summary and the model."""
    if figures not in (None, *FIGURE_FORMATS):
        raise InputError(f"Figures can be {', '.join(FIGURE_FORMATS)}, not {figures!r}.")
    wanted = {
        REPORT: report,
        PARTICIPANTS: has_people,
        DISTANCES: report and n_items <= _MOST_ITEMS_FOR_DISTANCES,
        NEIGHBOURS: report and n_items <= _MOST_ITEMS_FOR_NEIGHBOURS,
    }
    return [name for name in wanted if wanted[name]] + [
        f"{name}.{figures}" for name in FIGURES if figures
    ]


EVERY_NAME = {
    name
    for kind in FIGURE_FORMATS
    for name in file_names(0, has_people=True, report=True, figures=kind)
}


class Analysis:
    """What `nearer.analyse` returns. Each part is worked out when it is first used."""

    def __init__(
        self,
        findings: Findings,
        pictures: Mapping[int, bytes],
        files: Sequence[str] = (),
        notes: Sequence[str] = (),
    ) -> None:
        self._findings, self._pictures, self._files, self._notes = findings, pictures, files, notes

    @cached_property
    def summary(self) -> Summary:
        """The contents of summary.json."""
        return summarize(self._findings, self._files, self._notes)

    @property
    def participants(self) -> pl.DataFrame | None:
        """The rows of participants.csv, or None if the answers do not say who gave them."""
        return self._findings.participants

    @property
    def uncertainty(self) -> Uncertainty:
        """Regions for the items, intervals for distances, and probabilities of comparisons."""
        return self._findings.uncertainty

    def distances(self) -> pl.DataFrame:
        """Every pair of items once, with the ends of a 95% interval."""
        return self._distances(None)

    def neighbours(self, count: int = 10) -> pl.DataFrame:
        """Each item's nearest others, with the ends of a 95% interval."""
        enforce({"count": whole(1, MAX_ROWS)}, {"count": count})
        return self._distances(count)

    def _distances(self, nearest: int | None) -> pl.DataFrame:
        return distance_table(
            self.uncertainty.items, self.uncertainty.points, nearest, self.uncertainty
        )

    def figure(self, name: str = "map", axes: Sequence[int] | None = None) -> "Figure":
        """A Matplotlib figure: "map", "dimension", "learning", "calibration" or "participants".

        `axes` are one or two columns of the embedding, from 0, for the map.
        """
        if name not in FIGURES:
            raise InputError(f"There is no figure {name!r}. There are {', '.join(FIGURES)}.")
        if not (figure := self._figure(name, axes)):
            raise InputError(
                f"These answers are too few, or lack the details, for the figure {name!r}."
            )
        return figure

    def _figure(self, name: str, axes: Sequence[int] | None = None) -> "Figure | None":
        from nearer.report import curves, map_figure

        if name != "map":
            return getattr(curves, f"draw_{name}")(self._findings)
        shown = tuple(
            range(min(self._findings.fit.dimension, 2)) if axes is None else np.ravel(axes).tolist()
        )
        return map_figure.draw_map(self.uncertainty, shown, self._pictures)

    def html(self) -> str:
        """The contents of report.html."""
        from nearer.report.page import render_page

        figures = {name: figure for name in FIGURES[1:] if (figure := self._figure(name))}
        return render_page(self._findings, self.summary, figures, self._pictures)

    def save(
        self, folder: str | PathLike[str], *, report: bool = True, figures: str | None = None
    ) -> list[Path]:
        """Write what `nearer fit` does. `figures` may be "svg", "pdf" or "png"."""
        method, fit = self._findings.method, self._findings.fit
        writers: dict[str, Writer] = {}
        has_people = self.participants is not None
        for name in file_names(
            len(fit.map.items), has_people=has_people, report=report, figures=figures
        ):
            if writer := self._writer(name):
                writers[name] = writer
        model = SavedModel(method.name, settings_of(method), fit)
        return write_folder(Path(folder), model, self.summary, writers, EVERY_NAME)

    def _writer(self, name: str) -> Writer | None:
        stem, kind = name.split(".")
        if kind == "csv":
            table = (
                self.participants
                if name == PARTICIPANTS
                else self._distances(10 if name == NEIGHBOURS else None)
            )
            return None if table is None else as_cells(table).write_csv
        if name == REPORT:
            page = self.html().encode(errors="replace")
            return lambda file: file.write(page)
        from nearer.report.style import save_figure

        figure = self._figure(stem)
        return partial(save_figure, figure, kind) if figure else None

    def __repr__(self) -> str:
        return f"<Analysis of {self._findings.answers!r}>"
