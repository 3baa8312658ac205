"""Holds each client's types against the gateway's OpenAPI document.

The tables below name the type at the top of each body. A type inside it takes its name from the Python client, and the
other clients must have a type of that name.
"""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple, get_args, get_type_hints, is_typeddict

import msgspec
import pytest

from rankcast.client import endpoints, models, views
from tests.clients.driver import assert_has
from tests.clients.schemas import Schemas
from tests.clients.toolchains import run
from tests.pages.conftest import node_modules  # noqa: F401  (a fixture)

LEADERBOARD = "/v1/leaderboards/{leaderboard}"
BOARD = "/v1/boards/{board}"

# What a game reads, by the name of its function in every client, and what it sends.
VIEWS = {
    "top": (f"GET {LEADERBOARD}/top", "Row"),
    "player": (f"GET {LEADERBOARD}/players/{{player_id}}", "PlayerView"),
    "friends": (f"GET {LEADERBOARD}/friends", "Row"),
    "cohort": (f"GET {LEADERBOARD}/players/{{player_id}}/cohort", "Row"),
    "standings": ("GET /v1/players/{player_id}", "PlayerStandings"),
    "leaderboard": (f"GET {LEADERBOARD}", "Leaderboard"),
    "splits": (f"GET {LEADERBOARD}/splits", None),
}
GAME_ANSWERS = dict(VIEWS.values()) | {
    "POST /v1/scores": "Receipt",
    f"GET {LEADERBOARD}/search": "Row",
    f"GET {BOARD}/players/{{player_id}}/history": "PeriodStanding",
}
GAME_BODIES = {"POST /v1/scores": "Match"}
# Typed in Python and C#. The browser client gives these as plain JSON.
SERVER_ANSWERS = {"GET /v1/boards": "Board", "GET /v1/events": "Event"}
SERVER_BODIES = {"PUT /v1/players/{player_id}": "Profile"}
# Typed in Python alone.
OPERATOR_ANSWERS = {
    "POST /v1/scores/compare": "Comparison",
    f"DELETE {BOARD}/matches/{{match_id}}": "ChangeReceipt",
    f"GET {BOARD}/matches/{{match_id}}": "MatchHistory",
    f"GET {BOARD}/players/{{player_id}}/results": "PlayerHistory",
    f"GET {BOARD}/matches": "MatchSummary",
    f"GET {BOARD}/adjustments": "Adjustment",
    "GET /v1/bans": "Ban",
    "GET /v1/changes": "Change",
    "GET /v1/reviews": "Review",
    "GET /v1/rejected": "Rejection",
    "GET /v1/status": "Status",
    "GET /v1/webhooks": "WebhookState",
}
# `ranked` stands for the HTTP status, and `etag` for a header. Only a review has an id, though OpenAPI has one type for
# all listed results.
DIFFERENT_FIELDS = {"Receipt": {"ranked"}, "ChangeReceipt": {"ranked"}, "MatchHistory": {"etag"}, "Entry": {"id"}}


class ApiType(NamedTuple):
    """One of the API's types: its name in the clients, its schema in OpenAPI and its class in Python."""

    name: str
    schema: dict
    python: type

    @property
    def fields(self):
        return set(self.schema["properties"]) ^ DIFFERENT_FIELDS.get(self.name, set())


class Api:
    def __init__(self, document):
        self.paths = document["paths"]
        self.schemas = Schemas(document["components"]["schemas"])

    def answers(self, routes):
        return self._types(routes, lambda operation: operation["responses"]["200"])

    def bodies(self, routes):
        return self._types(routes, lambda operation: operation["requestBody"])

    def _types(self, routes, part_of):
        found = {}
        for route, name in routes.items():
            if name:
                method, path = route.split()
                schema = part_of(self.paths[path][method.lower()])["content"]["application/json"]["schema"]
                self._collect(schema, getattr(models, name, None) or getattr(endpoints, name), found)
        return list(found.values())

    def _collect(self, schema, annotation, found):
        """Follows a schema of OpenAPI and an annotation of the Python client down together."""
        for record, python in zip(self.schemas.records(schema), python_records(annotation), strict=False):
            found[python.__name__] = ApiType(python.__name__, record, python)
            for name, field in get_type_hints(python).items():
                self._collect(record["properties"].get(name, {}), field, found)


