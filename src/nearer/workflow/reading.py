"""The first step: from a user's sources to answers. It loads no compiler."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

from nearer.data.answers import Answers
from nearer.engine.workers import THIS_PROCESS, Workers, workers_of
from nearer.io.options import USERS_OPTIONS, ReadOptions
from nearer.io.reading import warn_of


def read(source: Any, *, client: Any = None, **options: Any) -> Answers:
    """Read."""
    if unknown := sorted(set(options) - set(USERS_OPTIONS)):
        raise TypeError(f"read() has no option {unknown[0]!r}. It has {', '.join(USERS_OPTIONS)}.")
    answers, notes = read_answers(source, ReadOptions(**options), workers_of(client))
    warn_of(answers, notes)
    return answers


def read_answers(
    source: Any, options: ReadOptions, workers: Workers = THIS_PROCESS
) -> tuple[Answers, tuple[str, ...]]:
    """Read one source or several. Return the answers, and the notes that their account has too."""
    is_one = isinstance(source, str | PathLike) or hasattr(source, "shape")
    sources = list(source) if isinstance(source, Iterable) and not is_one else [source]
    answers, found = workers.read(sources, options)
    notes = tuple(dict.fromkeys(found))
    if log := answers.account:
        log = replace(
            log,
            notes=tuple(dict.fromkeys((*log.notes, *notes))),
            is_order_confirmed=log.is_order_confirmed or options.swap is not None,
            is_choice_named=log.is_choice_named or options.choice is not None,
        )
    return replace(answers, account=log, is_checked=True), notes
