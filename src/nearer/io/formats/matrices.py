"""NumPy's and MATLAB's files."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearer.errors import InputError
from nearer.io.formats.files import File, opening, refuse_oversized, refuse_oversized_zip
from nearer.io.formats.sheets import Sheet
from nearer.io.formats.variables import sheets_of_variables


def numpy_sheets(file: File) -> list[Sheet]:
    """Return a sheet for each matrix in a .npy or .npz file."""
    with opening(file, "a NumPy array of numbers or text", MemoryError), file.open() as stream:
        if file.suffix == ".npy":
            arrays = {"": np.lib.format.read_array(stream, allow_pickle=False)}
        else:
            refuse_oversized_zip(file)
            arrays = dict(np.lib.npyio.NpzFile(stream, allow_pickle=False))
    arrays = {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}
    return sheets_of_variables(file.source, arrays)


def matlab_sheets(file: File) -> list[Sheet]:
    """Return a sheet for each matrix, cell array and struct array in a .mat file."""
    from scipy.io import matlab

    faults = matlab.MatReadError, OSError, TypeError, IndexError
    with opening(file, "a MATLAB file", *faults), file.open() as stream:
        if matlab.matfile_version(stream)[0] == 2:
            raise InputError(f"{file.source} is in MATLAB's format 7.3. Save it with '-v7'.")
        n_values = sum(math.prod(shape) for _, shape, _ in matlab.whosmat(stream))
        refuse_oversized(file, n_values, len(file.view()))
        variables = matlab.loadmat(stream, mat_dtype=True)  # or logicals would be numbers
    return sheets_of_variables(file.source, dict(_arrays(variables.items())))


def _arrays(variables: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, NDArray[Any]]]:
    unwrapped = np.frompyfunc(_in_cell, 1, 1)
    for name, value in variables:
        if type(value) is not np.ndarray:
            continue
        if not (fields := value.dtype.names):
            yield name, unwrapped(value) if value.dtype == object else value
        elif value.size == 1:
            yield from _arrays((f"{name}.{key}", value[key].item()) for key in fields)
        else:  # a struct for each trial
            trials = np.empty(value.size, [(key, object) for key in fields])
            for key in fields:
                trials[key] = unwrapped(value[key].ravel())
            yield name, trials


def _in_cell(cell: Any) -> Any:
    """Return a cell's number, text or list. MATLAB wraps each in an array of its own."""
    if type(cell) is not np.ndarray or cell.dtype.names or not cell.size:
        return None
    if cell.dtype == object:
        return [_in_cell(inner) for inner in cell.ravel()]
    return cell.item() if cell.size == 1 else cell.squeeze().tolist()
