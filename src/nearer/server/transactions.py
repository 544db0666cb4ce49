"""The server's one way to its database. Requests that arrive together share a commit."""

import asyncio
import logging
import queue
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException

from nearer.errors import InputError
from nearer.io.store.database import Database, StorageError
from nearer.io.store.location import open_database

_MOST_WAITING, _MOST_IN_A_COMMIT = 5000, 100

_log = logging.getLogger("nearer")


class _Job(NamedTuple):
    work: Callable[[list[Any], Database], list[Any]]  # for all the jobs that share it
    argument: Any
    outcome: asyncio.Future[Any]


def unavailable(message: str) -> HTTPException:
    """Return the refusal that asks a page to try again soon."""
    return HTTPException(503, message, {"Retry-After": "2"})


class Transactions:
    """A thread that runs jobs on the database, and answers each only once it is on disk."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._trouble = folder, ""
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._database: Database | None = None
        self._thread = threading.Thread(target=self._serve, name="database", daemon=True)
        self._thread.start()

    async def run[Result](self, work: Callable[[Database], Result]) -> Result:
        """Return the result of `work`. It may raise `HTTPException`, which undoes nothing."""

        def attempt(_: list[None], database: Database) -> list[Any]:
            try:
                return [work(database)]
            except HTTPException as refusal:
                return [refusal.with_traceback(None)]

        result: Result = await self.run_among_others(attempt, None)
        return result

    async def run_among_others[Argument](
        self, work: Callable[[list[Argument], Database], list[Any]], argument: Argument
    ) -> Any:
        """Call `work` once for all who wait. It returns a result or an exception for each."""
        if self._jobs.qsize() > _MOST_WAITING:
            raise unavailable("The server is busy.")
        self._jobs.put(job := _Job(work, argument, asyncio.get_running_loop().create_future()))
        return await job.outcome

    def stop(self) -> None:
        """Finish the jobs that are waiting, and close the database."""
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        is_stopped = False
        while not is_stopped:
            taken = [self._jobs.get()]
            while len(taken) < _MOST_IN_A_COMMIT and not self._jobs.empty():
                taken.append(self._jobs.get())
            is_stopped, jobs = None in taken, list(filter(None, taken))
            if jobs:
                jobs[0].outcome.get_loop().call_soon_threadsafe(_settle, jobs, self._outcomes(jobs))
        if self._database:
            self._database.close()

    def _outcomes(self, jobs: list[_Job]) -> list[Any]:
        try:
            database = self._database = self._database or open_database(self._folder)
            with database.writing():
                outcomes = _worked(jobs, database)
        except (StorageError, InputError) as error:
            if self._trouble != (trouble := str(error)):
                _log.warning("Answers are refused for now, and the pages keep them. %s", trouble)
            if self._database:
                self._database.close()
            self._database, self._trouble = None, trouble
            return [unavailable("The server cannot store anything just now.") for _ in jobs]
        except Exception as error:  # a fault in one job must not cost the others theirs
            return [self._outcomes([job])[0] for job in jobs] if len(jobs) > 1 else [error]
        if self._trouble:
            _log.warning("The database answers again.")
            self._trouble = ""
        return outcomes


def _worked(jobs: list[_Job], database: Database) -> list[Any]:
    arguments = defaultdict[Any, list[Any]](list)
    for job in jobs:
        arguments[job.work].append(job.argument)
    outcomes = {work: iter(work(own, database)) for work, own in arguments.items()}
    return [next(outcomes[job.work]) for job in jobs]


def _settle(jobs: list[_Job], outcomes: list[Any]) -> None:
    for job, outcome in zip(jobs, outcomes, strict=True):
        if job.outcome.done():  # its request was given up
            continue
        if isinstance(outcome, Exception):
            job.outcome.set_exception(outcome)
        else:
            job.outcome.set_result(outcome)
