"""Reading answers for a command, and telling the user how they were read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nearer.cli.terminal import note
from nearer.data.answers import Answers
from nearer.engine.workers import THIS_PROCESS, Workers
from nearer.io.formats.sources import input_files
from nearer.io.options import ReadOptions, listed
from nearer.io.store.location import is_study
from nearer.io.store.materials import features_of, pictures_of
from nearer.io.write.result_folder import Origin, default_folder
from nearer.workflow.reading import read_answers


def files_read(sources: Sequence[Path], options: ReadOptions) -> list[Path]:
    """Return the files that reading these sources opens, none of which an output may overwrite."""
    return [*input_files(sources), *([Path(str(options.labels))] if options.labels else [])]


def materials(
    sources: Sequence[Path] | None, features: list[Path] | None, images: Path | None = None
) -> tuple[list[Path] | None, Path | None]:
    """Return the features and the pictures that were given, or else a served study's own.

    Answers may be pooled with one study. Several studies' features need not be comparable.
    """
    if len(studies := list(filter(is_study, sources or ()))) == 1:
        return features or features_of(studies[0]), images or pictures_of(studies[0])
    return features, images


def origin_of(sources: Sequence[Path], options: ReadOptions) -> Origin:
    """Return where the answers of this reading come from."""
    return Origin(sources, [sorted(options.where or ()), options.sheet])


def keeping(options: ReadOptions, column: str | None) -> ReadOptions:
    """Return options that also keep this column, if one is given."""
    return options if column is None else replace(options, keep=[*listed(options.keep), column])


def folder_after(origin: Origin, ending: str, update: Path | None = None) -> Path:
    """Return the default folder for results, which is named after the first source.

    `update` is a model that the results are meant to replace.
    """
    name = re.sub(r"(\.\w+)?\.(zip|gz)$|\.\w+$", "", origin.paths[0].resolve().name, flags=re.I)
    folder = default_folder(usual := f"{name}-{ending}", origin, update)
    if folder.name != usual:
        note(f"Note: {usual} holds other results, so these go to {folder}.")
    return folder


def read_aloud(
    sources: Sequence[Path], options: ReadOptions, workers: Workers = THIS_PROCESS
) -> Answers:
    """Read answers, and print their account and any notes to standard error."""
    answers, notes = read_answers(sources, options, workers)
    if answers.account and not answers.account.are_questions:
        note(str(answers.account))
    for text in notes:
        note(f"Note: {text}")
    return answers
