"""The pages and their files."""

from importlib.resources import files

from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

PAGES = {"/": "index.html", "/overlay": "overlay.html", "/console": "console.html"}
STRICT = "default-src 'self'; img-src * data:; connect-src 'self' ws: wss:; object-src 'none'; base-uri 'none'"
# The overlay has none: a mixer injects its own styles there, and the page may name another server.
POLICIES = {"index.html": STRICT, "console.html": STRICT + "; form-action 'none'; frame-ancestors 'none'"}
HEADERS = {
    "cache-control": "no-cache",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",  # a page's address may hold a token
    "access-control-allow-origin": "*",
    "service-worker-allowed": "/overlay",  # lets an overlay reload while the server is down
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path if not path.endswith((".py", ".pyc")) else "", scope)
        response.headers.update(HEADERS | ({"content-security-policy": POLICIES[path]} if path in POLICIES else {}))
        return response


class _Page:
    def __init__(self, folder: _Files, name: str) -> None:
        self._folder = folder
        self._name = name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._folder.get_response(self._name, scope))(scope, receive, send)


def page_routes() -> list[BaseRoute]:
    folder = _Files(directory=str(files("static")))
    return [
        *(Route(path, _Page(folder, name), methods=["GET"]) for path, name in PAGES.items()),
        Mount("/static", folder),
    ]
