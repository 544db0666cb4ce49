"""nearer convert"""

from pathlib import Path

from nearer.cli.inputs import files_read, read_aloud
from nearer.cli.terminal import write_tables
from nearer.io.options import ReadOptions
from nearer.io.outputs.atomic import check_outputs
from nearer.io.outputs.tidy import answers_table


def run(sources: list[Path], options: ReadOptions, output: Path | None) -> None:
    check_outputs([output] if output else [], files_read(sources, options))
    write_tables({output: answers_table(read_aloud(sources, options)[0])})
