"""nearer convert"""

from nearer.cli.options import Files, OutputFile
from nearer.cli.read_options import with_read_options
from nearer.io.options import ReadOptions


@with_read_options
def command(reading: ReadOptions, files: Files, output: OutputFile = None) -> None:
    """Write answers as CSV in nearer's own layout, with an account of every row."""
    import numpy as np

    from nearer.cli.inputs import files_read, read_aloud
    from nearer.cli.terminal import note, write_tables
    from nearer.data.labels import name_some
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.tidy import answers_table

    check_outputs([output], files_read(files, reading))
    answers = read_aloud(files, reading)
    parts = answers.account.parts if answers.account else ()
    if unused := list(dict.fromkeys(name for part in parts for name in part.unused_columns)):
        note(
            f"Columns left out: {name_some(np.array(unused, object), 20)}. --keep COLUMN keeps one."
        )
    write_tables({output: answers_table(answers)})
