"""nearer fit"""

import json
import re
from functools import partial
from pathlib import Path

from nearer import __version__
from nearer.answers import Answers
from nearer.cli.inputs import files_read, read_aloud
from nearer.cli.terminal import note, showing_progress
from nearer.errors import InputError
from nearer.io.atomic import Writer, check_outputs, write_atomically
from nearer.io.model_file import MODEL_NAME, SavedModel, read_model, write_model
from nearer.io.options import ReadOptions
from nearer.io.tidy import points_table
from nearer.report.summary import (
    how_far_to_trust,
    summarize,
    warning_of_chance,
    what_was_fitted,
    what_was_learned,
)
from nearer.report.swaps import describe_rival
from nearer.study import fitting
from nearer.study.assessment import assess
from nearer.study.methods import method_named
from nearer.study.orientation import better_reading, parts_to_check
from nearer.study.settings import settings_of


def run(
    sources: list[Path],
    options: ReadOptions,
    folder: Path | None,
    name: str,
    dimension: int | None,
    earlier: Path | None,
    seed: int,
) -> None:
    files = files_read(sources, options)
    stem = re.sub(r"(\.\w+)?\.(zip|gz)$|\.\w+$", "", sources[0].resolve().name, flags=re.IGNORECASE)
    folder = folder or Path(f"{stem}-map")
    outputs = [folder / file for file in ("embedding.csv", "summary.json", MODEL_NAME)]
    check_outputs(outputs, files)  # the earlier model may be replaced: that is an update
    start = read_model(earlier).fit.map if earlier else None
    answers, reading_notes = read_aloud(sources, options)
    if options.swap is None:
        _stop_if_swapped(answers, options)
    method = method_named(
        name, random_state=seed, **({"n_components": dimension} if dimension else {})
    )

    with showing_progress("Fitting all answers"):
        fit = fitting.fit(answers, method, start)
    with showing_progress("Fitting without the held-out answers"):
        assessment = assess(answers, method, fit)

    summary = summarize(answers, fit, assessment, name, is_chosen=dimension is None) | {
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
    for text in warning_of_chance(summary):
        print(text, flush=True)
    for text in fit.notes:
        note(f"Note: {text}")
    wrote = f"Wrote {', '.join(map(str, outputs))}"
    print(
        what_was_fitted(summary),
        *what_was_learned(summary),
        wrote,
        *how_far_to_trust(summary),
        sep="\n",
    )


def _stop_if_swapped(answers: Answers, options: ReadOptions) -> None:
    """Even a known tool's export says nothing of an instruction to pick the least alike."""
    with showing_progress("Checking the order of the columns"):
        suspects = [
            (source, part, rival)
            for source, part in parts_to_check(answers)
            if (rival := better_reading(part, may_rotate=options.choice is None))
        ]
    n_swapped = sum(len(part) for source, part, _ in suspects if source)
    if suspects:
        # Where only some of the tables are swapped, --swap would spoil the others.
        is_partial = 0 < n_swapped < 0.9 * len(answers)
        source, part, rival = next(each for each in suspects if each[0] or not is_partial)
        raise InputError(describe_rival(part, rival, source))