def python_records(annotation):
    """The types with named fields in an annotation such as `list[Row] | None`."""
    if is_typeddict(annotation) or isinstance(annotation, msgspec.StructMeta):
        return [annotation]
    return [record for inner in get_args(annotation) for record in python_records(inner)]


def as_times(value):
    """Each client writes a time in its own way."""
    if isinstance(value, dict):
        return {name: as_times(field) for name, field in value.items()}
    if isinstance(value, list):
        return [as_times(item) for item in value]
    return datetime.fromisoformat(value) if isinstance(value, str) and value.startswith("2026-") else value


@pytest.fixture(scope="module")
def api(stack):
    return Api(stack.http.get("/openapi.json").json())


def test_every_view_of_the_api_is_in_the_table(api):
    pushed = set()
    for path, operations in api.paths.items():
        content = operations.get("get", {}).get("responses", {}).get("200", {}).get("content", {})
        if {"text/event-stream", "application/json"} <= content.keys():
            pushed.add(f"GET {path}")
    assert pushed == {route for route, _ in VIEWS.values()}


def test_the_python_clients_types_have_the_apis_fields_and_take_its_values(api):
    answers = api.answers(GAME_ANSWERS | SERVER_ANSWERS | OPERATOR_ANSWERS)
    differences = {}
    for kind in answers + api.bodies(GAME_BODIES | SERVER_BODIES):
        differences[kind.name] = kind.fields ^ set(get_type_hints(kind.python))
    assert {name: fields for name, fields in differences.items() if fields} == {}
    for kind in answers:
        for sparse in (False, True):
            sample = api.schemas.sample(kind.schema, sparse) | ({"id": "1"} if kind.name == "Review" else {})
            msgspec.json.decode(msgspec.json.encode(sample), type=kind.python)
    assert [name for name in VIEWS if not hasattr(views, name)] == []


def test_the_csharp_clients_types_have_the_apis_fields_and_keep_their_values(api, csharp):
    answers, bodies = api.answers(GAME_ANSWERS | SERVER_ANSWERS), api.bodies(GAME_BODIES | SERVER_BODIES)
    differences = {kind.name: kind.fields ^ set(csharp.do("fields", type=kind.name)) for kind in answers + bodies}
    assert {name: fields for name, fields in differences.items() if fields} == {}
    for sparse in (False, True):
        for kind in answers:
            sample = api.schemas.sample(kind.schema, sparse)
            assert_has(as_times(csharp.do("read", type=kind.name, json=sample)), as_times(sample), kind.name)
        for kind in bodies:
            sample = api.schemas.sample(kind.schema, sparse)
            assert as_times(csharp.do("write", type=kind.name, json=sample)) == as_times(sample)
    assert set(csharp.do("views")) == set(VIEWS)


def test_the_npm_packages_types_have_the_apis_fields_and_take_its_values(api, program, npm_project, node_modules):  # noqa: F811
    answers = api.answers(GAME_ANSWERS)
    lines = ['import * as client from "rankcast";', "type Nothing<Names extends never> = Names;"]
    for kind in answers + api.bodies(GAME_BODIES):
        fields = " | ".join(map(repr, sorted(kind.fields)))
        lines.append(f"type {kind.name}Lacks = Nothing<Exclude<{fields}, keyof client.{kind.name}>>;")
        lines.append(f"type {kind.name}Adds = Nothing<Exclude<keyof client.{kind.name}, {fields}>>;")
    for kind in answers:
        own = f"Omit<client.{kind.name}, 'ranked'>"
        lines.append(f"const read{kind.name} = (served: {api.schemas.typescript(kind.schema)}): {own} => served;")
    lines += [f"client.paths.{name};" for name in VIEWS]

    project = Path(npm_project())
    for name in ("as_module.mts", "as_commonjs.cts"):
        (project / name).write_text("\n".join(lines))
    options = ["--noEmit", "--strict", "--module", "nodenext", "--lib", "es2020,dom"]
    compiler = node_modules / "typescript" / "bin" / "tsc"
    run(program("node"), compiler, *options, "as_module.mts", "as_commonjs.cts", cwd=project)
