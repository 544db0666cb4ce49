"""A `FeatureModel` as the plain values and arrays that model.npz holds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.data.labels import Labels, positions
from nearer.model.feature_model import FeatureModel, Projection, Scaling

_ARRAYS = "coefficients", "coefficient_doubt", "factors", "residuals", "is_predicted"


def packed(model: FeatureModel, items: Labels) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Return what JSON can hold of the model, and its arrays. `items` are those of its map."""
    header = {
        "blocks": [{"name": own.name, "columns": own.columns} for own in model.scalings],
        "radius": model.radius,
    }
    return header, {
        "rows": positions(model.items, items),
        "scalings": np.hstack([own[2:] for own in model.scalings]),
        **model.projection._asdict(),
        **{name: getattr(model, name) for name in _ARRAYS},
    }


def unpacked(
    header: Mapping[str, Any], arrays: Mapping[str, Any], items: Labels, points: NDArray[Any]
) -> FeatureModel:
    """Undo `packed`, or raise `ValueError` if the parts do not suit one another or the map."""
    blocks, rows = header["blocks"], arrays["rows"]
    widths = np.array([len(block["columns"]) for block in blocks])
    rank, width = arrays["coefficients"].shape
    shapes = {
        "scalings": (4, widths.sum()),
        **dict.fromkeys(("residuals", "is_predicted"), rows.shape),
        "loadings": (widths @ (arrays["weights"] > 0), rank),
        "centre": (rank,),
        "coefficient_doubt": (rank, rank),
        "factors": (len(rows), rank),
    }
    is_within = width <= points.shape[1] and np.isin(rows, range(len(items))).all()
    if not is_within or any(arrays[name].shape != shape for name, shape in shapes.items()):
        raise ValueError("its features and its embedding do not match")
    scalings = np.hsplit(arrays["scalings"], widths.cumsum()[:-1])
    return FeatureModel(
        tuple(
            Scaling(block["name"], tuple(block["columns"]), *own)
            for block, own in zip(blocks, scalings, strict=True)
        ),
        Projection(*(arrays[name] for name in Projection._fields)),
        radius=header["radius"],
        items=items[rows],
        **{name: arrays[name] for name in _ARRAYS},
    )
