"""Every method that users can choose. It imports none until it is asked for.

A line here gives a method its name for `--method` and in saved models, and makes `nearer.CLASS`
a scikit-learn estimator.
"""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """Where a method is defined, and any settings that its name stands for."""

    module: str
    class_name: str
    settings: Mapping[str, Any] = {}

    def load(self) -> Any:
        """Import the method's class and return it."""
        return getattr(import_module(self.module, __package__), self.class_name)


METHODS = {
    "auto": Entry(".bayesian.method", "OrdinalEmbedding"),
    "individual": Entry(".bayesian.people.method", "IndividualEmbedding"),
    "sparse": Entry(".sparse.method", "SparseEmbedding"),
    "mlds": Entry(".scaling.method", "MLDS"),
    "rank-pgd": Entry(".minimisers.rank_pgd", "RankPGD"),
    "nuclear": Entry(".minimisers.nuclear", "NuclearPGD"),
    "nuclear-debiased": Entry(".minimisers.nuclear", "NuclearPGD", {"debias": True}),
    "ste": Entry(".minimisers.ste", "STE"),
    "tste": Entry(".minimisers.tste", "TSTE"),
    "ckl": Entry(".minimisers.ckl", "CKL"),
    "gnmds": Entry(".minimisers.gnmds", "GNMDS"),
    "soe": Entry(".minimisers.soe", "SOE"),
}


def method_named(name: str, **settings: Any) -> Any:
    """Return the method of this name, with these settings."""
    return METHODS[name].load()(**METHODS[name].settings, **settings)
