"""The researcher's routes. Each is below an address that holds the study's secret."""

import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from nearer.io.store.database import Database, StorageError
from nearer.io.store.location import open_database
from nearer.server import roster
from nearer.server.results import LEARNING, MAP, REPORT, result_named
from nearer.server.study import Study
from nearer.server.transactions import Transactions
from nearer.server.web import asset_routes, body_of, page

_SANDBOX = {"Content-Security-Policy": "sandbox allow-scripts allow-downloads allow-modals"}

Handler = Callable[[Request], Awaitable[Response]]


class _NewState(BaseModel):
    state: Literal["open", "paused", "closed"]


class _Erasure(BaseModel):
    participant: str


class Dashboard:
    """The researcher's side of a study."""

    def __init__(self, study: Study, transactions: Transactions) -> None:
        self._study, self._run = study, transactions.run

    def routes(self) -> list[Route]:
        """Return the routes."""
        handlers: list[tuple[str, Handler, str]] = [
            ("", self._page, "GET"),
            ("status", self._status, "GET"),
            ("state", self._set_state, "POST"),
            ("erase", self._erase, "POST"),
            ("answers.csv", self._answers, "GET"),
            ("participants.csv", self._people, "GET"),
            *((name, partial(self._result, name), "GET") for name in (REPORT, MAP, LEARNING)),
        ]
        routes = [
            Route(f"/dashboard/{{secret}}/{path}", self._guarded(own), methods=[method])
            for path, own, method in handlers
        ]
        return routes + asset_routes("dashboard.js", "dashboard.css")

    def _guarded(self, handler: Handler) -> Handler:
        async def guarded(request: Request) -> Response:
            if not secrets.compare_digest(
                request.path_params["secret"].encode(), self._study.secret.encode()
            ):
                raise HTTPException(403, "Use the dashboard's link that `nearer serve` printed.")
            return await handler(request)

        return guarded

    async def _apart[Result](self, work: Callable[[Database], Result]) -> Result:
        """Do slow work on a connection of its own, so that no answer waits for it."""

        def connected() -> Result:
            with open_database(self._study.folder) as database:
                return work(database)

        return await run_in_threadpool(connected)

    async def _page(self, _: Request) -> Response:
        return page("dashboard.html", title=self._study.settings.title)

    async def _status(self, request: Request) -> Response:
        with suppress(HTTPException):  # a full disk can still be read
            await self._run(lambda own: own.run("UPDATE study SET watched = ?", time.time()))
        return JSONResponse(
            await self._apart(
                partial(roster.status_of, self._study, request.query_params.get("find", ""))
            )
        )

    async def _set_state(self, request: Request) -> Response:
        state = (await body_of(request, _NewState)).state
        await self._run(lambda database: database.run("UPDATE study SET state = ?", state))
        return JSONResponse({"state": state})

    async def _erase(self, request: Request) -> Response:
        label = (await body_of(request, _Erasure)).participant
        if not await self._run(partial(roster.erase, label)):
            raise HTTPException(404, "There is no such participant, or they are erased already.")
        with suppress(StorageError):  # the background process tries again, and the status says so
            await self._apart(Database.purge)
        return JSONResponse({"erased": True})

    async def _answers(self, _: Request) -> Response:
        from nearer.io.store.export import answers_csv

        if (content := await self._apart(answers_csv)) is None:
            raise HTTPException(404, "There are no answers yet.")
        return _download(content)

    async def _people(self, _: Request) -> Response:
        return _download(await self._apart(partial(roster.people_csv, self._study)))

    async def _result(self, name: str, _: Request) -> Response:
        if (content := await self._apart(partial(result_named, name))) is None:
            raise HTTPException(404, "That is not ready yet. The dashboard says when it is.")
        return Response(
            content, headers=_SANDBOX, media_type="text/html" if name == REPORT else "image/svg+xml"
        )


def _download(content: bytes) -> Response:
    return Response(content, headers={"Content-Disposition": "attachment"}, media_type="text/csv")
