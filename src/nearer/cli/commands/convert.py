"""nearer convert"""

from nearer.cli.options import Files, OutputFile
from nearer.cli.read_options import with_read_options
from nearer.io.options import ReadOptions


@with_read_options
def command(reading: ReadOptions, files: Files, output: OutputFile = None) -> None:
    """Write answers as CSV in nearer's own layout, with an account of every row."""
    from nearer.cli.inputs import files_read, read_aloud
    from nearer.cli.terminal import note, write_tables
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.tidy import answers_table
    from nearer.report.wording import counted

    check_outputs([output], files_read(files, reading))
    answers = read_aloud(files, reading)
    parts = answers.account.parts if answers.account else ()
    if count := max((part.n_unused_columns for part in parts), default=0):
        note(f"Left out {counted(count, 'other column')}. --keep COLUMN keeps one.")
    write_tables({output: answers_table(answers)})
