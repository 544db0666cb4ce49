"""The ASGI application of a study."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nearer.io.store.database import StorageError
from nearer.server.api import Api
from nearer.server.dashboard import Dashboard
from nearer.server.limits import RateLimit
from nearer.server.study import Study
from nearer.server.transactions import Transactions, unavailable

MAX_BODY_BYTES = 16 << 10

# The links hold ids and the dashboard's secret, so no browser may pass them on or keep the pages.
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def application(study: Study) -> Starlette:
    """Return the application. It has no background work, without which all questions are random."""
    transactions, origins = Transactions(study.folder), study.settings.recruiting.allowed_origins

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(transactions.stop)

    others = Middleware(
        CORSMiddleware,
        allow_origins=origins,
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization"],
    )
    app = Starlette(
        routes=[*Api(study, transactions).routes(), *Dashboard(study, transactions).routes()],
        middleware=[*[others] * bool(origins), Middleware(_Gate)],
        exception_handlers=dict.fromkeys((HTTPException, StorageError, ClientDisconnect), _refusal),
        lifespan=lifespan,
        max_body_size=MAX_BODY_BYTES,
    )
    app.router.redirect_slashes = False  # behind a proxy, it would not know its own address
    return app


async def _refusal(_: Request | None, error: Any) -> Response:
    if isinstance(error, StorageError):  # only the dashboard's work raises it
        error = unavailable(str(error))
    elif isinstance(error, ClientDisconnect):
        error = HTTPException(400, "The request was cut short.")
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


class _Gate:
    """Limits the requests of each address, and adds the headers that every response has."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._limit = app, RateLimit(30_000, 3000)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            self._limit.spend((scope.get("client") or ("",))[0])
        except HTTPException as error:
            return await (await _refusal(None, error))(scope, receive, with_headers)
        return await self._app(scope, receive, with_headers)
