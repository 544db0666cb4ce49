"""model.npz: a fit and its settings, as plain arrays and JSON. It holds no pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from nearer.data.kinds import kind_named
from nearer.data.labels import as_text
from nearer.errors import InputError
from nearer.io.write.feature_arrays import packed, unpacked
from nearer.model import formulas
from nearer.model.choice_model import Map
from nearer.model.fit import DimensionCurve, Fit
from nearer.model.losses import Loss
from nearer.model.people import People
from nearer.model.sparse_dimensions import SparseDimensions
from nearer.model.transforms import Transform
from nearer.runtime.version import __version__

FORMAT_VERSION = 2
MODEL_NAME = "model.npz"

_TRANSFORMS = {
    "power": formulas.POWER,
    "linear": formulas.LINEAR,
    "log": formulas.LOGARITHMIC,
    "root": formulas.ROOT,
}
_LINKS = {"logistic": formulas.LOGISTIC, "table": formulas.TABULATED}
_RECORD = ("dimension", "loss", "stress", "n_iterations", "converged", "knows_participants")
_FEATURES = "features."  # begins the names of those arrays
_AXIS_WEIGHTS, _SHARPNESS = "people.weights", "people.sharpness"
_SPARSE = "sparse_weights"
_OWN_LINK = "table"  # stands for a user's function, which is saved as its table


class SavedModel(NamedTuple):
    """What model.npz holds: a method's name, its settings, and its fit."""

    method: str
    settings: dict[str, Any]
    fit: Fit


def write_model(model: SavedModel, file: BinaryIO) -> None:
    """Write a model in the current format, without participants' ids."""
    fit, transform, link = model.fit.without_ids(), model.fit.map.transform, model.fit.map.link
    header = {
        "format_version": FORMAT_VERSION,
        "nearer_version": __version__,
        "method": model.method,
        "settings": {name: _plain(value) for name, value in model.settings.items()},
        "items": fit.map.items.tolist(),
        "transform": [_name_of(transform.kind, _TRANSFORMS), *transform[1:]],
        "link": [_name_of(link.kind, _LINKS), link.unit, link.width, link.lapse],
        "notes": fit.notes,
        "steps": fit.steps,
        "details": fit.plain_details,
        "kinds": list(map(str, fit.kinds)),
        **{name: getattr(fit, name) for name in _RECORD},
    }
    arrays: dict[str, Any] = {"embedding": fit.map.points, "link_table": link.cubics}
    arrays |= fit.item_details
    if people := fit.map.people:
        header["people"] = people.names
        arrays |= {_AXIS_WEIGHTS: people.weights, _SHARPNESS: people.sharpness}
    if fit.map.sparse:
        arrays[_SPARSE] = fit.map.embedding
    if fit.features:
        header["features"], own = packed(fit.features, fit.map.items)
        arrays |= {_FEATURES + name: array for name, array in own.items()}
    np.savez(file, header=json.dumps(header, default=_plain).encode(), **arrays)


def model_path(path: Path) -> Path:
    """Return the model file that a path to it, or to its folder, stands for."""
    return path / MODEL_NAME if path.is_dir() else path


def read_model(path: Path) -> SavedModel:
    """Open a model of any released format, or raise `InputError`."""
    path = model_path(path)
    with path.open("rb") as file:
        if path.suffix.lower() == ".csv":
            raise InputError(
                f"{path} is a table, not a nearer model, which also holds how people choose. Give "
                f"the folder of results, or the {MODEL_NAME} in it."
            )
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].item())
                if header["format_version"] > FORMAT_VERSION:
                    raise InputError(
                        f"{path} was saved by a newer nearer ({header['nearer_version']!r}, format "
                        f"{header['format_version']}). Upgrade nearer to open it."
                    )
                return _assemble(header, archive)
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError) as error:
            raise InputError(f"{path} is damaged, or is not a nearer model.") from error


def _assemble(header: dict[str, Any], arrays: Mapping[str, Any]) -> SavedModel:
    labels, points = header["items"], arrays["embedding"]
    if points.ndim != 2 or len(points) != len(labels) or not points.size:
        raise ValueError("its items and its embedding do not match")
    if header["format_version"] < 1 or np.isinf(points).any() or len(set(labels)) < len(labels):
        raise ValueError("no fit gives these values")
    items = np.array(labels, object if isinstance(labels[0], str) else None)
    transform_name, *constants = header["transform"]
    link_name, unit, width, lapse = header["link"]
    link = Loss(_LINKS[link_name], unit, width, arrays["link_table"], lapse)
    if header["format_version"] == 1:
        header = _from_version_1(header, points.shape[1])
    further = {name: arrays[name] for name in set(arrays) - {"header", "embedding", "link_table"}}
    own = {
        name.removeprefix(_FEATURES): further.pop(name)
        for name in list(further)
        if name.startswith(_FEATURES)
    }
    people = None
    if names := tuple(header.get("people", ())):
        weights = further.pop(_AXIS_WEIGHTS).reshape(len(names), points.shape[1])
        people = People(names, weights, further.pop(_SHARPNESS).reshape(len(names)), False)
    sparse = None
    if _SPARSE in further:
        sparse = SparseDimensions(items, further.pop(_SPARSE).reshape(len(items), -1))
    transform = Transform(_TRANSFORMS[transform_name], *constants)
    fit = Fit(
        Map(items, points, transform, link, people, sparse),
        notes=tuple(header["notes"]),
        kinds=tuple(map(kind_named, header["kinds"])),
        steps=tuple(header["steps"]),
        details=header["details"] | further,
        features=unpacked(header["features"], own, items, points) if own else None,
        **{name: header[name] for name in _RECORD},
    )
    settings = dict(header["settings"])
    if settings.get("loss") == _OWN_LINK:
        settings["loss"] = link
    return SavedModel(header["method"], settings, fit)


def _from_version_1(header: dict[str, Any], width: int) -> dict[str, Any]:
    """Return the header as version 2 has it. Version 1 recorded no steps."""
    curve = header["curve"] and DimensionCurve(*header["curve"])
    dimension = curve.dimension if curve and curve.is_binding else width
    details = {name: header[name] for name in ("radius", "duality_gap", "participant_weights")}
    if curve:
        power, lapse = header["transform"][3], header["link"][3]
        details |= {"dimension_curve": curve._asdict(), "power": power, "lapse": lapse}
    step = (
        f"The map, of dimension {dimension}, was fitted by the method '{header['method']}' of "
        f"nearer {header['nearer_version']}."
    )
    return header | {
        "dimension": dimension,
        "steps": [step],
        "details": details,
        "knows_participants": True,
    }


def _name_of(kind: int, names: dict[str, int]) -> str:
    return next(name for name in names if names[name] == kind)


def _plain(setting: Any) -> Any:
    if isinstance(setting, Mapping):  # JSON takes no NumPy numbers as keys
        return {as_text(key): _plain(value) for key, value in setting.items()}
    if isinstance(setting, np.generic):
        return setting.item()
    if isinstance(setting, np.random.RandomState | np.random.Generator):
        return None  # its state has moved on, so it could not repeat the fit anyway
    return _OWN_LINK if callable(setting) else setting
