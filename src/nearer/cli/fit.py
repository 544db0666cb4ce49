"""nearer fit"""

from pathlib import Path
from typing import NamedTuple

from nearer.answers import Answers
from nearer.cli.inputs import files_read, name_after, read_aloud
from nearer.cli.terminal import note, showing_progress
from nearer.errors import InputError
from nearer.io.options import ReadOptions
from nearer.io.outputs.model_file import read_model
from nearer.io.outputs.result_folder import check_folder
from nearer.labels import name_some
from nearer.report.analysis import Analysis, file_names
from nearer.report.summary import (
    how_far_to_trust,
    warning_of_chance,
    what_was_fitted,
    what_was_learned,
)
from nearer.report.swaps import describe_rival
from nearer.study import fitting
from nearer.study.findings import Findings
from nearer.study.methods import method_named
from nearer.study.orientation import better_reading, parts_to_check
from nearer.workers import Workers


class Outputs(NamedTuple):
    folder: Path | None
    report: bool
    figures: str | None
    images: Path | None


def run(
    sources: list[Path],
    options: ReadOptions,
    outputs: Outputs,
    name: str,
    dimension: int | None,
    earlier: Path | None,
    drop_flagged: bool,
    seed: int,
    workers: Workers,
) -> None:
    files, folder = (
        files_read(sources, options),
        outputs.folder or Path(f"{name_after(sources[0])}-map"),
    )
    check_folder(folder, inputs=files)  # the earlier model may be replaced: that is an update
    start = read_model(earlier).fit if earlier else None
    answers, notes = read_aloud(sources, options, workers)
    has_people = answers.participant is not None
    names = file_names(
        len(answers.items), has_people=has_people, report=outputs.report, figures=outputs.figures
    )
    check_folder(folder, names, files)
    pictures = _pictures(outputs.images, answers) if outputs.images else {}
    if options.swap is None:
        _stop_if_swapped(answers, options)
    method = method_named(
        name, random_state=seed, **({"n_components": dimension} if dimension else {})
    )

    with showing_progress("Fitting all answers"):
        findings = Findings(answers, method, fitting.fit(answers, method, start))
    with showing_progress("Fitting parts of them, to judge the map"):
        findings = findings.without_flagged() if drop_flagged else findings
        analysis = Analysis(findings, pictures, [file.name for file in files], notes)
        written = analysis.save(folder, report=outputs.report, figures=outputs.figures)

    summary = analysis.summary
    for text in warning_of_chance(summary):
        print(text, flush=True)
    for text in findings.fit.notes:
        note(f"Note: {text}")
    wrote = f"Wrote {', '.join(path.name for path in written)} to {folder}"
    print(
        what_was_fitted(summary),
        *what_was_learned(summary),
        wrote,
        *how_far_to_trust(summary),
        sep="\n",
    )


def _pictures(folder: Path, answers: Answers) -> dict[int, bytes]:
    from nearer.io.images import thumbnails

    pictures = thumbnails(folder, answers.items)
    if lacking := [item for item in range(len(answers.items)) if item not in pictures]:
        note(f"Note: {folder} has no image for {name_some(answers.items[lacking])}.")
    return pictures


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
