"""nearer distances"""

from pathlib import Path

from nearer.cli.terminal import write_tables
from nearer.io.outputs.atomic import check_outputs
from nearer.io.outputs.model_file import read_model
from nearer.io.outputs.result_folder import results_beside
from nearer.io.outputs.tidy import as_cells
from nearer.report.distances import distance_table


def run(model: Path, nearest: int | None, output: Path | None) -> None:
    check_outputs([output] if output else [], results_beside(model))
    shown = read_model(model).fit.leading_map
    write_tables({output: as_cells(distance_table(shown.items, shown.points, nearest))})
