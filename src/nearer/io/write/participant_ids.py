"""The private table beside a saved model, which turns its pseudonyms back into ids."""

import csv
import io
from contextlib import suppress
from pathlib import Path

import polars as pl

from nearer.io.formats.files import File
from nearer.io.spelling import from_cell
from nearer.io.write.atomic import Writer
from nearer.io.write.model_file import model_path
from nearer.io.write.result_folder import PARTICIPANTS_NAME, summary_in
from nearer.io.write.tidy import as_cells
from nearer.model.fit import Fit


def id_writers(model: Path, fit: Fit) -> dict[Path, Writer]:
    """Return what writes that table, if the model needs the ids in order to predict."""
    if not fit.map.people or not fit.knows_participants:
        return {}
    weights = fit.details["participant_weights"]
    rows = [(own, fit.pseudonyms[own], weight) for own, weight in weights.items()]
    table = pl.DataFrame(rows, ["participant", "pseudonym", "weight"], orient="row")
    return {_own_table(model): as_cells(table).write_csv}


def with_ids_beside(model: Path, fit: Fit) -> Fit:
    """Return a loaded fit with its participants' ids, if their table lies beside the model."""
    path = model_path(model)
    is_its_folder = summary_in(path.parent).get("training_loss", fit.loss) == fit.loss
    for table in [_own_table(path)] + [path.with_name(PARTICIPANTS_NAME)] * is_its_folder:
        fit = fit if fit.knows_participants else _with_ids_in(table, fit)
    return fit


def _own_table(model: Path) -> Path:
    return model.with_name(f"{model.stem}.{PARTICIPANTS_NAME}")


def _with_ids_in(table: Path, fit: Fit) -> Fit:
    with suppress(OSError, KeyError, TypeError, ValueError, csv.Error):
        rows = list(csv.DictReader(io.StringIO(File.at(table).text())))
        weights = {row["pseudonym"]: float(row["weight"]) for row in rows if row["weight"]}
        own = fit.details["participant_weights"]
        if weights.keys() == own.keys() and all(abs(weights[at] - own[at]) < 1e-4 for at in own):
            return fit.with_ids({from_cell(row["participant"]): row["pseudonym"] for row in rows})
    return fit
