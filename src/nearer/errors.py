"""What nearer raises and warns."""


class InputError(ValueError):
    """Answers, a file or a setting that nearer cannot use. The message names cause and place."""


class FitWarning(UserWarning):
    """The result is usable, but something about it should be known."""


class UndeterminedError(InputError):
    """The questions are too few, or too alike, for the method to have one solution."""
