"""Defaults and choices that both front ends offer. `nearer --help` needs them, and no NumPy."""

from nearer.errors import InputError

FIGURE_FORMATS = ("svg", "pdf", "png")
LEAST_PERMUTATIONS, N_PERMUTATIONS, MAX_PERMUTATIONS = 19, 1000, 100_000


def check_format(figures: str | None) -> None:
    """Raise `InputError` unless figures can be written in this format, or none are wanted."""
    if figures not in (None, *FIGURE_FORMATS):
        raise InputError(f"Figures can be {', '.join(FIGURE_FORMATS)}, not {figures!r}.")
