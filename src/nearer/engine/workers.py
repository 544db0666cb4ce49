"""Where work runs: in this process, unless `DaskWorkers` take the place of these `Workers`."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from nearer.io.options import ReadOptions

if TYPE_CHECKING:  # `nearer --help` needs this module, and no NumPy
    from nearer.data.answers import Answers


class Workers:
    """The workers of a run without a cluster, which are this process."""

    batch_size = 1  # how many jobs keep them all busy

    def read(self, sources: Sequence[Any], options: ReadOptions) -> tuple[Answers, list[str]]:
        """Read answers and keep their rows. Return them with the notes for the user."""
        from nearer.io.reading import read_sources  # Polars loads only where it is needed

        return read_sources(sources, options)

    def keep(self, answers: Answers) -> Answers:
        """Return the answers with their rows on these workers, or where they already are."""
        return answers

    def threads_for(self, n_jobs: int) -> int | None:
        """Return the threads for each of this many jobs, or None to leave that to the caller."""
        return None

    def run[Result](self, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
        """Call `work` with an argument from each column, as `map` does, and return the results."""
        return list(map(work, *columns, strict=True))


THIS_PROCESS = Workers()


def workers_of(client: Any) -> Workers:
    """Return the workers of a Dask client, or for None this process."""
    if client is None:
        return THIS_PROCESS
    from nearer.engine.dask.workers import DaskWorkers

    return DaskWorkers(client)


def workers_at(address: str | None) -> AbstractContextManager[Workers]:
    """Return a context with the workers of the scheduler at this address, or this process."""
    if address is None:
        return nullcontext(THIS_PROCESS)
    from nearer.engine.dask.workers import connected

    return connected(address)
