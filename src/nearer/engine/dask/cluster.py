"""Workers on a Dask cluster.

Every value that they keep comes from a task, and none is scattered. So when a worker dies, the
scheduler can make again whatever it held.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle, repeat
from typing import Any

from nearer.errors import FitWarning, InputError

_QUIET_SECONDS, _SECONDS_FOR_A_WORKER = 5, 600


Handle = Any  # a future, which stands for a value that a worker keeps


class Cluster:
    """Runs `work` as `map` does. An argument that is a handle arrives as its value."""

    def __init__(self, client: Any) -> None:
        from distributed import Client

        if not isinstance(client, Client):
            raise InputError(f"client must be a dask.distributed.Client, not {client!r}.")
        self._client = client
        with self._reporting_loss():
            threads = self._threads_of_workers()
        self.count, self.n_threads = len(threads), min(threads.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cluster) and other._client is self._client

    def __hash__(self) -> int:
        return id(self._client)

    def threads_for(self, n_jobs: int) -> int:
        """Return the threads for each of this many jobs, which run side by side."""
        return self.n_threads if n_jobs <= self.count else 1

    def share(self, value: object) -> Handle:
        """Send a value that many calls need, and return a handle on it."""
        return self.start(partial(_itself, value), [None])[0]

    def start(self, work: Callable[..., object], *columns: Iterable[Any]) -> list[Handle]:
        """Start the calls, and return handles on their results, which stay on the workers."""
        with self._reporting_loss():
            return self._submit(work, columns, repeat(None))

    def deal(self, work: Callable[..., object], *columns: Iterable[Any]) -> list[Handle]:
        """Do as `start`, with the results spread evenly over the workers."""
        with self._reporting_loss():
            return self._submit(work, columns, cycle(sorted(self._threads_of_workers())))

    def run[Result](self, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
        """Make the calls and return their results."""
        futures = self.start(work, *columns)
        with self._reporting_loss():
            for future in futures:
                while not future.done():
                    try:
                        future.exception(_QUIET_SECONDS)  # it only waits
                    except TimeoutError:
                        self._threads_of_workers()
            return self._client.gather(futures)

    def _submit(
        self,
        work: Callable[..., object],
        columns: Iterable[Iterable[Any]],
        homes: Iterable[str | None],
    ) -> list[Handle]:
        import dask

        submit = partial(self._client.submit, work, pure=False)
        # Dask advises scattering large arguments, but those would be lost with their worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return [
                submit(*arguments, workers=home, allow_other_workers=home is not None)
                for home, *arguments in zip(homes, *columns, strict=False)
            ]

    def _threads_of_workers(self) -> dict[str, int]:
        """Return each worker's number of threads, waiting until there is at least one worker."""
        for seconds in (_QUIET_SECONDS, _SECONDS_FOR_A_WORKER):
            with suppress(TimeoutError):
                self._client.wait_for_workers(1, seconds)
            if threads := self._client.nthreads():
                return threads
            if seconds == _QUIET_SECONDS:
                warnings.warn("Waiting for a Dask worker.", FitWarning, stacklevel=2)
        raise ConnectionError(f"The Dask cluster has had no worker for {seconds} seconds.")

    @contextmanager
    def _reporting_loss(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        lost = (
            "The Dask client is closed or has lost its scheduler. "
            "Answers that its workers held must be read again."
        )
        if self._client.status != "running":
            raise ConnectionError(lost)
        try:
            yield
        except (CancelledError, CommClosedError) as error:
            raise ConnectionError(lost) from error
        except KilledWorker as error:
            raise ConnectionError(
                "Each worker that tried a part of this died. They may need more memory."
            ) from error


def _itself(value: object, _: None) -> object:
    return value
