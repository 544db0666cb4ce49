"""A channel from long-running work to whoever shows its progress."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

Listener = Callable[[str, float], None]  # called with the task and the loss at each iteration

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_checks: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("checks", default=())
_task: ContextVar[str] = ContextVar("task", default="Fitting")


@contextmanager
def _set(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


listening = partial(_set, _listener)  # with listening(listener): ...
doing = partial(_set, _task)  # with doing("Simulating"): ...


def checking(check: Callable[[], None]) -> AbstractContextManager[None]:
    """Return a context in which each iteration calls `check`, which may raise to end the work."""
    return _set(_checks, (*_checks.get(), check))


def report(loss: float) -> None:
    """Tell the listener, if there is one, that an iteration ended at this loss."""
    for check in _checks.get():
        check()
    if listener := _listener.get():
        listener(_task.get(), loss)
