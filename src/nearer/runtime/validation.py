"""Rules for the values that users set, each with the words that explain it."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

from nearer.errors import InputError

Rule = tuple[Callable[[Any], bool], str]


def is_whole(value: Any) -> bool:
    """Whether the value is an integer, and not a boolean."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_real(value: Any) -> bool:
    """Whether the value is a number, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool)


def whole(least: int, most: int) -> Rule:
    """Return the rule for a whole number in this range."""
    return (
        lambda value: is_whole(value) and least <= value <= most,
        f"a whole number from {least:,} to {most:,}",
    )


def number(least: float, most: float, *others: str | None) -> Rule:
    """Return the rule for a number in this range, or one of the `others`."""

    def allows(value: Any) -> bool:
        if is_real(value):
            return least <= value <= most
        return isinstance(value, str | None) and value in others

    return allows, " or ".join([f"a number from {least:g} to {most:g}", *map(repr, others)])


def enforce(rules: Mapping[str, Rule], values: Mapping[str, Any]) -> None:
    """Raise `InputError` for the first value that breaks the rule of its name."""
    for name, value in values.items():
        if name in rules and not rules[name][0](value):
            raise InputError(f"{name} must be {rules[name][1]}, not {value!r}.")
