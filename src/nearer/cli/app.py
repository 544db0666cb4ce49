"""The `nearer` command. Each subcommand imports what it needs when it runs, so help is instant."""

import atexit
import gc
import io
import sys
import warnings
from typing import Annotated

import typer

from nearer.cli.commands import (
    ask,
    compare,
    convert,
    distances,
    features,
    fit,
    paper,
    place,
    plan,
    predict,
    scale,
    score,
    serve,
    simulate,
)
from nearer.errors import InputError
from nearer.runtime.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    fit,
    serve,
    compare,
    scale,
    features,
    plan,
    ask,
    place,
    score,
    distances,
    convert,
    predict,
    simulate,
    paper,
):
    app.command(module.__name__.rpartition(".")[2])(module.command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"nearer {__version__}")
        raise typer.Exit


@app.callback()
def nearer(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn answers to "is A more like B or like C?" into a map of the items."""


def _skip_last_collection() -> None:
    if "torch" not in sys.modules:  # its Triton would print whatever was left as a leak
        gc.freeze()


def main() -> None:
    """Run the command, and turn an error that a user can mend into one line."""
    # Numba and Polars create very many objects as they load. Scanning those for cycles, then
    # and again at exit, would take a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(_skip_last_collection)
    warnings.formatwarning = lambda message, *_: f"Note: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a label's characters
        sys.stdout.reconfigure(errors="backslashreplace")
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
