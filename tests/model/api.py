"""A stack's public API, with exact numbers both ways."""

import json
import threading
from contextlib import suppress
from decimal import Decimal
from urllib.parse import quote, urlencode

import msgspec
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.harness import eventually

encode = msgspec.json.Encoder(decimal_format="number").encode


def decode(text):
    return json.loads(text, parse_float=Decimal)


def view(leaderboard, *parts, **query):
    """The path of a view: `view("cup:main", "players", "ada", around=2)`."""
    path = "/".join(quote(part, safe=":") for part in (leaderboard, *parts))
    return f"/v1/leaderboards/{path}" + (f"?{urlencode(query, doseq=True)}" if query else "")


def results_of(points):
    """`points` maps each player to their points, or to all the fields of their result."""
    return [
        {"player_id": player} | (given if isinstance(given, dict) else {"points": given})
        for player, given in points.items()
    ]


def match(board, match_id, points, **fields):
    return {"board": board, "match_id": match_id, "results": results_of(points)} | fields


def send(stack, method, path, body=None, **options):
    return stack.admin.request(method, path, content=None if body is None else encode(body), **options)


def change(stack, method, path, body=None, **options):
    """An operator's change or a report, which must be accepted."""
    answer = send(stack, method, path, body, **options)
    assert answer.is_success, f"{method} {path}: {answer.text}"
    return decode(answer.text)


def report(stack, *matches):
    change(stack, "POST", "/v1/scores", list(matches))


def await_ranked(stack):
    """Until all that was sent so far is ranked and settled, which is when a change that alters nothing is."""
    eventually(lambda: send(stack, "DELETE", "/v1/players/nobody/ban?wait=true").status_code == 200, timeout=60)


def read(client, path):
    answer = client.get(path)
    assert answer.status_code == 200, f"{path}: {answer.text}"
    return decode(answer.text)


def scores(stack, leaderboard, **split):
    """The audience's table, as [(player id, score)]."""
    return [(row["player_id"], row["score"]) for row in read(stack.http, view(leaderboard, "top", limit=1000, **split))]


def await_scores(stack, leaderboard, expected, **split):
    def agrees():
        assert scores(stack, leaderboard, **split) == expected

    eventually(agrees)


def await_status(stack, leaderboard, status, timeout=20):
    eventually(lambda: stack.http.get(view(leaderboard, "top")).headers.get("Rankcast-Status") == status, timeout)


class Screen:
    """A WebSocket that keeps every update of the views that it watches. Use it in a `with`."""

    def __init__(self, stack, *paths):
        self.updates = {path: [] for path in paths}
        self.errors = []
        self._stack = stack

    def __enter__(self):
        self._socket = connect(f"{self._stack.ws_url}/v1/ws", proxy=None, max_size=None).__enter__()
        self._listener = threading.Thread(target=self._listen)
        self._listener.start()
        for path in self.updates:
            self._socket.send(json.dumps({"type": "subscribe", "path": path}))
        return self

    def __exit__(self, *error):
        self._socket.close()
        self._listener.join()

    def last(self, path):
        assert self.updates[path], f"no update for {path}; errors: {self.errors}"
        return self.updates[path][-1]

    def scores(self, path):
        return [(row["player_id"], row["score"]) for row in self.last(path)["data"]]

    def assert_fresh(self, paths=None):
        """The last update of each view is what a GET gives now."""
        for path in self.updates if paths is None else paths:
            answer, update = self._stack.http.get(path), self.last(path)
            assert answer.status_code in (200, 404), answer.text
            assert update["data"] == (decode(answer.text) if answer.is_success else None), path
            assert update["status"] == answer.headers["Rankcast-Status"], path
            assert update["leaderboard"] == answer.headers["Rankcast-Leaderboard"], path

    def _listen(self):
        with suppress(ConnectionClosed):
            for message in map(decode, self._socket):
                if message["type"] == "update":
                    self.updates[message["path"]].append(message)
                elif message["type"] == "error":
                    self.errors.append(message)
