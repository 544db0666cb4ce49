"""nearer predict"""

from dataclasses import replace
from pathlib import Path

from nearer.answers import Answers
from nearer.cli.inputs import files_read, read_aloud
from nearer.cli.terminal import note, write_tables
from nearer.errors import InputError
from nearer.io.options import ReadOptions
from nearer.io.outputs.atomic import check_outputs
from nearer.io.outputs.model_file import read_model
from nearer.io.outputs.result_folder import results_beside
from nearer.io.outputs.tidy import answers_table
from nearer.labels import name_some
from nearer.study.notes import note_on_unknown


def run(model: Path, source: Path, options: ReadOptions, output: Path | None) -> None:
    check_outputs(
        [output] if output else [], [*results_beside(model), *files_read([source], options)]
    )
    fit = read_model(model).fit
    options = replace(options, may_be_unanswered=True, usual_kinds=fit.kinds)
    fitted, questions = fit.map, read_aloud([source], options)[0]
    unknown = fitted.unknown_items(questions)
    if len(unknown) == len(questions.items):
        raise InputError(
            f"None of the items in {source} is in the map: {name_some(unknown)}. "
            f"It has {name_some(fitted.items)}."
        )
    if len(unknown):
        note(f"Note: {note_on_unknown(unknown)}")
    bare = Answers(
        questions.items, questions.rows, kinds=questions.kinds, kind_of=questions.kind_of
    )
    predicted = fitted.answer(bare)
    probability = fitted.probabilities(predicted).max(axis=1)
    write_tables({output: answers_table(predicted).with_columns(probability=probability)})
    if questions.account and not questions.account.are_questions:
        note(f"The map agrees with {fitted.accuracy(questions):.1%} of the answers in {source}.")
