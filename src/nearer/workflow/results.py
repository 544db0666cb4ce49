"""A study's results, as tables, figures, a page and a folder. Matplotlib loads only for figures."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from nearer.analysis.distances import MAX_ROWS, distance_table
from nearer.analysis.findings import find_curves, find_uncertainty
from nearer.analysis.results import Curves, Findings
from nearer.analysis.uncertainty import Uncertainty
from nearer.data.labels import by_position
from nearer.errors import InputError
from nearer.io.write.atomic import Writer
from nearer.io.write.model_file import SavedModel
from nearer.io.write.result_folder import (
    PARTICIPANTS_NAME,
    Origin,
    model_writers,
    write_folder,
)
from nearer.io.write.tidy import as_cells, points_table
from nearer.methods.base import Method
from nearer.report import groups, meaning, people
from nearer.report.summary import summarize
from nearer.runtime.validation import enforce, whole
from nearer.workflow.comparison import Comparison
from nearer.workflow.file_names import EVERY_NAME, FIGURES, NEIGHBOURS, REPORT, file_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Analysis:
    """The results of a study, as `nearer.analyse` returns them.

    The plausible maps and the curves cost further fits, which run when they are first needed.

    Attributes
    ----------
    model : estimator
        The fitted model. If participants were dropped, it is the refit.
    summary : dict
        The contents of summary.json.
    comparison : Comparison or None
        Of the groups that `by` named, as `nearer.compare` returns it.
    """

    model: Any  # the fitted estimator, which `nearer.analyse` sets

    def __init__(
        self,
        findings: Findings,
        method: Method,
        pictures: Mapping[str, bytes],
        origin: Origin,
        files: Sequence[str],
    ) -> None:
        self.findings, self._method, self._origin = findings, method, origin
        self._pictures = by_position(pictures, findings.fit.map.items)
        self.summary = summarize(findings, files)
        self.comparison = findings.contrast and Comparison(
            findings.contrast, pictures, origin, self.summary["files"]
        )

    @cached_property
    def _curves(self) -> Curves:
        return self.findings.curves or find_curves(self.findings, self._method)

    @cached_property
    def _tables(self) -> dict[str, pl.DataFrame]:
        found, fitted = self.findings, self.findings.fit.map
        tables = {name: as_cells(own) for name, own in meaning.meaning_tables(found).items()}
        if fitted.sparse:
            tables[meaning.SPATIAL_MAP] = points_table(fitted.items, found.fit.leading_map.points)
        tables |= groups.contrast_tables(found.contrast) if found.contrast else {}
        return tables | people.people_tables(found)

    @property
    def attributes(self) -> pl.DataFrame | None:
        """The rows of attributes.csv, or None if no attributes were given."""
        return meaning.meaning_tables(self.findings).get(meaning.ATTRIBUTES)

    @property
    def sparse_dimensions(self) -> pl.DataFrame | None:
        """The rows of sparse_dimensions.csv, or None unless the model is a `SparseEmbedding`."""
        return meaning.meaning_tables(self.findings).get(meaning.SPARSE_DIMENSIONS)

    @property
    def axis_weights(self) -> pl.DataFrame | None:
        """The rows of axis_weights.csv, or None if no weights were fitted."""
        return people.weights_table(self.findings)

    @property
    def participants(self) -> pl.DataFrame | None:
        """The rows of participants.csv, or None if the answers do not say who gave them."""
        return self.findings.participants

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """Regions for the items, intervals for distances, and probabilities of comparisons."""
        found = self.findings
        return found.uncertainty or find_uncertainty(found.answers, self._method, found.fit)

    def positions(self) -> pl.DataFrame:
        """Give each item's place on the first axis, with a 95% interval.

        Returns
        -------
        polars.DataFrame
            The columns item, position, low and high, in the order of the positions. They are in
            the unit of `distances`.
        """
        return meaning.positions_table(self.uncertainty)

    def distances(self) -> pl.DataFrame:
        """Give the distance of every pair of items, with a 95% interval.

        Returns
        -------
        polars.DataFrame
            The columns item, other, distance, low and high. The unit is the root mean square
            distance between two items, so that two fits' tables can be compared.
        """
        return self._distances(None)

    def neighbours(self, count: int = 10) -> pl.DataFrame:
        """Give each item's nearest others, with a 95% interval for the distance.

        Parameters
        ----------
        count : int, default=10
            How many for each item.

        Returns
        -------
        polars.DataFrame
            The columns item, other, distance, low and high, and rank.
        """
        enforce({"count": whole(1, MAX_ROWS)}, {"count": count})
        return self._distances(count)

    def _distances(self, nearest: int | None) -> pl.DataFrame:
        shown = self.uncertainty
        return distance_table(self.findings.fit, nearest, shown)

    def figure(
        self, name: str = "map", axes: Sequence[int] | None = None, colour: str | None = None
    ) -> "Figure":
        """Draw one of the report's figures.

        Parameters
        ----------
        name : str, default="map"
            Or "dimension", "learning", "calibration" or "participants". Where people differ, also
            "weights" and "clusters"; with `by`, "comparison"; with attributes, "attributes"; and
            for sparse dimensions, "sparse".
        axes : sequence of int, optional
            For the map, one or two columns of the embedding, from 0.
        colour : str, optional
            For the map, the attribute that colours it. By default the best predicted one, if any
            is related. "" means none.

        Returns
        -------
        matplotlib.figure.Figure
            It shows in a notebook, and `savefig` writes it.
        """
        if name not in FIGURES:
            raise InputError(f"There is no figure {name!r}. There are {', '.join(FIGURES)}.")
        if not (figure := self._figure(name, axes, colour)):
            raise InputError(
                f"These answers are too few, or lack the details, for the figure {name!r}."
            )
        return figure

    def _figure(
        self, name: str, axes: Sequence[int] | None = None, colour: str | None = None
    ) -> "Figure | None":
        from nearer.report.figures import contrasts, curves, maps, sparse

        relations = self.findings.relations
        if name == "attributes":
            return maps.draw_attributes(self.uncertainty, relations)
        if name == "sparse":
            return sparse.draw_sparse(self.findings, self._pictures)
        if name == "weights":
            return contrasts.draw_weights(self.findings)
        if name == "clusters":
            return contrasts.draw_clusters(self.findings, self._pictures)
        if name == "comparison":
            return self.comparison.figure(axes) if self.comparison else None
        if name != "map":
            return curves.CURVE_FIGURES[name](self.findings, self._curves)
        shown = tuple(
            range(min(self.findings.least_dimension, 2))
            if axes is None
            else np.ravel(axes).tolist()
        )
        named = {own.attribute.name: own for own in relations}
        if colour and colour not in named:
            raise InputError(
                f"There is no attribute {colour!r}. There are: {', '.join(named) or 'none'}."
            )
        best = next((own for own in relations if own.is_clear), None)
        chosen = best if colour is None else named.get(colour)
        return maps.draw_map(self.uncertainty, shown, self._pictures, relations, chosen)

    def html(self) -> str:
        """Write the report as one page that works offline.

        Returns
        -------
        str
            The contents of report.html.
        """
        from nearer.report.page import render_page

        jobs = [lambda: self.uncertainty, lambda: self._curves]
        uncertainty, curves = self.findings.answers.side_by_side(jobs, self._method.n_jobs)
        return render_page(self.findings, self.summary, curves, uncertainty, self._pictures)

    def save(
        self, folder: str | PathLike[str], *, report: bool = True, figures: str | None = None
    ) -> list[Path]:
        """Write the folder that `nearer fit` does.

        Parameters
        ----------
        folder : str or path
            Where to write. It is created if need be.
        report : bool, default=True
            Write report.html and the tables of distances.
        figures : {"svg", "pdf", "png"}, optional
            Also write each figure in this format.

        Returns
        -------
        list of Path
            The files that were written.
        """
        n_items = len(self.findings.fit.map.items)
        names = file_names(
            self.findings.answers,
            n_items,
            report=report,
            figures=figures,
            compares=bool(self.comparison),
            has_attributes=bool(self.findings.relations),
            is_line=self.findings.least_dimension == 1,
            is_sparse=bool(self.findings.fit.map.sparse),
        )
        writers = {name: writer for name in names if (writer := self._writer(name))}
        model = SavedModel(self._method.name, self._method.settings(), self.findings.fit)
        return write_folder(
            Path(folder), self.summary, model_writers(model) | writers, EVERY_NAME, self._origin
        )

    def _writer(self, name: str) -> Writer | None:
        stem, kind = name.split(".")
        if name == meaning.POSITIONS:
            return as_cells(self.positions()).write_csv
        if name in (*people.TABLES, *groups.TABLES, *meaning.TABLES):
            return self._tables[name].write_csv if name in self._tables else None
        if kind == "csv":
            nearest = 10 if name == NEIGHBOURS else None
            table = self.participants if name == PARTICIPANTS_NAME else self._distances(nearest)
            return None if table is None else as_cells(table).write_csv
        if name == REPORT:
            page = self.html().encode(errors="replace")
            return lambda file: file.write(page)
        from nearer.report.figures.style import save_figure

        figure = self._figure(stem)
        return partial(save_figure, figure, kind) if figure else None

    def __repr__(self) -> str:
        return f"<Analysis of {self.findings.answers!r}>"
