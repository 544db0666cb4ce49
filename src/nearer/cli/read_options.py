"""The options of every command that reads answers."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from nearer.io.options import ReadOptions


def _text(metavar: str, text: str) -> Any:
    return Annotated[str | None, Option(metavar=metavar, help=text)]


def _switch(flags: str, text: str) -> Any:
    return Annotated[bool | None, Option(flags, help=text, show_default=False)]


_OPTIONS = {
    "kind": _text("KIND", "triplet, quadruplet, odd-one-out, most-central, rank or pick."),
    "columns": _text(
        "A,B,C",
        "The columns of the items, by name, by number from 1, or as a pattern like 'stim*'. The "
        "anchor comes first. Without --choice, their order is the answer: anchor,near,far.",
    ),
    "choice": _text("COLUMN", "What was chosen: an item, a position, a column's name, or a list."),
    "choice_values": _text("A,B", "What --choice holds for each option, such as the keys f,j."),
    "participant": _text("COLUMN", "Who answered."),
    "question": _text("COLUMN", "Ties together rows that are not independent."),
    "sampler": _text("COLUMN", "Says 'random' where the question was drawn at random."),
    "response_time": _text("COLUMN", "In seconds or milliseconds."),
    "query_id": _text("COLUMN", "An answer that repeats its id was sent twice."),
    "where": Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=VALUE",
            help="Read only such rows, or with != only the others. Repeated, it means 'or' "
            "within a column and 'and' across columns.",
        ),
    ],
    "votes": _text(
        "A,B",
        "The columns that count each option's votes, with - for one that --total gives. A single "
        "column counts how often its row's answer was given.",
    ),
    "total": _text("COLUMN", "All the votes, where one option's count is not given."),
    "raters": _text("PATTERN", "The columns of a table with one for each participant's choices."),
    "question_columns": _text(
        "PATTERN", "The columns of a table with one for each question, named like a_b_c."
    ),
    "ranks": _text("PATTERN", "The columns that hold each option's rank; the lowest is nearest."),
    "missing": _text("A,B", "Codes that stand for no answer, such as 999."),
    "separate_participants": _switch(
        "--separate-participants", "Take the same label in two files for two people."
    ),
    "keep": Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Keep this column with the answers; may be repeated."),
    ],
    "header": _switch("--header/--no-header", "Whether the first row names the columns."),
    "sheet": _text("NAME", "The sheet of a workbook or the variable of a MATLAB file."),
    "labels": _text("FILE", "Names for numbered items: one a line, or number,name."),
    "swap": _switch("--swap/--no-swap", "Read near as far, or confirm the order as it is."),
}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the command's parameter `reading` by an option for each of its fields."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        reading = ReadOptions(
            command=("nearer", *sys.argv[1:]), **{name: arguments.pop(name) for name in _OPTIONS}
        )
        command(reading=reading, **arguments)

    signature = inspect.signature(command)
    own = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]
    wrapper.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return wrapper
