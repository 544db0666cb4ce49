"""NumPy's and MATLAB's files."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError
from nearer.io.formats.files import File, opening, refuse_oversized, refuse_oversized_zip
from nearer.io.formats.frames import array_sheet
from nearer.io.formats.sheets import Sheet


def numpy_sheets(file: File) -> list[Sheet]:
    """Return a sheet for each matrix in a .npy or .npz file."""
    with opening(file, "a NumPy array of numbers or text", MemoryError), file.open() as stream:
        if file.suffix == ".npy":
            return _sheets(file, {"": np.lib.format.read_array(stream, allow_pickle=False)})
        refuse_oversized_zip(file)
        return _sheets(file, dict(np.lib.npyio.NpzFile(stream, allow_pickle=False)))


def matlab_sheets(file: File) -> list[Sheet]:
    """Return a sheet for each matrix in a .mat file, also within a struct."""
    from scipy.io import matlab

    faults = matlab.MatReadError, OSError, TypeError, IndexError
    with opening(file, "a MATLAB file", *faults), file.open() as stream:
        if matlab.matfile_version(stream)[0] == 2:
            raise InputError(f"{file.source} is in MATLAB's format 7.3. Save it with '-v7'.")
        n_values = sum(math.prod(shape) for _, shape, _ in matlab.whosmat(stream))
        refuse_oversized(file, n_values, len(file.view()))
        variables = matlab.loadmat(stream)
    return _sheets(file, dict(_matrices(variables.items())))


def _matrices(variables: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, value in variables:
        if type(value) is not np.ndarray:
            continue
        if not value.dtype.names:
            yield name, np.frompyfunc(_in_cell, 1, 1)(value) if value.dtype == object else value
        elif value.size == 1:  # a struct
            yield from _matrices((f"{name}.{key}", value[key].item()) for key in value.dtype.names)


def _in_cell(cell: Any) -> Any:
    """A cell array wraps each number or text in an array of its own."""
    return np.ravel(cell)[0].item() if np.size(cell) == 1 and cell.dtype != object else None


def _sheets(file: File, arrays: dict[str, NDArray[Any]]) -> list[Sheet]:
    arrays = {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}
    vectors = {
        name: array.ravel()
        for name, array in arrays.items()
        if name and array.size > 1 and array.size in array.shape and not array.dtype.names
    }
    sheets = []
    for name, array in arrays.items():
        if array.size and array.ndim == 2 - bool(array.dtype.names):
            # A vector with an entry for each row, such as cblearn's y, may hold the answers.
            beside = {
                key: own for key, own in vectors.items() if len(own) == len(array) and key != name
            }
            is_minor = name in vectors or not _holds_ids(array)
            sheets.append(array_sheet(array, file.source, name, beside)._replace(is_minor=is_minor))
    return sheets


def _holds_ids(array: NDArray[Any]) -> bool:
    """Coordinates that were saved beside the answers are not whole numbers."""
    if array.dtype.kind != "f":
        return True
    return bool((np.isnan(array) | (array == np.floor(array))).all(axis=0).sum() >= 3)
