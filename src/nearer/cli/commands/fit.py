"""nearer fit"""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from nearer.cli.options import (
    By,
    Features,
    Figures,
    Files,
    Images,
    RandomSeed,
    Scheduler,
    named,
    number,
    output_to,
)
from nearer.cli.read_options import with_read_options
from nearer.data.conventions import MAX_FAILED_CHECKS
from nearer.engine.workers import workers_at
from nearer.io.options import ReadOptions
from nearer.methods.registry import METHODS, method_named

MethodName = StrEnum("MethodName", {name: name for name in METHODS})  # type: ignore[misc]


@with_read_options
def command(
    reading: ReadOptions,
    files: Files,
    output: Annotated[
        Path | None, output_to("DIR", "Folder for the results. [default: NAME-map]")
    ] = None,
    features: Features = None,
    by: By = None,
    attributes: Annotated[
        Path | None, named("FILE", "Numbers or categories of the items, to interpret the map by.")
    ] = None,
    method: Annotated[MethodName, Option(case_sensitive=False, help="How to fit.")] = MethodName[
        "auto"
    ],
    dim: Annotated[int | None, number("Dimensions. [default: auto chooses; others 2]")] = None,
    init: Annotated[
        Path | None, named("MODEL", "Start from an earlier model or its folder.")
    ] = None,
    drop_flagged: Annotated[
        bool, Option("--drop-flagged", help="Refit without the participants who are flagged.")
    ] = False,
    max_failed_checks: Annotated[
        float,
        Option(min=0, max=1, metavar="SHARE", help="Flag those who fail more attention checks."),
    ] = MAX_FAILED_CHECKS,
    report: Annotated[bool, Option(help="Write report.html and the tables of distances.")] = True,
    images: Images = None,
    figures: Figures = None,
    seed: RandomSeed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Fit a map to answers. Writes report.html, embedding.csv, the model and more."""
    import numpy as np

    from nearer.cli.inputs import (
        files_read,
        folder_after,
        keeping,
        materials,
        origin_of,
        read_aloud,
    )
    from nearer.cli.terminal import note, showing_progress
    from nearer.data.labels import name_some, positions
    from nearer.io.write.model_file import read_model
    from nearer.io.write.result_folder import check_folder
    from nearer.methods.bayesian.precompiling import compiling_on_a_spare_core
    from nearer.report import summary as words
    from nearer.workflow.features import STARTED_WITH_FEATURES, with_features
    from nearer.workflow.file_names import file_names
    from nearer.workflow.study import item_pictures, run_study

    own, images = materials(files, features, images)
    features = own if method_named(method.value).takes_features else features
    inputs = [*files_read(files, reading), *(features or ()), *filter(None, [attributes])]
    origin = origin_of(files, reading)
    folder = output or folder_after(origin, "map", update=init)
    check_folder(folder, inputs=inputs)  # the earlier model may be replaced: that is an update
    start, form = read_model(init).fit if init else None, figures and figures.value
    chosen = method_named(method.value, random_state=seed, **({"n_components": dim} if dim else {}))
    with workers_at(scheduler) as workers:
        answers = read_aloud(files, keeping(reading, by), workers)
        names = file_names(
            answers,
            len(answers.items),
            report=report,
            figures=form,
            compares=by is not None,
            has_attributes=attributes is not None,
            is_sparse=method.value == "sparse",
        )
        check_folder(folder, names, inputs)
        if start and start.features and not features:
            note(f"Note: {STARTED_WITH_FEATURES}")
        chosen = with_features(chosen, features or None, answers)
        pictures = item_pictures(images, answers.items, chosen)
        lacking = answers.items[positions(answers.items, np.array(list(pictures), object)) < 0]
        if images and len(lacking):
            note(f"Note: {images} has no image for {name_some(lacking)}.")
        with showing_progress(), compiling_on_a_spare_core():
            analysis = run_study(
                answers,
                chosen,
                start,
                drop_flagged,
                pictures,
                origin,
                None,
                max_failed_checks,
                measures_saving=report,
                for_report=report,
                by=by,
                attributes=attributes,
            )
            written = analysis.save(folder, report=report, figures=form)

    summary = analysis.summary
    for text in words.warning_of_chance(summary):
        print(text, flush=True)
    for text in analysis.findings.notes:
        note(f"Note: {text}")
    print(words.what_was_fitted(summary), *words.what_was_learned(summary), sep="\n")
    if images and not features and chosen.takes_features:
        note(
            "Tip: features of the pictures often save half to three quarters of the answers. Run "
            f"`nearer features {shlex.quote(str(images))} -o features.csv`, and fit with "
            "--features features.csv."
        )
    print(f"Wrote {', '.join(path.name for path in written)} to {folder}")
    print(*words.how_far_to_trust(summary), sep="\n")
