"""nearer convert"""

from nearer.cli.options import Files, OutputFile
from nearer.cli.read_options import with_read_options
from nearer.io.options import ReadOptions


@with_read_options
def command(reading: ReadOptions, files: Files, output: OutputFile = None) -> None:
    """Write answers as CSV in nearer's own layout, with an account of every row."""
    from nearer.cli.inputs import files_read, read_aloud
    from nearer.cli.terminal import write_tables
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.tidy import answers_table

    check_outputs([output], files_read(files, reading))
    write_tables({output: answers_table(read_aloud(files, reading))})
