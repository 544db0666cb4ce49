"""nearer ask"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nearer.cli.options import Features, Levels, OutputFile, PerPerson, named, number
from nearer.cli.read_options import with_read_options
from nearer.data.conventions import RANDOM_SHARE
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
    participants: Annotated[int | None, number("Write a list for each of so many people.")] = None,
    per_person: PerPerson = None,
    checks: Annotated[int | None, number("Attention checks in each list. [default: 4%]", 0)] = None,
    validation: Annotated[
        int | None, number("Questions that are in every list. [default: 4%]", 0)
    ] = None,
    ask_kind: Annotated[
        str | None, named("KIND", "Another kind than in the answers, or than triplets.")
    ] = None,
    random_share: Annotated[
        float, Option(min=0, max=1, metavar="SHARE", help=_RANDOM)
    ] = RANDOM_SHARE,
    seed: Annotated[int | None, number("Repeats a batch. [default: a new one]", least=0)] = None,
    output: OutputFile = None,
) -> None:
    """Choose the next questions, as CSV: a balanced design, or the most informative ones."""
    import numpy as np

    from nearer.cli.inputs import files_read, materials, read_aloud
    from nearer.cli.terminal import note, showing_progress, write_tables
    from nearer.data.kinds import TRIPLET
    from nearer.design.asking import FEATURES_NEED_ANSWERS, first_questions, next_questions
    from nearer.design.lists import count_to_choose, first_free_number, person_lists
    from nearer.design.scale_design import scale_design
    from nearer.design.sessions import PER_PERSON, extras_for
    from nearer.io.features.attributes import read_scale_items
    from nearer.io.item_list import as_items
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.tidy import as_cells, questions_table
    from nearer.methods.bayesian.method import OrdinalEmbedding
    from nearer.methods.bayesian.precompiling import compiling_on_a_spare_core
    from nearer.methods.fitting import fit
    from nearer.report.wording import counted
    from nearer.workflow.features import with_features

    inputs = [*files_read(files or [], reading), *(features or ()), Path(items) if items else None]
    check_outputs([output], [*inputs, levels])
    labels = None if items is None else as_items(int(items) if items.isdecimal() else items)
    random = np.random.default_rng(seed)
    is_scale = design is Design.scale or levels is not None
    if is_scale and (files or features):
        raise InputError(
            "A scale's design is fixed in advance, so it takes no answers or features."
        )
    if features and not files:
        raise InputError(FEATURES_NEED_ANSWERS)
    if participants and count:
        raise InputError("With --participants, the number of questions follows from --per-person.")
    if not participants and (per_person, checks, validation) != (None, None, None):
        raise InputError(
            "--per-person, --checks and --validation describe the lists of --participants."
        )
    per_person = per_person or PER_PERSON
    if participants:
        extras = extras_for(per_person, checks, (validation or 0) if is_scale else validation)
        count = count_to_choose(participants, per_person, extras)
    first_person = 1
    if is_scale:
        questions = scale_design(
            *read_scale_items(labels, levels), ask_kind or reading.kind, count, random
        )
    elif files:
        answers = read_aloud(files, reading)
        first_person = first_free_number(answers)
        method = with_features(OrdinalEmbedding(), materials(files, features)[0] or None, answers)
        with showing_progress("Choosing questions"), compiling_on_a_spare_core():
            found = fit(answers, method, must_connect=False)
            questions = next_questions(
                found, answers, count or 100, random, labels, ask_kind, random_share
            )
        for text in method.features.notes if method.features else ():
            note(f"Note: {text}")
    elif labels is not None:
        questions = first_questions(labels, ask_kind or reading.kind, count or 100, random)
    else:
        raise InputError("Name the answers so far, or --items for a first design.")
    if participants:
        table = person_lists(questions, first_person, participants, per_person, extras, random)
    else:
        table = questions_table(questions)
    write_tables({output: as_cells(table)})
    (kind,), at_random = questions.kinds, np.count_nonzero(questions.sampler == "random")
    note(
        f"Chose {counted(len(table), 'question')} about {len(questions.items):,} items"
        + (f" for {counted(participants, 'participant')}" if participants else "")
        + f", numbered from {first_person:,}" * bool(participants and first_person > 1)
        + f", {at_random:,} of them at random" * (not is_scale)
        + ". Keep the columns, and add `choice`"
        + (" for the more alike option or pair." if is_scale else ".")
    )
    if kind != TRIPLET:
        columns = ",".join(table.columns[bool(participants) :][: kind.width])
        note(f"To read that, pass --kind {kind} --columns {columns} --choice choice")
