"""The tables in a file of named arrays. Arrays with the same number of rows belong together."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nearer.io.formats.codebook import spelled
from nearer.io.formats.frames import array_sheet, as_series, table_of_columns
from nearer.io.formats.sheets import Sheet, grid_sheet, numbered, sheet_of

Arrays = Mapping[str, NDArray[Any]]

_COLUMN_NAMES = re.compile("col|header|field", re.IGNORECASE)


def sheets_of_variables(source: str, arrays: Arrays) -> list[Sheet]:
    """Return a sheet for each matrix and record array, or if none could do, for the vectors."""
    vectors = {
        name: array.ravel()
        for name, array in arrays.items()
        if name and array.size > 1 and array.size in array.shape and not array.dtype.names
    }
    matrices = {
        name: array
        for name, array in arrays.items()
        if array.size and array.ndim == 2 and not array.dtype.names
    }
    sheets = [
        _matrix_sheet(source, name, matrices, vectors)._replace(
            is_minor=name in vectors or not _holds_ids(array)
        )
        for name, array in matrices.items()
    ] + [
        array_sheet(array, source, name)
        for name, array in arrays.items()
        if array.size and array.ndim == 1 and array.dtype.names
    ]
    if all(sheet.is_minor for sheet in sheets):
        return _vector_sheets(source, vectors) or sheets
    return sheets


def _matrix_sheet(source: str, name: str, matrices: Arrays, vectors: Arrays) -> Sheet:
    """Return a matrix's columns, and then those of the other arrays that are as long."""
    array = matrices[name]
    texts = {
        key: [cell.strip() for cell in own.tolist()]
        for key, own in vectors.items()
        if own.dtype.kind in "UO" and all(isinstance(cell, str) for cell in own)
    }
    beside = {key: own for key, own in vectors.items() if len(own) == len(array) and key != name}
    others = {
        key: own
        for key, own in matrices.items()
        if len(own) == len(array) and key not in (name, *vectors)
    }
    if not (beside or others) and any(isinstance(cell, str) for cell in array[0]):
        cells = pl.DataFrame([spelled(as_series(column)) for column in array.T])
        return grid_sheet(cells, f"{name!r} in {source}" if name else source, name)

    def names_of(key: str, width: int) -> list[str]:
        return [f"{_short(key)} {number}" for number in numbered(width)]

    width = array.shape[1]
    given = [own for key, own in texts.items() if len(own) == width and _COLUMN_NAMES.search(key)]
    names = given[0] if given else names_of(name, width) if beside or others else numbered(width)
    columns = dict(_as_in_cblearn({_short(key): own for key, own in beside.items()}))
    spare = {
        own: column
        for key, matrix in others.items()
        for own, column in zip(names_of(key, matrix.shape[1]), matrix.T, strict=True)
    }
    table = table_of_columns(
        [*array.T, *columns.values(), *spare.values()], [*names, *columns, *spare], source, name
    )
    table.n_spare, table.name_lists = len(spare), texts
    return sheet_of(table, has_header=False, name=name)


def _as_in_cblearn(vectors: Arrays) -> Arrays:
    """In a `y`, 1 is the first option and 0 the second. A signed one also counts repeats."""
    if "y" not in vectors:
        return vectors
    y = as_series(vectors["y"]).cast(pl.Float64, strict=False).to_numpy()
    if np.isin(y, (0, 1)).all():
        return {**vectors, "y": y == 1}
    if y.min() < 0 and np.abs(y).max() > 1:
        return {**vectors, "y": np.sign(y), "count": np.abs(y).clip(1)}
    return vectors


def _vector_sheets(source: str, vectors: Arrays) -> list[Sheet]:
    by_length = defaultdict(list)
    for name, vector in vectors.items():
        by_length[len(vector)].append(name)
    return [
        sheet_of(
            table_of_columns([vectors[own] for own in names], list(map(_short, names)), source, ""),
            has_header=True,
            name=names[0],
        )
        for names in by_length.values()
        if len(names) >= 3
    ]


def _short(name: str) -> str:
    """Return the name of a struct's field without that of the struct."""
    return name.rpartition(".")[2]


def _holds_ids(array: NDArray[Any]) -> bool:
    """Coordinates that were saved beside the answers are not whole numbers."""
    if array.dtype.kind != "f":
        return array.shape[1] >= 3
    return bool((np.isnan(array) | (array == np.floor(array))).all(axis=0).sum() >= 3)
