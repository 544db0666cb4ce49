"""A Dask cluster as the workers of a run."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from nearer.data.answers import Answers
from nearer.engine.dask.answers import ClusterAnswers, fields_of
from nearer.engine.dask.cluster import Cluster
from nearer.engine.dask.reading import read_on
from nearer.engine.workers import Workers
from nearer.errors import InputError
from nearer.io.options import ReadOptions

_SECONDS_TO_CONNECT = 10


class DaskWorkers(Cluster, Workers):
    """Workers that read and keep the rows on a cluster, and run jobs side by side."""

    @property
    def batch_size(self) -> int:  # type: ignore[override]
        return self.count * self.n_threads

    def read(self, sources: Sequence[Any], options: ReadOptions) -> tuple[Answers, list[str]]:
        if sources and all(isinstance(each, str | PathLike) for each in sources):
            return read_on(self, list(map(Path, sources)), options)
        answers, notes = super().read(sources, options)
        return self.keep(answers), notes

    def keep(self, answers: Answers) -> Answers:
        if isinstance(answers, ClusterAnswers) and answers.cluster == self:
            return answers
        return ClusterAnswers(**fields_of(answers.in_memory()), cluster=self, is_checked=True)


@contextmanager
def connected(address: str) -> Iterator[Workers]:
    """Connect to the scheduler at this address, and yield its workers."""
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
        yield DaskWorkers(client)
