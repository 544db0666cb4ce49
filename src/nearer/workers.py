"""Where work runs: in this process, unless a `Cluster` takes the place of these `Workers`."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

Result = TypeVar("Result")
Handle = Any  # stands for a value that a worker keeps. Here it is the value itself


class Workers:
    """As with `map`, `work` takes an argument from each column. A handle arrives as its value."""

    count = 1
    n_threads: int | None = None  # of each, where the caller's `n_jobs` does not apply

    def threads_for(self, n_jobs: int) -> int | None:
        """For each of this many whole fits, which may run side by side."""
        return self.n_threads and (self.n_threads if n_jobs <= self.count else 1)

    def share(self, value: object) -> Handle:
        """For an argument that many calls need."""
        return value

    def start(self, work: Callable[..., object], *columns: Iterable[Any]) -> list[Handle]:
        return list(map(work, *columns))

    def deal(self, work: Callable[..., object], *columns: Iterable[Any]) -> list[Handle]:
        """`start`, with the results spread evenly over the workers."""
        return self.start(work, *columns)

    def run(self, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
        return self.start(work, *columns)


THIS_PROCESS = Workers()
