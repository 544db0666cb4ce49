"""nearer fit"""

import json
from functools import partial
from pathlib import Path
from typing import Any

from nearer import __version__
from nearer.cli.terminal import note, showing_progress
from nearer.io.atomic import Writer, check_outputs, write_atomically
from nearer.io.model_file import MODEL_NAME, SavedModel, write_model
from nearer.io.tidy import input_files, points_table, read
from nearer.study import fitting
from nearer.study.methods import method_named
from nearer.study.settings import settings_of


def run(sources: list[Path], folder: Path | None, name: str, dimension: int, seed: int) -> None:
    files = input_files(sources)
    folder = folder or Path(f"{sources[0].absolute().stem}-map")
    outputs = [folder / file for file in ("embedding.csv", "summary.json", MODEL_NAME)]
    check_outputs(outputs, files)
    answers = read(files)
    method = method_named(name, n_components=dimension, random_state=seed)

    with showing_progress("Fitting all answers"):
        fit = fitting.fit(answers, method)
    with showing_progress("Fitting without the held-out answers"):
        accuracy, n_held_out = fitting.held_out_accuracy(answers, method) or (None, 0)

    people = None if answers.participant is None else len(set(answers.participant) - {None})
    summary = {
        "n_items": len(answers.items),
        "n_answers": len(answers),
        "n_participants": people,
        "method": name,
        "dimension": dimension,
        "holdout_accuracy": accuracy,
        "n_holdout": n_held_out,
        "training_accuracy": fit.map.accuracy(answers),
        "training_loss": fit.loss,
        "converged": fit.converged,
        "n_iterations": fit.n_iterations,
        "radius": fit.radius,
        "duality_gap": fit.duality_gap,
        "notes": fit.notes,
        "files": [file.name for file in files],
        "seed": seed,
        "nearer_version": __version__,
    }
    writers: list[Writer] = [
        points_table(fit.map.items, fit.map.points).write_csv,
        lambda file: file.write(f"{json.dumps(summary, indent=2)}\n".encode()),
        partial(write_model, SavedModel(method.name, settings_of(method), fit)),
    ]
    write_atomically(dict(zip(outputs, writers, strict=True)))
    for text in fit.notes:
        note(f"Note: {text}")
    print(_in_words(summary), f"Wrote {', '.join(map(str, outputs))}", sep="\n")


def _in_words(summary: dict[str, Any]) -> str:
    dimension, people = summary["dimension"], summary["n_participants"]
    fitted = (
        f"Mapped {summary['n_items']:,} items in {_counted(dimension, 'dimension')} from "
        f"{_counted(summary['n_answers'], 'answer')}"
        + (f" by {_counted(people, 'participant')}" if people else "")
        + f" (method {summary['method']})."
    )
    if summary["holdout_accuracy"] is None:
        return f"{fitted}\nHeld-out accuracy: not measured, as too few answers can be set aside."
    return (
        f"{fitted}\nHeld-out accuracy: {summary['holdout_accuracy']:.1%} on "
        f"{summary['n_holdout']:,} answers kept out of a second fit (chance is 50%)."
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
