"""nearer fit"""

import json
import warnings
from functools import partial
from pathlib import Path

from nearer import __version__
from nearer.cli.terminal import note, showing_progress
from nearer.errors import FitWarning
from nearer.io.atomic import Writer, check_outputs, write_atomically
from nearer.io.model_file import MODEL_NAME, SavedModel, write_model
from nearer.io.tidy import input_files, points_table, read
from nearer.report.summary import how_far_to_trust, summarize, what_was_fitted
from nearer.study import fitting
from nearer.study.assessment import assess
from nearer.study.methods import method_named
from nearer.study.settings import settings_of


def run(sources: list[Path], folder: Path | None, name: str, dimension: int, seed: int) -> None:
    files = input_files(sources)
    folder = folder or Path(f"{sources[0].absolute().stem}-map")
    outputs = [folder / file for file in ("embedding.csv", "summary.json", MODEL_NAME)]
    check_outputs(outputs, files)
    with warnings.catch_warnings(record=True) as about_the_files:
        warnings.simplefilter("always", FitWarning)
        answers = read(files)
    reading_notes = [str(warning.message) for warning in about_the_files]
    for text in reading_notes:
        note(f"Note: {text}")
    method = method_named(name, n_components=dimension, random_state=seed)

    with showing_progress("Fitting all answers"):
        fit = fitting.fit(answers, method)
    with showing_progress("Fitting without the held-out answers"):
        assessment = assess(answers, method, fit)

    summary = summarize(answers, fit, assessment, name) | {
        "notes": [*reading_notes, *fit.notes],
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
    wrote = f"Wrote {', '.join(map(str, outputs))}"
    print(what_was_fitted(summary), wrote, *how_far_to_trust(summary), sep="\n")
