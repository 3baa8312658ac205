"""The ASGI application."""

import logging
from collections import defaultdict

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from boards.errors import Refusal
from boards.text import quoted
from gateway.access import Caller, UnknownKey
from gateway.core import Gateway
from gateway.http.call import Call, read_body
from gateway.http.documents import asyncapi, openapi
from gateway.http.pages import page_routes
from gateway.http.responses import PREFLIGHT, Response, error_response, json_response
from gateway.http.routes import APPLY, ROUTES, Endpoint
from gateway.http.scope import require_route

logger = logging.getLogger(__name__)


class App:
    def __init__(self, gateway: Gateway, takes_reports: bool = True) -> None:
        self.gateway = gateway
        self.takes_reports = takes_reports
        by_path: dict[str, dict[str, Endpoint]] = defaultdict(dict)
        for endpoint in ROUTES:
            by_path[endpoint.path][endpoint.method] = endpoint
        # A board may be called "apply", so that path is left to the board's own route for every other method.
        routes = [Route(APPLY, _Resource(self, by_path.pop(APPLY)), methods=["POST"])]
        routes += [Route(path, _Resource(self, endpoints)) for path, endpoints in by_path.items()]
        for path, document in (("/openapi.json", openapi), ("/asyncapi.json", asyncapi)):
            routes.append(Route(path, json_response(document()), methods=["GET"]))
        self._router = Router([*routes, *page_routes()], redirect_slashes=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Routes are matched before percent-decoding, so that an id may hold a slash.
        scope["path"], scope["app"] = scope["raw_path"].decode("latin-1"), self
        try:
            await (PREFLIGHT if scope["method"] == "OPTIONS" else self._router)(scope, receive, send)
        except ClientDisconnect:
            return
        except HTTPException as error:
            wrong_method = error.status_code == 405
            code, fix = ("method_not_allowed", "use GET") if wrong_method else ("not_found", "see /openapi.json")
            refusal = Refusal(code, f"no such route as {scope['method']} {quoted(scope['path'])}; {fix}")
            await self.failure(refusal)(scope, receive, send)
        except Exception as error:
            await self.failure(error)(scope, receive, send)

    def failure(self, error: Exception) -> Response:
        if not isinstance(error, Refusal):
            logger.error("a request failed", exc_info=error)
            error = Refusal("internal", "the gateway failed; its log has the cause")
        self.gateway.metrics.counts[error.code] += 1
        return error_response(error)


class _Resource:
    def __init__(self, app: App, endpoints: dict[str, Endpoint]) -> None:
        self._app = app
        self._endpoints = endpoints

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        gateway, request = self._app.gateway, Request(scope, receive)
        endpoint = self._endpoints.get("GET" if request.method == "HEAD" else request.method)
        if endpoint is None:
            allowed = ", ".join(self._endpoints)
            refused = self._app.failure(Refusal("method_not_allowed", f"this route takes {allowed}"))
            refused.headers.append((b"allow", allowed.encode()))
            await refused(scope, receive, send)
            return
        caller = await _identify(gateway, request.headers.get("authorization"))
        caller.require(endpoint.role)
        if endpoint.role == "report" and endpoint.method != "GET" and not self._app.takes_reports:
            raise Refusal("forbidden", "reports are taken only on the report port, over mutual TLS")
        if endpoint.role in ("operator", "admin"):
            _refuse_unknown_parameters(endpoint, request)
        body = await read_body(request, endpoint.max_body_bytes) if endpoint.body else b""
        response = await _handle(endpoint, Call(gateway, request, caller, body))
        await response(scope, receive, send)


async def _identify(gateway: Gateway, authorization: str | None) -> Caller:
    """A key may have been added through another gateway a moment ago."""
    try:
        return gateway.keys.from_header(authorization)
    except UnknownKey:
        await gateway.catch_up()
    return gateway.keys.from_header(authorization)


def _refuse_unknown_parameters(endpoint: Endpoint, request: Request) -> None:
    """An operator who writes `?board=cup` on a call that ignores it would do more than they meant to."""
    for name in request.query_params:
        if name not in endpoint.query:
            taken = ", ".join(endpoint.query) or "none"
            raise Refusal("invalid_request", f"this call has no parameter {quoted(name)}; it takes {taken}")


async def _handle(endpoint: Endpoint, call: Call) -> ASGIApp:
    """A board may have been made through another gateway a moment ago, so this one catches up before it denies it."""
    boards = call.gateway.boards
    try:
        return await _handle_once(endpoint, call)
    except Refusal as refusal:
        if refusal.code != "unknown_board" and boards:
            raise
        await call.gateway.catch_up()
        if call.gateway.boards is boards:
            raise
    return await _handle_once(endpoint, call)


async def _handle_once(endpoint: Endpoint, call: Call) -> ASGIApp:
    if endpoint.role != "public":
        require_route(call, endpoint.path)
    return await endpoint.handler(call)
