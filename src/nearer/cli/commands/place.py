"""nearer place"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from nearer.cli.options import Files, Model, output_to
from nearer.cli.read_options import with_read_options
from nearer.errors import InputError
from nearer.io.options import ReadOptions


@with_read_options
def command(
    reading: ReadOptions,
    model: Model,
    files: Files,
    output: Annotated[
        Path | None, output_to("DIR", "Folder for the larger map. [default: NAME-placed]")
    ] = None,
) -> None:
    """Put new items on a saved map, from answers about them. No other item moves."""
    from nearer.cli.inputs import files_read, folder_after, origin_of, read_aloud
    from nearer.data.labels import as_text, name_some
    from nearer.io.write.model_file import model_path, read_model
    from nearer.io.write.result_folder import check_folder, holds_more_than_a_map, write_folder
    from nearer.methods.placing import place
    from nearer.report.summary import counted

    origin = origin_of([*files, model], reading)
    folder = output or folder_after(origin, "placed")
    check_folder(folder, inputs=[model_path(model), *files_read(files, reading)])
    if holds_more_than_a_map(folder):
        raise InputError(f"{folder} holds the results of a fit. Choose another folder.")
    saved = read_model(model)
    answers = read_aloud(files, replace(reading, usual_kinds=saved.fit.kinds))
    fit, new = place(saved.fit, answers, None)
    summary = {
        "n_items": len(fit.map.items),
        "dimension": fit.dimension,
        "placed_items": list(map(as_text, new.tolist())),
        "training_accuracy": fit.map.accuracy(answers),
    }
    written = write_folder(folder, saved._replace(fit=fit), summary, {}, (), origin)
    print(f"Placed {counted(len(new), 'new item')}: {name_some(new)}. The others have not moved.")
    print(f"The map now agrees with {summary['training_accuracy']:.1%} of these answers.")
    print(f"Wrote {', '.join(path.name for path in written)} to {folder}")
