"""Workers on a Dask cluster.

Every value that they keep comes from a task, and none is scattered. So when a worker dies, the
scheduler can make again whatever it held.
"""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle, repeat
from typing import Any

from nearer.errors import FitWarning, InputError
from nearer.workers import THIS_PROCESS, Handle, Result, Workers

_SECONDS_TO_CONNECT, _QUIET_SECONDS, _SECONDS_FOR_A_WORKER = 10, 5, 600


class Cluster(Workers):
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

    def share(self, value: object) -> Handle:
        return self.start(partial(_itself, value), [None])[0]

    def start(self, work: Callable[..., object], *columns: Iterable[Any]) -> list[Handle]:
        with self._reporting_loss():
            return self._submit(work, columns, repeat(None))

    def deal(self, work: Callable[..., object], *columns: Iterable[Any]) -> list[Handle]:
        with self._reporting_loss():
            return self._submit(work, columns, cycle(sorted(self._threads_of_workers())))

    def run(self, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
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
        """It waits for at least one."""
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


def workers_of(client: Any) -> Workers:
    return THIS_PROCESS if client is None else Cluster(client)


@contextmanager
def connected(address: str | None) -> Iterator[Workers]:
    """For the command line."""
    if address is None:
        yield THIS_PROCESS
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            '--scheduler needs Dask. Install nearer with its extra: ".[dask]".'
        ) from error
    for name in ("distributed", "distributed.client", "asyncio", "tornado"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)  # tracebacks of what we report
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield Cluster(client)
