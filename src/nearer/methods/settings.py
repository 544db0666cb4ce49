"""Checks of the values that users set."""

from numbers import Integral
from typing import Any

import numpy as np

from nearer.runtime.validation import Rule, enforce, is_whole, number, whole

MAX_DIMENSION = 1024


def _is_seed(value: Any) -> bool:
    generators = np.random.RandomState | np.random.Generator
    return value is None or isinstance(value, generators) or (is_whole(value) and value >= 0)


_FLAG: Rule = (lambda value: isinstance(value, Integral | np.bool_), "True or False")
# The ranges keep squares and products within float32.
_RULES: dict[str, Rule] = {
    "n_components": whole(1, MAX_DIMENSION),
    "n_init": whole(1, 1_000_000),
    "max_iter": whole(1, 1_000_000_000),
    "n_draws": whole(1, 100_000),
    "mu": number(0, 1e9),
    "lambd": number(0, 1e12),
    "margin": number(1e-5, 1e5),
    "radius": number(1e-9, 1e12, "auto"),
    "max_diagonal": number(1e-9, 1e12, None),
    "tol": number(1e-12, 1, None),
    "debias": _FLAG,
    "warm_start": _FLAG,
    "normalize": _FLAG,
    "heavy_tailed": _FLAG,
    "random_state": (_is_seed, "None, a whole number from 0 up, or a NumPy random generator"),
    "n_jobs": (
        lambda value: value is None or (is_whole(value) and value != 0),
        "None or a whole number other than 0",
    ),
}


def check_settings(**settings: Any) -> None:
    """Raise `InputError` for a setting whose value is not allowed."""
    enforce(_RULES, settings)


def generator(seed: Any) -> np.random.Generator:
    """Return a NumPy generator for any `random_state` that scikit-learn accepts."""
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31 - 1)
    return np.random.default_rng(seed)


def whole_seed(seed: Any) -> int:
    """Return a `random_state` as a number. Fits side by side would race for a generator's draws."""
    check_settings(random_state=seed)
    return (
        int(seed or 0) if seed is None or is_whole(seed) else int(generator(seed).integers(2**31))
    )
