"""The C# client against a server that misbehaves on cue, and against bad input."""

import json
import ssl
import threading
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.clients.driver import decode
from tests.harness import free_port
from tests.harness.certificates import make_certificates

TOP = {"view": "top", "with": {"leaderboard": "cup"}}
PATH = "/v1/leaderboards/cup/top?limit=10"
EXPIRED = {"code": "unauthorized", "message": "the token has expired; get a new one"}
BUSY = {"error": {"code": "unavailable", "message": "the service is overloaded"}}


def update(score):
    row = {"rank": 1, "player_id": "ada", "name": "Ada", "score": score}
    return {"type": "update", "path": PATH, "leaderboard": "cup:1", "status": "live", "data": [row]}


def next_score(csharp):
    return csharp.next("update")["data"][0]["score"]


def subscribe(csharp, stage, **options):
    csharp.do("connect", url=stage.url, **options)
    csharp.do("subscribe", **TOP)
    stage.socket()
    assert stage.receive() == {"type": "subscribe", "path": PATH}


def test_a_silent_connection_is_replaced_and_an_unchanged_view_is_not_repeated(csharp, stage):
    subscribe(csharp, stage, silence=2)
    stage.send(update(1))
    assert next_score(csharp) == 1
    stage.socket()
    assert stage.receive()["path"] == PATH
    stage.send(update(1))
    assert [csharp.next("state") for _ in range(3)] == ["live", "reconnecting", "live"]
    stage.send(update(2))
    assert next_score(csharp) == 2


def test_a_game_that_stalls_gets_only_the_newest_update(csharp, stage):
    subscribe(csharp, stage)
    csharp.do("polls", polls=False)
    for score in range(50):
        stage.send(update(score))
    stage.drop()
    stage.socket()  # It has read everything that the first connection held.
    assert csharp.unread["update"] == []
    csharp.do("polls", polls=True)
    assert next_score(csharp) == 49


def test_two_subscriptions_share_a_view_until_both_have_ended(csharp, stage):
    subscribe(csharp, stage)
    stage.send(update(1) | {"a_newer_field": 1})
    stage.send({"type": "a_newer_type"})
    assert next_score(csharp) == 1
    csharp.do("subscribe", **TOP)
    assert next_score(csharp) == 1
    csharp.do("unsubscribe", index=0)
    stage.send(update(2))
    assert next_score(csharp) == 2
    csharp.do("unsubscribe", index=1)
    assert stage.receive() == {"type": "unsubscribe", "path": PATH}
    assert csharp.unread["update"] == []


def test_closing_hangs_up_and_cancels_calls(csharp, stage):
    subscribe(csharp, stage)
    socket = stage.connection
    csharp.start("get", **TOP)
    stage.request()
    csharp.do("close")
    assert csharp.next("error")["code"] in ("OperationCanceledException", "TaskCanceledException")
    with suppress(ConnectionResetError):
        assert socket.recv(100) == b""
    assert csharp.fails("subscribe", **TOP)["code"] == "ObjectDisposedException"


def test_the_caller_hears_of_tokens_that_keep_being_refused_or_cannot_be_had(csharp, stage):
    csharp.do("connect", url=stage.url, tokens=["one", "two"])
    csharp.do("subscribe", **TOP)
    for token in ("one", "two"):
        stage.socket()
        assert stage.receive() == {"type": "auth", "token": token}
        stage.send({"type": "error", "error": EXPIRED})
    assert csharp.next("error")["code"] == "unauthorized"
    assert csharp.next("error")["message"] == "GetToken gave no token. No tokens are left."


def test_an_operators_call_carries_one_idempotency_key_through_its_attempts(csharp, stage):
    csharp.do("connect", url=stage.url, timeout=2)
    csharp.start("request", method="DELETE", path="/v1/boards/cup/matches/m1")
    keys = [stage.request().headers["Idempotency-Key"]]
    stage.answer(200, {"change": 7}, cut_after=3, stall=True)
    keys.append(stage.request().headers["Idempotency-Key"])
    stage.answer(200, {"change": 7})
    assert csharp.next("value") == {"change": 7}
    assert keys[0] and keys[0] == keys[1]


def test_a_call_gives_up_with_the_cause_when_its_time_is_over(csharp, stage):
    csharp.do("connect", url=stage.url, retry_for=5)
    csharp.start("get", **TOP)
    stage.request()
    stage.answer(503, BUSY, headers={"Retry-After": 10})
    assert csharp.next("error") == BUSY["error"] | {"status": 503}

    nowhere = f"http://127.0.0.1:{free_port()}"
    csharp.do("connect", url=nowhere, retry_for=0.3)
    assert csharp.fails("get", **TOP)["message"].startswith(f"Cannot reach {nowhere}: ")
    csharp.do("subscribe", **TOP)
    assert csharp.next("error")["code"] == "unreachable"


def test_an_answer_that_is_not_rankcasts_is_an_error_and_a_redirect_is_not_followed(csharp, stage):
    csharp.do("connect", url=stage.url)
    for status, answer in [
        (200, {"text": "<html>Sign in to this network</html>"}),
        (200, {"body": [{"rank": "first"}]}),
        (200, {"body": None}),
        (302, {"text": "Moved", "headers": {"Location": f"{stage.url}/elsewhere"}}),
    ]:
        csharp.start("get", **TOP)
        assert stage.request().line == f"GET {PATH}"
        stage.answer(status, **answer)
        error = csharp.next("error")
        assert (error["code"], error["status"]) == ("http_error", status)


def test_a_certificate_that_is_not_trusted_fails_without_retries(csharp, stage, tmp_path):
    files = make_certificates(tmp_path)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(files.cert, files.key)

    def shake_hands():
        with suppress(OSError), tls.wrap_socket(stage.accept(), server_side=True) as connection:
            connection.recv(1)

    server = threading.Thread(target=shake_hands)
    server.start()
    csharp.do("connect", url=stage.url.replace("http", "https"), retry_for=600, timeout=600)
    assert csharp.fails("get", **TOP)["code"] == "unreachable"
    server.join()


def test_bad_arguments_are_refused_with_the_fix(csharp, stage):
    for options, words in [
        ({"url": "scores.example.com"}, "must start with http://"),
        ({"url": f"{stage.url}?token=x"}, "takes no user, query or fragment"),
        ({"url": stage.url, "token": "a\r\nb"}, "printable ASCII"),
        ({"url": stage.url, "token": "a", "tokens": []}, "not both"),
        ({"url": stage.url, "silence": 0}, "longer than zero"),
    ]:
        assert words in csharp.fails("connect", **options)["message"]
    csharp.do("connect", url=stage.url)
    for player_id, words in [("", "is empty"), ("..", "cannot hold the id")]:
        error = csharp.fails("get", view="player", **{"with": {"leaderboard": "cup", "player_id": player_id}})
        assert words in error["message"]


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), max_examples=60, database=None)
@given(value=JSON_VALUES, ascii_only=st.booleans(), indent=st.sampled_from([None, "\t"]))
def test_any_json_is_read_and_written_unchanged(csharp, value, ascii_only, indent):
    text = json.dumps(value, ensure_ascii=ascii_only, indent=indent)
    assert csharp.do("json", text=text) == decode(text)


def test_what_is_not_json_is_refused(csharp):
    for text in ["", "[1,]", '{"a" 1}', '"a', '"\\x"', '"\\u12"', "01", "1.", "-", "1 2", "[" * 9999]:
        assert csharp.fails("json", text=text)["code"] == "FormatException"
