"""Ordinal embedding: turn answers to "is A more like B or like C?" into a map of the items.

Names load on first use, so importing the package costs neither Numba nor scikit-learn.
"""

from importlib import import_module
from typing import Any

from nearer.methods.registry import METHODS
from nearer.runtime.version import __version__ as __version__

_HOMES = {
    "Answers": "data.answers",
    "extract_features": "networks.extraction",
    "FitWarning": "errors",
    "InputError": "errors",
    "load": "estimators.catalogue",
    "read": "workflow.reading",
    "analyse": "estimators.analysing",
    "compare": "estimators.comparing",
    "sample_embeddings": "estimators.analysing",
    "next_questions": "estimators.designing",
    "plan": "estimators.designing",
    "scale": "estimators.scaling",
    "scale_questions": "estimators.scaling",
    "score_features": "estimators.scoring",
}
__all__ = sorted({*_HOMES, "theory", *(entry.class_name for entry in METHODS.values())})


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'nearer' has no attribute {name!r}")
    if name == "theory":
        return import_module("nearer.theory")
    if name in _HOMES:
        value = getattr(import_module(f"nearer.{_HOMES[name]}"), name)
    else:
        value = import_module("nearer.estimators.catalogue").estimator_named(name)
    return globals().setdefault(name, value)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
