"""Threads: a pool for the kernels, and a way to keep BLAS out of their way.

Numba's own `parallel=True` can abort under threads, fork or joblib. Serial kernels that release
the GIL, on an ordinary pool, cannot.
"""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numba
from threadpoolctl import ThreadpoolController

from nearer.runtime import control_groups


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: None or -1 is every allotted core, -2 all but one, and so on."""
    allotted = numba.config.NUMBA_NUM_THREADS  # follows the CPU affinity, and joblib's workers
    if "NUMBA_NUM_THREADS" not in os.environ:
        allotted = math.ceil(min(allotted, control_groups.cpu_quota()))
    if n_jobs is None:
        return allotted
    return n_jobs if n_jobs > 0 else max(allotted + 1 + n_jobs, 1)


_running_jobs: set[int] = set()  # their threads


@contextmanager
def sharing_cores(*, is_working: bool = True) -> Iterator[None]:
    """Count this thread among the jobs that run side by side; or not, while it waits for others."""
    thread = threading.get_ident()
    was_working = thread in _running_jobs
    (_running_jobs.add if is_working else _running_jobs.discard)(thread)
    try:
        yield
    finally:
        (_running_jobs.add if was_working else _running_jobs.discard)(thread)


def own_share(count: int) -> int:
    """Return how many of these threads one job may use just now. The last to end gets all."""
    return max(count // (len(_running_jobs) or 1), 1)


def run_together(n_threads: int, work: Callable[..., None], *arguments: Any) -> None:
    """Call `work`, which shares out its own tasks, on this thread and on up to n - 1 others."""
    helpers = (
        [_pool().submit(work, *arguments) for _ in range(n_threads - 1)] if n_threads > 1 else ()
    )
    work(*arguments)
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def map_in_batches(work: Callable[[Any], Any], tasks: Sequence[Any], size: int) -> Iterator[Any]:
    """Yield the result of each task in order. `size` run at once, the first on this thread.

    A batch starts only once the results of the last have been taken.
    """
    return map(work, tasks) if size == 1 else _in_batches(work, tasks, size)


def _in_batches(work: Callable[[Any], Any], tasks: Sequence[Any], size: int) -> Iterator[Any]:
    for first in range(0, len(tasks), size):
        others = tasks[first + 1 : first + size]
        helpers = [_pool().submit(work, task) for task in others]
        yield work(tasks[first])
        for helper, task in zip(helpers, others, strict=True):
            yield work(task) if helper.cancel() else helper.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="nearer")


class _BlasLimit:
    """The limit is process-wide, so the first fit in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.limiter: Any = None


_blas_limit = _BlasLimit()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Run BLAS on one thread: more would spin on the kernels' cores and change the rounding."""
    limit = _blas_limit
    with limit.lock:
        if not limit.holders:
            limit.limiter = _blas().limit(limits=1)
        limit.holders += 1
    try:
        yield
    finally:
        with limit.lock:
            limit.holders -= 1
            if not limit.holders:
                limit.limiter.restore_original_limits()


def _forget_threads() -> None:
    """A forked child has the parent's pool and lock, but none of its threads."""
    _pool.cache_clear()
    _running_jobs.clear()
    _blas_limit.lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
