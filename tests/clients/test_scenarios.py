"""One set of recorded exchanges, which every client must get through in the same way.

Rankcast's answers and messages in scenarios/ are as a gateway gave them. Each step is one of:

command, sees      the test calls the client, and expects an event from it
request, answer    the client's next HTTP request, and what it gets
socket             its next request, which opens a WebSocket
receives, sends    a message from the client, and one to it
drop               the connection closes without a word
"""

from pathlib import Path

import jsonschema
import pytest

from tests.clients.driver import assert_has, decode

SCENARIOS = sorted((Path(__file__).parent / "scenarios").glob("*.json"))
every_scenario = pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)


def check_request(request, line, token=None, matches=None, not_before=0):
    assert request.line == line
    assert request.headers["Authorization"] == (token and f"Bearer {token}")
    assert request.waited >= not_before
    if matches:
        sent = decode(request.body)
        assert_has(sent if isinstance(sent, list) else [sent], matches)


def play(step, client, stage):
    match step:
        case {"command": {"do": "subscribe"} as command}:
            client.do(**command)
        case {"command": command}:
            client.start(**command)
        case {"sees": event}:
            [(kind, content)] = event.items()
            assert_has(client.next(kind), content)
        case {"request": expected}:
            check_request(stage.request(), **expected)
        case {"answer": answer}:
            stage.answer(**answer)
        case {"socket": path}:
            assert stage.socket().line == f"GET {path}"
        case {"receives": message}:
            assert stage.receive() == message
        case {"sends": message}:
            stage.send(message)
        case {"drop": True}:
            stage.drop()
        case _:
            raise ValueError(f"unknown step: {step}")


@every_scenario
@pytest.mark.parametrize("language", ["python", "javascript", "mono", "dotnet"])
def test_each_client_passes(language, scenario, start_driver, stage):
    recorded = decode(scenario.read_bytes())
    with start_driver(language) as client:
        client.do("connect", url=stage.url, **recorded["client"])
        for step in recorded["steps"]:
            play(step, client, stage)


@every_scenario
def test_the_recordings_still_fit_the_gateways_documents(scenario, stack):
    openapi, asyncapi = (stack.http.get(f"/{name}.json").json() for name in ("openapi", "asyncapi"))
    messages = {"anyOf": [message["payload"] for message in asyncapi["channels"]["socket"]["messages"].values()]}
    checked = 0
    for step in decode(scenario.read_bytes())["steps"]:
        if "request" in step:
            method, path = step["request"]["line"].partition("?")[0].replace("/cup/", "/{leaderboard}/").split()
        elif "body" in step.get("answer", {}):
            response = openapi["paths"][path][method.lower()]["responses"][str(step["answer"]["status"])]
            schema = response["content"]["application/json"]["schema"]
            jsonschema.validate(step["answer"]["body"], schema | {"components": openapi["components"]})
            checked += 1
        elif "sends" in step:
            jsonschema.validate(step["sends"], messages | {"components": asyncapi["components"]})
            checked += 1
    assert checked
