"""nearer place"""

from dataclasses import replace
from pathlib import Path

from nearer.cli.inputs import files_read, name_after, read_aloud
from nearer.errors import InputError
from nearer.io.options import ReadOptions
from nearer.io.outputs.model_file import model_path, read_model
from nearer.io.outputs.result_folder import (
    check_folder,
    holds_more_than_a_map,
    write_folder,
)
from nearer.labels import as_text, name_some
from nearer.model.threads import thread_count
from nearer.report.summary import counted
from nearer.study.placing import place


def run(model: Path, sources: list[Path], options: ReadOptions, folder: Path | None) -> None:
    folder = folder or Path(f"{name_after(sources[0])}-placed")
    check_folder(folder, inputs=[model_path(model), *files_read(sources, options)])
    if holds_more_than_a_map(folder):
        raise InputError(f"{folder} holds the results of a fit. Choose another folder.")
    saved = read_model(model)
    answers = read_aloud(sources, replace(options, usual_kinds=saved.fit.kinds))[0]
    fit, new = place(saved.fit, answers, thread_count(None))
    summary = {
        "n_items": len(fit.map.items),
        "dimension": fit.dimension,
        "placed_items": list(map(as_text, new.tolist())),
        "training_accuracy": fit.map.accuracy(answers),
    }
    written = write_folder(folder, saved._replace(fit=fit), summary, {})
    print(f"Placed {counted(len(new), 'new item')}: {name_some(new)}. The others have not moved.")
    print(f"The map now agrees with {summary['training_accuracy']:.1%} of these answers.")
    print(f"Wrote {', '.join(path.name for path in written)} to {folder}")
