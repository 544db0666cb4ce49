"""nearer predict"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from nearer.cli.options import Model, OutputFile
from nearer.cli.read_options import with_read_options
from nearer.errors import InputError
from nearer.io.options import ReadOptions

_QUESTIONS = "A table with the columns anchor,a,b (or a,b,c for odd one out), or of answers."


@with_read_options
def command(
    reading: ReadOptions,
    model: Model,
    source: Annotated[Path, Argument(metavar="QUESTIONS", help=_QUESTIONS)],
    output: OutputFile = None,
) -> None:
    """Answer questions from a map, as CSV, with the probability of each answer."""
    from nearer.cli.inputs import files_read, read_aloud
    from nearer.cli.terminal import note, write_tables
    from nearer.data.labels import name_some
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.model_file import read_model
    from nearer.io.write.participant_ids import with_ids_beside
    from nearer.io.write.result_folder import results_beside
    from nearer.io.write.tidy import answers_table
    from nearer.model.choice_model import note_on_unknown
    from nearer.model.fit import EVERYONE_IS_NEW

    check_outputs([output], [*results_beside(model), *files_read([source], reading)])
    fit = with_ids_beside(model, read_model(model).fit)
    reading = replace(reading, may_be_unanswered=True, usual_kinds=fit.kinds)
    fitted, questions = fit.map, read_aloud([source], reading)
    unknown = fitted.unknown_items(questions)
    if len(unknown) == len(questions.items):
        raise InputError(
            f"None of the items in {source} is in the map: {name_some(unknown)}. "
            f"It has {name_some(fitted.items)}."
        )
    if len(unknown):
        note(f"Note: {note_on_unknown(unknown)}")
    whose = questions.participant if fitted.people else None
    if whose and not fit.knows_participants:
        note(f"Note: {EVERYONE_IS_NEW}")
    predicted = fitted.answer(replace(questions.bare(), participant=whose))
    probability = fitted.probabilities(predicted).max(axis=1)
    write_tables({output: answers_table(predicted).with_columns(probability=probability)})
    if questions.account and not questions.account.are_questions:
        note(f"The map agrees with {fitted.accuracy(questions):.1%} of the answers in {source}.")
