"""What the participants' routes and the dashboard's share: bodies, pages and assets."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from nearer.server.settings import in_words

_TYPES = {"js": "text/javascript", "css": "text/css"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob: data:; media-src blob:; base-uri 'none'; form-action 'none'"
)

_templates = Environment(
    loader=PackageLoader("nearer.server", "assets"), autoescape=True, undefined=StrictUndefined
)


async def body_of[Body: BaseModel](request: Request, model: type[Body]) -> Body:
    """Return a request's JSON, or raise a refusal that says what is wrong with it."""
    # Another site's page can send other types without asking the browser first.
    if not request.headers.get("content-type", "").lower().startswith("application/json"):
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    try:
        return model.model_validate_json(await request.body())
    except ValidationError as error:
        raise HTTPException(400, f"In the request, {in_words(error)}") from None


def address_of(request: Request) -> str:
    """Return where a request came from, for a limit on its rate."""
    return request.client.host if request.client else ""


def page(name: str, **values: Any) -> Response:
    """Return a page that may load nothing from elsewhere."""
    return HTMLResponse(
        _templates.get_template(name).render(values), headers={"Content-Security-Policy": _POLICY}
    )


def asset_routes(*names: str) -> list[Route]:
    """Return a route for each of these scripts and style sheets."""

    def route(name: str) -> Route:
        content = (files("nearer.server") / "assets" / name).read_bytes()
        return Route(
            f"/{name}",
            Response(content, media_type=_TYPES[name.rpartition(".")[2]]),
            methods=["GET"],
        )

    return list(map(route, names))
