"""What nearer raises and warns."""


class InputError(ValueError):
    """Answers, a file or a setting that nearer cannot use. The message names cause and place."""


class FitWarning(UserWarning):
    """The result is usable, but something about it should be known."""
