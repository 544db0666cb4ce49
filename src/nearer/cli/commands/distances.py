"""nearer distances"""

from typing import Annotated

from nearer.cli.options import Model, OutputFile, number


def command(
    model: Model,
    nearest: Annotated[int | None, number("Only each item's N nearest neighbours.")] = None,
    output: OutputFile = None,
) -> None:
    """Write a map's distances as CSV."""
    from nearer.analysis.distances import distance_table
    from nearer.cli.terminal import write_tables
    from nearer.io.write.atomic import check_outputs
    from nearer.io.write.model_file import read_model
    from nearer.io.write.result_folder import results_beside
    from nearer.io.write.tidy import as_cells

    check_outputs([output], results_beside(model))
    write_tables({output: as_cells(distance_table(read_model(model).fit, nearest))})
