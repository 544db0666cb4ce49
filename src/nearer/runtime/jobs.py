"""Whole jobs, such as fits, side by side on threads.

Much of a fit is no kernel and uses one core, so two fits at once finish sooner than in turn.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import copy_context
from threading import Event
from typing import Any

from nearer.runtime import progress
from nearer.runtime.memory import free_bytes
from nearer.runtime.threads import own_share, serial_blas, sharing_cores, thread_count

_LEAST_ANSWERS = 10_000  # with fewer, a pass is mostly Python, which runs on one thread at a time
_MOST_BYTES_AT_ONCE = 1.5e9
_REPEAT = 0.1  # what an answer costs once its question has been asked before


def side_by_side(
    jobs: Sequence[Callable[[], Any]], n_jobs: int | None, n_answers: int, n_items: int
) -> list[Any]:
    """Return the result of each job, in order. Each fits at most so many answers and items.

    As if they ran in turn, the error of the first that fails is raised. The others then stop at
    their next step, as they do after Ctrl-C.
    """
    is_small = min(n_answers, n_items**3 + _REPEAT * n_answers) < _LEAST_ANSWERS
    n_threads = 1 if is_small else min(own_share(thread_count(n_jobs)), len(jobs))
    if n_threads > 1:
        n_bytes = 70 * n_answers + 6400 * n_items  # as for a map of 32 columns
        room = min(_MOST_BYTES_AT_ONCE, free_bytes() / 2)
        n_threads = min(n_threads, own_share(int(room // n_bytes)))
    if n_threads < 2:
        with serial_blas():
            return [job() for job in jobs]
    is_over = Event()

    def stop_if_over() -> None:
        if is_over.is_set():
            raise CancelledError

    def run(job: Callable[[], Any]) -> Any:
        with sharing_cores(), progress.checking(stop_if_over):
            return job()

    pool = ThreadPoolExecutor(n_threads, thread_name_prefix="nearer-job")
    with serial_blas(), sharing_cores(is_working=False):
        try:
            futures = [pool.submit(copy_context().run, run, job) for job in jobs]
            return [future.result() for future in futures]
        finally:
            is_over.set()
            pool.shutdown(cancel_futures=True)
