"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nearer.workflow.choices import FIGURE_FORMATS


def number(text: str, least: int = 1) -> Any:
    """Return an option that takes a whole number."""
    return Option(min=least, metavar="N", help=text)


def named(metavar: str, text: str) -> Any:
    """Return an option whose value the help calls `metavar`."""
    return Option(metavar=metavar, help=text)


def output_to(metavar: str, text: str) -> Any:
    """Return the option that says where results go."""
    return Option("--output", "-o", metavar=metavar, help=text)


FigureFormat = StrEnum("FigureFormat", {name: name for name in FIGURE_FORMATS})  # type: ignore[misc]

_FILES = "CSV, text, Excel, Parquet, JSON, .npy or .mat; or an archive or folder of them."

Files = Annotated[list[Path], Argument(metavar="FILE...", help=_FILES)]
Features = Annotated[
    list[Path] | None,
    named("FILE", "A table of what is known about the items; may be repeated."),
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model.npz, or the folder that holds it.")]
OutputFile = Annotated[Path | None, output_to("FILE", "Write here instead of to standard output.")]
By = Annotated[str | None, named("COLUMN", "Compare the groups or conditions in this column.")]
Images = Annotated[Path | None, named("DIR", "Pictures, named after the items.")]
Figures = Annotated[
    FigureFormat | None, Option(case_sensitive=False, help="Also write each figure as a file.")
]
RandomSeed = Annotated[int, number("Seed of what is drawn at random.", least=0)]
Scale = Annotated[float, named("X", "Multiplies squared distances. Higher means less noise.")]
Scheduler = Annotated[str | None, named("ADDRESS", "Run on the Dask cluster of this scheduler.")]
Levels = Annotated[
    Path | None, named("FILE", "A table of item and physical level. [default: the labels]")
]
PerPerson = Annotated[
    int | None, number("Questions for each person, checks included. [default: 100]")
]
