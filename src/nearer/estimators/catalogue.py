"""A scikit-learn estimator for each method in the registry, and opening a saved one."""

import inspect
from functools import cache
from os import PathLike
from pathlib import Path

from nearer.errors import InputError
from nearer.estimators.base import Estimator
from nearer.io.write.model_file import read_model
from nearer.io.write.participant_ids import with_ids_beside
from nearer.methods.registry import METHODS


@cache
def estimator_named(class_name: str) -> type[Estimator]:
    """Return the method of this class name with `Estimator` mixed in."""
    method = next(entry for entry in METHODS.values() if entry.class_name == class_name).load()
    attributes = (inspect.getdoc(Estimator) or "").partition("\n\n")[2]
    text = (inspect.getdoc(method) or "").replace("Examples\n", f"{attributes}\n\nExamples\n", 1)
    # Pickle then finds the class as `nearer.NAME`, wherever the method's file may move.
    return type(class_name, (method, Estimator), {"__module__": "nearer", "__doc__": text})


def load(path: str | PathLike[str]) -> Estimator:
    """Open a model that `save` or `nearer fit` wrote, with any release.

    Parameters
    ----------
    path : str or path
        A model.npz, or the folder that holds it.

    Returns
    -------
    estimator
        The fitted model.

    Examples
    --------
    >>> model = nearer.load("colours-map")
    """
    saved = read_model(Path(path))
    if saved.method not in METHODS:
        raise InputError(f"{path} was fitted with a method that is unknown here: {saved.method!r}.")
    estimator = estimator_named(METHODS[saved.method].class_name)
    return estimator().set_params(**saved.settings)._adopt(with_ids_beside(Path(path), saved.fit))
