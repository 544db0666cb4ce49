"""Difference scales, from answers to tables, figures, a page and a folder."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from nearer.analysis.results import Scales
from nearer.analysis.scales import find_scales
from nearer.data.answers import Answers
from nearer.errors import InputError
from nearer.io.features.attributes import read_levels
from nearer.io.write.atomic import Writer
from nearer.io.write.result_folder import (
    PARTICIPANTS_NAME,
    SCALE_NAME,
    Origin,
    check_folder,
    files_used,
    summary_in,
    write_folder,
)
from nearer.io.write.tidy import as_cells
from nearer.methods.scaling.method import MLDS
from nearer.report.scales import scales_table, summarize_scales, what_was_scaled
from nearer.workflow.choices import FIGURE_FORMATS, check_format

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAGE, TABLE, OBSERVERS = "scale.html", SCALE_NAME, "observers.csv"
FIGURES = "scale", "observers"
_NAMES = [PAGE, TABLE, OBSERVERS, PARTICIPANTS_NAME]


def check_scale_folder(folder: Path, figures: str | None, inputs: Sequence[Path] = ()) -> None:
    """Raise `InputError` if writing scales there would harm other files."""
    check_format(figures)
    if (earlier := summary_in(folder)) and TABLE not in earlier["outputs"]:
        raise InputError(f"{folder} holds the results of another command. Choose another folder.")
    check_folder(folder, [PAGE, TABLE], inputs)


def run_scaling(
    answers: Answers, levels: Any, by: str | None, normalize: bool, origin: Origin | None = None
) -> Scaling:
    """Fit the scales of a study. `levels` is a mapping, a file or a frame, or None."""
    method = MLDS(levels=read_levels(levels, answers.items), normalize=normalize)
    return Scaling(find_scales(answers, method, by), normalize, origin or Origin())


class Scaling:
    """Difference scales, as `nearer.scale` returns them. Printing it gives the finding in words.

    Attributes
    ----------
    table : polars.DataFrame
        The columns item, level, value, low and high, and with `by` also group.
    observers : polars.DataFrame or None
        The same for each observer, who is named in the column pseudonym, if there are several.
    participants : polars.DataFrame or None
        The id behind each pseudonym.
    notes : list of str
        What was left out, and which scales are in doubt.
    summary : dict
        The contents of summary.json, with each scale's σ.
    """

    def __init__(self, found: Scales, is_normalized: bool, origin: Origin) -> None:
        self._found, self._origin, self.notes = found, origin, found.notes
        self._unit = "normalised" if is_normalized else "d′"
        files = files_used(origin, found.answers.account)
        self.summary = summarize_scales(found, files, is_normalized=is_normalized)
        self.table = scales_table(found.pooled)
        if found.by:
            self.table = self.table.with_columns(pl.col("group").replace(found.group_labels))
        self.observers = scales_table(found.observers) if found.observers else None
        ids = {"participant": list(found.pseudonyms), "pseudonym": list(found.pseudonyms.values())}
        self.participants = pl.DataFrame(ids) if len(found.pseudonyms) > 1 else None

    def figure(self, name: str = "scale") -> "Figure":
        """Draw the scales against the physical level.

        Parameters
        ----------
        name : str, default="scale"
            Or "observers", for a panel of each.

        Returns
        -------
        matplotlib.figure.Figure
            It shows in a notebook, and `savefig` writes it.
        """
        if name not in (figures := self._figures()):
            raise InputError(
                f"These scales have no figure {name!r}. They have {', '.join(figures)}."
            )
        return figures[name]

    def _figures(self) -> "dict[str, Figure]":
        from nearer.report.figures.scales import draw_observers, draw_scale

        drawn = (draw(self._found, self._unit) for draw in (draw_scale, draw_observers))
        return {name: own for name, own in zip(FIGURES, drawn, strict=True) if own}

    def html(self) -> str:
        """Write the scales as one page that works offline.

        Returns
        -------
        str
            The contents of scale.html.
        """
        from nearer.report.page import render_scales

        return render_scales(self._found, self.summary, self._figures())

    def save(self, folder: str | PathLike[str], *, figures: str | None = None) -> list[Path]:
        """Write the folder that `nearer scale` does.

        Parameters
        ----------
        folder : str or path
            Where to write. It is created if need be.
        figures : {"svg", "pdf", "png"}, optional
            Also write the figures in this format.

        Returns
        -------
        list of Path
            The files that were written.
        """
        from nearer.report.figures.style import save_figure

        check_scale_folder(Path(folder), figures)
        page = self.html().encode(errors="replace")
        writers: dict[str, Writer] = {PAGE: lambda file: file.write(page)}
        tables = {
            TABLE: self.table,
            OBSERVERS: self.observers,
            PARTICIPANTS_NAME: self.participants,
        }
        writers |= {
            name: as_cells(own).write_csv for name, own in tables.items() if own is not None
        }
        for name, figure in self._figures().items() if figures else ():
            writers[f"{name}.{figures}"] = partial(save_figure, figure, str(figures))
        known = [*_NAMES, *(f"{name}.{form}" for name in FIGURES for form in FIGURE_FORMATS)]
        return write_folder(Path(folder), self.summary, writers, known, self._origin)

    def __str__(self) -> str:
        return "\n".join(what_was_scaled(self.summary))

    def __repr__(self) -> str:
        return f"<Scaling of {self.summary['n_items']:,} levels>"
