"""nearer place"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from nearer.cli.options import Features, Model, output_to
from nearer.cli.read_options import with_read_options
from nearer.errors import InputError
from nearer.io.options import ReadOptions


@with_read_options
def command(
    reading: ReadOptions,
    model: Model,
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="Answers about the new items.")
    ] = None,
    features: Features = None,
    output: Annotated[
        Path | None, output_to("DIR", "Folder for the larger map. [default: NAME-placed]")
    ] = None,
) -> None:
    """Put new items on a saved map, from answers or features. No other item moves."""
    from nearer.cli.inputs import files_read, folder_after, origin_of, read_aloud
    from nearer.cli.terminal import note
    from nearer.data.labels import as_text, name_some
    from nearer.io.write.model_file import MODEL_NAME, model_path, read_model
    from nearer.io.write.participant_ids import id_writers, with_ids_beside
    from nearer.io.write.result_folder import (
        MODELS_IDS,
        check_folder,
        holds_more_than_a_map,
        model_writers,
        write_folder,
    )
    from nearer.report.wording import counted
    from nearer.workflow.placing import place_items

    files, features = files or [], features or []
    origin = origin_of([*files, *features, model], reading)
    folder = output or folder_after(origin, "placed")
    check_folder(folder, inputs=[model_path(model), *features, *files_read(files, reading)])
    if holds_more_than_a_map(folder):
        raise InputError(f"{folder} holds the results of a fit. Choose another folder.")
    saved = read_model(model)
    earlier = with_ids_beside(model, saved.fit)
    answers = read_aloud(files, replace(reading, usual_kinds=saved.fit.kinds)) if files else None
    fit, new, notes = place_items(earlier, answers, features or None, None)
    for text in notes:
        note(f"Note: {text}")
    summary = {
        "n_items": len(fit.map.items),
        "n_predicted_items": int(fit.is_predicted.sum()),
        "dimension": fit.dimension,
        "placed_items": list(map(as_text, new.tolist())),
        "training_accuracy": answers and fit.map.accuracy(answers),
    }
    writers = model_writers(saved._replace(fit=fit))
    writers |= {path.name: own for path, own in id_writers(folder / MODEL_NAME, fit).items()}
    written = write_folder(folder, summary, writers, [MODELS_IDS], origin)
    print(f"Placed {counted(len(new), 'new item')}: {name_some(new)}. The others have not moved.")
    if answers:
        print(f"The map now agrees with {summary['training_accuracy']:.1%} of these answers.")
    if count := int(fit.is_predicted.sum()):
        print(
            f"Features alone place {counted(count, 'item')}. embedding.csv marks those as "
            "predicted, each with the radius of its 95% region."
        )
    print(f"Wrote {', '.join(path.name for path in written)} to {folder}")
