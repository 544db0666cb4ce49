"""Ordinal embedding: turn answers to "is A more like B or like C?" into a map of the items.

Names load on first use, so importing the package costs neither Numba nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nearer import theory
    from nearer.answers import Answers
    from nearer.errors import FitWarning, InputError
    from nearer.estimators.catalogue import (
        CKL,
        GNMDS,
        SOE,
        STE,
        TSTE,
        NuclearPGD,
        OrdinalEmbedding,
        RankPGD,
        load,
    )
    from nearer.estimators.functions import analyse, next_questions, plan, sample_embeddings
    from nearer.io.reading import read

__version__ = "0.1.0"
__all__ = [
    "CKL",
    "GNMDS",
    "SOE",
    "STE",
    "TSTE",
    "Answers",
    "FitWarning",
    "InputError",
    "NuclearPGD",
    "OrdinalEmbedding",
    "RankPGD",
    "analyse",
    "load",
    "next_questions",
    "plan",
    "read",
    "sample_embeddings",
    "theory",
]

_HOMES = {
    "Answers": "answers",
    "FitWarning": "errors",
    "InputError": "errors",
    "read": "io.reading",
    **dict.fromkeys(
        ["analyse", "next_questions", "plan", "sample_embeddings"], "estimators.functions"
    ),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'nearer' has no attribute {name!r}")
    if name == "theory":
        return import_module("nearer.theory")
    home = import_module(f"nearer.{_HOMES.get(name, 'estimators.catalogue')}")
    globals()[name] = getattr(home, name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
