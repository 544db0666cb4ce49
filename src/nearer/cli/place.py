"""nearer place"""

from dataclasses import replace
from functools import partial
from pathlib import Path

from nearer.cli.inputs import files_read, name_after, read_aloud
from nearer.io.atomic import Writer
from nearer.io.model_file import MODEL_NAME, model_path, read_model, write_model
from nearer.io.options import ReadOptions
from nearer.io.result_folder import EMBEDDING_NAME, check_folder, write_folder
from nearer.io.tidy import points_table
from nearer.labels import as_text, name_some
from nearer.model.threads import thread_count
from nearer.report.analysis import EVERY_NAME
from nearer.report.summary import counted
from nearer.study.placing import place


def run(model: Path, sources: list[Path], options: ReadOptions, folder: Path | None) -> None:
    folder = folder or Path(f"{name_after(sources[0])}-placed")
    check_folder(folder, inputs=[model_path(model), *files_read(sources, options)])
    saved = read_model(model)
    answers = read_aloud(sources, replace(options, usual_kinds=saved.fit.kinds))[0]
    fit, new = place(saved.fit, answers, thread_count(None))
    summary = {
        "n_items": len(fit.map.items),
        "dimension": fit.dimension,
        "placed_items": list(map(as_text, new.tolist())),
        "training_accuracy": fit.map.accuracy(answers),
    }
    writers: dict[str, Writer] = {
        EMBEDDING_NAME: points_table(fit.map.items, fit.map.points).write_csv,
        MODEL_NAME: partial(write_model, saved._replace(fit=fit)),
    }
    written = write_folder(folder, summary, writers, EVERY_NAME)
    print(f"Placed {counted(len(new), 'new item')}: {name_some(new)}. The others have not moved.")
    print(f"The map now agrees with {summary['training_accuracy']:.1%} of these answers.")
    print(f"Wrote {', '.join(path.name for path in written)} to {folder}")
