"""The OpenAPI and AsyncAPI documents, made from the route table and from the types that validate."""

import re
from importlib.metadata import version
from typing import Any, get_args

import msgspec

from gateway.http.players import get_standings
from gateway.http.reading import get_view
from gateway.http.responses import Failure
from gateway.http.routes import BOARD, MATCH, ROUTES, Endpoint
from gateway.push.messages import ClientMessage, ServerMessage
from gateway.push.websocket import SOCKET_PATH
from gateway.statuses import ERRORS
from gateway.views.paths import MAX_AGO, MAX_AROUND, MAX_FRIENDS, MAX_LIMIT, MAX_MATCHES, MAX_OFFSET
from gateway.views.players import MAX_LEADERBOARDS

REFERENCE = "#/components/schemas/{name}"
TEXT = {"type": "string"}
QUERIES: dict[str, dict[str, Any]] = {
    "limit": {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT},
    "offset": {"type": "integer", "minimum": 0, "maximum": MAX_OFFSET},
    "around": {"type": "integer", "minimum": 0, "maximum": MAX_AROUND, "default": 5},
    "matches": {"type": "integer", "minimum": 0, "maximum": MAX_MATCHES, "description": "A tournament's last matches."},
    "ranks": {"type": "boolean", "description": "Adds the rank after each of those matches."},
    "ago": {"type": "integer", "minimum": 0, "maximum": MAX_AGO, "description": "Reads an earlier period."},
    "after": {"type": "string", "pattern": "^([0-9a-f]{2})*$", "description": "As the Link header gives it."},
    "player": {"type": "array", "items": TEXT, "maxItems": MAX_FRIENDS},
    "revision": {"type": "integer", "minimum": 1, "maximum": MAX_OFFSET, "description": "Needs the report key."},
    "column": {"type": "array", "items": TEXT},
    "rebuild": {"type": "boolean", "description": "Lets a board that has results be ranked again under new rules."},
    "set_aside": {"type": "boolean", "description": "Lets new rules set results aside."},
    "leaderboard": {"type": "array", "items": TEXT, "maxItems": MAX_LEADERBOARDS},
    "wait": {"type": "boolean", "description": "Answer 200 once it is ranked, or 202 after five seconds."},
}


def openapi() -> dict[str, Any]:
    types = [Failure, *(each for route in ROUTES for each in (route.answer, route.body) if _is_type(each))]
    schemas, components = msgspec.json.schema_components(types, ref_template=REFERENCE)
    schema_of = dict(zip(types, schemas, strict=True))
    paths: dict[str, dict[str, Any]] = {}
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, schema_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Rankcast", "version": version("rankcast")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }


def asyncapi() -> dict[str, Any]:
    sent, received = get_args(ServerMessage), get_args(ClientMessage)
    schemas, components = msgspec.json.schema_components([*sent, *received], ref_template=REFERENCE)
    messages = {kind.__name__: {"payload": schema} for kind, schema in zip([*sent, *received], schemas, strict=True)}

    def operation(action: str, kinds: tuple[type, ...]) -> dict[str, Any]:
        listed = [{"$ref": f"#/channels/socket/messages/{kind.__name__}"} for kind in kinds]
        return {"action": action, "channel": {"$ref": "#/channels/socket"}, "messages": listed}

    description = "A WebSocket at a view's own URL is the same, with that view already subscribed to."
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Rankcast push", "version": version("rankcast")},
        "defaultContentType": "application/json",
        "channels": {"socket": {"address": SOCKET_PATH, "description": description, "messages": messages}},
        "operations": {"push": operation("send", sent), "listen": operation("receive", received)},
        "components": {"schemas": components},
    }


def _operation(route: Endpoint, schema_of: dict[Any, Any]) -> dict[str, Any]:
    def content(kind: Any) -> dict[str, Any]:
        return {"application/json": {"schema": schema_of[kind]}} if _is_type(kind) else {kind: {"schema": TEXT}}

    responses: dict[str, Any] = {"200": {"description": route.summary, "content": content(route.answer)}}
    if "wait" in route.query:
        responses["202"] = {"description": "Durable, and not yet known to be ranked", "content": content(route.answer)}
    if route.method == "PUT" and route.path == BOARD:
        responses["201"] = {"description": "The board was made", "content": content(route.answer)}
    if route.method == "GET" and route.handler in (get_view, get_standings):
        responses["200"]["content"] |= content("text/event-stream")
        responses["304"] = {"description": "The ETag in If-None-Match is current"}
    for status in sorted({status for status, _ in ERRORS.values()} - {405, 500}):
        meanings = " ".join(f"`{code}`: {text}" for code, (each, text) in ERRORS.items() if each == status)
        responses[str(status)] = {"description": meanings, "content": content(Failure)}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": TEXT | {"minLength": 1}}
        for name in re.findall(r"{(\w+)}", route.path)
    ]
    parameters += [{"name": name, "in": "query", "schema": QUERIES.get(name, TEXT)} for name in route.query]
    if "reason" in route.query:
        parameters.append({"name": "Idempotency-Key", "in": "header", "schema": TEXT})
    if route.path == MATCH and route.method != "GET":
        parameters.append({"name": "If-Match", "in": "header", "schema": TEXT})
    operation = {
        "summary": route.summary,
        "operationId": re.sub(r"\W+", "_", f"{route.method.lower()} {route.path}").strip("_"),
        "description": "" if route.role == "public" else f"Needs the {route.role} key.",
        "security": [{}, {"key": []}] if route.role == "public" else [{"key": []}],
        "parameters": parameters,
        "responses": responses,
    }
    return operation | ({"requestBody": {"content": content(route.body)}} if route.body else {})


def _is_type(kind: Any) -> bool:
    return kind is not None and not isinstance(kind, str)
