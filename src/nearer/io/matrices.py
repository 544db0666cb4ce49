"""NumPy's and MATLAB's files."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError
from nearer.io.files import File, opening, refuse_oversized, refuse_oversized_zip
from nearer.io.frames import array_sheet
from nearer.io.table import Sheet


def numpy_sheets(file: File) -> list[Sheet]:
    with opening(file, "a NumPy array of numbers or text", MemoryError), file.open() as stream:
        if file.suffix == ".npy":
            return _sheets(file, {"": np.lib.format.read_array(stream, allow_pickle=False)})
        refuse_oversized_zip(file)
        return _sheets(file, dict(np.lib.npyio.NpzFile(stream, allow_pickle=False)))


def matlab_sheets(file: File) -> list[Sheet]:
    from scipy.io import matlab

    faults = matlab.MatReadError, OSError, TypeError, IndexError
    with opening(file, "a MATLAB file", *faults), file.open() as stream:
        if matlab.matfile_version(stream)[0] == 2:
            raise InputError(f"{file.source} is in MATLAB's format 7.3. Save it with '-v7'.")
        n_values = sum(math.prod(shape) for _, shape, _ in matlab.whosmat(stream))
        refuse_oversized(file, n_values, len(file.view()))
        variables = matlab.loadmat(stream)
    return _sheets(
        file,
        {
            name: np.frompyfunc(_in_cell, 1, 1)(value) if value.dtype == object else value
            for name, value in variables.items()
            if type(value) is np.ndarray and not value.dtype.names
        },
    )


def _in_cell(cell: Any) -> Any:
    """A cell array wraps each number or text in an array of its own."""
    return np.ravel(cell)[0].item() if np.size(cell) == 1 and cell.dtype != object else None


def _sheets(file: File, arrays: dict[str, NDArray[Any]]) -> list[Sheet]:
    tables = {
        name: array
        for name, array in arrays.items()
        if isinstance(array, np.ndarray)
        and array.size
        and array.ndim == 2 - bool(array.dtype.names)
    }
    # Ids are whole numbers, and coordinates saved beside them are not.
    ids = {
        name: array
        for name, array in tables.items()
        if array.dtype.kind != "f" or (np.isnan(array) | (array == np.floor(array))).all()
    }
    return [array_sheet(array, file.source, name) for name, array in (ids or tables).items()]
