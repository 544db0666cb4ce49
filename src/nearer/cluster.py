"""Workers on a Dask cluster.

Every value that they keep comes from a task, and none is scattered. So when a worker dies, the
scheduler can make again whatever it held.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, repeat
from typing import Any

from nearer.errors import InputError
from nearer.workers import THIS_PROCESS, Handle, Result, Workers

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 60


class Cluster(Workers):
    def __init__(self, client: Any) -> None:
        from distributed import Client

        if not isinstance(client, Client):
            raise InputError(f"client must be a dask.distributed.Client, not {client!r}.")
        try:
            client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
        except TimeoutError as error:
            raise InputError(f"The Dask cluster has no workers: {error}") from error
        self._client, threads = client, client.nthreads()
        self.count, self.n_threads = len(threads), min(threads.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cluster) and other._client is self._client

    def __hash__(self) -> int:
        return id(self._client)

    def share(self, value: object) -> Handle:
        return self.start(partial(_itself, value), [None])[0]

    def start(self, work: Callable[..., object], *columns: Iterable[Any]) -> list[Handle]:
        return self._submit(work, columns, repeat(None))

    def deal(self, work: Callable[..., object], *columns: Iterable[Any]) -> list[Handle]:
        return self._submit(work, columns, cycle(sorted(self._client.nthreads()) or [None]))

    def run(self, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
        return self._client.gather(self.start(work, *columns))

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


def _itself(value: object, _: None) -> object:
    return value


def workers_of(client: Any) -> Workers:
    return THIS_PROCESS if client is None else Cluster(client)


@contextmanager
def connected(address: str | None) -> Iterator[Workers]:
    if address is None:
        yield THIS_PROCESS
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            '--scheduler needs Dask. Install nearer with its extra: ".[dask]".'
        ) from error
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield Cluster(client)
