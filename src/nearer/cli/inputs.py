"""Reading answers for a command, and telling the user how they were read."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from nearer.answers import Answers
from nearer.cli.terminal import note
from nearer.errors import FitWarning
from nearer.io.options import ReadOptions
from nearer.io.reading import read_with
from nearer.io.sources import input_files
from nearer.workers import THIS_PROCESS, Workers


def files_read(sources: Sequence[Path], options: ReadOptions) -> list[Path]:
    """All that no output may overwrite."""
    return [*input_files(sources), *([Path(str(options.labels))] if options.labels else [])]


def name_after(source: Path) -> str:
    """Its name without the ending, to name a folder of results."""
    return re.sub(r"(\.\w+)?\.(zip|gz)$|\.\w+$", "", source.resolve().name, flags=re.IGNORECASE)


def read_aloud(
    sources: Sequence[Path], options: ReadOptions, workers: Workers = THIS_PROCESS
) -> tuple[Answers, list[str]]:
    """The answers, and the notes that were printed beside their account."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FitWarning)
        answers = read_with(sources, options, workers)
    if answers.account and not answers.account.are_questions:
        note(str(answers.account))
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    for text in notes:
        note(f"Note: {text}")
    return answers, notes
