"""nearer score"""

from pathlib import Path
from typing import Annotated

from nearer.cli.options import Files, RandomSeed, named, output_to
from nearer.cli.read_options import with_read_options
from nearer.io.options import ReadOptions

_FEATURES = "An embedding: a table of features, or any tool's embedding.csv; may be repeated."


@with_read_options
def command(
    reading: ReadOptions,
    files: Files,
    features: Annotated[list[Path], named("FILE", _FEATURES)],
    seed: RandomSeed = 0,
    output: Annotated[Path | None, output_to("FILE", "Also write the table as CSV.")] = None,
) -> None:
    """Rank embeddings of the items by how well they predict the answers."""
    import numpy as np

    from nearer.cli.inputs import files_read, read_aloud
    from nearer.cli.terminal import note, showing_progress, write_tables
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.tidy import as_cells
    from nearer.report.scores import scores_in_words
    from nearer.workflow.scoring import score_tables

    check_outputs([output], [*files_read(files, reading), *features])
    answers = read_aloud(files, reading)
    with showing_progress("Scoring"):
        table, notes = score_tables(features, answers, np.random.default_rng(seed))
    for text in notes:
        note(f"Note: {text}")
    if output:
        write_tables({output: as_cells(table)})
    print(scores_in_words(table))
