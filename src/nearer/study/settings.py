"""Checks of the values that users set."""

from collections.abc import Callable
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from nearer.errors import InputError

MAX_DIMENSION = 1024

Rule = tuple[Callable[[Any], bool], str]


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _whole(least: int, most: int) -> Rule:
    return (
        lambda value: _is_whole(value) and least <= value <= most,
        f"a whole number from {least:,} to {most:,}",
    )


def _number(least: float, most: float, *others: object) -> Rule:
    """The ranges keep squares and products within float32."""

    def allows(value: Any) -> bool:
        if isinstance(value, Real) and not isinstance(value, bool):
            return least <= float(value) <= most
        return isinstance(value, str | None) and value in others

    return allows, " or ".join([f"a number from {least:g} to {most:g}", *map(repr, others)])


def _is_seed(value: Any) -> bool:
    generators = np.random.RandomState | np.random.Generator
    return value is None or isinstance(value, generators) or (_is_whole(value) and value >= 0)


_FLAG: Rule = (lambda value: isinstance(value, Integral | np.bool_), "True or False")
_RULES: dict[str, Rule] = {
    "n_components": _whole(1, MAX_DIMENSION),
    "n_init": _whole(1, 1_000_000),
    "max_iter": _whole(1, 1_000_000_000),
    "mu": _number(0, 1e9),
    "lambd": _number(0, 1e12),
    "margin": _number(1e-5, 1e5),
    "radius": _number(1e-9, 1e12, "auto"),
    "max_diagonal": _number(1e-9, 1e12, None),
    "tol": _number(1e-12, 1),
    "debias": _FLAG,
    "heavy_tailed": _FLAG,
    "random_state": (_is_seed, "None, a whole number from 0 up, or a NumPy random generator"),
    "n_jobs": (
        lambda value: value is None or (_is_whole(value) and value != 0),
        "None or a whole number other than 0",
    ),
}


def settings_of(method: Any) -> dict[str, Any]:
    return {field.name: getattr(method, field.name) for field in fields(method)}


def check_settings(**settings: Any) -> None:
    for name, value in settings.items():
        if name in _RULES and not _RULES[name][0](value):
            raise InputError(f"{name} must be {_RULES[name][1]}, not {value!r}.")


def generator(seed: Any) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31 - 1)
    return np.random.default_rng(seed)
