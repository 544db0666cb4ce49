"""nearer features"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from nearer.cli.options import OutputFile, named
from nearer.networks.defaults import PICTURE_MODEL, TEXT_MODEL

_SOURCE = "A folder of pictures, or a file with a word or sentence on each line."
_MODEL = f"On Hugging Face, or a folder. [default: {PICTURE_MODEL} or {TEXT_MODEL}]"
_LAYERS = "A layer to give as a block, from 1, or `output`; may be repeated. [default: several]"


def command(
    source: Annotated[Path, Argument(metavar="DIR|FILE", help=_SOURCE)],
    model: Annotated[str | None, named("NAME", _MODEL)] = None,
    layer: Annotated[list[str] | None, named("N", _LAYERS)] = None,
    output: OutputFile = None,
) -> None:
    """Describe pictures or texts by a pretrained network, as a CSV for --features."""
    from nearer.cli.terminal import note, refuse_other_formats, showing_status, write_tables
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.tidy import as_cells
    from nearer.networks.extraction import Listener, extract

    check_outputs([output], [source])
    refuse_other_formats([output])
    with showing_status() as show:
        table = extract(
            source, model, layer, Listener(note, lambda text: note(f"Note: {text}"), show)
        )
    write_tables({output: as_cells(table)})
    blocks = dict.fromkeys(name.partition(":")[0] for name in table.columns[1:])
    note(f"Wrote {table.width - 1:,} features of {len(table):,} items: {', '.join(blocks)}.")
