"""nearer scale"""

from pathlib import Path
from typing import Annotated

from typer import Option

from nearer.cli.options import Figures, Files, Levels, named, output_to
from nearer.cli.read_options import with_read_options
from nearer.io.options import ReadOptions


@with_read_options
def command(
    reading: ReadOptions,
    files: Files,
    output: Annotated[
        Path | None, output_to("DIR", "Folder for the results. [default: NAME-scale]")
    ] = None,
    levels: Levels = None,
    by: Annotated[str | None, named("COLUMN", "Fit a scale for each value of this column.")] = None,
    normalize: Annotated[
        bool, Option("--normalize", "--normalise", help="End each scale at 1, rather than use d′.")
    ] = False,
    figures: Figures = None,
) -> None:
    """Fit a difference scale (MLDS) to triads or quadruples. Writes scale.csv and scale.html."""
    from nearer.cli.inputs import files_read, folder_after, keeping, origin_of, read_aloud
    from nearer.cli.terminal import note
    from nearer.workflow.scaling import check_scale_folder, run_scaling

    origin, form = origin_of(files, reading), figures and figures.value
    folder = output or folder_after(origin, "scale")
    check_scale_folder(folder, form, [*files_read(files, reading), *filter(None, [levels])])
    found = run_scaling(read_aloud(files, keeping(reading, by)), levels, by, normalize, origin)
    written = found.save(folder, figures=form)
    for text in found.notes:
        note(f"Note: {text}")
    print(found)
    print(f"Wrote {', '.join(path.name for path in written)} to {folder}")
