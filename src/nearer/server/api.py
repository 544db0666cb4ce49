"""The routes that participants use: their page, the stimuli and the API."""

from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictInt
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from nearer.io.store.location import STIMULI_NAME
from nearer.server import participants, questions
from nearer.server.answers import Answer, store_answers
from nearer.server.limits import RateLimit
from nearer.server.stimuli import file_at
from nearer.server.study import Study
from nearer.server.transactions import Transactions
from nearer.server.web import address_of, asset_routes, body_of, page

MOST_AT_ONCE = 50

_LONGEST_TOKEN = 64
_FOR_A_STIMULUS = {
    "Cache-Control": "private, max-age=31536000, immutable",
    # An SVG can hold scripts.
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
}


_Id = Annotated[int, Field(ge=0, lt=2**63)]


class _Arrival(BaseModel):
    parameters: dict[str, Any] = {}
    key: str | None = None


class _Unshown(BaseModel):
    id: _Id
    item: Annotated[int, Field(ge=0)]


class _Answer(BaseModel):
    id: _Id
    choice: list[StrictInt]
    seconds: Annotated[float, Field(ge=0, le=1e9, strict=True)] | None = None


class Api:
    """The participants' side of a study."""

    def __init__(self, study: Study, transactions: Transactions) -> None:
        self._study, self._run = study, transactions.run
        self._run_among_others = transactions.run_among_others
        self._files = {own.address: own for own in study.items.values() if own.digest}
        # A lecture hall behind one address stays within the first, and a person within the second.
        self._arrivals, self._requests = RateLimit(2000, 10), RateLimit(300, 30)

    def routes(self) -> list[Route]:
        """Return the routes, the most used first."""
        return [
            Route("/api/answers", self._answer, methods=["POST"]),
            Route("/api/questions", self._questions),
            Route("/stimuli/{address}", self._stimulus),
            Route("/api/participants", self._arrive, methods=["POST"]),
            Route("/api/replacements", self._replace, methods=["POST"]),
            Route("/api/session", self._session),
            Route("/api/completion", self._completion),
            Route("/", self._page),
            Route(
                "/study.css",
                Response(self._study.settings.text.style, media_type="text/css"),
                methods=["GET"],
            ),
            *asset_routes(
                "base.css", "participant.css", "participant.js", "connection.js", "question.js"
            ),
        ]

    def _token(self, request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.isprintable() or len(token) > _LONGEST_TOKEN:
            raise HTTPException(
                401, "Send the header Authorization: Bearer TOKEN.", {"WWW-Authenticate": "Bearer"}
            )
        self._requests.spend(token)
        return token

    async def _page(self, _: Request) -> Response:
        settings = self._study.settings
        return page(
            "participant.html",
            title=settings.title,
            consent=participants.as_html(settings.text.consent),
            known={
                "parameters": settings.recruiting.parameters,
                "preview": participants.PREVIEW,
                "study": self._study.mark,
            },
        )

    async def _arrive(self, request: Request) -> Response:
        self._arrivals.spend(address_of(request))
        given = await body_of(request, _Arrival)
        work = partial(participants.admit, self._study, given.parameters, given.key)
        participant = await self._run(work)
        return JSONResponse(participants.session_of(self._study, participant))

    async def _session(self, request: Request) -> Response:
        participant = await self._run(partial(participants.holder_of, self._token(request)))
        return JSONResponse(participants.session_of(self._study, participant))

    async def _completion(self, request: Request) -> Response:
        participant = await self._run(partial(participants.holder_of, self._token(request)))
        return JSONResponse(participants.completion_of(self._study, participant))

    async def _questions(self, request: Request) -> Response:
        token, count = self._token(request), request.query_params.get("count", "5")
        if not (count.isascii() and count.isdecimal() and len(count) < 20 and int(count)):
            raise HTTPException(400, "count must be a whole number from 1 up.")
        work = partial(questions.open_questions, self._study, token, min(int(count), MOST_AT_ONCE))
        return JSONResponse(await self._run(work))

    async def _answer(self, request: Request) -> Response:
        token, answer = self._token(request), await body_of(request, _Answer)
        await self._run_among_others(
            store_answers, Answer(token, answer.id, answer.choice, answer.seconds)
        )
        return JSONResponse({"stored": True})

    async def _replace(self, request: Request) -> Response:
        token, unshown = self._token(request), await body_of(request, _Unshown)
        work = partial(questions.replace_question, self._study, token, unshown.id, unshown.item)
        return JSONResponse(await self._run(work))

    async def _stimulus(self, request: Request) -> Response:
        address = request.path_params["address"]
        # Another server of the study may have added it.
        item = self._files.get(address) or await self._run(partial(file_at, address))
        if not (item and (path := self._study.folder / STIMULI_NAME / item.label).is_file()):
            raise HTTPException(404, "There is no such stimulus.")
        return FileResponse(path, headers=_FOR_A_STIMULUS, media_type=item.media_type)
