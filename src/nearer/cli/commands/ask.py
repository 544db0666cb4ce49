"""nearer ask"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nearer.cli.options import Features, Levels, OutputFile, named, number
from nearer.cli.read_options import with_read_options
from nearer.errors import InputError
from nearer.io.options import ReadOptions

_ITEMS = "A number of items, a file of labels, or a folder of stimuli, added to any in the answers."
_RANDOM = "Random questions, on which accuracy is judged."


class Design(StrEnum):
    """What the answers will be for."""

    map = "map"
    scale = "scale"


@with_read_options
def command(
    reading: ReadOptions,
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="The answers so far, if any.")
    ] = None,
    items: Annotated[str | None, named("N|FILE|DIR", _ITEMS)] = None,
    features: Features = None,
    design: Annotated[
        Design, Option(case_sensitive=False, help="For a map, or for a difference scale (MLDS).")
    ] = Design.map,
    levels: Levels = None,
    count: Annotated[
        int | None, number("Number of questions. [default: 100, or all of a scale's]")
    ] = None,
    ask_kind: Annotated[
        str | None, named("KIND", "Another kind than in the answers, or than triplets.")
    ] = None,
    random_share: Annotated[float, Option(min=0, max=1, metavar="SHARE", help=_RANDOM)] = 0.1,
    seed: Annotated[int | None, number("Repeats a batch. [default: a new one]", least=0)] = None,
    output: OutputFile = None,
) -> None:
    """Choose the next questions, as CSV: a balanced design, or the most informative ones."""
    import numpy as np

    from nearer.cli.inputs import files_read, read_aloud
    from nearer.cli.terminal import note, showing_progress, write_tables
    from nearer.data.kinds import TRIPLET
    from nearer.design.asking import FEATURES_NEED_ANSWERS, first_questions, next_questions
    from nearer.design.scale_design import scale_design
    from nearer.io.features.attributes import read_scale_items
    from nearer.io.item_list import as_items
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.tidy import as_cells, questions_table
    from nearer.methods.bayesian.method import OrdinalEmbedding
    from nearer.methods.fitting import fit
    from nearer.report.wording import counted
    from nearer.workflow.features import with_features

    inputs = [*files_read(files or [], reading), *(features or ()), Path(items) if items else None]
    check_outputs([output], [*inputs, levels])
    labels = None if items is None else as_items(int(items) if items.isdecimal() else items)
    random = np.random.default_rng(seed)
    if design is Design.scale or levels:
        if files or features:
            raise InputError(
                "A scale's design is fixed in advance, so it takes no answers or features."
            )
        questions = scale_design(
            *read_scale_items(labels, levels), ask_kind or reading.kind, count, random
        )
    elif files:
        answers = read_aloud(files, reading)
        method = with_features(OrdinalEmbedding(), features or None, answers)
        with showing_progress("Choosing questions"):
            found = fit(answers, method, must_connect=False)
            questions = next_questions(
                found, answers, count or 100, random, labels, ask_kind, random_share
            )
        for text in method.features.notes if method.features else ():
            note(f"Note: {text}")
    elif features:
        raise InputError(FEATURES_NEED_ANSWERS)
    elif labels is not None:
        questions = first_questions(labels, ask_kind or reading.kind, count or 100, random)
    else:
        raise InputError("Name the answers so far, or --items for a first design.")
    write_tables({output: as_cells(table := questions_table(questions))})
    at_random = np.count_nonzero(questions.sampler == "random")
    note(
        f"Chose {counted(len(questions), 'question')} about {len(questions.items):,} items"
        + f", {at_random:,} of them at random" * bool(questions.sampler)
        + ". Keep the columns, and add `choice`"
        + ("." if questions.sampler else " for the more alike option or pair.")
    )
    if questions.kinds != (TRIPLET,):
        columns = ",".join(table.columns[: questions.kinds[0].width])
        note(f"To read that, pass --kind {questions.kinds[0]} --columns {columns} --choice choice")
