"""The commands and their options."""

import atexit
import gc
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from nearer import __version__
from nearer.cli.read_options import with_read_options
from nearer.cluster import connected
from nearer.errors import InputError
from nearer.io.options import ReadOptions

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class MethodName(StrEnum):
    AUTO = "auto"
    RANK_PGD = "rank-pgd"
    NUCLEAR = "nuclear"
    NUCLEAR_DEBIASED = "nuclear-debiased"
    STE = "ste"
    TSTE = "tste"
    CKL = "ckl"
    GNMDS = "gnmds"
    SOE = "soe"


class FigureFormat(StrEnum):
    SVG = "svg"
    PDF = "pdf"
    PNG = "png"


Seed = Annotated[int, Option(min=0, metavar="N", help="Seed of what is drawn at random.")]
Scale = Annotated[
    float, Option(metavar="X", help="Multiplies squared distances. Higher means less noise.")
]
Files = Annotated[
    list[Path],
    Argument(
        metavar="FILE...",
        help="CSV, text, Excel, Parquet, JSON, .npy or .mat; or an archive or folder of them.",
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model.npz, or the folder that holds it.")]
OutputFile = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here instead of to standard output."),
]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"nearer {__version__}")
        raise typer.Exit


@app.callback()
def nearer(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn answers to "is A more like B or like C?" into a map of the items."""


@app.command()
@with_read_options
def fit(
    reading: ReadOptions,
    files: Files,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="Folder for the results. [default: NAME-map, after the first file]",
        ),
    ] = None,
    method: Annotated[
        MethodName, Option(case_sensitive=False, help="How to fit.")
    ] = MethodName.AUTO,
    dim: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Dimensions of the map. [default: auto chooses; others 2]"),
    ] = None,
    init: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Start from an earlier model.npz, or the folder that has it."),
    ] = None,
    drop_flagged: Annotated[
        bool, Option("--drop-flagged", help="Refit without the participants who are flagged.")
    ] = False,
    report: Annotated[
        bool, Option(help="Write report.html, and the distances with their intervals.")
    ] = True,
    images: Annotated[
        Path | None, Option(metavar="DIR", help="Pictures for the map, named after the items.")
    ] = None,
    figures: Annotated[
        FigureFormat | None, Option(case_sensitive=False, help="Also write each figure as a file.")
    ] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Fit a map to answers. Writes report.html, embedding.csv, the model and more."""
    from nearer.cli.fit import Outputs, run

    outputs = Outputs(output, report, figures and figures.value, images)
    with connected(scheduler) as workers:
        run(files, reading, outputs, method.value, dim, init, drop_flagged, seed, workers)


@app.command()
@with_read_options
def plan(
    reading: ReadOptions,
    files: Annotated[
        list[Path] | None, Argument(metavar="[PILOT]...", help="Answers from a pilot study.")
    ] = None,
    items: Annotated[
        int | None, Option(min=3, metavar="N", help="Number of items, if there is no pilot.")
    ] = None,
    dim: Annotated[
        int | None, Option(min=1, metavar="N", help="Their dimension. [default: 3]")
    ] = None,
    noise: Annotated[
        float | None,
        Option(
            metavar="SHARE", help="Triplet answers that disagree with the true map. [default: 0.2]"
        ),
    ] = None,
    observer: Annotated[
        str | None,
        Option(metavar="NAME", help="ratio, as most people judge, or paper. [default: ratio]"),
    ] = None,
    answers: Annotated[
        list[int] | None, Option(min=1, metavar="N", help="A total to consider; may be repeated.")
    ] = None,
    seed: Seed = 0,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also write the table as CSV.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate the accuracy and map error that each number of answers would give."""
    from nearer.cli.plan import run

    with connected(scheduler) as workers:
        run(files or [], reading, items, dim, noise, observer, answers, seed, output, workers)


@app.command()
@with_read_options
def ask(
    reading: ReadOptions,
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="The answers so far, if any.")
    ] = None,
    items: Annotated[
        str | None,
        Option(
            metavar="N|FILE|DIR",
            help="A number of items, a file of labels, or a folder of stimuli. They are added "
            "to those in the answers.",
        ),
    ] = None,
    count: Annotated[int, Option(min=1, metavar="N", help="Number of questions.")] = 100,
    ask_kind: Annotated[
        str | None,
        Option(metavar="KIND", help="Another kind than in the answers, or than triplets."),
    ] = None,
    random_share: Annotated[
        float,
        Option(
            min=0, max=1, metavar="SHARE", help="Random questions, on which accuracy is judged."
        ),
    ] = 0.1,
    seed: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Repeats a batch. [default: a new one each time]"),
    ] = None,
    output: OutputFile = None,
) -> None:
    """Choose the next questions, as CSV: a balanced design, or the most informative ones."""
    from nearer.cli.ask import run

    run(files or [], reading, items, count, ask_kind, random_share, seed, output)


@app.command()
@with_read_options
def place(
    reading: ReadOptions,
    model: Model,
    files: Files,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="Folder for the larger map. [default: NAME-placed]",
        ),
    ] = None,
) -> None:
    """Put new items on a saved map, from answers about them. No other item moves."""
    from nearer.cli.place import run

    run(model, files, reading, output)


@app.command()
def distances(
    model: Model,
    nearest: Annotated[
        int | None, Option(min=1, metavar="N", help="Only each item's N nearest neighbours.")
    ] = None,
    output: OutputFile = None,
) -> None:
    """Write a map's distances as CSV."""
    from nearer.cli.distances import run

    run(model, nearest, output)


@app.command()
@with_read_options
def convert(reading: ReadOptions, files: Files, output: OutputFile = None) -> None:
    """Write answers as CSV in nearer's own layout, with an account of every row."""
    from nearer.cli.convert import run

    run(files, reading, output)


@app.command()
@with_read_options
def predict(
    reading: ReadOptions,
    model: Model,
    questions: Annotated[
        Path,
        Argument(
            metavar="QUESTIONS",
            help="A table with the columns anchor,a,b (or a,b,c for odd one out), or of answers.",
        ),
    ],
    output: OutputFile = None,
) -> None:
    """Answer questions from a map, as CSV, with the probability of each answer."""
    from nearer.cli.predict import run

    run(model, questions, reading, output)


@app.command()
def simulate(
    items: Annotated[
        int | None, Option(min=3, metavar="N", help="Number of random points. [default: 64]")
    ] = None,
    dim: Annotated[
        int | None, Option(min=1, metavar="N", help="Their dimension. [default: 2]")
    ] = None,
    points: Annotated[
        Path | None,
        Option(metavar="FILE", help="Use these points instead: a table like embedding.csv."),
    ] = None,
    answers: Annotated[int, Option(min=1, metavar="N", help="Number of answers.")] = 10_000,
    questions: Annotated[
        Path | None,
        Option(metavar="FILE", help="Answer these, as `nearer ask` writes them, from --points."),
    ] = None,
    kind: Annotated[
        list[str] | None,
        Option(
            "--kind",
            metavar="KIND",
            help="triplet, quadruplet, odd-one-out, most-central, or as in rank-2-of-8 and "
            "pick-1-of-4; may be repeated. [default: triplet]",
        ),
    ] = None,
    scale: Scale = 1.0,
    noise_free: Annotated[
        bool, Option("--noise-free", help="Always pick the nearer item.")
    ] = False,
    seed: Seed = 0,
    output: OutputFile = None,
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the true points here.")
    ] = None,
) -> None:
    """Simulate answers to random questions, under the model of Jain et al. (2016)."""
    if points and (items or dim):
        raise InputError("--points sets the items and the dimension. Leave out --items and --dim.")
    if questions and not points:
        raise InputError("--questions needs --points, from which to answer them.")
    from nearer.cli.simulate import run

    run(
        points,
        questions,
        items or 64,
        dim or 2,
        answers,
        kind or ["triplet"],
        scale,
        noise_free,
        seed,
        output,
        truth,
    )


@app.command()
def paper(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Folder for the figure and tables.")
    ] = Path("paper-experiment"),
    items: Annotated[int, Option(min=3, metavar="N", help="Number of random points.")] = 64,
    dim: Annotated[
        list[int] | None,
        Option(min=1, metavar="N", help="Their dimension; may be repeated. [default: 2 and 8]"),
    ] = None,
    scale: Scale = 1.0,
    answers: Annotated[
        list[int] | None,
        Option(
            min=10, metavar="N", help="Answers to fit; may be repeated. [default: 1,000 to 100,000]"
        ),
    ] = None,
    trials: Annotated[int, Option(min=1, metavar="N", help="Simulated studies for each.")] = 36,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Rerun the experiment of Jain et al. (2016). Writes its figure and the table behind it."""
    from nearer.cli.paper import run

    budgets = sorted(set(answers or (1000, 3000, 10_000, 30_000, 100_000)))
    with connected(scheduler) as workers:
        run(output, items, sorted(set(dim or (2, 8))), scale, budgets, trials, seed, workers)


def main() -> None:
    # Numba and Polars create very many objects as they load. Scanning those for cycles, then
    # and again at exit, would take a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    warnings.formatwarning = lambda message, *_: f"Note: {message}\n"
    try:
        app(prog_name="nearer")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}"
        )
    except MemoryError:
        sys.exit("Error: there is not enough memory for this.")
