"""nearer predict"""

from pathlib import Path

from nearer.cli.terminal import note, write_tables
from nearer.errors import InputError
from nearer.io.atomic import check_outputs
from nearer.io.model_file import MODEL_NAME, read_model
from nearer.io.tidy import answers_table, read_questions
from nearer.labels import name_some
from nearer.study.notes import note_on_unknown


def run(model: Path, source: Path, output: Path | None) -> None:
    model = model / MODEL_NAME if model.is_dir() else model
    check_outputs([output] if output else [], [model, source])
    fitted = read_model(model).fit.map
    questions, is_answered = read_questions(source)
    unknown = fitted.unknown_items(questions)
    if len(unknown) == len(questions.items):
        raise InputError(
            f"None of the items in {source} is in the map: {name_some(unknown)}. "
            f"It has {name_some(fitted.items)}."
        )
    if len(unknown):
        note(f"Note: {note_on_unknown(unknown)}")
    margins = fitted.margins(questions)
    table = answers_table(questions.items, questions.reordered(margins >= 0).rows)
    write_tables({output: table.with_columns(probability=fitted.probabilities(abs(margins))[:, 0])})
    if is_answered:
        note(f"The map agrees with {fitted.accuracy(questions):.1%} of the answers in {source}.")
