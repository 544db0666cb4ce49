"""The private table beside a saved model, which turns its pseudonyms back into ids."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from nearer.errors import InputError
from nearer.io.formats.files import File
from nearer.io.spelling import from_cell
from nearer.io.write.atomic import Writer
from nearer.io.write.model_file import model_path
from nearer.io.write.result_folder import PARTICIPANTS_NAME, summary_in
from nearer.io.write.tidy import as_cells
from nearer.model.fit import Fit

_COLUMNS = ("participant", "pseudonym", "model")


def id_writers(model: Path, fit: Fit) -> dict[Path, Writer]:
    """Return what writes that table, if the model needs the ids in order to predict.

    Raise `InputError` if another file has its name.
    """
    if not fit.map.people or not fit.knows_participants:
        return {}
    if (path := _own_table(model)).exists() and not _rows_in(path, _COLUMNS):
        raise InputError(
            f"{path} is not from a saved model, and would be overwritten. Move it, or save under "
            "another name."
        )
    rows = [(own, fit.pseudonyms[own], _mark(fit)) for own in fit.map.people.names]
    return {path: as_cells(pl.DataFrame(rows, _COLUMNS, orient="row")).write_csv}


def with_ids_beside(model: Path, fit: Fit) -> Fit:
    """Return a loaded fit with its participants' ids, if their table lies beside the model."""
    if fit.knows_participants:
        return fit
    path = model_path(model)
    rows = [own for own in _rows_in(_own_table(path), _COLUMNS) if own["model"] == _mark(fit)]
    if not rows and summary_in(path.parent).get("training_loss", fit.loss) == fit.loss:
        rows = _rows_in(path.with_name(PARTICIPANTS_NAME), [*_COLUMNS[:2], "weight"])
        rows = rows if _has_weights_of(fit, rows) else []
    return (
        fit.with_ids({from_cell(own["participant"]): own["pseudonym"] for own in rows})
        if rows
        else fit
    )


def _mark(fit: Fit) -> str:
    """Return what tells a fit from any other, whose people may have the same pseudonyms."""
    return f"loss {fit.loss!r}"


def _own_table(model: Path) -> Path:
    return model.with_name(f"{model.name.removesuffix('.npz')}.{PARTICIPANTS_NAME}")


def _rows_in(table: Path, columns: Sequence[str]) -> list[dict[str, str]]:
    """Return the rows of a table that has these columns, or else none."""
    with suppress(OSError, ValueError, csv.Error):
        rows = list(csv.DictReader(io.StringIO(File.at(table).text()), restval=""))
        return rows if rows and set(columns) <= set(rows[0]) else []
    return []


def _has_weights_of(fit: Fit, rows: list[dict[str, str]]) -> bool:
    with suppress(KeyError, TypeError, ValueError):
        weights = {row["pseudonym"]: float(row["weight"]) for row in rows if row["weight"]}
        own = fit.details["participant_weights"]
        return weights.keys() == set(own) and all(abs(weights[at] - own[at]) < 1e-4 for at in own)
    return False
